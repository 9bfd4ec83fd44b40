// A past record in two lines: the decision, what it was about, who decided, and what came of it. It unfolds
// into its card.

import { erasedIn, h, redrawer } from "../dom.js";
import { actorName, briefMoment, route, spaced, threadName } from "../words.js";
import { actionInALine, whatHappened } from "./action.js";
import { factList } from "./frame.js";
import { hasNewsOfAction } from "./permission.js";
import { standing } from "./receipts.js";
import { recordCard } from "./record.js";

/** @param {RecordView} record @returns {Child} */
function gist({ question, permission, message, unsupported, in_terminal }) {
  if (permission) return actionInALine(permission.action);
  if (!question) return message?.text.slice(0, 200) ?? unsupported?.method;
  const given = /** @type {TerminalReply | undefined} */ (in_terminal)?.answer ?? question.answer;
  const answer = given?.flatMap(({ values }) => values).join(", ");
  const prompt = question.title ?? question.fields[0]?.prompt;
  return h(
    "span",
    { class: "asked" },
    h("span", {}, prompt),
    answer && h("strong", {}, answer.slice(0, 200)),
  );
}

/** @param {RecordView} record @param {boolean} namesSession */
function summaryOf(record, namesSession) {
  const { resolution, resolved_by, in_terminal, permission, message, session, stage } = record;
  const isAsPlanned = stage === "completed" || (in_terminal && stage === "withdrawn");
  const result = permission && whatHappened(permission.outcome, permission.result);
  const hasResult =
    permission &&
    hasNewsOfAction(record) &&
    (resolution !== "denied" || permission.outcome !== "did_not_run");
  const who = message ? route(record, message) : session?.name;
  const verdict = resolution ? spaced(resolution) : standing(record)[0];
  // Green is kept for native evidence, so an allow that may not have arrived is grey.
  const look = isAsPlanned || resolution === "denied" ? resolution : "";
  return [
    h("span", { class: `chip ${look ?? ""}` }, verdict),
    h("span", { class: "one-line" }, gist(record)),
    factList([
      resolution && !isAsPlanned && h("strong", {}, standing(record)[0]),
      record.question?.forwarded_as && "forwarded as a message",
      in_terminal ? "in its terminal" : resolved_by && `by ${actorName(resolved_by)}`,
      hasResult && h("span", { class: permission?.result === "failed" ? "failed" : "" }, result),
      record.thread && threadName(record.thread),
      namesSession && who,
      namesSession && record.project,
      briefMoment(record.created_at),
    ]),
  ];
}

/** @param {RecordView} first @param {boolean} [namesSession] @returns {Live<RecordView>} */
export function recordRow(first, namesSession = true) {
  const summary = h("summary");
  const element = h("details", { class: "entry line", "data-row": first.id }, summary);
  const draw = redrawer(summary);
  let latest = first;
  /** @type {Live<RecordView> | undefined} */
  let card;
  const unfold = () => {
    card = recordCard(latest);
    card.update(latest);
    element.append(card.element);
  };
  element.addEventListener("toggle", unfold, { once: true });
  return {
    element,
    update(record) {
      latest = record;
      const { stage, resolution, permission } = record;
      const news = [permission?.outcome, permission?.result, record.question?.forwarded_as];
      draw([stage, resolution, news, erasedIn(record)], () => summaryOf(record, namesSession));
      card?.update(record);
    },
    close: () => card?.close?.(),
  };
}
