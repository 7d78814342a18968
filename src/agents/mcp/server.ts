import { once } from "node:events";
import type { Readable, Writable } from "node:stream";
import { type CallToolResult, McpServer, ProtocolError, ProtocolErrorCode } from "@modelcontextprotocol/server";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import { quoted } from "../../base/refusal.js";
import { MAX_REQUEST_BYTES } from "../../changes/json.js";
import { failureOf } from "../caller.js";
import { VERSION } from "../version.js";
import { type CallTool, INSTRUCTIONS, TOOLS } from "./tools.js";

/**
 * With `registerTool` the SDK would turn an invalid request away itself. It must reach the gate,
 * which answers `suppressed` in readonly and otherwise names the remedy.
 */
export function createMcpServer(call: CallTool, logError: (message: string) => void): McpServer["server"] {
  const { server } = new McpServer({ name: "skillgate", version: VERSION }, { instructions: INSTRUCTIONS });
  server.registerCapabilities({ tools: {} });
  server.setRequestHandler("tools/list", () => ({ tools: [...TOOLS] }));
  server.setRequestHandler("tools/call", async ({ params }) => {
    const tool = TOOLS.find(({ name }) => name === params.name);
    if (!tool) {
      const names = TOOLS.map(({ name }) => name).join(", ");
      throw new ProtocolError(
        ProtocolErrorCode.InvalidParams,
        `There is no tool ${quoted(params.name)}. Use ${names}.`,
      );
    }
    return resultOf(await call(tool.name, params.arguments ?? {}).catch((error) => failureOf(error, logError)));
  });
  return server;
}

function resultOf(value: object): CallToolResult {
  return {
    content: [{ type: "text", text: JSON.stringify(value) }],
    structuredContent: { ...value },
    isError: "success" in value && value.success === false,
  };
}

/** Resolves once the host has closed standard input and every call has run to its end. */
export async function serveOverStdio(
  call: CallTool,
  { stdin, stdout }: { stdin: Readable; stdout: Writable },
  warn: (message: string) => void,
): Promise<void> {
  // The SDK hangs up on a longer message. Below that, a skill that is too large gets its refusal.
  const transport = new StdioServerTransport(stdin, stdout, { maxBufferSize: 2 * MAX_REQUEST_BYTES });
  serveStdio(() => createMcpServer(call, warn), { transport, onerror: ({ message }) => warn(message) });
  await once(process, "beforeExit");
}
