// Resuming a session, or starting another like it: a button where the hub can, and else the command.

import { HubError, hasCode, mintId } from "../api.js";
import { start, startedBy } from "../commands.js";
import { button, fill, h, listen, redrawer } from "../dom.js";
import { drafted, saveDraft } from "../drafts.js";
import { labelled, nameBox } from "../input/fields.js";
import { machine, readMachine } from "../machine.js";
import { code, shellWord } from "../text/verbatim.js";
import { composer } from "./composer.js";

/** @typedef {{id: string, device: string, provider: string}} Session */

/** By id, because a later session may have taken its name. @param {Session} session */
const resumeCommand = ({ id }) => `delegator sessions resume ${id.slice(0, 8)}`;
/** @param {Session} session */
const startCommand = ({ id, provider }) =>
  `delegator run ${shellWord(provider)} --like ${id.slice(0, 8)} --detach 'PROMPT'`;

/** @param {Session} session @param {string} purpose @param {string} command @param {() => Child} control */
function hereOrByCommand({ device }, purpose, command, control) {
  const element = h("div", { class: "stack tight" });
  const draw = redrawer(element);
  const show = () => {
    const [isHere, isAllowed] = [machine()?.device === device, machine()?.allows_start];
    draw([isHere, isAllowed], () =>
      isHere && isAllowed
        ? [control()]
        : [
            h("p", {}, `To ${purpose}, run this on ${device}: `, code(command)),
            isHere &&
              h(
                "p",
                { class: "soft" },
                code("delegator serve --detach --allow-start"),
                " puts a button here.",
              ),
          ],
    );
  };
  listen(element, "machine", show);
  show();
  return element;
}

/** @param {Schemas["StartRequest"]} request @param {string} hint For when the hub lacks the session's settings. */
function ask(request, hint) {
  return start(request).catch((error) => {
    if (hasCode(error, "start_not_allowed")) readMachine();
    else if (hasCode(error, "settings_gone")) error.hint = `Nothing was started. ${hint}`;
    throw error;
  });
}

/** The sessions that this page is resuming just now. @type {Set<string>} */
const resuming = new Set();

/** @param {Session} session */
export function isResuming({ id }) {
  return resuming.has(id);
}

/** @param {Session} session @param {Attempt} attempt */
export function resumeControl(session, attempt) {
  const status = h("span", { class: "soft", role: "status" });
  let launch = mintId();
  const resume = async () => {
    status.textContent = "Starting its agent…";
    resuming.add(session.id);
    /** @type {Promise<unknown> | undefined} */
    let outcome;
    try {
      return await ask(
        { launch, session: session.id },
        `On ${session.device}, run: ${resumeCommand(session)}`,
      );
    } catch (error) {
      if (error instanceof HubError) outcome = error.outcome;
      throw error;
    } finally {
      status.replaceChildren();
      resuming.delete(session.id);
      // A try keeps its id while its fate is unknown, so that pressing again cannot start a second agent.
      const renew = () => {
        launch = mintId();
      };
      Promise.resolve(outcome).then(renew, renew);
    }
  };
  return hereOrByCommand(session, "resume it", resumeCommand(session), () =>
    h(
      "div",
      { class: "row" },
      button("Resume", () => attempt(resume), "primary", "g"),
      status,
    ),
  );
}

/** @param {Session} session @param {Attempt} attempt */
export function startAnotherControl(session, attempt) {
  const draft = `another.${session.id}`;
  const status = h("p", { role: "status" });
  const name = drafted(`${draft}.name`, nameBox());
  /** @type {(prompt: string, launch: string) => Promise<View>} */
  const send = async (prompt, launch) => {
    const another = { prompt, name: name.value.trim() || null };
    const asking = ask(
      { launch, session: session.id, another },
      "Start it from a terminal, with `delegator run`.",
    );
    fill(status, ["Starting its agent…"]);
    asking.catch((error) => error.outcome).then(showStarted, () => showStarted(null));
    return asking;
  };
  /** It only links to the new session, because by now the owner may be typing elsewhere. @param {View | null | undefined} view */
  function showStarted(view) {
    const started = view?.session;
    if (started) saveDraft(`${draft}.name`, null);
    fill(status, started ? ["Started ", h("a", { href: `#session/${started.id}` }, started.name), "."] : []);
  }
  const control = () =>
    h(
      "div",
      { class: "stack" },
      h("p", { class: "soft" }, "A new session, with this one's agent, folder, model and mode."),
      labelled("Its name (optional)", name),
      composer({ draft, label: "What should it do?", verb: "Start", attempt, send, hasArrived: startedBy }),
      status,
    );
  const element = h("details", {}, h("summary", {}, "Start another like it"));
  const build = () =>
    element.append(hereOrByCommand(session, "start another", startCommand(session), control));
  element.addEventListener("toggle", build, { once: true });
  return element;
}
