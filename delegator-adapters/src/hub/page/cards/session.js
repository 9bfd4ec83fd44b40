// The card of a session: where it stands, what it has said, and a box to write to it.

import { execute, read } from "../api.js";
import { button, fill, h, redrawer } from "../dom.js";
import { AS_A_PEER, moment, spaced, threadName } from "../words.js";
import { composer } from "./composer.js";
import { attempts, factsOf, frame, headerOf } from "./frame.js";
import { followSent } from "./sent.js";

const SAYINGS_SHOWN = 10;

/** @type {Record<string, string>} */
const DOINGS = {
  starting: "Starting.",
  working: "Working.",
  retrying: "It cannot reach its model, and is retrying.",
  in_terminal: "It shows a prompt in its own terminal.",
  idle: "Idle.",
  finished: "Its last turn finished.",
  failed: "Its last turn failed or was cut short.",
  ended: "Exited.",
};
/** @type {Record<string, string>} */
const ENDS = { lost: "Lost", failed: "Failed" };

/** @param {SessionView} session */
function standing(session) {
  const { observed, open, state, doing, quiet, pending, ending, gaps, skipped_texts, active_at } = session;
  const end = ENDS[doing ?? ""];
  const sentences = [
    !open && ending
      ? `${end ?? "Ended"}${ending.proved ? "" : " on your word"}: ${ending.detail}.`
      : !open && end
        ? `${end}.`
        : pending
          ? `Waiting for you: ${pending} in the inbox.`
          : DOINGS[doing ?? ""],
    session.retrying,
    quiet && `No activity since ${moment(active_at)}.`,
    state === "unreachable" && "Its bridge stopped answering and may return. Answers wait for it.",
    state === "fenced" && "You ended it. Its bridge stops the agent on learning that.",
    session.terminal && "Its terminal UI is open.",
    session.terminal === "hooks" && AS_A_PEER,
    observed && open && "It only reports, so it cannot be answered or woken from here.",
    gaps > 0 && `${gaps} line(s) of its output were too long to read.`,
    skipped_texts && `${skipped_texts} of its texts could not be captured.`,
  ];
  return sentences.filter(Boolean).join(" ");
}

/** @param {SessionView} session @param {Attempt} attempt @param {(words: string) => void} tell */
function controls({ id, name, project, observed, state, terminal }, attempt, tell) {
  const wake = h("input", observed ? { type: "checkbox" } : { type: "checkbox", checked: "" });
  /** @type {(text: string) => Command} */
  const command = (text) => ({
    type: "send",
    project,
    to: name,
    session: id,
    text,
    wake: wake.checked,
  });
  const parts = { draft: `session.${id}`, label: `Message ${name}`, verb: "Send", attempt, command };
  if (observed) return composer(parts);
  const interrupt = async () => {
    await execute({ type: "interrupt", session: id });
    tell("The request to interrupt is saved.");
    return undefined;
  };
  const force = state === "fenced";
  const warning = force
    ? `Record, on your word alone, that the process of ${name} is gone?`
    : `End ${name}? Its agent will be stopped.`;
  const end = () => confirm(warning) && attempt(() => execute({ type: "end", session: id, force }));
  return composer(
    parts,
    h("label", { class: "check grow" }, wake, "Wake the agent with it"),
    terminal !== "hooks" && button("Interrupt", () => attempt(interrupt)),
    button(force ? "Force end" : "End", end, "quiet"),
  );
}

/** @param {SessionView} first @returns {Live<SessionView>} */
export function sessionCard(first) {
  const { element, header, body } = frame("session", first.id, `Session ${first.name}`);
  const [words, actions, sayings] = [h("p"), h("div", { class: "stack" }), h("div", { class: "stack" })];
  const sent = h("div", { class: "stack", role: "status" });
  const history = h("details", {}, h("summary", {}, "What it has said"), sayings);
  const [drawHeader, drawActions] = [redrawer(header), redrawer(actions)];
  const { problem, attempt } = attempts(element, followSent(first.id, sent));
  const readHistory = async () => {
    if (!history.open) return;
    const entries = (await read({ type: "timeline", session: first.id }).catch(() => undefined))?.timeline;
    const quotes = entries
      ?.filter(({ kind }) => kind === "said" || kind === "gap")
      .slice(-SAYINGS_SHOWN)
      .map(({ text, thread, gap }) =>
        gap
          ? h("p", { class: "soft" }, `Missing: ${gap.bytes} bytes (${spaced(gap.cause)}).`)
          : h("blockquote", { class: "said prose" }, thread && `(${threadName(thread)}) `, text),
      );
    fill(
      sayings,
      quotes?.length
        ? quotes
        : [h("p", { class: "soft" }, entries ? "Nothing of late." : "It cannot be read just now.")],
    );
  };
  history.addEventListener("toggle", readHistory);
  body.append(words, history, actions, sent, problem);

  /** @param {SessionView} session */
  function update(session) {
    const chip = session.doing === "lost" ? "lost" : session.observed ? "observed" : session.state;
    element.dataset.state = chip ?? "";
    drawHeader([chip, session.active_at], () => {
      readHistory();
      return headerOf({
        name: session.name,
        chip,
        at: session.active_at,
        facts: [...factsOf(session, session), session.mode, session.branch && `on ${session.branch}`],
      });
    });
    fill(words, [standing(session)]);
    drawActions([session.open, session.observed, session.state === "fenced", session.terminal], () => [
      session.open && controls(session, attempt, (text) => fill(sent, [text])),
    ]);
  }
  return { element, update };
}
