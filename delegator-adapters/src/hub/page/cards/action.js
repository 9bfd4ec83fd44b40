// An action, whether it is asked for or was taken: whole, in a line, and what came of it.

import { h } from "../dom.js";
import { prose } from "../text/markdown.js";
import { code, codeBlock, diffBlock } from "../text/verbatim.js";

/** @param {string} change @param {string} path */
function fileHeadline(change, path) {
  const MOVE = "move to ";
  const words = change.startsWith(MOVE)
    ? ["move ", code(path), " to ", code(change.slice(MOVE.length))]
    : [`${change} `, code(path)];
  return h("p", { class: "soft" }, words);
}

/** @param {Action} action @returns {Child[]} */
export function wholeAction(action) {
  const { command, files, plan, access, tool } = action;
  if (command)
    return [
      codeBlock(command.command),
      command.folder && h("p", { class: "soft" }, "in ", code(command.folder)),
    ];
  if (files)
    return files.flatMap(({ change, path, diff }) => [fileHeadline(change, path), diff && diffBlock(diff)]);
  if (plan !== undefined) return [h("blockquote", { class: "said" }, prose(plan))];
  if (tool) return [tool.input ? codeBlock(tool.input) : h("p", {}, "Its input is not revealed.")];
  return [codeBlock(access ?? JSON.stringify(action))];
}

/** Its start. A line break shows as a mark, so that two commands do not read as one. @param {Action} action */
export function actionInALine({ command, files, plan, access, tool }) {
  const CHARACTERS_MAX = 200;
  const changes = files?.map(({ change, path }) => `${change} ${path}`).join(", ");
  const text = command?.command ?? changes ?? plan ?? access ?? `${tool?.name} ${tool?.input}`;
  return code(
    text.slice(0, CHARACTERS_MAX).replaceAll("\n", " ⏎ ") + (text.length > CHARACTERS_MAX ? "…" : ""),
  );
}

/** A failure never reads as a plain "ran". @param {Permission["outcome"]} outcome @param {Permission["result"]} result */
export function whatHappened(outcome, result) {
  if (result === "succeeded") return "ran and succeeded";
  if (outcome === "did_not_run") return result ? "failed, and did not run" : "did not run";
  if (result === "failed") return outcome === "ran" ? "ran and failed" : "failed, and may not have started";
  return outcome === "ran" ? "started, and its result is not known" : "may or may not have run";
}
