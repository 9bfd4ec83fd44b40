// The service worker. It shows each push and opens its card. It holds no login and keeps no copy of the page.

const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));

worker.addEventListener("install", () => worker.skipWaiting());

worker.addEventListener("push", (event) => {
  /** @type {{card: string, title: string, body: string}} */
  const { card, title, body } = event.data?.json() ?? { card: "", title: "Something needs you", body: "" };
  // A record that turns Uncertain has the same card as before, and is news all the same.
  const options = { body, data: card, tag: card || "test", renotify: true, icon: "/icon-192.png" };
  event.waitUntil(worker.registration.showNotification(title, options));
});

/** @param {string} card */
async function openCard(card) {
  const [page] = await worker.clients.matchAll({ type: "window", includeUncontrolled: true });
  page?.postMessage(card);
  await (page ? page.focus() : worker.clients.openWindow(`/#inbox/${card}`));
}

worker.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(openCard(event.notification.data));
});
