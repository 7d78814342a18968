import { isAnswer, type Remote } from "../gateway/remote.js";
import type { CallTool } from "./tools.js";

/** The tools of a remote gateway. Its /mcp keeps no sessions, so a call is one POST, which is safe to retry. */
export function toolsAt(remote: Remote): CallTool {
  return async (name, input) => {
    const call = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: input } };
    const reply = await remote.post("/mcp", Buffer.from(JSON.stringify(call)));
    // The limits on size and rate answer before MCP does.
    if (isAnswer(reply.body)) return reply.body;
    const result: unknown = Object(reply.body).result?.structuredContent;
    if (typeof result === "object" && result !== null) return result;
    throw remote.unexpected(reply);
  };
}
