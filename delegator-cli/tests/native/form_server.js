// @ts-check
// An MCP server on stdio with one tool, which asks the user for a name and returns the reply.

/** @typedef {{id?: number | string, method?: string, params?: {protocolVersion?: string}, result?: object}} Frame */

/** @type {(frame: object) => void} */
const send = (frame) => console.log(JSON.stringify({ jsonrpc: "2.0", ...frame }));

/** @type {Frame["id"]} */
let call;

require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
  /** @type {Frame} */
  const { id, method, params, result } = JSON.parse(line);
  if (method === "initialize") {
    const serverInfo = { name: "forms", version: "1" };
    send({ id, result: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo } });
  } else if (method === "tools/list") {
    send({ id, result: { tools: [{ name: "ask", description: "Asks.", inputSchema: { type: "object" } }] } });
  } else if (method === "tools/call") {
    call = id;
    const requestedSchema = { type: "object", properties: { name: { type: "string" } }, required: ["name"] };
    send({ id: "form", method: "elicitation/create", params: { message: "Name it.", requestedSchema } });
  } else if (method === undefined) {
    send({ id: call, result: { content: [{ type: "text", text: JSON.stringify(result) }] } });
  } else if (id !== undefined) {
    send({ id, error: { code: -32601, message: "no such method" } });
  }
});
