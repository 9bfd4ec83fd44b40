// Nothing moves under a pointer or a finger. A card that is in view never shrinks, and when something
// above grows, the page scrolls by as much before it is painted. Browsers anchor scrolling too, but not at
// the top of a page, not to the pointer, and not all of them; so theirs is turned off.

import { part } from "../dom.js";
import { noteControls } from "./guard.js";

/** The rows of any list. */
const ROWS = "main :is(.card, .entry):not([hidden], .entry *)";

/** The mouse, or a finger while it touches. @type {{x: number, y: number} | undefined} */
let pointer;
/** What is held in place and, in case that is removed, each of its ancestors. @type {{element: Element, top: number}[]} */
let anchors = [];
/** @type {Set<HTMLElement>} */
const cardsInView = new Set();

const sizes = new ResizeObserver((entries) => {
  for (const { target, borderBoxSize } of entries) {
    /** @type {HTMLElement} */ (target).style.minHeight = `${borderBoxSize[0]?.blockSize}px`;
  }
});
const crossings = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    const card = /** @type {HTMLElement} */ (target);
    if (isIntersecting) cardsInView.add(card);
    else cardsInView.delete(card);
    refit(card);
  }
});

/** Lets a card take the height that it needs now, and holds that if it is in view. @param {HTMLElement} card */
function refit(card) {
  card.style.minHeight = "";
  sizes.unobserve(card);
  if (cardsInView.has(card)) sizes.observe(card);
}

/** @param {HTMLElement} card */
export function holdHeight(card) {
  crossings.observe(card);
}

/** The first row that reaches below this height on the screen. @param {number} y */
export function rowAt(y) {
  const rows = document.querySelectorAll(ROWS);
  let [low, high] = [0, rows.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((rows[middle]?.getBoundingClientRect().bottom ?? 0) > y) high = middle;
    else low = middle + 1;
  }
  return rows[low];
}

/** @param {Element | null | undefined} element */
export function isInView(element) {
  const place = element?.getBoundingClientRect();
  return Boolean(place?.height && place.bottom > part(".top").offsetHeight && place.top < innerHeight);
}

export function pointedAt() {
  return pointer && document.elementFromPoint(pointer.x, pointer.y);
}

/** What the owner is likeliest to press next. */
function attended() {
  const scrolls = (/** @type {Element | null | undefined} */ element) =>
    element?.closest("main :is(.card, .entry, .heading, .row, form, details)") && !element.closest(".dock");
  const pointed = pointedAt();
  if (scrolls(pointed)) return pointed;
  const focused = document.activeElement;
  if (!pointer && scrolls(focused) && isInView(focused) && !focused?.matches("h1, [data-open=false]"))
    return focused;
  const beside = pointer && rowAt(pointer.y);
  if (isInView(beside)) return beside;
  const open = [...document.querySelectorAll(".card[data-open=true]")].find(isInView);
  return open ?? (scrollY > 0 ? rowAt(part(".top").offsetHeight) : undefined);
}

/** Where an element is on the page, whatever is scrolled. @param {Element} element */
function topOf(element) {
  return element.getBoundingClientRect().top + scrollY;
}

function chooseAnchors() {
  anchors = [];
  for (let element = attended(); element && element !== document.body; element = element.parentElement) {
    anchors.push({ element, top: topOf(element) });
  }
}

/** A page that got shorter than this would be scrolled back by the browser. @param {number} height */
function keepHeight(height) {
  document.body.style.minHeight = `${Math.floor(height)}px`;
}

function afterChange() {
  const anchor = anchors.find(({ element }) => element.isConnected && element.checkVisibility());
  const shift = anchor ? topOf(anchor.element) - anchor.top : 0;
  if (Math.abs(shift) >= 0.5) {
    const wanted = Math.max(0, scrollY + shift);
    keepHeight(Math.ceil(wanted) + document.documentElement.clientHeight);
    scrollTo(0, wanted);
  }
  chooseAnchors();
  noteControls(false);
}

function afterScroll() {
  const { clientHeight, scrollHeight } = document.documentElement;
  keepHeight(Math.min(scrollY + clientHeight, scrollHeight));
  chooseAnchors();
  noteControls(true);
}

/** Goes to one end of the page, holding nothing in place. @param {"top" | "end"} where */
export function jumpTo(where) {
  keepHeight(0);
  scrollTo(0, where === "top" ? 0 : document.documentElement.scrollHeight);
  chooseAnchors();
  noteControls(false);
}

export function isAtEnd() {
  const NEAR_PX = 48;
  return part("main").getBoundingClientRect().bottom <= innerHeight + NEAR_PX;
}

/** @param {PointerEvent} event */
function track({ type, pointerType, clientX: x, clientY: y }) {
  const hasLeft =
    type === "pointerleave" || type === "pointercancel" || (type === "pointerup" && pointerType !== "mouse");
  pointer = hasLeft ? undefined : { x, y };
  chooseAnchors();
}

export function keepSteady() {
  const main = part("main");
  const attributeFilter = ["hidden", "open", "class", "data-stage"];
  new MutationObserver(afterChange).observe(main, { subtree: true, childList: true, attributeFilter });
  new ResizeObserver(afterChange).observe(main);
  addEventListener("scroll", afterScroll, { passive: true });
  addEventListener("focusin", chooseAnchors);
  for (const type of /** @type {const} */ ([
    "pointermove",
    "pointerdown",
    "pointerup",
    "pointercancel",
    "pointerleave",
  ]))
    document.documentElement.addEventListener(type, track, { passive: true });

  // The owner folded something or turned their phone, and expects the cards to follow.
  const refitAround = (/** @type {Event} */ { target }) =>
    [...cardsInView].filter((card) => card.contains(/** @type {Node} */ (target))).forEach(refit);
  main.addEventListener("toggle", refitAround, true);
  let width = innerWidth;
  addEventListener("resize", () => {
    if (innerWidth !== width) cardsInView.forEach(refit);
    width = innerWidth;
    keepHeight(0);
    afterScroll();
  });
}
