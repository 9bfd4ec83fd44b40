// Whose login this is, and what the hub's machine is called and allows. That changes only when the hub does.

import { post, read } from "./api.js";
import { broadcast } from "./dom.js";

/** @type {Schemas["HubMachine"] | undefined} */
let known;
/** @type {Login | undefined} */
let login;

export function machine() {
  return known;
}

export function ownLogin() {
  return login;
}

/** Until the hub has said, the page offers everything, and the hub refuses what it must. @param {Schemas["Scope"]} scope */
export function may(scope) {
  return login?.terms.scopes.includes(scope) ?? true;
}

/** Whatever listens for "machine" is told. If the hub is out of reach, what was known stays. */
export async function readMachine() {
  const caller = read({ type: "caller" }).catch(() => undefined);
  const described = may("owner") ? post("/v1/machine", undefined).catch(() => known) : known;
  login = (await caller)?.credential ?? login;
  known = await described;
  broadcast("machine");
}
