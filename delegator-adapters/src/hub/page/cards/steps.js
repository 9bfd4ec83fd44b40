// What the owner can do about a record that is past Pending. The hub's `next` says which comes first.

import { execute, post, read } from "../api.js";
import { button, form, h, pairs, textInput } from "../dom.js";
import { drafted } from "../drafts.js";
import { composer } from "./composer.js";

/** @param {RecordView} record @param {Attempt} attempt */
function uncertain({ id, next, uncertainty, remarks }, attempt) {
  const reconcile = async () => ({
    record: await post("/v1/reconcile", { record: id }),
  });
  const note = drafted(`record.${id}.abandon`, textInput("Why close it with delivery unknown?"));
  const abandon = () => attempt(() => execute({ type: "abandon", record: id, note: note.value }));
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
    h(
      "div",
      { class: "row" },
      button("Reconcile", () => attempt(reconcile), next === "reconcile" ? "primary" : ""),
      h("span", { class: "soft" }, "Reads the agent's own history. Sends nothing."),
    ),
    next === "abandon" &&
      form(abandon, h("div", { class: "row" }, note, h("button", { class: "primary" }, "Abandon"))),
  ];
}

/** @param {RecordView} record @param {Attempt} attempt */
function mail({ id, project, message }, attempt) {
  const acknowledge = () => execute({ type: "acknowledge", record: id });
  const done = button("Acknowledge", () => attempt(acknowledge));
  const from = message?.from;
  if (typeof from !== "object" || !("session" in from)) return h("div", { class: "row" }, done);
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
  /** Forwarding gives the new message, and not this record. @param {"forward" | "cancel"} type */
  const carryOut = (type) =>
    execute({ type, record: record.id }).then(() => read({ type: "record", id: record.id }));
  /** @param {string} label @param {"forward" | "cancel"} type @param {string} advice */
  const offer = (label, type, advice) =>
    h(
      "div",
      { class: "row" },
      button(label, () => attempt(() => carryOut(type))),
      h("span", { class: "soft" }, advice),
    );
  if (record.uncertainty) return uncertain(record, attempt);
  if (record.next === "acknowledge") return [mail(record, attempt)];
  if (record.next === "forward")
    return [offer("Forward", "forward", "Once the session is resumed, passes your answer on as a message.")];
  if (record.question?.forwarded_as)
    return [h("p", { class: "soft" }, `Forwarded as message ${record.question.forwarded_as.slice(0, 8)}.`)];
  if (["answered", "saved"].includes(record.stage))
    return [offer("Take back", "cancel", "Possible until it is claimed or read.")];
  return [];
}
