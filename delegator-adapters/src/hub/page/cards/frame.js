// What every card has: a header, a body, and a place for the hub's refusals.

import { HubError } from "../api.js";
import { fill, h, plain } from "../dom.js";
import { age } from "../words.js";

/**
 * Makes calls one at a time, and shows why the last one failed.
 * @param {HTMLElement} scope
 * @param {(view: View) => void} done
 */
export function attempts(scope, done = () => {}) {
  const problem = h("div", { class: "problem", role: "alert" });
  /** @type {Attempt} */
  const attempt = async (call) => {
    if (scope.ariaBusy) return;
    scope.ariaBusy = "true";
    fill(problem, []);
    try {
      const view = await call();
      if (view) done(view);
    } catch (error) {
      const lines = error instanceof HubError ? [error.message, error.hint] : [String(error)];
      fill(
        problem,
        lines.map((line) => h("p", {}, line)),
      );
    } finally {
      scope.ariaBusy = null;
    }
  };
  return { problem, attempt };
}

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
  return { element: h("article", attributes, header, body), header, body };
}

/** @param {{kind?: string, name: string, chip?: string | null, at: string, facts: Child[]}} parts */
export function headerOf({ kind, name, chip, at, facts }) {
  const title = h("h2", {}, kind && h("span", { class: "kind" }, `${kind} `), h("bdi", {}, name));
  return [
    h("div", { class: "title" }, title, chip && h("span", { class: `chip ${chip}` }, chip), age(at)),
    h(
      "ul",
      { class: "facts" },
      facts.map((fact) => fact && h("li", {}, h("bdi", {}, fact))),
    ),
  ];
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
