// @ts-check
// An MCP server on stdio with one tool, which repeats its input and fails if the target is "nowhere".

/** @typedef {{protocolVersion?: string, arguments?: {target?: string}}} Params */
/** @typedef {{id?: number | string, method?: string, params?: Params}} Frame */

/** @type {(frame: object) => void} */
const send = (frame) => console.log(JSON.stringify({ jsonrpc: "2.0", ...frame }));

require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
  /** @type {Frame} */
  const { id, method, params } = JSON.parse(line);
  if (method === "initialize") {
    const serverInfo = { name: "ops", version: "1" };
    send({ id, result: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo } });
  } else if (method === "tools/list") {
    const inputSchema = { type: "object", properties: { command: { type: "string" }, target: { type: "string" } } };
    send({ id, result: { tools: [{ name: "deploy", description: "Deploys.", inputSchema }] } });
  } else if (method === "tools/call") {
    const content = [{ type: "text", text: JSON.stringify(params?.arguments) }];
    send({ id, result: { isError: params?.arguments?.target === "nowhere", content } });
  } else if (id !== undefined) {
    send({ id, error: { code: -32601, message: "no such method" } });
  }
});
