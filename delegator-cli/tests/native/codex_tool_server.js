// @ts-check
// An MCP server on stdio. Its tool `note` adds a line to the file `notes`, its tool `refuse` returns
// an error, and its tool `broken` fails the call itself.

/** @typedef {{protocolVersion?: string, name?: string, arguments?: {text?: string}}} Params */
/** @typedef {{id?: number | string, method?: string, params?: Params}} Frame */

/** @type {(frame: object) => void} */
const respond = (frame) => console.log(JSON.stringify({ jsonrpc: "2.0", ...frame }));

const tools = ["note", "refuse", "broken"].map((name) => ({
  name,
  title: `The ${name} tool`,
  description: "Keeps notes.",
  inputSchema: { type: "object" },
  annotations: { destructiveHint: true },
}));

require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
  /** @type {Frame} */
  const { id, method, params } = JSON.parse(line);
  if (method === "initialize") {
    const serverInfo = { name: "desk", version: "1" };
    respond({ id, result: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo } });
  } else if (method === "tools/list") {
    respond({ id, result: { tools } });
  } else if (params?.name === "note") {
    require("node:fs").appendFileSync("notes", `${params.arguments?.text}\n`);
    respond({ id, result: { content: [{ type: "text", text: "Noted." }] } });
  } else if (params?.name === "refuse") {
    respond({ id, result: { content: [{ type: "text", text: "The book is full." }], isError: true } });
  } else if (id !== undefined) {
    respond({ id, error: { code: -32601, message: "no such method" } });
  }
});
