// The card of an agent that has stopped. The hub's `offers` say what can be done about it.

import { execute } from "../api.js";
import { button, fill, h, redrawer } from "../dom.js";
import { AS_A_PEER, headline } from "../words.js";
import { composer } from "./composer.js";
import { attempts, factsOf, frame, headerOf } from "./frame.js";
import { followSent } from "./sent.js";
import { resumeCommand } from "./steps.js";

/** @param {ShownStop} stop @param {Attempt} attempt @returns {Child[]} */
function choices({ id, project, session, offers, cleared }, attempt) {
  if (cleared) return [h("p", { class: "soft" }, "This stop has cleared.")];
  const about = { session: session.id, stop: id };
  const send = (/** @type {Command} */ command) => () => attempt(() => execute(command));
  const buttons = [
    offers.includes("implement_plan") &&
      button("Implement the plan", send({ type: "implement_plan", ...about })),
    offers.includes("dismiss") && button("Dismiss", send({ type: "dismiss", ...about }), "quiet"),
  ];
  /** @type {(text: string) => Command} */
  const command = (text) => ({
    type: "send",
    project,
    to: session.name,
    session: session.id,
    text,
    wake: true,
  });
  const label = `Reply to ${session.name}`;
  return [
    offers.includes("resume") && h("p", { class: "soft" }, "To resume it: ", resumeCommand(session)),
    offers.includes("reply") && session.terminal === "hooks" && h("p", { class: "soft" }, AS_A_PEER),
    offers.includes("reply")
      ? composer({ draft: `stop.${session.id}`, label, verb: "Reply", attempt, command }, ...buttons)
      : h("div", { class: "row" }, buttons),
  ];
}

/** @param {ShownStop} first @returns {Live<ShownStop>} */
export function stopCard(first) {
  const { id, reason, session, created_at: at } = first;
  const { element, header, body } = frame("stop", id, headline(first));
  const [words, actions] = [h("div", { class: "stack" }), h("div", { class: "stack" })];
  const sent = h("div", { class: "stack", role: "status" });
  const [drawWords, drawActions] = [redrawer(words), redrawer(actions)];
  const { problem, attempt } = attempts(element, followSent(id, sent));
  fill(header, headerOf({ kind: "stop", name: session.name, at, facts: factsOf(first, session) }));
  body.append(words, actions, sent, problem);
  element.dataset.reason = reason;

  /** @param {ShownStop} stop */
  function update(stop) {
    element.dataset.stage = stop.cleared ? "cleared" : "stopped";
    drawWords([stop.headline, stop.text], () => [
      h("p", {}, h("strong", {}, `${headline(stop)}.`)),
      stop.text && h("blockquote", { class: "said prose", tabindex: "0" }, stop.text),
    ]);
    drawActions([stop.cleared, stop.offers, stop.session.terminal], () => choices(stop, attempt));
  }
  return { element, update };
}
