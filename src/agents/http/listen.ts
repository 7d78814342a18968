import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { getRequestListener } from "@hono/node-server";
import { codeOf, messageOf } from "../../base/fault.js";
import type { HttpConfig } from "../../config/config.js";
import { ConfigError } from "../../config/error.js";
import { Publishers } from "../../fleet/publisher.js";
import type { Gate } from "../../gate/index.js";
import { createApp } from "./routes.js";

const GRACE_MS = 2000;
// The keep-alive outlasts a proxy's usual 60 s, so that the proxy never sends on a connection as we close it.
const TIMEOUTS = { headersTimeout: 30_000, requestTimeout: 120_000, keepAliveTimeout: 65_000 };

const REMEDIES: Record<string, string> = {
  EADDRINUSE: "The port is in use. Stop the program that has it, or set http.listen to another port.",
  EACCES: "This user may not use that port. Set http.listen to one above 1023.",
};

export async function listen(gate: Gate, { host, port }: HttpConfig, logError: (message: string) => void) {
  const publishers = new Publishers(gate);
  const answer = getRequestListener(createApp(gate, publishers, logError).fetch);
  const running = new Set<Promise<void>>();
  const server = createServer(TIMEOUTS, (request, response) => {
    const exchange = answer(request, response).finally(() => running.delete(exchange));
    running.add(exchange);
  });
  try {
    await once(server.listen({ host, port, backlog: 4096 }), "listening");
  } catch (error) {
    const remedy = REMEDIES[codeOf(error) ?? ""] ?? "Set http.listen to an address of this machine.";
    throw new ConfigError(`Could not listen on ${authority(host, port)} (${codeOf(error) ?? error}). ${remedy}`);
  }
  // Running out of file descriptors fails one connection, not the server.
  server.on("error", (error) => gate.warn(`Could not accept a connection: ${messageOf(error)}`));
  const bound = server.address() as AddressInfo;

  /** Requests under way get a moment to finish. One that is cut off was never acknowledged, and is safe to retry. */
  async function close(): Promise<void> {
    server.close();
    for (const deadline = Date.now() + GRACE_MS; running.size > 0 && Date.now() < deadline; ) await sleep(10);
    server.closeAllConnections();
    publishers.close();
  }

  return { url: `http://${authority(bound.address, bound.port)}`, close };
}

function authority(host: string, port: number): string {
  return `${host.includes(":") ? `[${host}]` : host}:${port}`;
}
