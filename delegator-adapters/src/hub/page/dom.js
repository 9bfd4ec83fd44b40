// Building elements. Every string becomes a text node, with its invisible characters shown.

import { HIDDEN_IN_CODE, HIDDEN_IN_PROSE } from "./invisible.js";

/** @param {string} run */
function codePoints(run) {
  const hex = (/** @type {string} */ one) => (one.codePointAt(0) ?? 0).toString(16).toUpperCase();
  return Array.from(run, (one) => `U+${hex(one).padStart(4, "0")}`).join(" ");
}

/** @param {string} text @param {RegExp} hidden */
function reveal(text, hidden) {
  const fragment = document.createDocumentFragment();
  text.split(hidden).forEach((part, index) => {
    fragment.append(index % 2 ? h("mark", { title: "An invisible character" }, codePoints(part)) : part);
  });
  return fragment;
}

/** Text for where elements cannot go, such as a notification. @param {string} text */
export function plain(text) {
  return reveal(text, HIDDEN_IN_PROSE).textContent ?? "";
}

/** Text in which every character counts. @param {string} text */
export function exact(text) {
  return reveal(text, HIDDEN_IN_CODE);
}

/** Replaces an element's children. @param {Element} parent @param {Child[]} children */
export function fill(parent, children) {
  const fragment = document.createDocumentFragment();
  for (const child of children) {
    if (child) fragment.append(typeof child === "string" ? reveal(child, HIDDEN_IN_PROSE) : child);
  }
  parent.replaceChildren(fragment);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {...(Child | Child[])} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  if (children.length) fill(element, children.flat());
  return element;
}

/** An element of index.html. @param {string} selector */
export function part(selector) {
  return /** @type {HTMLElement} */ (document.querySelector(selector));
}

/** @param {string} label @param {() => unknown} press @param {string} look @param {string} [key] Presses it, in the queue. */
export function button(label, press, look = "", key) {
  const element = h("button", { type: "button", class: look, ...(key && { "data-key": key }) }, label);
  element.addEventListener("click", press);
  return element;
}

/** @param {() => unknown} submit @param {...(Child | Child[])} children */
export function form(submit, ...children) {
  const element = h("form", { class: "stack" }, ...children);
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    submit();
  });
  element.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      element.requestSubmit();
    }
  });
  return element;
}

/**
 * Has an element hear of a topic for as long as it is on the page, with nothing to undo afterwards.
 * @param {HTMLElement} element @param {string} topic @param {() => void} hear
 */
export function listen(element, topic, hear) {
  element.dataset.topic = topic;
  element.addEventListener("topic", hear);
}

/** @param {string} [topic] With none, everything that listens is told: it may have been off the page. */
export function broadcast(topic) {
  const selector = topic ? `[data-topic="${CSS.escape(topic)}"]` : "[data-topic]";
  for (const element of document.querySelectorAll(selector)) element.dispatchEvent(new Event("topic"));
}

/** @param {[string, Child][]} rows */
export function pairs(rows) {
  const given = rows.filter(([, value]) => value);
  return h(
    "dl",
    { class: "pairs" },
    given.flatMap(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]),
  );
}

/**
 * Makes a function that redraws an element only when its key changes. If that removes the focused
 * control, the focus goes to its card, and never on to another card's button.
 * @param {HTMLElement} element
 * @returns {(key: unknown, draw: () => Child[]) => void}
 */
export function redrawer(element) {
  let drawn = "";
  return (key, draw) => {
    const text = JSON.stringify(key);
    if (text === drawn) return;
    drawn = text;
    const hadFocus = element.contains(document.activeElement);
    fill(element, draw());
    if (hadFocus)
      /** @type {HTMLElement | null} */ (element.closest("[tabindex]"))?.focus({ preventScroll: true });
  };
}

/**
 * How many texts of a view are erased. An erasure changes nothing else in it, so a key needs this too.
 * @param {unknown} view
 */
export function erasedIn(view) {
  return JSON.stringify(view).split("[erased]").length - 1;
}

/**
 * Makes a function that shows a list in order, keeping each row's element.
 * @template T
 * @param {HTMLElement} element
 * @param {(value: T) => Live<T>} make
 * @param {(value: T) => string} keyOf
 * @returns {(values: T[]) => void}
 */
export function keyedList(element, make, keyOf = (value) => /** @type {{id: string}} */ (value).id) {
  /** @type {Map<string, Live<T>>} */
  const rows = new Map();
  return (values) => {
    const wanted = new Set(values.map(keyOf));
    for (const [id, row] of rows) {
      if (wanted.has(id)) continue;
      row.element.remove();
      row.close?.();
      rows.delete(id);
    }
    // Rows that are already shown stay where they are: moving one would drop its focus.
    /** @type {HTMLElement | null} */
    let previous = null;
    for (const value of values) {
      const key = keyOf(value);
      const row = rows.get(key) ?? make(value);
      row.update(value);
      if (!rows.has(key)) previous ? previous.after(row.element) : element.prepend(row.element);
      rows.set(key, row);
      previous = row.element;
    }
  };
}

/** @param {string} title @param {...Child} beside */
export function heading(title, ...beside) {
  return h("div", { class: "heading" }, h("h1", { tabindex: "-1" }, title), ...beside);
}

/** @param {string} title @param {...Child} advice */
export function emptyState(title, ...advice) {
  return h("div", { class: "empty", hidden: "" }, h("h2", {}, title), h("p", {}, ...advice));
}
