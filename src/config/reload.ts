import { statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../base/fault.js";
import { type Config, requireVariables } from "./config.js";
import { locateConfig } from "./document.js";
import { secretsFileOf } from "./folders.js";
import { loadConfig, readableValues } from "./load.js";

/** The config, or why it is rejected and what can be read of it all the same. */
export type Reading = { config: Config } | { problem: string; values: Record<string, unknown> | undefined };

/** An editor empties a file before it fills it, and half a config could mean auto. */
const SETTLED_MS = 200;

/**
 * Returns a function that gives the config as it is now. Its answer is the same object for as long as nothing changes.
 * `given` is the file that was asked for, if any: without one, a config that is made later is found too.
 */
export function configReloader(first: Config, { given = first.file, secrets = false } = {}): () => Promise<Reading> {
  let last: Reading = { config: first };
  // A pipe has nothing more to give, and an empty config would mean auto.
  if (first.file && statSync(first.file, { throwIfNoEntry: false })?.isFile() === false) return async () => last;
  let file = first.file;
  // Unknown at first, since the file may have been edited while the program was starting.
  let known: string | undefined;

  function look(): string {
    // A config that has gone is a problem, and no return to the defaults.
    file = locateConfig(given) ?? file;
    return file ? [file, ...(secrets ? [secretsFileOf(file)] : [])].map(stampOf).join() : "";
  }

  function read(): Reading {
    try {
      const config = loadConfig(file, { secrets });
      if (secrets) requireVariables(config);
      return { config };
    } catch (error) {
      return { problem: messageOf(error), values: file ? readableValues(file, { secrets }) : undefined };
    }
  }

  const isAsBefore = (reading: Reading) => JSON.stringify(reading) === JSON.stringify(last);

  return async () => {
    let stamp = look();
    // A problem can be mended outside the file, as by removing a link between two stores.
    if (stamp === known && "config" in last) return last;
    if (!isAsBefore(read())) {
      for (let before: string | undefined; before !== stamp; [before, stamp] = [stamp, look()]) await sleep(SETTLED_MS);
      const reading = read();
      if (!isAsBefore(reading)) last = reading;
    }
    known = stamp;
    return last;
  };
}

function stampOf(file: string): string {
  try {
    const { ino, size, ctimeMs } = statSync(file);
    return `${ino}:${size}:${ctimeMs}`;
  } catch {
    return "gone";
  }
}
