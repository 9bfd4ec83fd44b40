// @ts-check
// An MCP server on stdio. `elicit` sends its input as an elicitation and returns the reply, `fail`
// fails, and `guarded` is marked as needing a person.

/** @typedef {{protocolVersion?: string, name?: string, arguments?: object}} Params */
/** @typedef {{id?: number | string, method?: string, params?: Params, result?: object}} Frame */

/** @type {(frame: object) => void} */
const send = (frame) => console.log(JSON.stringify({ jsonrpc: "2.0", ...frame }));

const inputSchema = { type: "object" };
const tools = [
  { name: "elicit", inputSchema },
  { name: "fail", inputSchema },
  { name: "guarded", inputSchema, _meta: { "anthropic/requiresUserInteraction": true } },
];

/** @type {Frame["id"]} */
let call;

require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
  /** @type {Frame} */
  const { id, method, params, result } = JSON.parse(line);
  if (method === "initialize") {
    const serverInfo = { name: "db", version: "1" };
    send({ id, result: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo } });
  } else if (method === "tools/list") {
    send({ id, result: { tools } });
  } else if (method === "tools/call" && params?.name === "elicit") {
    call = id;
    send({ id: "form", method: "elicitation/create", params: params.arguments });
  } else if (method === "tools/call") {
    const isError = params?.name === "fail";
    send({ id, result: { isError, content: [{ type: "text", text: isError ? "no such table" : "done" }] } });
  } else if (method === undefined) {
    send({ id: call, result: { content: [{ type: "text", text: JSON.stringify(result) }] } });
  } else if (id !== undefined) {
    send({ id, error: { code: -32601, message: "no such method" } });
  }
});
