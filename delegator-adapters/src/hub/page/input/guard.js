// A control that has just moved or appeared takes no click. A person aims first and presses a moment
// later, so such a click was meant for whatever was there before. `steady.js` keeps most things from
// moving; this covers the rest, such as a card that grows between two that are both in view.

import { part } from "../dom.js";

/** Longer than it takes to notice a change and hold back a finger that is already on its way. */
const STILL_MS = 600;
const CONTROLS = "button, a, summary, label, input, textarea, select";
/** Scrolling by a fraction of a pixel leaves a rounding error. */
const TOLERANCE_PX = 2;
const NOTICE_MS = 2500;

/** Where each control in view was last seen. @type {Map<Element, DOMRect>} */
let places = new Map();
/** @type {WeakMap<Element, number>} */
const movedAt = new WeakMap();
let pressedAt = 0;
let noticeTimer = 0;

/** It skips whatever is out of view, so a long queue costs little. @param {Element} parent @param {Map<Element, DOMRect>} found */
function findControls(parent, found) {
  const isFolded = parent instanceof HTMLDetailsElement && !parent.open;
  for (const child of isFolded ? [...parent.children].slice(0, 1) : parent.children) {
    const place = child.getBoundingClientRect();
    if (!place.width || place.bottom < 0 || place.top > innerHeight) continue;
    if (child.matches(CONTROLS)) found.set(child, place);
    if (!child.matches("pre")) findControls(child, found);
  }
  return found;
}

/** @param {boolean} isOwnersDoing Whether they scrolled, and so know where things have gone. */
export function noteControls(isOwnersDoing) {
  const before = places;
  places = findControls(part("main"), new Map());
  if (isOwnersDoing) return;
  for (const [control, { top, left }] of places) {
    const was = before.get(control);
    const isStill =
      was && Math.abs(was.top - top) <= TOLERANCE_PX && Math.abs(was.left - left) <= TOLERANCE_PX;
    if (!isStill) movedAt.set(control, performance.now());
  }
}

/** It goes by when the press began, which a busy page may hear of much later. @param {MouseEvent} event */
function isTooSoon({ target }) {
  const control = target instanceof Element && target.closest(CONTROLS);
  return Boolean(control && (movedAt.get(control) ?? -Infinity) > pressedAt - STILL_MS);
}

/** @param {MouseEvent} event */
function judgeClick(event) {
  // A key's click goes to the focus, which never moves by itself.
  if (event.detail === 0) return;
  // The first click may change the page, so the second of a double click could land on another button.
  const isRepeat = event.detail > 1 && event.target instanceof Element && event.target.closest("button");
  if (!isRepeat && !isTooSoon(event)) return;
  event.preventDefault();
  event.stopPropagation();
  if (isRepeat) return;
  const notice = part("#ignored");
  notice.textContent = "That had only just appeared there, so it was not pressed.";
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => notice.replaceChildren(), NOTICE_MS);
}

export function guardClicks() {
  addEventListener(
    "pointerdown",
    (event) => {
      pressedAt = event.timeStamp;
    },
    true,
  );
  // This is what would move the focus, and with it the owner's typing, to another card.
  addEventListener("mousedown", (event) => isTooSoon(event) && event.preventDefault(), true);
  addEventListener("click", judgeClick, true);
}
