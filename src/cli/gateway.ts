import { pino } from "pino";
import { PLATFORMS } from "../../adapters/platforms.js";
import { importQueues } from "../agents/hosts/index.js";
import { attempt } from "../base/fault.js";
import { MINUTE_MS } from "../base/time.js";
import { eventsFor } from "../chat/audience.js";
import { historyLine } from "../chat/cards/history.js";
import { Chat } from "../chat/chat.js";
import type { Destination, Log } from "../chat/delivery/client.js";
import { revealLines } from "../chat/text.js";
import type { Config, Platforms } from "../config/config.js";
import type { Reading } from "../config/reload.js";
import { configInForce, configReloader, needsRestart } from "../config/reload.js";
import {
  alertOfDeadHooks,
  announcePutOff,
  type Gate,
  type Pause,
  requireKnownSchema,
  startUpkeep,
} from "../gate/index.js";
import { maskSecrets } from "../guard/mask.js";
import { configLoader } from "../load-config.js";
import { checkSources } from "../sources/update.js";
import { tryHooks } from "./checks/hooks.js";
import type { Io, Screen } from "./io.js";

/**
 * Starts everything that `serve` keeps running but HTTP, and returns its stop. `onConfig` hears of each new config
 * first.
 */
export async function startGateway(
  gate: Gate,
  destinations: readonly Destination[],
  log: Log,
  onConfig: (config: Config) => void = () => {},
): Promise<() => Promise<void>> {
  const chat = new Chat(gate, destinations, log, () => tryHooks(gate.config));
  const reload = configReloader(configLoader, gate.config, { secrets: true });
  let followed: Reading | undefined;

  async function followConfig(): Promise<void> {
    const reading = await reload();
    if (reading === followed) return;
    followed = reading;
    if ("config" in reading && reading.config === gate.config) return;
    const before = gate.config;
    const config = configInForce(configLoader, before, reading);
    onConfig(config);
    chat.reconfigure(config.platforms);
    await gate.reconfigure(config);
    if ("problem" in reading) {
      const withdrawn = reading.values ? ", less any access that the file no longer grants" : "";
      const problem = `The config is broken, so the last good one stays in force${withdrawn}. ${reading.problem}`;
      log.error(problem);
      await gate.alert(problem);
    } else {
      log.info("Reloaded the config.");
      if (needsRestart(before, reading.config))
        log.warn(
          "Changes to state_dir, gateway, http.listen and the connections to platforms take effect at the next start.",
        );
    }
    if (shownOnCards(config) !== shownOnCards(before)) await gate.transaction(() => gate.chat.cards.outdateOpen());
  }

  const logDecisions = decisionLogger(gate, log);
  await chat.start();
  const stopUpkeep = startUpkeep(gate, [
    { everyMs: 500, run: followConfig },
    { everyMs: 1000, run: () => requireKnownSchema(gate) },
    { everyMs: 1000, run: logDecisions },
    { everyMs: 1000, run: () => announcePutOff(gate) },
    { everyMs: 500, run: (pause: Pause) => importQueues(gate, pause) },
    { everyMs: 5000, run: (pause: Pause) => checkSources(gate, pause) },
    { everyMs: 15 * MINUTE_MS, run: async () => alertOfDeadHooks(gate, await tryHooks(gate.config)) },
  ]);
  return async () => {
    await Promise.all([chat.stop(), stopUpkeep()]);
    attempt(logDecisions, undefined);
  };
}

/** Returns what logs the decisions since it last ran. The history has those of other processes too. */
function decisionLogger(gate: Gate, log: Log): () => void {
  let after = gate.history.mark();
  return () => {
    const { events } = gate.history.read({ after, limit: -1 });
    after += events.length;
    // A log is often kept where others read it.
    for (const event of eventsFor({ seesPersonal: false }, events))
      if (!["proposed", "revised", "explained", "conflict"].includes(event.event))
        log.info(historyLine(gate.config, event));
  };
}

/** The channels count too, since one that comes back has missed its redraws. */
function shownOnCards({ approvers, http, platforms, projects, stores, timezone }: Config): string {
  const policies = stores.map(({ name, dir, rules, alsoUnder, ttlMs }) => [name, dir, rules, alsoUnder, ttlMs]);
  const owners = http?.agents.map(({ name, owners }) => [name, owners]);
  return JSON.stringify([approvers, owners, platforms, projects, policies, timezone]);
}

/** Resolves at SIGTERM or Ctrl-C. Work under way still runs to the end of its transaction. */
export function untilSignalled(): Promise<void> {
  return new Promise((resolve) => {
    for (const signal of ["SIGTERM", "SIGINT"]) process.on(signal, () => resolve());
  });
}

/**
 * Gives the fault once the ledger has been deleted or replaced. A gateway that went on would decide from a file that
 * nobody can read.
 */
export function untilLedgerIsGone(gate: Gate): Promise<unknown> {
  return new Promise((resolve) => {
    const look = () => {
      try {
        gate.requireLedger();
      } catch (error) {
        resolve(error);
      }
    };
    setInterval(look, 1000).unref();
  });
}

/** An SDK is loaded only if its platform is configured. */
export async function destinationsFor(platforms: Platforms): Promise<Destination[]> {
  const destinations: Destination[] = [];
  for (const { name, createAdapter } of PLATFORMS) {
    const settings = platforms[name];
    if (settings) destinations.push({ adapter: await createAdapter(settings), channels: settings.channels });
  }
  return destinations;
}

export async function terminalDestination(
  io: Io,
  onRest?: (progress: { asked: number; ended: boolean }) => void,
): Promise<Destination> {
  const { createTerminalAdapter, TERMINAL_CHANNEL } = await import("../../adapters/terminal/adapter.js");
  const adapter = createTerminalAdapter({ input: io.stdin, output: io.stdout, ...(onRest && { onRest }) });
  return { adapter, channels: [{ id: TERMINAL_CHANNEL }], local: true };
}

/** JSON lines for a supervisor, plain lines for a person. No token gets through, whoever logs it. */
export function createLog(tokens: Iterable<string>, screen: Screen): Log {
  const scrubbed = (message: string) =>
    revealLines(maskSecrets([...tokens].reduce((text, token) => text.replaceAll(token, "[token]"), message)));
  const forPerson = (line: string) => {
    const { level, msg } = JSON.parse(line);
    return `${level === "info" ? "" : `${level === "warn" ? "Warning" : "Error"}: `}${msg}\n`;
  };
  const logger = pino(
    { base: null, timestamp: pino.stdTimeFunctions.isoTime, formatters: { level: (level) => ({ level }) } },
    { write: (line) => void screen.write(screen.isTTY ? forPerson(line) : line) },
  );
  const at = (level: keyof Log) => (message: string) => logger[level]("%s", scrubbed(message));
  return { info: at("info"), warn: at("warn"), error: at("error") };
}
