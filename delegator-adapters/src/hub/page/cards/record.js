// The card of a question, a permission or a message.

import { announce } from "../alerts.js";
import { h, redrawer } from "../dom.js";
import { headline, partyName, threadName } from "../words.js";
import { attempts, factsOf, frame, headerOf } from "./frame.js";
import { permissionChoices, permissionDecision, permissionRequest } from "./permission.js";
import { questionForm, questionSummary } from "./question.js";
import { progress, standing, trail } from "./receipts.js";
import { isOffered, steps } from "./steps.js";

/** A trail only grows, so this orders two readings of a record. @param {RecordView} record */
export function version(record) {
  return record.receipts.length + record.remarks.length + (record.question?.forwarded_as ? 1 : 0);
}

/** @param {RecordView} record */
function header(record) {
  const { message, session, thread } = record;
  return headerOf({
    kind: record.kind,
    name: message ? `${partyName(message.from)} → ${partyName(message.to)}` : (session?.name ?? ""),
    chip: record.open && session?.state !== "live" ? session?.state : null,
    at: record.created_at,
    facts: [...factsOf(record, session), thread && threadName(thread)],
  });
}

/** @param {RecordView} record @param {Attempt} attempt @returns {Child[]} */
function content(record, attempt) {
  const { id, context, question, permission, message, unsupported } = record;
  const said =
    context && h("blockquote", { class: "said prose", "aria-label": "The agent's last words" }, context);
  if (question)
    return [
      said,
      ...(isOffered(record, "answer")
        ? [questionForm(id, question, attempt)]
        : questionSummary(id, question, record.in_terminal)),
    ];
  if (permission) {
    return [
      said,
      ...permissionRequest(permission),
      ...(isOffered(record, "deny")
        ? permissionChoices(id, permission, attempt)
        : permissionDecision(permission, record.in_terminal)),
    ];
  }
  return [h("p", { class: "prose" }, message?.text ?? `${unsupported?.method}: ${unsupported?.reason}`)];
}

/** @param {RecordView} first @returns {Live<RecordView>} */
export function recordCard(first) {
  const card = frame(
    first.kind,
    first.id,
    first.next ? headline(first) : `${first.kind}, ${first.session?.name ?? first.project}`,
  );
  const [request, status, actions] = [
    h("div", { class: "stack" }),
    h("div", { class: "stack" }),
    h("div", { class: "stack" }),
  ];
  const lines = h("ol", { class: "trail" });
  const receipts = h("details", {}, h("summary", {}, "Receipts"), lines);
  const draw = {
    header: redrawer(card.header),
    request: redrawer(request),
    status: redrawer(status),
    actions: redrawer(actions),
    trail: redrawer(lines),
  };
  let latest = first;
  let acted = false;
  const { problem, attempt } = attempts(card.element, ({ record }) => {
    acted = true;
    if (record?.id === first.id) update(record);
  });
  card.body.append(request, status, actions, problem, receipts);

  /** @param {RecordView} record */
  function update(record) {
    if (version(record) < version(latest)) return;
    if (acted && record.stage !== latest.stage) announce(standing(record).join(". "));
    latest = record;
    const isPending = record.stage === "pending";
    card.element.dataset.stage = record.stage;
    receipts.hidden = isPending;
    draw.header([record.open, record.session?.state], () => header(record));
    // A form is drawn once, so nothing that happens elsewhere disturbs typing.
    draw.request(
      [
        isPending,
        isPending && record.offers,
        record.in_terminal,
        record.question?.answer,
        record.permission?.decision,
        record.permission?.outcome,
        record.permission?.result,
      ],
      () => content(record, attempt),
    );
    draw.status(version(record), () => (isPending || record.next === "acknowledge" ? [] : progress(record)));
    draw.actions([version(record), record.next, record.offers], () => steps(record, attempt));
    draw.trail(version(record), () => (isPending ? [] : trail(record)));
  }
  return { element: card.element, update };
}
