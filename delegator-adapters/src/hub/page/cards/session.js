// A session: where it stands, and what can be done about it. The hub's `offers` say what that is.

import { attempts } from "../attempts.js";
import { execute } from "../commands.js";
import { button, h, plain, redrawer } from "../dom.js";
import { moment } from "../words.js";
import { factsOf, frame, headerOf } from "./frame.js";
import { sentMessage } from "./sent.js";
import { resumeControl, startAnotherControl } from "./start.js";

/** @type {Record<string, string>} */
const DOINGS = {
  starting: "Starting.",
  working: "Working.",
  retrying: "It cannot reach its model, and is retrying.",
  in_terminal: "It shows a prompt in its own terminal.",
  idle: "Idle. It does nothing until you tell it to.",
  finished: "Its last turn finished.",
  failed: "Its last turn failed.",
  ended: "Exited.",
};
/** @type {Record<string, string>} */
const ENDS = { lost: "Lost", failed: "Failed" };

/** @param {SessionView} session */
export function sessionStanding(session) {
  const { observed, open, state, doing, quiet, pending, ending, gaps, skipped_texts, active_at } = session;
  const end = ENDS[doing ?? ""];
  const sentences = [
    !open && ending
      ? `${end ?? "Ended"}${ending.proved ? "" : " on an owner's word"}: ${ending.detail}.`
      : !open && end
        ? `${end}.`
        : pending
          ? `Waiting for you: ${pending} in the inbox.`
          : doing === "failed" && session.last_turn === "interrupted"
            ? "Its last turn was interrupted."
            : DOINGS[doing ?? ""],
    session.retrying,
    quiet && `No activity since ${moment(active_at)}.`,
    state === "unreachable" && "Its bridge stopped answering and may return. Answers wait for it.",
    state === "fenced" && "It has been ended. Its bridge stops the agent on learning that.",
    session.terminal && "Its terminal UI is open.",
    observed && open && "It only reports, so it cannot be answered or woken from here.",
    gaps > 0 && `${gaps} line(s) of its output were too long to read.`,
    skipped_texts && `${skipped_texts} of its texts could not be captured.`,
  ];
  return sentences.filter(Boolean).join(" ");
}

/** @param {SessionView} session */
export function sessionChip({ doing, observed, state, open }) {
  if (doing === "lost" || (doing === "failed" && !open)) return doing;
  return observed ? "observed" : state;
}

/** @param {SessionView} session */
export function sessionFacts(session) {
  return [...factsOf(session, session), session.mode, session.branch && `on ${session.branch}`];
}

/** @param {SessionView} session @param {SessionOffer} offer */
export function offers(session, offer) {
  return session.offers?.includes(offer) ?? false;
}

/** @param {SessionView} session @param {Attempt} attempt @returns {Child[]} */
export function sessionButtons(session, attempt) {
  const { id, name } = session;
  // It goes with its button, once the turn has ended.
  const asked = h("span", { class: "soft", role: "status" });
  const interrupt = async () => {
    await execute({ type: "interrupt", session: id });
    asked.textContent = "Asked to interrupt.";
    return undefined;
  };
  /** @param {boolean} force @param {string} warning */
  const end = (force, warning) => () =>
    confirm(plain(warning)) && attempt(() => execute({ type: "end", session: id, force }));
  const implement = () => attempt(() => execute({ type: "implement_plan", session: id }));
  return [
    offers(session, "implement_plan") && button("Implement the plan", implement),
    offers(session, "interrupt") && asked,
    offers(session, "interrupt") && button("Interrupt", () => attempt(interrupt)),
    offers(session, "resume") && resumeControl(session, attempt),
    offers(session, "end") && button("End", end(false, `End ${name}? Its agent will be stopped.`), "quiet"),
    offers(session, "force_end") &&
      button(
        "Force end",
        end(true, `Record, on your word alone, that the process of ${name} is gone?`),
        "quiet",
      ),
  ];
}

/** @param {SessionView} first @returns {Live<SessionView>} */
export function sessionCard(first) {
  const { element, header, body } = frame("session", first.id, `Session ${first.name}`);
  const [words, buttons] = [h("div", { class: "stack tight" }), h("div", { class: "row" })];
  const draw = { header: redrawer(header), words: redrawer(words), buttons: redrawer(buttons) };
  const sent = sentMessage();
  const attempting = attempts(element, sent.show);
  const another = offers(first, "start_another") ? [startAnotherControl(first, attempting.attempt)] : [];
  body.append(words, buttons, ...another, sent.element, attempting.problem);

  /** @param {SessionView} session */
  function update(session) {
    const { id, name, active_at: at, first_prompt: prompt } = session;
    const [chip, facts, standing] = [sessionChip(session), sessionFacts(session), sessionStanding(session)];
    element.dataset.state = chip ?? "";
    draw.header([name, chip, at, facts], () => headerOf({ name, chip, at, facts }));
    draw.words([prompt, standing], () => [
      prompt && h("p", { class: "one-line soft" }, prompt),
      h("p", {}, standing),
    ]);
    draw.buttons(session.offers ?? [], () => [
      h("a", { class: "button", href: `#session/${id}` }, "Conversation"),
      ...sessionButtons(session, attempting.attempt),
    ]);
  }
  return { element, update, close: sent.close };
}
