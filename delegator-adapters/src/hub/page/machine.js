// What the hub's machine is called and allows. That changes only when the hub restarts.

import { post } from "./api.js";
import { broadcast } from "./dom.js";

/** @type {Schemas["HubMachine"] | undefined} */
let known;

export function machine() {
  return known;
}

/** Whatever listens for "machine" is told. If the hub is out of reach, what was known stays. */
export async function readMachine() {
  known = await post("/v1/machine", undefined).catch(() => known);
  broadcast("machine");
}
