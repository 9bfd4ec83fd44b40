// One entry of a conversation.

import { erasedIn, h, redrawer } from "../dom.js";
import { prose } from "../text/markdown.js";
import { codeBlock } from "../text/verbatim.js";
import { actorName, briefMoment, moment, threadName } from "../words.js";
import { actionInALine, whatHappened, wholeAction } from "./action.js";
import { factList } from "./frame.js";
import { recordCard } from "./record.js";
import { recordRow } from "./row.js";

/** @type {Record<string, string>} */
const TURN_ENDS = {
  finished: "The turn finished",
  failed: "The turn failed",
  interrupted: "The turn was interrupted",
  unknown: "The turn ended, with no word on how it went",
};
/** @type {Record<string, string>} */
const ENDS = { asked: "The session ended", failed: "The session failed", lost: "The agent was lost" };

/** @param {Schemas["ActionView"]} action */
function authority({ allowed_by, decided_by, decided_in_terminal }) {
  const verb = allowed_by ? "allowed" : "denied";
  if (decided_in_terminal) return `${verb} in its terminal`;
  if (decided_by) return `${verb} by ${actorName(decided_by)}`;
  return allowed_by === "provider" && "allowed by its own rules";
}

/** @param {ShownEntry} first @returns {Live<ShownEntry>} */
function actionLine(first) {
  const [summary, whole] = [h("summary"), h("div", { class: "stack" })];
  const element = h("details", { class: "entry line action" }, summary, whole);
  const [drawSummary, drawWhole] = [redrawer(summary), redrawer(whole)];
  let latest = first;

  /** @param {ShownEntry} entry */
  function update(entry) {
    latest = entry;
    const { result, isOver, thread } = entry;
    const action = (result ?? entry).action;
    if (!action) return;
    const happened = result
      ? whatHappened(action.outcome, action.result)
      : isOver
        ? "no result was recorded"
        : "no result yet";
    const isDenied = !action.allowed_by && Boolean(action.decided_by || action.decided_in_terminal);
    const key = [happened, erasedIn(entry)];
    drawSummary(key, () => [
      h("span", { class: "one-line" }, actionInALine(action.action)),
      h("span", { class: action.result === "failed" ? "failed" : "soft" }, isDenied && "denied; ", happened),
    ]);
    if (element.open)
      drawWhole(key, () => [
        ...wholeAction(action.action),
        result?.text &&
          h("div", {}, h("p", { class: "soft" }, "The end of its output"), codeBlock(result.text.trimEnd())),
        factList([action.detail, authority(action), thread && threadName(thread), moment(entry.at)]),
      ]);
  }
  element.addEventListener("toggle", () => update(latest));
  return { element, update };
}

/** What happened to the session itself. @param {ShownEntry} entry */
function eventWords({ kind, turn, cause, gap, text }) {
  const detail = text ? `: ${text}` : "";
  if (kind === "started") return "The agent started";
  if (kind === "turn_end") return TURN_ENDS[turn ?? "unknown"] + detail;
  if (kind === "ended") return ENDS[cause ?? "asked"] + detail;
  if (kind === "switched") return "Its terminal moved on to another conversation";
  if (!gap) return kind + detail;
  const why = gap.cause === "line_too_long" ? "were too long to read" : "could not be recorded";
  return `${gap.bytes} bytes are missing here, which ${why}`;
}

/** @param {ShownEntry} entry */
function frameOf({ kind, at, turn, cause }) {
  if (kind === "said") return h("div", { class: "entry words", title: moment(at) });
  if (kind === "prompt") return h("div", { class: "entry prompt", title: moment(at) });
  const isBad = kind === "gap" || turn === "failed" || cause === "failed" || cause === "lost";
  return h("p", { class: `entry event prose ${isBad ? "failed" : ""}` });
}

/** @param {ShownEntry} entry @returns {Child[]} */
function wordsOf(entry) {
  const { kind, text, thread, at } = entry;
  if (kind === "said") return [thread && h("p", { class: "soft" }, threadName(thread)), prose(text)];
  if (kind === "prompt") return [h("p", { class: "soft" }, "Prompt"), h("p", { class: "prose" }, text)];
  return [`${eventWords(entry)} · ${briefMoment(at)}`];
}

/** Only an erasure changes it. @param {ShownEntry} first @returns {Live<ShownEntry>} */
function textEntry(first) {
  const element = frameOf(first);
  const draw = redrawer(element);
  return { element, update: (entry) => draw([erasedIn(entry.text)], () => wordsOf(entry)) };
}

/** @param {ShownEntry} first @returns {Live<ShownEntry>} */
export function conversationEntry(first) {
  const { record, action } = first;
  if (action) return actionLine(first);
  if (!record) return textEntry(first);
  // A request that is settled while it is shown keeps its card, so that nothing moves.
  const shown = record.open || record.next || record.message ? recordCard(record) : recordRow(record, false);
  return { ...shown, update: (entry) => entry.record && shown.update(entry.record) };
}
