// Signs in, and switches between the sections.

import { HubError, signIn, TOKEN_KEY, token } from "./api.js";
import { fill, h, part } from "./dom.js";
import { run } from "./feed.js";
import { board } from "./views/board.js";
import { inbox } from "./views/inbox.js";
import { closed, messages } from "./views/records.js";
import { sessions } from "./views/sessions.js";
import { settings } from "./views/settings.js";

const LINK = "#code=";

/** @param {string} why */
function showSignedOut(why) {
  document.title = "Delegator";
  part("nav").hidden = true;
  report("");
  const advice = h("p", {}, "Run ", h("code", {}, "delegator open"), " for a new link.");
  const reason = why && h("div", { class: "problem", role: "alert" }, h("p", {}, why));
  fill(part("main"), [reason, h("div", { class: "empty" }, h("h1", {}, "This inbox is private"), advice)]);
}

/** @param {string} trouble */
function report(trouble) {
  const banner = part("#connection");
  if (banner.textContent !== trouble) banner.textContent = trouble;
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

async function showInbox() {
  const home = inbox();
  /** @type {Map<string, Section>} */
  const sections = new Map(
    Object.entries({
      "#inbox": home,
      "#sessions": sessions(),
      "#messages": messages(),
      "#board": board(),
      "#closed": closed(),
      "#settings": settings(),
    }),
  );
  /** @type {Section | undefined} */
  let current;
  const route = () => {
    const name = sections.has(location.hash) ? location.hash : "#inbox";
    const next = sections.get(name) ?? home;
    for (const link of document.querySelectorAll("nav a"))
      link.ariaCurrent = link.getAttribute("href") === name ? "page" : null;
    current?.leave();
    fill(part("main"), [next.element]);
    next.enter();
    if (current) next.element.querySelector("h1")?.focus();
    current = next;
  };
  route();
  part("nav").hidden = false;
  addEventListener("hashchange", route);
  const refusal = await run(report);
  removeEventListener("hashchange", route);
  localStorage.removeItem(TOKEN_KEY);
  return refusal.message;
}

/** @param {Event} event */
function swallow(event) {
  event.preventDefault();
  event.stopPropagation();
}

// The first click may change the page, so the second of a double click could land on another button.
addEventListener(
  "click",
  (event) =>
    event.detail > 1 && event.target instanceof Element && event.target.closest("button") && swallow(event),
  true,
);
addEventListener("hashchange", () => location.hash.startsWith(LINK) && location.reload());
// Another tab signed in or out.
addEventListener(
  "storage",
  (event) => event.key === TOKEN_KEY && !(event.oldValue && event.newValue) && location.reload(),
);

const linkProblem = await useLink();
showSignedOut(token() ? await showInbox() : linkProblem);
