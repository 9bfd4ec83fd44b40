// The part of a session's timeline that a conversation shows. It is a window, so that a session of any
// length is as quick as a short one.

import { PAGE_ITEMS, read } from "../api.js";
import { follow, unfollow } from "../feed.js";

const WINDOW_ENTRIES_MAX = 3 * PAGE_ITEMS;

/** Puts each result on the line of its action. @param {Entry[]} entries @returns {ShownEntry[]} */
function folded(entries) {
  /** @type {ShownEntry[]} */
  const shown = [];
  /** @type {Map<string, ShownEntry>} */
  const underWay = new Map();
  for (const entry of entries) {
    const call = entry.action?.call ?? "";
    const begun = entry.kind === "result" && underWay.get(call);
    if (begun) {
      begun.result = entry;
      underWay.delete(call);
      continue;
    }
    /** @type {ShownEntry} */
    const line = { ...entry, id: String(entry.seq), result: entry.kind === "result" ? entry : undefined };
    shown.push(line);
    if (entry.kind === "action") underWay.set(call, line);
    if (entry.kind === "ended") for (const open of underWay.values()) open.isOver = true;
  }
  return shown;
}

/** @param {string} session @param {() => boolean} isReadingEnd @param {() => void} changed */
export function transcript(session, isReadingEnd, changed) {
  /** @type {Entry[]} */
  let entries = [];
  /** @type {Entry[]} */
  let latestPage = [];
  /** Open records that are older than the latest page, and so are followed one by one. @type {Map<string, RecordView>} */
  const older = new Map();
  const state = { isLoaded: false, hasEarlier: false, hasLater: false };
  const firstSeq = (/** @type {Entry[]} */ some) => some[0]?.seq ?? Infinity;

  /** @param {RecordView} record */
  function followOlder(record) {
    if (older.has(record.id) || (record.seq ?? 0) >= firstSeq(latestPage)) return;
    older.set(record.id, record);
    /** @param {View} view */
    const update = ({ record: now = record }) => {
      older.set(record.id, now);
      if (!now.open && !now.next) unfollow(`older.${record.id}`);
      changed();
    };
    follow(`older.${record.id}`, { type: "record", id: record.id }, update, { canWait: true });
  }

  /** Records that have been shown open. Their cards stay, so that nothing moves. @type {Set<string>} */
  const shownOpen = new Set();

  /** A completed permission says what the line of its action says. @param {Entry[]} all */
  function addsSomething(all) {
    const told = new Set(all.map(({ action }) => action?.permission));
    return (/** @type {Entry} */ { record }) => {
      if (record?.open) shownOpen.add(record.id);
      return record?.stage !== "completed" || !told.has(record.id) || shownOpen.has(record.id);
    };
  }

  /** @type {RecordView[]} */
  let queued = [];
  function afterChange() {
    const shown = entries.flatMap(({ record }) => (record?.open || record?.next ? [record] : []));
    if (state.isLoaded) [...shown, ...queued].forEach(followOlder);
    changed();
  }

  function showLatest() {
    entries = latestPage;
    Object.assign(state, { hasEarlier: latestPage.length === PAGE_ITEMS, hasLater: false });
  }

  /** @param {View} view */
  function takeLatest({ timeline = [] }) {
    latestPage = timeline;
    // A record changes in place, even while the window is not at the end.
    const current = new Map(timeline.map((entry) => [entry.seq, entry]));
    entries = entries.map((entry) => current.get(entry.seq) ?? entry);
    const kept = entries.filter(({ seq }) => seq < firstSeq(timeline));
    const hasGap = entries.length > 0 && kept.length === entries.length;
    const overflows = kept.length + timeline.length > WINDOW_ENTRIES_MAX;
    if (!state.isLoaded) showLatest();
    else if (state.hasLater) return afterChange();
    else if (!hasGap && !overflows) entries = [...kept, ...timeline];
    else if (isReadingEnd()) showLatest();
    // What the owner is reading stays, and the rest waits for them.
    else state.hasLater = true;
    state.hasEarlier ||= !kept.length && timeline.length === PAGE_ITEMS;
    state.isLoaded = true;
    afterChange();
  }

  // The conversation says why a session cannot be shown.
  const refused = () => {};
  follow("timeline", { type: "timeline", session }, takeLatest, { refused });
  /** @param {View} view */
  const takeQueue = ({ inbox = [] }) => {
    queued = inbox.flatMap((item) => ("receipts" in item ? [item] : []));
    afterChange();
  };
  follow("session's queue", { type: "list", what: "queue", session }, takeQueue, { refused });

  return {
    state,
    /** An open request from before the window comes last, where the owner looks. */
    shown() {
      const current = entries.map((entry) => ({
        ...entry,
        record: older.get(entry.record?.id ?? "") ?? entry.record,
      }));
      const outside = [...older.values()].filter(({ seq = 0 }) => seq < firstSeq(entries));
      const asEntries = outside.map((record) => {
        const { seq = 0, created_at: at, kind } = record;
        return { id: `outside.${seq}`, seq, at, kind, text: "", record };
      });
      return [...folded(current).filter(addsSomething(current)), ...asEntries];
    },
    async loadEarlier() {
      const before = entries[0]?.seq;
      const { timeline = [] } = await read({ type: "timeline", session, before });
      if (before !== entries[0]?.seq) return;
      const all = [...timeline, ...entries];
      entries = all.slice(0, WINDOW_ENTRIES_MAX);
      state.hasEarlier = timeline.length === PAGE_ITEMS;
      state.hasLater ||= all.length > entries.length;
      afterChange();
    },
    async loadLater() {
      const after = entries.at(-1)?.seq;
      const { timeline = [] } = await read({ type: "timeline", session, after });
      if (after !== entries.at(-1)?.seq) return;
      const all = [...entries, ...timeline];
      entries = all.slice(-WINDOW_ENTRIES_MAX);
      state.hasEarlier ||= all.length > entries.length;
      state.hasLater = timeline.length === PAGE_ITEMS;
      afterChange();
    },
    goToLatest() {
      if (state.hasLater) showLatest();
      afterChange();
    },
    close() {
      for (const name of ["timeline", "session's queue"]) unfollow(name);
      for (const id of older.keys()) unfollow(`older.${id}`);
    },
  };
}
