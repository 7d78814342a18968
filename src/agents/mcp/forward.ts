import { MAX_REQUEST_BYTES, readRequestJson } from "../../changes/json.js";
import { refused } from "../../gate/answer.js";
import { Refusal } from "../../skills/refusal.js";
import type { Remote } from "../remote.js";
import type { CallTool } from "./tools.js";

/** The tools of a remote gateway. Its /mcp keeps no sessions, so a call is one POST, which is safe to retry. */
export function toolsAt(remote: Remote): CallTool {
  return async (name, input) => {
    const call = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: input } };
    const bytes = Buffer.from(JSON.stringify(call));
    const tooLarge = bytes.length > MAX_REQUEST_BYTES && readRequestJson(bytes);
    if (tooLarge instanceof Refusal) return refused(tooLarge);
    const reply = await remote.post("/mcp", bytes);
    const result: unknown = Object(reply.body).result?.structuredContent;
    if (typeof result === "object" && result !== null) return result;
    throw remote.unexpected(reply);
  };
}
