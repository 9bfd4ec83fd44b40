// What every card has: a header and a body.

import { h, plain } from "../dom.js";
import { holdHeight } from "../input/steady.js";
import { age } from "../words.js";

/** @param {string} kind @param {string} id @param {string} label For screen readers. */
export function frame(kind, id, label) {
  const header = h("header");
  const body = h("div", { class: "stack" });
  const attributes = {
    class: "card",
    tabindex: "-1",
    "data-kind": kind,
    "data-id": id,
    "aria-label": plain(label),
  };
  const element = h("article", attributes, header, body);
  holdHeight(element);
  return { element, header, body };
}

/**
 * With a `session`, the name is a link to its conversation.
 * @param {{kind?: string, name: string, session?: string, chip?: string | null, at: string, facts: Child[]}} parts
 */
export function headerOf({ kind, name, session, chip, at, facts }) {
  const who = h("bdi", {}, name);
  const link = session && h("a", { href: `#session/${session}`, "data-key": "o" }, who);
  const title = h("h2", {}, kind && h("span", { class: "kind" }, `${kind} `), link || who);
  return [
    h("div", { class: "title" }, title, chip && h("span", { class: `chip ${chip}` }, chip), age(at)),
    factList(facts),
  ];
}

/** @param {Child[]} facts */
export function factList(facts) {
  return h(
    "ul",
    { class: "facts" },
    facts.map((fact) => fact && h("li", {}, h("bdi", {}, fact))),
  );
}

/** @param {{project: string, task?: string | null}} work @param {{provider: string, device: string, folder: string, state?: string | null} | null} [place] */
export function factsOf(work, place) {
  return [
    work.task ? `${work.project} / ${work.task}` : work.project,
    place?.provider,
    place?.device,
    place?.folder && `${place.state === undefined ? "in" : "started in"} ${place.folder}`,
  ];
}
