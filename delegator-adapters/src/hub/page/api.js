// Calls to the hub, and the login that they carry.

import { keepLayouts } from "./text/markdown.js";

/** In storage, which belongs to one port. A cookie would go to every port on this host. */
export const TOKEN_KEY = "delegator.token";
const LOGIN_KEY = "delegator.login";
/** A tab can stay open across an upgrade, and is then sent only what it can read. */
const WIRE_VERSION = "2";
const REPLY_WAIT_MS = 35_000;
/** As many notes or entries as the hub gives at once. */
export const PAGE_ITEMS = 200;

export class HubError extends Error {
  /**
   * If the call may or may not have been carried out: its result once the hub has said, or null if it was not.
   * @type {Promise<View | null> | undefined}
   */
  outcome;
  /** What the call would have been if it was carried out. */
  deed = "saved";

  /** @param {number} status Zero if the hub did not reply. @param {Problem} problem @param {Refusal | null} [refusal] */
  constructor(status, problem, refusal) {
    super(problem.message);
    this.status = status;
    this.code = problem.code;
    this.hint = problem.hint;
    this.refusal = refusal;
  }

  /** Whether the same call is worth making again. */
  get isTransient() {
    return this.status === 0 || this.status === 408 || this.status >= 500;
  }
}

/** @param {unknown} error @param {string} code @returns {error is HubError} */
export function hasCode(error, code) {
  return error instanceof HubError && error.code === code;
}

export function token() {
  return localStorage.getItem(TOKEN_KEY);
}

/** Tells this login from an earlier one, and unlike its token is no secret. */
export function loginMark() {
  return localStorage.getItem(LOGIN_KEY) ?? "first";
}

/**
 * @template {keyof Routes} Path
 * @param {Path} path
 * @param {RequestTo<Path>} body
 * @param {{signal?: AbortSignal, as?: string}} options
 * @returns {Promise<ReplyFrom<Path>>}
 */
export async function post(path, body, { signal, as } = {}) {
  const timeout = AbortSignal.timeout(REPLY_WAIT_MS);
  let response;
  let reply;
  try {
    response = await fetch(path, {
      method: "POST",
      headers: {
        authorization: `Bearer ${as ?? token()}`,
        "content-type": "application/json",
        "delegator-channel": "page",
        "delegator-wire": WIRE_VERSION,
      },
      body: JSON.stringify(body),
      signal: signal ? AbortSignal.any([signal, timeout]) : timeout,
    });
    reply = await response.json();
  } catch {
    // A proxy's own error page lands here too.
  }
  if (response?.ok && reply) return reply;
  if (response && reply?.error?.message) throw new HubError(response.status, reply.error, reply.refusal);
  throw new HubError(0, {
    code: "outcome_unknown",
    message: "the hub did not reply",
    hint: "Try again once it is back.",
  });
}

/** @param {Schemas["Watched"]} watched */
export function viewOf({ view, layouts }) {
  keepLayouts(layouts ?? {});
  return /** @type {View} */ (view);
}

/** @param {Query} query */
export async function read(query) {
  return viewOf(await post("/v1/queries", { query, lay_out: true }));
}

export function mintId() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** Trades a link's code for a login, and revokes the one that it replaces. @param {string} code */
export async function signIn(code) {
  const old = token();
  const replaced = old && (await read({ type: "caller" }).catch(() => undefined))?.credential;
  localStorage.setItem(TOKEN_KEY, (await post("/v1/logins", { code })).token);
  localStorage.setItem(LOGIN_KEY, mintId());
  if (!replaced) return;
  // Revoking a login ends the agents that it granted, which nobody means by opening a new link. Such a
  // login is left to expire; this browser has just forgotten its token.
  const rest = await read({ type: "revocation", credential: replaced.id }).catch(() => undefined);
  if (!rest?.revocation || Object.values(rest.revocation.ends).some((some) => some.length)) return;
  /** @type {Command} */
  const command = { type: "revoke_credential", credential: replaced.id };
  await post("/v1/commands", { command }, { as: old }).catch(() => undefined);
}
