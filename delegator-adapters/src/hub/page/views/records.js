// Messages and closed requests: the latest first, a page at a time.

import { recordCard } from "../cards/record.js";
import { button, emptyState, h, heading, keyedList } from "../dom.js";
import { follow, unfollow } from "../feed.js";

/** @param {string} title @param {boolean} messages @param {HTMLElement} empty @returns {Section} */
function pages(title, messages, empty) {
  const list = h("div", { class: "stack wide" });
  const showList = keyedList(list, recordCard);
  /** @type {number | null} */
  let cursor = null;
  const earlier = button("Earlier", () => turnTo(cursor));
  const latest = button("Back to the latest", () => turnTo(null), "quiet");

  /** @param {number | null} before */
  function turnTo(before) {
    [earlier.hidden, latest.hidden] = [true, before === null];
    scrollTo(0, 0);
    follow(title, { type: "recent", messages, before }, ({ page }) => {
      const records = page?.records.filter((record) => messages || !record.open).reverse() ?? [];
      showList(records);
      cursor = page?.earlier ?? null;
      [earlier.hidden, empty.hidden] = [cursor === null, records.length > 0];
    });
  }
  const element = h(
    "section",
    { class: "stack" },
    heading(title, latest),
    list,
    empty,
    h("div", { class: "row" }, earlier),
  );
  return { element, enter: () => turnTo(null), leave: () => unfollow(title) };
}

export function messages() {
  return pages(
    "Messages",
    true,
    emptyState("No messages", "Write to an agent from Sessions. Mail between agents appears here too."),
  );
}

export function closed() {
  return pages(
    "Closed",
    false,
    emptyState("Nothing has closed", "Settled questions and permissions appear here, with their receipts."),
  );
}
