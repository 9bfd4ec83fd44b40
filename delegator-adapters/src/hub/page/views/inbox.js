// The queue, with its filter and its keys.

import { needsOwner } from "../alerts.js";
import { bridgeCard } from "../cards/bridge.js";
import { draftFor } from "../cards/composer.js";
import { recordCard, unsentTexts } from "../cards/record.js";
import { stopCard } from "../cards/stop.js";
import { button, emptyState, fill, h, heading, keyedList, redrawer } from "../dom.js";
import { load, loadDraft, store } from "../drafts.js";
import { setOptions } from "../input/fields.js";
import { driveByKeys, goTo, keyHelp } from "../input/keys.js";
import { jumpTo } from "../input/steady.js";
import { isRecord, keyOf, queue } from "./queue.js";

/** A long queue is built in slices, so that its first cards can be used at once. */
const NEW_CARDS_MAX = 40;
const FILTER_KEY = "delegator.project";

/** @param {Item} item */
function projectOf(item) {
  return item.kind === "bridge" ? item.identity.profile.project : item.project;
}

/** Whether clearing it unasked would take a next step or typed text out of sight. @param {Item} item */
function hasMoreToShow(item) {
  if (isRecord(item)) return Boolean(item.next) || unsentTexts(item).length > 0;
  return item.kind === "stop" && loadDraft(draftFor(item.session)) !== null;
}

/** @returns {Section} */
export function inbox() {
  const list = h("div", { class: "stack wide", id: "queue" });
  const empty = emptyState(
    "Nothing needs you",
    "Start an agent with ",
    h("code", {}, "delegator run"),
    ". You will see here when it asks something or stops.",
  );
  const [elsewhere, notice] = [h("p", { class: "soft" }), h("p", { class: "note", role: "status" })];
  const drawElsewhere = redrawer(elsewhere);
  const filter = h("select", { "aria-label": "Project" });
  const clear = button("Clear settled", clearSettled, "quiet");
  const head = heading("Inbox", filter, clear);
  const cards = queue(draw);
  /** @type {string} */
  let project = load(FILTER_KEY) ?? "";
  /** The id of the card that a notification led to, until it is shown. */
  let wanted = "";
  /** The same, once the hub has been asked for it because it is not in the queue. */
  let asked = "";
  let nextSlice = 0;

  /** @param {Item} item */
  const passes = (item) => !project || projectOf(item) === project;

  /** A card that is filtered out is only hidden, so that a secret typed into it stays. @param {Item} first @returns {Live<Item>} */
  function card(first) {
    const made = isRecord(first)
      ? recordCard(first)
      : first.kind === "bridge"
        ? bridgeCard(first)
        : stopCard(first);
    /** @param {Item} item */
    const update = (item) => {
      /** @type {Live<Item>} */ (made).update(item);
      if (made.element.hidden === passes(item)) made.element.hidden = !passes(item);
    };
    return { ...made, update };
  }
  const showList = keyedList(list, card, keyOf);

  function draw() {
    const items = cards.items();
    if (!items) return;
    const sought = items.find(({ id }) => id === wanted);
    if (sought && !passes(sought)) project = "";
    showList(items.slice(0, list.childElementCount + NEW_CARDS_MAX));
    clearTimeout(nextSlice);
    if (list.childElementCount < items.length) nextSlice = setTimeout(draw);

    const projects = [...new Set([project, ...items.map(projectOf)])].filter(Boolean).sort();
    setOptions(filter, [
      ["", "All projects"],
      ...projects.map((name) => /** @type {[string, string]} */ ([name, name])),
    ]);
    filter.value = project;
    const others = items.filter((item) => !passes(item) && !cards.isSettled(item) && needsOwner(item)).length;
    drawElsewhere([others], () => [others > 0 && `${others} more in other projects.`]);
    empty.hidden = items.some(passes) || others > 0;
    // It is never hidden or disabled outright, which would drop the focus.
    clear.ariaDisabled = String(!items.some((item) => passes(item) && cards.isSettled(item)));
    if (wanted) seek(sought);
  }

  /** @param {Item | undefined} item */
  function seek(item) {
    const element = /** @type {HTMLElement[]} */ ([...list.children]).find(
      (one) => one.dataset.id === wanted,
    );
    if (element) {
      wanted = "";
      // The queue may have been behind when the hub was asked, and the hub finds no stop by its id.
      fill(notice, []);
      goTo(element);
    } else if (!item && asked !== wanted) {
      asked = wanted;
      cards.add(wanted, () => fill(notice, ["What you were told of no longer needs you."]));
    }
  }

  /** If that takes the focused card away, the focus goes to the next card as a whole, and to no button. */
  function clearSettled() {
    const all = /** @type {HTMLElement[]} */ ([...list.children]);
    const focused = all.findIndex((one) => one.contains(document.activeElement));
    cards.clearSettled(passes);
    if (focused < 0 || all[focused]?.isConnected) return;
    const stays = (/** @type {HTMLElement} */ one) => one.isConnected && !one.hidden;
    const next = all.slice(focused).find(stays) ?? all.findLast(stays);
    if (next) return goTo(next);
    jumpTo("top");
    head.querySelector("h1")?.focus();
  }

  filter.addEventListener("change", () => {
    project = filter.value;
    store(FILTER_KEY, project || null);
    draw();
    jumpTo("top");
  });
  const tidy = () => cards.clearSettled((item) => !hasMoreToShow(item));
  document.addEventListener("visibilitychange", () => document.hidden && tidy());
  driveByKeys(list, { c: clearSettled, p: () => filter.focus() });
  return {
    element: h("section", { class: "stack" }, head, notice, list, empty, elsewhere, keyHelp()),
    enter(id = "") {
      wanted = id;
      asked = "";
      fill(notice, []);
      draw();
    },
    leave: tidy,
  };
}
