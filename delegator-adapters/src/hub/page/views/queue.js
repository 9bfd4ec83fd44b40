// What the inbox shows. New cards go at the end and settled ones stay until they are cleared, so nothing
// moves under the owner's hands.

import { alertTo } from "../alerts.js";
import { version } from "../cards/receipts.js";
import { follow, unfollow } from "../feed.js";

/** @param {Item} item @returns {item is RecordView} */
export function isRecord(item) {
  return item.kind !== "bridge" && item.kind !== "stop";
}

/** A session's next stop takes the place of its last. @param {Item} item */
export function keyOf(item) {
  return item.kind === "stop" ? `stop.${item.session.id}` : item.id;
}

/** @param {Item} item */
function hasClosed(item) {
  if (item.kind === "stop") return item.cleared ?? false;
  return item.kind === "bridge" ? ["used", "revoked"].includes(item.stage) : !item.open;
}

/** @param {() => void} changed Called once for each reply of the hub's, however many views that changed. */
export function queue(changed) {
  /** In the order in which they are shown. @type {Map<string, Item>} */
  const shown = new Map();
  /** The keys in the hub's queue; none until that has been read. @type {Set<string> | undefined} */
  let listed;
  let isDue = false;

  function changedSoon() {
    if (isDue) return;
    isDue = true;
    queueMicrotask(() => {
      isDue = false;
      changed();
    });
  }

  /** @param {Item} item */
  function take(item) {
    const old = shown.get(keyOf(item));
    if (!old || !isRecord(old) || !isRecord(item) || version(item) >= version(old))
      shown.set(keyOf(item), item);
  }

  /** Follows a card that is not in the hub's queue, until it is cleared. @param {string} id @param {() => void} [refused] */
  function followAlone(id, refused) {
    /** @param {View} view */
    const update = ({ record, launch }) => {
      const item = record ?? launch;
      if (item) take(item);
      else refused?.();
      if (!item) unfollow(id);
      // It may yet be offered a resume or a forward, or be erased, which is no reason to keep others waiting.
      else if (hasClosed(item) && !canWait) {
        canWait = true;
        follow(id, query, update, { canWait });
      }
      changedSoon();
    };
    /** @type {Query} */
    const query = { type: "find", prefix: id };
    let canWait = false;
    follow(id, query, update, { refused });
  }

  follow("inbox", { type: "list", what: "queue" }, ({ inbox = [] }) => {
    const before = listed;
    listed = new Set(inbox.map(keyOf));
    for (const item of inbox) {
      take(item);
      unfollow(item.id);
    }
    for (const key of before ?? []) {
      const item = shown.get(key);
      if (!item || listed.has(key)) continue;
      if (item.kind === "stop") take({ ...item, cleared: true });
      else followAlone(item.id);
    }
    alertTo(inbox);
    changedSoon();
  });

  /** @param {Item} item */
  const isSettled = (item) => hasClosed(item) && !listed?.has(keyOf(item));
  return {
    items: () => listed && [...shown.values()],
    isSettled,
    /** Shows a record that is not in the queue. */
    add: followAlone,
    /** @param {(item: Item) => boolean} which */
    clearSettled(which) {
      for (const [key, item] of shown) if (isSettled(item) && which(item) && shown.delete(key)) unfollow(key);
      changed();
    },
  };
}
