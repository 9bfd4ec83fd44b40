// Changing something, and finding out what became of a change whose reply was lost.

import { HubError, hasCode, mintId, post, read } from "./api.js";
import { pause } from "./feed.js";

const ASK_AGAIN_MS = 1000;
/** A bridge outlives the hub that started it, and may take this long to reach the next one. */
const ORPHAN_WAIT_MS = 5000;

/** The ids of commands that got no reply, so that a retry keeps its identity. @type {Map<string, string>} */
const unanswered = new Map();

/** @template T @param {() => Promise<T>} call @returns {Promise<T>} */
async function onceHubIsBack(call) {
  for (; ; await pause(ASK_AGAIN_MS)) {
    try {
      return await call();
    } catch (error) {
      if (!(error instanceof HubError && error.isTransient)) throw error;
    }
  }
}

/** Null if the hub knows of no such thing. @param {Query} query */
function lookFor(query) {
  return onceHubIsBack(() => read(query)).catch((error) => {
    if (hasCode(error, "unknown_id")) return null;
    throw error;
  });
}

/** Asking carries nothing out, so a command that never arrived is not sent hours later. @param {string} id */
export async function wasSaved(id) {
  return (await lookFor({ type: "saved", key: id })) !== null;
}

/** @param {Command} command @param {string} [givenId] */
export async function execute(command, givenId) {
  const content = JSON.stringify(command);
  const id = givenId ?? unanswered.get(content) ?? mintId();
  const send = async () => /** @type {View} */ ((await post("/v1/commands", { id, command })).view);
  unanswered.delete(content);
  try {
    return await send();
  } catch (error) {
    if (hasCode(error, "outcome_unknown")) {
      unanswered.set(content, id);
      error.outcome = wasSaved(id).then((isSaved) => {
        if (!isSaved) return null;
        unanswered.delete(content);
        // A retry of a saved command only gives its result.
        return onceHubIsBack(send);
      });
    }
    throw error;
  }
}

/** The session that a start began; null if it began none. @param {string} launch @returns {Promise<View | null>} */
export async function startedBy(launch) {
  for (let waited = 0; waited <= ORPHAN_WAIT_MS; await pause(ASK_AGAIN_MS)) {
    const { starting } = await onceHubIsBack(() => post("/v1/machine", undefined));
    const found = (await lookFor({ type: "find", prefix: launch, among: "launch" }))?.launch;
    if (found?.transport) return lookFor({ type: "find", prefix: found.transport.session, among: "session" });
    if (found?.stage === "revoked") break;
    if (!found && !starting.includes(launch)) waited += ASK_AGAIN_MS;
  }
  return null;
}

/** @param {Schemas["StartRequest"]} request @returns {Promise<View>} */
export async function start(request) {
  try {
    return { session: await post("/v1/start", request) };
  } catch (error) {
    if (hasCode(error, "outcome_unknown"))
      Object.assign(error, { outcome: startedBy(request.launch), deed: "started" });
    throw error;
  }
}
