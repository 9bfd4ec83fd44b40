// Making a call for the owner, and saying in the page's own words what came of it.

import { HubError } from "./api.js";
import { fill, h } from "./dom.js";

const MOVED_ON = [
  "This had moved on before your click arrived, so that changed nothing.",
  "The card shows where it stands.",
];
const SESSION_ENDED = ["That session has ended, so nothing was sent.", "Whatever you typed is kept."];

/** In place of a refusal's own words, which are for scripts and name ids. @type {Record<string, string[]>} */
const WORDS = {
  wrong_stage: MOVED_ON,
  wrong_revision: MOVED_ON,
  already_claimed: MOVED_ON,
  session_ended: SESSION_ENDED,
  unknown_recipient: SESSION_ENDED,
  wrong_session: SESSION_ENDED,
  no_plan: ["That plan no longer waits, so nothing was sent."],
  grant_expired: ["The grant has expired, so nothing was started.", "Renew it first."],
  uncertain_delivery: [
    "It was not resumed, because its history does not show whether one delivery arrived.",
    "Abandon that delivery on its card, and then resume it.",
  ],
  start_not_allowed: ["The hub no longer starts agents, so nothing was started."],
};

/** @param {unknown} error */
export function explain(error) {
  if (!(error instanceof HubError)) return [error instanceof Error ? error.message : String(error)];
  if (error.outcome)
    return [
      `The hub did not reply, so this may or may not have been ${error.deed}.`,
      "The page will say which once the hub is back.",
    ];
  if (error.code === "wrong_device")
    return [error.message, "On that device, run `delegator questions bridge --config PATH --reconcile`."];
  // In a team, someone else may have replied first. The hub says who, and what they said.
  const why = error.code === "wrong_stage" && error.refusal && "why" in error.refusal && error.refusal.why;
  if (why) return [...MOVED_ON.slice(0, 1), `${why}.`];
  return WORDS[error.code] ?? [error.message, error.hint];
}

/**
 * Makes calls one at a time, and shows why the last one failed.
 * @param {HTMLElement} scope
 * @param {(view: View) => void} done
 */
export function attempts(scope, done = () => {}) {
  const problem = h("div", { class: "problem", role: "alert" });
  let latest = 0;
  /** @param {string[]} lines @param {boolean} [isWell] */
  const say = (lines, isWell = false) => {
    problem.classList.toggle("well", isWell);
    fill(
      problem,
      lines.map((line) => h("p", {}, line)),
    );
  };
  /** @param {HubError} error */
  const report = async ({ outcome, deed }) => {
    const own = latest;
    const view = await outcome?.catch(() => undefined);
    if (view) done(view);
    if (own !== latest || view === undefined) return;
    if (view) say([`The hub is back, and that was ${deed}.`], true);
    else say([`The hub is back, and that was not ${deed}.`, "You can try again."]);
  };
  /** @type {Attempt} */
  const attempt = async (call) => {
    if (scope.ariaBusy) return;
    scope.ariaBusy = "true";
    latest++;
    say([]);
    try {
      const view = await call();
      if (view) done(view);
    } catch (error) {
      say(explain(error));
      if (error instanceof HubError && error.outcome) report(error);
    } finally {
      scope.ariaBusy = null;
    }
  };
  return { problem, attempt, say };
}
