// A permission: the whole action, and then the ways to allow or deny it.

import { execute } from "../commands.js";
import { button, exact, h, pairs, plain } from "../dom.js";
import { drafted } from "../drafts.js";
import { textBox } from "../input/fields.js";
import { code } from "../text/verbatim.js";
import { whatHappened, wholeAction } from "./action.js";
import { wasClaimed } from "./receipts.js";

/** @type {Record<string, string>} */
const REACHES = {
  once: "this action only",
  turn: "until the turn ends",
  session: "until the agent's process ends",
  lasting: "saves a rule that outlives the session",
};
/** @type {Record<string, string>} */
const WIDER_BUTTONS = {
  turn: "Allow for this turn",
  session: "Allow for this session",
  lasting: "Allow from now on",
};

/** @param {Action} action @returns {Child[]} */
function title({ command, files, plan, access, tool }) {
  if (command) return ["Run this command"];
  if (files) return [files.length === 1 ? "Change this file" : `Change ${files.length} files`];
  if (plan !== undefined) return ["Carry out this plan"];
  if (access !== undefined) return ["Widen its sandbox"];
  return tool ? ["Call the tool ", code(tool.name)] : ["Do this"];
}

/** What the provider says beside the action, and what it does not say. @param {Permission} permission */
function circumstanceParts({ action, circumstances: said }) {
  if (!said) return [];
  /** @type {(name: string, texts: string[]) => [string, Child][]} */
  const each = (name, texts) => texts.map((text) => [name, h("span", { class: "prose" }, exact(text))]);
  const { folder } = said;
  const start = folder?.started_in ? ["; the agent started in ", code(folder.started_in)] : [];
  const where = folder?.path ? code(folder.path) : h("span", {}, "unknown", start);
  const masked = "a secret answer that you gave is shown as [secret]; the action has the real text";
  const weighty = pairs([
    ["Environment", said.environment && code(said.environment)],
    ...each("Extra right", said.rights),
    ...each("Warning", said.warnings),
    ...each("Not revealed", said.withheld),
    ["Masked", said.masked && masked],
  ]);
  const others = pairs([
    ["Folder", folder && !(/** @type {Action} */ (action).command?.folder) && where],
    ...each("Path", said.paths),
    ["Agent's title", said.title],
    ["Agent's description", said.description],
    ...said.details.flatMap(({ name, value }) => each("Detail", [`${name}: ${value}`])),
  ]);
  return [weighty.hasChildNodes() && h("div", { class: "note" }, weighty), others.hasChildNodes() && others];
}

/** @param {Permission} permission */
export function permissionRequest(permission) {
  const { action, reason } = permission;
  return [
    h("h3", {}, title(action)),
    ...wholeAction(action),
    ...circumstanceParts(permission),
    reason && h("p", { class: "prose" }, h("span", { class: "soft" }, "Why: "), reason),
  ];
}

/** The rule may be long, so it is text to read beside a short button. @param {string} label @param {string} reach @param {() => void} allow */
function widerChoice(label, reach, allow) {
  const control = button(WIDER_BUTTONS[reach] ?? "Allow", allow);
  control.ariaDescription = plain(label);
  return h(
    "div",
    { class: "stack tight choice" },
    h("p", { class: "prose rule" }, exact(label)),
    h("div", { class: "row" }, control, h("span", { class: "soft" }, REACHES[reach] ?? reach)),
  );
}

/** It is no form, so that Enter in a field decides nothing. @param {string} record @param {Permission} permission @param {Attempt} attempt */
export function permissionChoices(record, permission, attempt) {
  const reason = drafted(`record.${record}`, textBox("Why deny? (optional)"));
  const deny = () => execute({ type: "deny", record, reason: reason.value.trim() ? reason.value : null });
  /** @type {HTMLElement[]} */
  const once = [];
  /** @type {HTMLElement[]} */
  const wider = [];
  permission.choices.forEach(({ label, reach }, choice) => {
    const allow = () => attempt(() => execute({ type: "allow", record, choice }));
    if (reach === "once")
      once.push(once.length ? button(label, allow) : button(label, allow, "primary", "y"));
    else wider.push(widerChoice(label, reach, allow));
  });
  return [
    h(
      "div",
      { class: "row" },
      once,
      button("Deny", () => attempt(deny), "", "n"),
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

/** @param {string} label @param {Schemas["Reply"] | Schemas["TerminalReply"]} reply */
function decided(label, reply) {
  const { allow, deny } = /** @type {TerminalReply} */ (reply);
  const reach = allow?.reach ? `, ${REACHES[allow.reach] ?? allow.reach}` : "";
  const words = allow ? `allow${reach}` : `deny${deny?.reason ? ` (${deny.reason})` : ""}`;
  return h("p", { class: "prose" }, h("span", { class: "soft" }, `${label}: `), `${words}.`);
}

/** @param {Permission} permission @param {RecordView} record @returns {Child[]} */
export function permissionDecision(permission, record) {
  const inTerminal = record.in_terminal;
  const { decision, outcome, result, result_detail: detail } = permission;
  return [
    inTerminal && decided("Decided in its terminal", inTerminal),
    decision && decided(inTerminal ? "From here, and not used" : "Decision", decision),
    hasNewsOfAction(record) &&
      h(
        "p",
        { class: `prose ${result === "failed" ? "failed" : ""}` },
        `The action ${whatHappened(outcome, result)}${detail ? `: ${detail}` : "."}`,
      ),
  ];
}

/**
 * An allow that no bridge has claimed raises no question of whether the action ran. But a hook or a rule of
 * the agent's own can settle a request, so it may have run with no decision here.
 * @param {RecordView} record
 */
export function hasNewsOfAction(record) {
  const { permission, resolution, in_terminal } = record;
  const mayHaveArrived = in_terminal || wasClaimed(record);
  return Boolean(
    permission?.result || permission?.outcome !== "unknown" || (resolution === "allowed" && mayHaveArrived),
  );
}
