// Telling the owner: the count in the tab's title, screen readers, and browser notifications.

import { part, plain } from "./dom.js";
import { headline } from "./words.js";

/** More arrivals at once than this become one notification. */
const NOTIFICATIONS_MAX = 3;

/** Hidden tabs that do not poll learn the count from one that does. */
const tabs = new BroadcastChannel("delegator.count");
tabs.addEventListener("message", (event) => showCount(event.data));

/** What the inbox last held. What it holds at first is not news. @type {Set<string> | undefined} */
let known;

/** @param {number} count */
function showCount(count) {
  document.title = count ? `(${count}) Delegator` : "Delegator";
  Object.assign(part("#count"), { textContent: String(count), hidden: !count });
}

/** Says something to screen readers. @param {string} text */
export function announce(text) {
  part("#announcer").textContent = plain(text);
}

/** @param {string} title @param {string} tag Keeps several tabs from showing the same thing. */
function notify(title, tag) {
  if (document.hasFocus() || globalThis.Notification?.permission !== "granted") return;
  try {
    new Notification(plain(title), { tag, icon: "/icon.svg" }).addEventListener("click", () => {
      focus();
      location.hash = "inbox";
    });
  } catch {
    // Phones allow only a service worker to notify. `serve --notify` reaches them.
  }
}

/** @param {Item[]} inbox */
export function alertTo(inbox) {
  showCount(inbox.length);
  tabs.postMessage(inbox.length);
  const key = (/** @type {Item} */ item) =>
    item.id + (item.kind !== "stop" && item.stage === "uncertain" ? "?" : "");
  const arrivals = inbox.filter(
    (item) => known && !known.has(key(item)) && !(item.kind === "stop" && item.attended),
  );
  known = new Set(inbox.map(key));
  if (arrivals.length > NOTIFICATIONS_MAX) {
    const title = `${arrivals.length} new things need you`;
    announce(title);
    notify(title, "several");
  } else if (arrivals.length) {
    announce(arrivals.map(headline).join(". "));
    for (const item of arrivals) notify(headline(item), key(item));
  }
}
