import { mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { attempt } from "../../base/fault.js";
import { decodeText } from "../../base/text.js";
import { defaultConfigFile, locateConfig, xdgFolder } from "../../config/document.js";
import { defaultSkillsDir, defaultStateDir } from "../../config/folders.js";
import type { StoreLayout } from "../../config/store-lookup.js";

/** What of the resolved config says which paths are gated. It holds no secret, and no link in it has been followed. */
export interface Locations extends StoreLayout {
  stateDirs: string[];
  pendingDirs: string[];
}

/** Raise it when `Locations` changes its shape. */
const FORMAT = 3;

/**
 * Loading the config takes several times as long as starting Node, and a hook runs on every tool call. So its locations
 * are kept in the user's cache, with a digest of all that they were resolved from: the config's text and its variables.
 */
export class ConfigCopy {
  /** Undefined when there is none. */
  readonly configFile: string | undefined;
  readonly #file: string;
  readonly #digest: string;

  /** `config` is the value of `--config`. */
  constructor(config: string | undefined) {
    const file = attempt(() => locateConfig(config), defaultConfigFile());
    const text = file === undefined ? "" : attempt(() => decodeText(readFileSync(file)), undefined);
    const variables = [...(text ?? "").matchAll(/\$\{(\w+)\}/g)].map(([, name = ""]) => process.env[name]);
    this.configFile = file;
    this.#file = join(copiesDir(), `${digestOf(file)}.json`);
    // Another version of skillgate may resolve the same config otherwise.
    const installedAt = attempt(() => statSync(process.argv[1] ?? "").ctimeMs, 0);
    this.#digest = digestOf([installedAt, file, text, variables, homedir(), defaultSkillsDir(), defaultStateDir()]);
  }

  /** What was last kept, and whether it still holds. */
  read(): { locations: Locations; isCurrent: boolean } | undefined {
    const kept = attempt(() => JSON.parse(readFileSync(this.#file, "utf8")), undefined);
    return kept?.format === FORMAT ? { locations: kept.locations, isCurrent: kept.digest === this.#digest } : undefined;
  }

  /** Saves locations that were loaded after the constructor read the config. If that fails, hooks are only slower. */
  keep(locations: Locations): void {
    const wasEditedMeanwhile = new ConfigCopy(this.configFile).#digest !== this.#digest;
    if (wasEditedMeanwhile || this.read()?.isCurrent) return;
    const temporary = `${this.#file}.${process.pid}`;
    attempt(() => {
      mkdirSync(copiesDir(), { recursive: true, mode: 0o700 });
      writeFileSync(temporary, JSON.stringify({ format: FORMAT, digest: this.#digest, locations }), { mode: 0o600 });
      renameSync(temporary, this.#file);
    }, undefined);
  }
}

export function cacheDir(): string {
  return join(xdgFolder("XDG_CACHE_HOME", ".cache"), "skillgate");
}

export function copiesDir(): string {
  return join(cacheDir(), "configs");
}

/** Two 32-bit multiplicative hashes. They only have to notice an edit, and node:crypto is slow to load. */
function digestOf(value: unknown): string {
  const text = JSON.stringify([value]);
  let first = 0x811c9dc5;
  let second = text.length;
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    first = Math.imul(first ^ code, 0x01000193);
    second = Math.imul(second ^ (second >>> 15) ^ code, 0x85ebca6b);
  }
  return [first, second].map((half) => (half >>> 0).toString(16).padStart(8, "0")).join("");
}
