// A permission: the whole action, and then the ways to allow or deny it.

import { execute } from "../api.js";
import { button, exact, h, textInput } from "../dom.js";
import { drafted } from "../drafts.js";

/** @type {Record<string, string>} */
const REACHES = {
  once: "this action only",
  turn: "until the turn ends",
  session: "until the agent's process ends",
  lasting: "saves a rule that outlives the session",
};
/** @type {Record<string, string>} */
const OUTCOMES = {
  ran: "The action ran.",
  did_not_run: "The action did not run.",
  unknown: "No evidence shows whether it ran.",
};
/** @type {Record<string, string>} */
const DIFF_LINES = { "+": "added", "-": "removed", "@": "hunk" };

/** @param {string} text */
const block = (text) => h("pre", { class: "exact" }, exact(text));
/** @param {string} text */
const inline = (text) => h("code", { class: "exact" }, exact(text));

/** Neighbouring lines of one kind share an element, which keeps a long diff light. @param {string} diff */
function diffBlock(diff) {
  /** @type {{look: string, text: string}[]} */
  const runs = [];
  for (const line of diff.replace(/\n$/, "").split("\n")) {
    const [look, last] = [DIFF_LINES[line.charAt(0)] ?? "", runs.at(-1)];
    if (last?.look === look) last.text += `${line}\n`;
    else runs.push({ look, text: `${line}\n` });
  }
  return h(
    "pre",
    { class: "exact diff" },
    runs.map(({ look, text }) => h("span", { class: look }, exact(text))),
  );
}

/** @param {Action} action @returns {Child[]} */
function actionParts(action) {
  const { command, files, plan, access, tool } = action;
  const title = (/** @type {Child[]} */ ...words) => h("h3", {}, words);
  if (command) {
    const folder = command.folder && h("p", { class: "soft" }, "in ", inline(command.folder));
    return [title("Run this command"), block(command.command), folder];
  }
  if (files) {
    const each = files.flatMap(({ change, path, diff }) => [
      h("p", { class: "soft" }, `${change} `, inline(path)),
      diff && diffBlock(diff),
    ]);
    return [title(files.length === 1 ? "Change this file" : `Change ${files.length} files`), ...each];
  }
  if (plan !== undefined) return [title("Carry out this plan"), block(plan)];
  if (access !== undefined) return [title("Widen its sandbox"), block(access)];
  if (tool) return [title("Call the tool ", inline(tool.name)), block(tool.input)];
  return [title("Do this"), block(JSON.stringify(action))];
}

/** @param {Permission} permission */
export function permissionRequest({ action, reason }) {
  return [
    ...actionParts(action),
    reason && h("p", { class: "prose" }, h("span", { class: "soft" }, "Why: "), reason),
  ];
}

/** It is no form, so that Enter in a field decides nothing. @param {string} record @param {Permission} permission @param {Attempt} attempt */
export function permissionChoices(record, permission, attempt) {
  const reason = drafted(`record.${record}`, textInput("Why deny? (optional)"));
  const deny = () => execute({ type: "deny", record, reason: reason.value.trim() || null });
  /** @type {HTMLElement[]} */
  const once = [];
  /** @type {HTMLElement[]} */
  const wider = [];
  permission.choices.forEach(({ label, reach }, choice) => {
    const allow = () => attempt(() => execute({ type: "allow", record, choice }));
    if (reach === "once") once.push(button(label, allow, once.length ? "" : "primary"));
    else
      wider.push(
        h(
          "div",
          { class: "row" },
          button(label, allow),
          h("span", { class: "soft" }, REACHES[reach] ?? reach),
        ),
      );
  });
  return [
    h(
      "div",
      { class: "row" },
      once,
      button("Deny", () => attempt(deny)),
      permission.passes_reason && reason,
    ),
    wider.length > 0 &&
      h(
        "details",
        once.length ? {} : { open: "" },
        h("summary", {}, "Allow for longer"),
        h("div", { class: "stack" }, wider),
      ),
  ];
}

/** @param {Permission} permission */
export function permissionDecision({ decision, outcome }) {
  if (!decision) return null;
  const { allow, deny } = /** @type {Reply} */ (decision);
  const words = allow
    ? `allow, ${REACHES[allow.reach] ?? allow.reach}`
    : `deny${deny?.reason ? ` (${deny.reason})` : ""}`;
  return h(
    "p",
    { class: "prose" },
    h("span", { class: "soft" }, "Decision: "),
    `${words}. ${OUTCOMES[outcome] ?? ""}`,
  );
}
