// Keeps views current through one long poll. A browser allows six connections to a host, so of
// the hidden tabs only one polls.

import { HubError, post, read, token, viewOf } from "./api.js";

const WATCHES_MAX = 64;
/** Lets a burst of events become one update. */
const PACE_MS = 100;
const RETRY_MS_MAX = 3000;

/**
 * @typedef {object} Options
 * @property {(error: HubError) => void} [refused] Told if the hub will not give the view, which is then dropped.
 * @property {boolean} [canWait] Whether it gives way when there are more views than one poll takes.
 */

/** @type {Map<string, Options & {query: Query, known: string | null, show: (view: View) => void}>} */
const watches = new Map();
let interruption = new AbortController();
let pollsWhileHidden = !navigator.locks;

/**
 * Shows a query's view now and at each change.
 * @param {string} name @param {Query} query @param {(view: View) => void} show @param {Options} options
 */
export function follow(name, query, show, options = {}) {
  watches.set(name, { query, known: null, show, ...options });
  interruption.abort();
}

/** @param {string} name */
export function unfollow(name) {
  watches.delete(name);
}

/** @param {number} ms @param {AbortSignal} [signal] Ends the pause early. */
export function pause(ms, signal) {
  return new Promise((resolve) => {
    setTimeout(resolve, ms);
    signal?.addEventListener("abort", resolve);
  });
}

function watchesToAsk() {
  const all = [...watches];
  const waiting = all.filter(([, { canWait }]) => canWait);
  // Of those that can wait, the latest are the likeliest to be on the screen.
  return [...all.filter(([, { canWait }]) => !canWait), ...waiting.reverse()].slice(0, WATCHES_MAX);
}

/** @param {AbortSignal} signal */
async function poll(signal) {
  const asked = watchesToAsk();
  const body = asked.map(([, { query, known }]) => ({ query, known, lay_out: true }));
  const changes = await post("/v1/watches", body, { signal });
  asked.forEach(([name, watch], index) => {
    const change = changes[index];
    if (!change || watches.get(name) !== watch) return;
    watch.known = change.fingerprint;
    watch.show(viewOf(change));
  });
}

/** One view that the hub refuses, such as that of a mistyped name, fails the whole poll. Gives whether any did. */
async function dropRefused() {
  let hasDropped = false;
  for (const [name, watch] of watchesToAsk().filter(([, { refused }]) => refused)) {
    const error = await read(watch.query).catch((failure) => failure);
    if (!(error instanceof HubError) || error.isTransient) continue;
    hasDropped = true;
    if (watches.get(name) === watch && watches.delete(name)) watch.refused?.(error);
  }
  return hasDropped;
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
      const isLost = error instanceof HubError && error.isTransient;
      if (!isLost && (await dropRefused())) continue;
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
