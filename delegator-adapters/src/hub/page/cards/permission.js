// A permission: the whole action, and then the ways to allow or deny it.

import { execute } from "../api.js";
import { button, exact, h, pairs, textInput } from "../dom.js";
import { drafted } from "../drafts.js";

/** @type {Record<string, string>} */
const REACHES = {
  once: "this action only",
  turn: "until the turn ends",
  session: "until the agent's process ends",
  lasting: "saves a rule that outlives the session",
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

/** @param {string} change @param {string} path */
function fileHeadline(change, path) {
  const MOVE = "move to ";
  const words = change.startsWith(MOVE)
    ? ["move ", inline(path), " to ", inline(change.slice(MOVE.length))]
    : [`${change} `, inline(path)];
  return h("p", { class: "soft" }, words);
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
      fileHeadline(change, path),
      diff && diffBlock(diff),
    ]);
    return [title(files.length === 1 ? "Change this file" : `Change ${files.length} files`), ...each];
  }
  if (plan !== undefined) return [title("Carry out this plan"), block(plan)];
  if (access !== undefined) return [title("Widen its sandbox"), block(access)];
  if (tool) {
    const input = tool.input ? block(tool.input) : h("p", {}, "Its input is not revealed.");
    return [title("Call the tool ", inline(tool.name)), input];
  }
  return [title("Do this"), block(JSON.stringify(action))];
}

/** What the provider says beside the action, and what it does not say. @param {Permission} permission */
function circumstanceParts({ action, circumstances: said }) {
  if (!said) return [];
  /** @type {(name: string, texts: string[]) => [string, Child][]} */
  const each = (name, texts) => texts.map((text) => [name, h("span", { class: "prose" }, exact(text))]);
  const { folder } = said;
  const start = folder?.started_in ? ["; the agent started in ", inline(folder.started_in)] : [];
  const where = folder?.path ? inline(folder.path) : h("span", {}, "unknown", start);
  const masked = "a secret answer that you gave is shown as [secret]; the action has the real text";
  const weighty = pairs([
    ["Environment", said.environment && inline(said.environment)],
    ...each("Extra right", said.rights),
    ...each("Warning", said.warnings),
    ...each("Not revealed", said.withheld),
    ["Masked", said.masked && masked],
  ]);
  const plain = pairs([
    ["Folder", folder && !(/** @type {Action} */ (action).command?.folder) && where],
    ...each("Path", said.paths),
    ["Agent's title", said.title],
    ["Agent's description", said.description],
    ...said.details.flatMap(({ name, value }) => each("Detail", [`${name}: ${value}`])),
  ]);
  return [weighty.hasChildNodes() && h("div", { class: "note" }, weighty), plain.hasChildNodes() && plain];
}

/** @param {Permission} permission */
export function permissionRequest(permission) {
  const { action, reason } = permission;
  return [
    ...actionParts(action),
    ...circumstanceParts(permission),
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

/** A failure never reads as a plain "It ran". @param {Permission} permission */
function whatHappened({ outcome, result, result_detail }) {
  const words = result_detail ? `: ${result_detail}` : ".";
  if (result === "succeeded") return `The action ran. It succeeded${words}`;
  if (outcome === "did_not_run") return `The action did not run.${result ? ` It failed${words}` : ""}`;
  if (result === "failed")
    return `${outcome === "ran" ? "The action ran and failed" : "The action failed, and may not have started"}${words}`;
  return outcome === "ran"
    ? "The action started. Its result is not known."
    : "No evidence shows whether it ran.";
}

/** @param {string} label @param {Schemas["Reply"] | Schemas["TerminalReply"]} reply */
function decided(label, reply) {
  const { allow, deny } = /** @type {TerminalReply} */ (reply);
  const reach = allow?.reach ? `, ${REACHES[allow.reach] ?? allow.reach}` : "";
  const words = allow ? `allow${reach}` : `deny${deny?.reason ? ` (${deny.reason})` : ""}`;
  return h("p", { class: "prose" }, h("span", { class: "soft" }, `${label}: `), `${words}.`);
}

/** @param {Permission} permission @param {RecordView["in_terminal"]} inTerminal @returns {Child[]} */
export function permissionDecision(permission, inTerminal) {
  const { decision, outcome, result } = permission;
  // A hook or a rule of the agent's own can settle a request, so it may have run with no decision here.
  const hasNews = Boolean(decision || result) || outcome !== "unknown";
  return [
    inTerminal && decided("Decided in its terminal", inTerminal),
    decision && decided(inTerminal ? "From here, and not used" : "Decision", decision),
    hasNews && h("p", { class: `prose ${result === "failed" ? "failed" : ""}` }, whatHappened(permission)),
  ];
}
