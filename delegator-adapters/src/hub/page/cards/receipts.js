// A record's receipts. A step is filled only by a receipt of its own: none implies another.

import { h } from "../dom.js";
import { actorName, moment, senderName, spaced } from "../words.js";

/** Each stage's name, and what it establishes. @type {Record<string, [string, string]>} */
const STAGES = {
  pending: ["Pending", "It awaits you."],
  answered: ["Saved", "Not delivered yet: it waits for the agent's bridge."],
  saved: ["Saved", "Not delivered yet."],
  submitted: ["Submitted", "The bridge claimed it. The agent has not acknowledged it yet."],
  native_acknowledged: ["Acknowledged", "The agent's protocol accepted it."],
  completed: ["Completed", "The agent accepted it, and the exchange finished."],
  uncertain: ["Uncertain", "The evidence proves neither delivery nor loss."],
  stale: ["Stale", "The agent's process ended first. Nothing was delivered."],
  withdrawn: ["Withdrawn", "The agent took the request back. Nothing was delivered."],
  refused: ["Refused", "The bridge turned it down. That was not your decision."],
  not_delivered: ["Not delivered", "It was never written, or the agent did not apply it."],
  cancelled: ["Cancelled", "It will never be delivered."],
  abandoned: ["Abandoned", "Whether it was delivered stays unknown."],
  read: ["Read", "The recipient fetched it."],
  acknowledged: ["Acknowledged", "The recipient says that it has dealt with it."],
};
const NATIVE = ["native_acknowledged", "completed"];

/** A trail only grows, so this orders two readings of a record. @param {RecordView} record */
export function version(record) {
  return record.receipts.length + record.remarks.length + (record.question?.forwarded_as ? 1 : 0);
}

/** Whether a bridge may have written it to the agent. @param {RecordView} record */
export function wasClaimed({ receipts }) {
  return receipts.some(({ stage }) => stage === "submitted" || stage === "uncertain");
}

/** @param {string} stage @returns {[string, string]} */
function stageWords(stage) {
  return STAGES[stage] ?? [spaced(stage), ""];
}

/** Its stage's name and meaning, unless its terminal settled it. @param {RecordView} record @returns {[string, string]} */
export function standing({ stage, open, in_terminal, message, receipts }) {
  if (stage === "native_acknowledged" && !open && !in_terminal)
    return ["Acknowledged", "The agent's protocol accepted it. The exchange was not seen to finish."];
  if (message?.to === "owner" && stage === "acknowledged")
    return ["Acknowledged", `Dealt with by ${senderName("owner", receipts.at(-1)?.by.person)}.`];
  if (message && !message.wake && stage === "saved")
    return ["Saved", "Not read yet. It wakes no one, and an idle agent does not look at its mail."];
  if (message && !message.wake && stage === "stale") return ["Stale", "It was never read."];
  if (!in_terminal) return stageWords(stage);
  return stage === "withdrawn"
    ? ["Answered in its terminal", "Nothing was sent from here."]
    : [stageWords(stage)[0], "Its terminal answered first, so the reply from here was not used."];
}

/** @param {RecordView} record */
function track({ message, receipts, stage: last }) {
  // These steps would be the owner's own, and beside their reply would read as that reply's.
  if (message?.to === "owner") return false;
  const steps =
    message && !message.wake
      ? ["saved", "read", "acknowledged"]
      : [message ? "saved" : "answered", "submitted", ...NATIVE];
  // A reply that was taken back leaves its receipt behind, before the latest Pending.
  const current = receipts.slice(receipts.findLastIndex(({ stage }) => stage === "pending") + 1);
  const reached = steps.filter((step) => current.some(({ stage }) => stage === step));
  const items = steps.map((step) => {
    const look = `${reached.includes(step) ? "reached" : ""} ${NATIVE.includes(step) && last !== "not_delivered" ? "native" : ""}`;
    return h(
      "li",
      { class: look, "data-step": step },
      stageWords(step)[0],
      h("span", { class: "unseen" }, reached.includes(step) ? ": yes" : ": no"),
    );
  });
  return reached.length > 0 && h("ol", { class: "track", "aria-label": "Delivery" }, items);
}

/** @param {RecordView} record */
export function progress(record) {
  const [name, meaning] = standing(record);
  const note = record.receipts.at(-1)?.note?.replace(/^its generation ended: /, "");
  const hasGone = NATIVE.includes(record.stage) && record.session?.state === "ended";
  const wasUncertain = record.receipts.some(({ stage }) => stage === "uncertain");
  return [
    track(record),
    h(
      "p",
      { class: `verdict ${NATIVE.includes(record.stage) ? "native" : ""}` },
      h("strong", {}, `${name}. `),
      meaning,
      note && h("span", { class: "soft" }, ` (${note})`),
    ),
    hasGone &&
      wasUncertain &&
      h("p", {}, "The agent that took it has since ended, and its work may be unfinished."),
    record.cancel_requested &&
      h("p", { class: "soft" }, "A cancel came after it was claimed. That is recorded, and undoes nothing."),
  ];
}

/** @param {Receipt} receipt @param {string} name */
function line({ at, by, evidence, note }, name) {
  const proof =
    evidence && `${spaced(evidence.fact)} (${evidence.basis}, ${evidence.source}): ${evidence.detail}`;
  const through = actorName(by) === by.label ? by.channel : `${by.label}, ${by.channel}`;
  const grounds = [proof, note].map((text) => text && h("p", { class: "prose" }, text));
  return h(
    "li",
    {},
    h("strong", {}, name),
    h("span", { class: "soft" }, ` ${moment(at)}, by ${actorName(by)} (${through})`),
    grounds,
  );
}

/** Every receipt and remark, with who caused it and on what evidence. @param {RecordView} record */
export function trail(record) {
  return [
    ...record.receipts.map((receipt) => line(receipt, stageWords(receipt.stage)[0])),
    ...record.remarks.map((remark) => line(remark, "Remark")),
    h("li", { class: "soft" }, "Id ", h("code", {}, record.id)),
  ];
}
