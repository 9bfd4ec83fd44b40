// One session as a conversation: its timeline, and under that its standing and a box to write to it.

import { attempts, explain } from "../attempts.js";
import { composer, draftFor, messageTo, offerSending, peerNote, wakeChoice } from "../cards/composer.js";
import { conversationEntry } from "../cards/entry.js";
import { factList } from "../cards/frame.js";
import { offers, sessionButtons, sessionChip, sessionFacts, sessionStanding } from "../cards/session.js";
import { startAnotherControl } from "../cards/start.js";
import { button, fill, h, keyedList, redrawer } from "../dom.js";
import { loadDraft } from "../drafts.js";
import { follow, unfollow } from "../feed.js";
import { isAtEnd, isInView, jumpTo, pointedAt } from "../input/steady.js";
import { transcript } from "./transcript.js";

/** For this long after a request was in view, the owner may still be aiming at it. */
const SWAP_MS = 5000;

/** @type {Record<Schemas["BlindSpot"], string>} */
const BLIND_SPOTS = {
  no_history: "It ran without the history scope, so what it said and did then is not here.",
  observed: "It was only observed, so its actions are not here.",
  unreported_actions: "Its bridge was not told of every action.",
  gap: "Some of its output could not be recorded.",
  cut_off: "It was cut off in mid-turn, so its last actions then may be missing.",
};

/** The standing, the composer and the buttons, which stay at the bottom of the screen. @param {() => void} sent @param {Child} above */
function dock(sent, above) {
  const [standing, box, buttons] = [
    h("p", { class: "standing" }),
    h("div", { class: "stack tight" }),
    h("div", { class: "row" }),
  ];
  const element = h(
    "div",
    { class: "dock stack tight", tabindex: "-1" },
    above,
    h("div", { class: "heading" }, standing, buttons),
  );
  const attempting = attempts(element, ({ record }) => record && sent());
  // The session's buttons come and go, so they are above the box: Send never moves, and none takes its place.
  element.append(attempting.problem, box);
  const draw = { standing: redrawer(standing), box: redrawer(box), buttons: redrawer(buttons) };

  /** @param {SessionView} session */
  function composerFor(session) {
    const wake = wakeChoice(draftFor(session), offers(session, "wake"));
    const send = messageTo(session.project, session, wake.wakes);
    const parts = { draft: draftFor(session), label: `Message ${session.name}`, verb: "Send", send };
    return [peerNote(session), composer({ ...parts, attempt: attempting.attempt }, wake.element)];
  }

  /** @param {SessionView} session */
  function update(session) {
    const [chip, words] = [sessionChip(session), sessionStanding(session)];
    draw.standing([session.name, chip, words], () => [
      h("strong", {}, h("bdi", {}, session.name)),
      " ",
      h("span", { class: `chip ${chip}` }, chip),
      " ",
      words,
    ]);
    draw.buttons(session.offers ?? [], () => sessionButtons(session, attempting.attempt));
    const hasBox = offers(session, "mail") || loadDraft(draftFor(session)) !== null;
    draw.box([hasBox, offers(session, "wake"), session.name, session.terminal], () =>
      hasBox ? composerFor(session) : [],
    );
    offerSending(box, offers(session, "mail"));
  }
  return { element, update };
}

