// Choosing how this browser is told.

import { hasCode, post } from "../api.js";
import { attempts } from "../attempts.js";
import { button, fill, h } from "../dom.js";
import { canPush, reachesThisBrowser, turnPushOff, turnPushOn } from "../push.js";

/** @type {[PushChoices["detail"], string, string][]} */
const DETAILS = [
  ["nothing", "Nothing", "“Something needs you”"],
  ["title", "Who and what kind", "“Permission for backend”"],
  ["summary", "The agent's words too", "The start of the question or command, on your lock screen"],
];
/** @type {Record<Schemas["Need"], string>} */
const NEEDS = {
  question: "Questions",
  permission: "Permissions",
  message: "Mail to you",
  uncertain: "Uncertain deliveries",
  bridge: "Waiting bridges",
  finished: "Finished turns",
  failed: "Failures",
  lost: "Lost agents",
  in_terminal: "Prompts in a terminal",
};

/** @param {PushChoices | null | undefined} chosen */
function choiceFields(chosen) {
  const details = DETAILS.map(([value]) => h("input", { type: "radio", name: "detail", value }));
  const needs = Object.keys(NEEDS).map((value) => h("input", { type: "checkbox", value }));
  for (const box of details) box.checked = box.value === (chosen?.detail ?? "title");
  for (const box of needs) box.checked = chosen?.needs.some((need) => need === box.value) ?? true;
  const options = DETAILS.map(([, name, example], at) =>
    h("label", { class: "option" }, details[at], h("span", {}, name, h("span", { class: "soft" }, example))),
  );
  const kinds = Object.values(NEEDS).map((name, at) => h("label", { class: "check" }, needs[at], name));
  const values = (/** @type {HTMLInputElement[]} */ boxes) =>
    boxes.filter((box) => box.checked).map((box) => box.value);
  return {
    element: h(
      "div",
      { class: "stack" },
      h("fieldset", {}, h("legend", {}, "What may a push say?"), h("div", { class: "options" }, options)),
      h("fieldset", {}, h("legend", {}, "What is pushed?"), h("div", { class: "filters" }, kinds)),
    ),
    choices: () => /** @type {PushChoices} */ ({ detail: values(details)[0], needs: values(needs) }),
  };
}

/** For a browser or a hub with no Web Push. @param {string} why @param {() => void} refresh */
function withoutPush(why, refresh) {
  const permission = isSecureContext ? globalThis.Notification?.permission : undefined;
  return [
    h("p", {}, why),
    permission === "granted" &&
      h("p", {}, "While a tab is open, this browser tells you when something new needs you."),
    permission === "default" &&
      h(
        "div",
        {},
        button("Notify me while a tab is open", () => Notification.requestPermission().then(refresh)),
      ),
    h("p", { class: "soft" }, h("code", {}, "delegator serve --notify"), " runs a command of yours instead."),
  ];
}

export function notificationSettings() {
  const [state, fields, buttons] = [
    h("div", { class: "stack", role: "status" }),
    h("div"),
    h("div", { class: "row" }),
  ];
  const element = h("div", { class: "stack", tabindex: "-1" }, state, fields, buttons);
  const { problem, attempt, say } = attempts(element);
  element.append(problem);

  /** @param {() => Promise<PushStatus>} call @param {string} [done] */
  const change = (call, done) =>
    attempt(async () => {
      const status = await call();
      await show(status);
      element.focus({ preventScroll: true });
      if (done && status.choices && !status.failure) say([done], true);
      return undefined;
    });

  /** @param {PushStatus} status */
  async function show(status) {
    const form = choiceFields(status.choices);
    /** @type {Partial<PushStatus>} */
    const { choices, failure } = (await reachesThisBrowser(status)) ? status : {};
    const save = () => change(() => turnPushOn(form.choices()), choices ? "Saved." : undefined);
    const test = () => change(() => post("/v1/push", { test: {} }), "The push service has taken it.");
    fill(state, [
      h(
        "p",
        {},
        choices
          ? "On. This device is told even with no tab open."
          : "Off. This device can be told even with no tab open.",
      ),
      failure && h("p", { class: "failed" }, `The last push failed: ${failure}.`),
      !choices &&
        Notification.permission === "granted" &&
        h("p", { class: "soft" }, "An open tab tells you meanwhile."),
    ]);
    fill(fields, [form.element]);
    fill(buttons, [
      button(choices ? "Save" : "Turn on pushes", save, "primary"),
      choices && button("Send a test", test),
      choices && button("Turn off", () => change(turnPushOff), "quiet"),
    ]);
  }

  const refresh = () =>
    attempt(async () => {
      const instead = (/** @type {string} */ why) => fill(state, withoutPush(why, refresh));
      if (!isSecureContext) instead("Pushes need an https address.");
      else if (!canPush)
        instead("This browser takes no pushes here. On an iPhone, add the page to the home screen first.");
      else if (Notification.permission === "denied")
        instead("This browser blocks notifications. Its settings for this site can allow them.");
      else
        await post("/v1/push", { look: {} }).then(show, (error) => {
          if (!hasCode(error, "no_route")) throw error;
          instead("This hub was built without pushes.");
        });
      return undefined;
    });
  return { element, refresh };
}
