// Working through the queue by keyboard. A key presses a button of the card that has the focus, and the
// focus goes to another card only when the owner sends it there.

import { h, pairs, part } from "../dom.js";
import { isInView, rowAt } from "./steady.js";

/** @type {[string, string][]} */
const KEYS = [
  ["j, k", "the next card, the one before"],
  ["r", "write the answer or reply; Esc leaves the field, and makes keys work again"],
  ["1 to 9", "pick an option; Enter sends"],
  ["y, n", "allow once, deny"],
  ["g", "go on: implement the plan, reconcile, resume or forward"],
  ["x", "dismiss or acknowledge"],
  ["o", "open the conversation"],
  ["c", "clear what is settled"],
  ["p", "choose a project"],
];

export function keyHelp() {
  return h("details", { class: "keys" }, h("summary", {}, "Keys"), pairs(KEYS));
}

/** @param {HTMLElement} card */
export function goTo(card) {
  card.focus({ preventScroll: true });
  card.scrollIntoView({ block: card.offsetHeight > innerHeight / 2 ? "start" : "nearest" });
}

/** @param {HTMLElement} list @param {HTMLElement | undefined} from @param {1 | -1} step */
function move(list, from, step) {
  const cards = /** @type {HTMLElement[]} */ ([...list.children]).filter((card) => !card.hidden);
  const firstInView = rowAt(part(".top").offsetHeight);
  const next = from ? cards[cards.indexOf(from) + step] : cards.find((card) => card === firstInView);
  if (next) goTo(next);
}

/** A button that is out of view is only brought into it, so that nothing is decided unseen. @param {HTMLElement} control */
function press(control) {
  if (isInView(control)) control.click();
  else control.scrollIntoView({ block: "nearest" });
}

/** Gives whether the key means anything there. @param {HTMLElement} card @param {string} key */
function actOn(card, key) {
  /** @param {string} selector */
  const all = (selector) =>
    /** @type {HTMLElement[]} */ ([...card.querySelectorAll(selector)]).filter((one) =>
      one.checkVisibility(),
    );
  if (key === "r") {
    const [field] = all("textarea, [type=password]");
    field?.focus();
    return Boolean(field);
  }
  const [control] = /^[1-9]$/.test(key)
    ? [
        (document.activeElement?.closest("fieldset") ?? all("fieldset")[0])?.querySelectorAll("input")[
          Number(key) - 1
        ],
      ]
    : all(`[data-key="${CSS.escape(key)}"]`);
  if (control instanceof HTMLInputElement) control.focus();
  if (control) press(control);
  return Boolean(control);
}

/** @param {EventTarget | null} target */
function isField(target) {
  return target instanceof Element && target.matches("textarea, input:not([type=radio], [type=checkbox])");
}

/** @param {HTMLElement} list @param {Record<string, () => void>} others Keys that concern no one card. */
export function driveByKeys(list, others) {
  // A form can vanish in mid-sentence, and the rest of that sentence is no command. So once the owner is in
  // a field, keys are text until they leave it themselves.
  let isWriting = false;
  addEventListener("focusin", ({ target }) => {
    isWriting ||= isField(target);
  });
  addEventListener("pointerdown", ({ target }) => {
    isWriting = isField(target);
  });
  addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (!list.isConnected || !(target instanceof Element)) return;
    const card = /** @type {HTMLElement[]} */ ([...list.children]).find((one) => one.contains(target));
    const hasSent = key === "Enter" && event.defaultPrevented;
    if (key === "Escape" || key === "Tab" || hasSent) {
      isWriting = false;
      if (key === "Escape") card?.focus({ preventScroll: true });
    } else if (isWriting || isField(target)) {
      isWriting = true;
    } else if (!event.ctrlKey && !event.metaKey && !event.altKey && !target.matches("select")) {
      if (key === "j" || key === "k") move(list, card, key === "j" ? 1 : -1);
      else if (event.repeat) return;
      else if (Object.hasOwn(others, key)) others[key]?.();
      else if (!card || !actOn(card, key)) return;
      event.preventDefault();
    }
  });
}
