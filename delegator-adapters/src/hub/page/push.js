// This browser's side of Web Push: its service worker, and its subscription.

import { post } from "./api.js";
import { load, store } from "./drafts.js";

/** What the owner chose, so that a new login or a new endpoint carries on with it. */
const CHOICES_KEY = "delegator.push";
const WORKER = "/worker.js";

/** The content policy allows this one policy to be made, once, and it gives nothing but the worker's address. */
const policy = globalThis.trustedTypes?.createPolicy("worker", { createScriptURL: (_input) => WORKER });

export const canPush =
  "serviceWorker" in navigator && "PushManager" in globalThis && "Notification" in globalThis;

/** Whether this browser's subscription has gone, and could not be made again. The next load tries once more. */
let hasLapsed = false;

export function isPushOn() {
  return load(CHOICES_KEY) !== null && !hasLapsed;
}

/** Whether the hub pushes to the subscription that this browser has now. @param {PushStatus} status */
export async function reachesThisBrowser({ endpoint }) {
  const registration = await navigator.serviceWorker.getRegistration();
  return Boolean(endpoint) && endpoint === (await registration?.pushManager.getSubscription())?.endpoint;
}

async function worker() {
  await navigator.serviceWorker.register(policy?.createScriptURL("") ?? WORKER);
  return navigator.serviceWorker.ready;
}

/** @param {PushChoices} choices */
async function subscribe(choices) {
  const { key, endpoint: known } = await post("/v1/push", { look: {} });
  const { pushManager } = await worker();
  // One that the hub does not have may be dead, or tied to an earlier key of the hub's.
  const old = await pushManager.getSubscription();
  if (old && old.endpoint !== known) await old.unsubscribe();
  const subscription = await pushManager
    .subscribe({ userVisibleOnly: true, applicationServerKey: key })
    .catch((error) => {
      throw new Error(`This browser could not subscribe to its push service: ${error.message}`);
    });
  const { endpoint = "", keys: { p256dh = "", auth = "" } = {} } = subscription.toJSON();
  const status = await post("/v1/push", { subscribe: { endpoint, keys: { p256dh, auth }, choices } });
  store(CHOICES_KEY, choices);
  hasLapsed = false;
  return status;
}

/** @param {PushChoices} choices */
export async function turnPushOn(choices) {
  if ((await Notification.requestPermission()) !== "granted")
    throw new Error(
      "This browser was not allowed to show notifications. Its settings for this site can allow them.",
    );
  return subscribe(choices);
}

export async function turnPushOff() {
  const status = await post("/v1/push", { unsubscribe: {} });
  await forgetPushes();
  return status;
}

/** It also takes away those that are still shown, and makes the push service drop any that it holds. */
export async function forgetPushes() {
  store(CHOICES_KEY, null);
  const registration = canPush ? await navigator.serviceWorker.getRegistration() : undefined;
  for (const shown of (await registration?.getNotifications()) ?? []) shown.close();
  await (await registration?.pushManager.getSubscription())?.unsubscribe();
}

/** A subscription ends with its login, and a browser may replace one at any time. */
export async function keepPushes() {
  if (!canPush) return;
  navigator.serviceWorker.onmessage = ({ data: card }) => {
    location.hash = `inbox/${card}`;
  };
  /** @type {PushChoices | null} */
  const choices = load(CHOICES_KEY);
  if (!choices) return;
  if (await reachesThisBrowser(await post("/v1/push", { look: {} }))) return;
  // Until that is mended, an open tab has to do the telling.
  hasLapsed = true;
  if (Notification.permission === "granted") await subscribe(choices);
}
