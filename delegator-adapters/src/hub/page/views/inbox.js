// The queue. New cards go at the end and settled ones stay until they are cleared, so nothing
// moves under the owner's hands.

import { alertTo } from "../alerts.js";
import { bridgeCard } from "../cards/bridge.js";
import { recordCard, version } from "../cards/record.js";
import { stopCard } from "../cards/stop.js";
import { button, emptyState, h, heading, keyedList } from "../dom.js";
import { dropDrafts } from "../drafts.js";
import { follow, unfollow } from "../feed.js";

/** A long queue is built in slices, so that its first cards can be used at once. */
const NEW_CARDS_MAX = 40;

/** @param {Item} item */
function card(item) {
  if (isRecord(item)) return /** @type {Live<Item>} */ (recordCard(item));
  return /** @type {Live<Item>} */ (item.kind === "bridge" ? bridgeCard(item) : stopCard(item));
}

/** @param {Item} item @returns {item is RecordView} */
function isRecord(item) {
  return item.kind !== "bridge" && item.kind !== "stop";
}

/** @param {Item} item */
function isSettled(item) {
  if (item.kind === "stop") return item.cleared ?? false;
  return item.kind === "bridge" ? ["used", "revoked"].includes(item.stage) : !item.open;
}

/** @returns {Section} */
export function inbox() {
  const list = h("div", { class: "stack wide", id: "queue" });
  const empty = emptyState(
    "Nothing needs you",
    "Start an agent with ",
    h("code", {}, "delegator run"),
    ". You will see here when it asks something or stops.",
  );
  const clear = button("Clear settled", () => clearSettled(() => true), "quiet");
  clear.hidden = true;
  const showList = keyedList(list, card);
  /** In the order in which they are shown. @type {Map<string, Item>} */
  const shown = new Map();
  /** @type {Item[] | undefined} */
  let waiting;
  /** @type {RecordView[] | undefined} */
  let open;
  /** Cards that have left both listings, and are followed until they settle. @type {Set<string>} */
  const departed = new Set();
  let followsClosed = false;
  let isDue = false;
  let nextSlice = 0;

  /** One reply may change many views, and is drawn once. */
  function drawSoon() {
    if (isDue) return;
    isDue = true;
    queueMicrotask(() => {
      isDue = false;
      draw();
    });
  }

  /** @param {Item} item */
  function take(item) {
    const old = shown.get(item.id);
    if (!old || !isRecord(old) || !isRecord(item) || version(item) >= version(old)) shown.set(item.id, item);
  }

  /** @param {string} id */
  function followDeparted(id) {
    departed.add(id);
    follow(id, { type: "find", prefix: id }, ({ record, launch }) => {
      const item = record ?? launch;
      if (item) take(item);
      if (item && isSettled(item) && departed.delete(id)) unfollow(id);
      drawSoon();
    });
  }

  /**
   * A closed record may still have a next step, which is offered once its session is resumed. One
   * listing follows them all, however many a crash has left. @param {boolean} isNeeded
   */
  function followClosed(isNeeded) {
    if (isNeeded === followsClosed) return;
    followsClosed = isNeeded;
    if (!isNeeded) return unfollow("closed");
    follow("closed", { type: "recent" }, ({ page }) => {
      page?.records.filter((record) => shown.has(record.id)).forEach(take);
      drawSoon();
    });
  }

  function draw() {
    if (!waiting || !open) return;
    const underWay = open.filter((record) => record.kind !== "message" || shown.has(record.id));
    const current = [...waiting, ...underWay].sort(
      (a, b) => Date.parse(a.created_at) - Date.parse(b.created_at),
    );
    const listed = new Set(current.map((item) => item.id));
    current.forEach(take);
    for (const [id, item] of shown) {
      if (listed.has(id) || isSettled(item) || departed.has(id)) continue;
      if (item.kind === "stop") take({ ...item, cleared: true });
      else followDeparted(id);
    }
    const items = [...shown.values()];
    followClosed(items.some((item) => isRecord(item) && !item.open && item.next));
    showList(items.slice(0, list.childElementCount + NEW_CARDS_MAX));
    clearTimeout(nextSlice);
    if (list.childElementCount < items.length) nextSlice = setTimeout(draw);
    empty.hidden = items.length > 0;
    clear.hidden = !items.some(isSettled);
  }

  /** @param {(item: Item) => boolean} which */
  function clearSettled(which) {
    for (const [id, item] of shown) if (isSettled(item) && which(item)) shown.delete(id);
    draw();
  }

  // One that can still be forwarded stays until the owner has seen it.
  const tidy = () => clearSettled((item) => !isRecord(item) || !item.next);
  document.addEventListener("visibilitychange", () => document.hidden && tidy());
  follow("inbox", { type: "list", what: "inbox_with_stops" }, (view) => {
    waiting = view.inbox ?? [];
    alertTo(waiting);
    drawSoon();
  });
  follow("open", { type: "open" }, (view) => {
    if (!open) {
      const ids = new Set(view.records?.map((record) => record.id));
      dropDrafts((name) => name.startsWith("record.") && !ids.has(name.split(".")[1] ?? ""));
    }
    open = view.records ?? [];
    drawSoon();
  });
  return {
    element: h("section", { class: "stack" }, heading("Inbox", clear), list, empty),
    enter() {},
    leave: tidy,
  };
}
