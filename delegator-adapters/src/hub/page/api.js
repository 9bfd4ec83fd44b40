// Calls to the hub, and the login that they carry.

/** In storage, which belongs to one port. A cookie would go to every port on this host. */
export const TOKEN_KEY = "delegator.token";
/** A tab can stay open across an upgrade, and is then sent only what it can read. */
const WIRE_VERSION = "2";
const REPLY_WAIT_MS = 35_000;

/** Next steps that only the command can take. @type {Record<string, string>} */
const COMMAND_HINTS = {
  wrong_device: "On that device, run `delegator questions bridge --config PATH --reconcile`.",
};

export class HubError extends Error {
  /** @param {number} status Zero if the hub did not reply. @param {Problem} problem */
  constructor(status, problem) {
    super(problem.message);
    this.status = status;
    this.hint = COMMAND_HINTS[problem.code] ?? problem.hint;
  }

  /** Whether the same call is worth making again. */
  get passing() {
    return this.status === 0 || this.status === 408 || this.status >= 500;
  }
}

export function token() {
  return localStorage.getItem(TOKEN_KEY);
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
  if (response && reply?.error?.message) throw new HubError(response.status, reply.error);
  throw new HubError(0, {
    code: "outcome_unknown",
    message: "the hub did not reply, so this may or may not have been saved",
    hint: "Trying again is safe: it will not be sent twice.",
  });
}

/** @param {Query} query */
export async function read(query) {
  return /** @type {View} */ ((await post("/v1/queries", { query })).view);
}

export function mintId() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** The ids of commands that got no reply, so that a retry keeps its identity. @type {Map<string, string>} */
const unanswered = new Map();

/** @param {Command} command @param {string} [givenId] */
export async function execute(command, givenId) {
  const content = JSON.stringify(command);
  const id = givenId ?? unanswered.get(content) ?? mintId();
  unanswered.delete(content);
  try {
    return /** @type {View} */ ((await post("/v1/commands", { id, command })).view);
  } catch (error) {
    if (error instanceof HubError && error.passing) unanswered.set(content, id);
    throw error;
  }
}

/** Trades a link's code for a login, and revokes the one that it replaces. @param {string} code */
export async function signIn(code) {
  const old = token();
  const replaced = old && (await read({ type: "caller" }).catch(() => undefined))?.credential;
  localStorage.setItem(TOKEN_KEY, (await post("/v1/logins", { code })).token);
  if (!replaced) return;
  // Revoking a login ends the agents that it granted, which nobody means by opening a new link. Such a
  // login is left to expire; this browser has just forgotten its token.
  const rest = await read({ type: "revocation", credential: replaced.id }).catch(() => undefined);
  if (!rest?.revocation || Object.values(rest.revocation.ends).some((some) => some.length)) return;
  /** @type {Command} */
  const command = { type: "revoke_credential", credential: replaced.id };
  await post("/v1/commands", { command }, { as: old }).catch(() => undefined);
}
