// The card of an agent that has stopped. A session keeps one card from stop to stop, so that its reply box
// stays where it is. The hub's `offers` say what can be done about it.

import { attempts } from "../attempts.js";
import { execute } from "../commands.js";
import { button, h, redrawer } from "../dom.js";
import { loadDraft } from "../drafts.js";
import { prose } from "../text/markdown.js";
import { headline } from "../words.js";
import { composer, draftFor, messageTo, offerSending, peerNote } from "./composer.js";
import { factsOf, frame, headerOf } from "./frame.js";
import { sentMessage } from "./sent.js";
import { isResuming, resumeControl } from "./start.js";

const GO_ON = "Continue.";

/** @param {ShownStop} stop */
function story(stop) {
  const { reason, text, resumed, was_working, offers } = stop;
  const words = text && (reason === "finished" ? prose(text) : h("p", { class: "prose" }, text));
  return [
    h("p", { class: "headline" }, h("strong", {}, `${headline(stop)}.`)),
    resumed && was_working && h("p", {}, "Its last turn was cut off."),
    resumed &&
      offers.includes("implement_plan") &&
      h("p", {}, "It proposes a plan, which its conversation shows."),
    !resumed && words && h("blockquote", { class: "said" }, words),
  ];
}

/** @param {ShownStop} stop @param {Attempt} attempt @returns {Child[]} */
function buttons({ id, project, session, offers, reason, resumed, was_working }, attempt) {
  const about = { session: session.id, stop: id };
  const give = (/** @type {Command} */ command) => () => attempt(() => execute(command));
  const goOn = () => attempt(() => messageTo(project, session, () => true)(GO_ON));
  const hasWorkLeft = resumed ? was_working : reason === "failed";
  return [
    offers.includes("resume") && resumeControl(session, attempt),
    offers.includes("implement_plan") &&
      button("Implement the plan", give({ type: "implement_plan", ...about }), "", "g"),
    offers.includes("reply") && hasWorkLeft && button(`Say “${GO_ON}”`, goOn, "", "g"),
    offers.includes("dismiss") && button("Dismiss", give({ type: "dismiss", ...about }), "quiet", "x"),
  ];
}

/** @param {ShownStop} first @returns {Live<ShownStop>} */
export function stopCard(first) {
  const { element, header, body } = frame("stop", first.id, `Stop of ${first.session.name}`);
  const [words, actions, beside] = [
    h("div", { class: "stack" }),
    h("div", { class: "stack" }),
    h("div", { class: "row" }),
  ];
  const draw = {
    header: redrawer(header),
    words: redrawer(words),
    actions: redrawer(actions),
    beside: redrawer(beside),
  };
  const sent = sentMessage();
  const { problem, attempt } = attempts(element, (view) => {
    sentAt = view.record ? Date.parse(view.record.created_at) : sentAt;
    sent.show(view);
  });
  let sentAt = Infinity;
  let shownStop = first;
  const over = h("p", { class: "soft" });
  const drawOver = redrawer(over);
  body.append(words, over, actions, sent.element, problem);

  /** @param {ShownStop} stop */
  function replyBox({ project, session }) {
    const send = messageTo(project, session, () => true);
    const parts = {
      draft: draftFor(session),
      label: `Reply to ${session.name}`,
      verb: "Reply",
      attempt,
      send,
    };
    return [peerNote(session), composer(parts, beside)];
  }

  /** @param {ShownStop} shown */
  function update(shown) {
    const stop = shown.cleared ? { ...shown, offers: [] } : shown;
    const { id, session, offers, cleared, resumed } = stop;
    const stage = cleared ? "cleared" : resumed ? "resumed" : "stopped";
    if (element.dataset.id !== id || element.dataset.stage !== stage)
      Object.assign(element.dataset, { id, stage, reason: stop.reason, open: !cleared });
    // A message belongs with the stop that follows it, and not with any later one.
    if (id !== shownStop.id && Date.parse(shownStop.created_at) > sentAt) sent.clear();
    shownStop = shown;
    const isStarting = isResuming(session);
    drawOver([cleared], () => [
      cleared && (isStarting ? "Its agent is starting…" : "It no longer waits for you here."),
    ]);
    const facts = factsOf(stop, session);
    draw.header([id, facts], () =>
      headerOf({ kind: "stop", name: session.name, session: session.id, at: stop.created_at, facts }),
    );
    draw.words([id, stop.headline, stop.text], () => story(stop));
    draw.beside([id, offers, resumed], () => buttons(stop, attempt));
    // A stop can clear, or its agent die, while the owner writes. The box then stays, with its text.
    const isWriting =
      loadDraft(draftFor(session)) !== null || document.activeElement === actions.querySelector("textarea");
    const hasBox = offers.includes("reply") || isWriting;
    draw.actions([hasBox, session.name, session.terminal === "hooks"], () =>
      hasBox ? replyBox(stop) : [beside],
    );
    offerSending(actions, !shown.offers.includes("resume"));
  }
  return { element, update, close: sent.close };
}
