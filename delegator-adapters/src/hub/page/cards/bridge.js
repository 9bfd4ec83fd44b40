// The card of a bridge that waits for its grant and its start signal.

import { attempts } from "../attempts.js";
import { execute } from "../commands.js";
import { button, h, pairs, redrawer } from "../dom.js";
import { code } from "../text/verbatim.js";
import { headline, moment, spaced } from "../words.js";
import { factsOf, frame, headerOf } from "./frame.js";

/** @type {Record<string, string>} */
const SCOPES = {
  bridge: "Record questions and deliver your answers",
  execute: "Relay your permission decisions",
  history: "Capture what the agent says",
  message: "Let the agent send and read mail",
  wake: "Let its mail wake other sessions",
};
/** @type {Record<string, string>} */
const ENDINGS = {
  started: "The start signal is saved.",
  used: "The bridge has started.",
  revoked: "Revoked, or the bridge gave up waiting.",
};

/** @param {LaunchView} launch */
function identityReceipt({ id, identity: { executable, config, profile, resume }, settings: run }) {
  const settings =
    config === "embedded"
      ? "set by a program"
      : "private" in config
        ? code(config.private.path)
        : `failed review: ${config.failed}`;
  return pairs([
    ["Receipt", code(id)],
    ["Executable", code(executable.path)],
    ["Version", `${executable.version} (${spaced(executable.compatibility)})`],
    ["SHA-256", code(executable.digest)],
    ["Config", settings],
    ["Mode", profile.mode],
    ["Arguments", run && (run.args.length ? h("div", { class: "stack" }, run.args.map(code)) : "none")],
    ["Model", run?.model && code(run.model)],
    ["Plan mode", run?.plan && "on"],
    ["Stops", run?.once && "after its first turn"],
    ["Prompt", run?.prompt && h("span", { class: "prose" }, run.prompt)],
    ["Not recorded", !run && "its arguments, model and prompt"],
    [resume?.adopt ? "Adopts" : "Resumes", resume && code(resume.session)],
  ]);
}

/** @param {LaunchView} launch @param {Attempt} attempt @returns {Child[]} */
function choices({ id: launch, stage, identity, grant, offers = [] }, attempt) {
  if (!offers.length) return [h("p", {}, ENDINGS[stage])];
  const send = (/** @type {Command} */ command) => attempt(() => execute(command));
  const refuse =
    offers.includes("refuse") && button("Refuse", () => send({ type: "revoke_grant", launch }), "quiet");
  if (grant) {
    const renew =
      offers.includes("grant") &&
      button("Renew grant", () => send({ type: "grant", launch, scopes: grant.scopes }), "quiet");
    return [
      h(
        "p",
        { class: "note" },
        `Granted ${grant.scopes.join(", ")}, for one start before ${moment(grant.expires)}.`,
      ),
      h(
        "div",
        { class: "row" },
        offers.includes("start") && button("Start", () => send({ type: "start", launch }), "primary"),
        renew,
        refuse,
      ),
    ];
  }
  const boxes = identity.scopes.map((value) => h("input", { type: "checkbox", checked: "", value }));
  const options = boxes.map((box) =>
    h(
      "label",
      { class: "option" },
      box,
      h("span", {}, box.value, h("span", { class: "soft" }, SCOPES[box.value])),
    ),
  );
  const issue = () =>
    send({ type: "grant", launch, scopes: identity.scopes.filter((_, at) => boxes[at]?.checked) });
  return [
    h("fieldset", {}, h("legend", {}, "What may it do?"), h("div", { class: "options" }, options)),
    h("div", { class: "row" }, button("Grant", issue, "primary"), refuse),
  ];
}

/** @param {LaunchView} first @returns {Live<LaunchView>} */
export function bridgeCard(first) {
  const { element, header, body } = frame("bridge", first.id, headline(first));
  const { profile, name } = first.identity;
  header.append(
    ...headerOf({
      kind: "bridge",
      name: name ?? profile.provider,
      at: first.created_at,
      facts: factsOf(profile, profile),
    }),
  );
  const actions = h("div", { class: "stack" });
  const draw = redrawer(actions);
  const { problem, attempt } = attempts(element, ({ launch }) => launch && update(launch));
  body.append(identityReceipt(first), actions, problem);

  /** @param {LaunchView} launch */
  function update(launch) {
    Object.assign(element.dataset, { stage: launch.stage, open: Boolean(launch.offers?.length) });
    draw([launch.stage, launch.grant, launch.offers], () => choices(launch, attempt));
  }
  return { element, update };
}
