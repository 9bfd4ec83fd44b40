// What the owner has typed and not yet sent. Every tab shows the same draft, so that none overwrites
// another's. Secrets are never given to it.

import { broadcast, listen } from "./dom.js";

const PREFIX = "delegator.draft.";
/** When a page that loaded first saw each draft as it is now. */
const DATES_KEY = "delegator.draft-dates";
const KEPT_MS = 30 * 24 * 60 * 60 * 1000;

/** Drafts that storage had no room for. They last as long as the tab. @type {Map<string, string>} */
const unstored = new Map();

/** @template T @param {string} key @returns {T | null} */
export function load(key) {
  try {
    return JSON.parse(unstored.get(key) ?? localStorage.getItem(key) ?? "null");
  } catch {
    return null;
  }
}

/** @param {string} key @param {unknown} value Null removes it. */
export function store(key, value) {
  unstored.delete(key);
  try {
    if (value === null) localStorage.removeItem(key);
    else localStorage.setItem(key, JSON.stringify(value));
  } catch {
    unstored.set(key, JSON.stringify(value));
  }
}

/** @template T @param {string} name @returns {T | null} */
export function loadDraft(name) {
  return load(PREFIX + name);
}

/** @param {string} name @param {unknown} draft Null drops it. */
export function saveDraft(name, draft) {
  store(PREFIX + name, draft);
  /** @type {Record<string, number> | null} */
  const dates = load(DATES_KEY);
  if (dates?.[PREFIX + name]) store(DATES_KEY, { ...dates, [PREFIX + name]: undefined });
  broadcast(PREFIX + name);
}

/**
 * Shows a draft now, and whenever it changes, here or in another tab.
 * @template T @param {HTMLElement} element @param {string} name @param {(draft: T | null) => void} show
 */
export function showDraft(element, name, show) {
  listen(element, PREFIX + name, () => show(loadDraft(name)));
  show(loadDraft(name));
}

/** Setting even the same text would end a word that is being composed. @param {TextField} field @param {string} text */
export function setText(field, text) {
  if (field.value !== text) field.value = text;
}

/** Keeps one field's text as a draft. @template {TextField} T @param {string} name @param {T} field */
export function drafted(name, field) {
  showDraft(field, name, (/** @type {string | null} */ text) => setText(field, text ?? ""));
  field.addEventListener("input", () => saveDraft(name, field.value || null));
  return field;
}

export function dropOldDrafts() {
  /** @type {Record<string, number>} */
  const dates = load(DATES_KEY) ?? {};
  const dated = Object.keys(localStorage)
    .filter((key) => key.startsWith(PREFIX))
    .map((key) => /** @type {const} */ ([key, dates[key] ?? Date.now()]));
  for (const [key, date] of dated) if (Date.now() - date > KEPT_MS) store(key, null);
  const kept = dated.filter(([key]) => key in localStorage);
  store(DATES_KEY, kept.length ? Object.fromEntries(kept) : null);
}

addEventListener("storage", ({ key }) => key?.startsWith(PREFIX) && broadcast(key));
