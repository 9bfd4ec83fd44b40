// Draws an agent's Markdown from the layout that the hub made of it. The page parses nothing.

import { h } from "../dom.js";
import { code, codeBlock } from "./verbatim.js";

/** A layout is drawn as it arrives, so older ones can go. A text whose layout has gone is shown as typed. */
const LAYOUTS_MAX = 4096;

/** @type {Record<Schemas["Shape"], keyof HTMLElementTagNameMap>} */
const TAGS = {
  paragraph: "p",
  // An agent's heading is no heading of the page's.
  heading: "p",
  quote: "blockquote",
  bullets: "ul",
  numbers: "ol",
  item: "li",
  emphasis: "em",
  strong: "strong",
  rule: "hr",
  table: "table",
  head_row: "tr",
  row: "tr",
  cell: "td",
};

/** @type {Map<string, Piece[]>} */
const layouts = new Map();

/** @param {Record<string, Piece[] | undefined>} arrived */
export function keepLayouts(arrived) {
  for (const [text, pieces] of Object.entries(arrived)) {
    layouts.delete(text);
    if (pieces) layouts.set(text, pieces);
  }
  for (const oldest of layouts.keys()) if (layouts.size > LAYOUTS_MAX) layouts.delete(oldest);
}

/** @param {Piece} piece @param {Schemas["Shape"]} [within] @returns {Child} */
function draw(piece, within) {
  if ("text" in piece) return piece.text;
  if ("code" in piece) return code(piece.code);
  if ("link" in piece) return h("a", { href: piece.link, target: "_blank", rel: "noreferrer" }, piece.link);
  if ("code_block" in piece) {
    const { language, code: text } = piece.code_block;
    return h("div", {}, language && h("p", { class: "soft" }, language), codeBlock(text.replace(/\n$/, "")));
  }
  const { shape, pieces } = piece.group;
  const parts = pieces.map((part) => draw(part, shape));
  const [first] = pieces;
  if (within === "numbers" && first && "text" in first) {
    const [, number, rest] = /^(\d+[.)])?(.*)$/s.exec(first.text) ?? [];
    return h("li", {}, h("span", {}, number, " "), h("div", {}, rest, parts.slice(1)));
  }
  return h(within === "head_row" ? "th" : TAGS[shape], { "data-shape": shape }, parts);
}

/** Text that an agent wrote for a person to read. @param {string} text */
export function prose(text) {
  const pieces = layouts.get(text);
  if (!pieces) return h("p", { class: "prose" }, text);
  return h(
    "div",
    { class: "prose markdown" },
    pieces.map((piece) => draw(piece)),
  );
}
