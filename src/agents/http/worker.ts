import { on } from "node:events";
import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import { messageOf } from "../../base/fault.js";
import type { Config } from "../../config/config.js";
import { ConfigError } from "../../config/error.js";
import { openGate } from "../../gate/index.js";
import { listen } from "./listen.js";
import type { Order, Report } from "./thread.js";

const parent = parentPort as MessagePort;
const report = (message: Report) => parent.postMessage(message);
const logAt = (level: "warn" | "error") => (message: string) => report({ kind: "log", level, message });

async function serve(config: Config): Promise<void> {
  if (!config.http) return;
  const gate = await openGate(config, logAt("warn"));
  try {
    const server = await listen(gate, config.http, logAt("error"));
    report({ kind: "listening", url: server.url });
    for await (const [order] of on(parent, "message") as AsyncIterable<[Order]>) {
      if (order.kind === "stop") break;
      await gate.reconfigure(order.config).catch((error) => gate.warn(messageOf(error)));
    }
    await server.close();
  } finally {
    gate.close();
  }
}

process.on("unhandledRejection", (error) => logAt("error")(`Unexpected: ${messageOf(error)}`));
try {
  await serve(workerData);
} catch (error) {
  report({ kind: "failed", message: messageOf(error), isConfig: error instanceof ConfigError });
}
// In a worker this ends the thread alone.
process.exit();