/** @param {string} id @returns {Section} */
export function conversation(id) {
  const [title, about] = [h("h1", { tabindex: "-1" }, "Session"), h("div", { class: "stack tight" })];
  const [another, list] = [h("div"), h("div", { class: "stack conversation" })];
  const element = h("section", { class: "stack session" });
  const [paging, starting] = [attempts(list), attempts(another)];
  const showList = keyedList(list, conversationEntry);
  const drawAbout = redrawer(about);
  /** @type {ReturnType<typeof transcript> | undefined} */
  let entries;

  /** @param {"loadEarlier" | "loadLater"} load */
  const page = (load) => () =>
    paging.attempt(async () => {
      isPaging = true;
      await entries?.[load]().finally(() => {
        isPaging = false;
      });
      return undefined;
    });
  const [earlier, later] = [button("Earlier", page("loadEarlier")), button("Later", page("loadLater"))];
  const latest = button("Latest ↓", goToLatest, "latest");
  const bottom = dock(goToLatest, latest);
  let isPaging = false;
  let hasEntries = false;
  let requestSeenAt = -Infinity;

  function goToLatest() {
    entries?.goToLatest();
    jumpTo("end");
    showButtons();
  }

  /** @param {string} selector */
  const requests = (selector) => [
    ...list.querySelectorAll(`:is([data-kind=question], [data-kind=permission])${selector}`),
  ];

  /** The page follows new entries, except while the owner has something to decide in view or selects text. */
  function isReadingEnd() {
    const isDeciding =
      requests("[data-open=true]").some(isInView) || pointedAt()?.closest("[data-open=true]");
    const isBusy = isPaging || isDeciding || getSelection()?.type === "Range";
    return !hasEntries || (isAtEnd() && !isBusy && !entries?.state.hasLater);
  }

  function showButtons() {
    const { hasEarlier = false, hasLater = false } = entries?.state ?? {};
    /** @type {[HTMLElement, boolean][]} */
    const shown = [
      [earlier, hasEarlier],
      [later, hasLater],
      [latest, hasLater || !isAtEnd()],
    ];
    for (const [control, isShown] of shown) if (control.hidden === isShown) control.hidden = !isShown;
    const waitsBelow = requests("[data-stage=pending]").some(
      (card) => card.getBoundingClientRect().bottom > innerHeight,
    );
    const label = waitsBelow ? "It asks something ↓" : "Latest ↓";
    if (latest.textContent !== label) latest.textContent = label;
  }

  /** @param {() => void} change */
  function keepingToEnd(change) {
    const follows = isReadingEnd();
    if (requests("").some(isInView)) requestSeenAt = performance.now();
    change();
    showButtons();
    // Following would put the next request's Allow on the very spot where the last one's was.
    const wouldSwap =
      requests("[data-stage=pending]").length > 0 && performance.now() - requestSeenAt < SWAP_MS;
    if (follows && !wouldSwap) jumpTo("end");
    showButtons();
  }

  const showEntries = () =>
    keepingToEnd(() => {
      showList(entries?.shown() ?? []);
      hasEntries = entries?.state.isLoaded ?? false;
    });

  /** @param {View} view */
  function showSession({ session }) {
    if (!session) return;
    const [facts, spots] = [sessionFacts(session), session.blind_spots ?? []];
    keepingToEnd(() => {
      drawAbout([session.name, facts, spots], () => {
        fill(title, [session.name]);
        return [factList(facts), ...spots.map((spot) => h("p", { class: "soft" }, BLIND_SPOTS[spot]))];
      });
      if (offers(session, "start_another") && !another.firstChild)
        another.append(startAnotherControl(session, starting.attempt), starting.problem);
      bottom.update(session);
    });
  }

  fill(element, [
    h("div", { class: "stack tight" }, title, about, another),
    h("div", { class: "row centred" }, earlier),
    list,
    h("div", { class: "row centred" }, later),
    paging.problem,
    bottom.element,
  ]);
  showButtons();
  return {
    element,
    enter() {
      /** @param {Error} error */
      const refused = (error) =>
        paging.say(["There is no such session here.", ...explain(error).slice(0, 1)]);
      follow("session", { type: "find", prefix: id, among: "session" }, showSession, { refused });
      entries = transcript(id, isReadingEnd, showEntries);
      addEventListener("scroll", showButtons, { passive: true });
    },
    leave() {
      removeEventListener("scroll", showButtons);
      unfollow("session");
      entries?.close();
      entries = undefined;
      showList([]);
    },
  };
}
