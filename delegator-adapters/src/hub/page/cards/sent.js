// The receipts of the message that was last sent from a card.

import { mintId } from "../api.js";
import { h, redrawer } from "../dom.js";
import { follow, unfollow } from "../feed.js";
import { progress, version } from "./receipts.js";

export function sentMessage() {
  const element = h("div", { class: "stack sent", role: "status" });
  const [draw, name] = [redrawer(element), mintId()];
  /** @param {RecordView} record */
  const drawRecord = (record) =>
    draw([record.id, version(record)], () => [
      h("p", { class: "one-line" }, h("span", { class: "soft" }, "You sent: "), record.message?.text),
      ...progress(record),
    ]);
  return {
    element,
    /** Takes the hub's reply to a command and, if that saved a message, follows it until it closes. @param {View} view */
    show({ record }) {
      if (!record) return;
      drawRecord(record);
      /** @param {View} view */
      const update = (view) => {
        if (view.record) drawRecord(view.record);
        if (!view.record?.open) unfollow(name);
      };
      follow(name, { type: "record", id: record.id }, update, { canWait: true });
    },
    clear() {
      unfollow(name);
      draw([], () => []);
    },
    close: () => unfollow(name),
  };
}
