// The card of a question, a permission or a message.

import { announce } from "../alerts.js";
import { read } from "../api.js";
import { attempts } from "../attempts.js";
import { erasedIn, h, redrawer } from "../dom.js";
import { loadDraft, saveDraft } from "../drafts.js";
import { may } from "../machine.js";
import { prose } from "../text/markdown.js";
import { headline, route, threadName } from "../words.js";
import { factsOf, frame, headerOf } from "./frame.js";
import { hasNewsOfAction, permissionChoices, permissionDecision, permissionRequest } from "./permission.js";
import { questionForm, questionSummary } from "./question.js";
import { progress, standing, trail, version } from "./receipts.js";
import { sentMessage } from "./sent.js";
import { isOffered, steps } from "./steps.js";

/** @param {RecordView} record */
function header(record) {
  const { message, session, thread } = record;
  const parts = headerOf({
    kind: record.kind,
    name: message ? route(record, message) : (session?.name ?? ""),
    session: session?.id,
    chip: record.open && session?.state !== "live" ? session?.state : null,
    at: record.created_at,
    facts: factsOf(record, session),
  });
  return [...parts, thread && h("p", { class: "thread" }, `From ${threadName(thread)}`)];
}

/** @param {RecordView} record @param {Attempt} attempt @returns {Child[]} */
function content(record, attempt) {
  return [...matter(record, attempt), replier(record)];
}

/** Who replied, if it was a person; or why this login cannot. @param {RecordView} record @returns {Child} */
function replier({ resolved_by, resolution, stage, question, permission }) {
  if (resolved_by?.person) return h("p", { class: "replier" }, `${resolved_by.person} ${resolution} it.`);
  const isBarred = !may("owner") && (question ? !may("answer") : permission && !may("decide"));
  const what = question ? "answer questions" : "decide on permissions";
  return stage === "pending" && isBarred && h("p", { class: "soft" }, `Your login cannot ${what}.`);
}

/** @param {RecordView} record @param {Attempt} attempt @returns {Child[]} */
function matter(record, attempt) {
  const { id, context, question, permission, message, unsupported } = record;
  const said =
    context &&
    h("blockquote", { class: "said context" }, h("p", { class: "soft" }, "It last said"), prose(context));
  if (question)
    return [
      said,
      ...(isOffered(record, "answer")
        ? [questionForm(id, question, attempt)]
        : questionSummary(question, record.in_terminal)),
    ];
  if (permission) {
    return [
      said,
      ...permissionRequest(permission),
      ...(isOffered(record, "deny")
        ? permissionChoices(id, permission, attempt)
        : permissionDecision(permission, record)),
    ];
  }
  if (message && message.from !== "owner") return [prose(message.text)];
  return [h("p", { class: "prose" }, message?.text ?? `${unsupported?.method}: ${unsupported?.reason}`)];
}

/** What the owner typed for a record that no longer has a form, and that was not sent. @param {RecordView} record */
export function unsentTexts(record) {
  if (["answer", "deny", "reply"].some((offer) => isOffered(record, /** @type {Offer} */ (offer)))) return [];
  /** A form's fields, a reply to mail, or a reason to deny. @type {(FieldDraft | null)[] | {text: string} | string | null} */
  const draft = loadDraft(`record.${record.id}`);
  const typed = Array.isArray(draft)
    ? draft.flatMap((field) => [field?.text, field?.note])
    : [typeof draft === "string" ? draft : draft?.text];
  const reason = /** @type {Reply | undefined} */ (record.permission?.decision)?.deny?.reason;
  const sent = [reason, ...(record.question?.answer ?? []).flatMap(({ values, note }) => [note, ...values])];
  const unsent = typed.filter((text) => text?.trim() && !sent.includes(text));
  if (draft !== null && !record.open && !unsent.length) saveDraft(`record.${record.id}`, null);
  return unsent;
}

/** @param {RecordView} record */
function unsentNotes(record) {
  /** @type {{tried?: string} | null} */
  const draft = loadDraft(`record.${record.id}`);
  const fate = draft?.tried ? "Messages shows whether it was sent" : "it was not sent";
  return unsentTexts(record).map((text) =>
    h("p", { class: "prose note" }, h("span", { class: "soft" }, `You typed this, and ${fate}:\n`), text),
  );
}

/** @param {RecordView} first @returns {Live<RecordView>} */
export function recordCard(first) {
  const card = frame(
    first.kind,
    first.id,
    first.next ? headline(first) : `${first.kind}, ${first.session?.name ?? first.project}`,
  );
  const [request, unsent, status, actions] = [
    h("div", { class: "stack" }),
    h("div", { class: "stack" }),
    h("div", { class: "stack" }),
    h("div", { class: "stack" }),
  ];
  const lines = h("ol", { class: "trail" });
  const receipts = h("details", {}, h("summary", {}, "Receipts"), lines);
  const draw = {
    header: redrawer(card.header),
    request: redrawer(request),
    unsent: redrawer(unsent),
    status: redrawer(status),
    actions: redrawer(actions),
    trail: redrawer(lines),
  };
  let latest = first;
  let acted = false;
  const sent = sentMessage();
  const { problem, attempt } = attempts(card.element, (view) => {
    acted = true;
    if (view.record?.id === first.id) return update(view.record);
    // A reply, a forward or a resume gives what it made, and not this record.
    sent.show(view);
    read({ type: "record", id: first.id }).then(
      ({ record }) => record && update(record),
      () => {},
    );
  });
  card.body.append(request, unsent, status, actions, sent.element, problem, receipts);
  if (first.message?.from === "owner") card.element.classList.add("own");

  /** @param {RecordView} record */
  function update(record) {
    if (version(record) < version(latest) || (record === latest && card.element.dataset.stage)) return;
    if (acted && record.stage !== latest.stage) announce(standing(record).join(". "));
    latest = record;
    const isPending = record.stage === "pending";
    const open = String(Boolean(record.next));
    const { dataset } = card.element;
    if (dataset.stage !== record.stage || dataset.open !== open) {
      Object.assign(dataset, { stage: record.stage, open });
      receipts.hidden = isPending;
    }
    draw.header([record.open, record.session?.state], () => header(record));
    // An erasure takes only a closed record's texts.
    const erased = record.open ? 0 : erasedIn(record);
    // A form is drawn once, so nothing that happens elsewhere disturbs typing.
    draw.request(
      [
        erased,
        isPending,
        isPending && record.offers,
        record.in_terminal,
        record.resolved_by,
        record.question?.answer,
        record.permission?.decision,
        record.permission?.outcome,
        record.permission?.result,
        record.permission && hasNewsOfAction(record),
      ],
      () => content(record, attempt),
    );
    draw.unsent([record.offers, record.open], () => unsentNotes(record));
    draw.status([version(record), erased, record.session?.state === "ended"], () =>
      isPending || record.next === "acknowledge" ? [] : progress(record),
    );
    // Mail that is marked as read meanwhile keeps its reply box.
    const step = isOffered(record, "acknowledge") ? 0 : version(record);
    draw.actions([step, record.next, record.offers], () => steps(record, attempt));
    draw.trail([version(record), erased], () => (isPending ? [] : trail(record)));
  }
  return { element: card.element, update, close: sent.close };
}
