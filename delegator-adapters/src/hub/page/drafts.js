// What the owner has typed and not yet sent. Secrets are never given to it.

const PREFIX = "delegator.draft.";

/** @template T @param {string} name @returns {T | null} */
export function loadDraft(name) {
  try {
    return JSON.parse(localStorage.getItem(PREFIX + name) ?? "null");
  } catch {
    return null;
  }
}

/** @param {string} name @param {unknown} draft */
export function saveDraft(name, draft) {
  try {
    localStorage.setItem(PREFIX + name, JSON.stringify(draft));
  } catch {
    // Storage is full. The text is still in its field.
  }
}

/** @param {(name: string) => boolean} isSpent */
export function dropDrafts(isSpent) {
  for (const key of Object.keys(localStorage)) {
    if (key.startsWith(PREFIX) && isSpent(key.slice(PREFIX.length))) localStorage.removeItem(key);
  }
}

/** Keeps one field's text as a draft. @param {string} name @param {HTMLInputElement} input */
export function drafted(name, input) {
  input.value = loadDraft(name) ?? "";
  input.addEventListener("input", () => saveDraft(name, input.value));
  return input;
}
