// The open sessions, and then the latest ended ones.

import { sessionCard } from "../cards/session.js";
import { emptyState, h, heading, keyedList } from "../dom.js";
import { follow, unfollow } from "../feed.js";

/** @returns {Section} */
export function sessions() {
  const list = h("div", { class: "stack wide" });
  const empty = emptyState("No sessions", "Start one with ", h("code", {}, "delegator run"), ".");
  const showList = keyedList(list, sessionCard);
  return {
    element: h("section", { class: "stack" }, heading("Sessions"), list, empty),
    enter: () =>
      follow("sessions", { type: "sessions", ended: true }, ({ sessions = [] }) => {
        showList(sessions);
        empty.hidden = sessions.length > 0;
      }),
    leave() {
      unfollow("sessions");
      showList([]);
    },
  };
}
