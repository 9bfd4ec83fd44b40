// Text in which every character counts. Where a long line wraps, it must not look like two.

import { exact, h } from "../dom.js";

/** With more lines than this, an element for each is too heavy, and long lines scroll instead of wrapping. */
const LINES_MAX = 2000;
/** @type {Record<string, string>} */
const DIFF_LINES = { "+": "added", "-": "removed", "@": "hunk" };

/** @param {string} text @param {string} look @param {(line: string) => string} lookOfLine */
function lines(text, look, lookOfLine) {
  const all = text.split("\n");
  if (all.length > LINES_MAX) return h("pre", { class: "exact unwrapped", tabindex: "0" }, exact(text));
  const each = (/** @type {string} */ line) => h("span", { class: lookOfLine(line) }, exact(`${line}\n`));
  return h("pre", { class: `exact ${look}` }, all.map(each));
}

/** Each real line has a number beside it, and the rest of a wrapped one has none. @param {string} text */
export function codeBlock(text) {
  return lines(text, "numbered", () => "");
}

/** Only a real line starts in the column of the signs. @param {string} diff */
export function diffBlock(diff) {
  return lines(diff.replace(/\n$/, ""), "diff", (line) => DIFF_LINES[line.charAt(0)] ?? "");
}

/** @param {string} text */
export function code(text) {
  return h("code", { class: "exact" }, exact(text));
}

/** Text as one word of a shell's command, whatever it holds. @param {string} text */
export function shellWord(text) {
  return /^[\w.-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
