import { setImmediate as nextTurn } from "node:timers/promises";
import { Refusal } from "../../base/refusal.js";
import { ConfigError } from "../../config/error.js";
import { configReloader } from "../../config/reload.js";
import { catchUp, closeGate, type Gate, openGate } from "../../gate/index.js";
import { configLoader, loadConfig } from "../../load-config.js";
import { toolsOn } from "./calls.js";
import type { CallTool } from "./tools.js";

interface Options {
  config?: string | undefined;
  store?: string | undefined;
}

/**
 * The tools on the local config. A session outlives edits of the config, and may be older than the file itself,
 * so every call reads it anew.
 */
export async function openLocalTools(options: Options, warn: (message: string) => void) {
  let gate = await openGate(loadConfig(options.config), warn);
  const first = gate.store(options.store);
  if (first instanceof Refusal) {
    await closeGate(gate);
    throw new ConfigError(first.error);
  }
  let calls: Promise<unknown> = Promise.resolve();
  let background: Promise<void> = Promise.resolve();

  const reload = configReloader(configLoader, gate.config, { given: options.config });

  async function followConfig(): Promise<void> {
    const reading = await reload();
    if ("problem" in reading) {
      const remedy = "Ask the user to mend it, then call again.";
      throw new ConfigError(`Nothing was done, since skillgate's config cannot be read. ${remedy} ${reading.problem}`);
    }
    const { config } = reading;
    if (config === gate.config) return gate.requireLedger();
    if (config.stateDir === gate.config.stateDir) return gate.reconfigure(config);
    const previous = gate;
    gate = await openGate(config, warn);
    background = background.then(() => closeGate(previous));
  }

  function catchUpSoon(current: Gate): void {
    background = background.then(() => nextTurn()).then(() => catchUp(current));
  }

  // One at a time, so that no call has its gate replaced under it.
  const call: CallTool = (name, input) => {
    const result = calls.then(async () => {
      await followConfig();
      const store = gate.store(options.store);
      if (store instanceof Refusal) throw new ConfigError(store.error);
      try {
        return await toolsOn(gate, { origin: "mcp", store: store.name, seesOnlyItsOwn: false })(name, input);
      } finally {
        if (name === "skill_propose" || name === "skill_install") catchUpSoon(gate);
      }
    });
    calls = result.catch(() => {});
    return result;
  };

  async function close(): Promise<void> {
    await calls;
    await background;
    await closeGate(gate);
  }

  return { call, close };
}
