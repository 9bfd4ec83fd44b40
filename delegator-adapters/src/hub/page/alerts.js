// Telling the owner: the count in the tab's title, screen readers, and browser notifications.

import { part, plain } from "./dom.js";
import { isPushOn } from "./push.js";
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
  navigator.setAppBadge?.(count).catch(() => {});
  Object.assign(part("#count"), { textContent: String(count), hidden: !count });
}

/** Says something to screen readers. @param {string} text */
export function announce(text) {
  part("#announcer").textContent = plain(text);
}

/** @param {string} title @param {string} card Its id, which also keeps several tabs from showing the same thing. */
function notify(title, card) {
  // A push says only what the owner chose, and one telling is enough.
  if (document.hasFocus() || globalThis.Notification?.permission !== "granted" || isPushOn()) return;
  try {
    new Notification(plain(title), { tag: card || "several", icon: "/icon.svg" }).addEventListener(
      "click",
      () => {
        focus();
        location.hash = `inbox/${card}`;
      },
    );
  } catch {
    // Phones allow only a service worker to notify, and so only pushes reach them.
  }
}

/** The queue also has replies that are on their way, for which there is no next step. @param {Item} item */
export function needsOwner(item) {
  return item.kind === "stop" || item.kind === "bridge" || Boolean(item.next);
}

/** @param {RecordView} record */
function wasTakenBack({ stage, receipts }) {
  return stage === "pending" && receipts.some((receipt) => receipt.stage === "answered");
}

/** @param {Item[]} queue */
export function alertTo(queue) {
  const count = queue.filter(needsOwner).length;
  showCount(count);
  tabs.postMessage(count);
  /** @param {Item} item */
  const key = (item) => item.id + (item.kind !== "stop" && item.stage === "uncertain" ? "?" : "");
  /** @param {Item} item */
  const isExpected = (item) =>
    item.kind === "stop" ? item.expected : "open" in item && (!item.open || wasTakenBack(item));
  const arrivals = queue.filter(
    (item) => known && !known.has(key(item)) && needsOwner(item) && !isExpected(item),
  );
  known = new Set(queue.map(key));
  if (arrivals.length > NOTIFICATIONS_MAX) {
    const title = `${arrivals.length} new things need you`;
    announce(title);
    notify(title, "");
  } else if (arrivals.length) {
    announce(arrivals.map(headline).join(". "));
    for (const item of arrivals) notify(headline(item), item.id);
  }
}
