// Signs in, and switches between the sections.

import { HubError, signIn, TOKEN_KEY, token } from "./api.js";
import { broadcast, fill, form, h, part } from "./dom.js";
import { dropOldDrafts } from "./drafts.js";
import { run } from "./feed.js";
import { labelled, markInvalid, nameBox } from "./input/fields.js";
import { guardClicks } from "./input/guard.js";
import { jumpTo, keepSteady } from "./input/steady.js";
import { readMachine } from "./machine.js";
import { forgetPushes, keepPushes } from "./push.js";
import { board } from "./views/board.js";
import { conversation } from "./views/conversation.js";
import { messages, history as pastRequests } from "./views/history.js";
import { inbox } from "./views/inbox.js";
import { sessions } from "./views/sessions.js";
import { settings } from "./views/settings.js";

const LINK = "#code=";

/** A page on a home screen has no address bar, and on an iPhone it does not share the browser's login. */
function linkForm() {
  const link = nameBox();
  const use = () => {
    const [, code] = link.value.trim().split(LINK);
    if (code) location.hash = LINK + code;
    else markInvalid(link, "That is not a link from `delegator open`.");
  };
  return form(use, labelled("Or paste one here", link), h("div", {}, h("button", {}, "Sign in")));
}

/** @param {string} why */
function showSignedOut(why) {
  document.title = "Delegator";
  navigator.clearAppBadge?.().catch(() => {});
  part("nav").hidden = true;
  for (const selector of ["#connection", "#announcer"]) part(selector).replaceChildren();
  const advice = h("p", {}, "Run ", h("code", {}, "delegator open"), " for a new link.");
  const reason = why && h("div", { class: "problem", role: "alert" }, h("p", {}, why));
  fill(part("main"), [
    reason,
    h("div", { class: "empty stack" }, h("h1", {}, "This inbox is private"), advice, linkForm()),
  ]);
  jumpTo("top");
}

/** @param {string} trouble */
function report(trouble) {
  const banner = part("#connection");
  if (banner.textContent === trouble) return;
  banner.textContent = trouble;
  // The hub that is back may have other settings.
  if (!trouble) readMachine();
}

/** Uses the link's code, if the address has one, and says why that failed. */
async function useLink() {
  if (!location.hash.startsWith(LINK)) return "";
  const code = location.hash.slice(LINK.length);
  history.replaceState(null, "", "/");
  return signIn(code).then(
    () => "",
    (error) => (error instanceof HubError ? error.message : `this browser cannot keep a login: ${error}`),
  );
}

/** Gives a function that shows the section which the address names, such as `#inbox/ID` or `#session/ID`. */
function router() {
  const home = inbox();
  /** @type {Map<string, Section>} */
  const sections = new Map(
    Object.entries({
      inbox: home,
      sessions: sessions(),
      messages: messages(),
      board: board(),
      history: pastRequests(),
      settings: settings(),
    }),
  );
  /** @type {Section | undefined} */
  let current;
  return () => {
    const [name = "", id] = location.hash
      .slice(1)
      .replace(/^closed$/, "history")
      .split("/");
    const next = name === "session" && id ? conversation(id) : (sections.get(name) ?? home);
    const tab = next === home ? "inbox" : name === "session" ? "sessions" : name;
    for (const link of document.querySelectorAll("nav a"))
      link.ariaCurrent = link.getAttribute("href") === `#${tab}` ? "page" : null;
    if (next !== current) {
      current?.leave();
      fill(part("main"), [next.element]);
      jumpTo("top");
      if (current) next.element.querySelector("h1")?.focus();
      broadcast();
    }
    current = next;
    // The same notification may be pressed again, which has to change the address to be noticed.
    if (next === home && id) history.replaceState(null, "", "#inbox");
    next.enter(id);
  };
}

async function showInbox() {
  dropOldDrafts();
  await readMachine();
  const route = router();
  route();
  part("nav").hidden = false;
  addEventListener("hashchange", route);
  document.addEventListener("visibilitychange", () => document.hidden || readMachine());
  keepPushes().catch(() => {});
  const refusal = await run(report);
  removeEventListener("hashchange", route);
  // A login is revoked when its device may be in other hands. One that merely expired keeps its drafts.
  if (refusal.code !== "credential_revoked") localStorage.removeItem(TOKEN_KEY);
  else {
    for (const key of Object.keys(localStorage))
      if (key.startsWith("delegator.")) localStorage.removeItem(key);
    forgetPushes().catch(() => {});
  }
  return refusal.message;
}

history.scrollRestoration = "manual";
guardClicks();
keepSteady();
addEventListener("hashchange", () => location.hash.startsWith(LINK) && location.reload());
// Another tab signed in or out.
addEventListener(
  "storage",
  (event) => event.key === TOKEN_KEY && !(event.oldValue && event.newValue) && location.reload(),
);

const linkProblem = await useLink();
showSignedOut(token() ? await showInbox() : linkProblem);
