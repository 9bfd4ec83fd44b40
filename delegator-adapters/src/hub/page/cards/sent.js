// The receipts of the message that was last sent from a card.

import { fill } from "../dom.js";
import { follow, unfollow } from "../feed.js";
import { progress } from "./receipts.js";

/**
 * Makes a function that takes the hub's reply to a command and, if that saved a message, shows its
 * progress until it closes.
 * @param {string} card Its id.
 * @param {HTMLElement} element
 * @returns {(view: View) => void}
 */
export function followSent(card, element) {
  return ({ record }) => {
    if (!record) return;
    follow(`sent.${card}`, { type: "record", id: record.id }, (view) => {
      if (view.record) fill(element, progress(view.record));
      if (!view.record?.open) unfollow(`sent.${card}`);
    });
  };
}
