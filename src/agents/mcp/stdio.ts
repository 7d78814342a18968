import { once } from "node:events";
import type { Readable, Writable } from "node:stream";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import { MAX_REQUEST_BYTES } from "../../changes/json.js";
import { createMcpServer } from "./server.js";
import type { CallTool } from "./tools.js";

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
