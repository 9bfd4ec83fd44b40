// What the owner can do about a record that is past Pending. The hub's `offers` say which actions
// there are, and its `next` says which comes first.

import { hasCode, post } from "../api.js";
import { execute } from "../commands.js";
import { button, form, h, pairs } from "../dom.js";
import { drafted, saveDraft } from "../drafts.js";
import { markInvalid, textBox } from "../input/fields.js";
import { composer, messageTo, peerNote, wakeChoice } from "./composer.js";
import { resumeControl } from "./start.js";

/** @param {RecordView} record @param {Offer} offer */
export function isOffered(record, offer) {
  return record.offers?.includes(offer) ?? false;
}

/** @param {RecordView} record */
function doubt({ next, uncertainty, remarks }) {
  const history = remarks.findLast(({ evidence }) => evidence?.source === "history")?.evidence?.detail;
  return [
    h(
      "div",
      { class: "note" },
      pairs([
        ["Known", uncertainty?.known],
        ["Unknown", uncertainty?.unknown],
        ["History", history],
      ]),
    ),
    next === "wait_or_end" &&
      h("p", {}, "Wait for late evidence, or end the session so that its history can say more."),
  ];
}

/** @param {RecordView} record @param {Attempt} attempt */
function reconcile({ id, next }, attempt) {
  const call = async () => ({ record: await post("/v1/reconcile", { record: id }) });
  return h(
    "div",
    { class: "row" },
    button("Reconcile", () => attempt(call), next === "reconcile" ? "primary" : "", "g"),
    h("span", { class: "soft" }, "Reads the agent's own history. Sends nothing."),
  );
}

/** @param {RecordView} record @param {Attempt} attempt */
function abandon({ id }, attempt) {
  const draft = `record.${id}.abandon`;
  const note = drafted(draft, textBox("Why close it with its delivery unknown?", true));
  const call = async () => {
    try {
      const view = await execute({ type: "abandon", record: id, note: note.value });
      saveDraft(draft, null);
      return view;
    } catch (error) {
      if (!hasCode(error, "blank")) throw error;
      markInvalid(note, "Say why, for the log.");
      return undefined;
    }
  };
  return form(
    () => attempt(call),
    note,
    h("div", { class: "row" }, h("button", { class: "primary" }, "Abandon")),
  );
}

/** @param {RecordView} record @param {Attempt} attempt */
function mail(record, attempt) {
  const { id, project, session } = record;
  const acknowledge = () => execute({ type: "acknowledge", record: id });
  const done = button("Acknowledge", () => attempt(acknowledge), "", "x");
  if (!isOffered(record, "reply") || !session) return h("div", { class: "row" }, done);
  const wake = wakeChoice(`record.${id}`, isOffered(record, "wake"));
  /** @type {(text: string, id: string) => Promise<View>} */
  const send = async (text, key) => {
    const reply = await messageTo(project, session, wake.wakes, id)(text, key);
    // If this fails the mail merely stays in the inbox, beside the reply's receipt.
    acknowledge().catch(() => undefined);
    return reply;
  };
  const parts = { draft: `record.${id}`, label: `Reply to ${session.name}`, verb: "Reply", attempt, send };
  return h("div", { class: "stack" }, peerNote(session), composer(parts, done, wake.element));
}

/** @param {RecordView} record @param {Attempt} attempt @returns {Child[]} */
export function steps(record, attempt) {
  /** @param {string} label @param {Command} command @param {string} advice @param {string} [key] */
  const row = (label, command, advice, key) =>
    h(
      "div",
      { class: "row" },
      button(label, () => attempt(() => execute(command)), key && "primary", key),
      h("span", { class: "soft" }, advice),
    );
  // The button names the reply that is shown, so a late or repeated press cannot touch another.
  const receipt = record.receipts.at(-1)?.seq ?? 0;
  const has = (/** @type {Offer} */ offer) => isOffered(record, offer);
  const what = record.question ? "the answer" : "this message";
  const warning = record.stage === "abandoned" ? " It may have arrived already." : "";
  return [
    ...(record.uncertainty ? doubt(record) : []),
    has("reconcile") && reconcile(record, attempt),
    // Abandoning leaves the delivery unknown for good, so it waits its turn.
    has("abandon") && record.next !== "reconcile" && abandon(record, attempt),
    has("acknowledge") && mail(record, attempt),
    has("take_back") &&
      row(
        "Take back",
        { type: "take_back", record: record.id, receipt },
        "Possible until it is claimed or read.",
      ),
    has("resume") && h("p", {}, `Its agent is gone. Once it is resumed, you can forward ${what}.`),
    has("resume") && record.session && resumeControl(record.session, attempt),
    has("forward") &&
      row(
        "Forward",
        { type: "forward", record: record.id },
        `Passes ${what} on, and sets the agent to work.${warning}`,
        "g",
      ),
    record.question?.forwarded_as && h("p", { class: "soft" }, "Forwarded as a message."),
  ];
}
