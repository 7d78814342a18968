import { setTimeout as sleep } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import { Fault } from "../../base/fault.js";
import type { Config } from "../../config/config.js";
import { ConfigError } from "../../config/error.js";
import { startHeartbeat } from "./monitoring.js";

/** What the thread is sent. It reads no config itself, so the two threads cannot disagree. */
export type Order = { kind: "reconfigure"; config: Config } | { kind: "stop" };

export type Report =
  | { kind: "listening"; url: string }
  | { kind: "log"; level: "warn" | "error"; message: string }
  | { kind: "failed"; message: string; isConfig: boolean };

export interface HttpThread {
  /** Gives the error when the server cannot start, or dies. */
  failure: Promise<Error>;
  reconfigure(config: Config): void;
  stop(): Promise<void>;
}

const PATIENCE_MS = 3000;

/** Serves HTTP from a thread with a gate of its own, so that scanning a large proposal never delays a tap. */
export function startHttpThread(
  config: Config,
  log: Record<"info" | "warn" | "error", (message: string) => void>,
): HttpThread {
  const stopHeartbeat = startHeartbeat();
  const worker = new Worker(new URL("./worker.js", import.meta.url), {
    workerData: config,
    stdout: true,
    stderr: true,
  });
  // What a library prints goes through the log too, where secrets are masked.
  for (const stream of [worker.stdout, worker.stderr]) stream.on("data", (text) => log.warn(String(text).trimEnd()));
  const exited = new Promise<void>((resolve) => worker.once("exit", () => resolve()));

  const failure = new Promise<Error>((fail) => {
    const died = (cause: string) =>
      fail(new Fault(`The HTTP server died (${cause}), so the gateway stopped. Start "skillgate serve" again.`));
    worker.on("message", (report: Report) => {
      if (report.kind === "log") log[report.level](report.message);
      else if (report.kind === "failed") fail(new (report.isConfig ? ConfigError : Fault)(report.message));
      else {
        log.info(`Listening on ${report.url}`);
        if (!config.http?.agents.length)
          log.warn("No agent can propose over HTTP. Give each a token under http.agents.");
      }
    });
    worker.on("error", (error) => {
      log.error(`Unexpected: ${error.stack}`);
      died(error.name);
    });
    worker.on("exit", (code) => died(`exit code ${code}`));
  });

  const send = (order: Order) => worker.postMessage(order);

  async function stop(): Promise<void> {
    send({ kind: "stop" });
    await Promise.race([exited, sleep(PATIENCE_MS, undefined, { ref: false })]);
    // Cut short, it is as safe as after a crash: the ledger has all of a change or none of it.
    void worker.terminate();
    stopHeartbeat();
  }

  return { failure, reconfigure: (next) => send({ kind: "reconfigure", config: next }), stop };
}
