// What the owner can do about a record that is past Pending. The hub's `offers` say which actions
// there are, and its `next` says which comes first.

import { execute, post, read } from "../api.js";
import { button, form, h, pairs, textInput } from "../dom.js";
import { drafted } from "../drafts.js";
import { composer } from "./composer.js";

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
    button("Reconcile", () => attempt(call), next === "reconcile" ? "primary" : ""),
    h("span", { class: "soft" }, "Reads the agent's own history. Sends nothing."),
  );
}

/** @param {RecordView} record @param {Attempt} attempt */
function abandon({ id }, attempt) {
  const note = drafted(`record.${id}.abandon`, textInput("Why close it with delivery unknown?"));
  const call = () => attempt(() => execute({ type: "abandon", record: id, note: note.value }));
  return form(call, h("div", { class: "row" }, note, h("button", { class: "primary" }, "Abandon")));
}

/** By id, because a later session may have taken its name. @param {{id: string}} session */
export function resumeCommand({ id }) {
  return h("code", {}, `delegator sessions resume ${id.slice(0, 8)}`);
}

/** @param {RecordView} record */
function resumeFirst({ session }) {
  const command = session && resumeCommand(session);
  return h("p", { class: "soft" }, "To forward your answer, resume the session: ", command);
}

/** @param {RecordView} record @param {Attempt} attempt */
function mail(record, attempt) {
  const { id, project, message } = record;
  const acknowledge = () => execute({ type: "acknowledge", record: id });
  const done = button("Acknowledge", () => attempt(acknowledge));
  const from = message?.from;
  if (!isOffered(record, "reply") || typeof from !== "object" || !("session" in from))
    return h("div", { class: "row" }, done);
  const wake = h("input", { type: "checkbox" });
  /** @type {(text: string) => Command} */
  const command = (text) => ({
    type: "send",
    project,
    to: from.session.name,
    session: from.session.id,
    text,
    wake: wake.checked,
    reply_to: id,
  });
  /** @type {Attempt} */
  const replyAndAcknowledge = (send) => attempt(() => send().then(acknowledge));
  const parts = {
    draft: `record.${id}`,
    label: `Reply to ${from.session.name}`,
    verb: "Reply",
    attempt: replyAndAcknowledge,
    command,
  };
  return composer(parts, done, h("label", { class: "check" }, wake, "Wake the agent with it"));
}

/** @param {RecordView} record @param {Attempt} attempt @returns {Child[]} */
export function steps(record, attempt) {
  /** Forwarding gives the new message, and not this record. @param {Command} command */
  const carryOut = (command) => execute(command).then(() => read({ type: "record", id: record.id }));
  /** @param {string} label @param {Command} command @param {string} advice */
  const row = (label, command, advice) =>
    h(
      "div",
      { class: "row" },
      button(label, () => attempt(() => carryOut(command))),
      h("span", { class: "soft" }, advice),
    );
  // The button names the reply that is shown, so a late or repeated press cannot touch another.
  const receipt = record.receipts.at(-1)?.seq ?? 0;
  const has = (/** @type {Offer} */ offer) => isOffered(record, offer);
  const forwardedAs = record.question?.forwarded_as;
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
    has("forward")
      ? row("Forward", { type: "forward", record: record.id }, "Passes your answer on as a message.")
      : record.next === "forward" && resumeFirst(record),
    forwardedAs && h("p", { class: "soft" }, `Forwarded as message ${forwardedAs.slice(0, 8)}.`),
  ];
}
