// Notifications, and the credentials that can reply to an agent.

import { read } from "../api.js";
import { attempts } from "../attempts.js";
import { execute } from "../commands.js";
import { button, h, heading, keyedList, plain } from "../dom.js";
import { follow, unfollow } from "../feed.js";
import { machine, may, readMachine } from "../machine.js";
import { moment } from "../words.js";
import { notificationSettings } from "./notifications.js";

const REPLYING = ["owner", "answer", "decide"];
const OWN_CREDENTIAL =
  "\n\nThis is the credential of the delegator command on the hub's machine. The hub will give the command a new one, but every agent that was started with this one ends.";

/** @param {string} heading @param {Affected} affected */
function listed(heading, { credentials, bridges, sessions }) {
  const lines = [
    ...credentials.map(({ terms }) => `the credential ${terms.label}`),
    ...bridges.map(
      ({ identity: { profile } }) => `a waiting ${profile.provider} bridge on ${profile.device}`,
    ),
    ...sessions.map(({ name, project }) => `the running agent ${name}, in ${project}`),
  ];
  return lines.length ? `\n\n${heading}${lines.map((line) => `\n- ${line}`).join("")}` : "";
}

/** @param {Login} login @param {boolean} isOwn @param {Attempt} attempt @returns {Live<Login>} */
function loginRow({ id, terms, issued_at, person }, isOwn, attempt) {
  const name = person && person !== terms.label ? `${person}: ${terms.label}` : terms.label;
  const scopes = terms.scopes.includes("owner") ? "" : `It may only ${terms.scopes.join(", ")}. `;
  const revoke = async () => {
    const { revocation } = await read({ type: "revocation", credential: id });
    if (!revocation) return undefined;
    const ends = listed("That also ends:", revocation.ends);
    const leaves = listed("It issued or granted these, which go on without it:", revocation.leaves);
    await readMachine();
    const warning = machine()?.owner_credential === id ? OWN_CREDENTIAL : "";
    const question = `${isOwn ? "Sign out" : `Revoke ${name}`}?${warning}${ends}${leaves}`;
    if ((!isOwn || ends) && !confirm(plain(question))) return undefined;
    return execute({ type: "revoke_credential", credential: id });
  };
  const press = () => attempt(revoke);
  const span = `Issued ${moment(issued_at)}. ${terms.expires ? `Expires ${moment(terms.expires)}.` : "Never expires."}`;
  const about = h(
    "div",
    {},
    h("strong", {}, name),
    isOwn && " (this browser)",
    machine()?.owner_credential === id && " (the delegator command)",
    h("p", { class: "soft" }, scopes + span),
  );
  const element = h("div", { class: "heading" }, about, button(isOwn ? "Sign out" : "Revoke", press));
  return { element, update() {} };
}

/** @returns {Section} */
export function settings() {
  const [notifications, list] = [notificationSettings(), h("div", { class: "stack" })];
  const { problem, attempt } = attempts(list);
  /** @type {string | undefined} */
  let own;
  const showList = keyedList(list, (/** @type {Login} */ login) =>
    loginRow(login, login.id === own, attempt),
  );
  /** @param {string} title @param {...Child} parts */
  const panel = (title, ...parts) =>
    h("div", { class: "card" }, h("header", {}, h("h2", {}, title)), h("div", { class: "stack" }, parts));
  const advice = h(
    "p",
    { class: "soft" },
    "For another device, run ",
    h("code", {}, "delegator open --qr --label NAME"),
    ".",
  );
  return {
    element: h(
      "section",
      { class: "stack" },
      heading("Settings"),
      panel("Notifications", notifications.element),
      panel("Who can answer", list, problem, advice),
    ),
    enter() {
      notifications.refresh();
      follow("logins", { type: "caller" }, ({ credential }) => {
        own = credential?.id;
        if (!may("owner")) return showList(credential ? [credential] : []);
        follow("logins", { type: "credentials" }, async ({ credentials = [] }) => {
          // A revoked credential of the command's has been replaced by now.
          await readMachine();
          showList(credentials.filter(({ terms }) => terms.scopes.some((scope) => REPLYING.includes(scope))));
        });
      });
    },
    leave: () => unfollow("logins"),
  };
}
