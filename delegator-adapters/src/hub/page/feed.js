// Keeps views current through one long poll. A browser allows six connections to a host, so of
// the hidden tabs only one polls.

import { HubError, post, token } from "./api.js";

const WATCHES_MAX = 64;
/** Lets a burst of events become one update. */
const PACE_MS = 100;
const RETRY_MS_MAX = 3000;

/** @type {Map<string, {query: Query, known: string | null, show: (view: View) => void}>} */
const watches = new Map();
let interruption = new AbortController();
let pollsWhileHidden = !navigator.locks;

/** Shows a query's view now and at each change. @param {string} name @param {Query} query @param {(view: View) => void} show */
export function follow(name, query, show) {
  watches.set(name, { query, known: null, show });
  interruption.abort();
}

/** @param {string} name */
export function unfollow(name) {
  watches.delete(name);
}

/** @param {number} ms @param {AbortSignal} [signal] Ends the pause early. */
function pause(ms, signal) {
  return new Promise((resolve) => {
    setTimeout(resolve, ms);
    signal?.addEventListener("abort", resolve);
  });
}

/** @param {AbortSignal} signal */
async function poll(signal) {
  const asked = [...watches].slice(0, WATCHES_MAX);
  const body = asked.map(([, { query, known }]) => ({ query, known }));
  const changes = await post("/v1/watches", body, { signal });
  asked.forEach(([name, watch], index) => {
    const change = changes[index];
    if (!change || watches.get(name) !== watch) return;
    watch.known = change.fingerprint;
    watch.show(/** @type {View} */ (change.view));
  });
}

/**
 * Polls until the hub refuses the login, and gives that refusal.
 * @param {(trouble: string) => void} report Told why the page is out of date, or "" once it is not.
 */
export async function run(report) {
  const wake = () => interruption.abort();
  addEventListener("online", wake);
  document.addEventListener("visibilitychange", wake);
  navigator.locks?.request("delegator.poll", () => {
    pollsWhileHidden = true;
    wake();
    return new Promise(() => {});
  });
  for (let failures = 0; ; await pause(document.hidden ? 0 : PACE_MS)) {
    interruption = new AbortController();
    const { signal } = interruption;
    if (document.hidden && !pollsWhileHidden) {
      await pause(60_000, signal);
      continue;
    }
    const used = token();
    try {
      await poll(signal);
      failures = 0;
      report("");
    } catch (error) {
      if (signal.aborted || used !== token()) continue;
      if (error instanceof HubError && error.status === 401) return error;
      const isLost = error instanceof HubError && error.passing;
      report(
        isLost
          ? "Cannot reach the hub, so this may be out of date. Drafts are kept. Reconnecting…"
          : `This is out of date: ${error}`,
      );
      // With nothing known the next poll returns at once, which shows that the hub is back.
      for (const watch of watches.values()) watch.known = null;
      await pause(Math.min(RETRY_MS_MAX, 250 * 2 ** failures++), signal);
    }
  }
}
