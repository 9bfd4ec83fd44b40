// Browser notifications, and the credentials that can act as the owner.

import { execute, read } from "../api.js";
import { attempts } from "../cards/frame.js";
import { button, fill, h, heading, plain } from "../dom.js";
import { dropDrafts } from "../drafts.js";
import { follow, unfollow } from "../feed.js";
import { moment } from "../words.js";

/** @param {HTMLElement} element */
function showNotifications(element) {
  const permission = isSecureContext ? globalThis.Notification?.permission : undefined;
  const ask = () => Notification.requestPermission().then(() => showNotifications(element));
  const words = {
    granted: "On. While a tab is open, this browser tells you when something new needs you.",
    denied: "This browser blocks them. Its settings for this site can allow them.",
    default: "This browser can tell you when something new needs you, while a tab is open.",
  };
  fill(element, [
    h("p", {}, permission ? words[permission] : "This browser offers none here."),
    permission === "default" && h("div", {}, button("Turn on notifications", ask, "primary")),
    h(
      "p",
      { class: "soft" },
      "To be told with no tab open, or on a phone, use ",
      h("code", {}, "delegator serve --notify"),
      ".",
    ),
  ]);
}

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

/** @param {Login} login @param {boolean} isOwn @param {Attempt} attempt */
function loginRow({ id, terms, issued_at }, isOwn, attempt) {
  const revoke = async () => {
    const { revocation } = await read({ type: "revocation", credential: id });
    if (!revocation) return undefined;
    const ends = listed("That also ends:", revocation.ends);
    const leaves = listed("It issued or granted these, which go on without it:", revocation.leaves);
    const question = `${isOwn ? "Sign out" : `Revoke ${terms.label}`}?${ends}${leaves}`;
    if ((!isOwn || ends) && !confirm(plain(question))) return undefined;
    const view = await execute({ type: "revoke_credential", credential: id });
    if (isOwn) dropDrafts(() => true);
    return view;
  };
  const press = () => attempt(revoke);
  const span = `Issued ${moment(issued_at)}. ${terms.expires ? `Expires ${moment(terms.expires)}.` : "Never expires."}`;
  const about = h(
    "div",
    {},
    h("strong", {}, terms.label),
    isOwn && " (this browser)",
    h("p", { class: "soft" }, span),
  );
  return h("div", { class: "heading" }, about, button(isOwn ? "Sign out" : "Revoke", press));
}

/** @returns {Section} */
export function settings() {
  const [notifications, list] = [h("div", { class: "stack" }), h("div", { class: "stack" })];
  const { problem, attempt } = attempts(list);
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
      panel("Notifications", notifications),
      panel("Who can answer as you", list, problem, advice),
    ),
    enter() {
      showNotifications(notifications);
      follow("logins", { type: "caller" }, ({ credential: own }) =>
        follow("logins", { type: "credentials" }, ({ credentials = [] }) => {
          const owners = credentials.filter(({ terms }) => terms.scopes.includes("owner"));
          fill(
            list,
            owners.map((login) => loginRow(login, login.id === own?.id, attempt)),
          );
        }),
      );
    },
    leave: () => unfollow("logins"),
  };
}
