import { existsSync, readFileSync, readlinkSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, dirname, isAbsolute, join, parse, resolve, sep } from "node:path";
import { ConfigDocument, defaultConfigFile, expandHome, locateConfig } from "../config/document.js";
import { configuredPath, DEFAULT_STORE, defaultSkillsDir, defaultStateDir, secretsFileOf } from "../config/folders.js";
import { pathWithin, resolveLinks } from "../skills/paths.js";
import { entryAt } from "../skills/read.js";
import { decodeText } from "../skills/text.js";

export interface StoreFolder {
  /** A guess when the config is broken. */
  name: string;
  dir: string;
}

export interface Landing {
  store: StoreFolder;
  /** Within the store, with "/" between segments; "" is the store's own folder. */
  path: string;
}

interface Folders {
  stores: StoreFolder[];
  state: string[];
  pending: string[];
}

/** A key that holds a folder, the key of the section that it is in, and its value. */
type Setting = { key: string; section: string; value: string };

const MOST_LINKS = 40;
const FOLDER_KEY = /^(?:state_|pending_)?dir$/;
const FOLDER_LINE = /\b((?:state_|pending_)?dir)["']?[ \t]*:(?=[ \t]*(.*)(?:\s*\n([ \t]*)\S)?)/g;

/**
 * Where the stores and skillgate's own files are. It never throws: a broken config gives a best guess.
 * A hook asks on every tool call, so the YAML parser is loaded only for a path that a glance cannot rule out.
 */
export class GatedPaths {
  /** Undefined when there is none. */
  readonly configFile: string | undefined;
  readonly #glance: Folders;
  readonly #isGlanceEnough: boolean;
  #parsed: Folders | undefined;

  /** `config` is the value of `--config`. */
  constructor(config?: string) {
    this.configFile = attempt(() => locateConfig(config), defaultConfigFile());
    const { settings, isComplete } = glanceAt(this.configFile);
    this.#glance = this.#foldersOf(settings, { withDefaults: true });
    this.#isGlanceEnough = isComplete;
  }

  get stores(): StoreFolder[] {
    return this.#folders().stores;
  }

  /** The store that a write to this path lands in, or passes through on its way along a link. */
  storeOf(path: string, cwd: string): Landing | undefined {
    const stops = stopsOf(path, cwd);
    return this.#ask(({ stores }) => landingIn(stores, stops));
  }

  /** Names what of skillgate's own this path is. With `orAbove`, a folder that holds such a file counts too. */
  ownFileAt(path: string, cwd: string, { orAbove = false } = {}): string | undefined {
    const stops = stopsOf(path, cwd);
    const config = this.configFile ?? defaultConfigFile();
    const isHit = (own: string) =>
      stopsOf(own, cwd).some((place) => stops.some((stop) => holds(place, stop) || (orAbove && holds(stop, place))));
    if (isHit(config)) return "config";
    if (isHit(secretsFileOf(config))) return "secrets file";
    return this.#ask(({ state, pending }) => {
      if (state.some(isHit)) return "state folder";
      return pending.some(isHit) ? "view of the waiting changes" : undefined;
    });
  }

  #ask<Found>(find: (folders: Folders) => Found | undefined): Found | undefined {
    return this.#isGlanceEnough && find(this.#glance) === undefined ? undefined : find(this.#folders());
  }

  #folders(): Folders {
    if (this.#parsed) return this.#parsed;
    const file = this.configFile;
    const parse = (path: string) => new ConfigDocument(createRequire(import.meta.url)("yaml"), path);
    const document = file === undefined ? undefined : attempt(() => parse(file), undefined);
    this.#parsed =
      document && !document.syntaxError
        ? this.#foldersOf(settingsIn(document.values, ""), { withDefaults: false })
        : this.#glance;
    return this.#parsed;
  }

  #foldersOf(settings: Setting[], { withDefaults }: { withDefaults: boolean }): Folders {
    const placed = (key: string) =>
      settings
        .filter((setting) => setting.key === key)
        .map(({ section, value }) => ({
          name: section === "skills" ? DEFAULT_STORE : section,
          dir: configuredPath(this.configFile ?? "", value),
        }));
    const stores = placed("dir");
    if (withDefaults || !stores.some(({ name }) => name === DEFAULT_STORE)) {
      stores.push({ name: DEFAULT_STORE, dir: defaultSkillsDir() });
    }
    const state = placed("state_dir").map(({ dir }) => dir);
    if (withDefaults || state.length === 0) state.push(defaultStateDir());
    const pending = [...placed("pending_dir").map(({ dir }) => dir), ...stores.map(({ dir }) => join(dir, ".pending"))];
    return { stores, state, pending };
  }
}

/** As `GatedPaths.storeOf`, for folders that no config names. */
export function landingAmong(stores: StoreFolder[], path: string, cwd: string): Landing | undefined {
  return landingIn(stores, stopsOf(path, cwd));
}

function landingIn(stores: StoreFolder[], stops: string[]): Landing | undefined {
  const roots = stores.map((store) => ({ store, root: real(store.dir) }));
  for (const stop of stops) {
    for (const { store, root } of roots) {
      const path = pathWithin(root, stop);
      if (path !== undefined) return { store, path };
    }
  }
  return undefined;
}

/** Under any section, so that a store is still known when its section's name is mistyped. */
function settingsIn(values: unknown, section: string): Setting[] {
  if (typeof values !== "object" || values === null) return [];
  return Object.entries(values).flatMap(([key, value]) =>
    FOLDER_KEY.test(key) && typeof value === "string" ? [{ key, section, value }] : settingsIn(value, key),
  );
}

/** Every value that a folder's key could have. `isComplete` is false where only a parser can tell. */
function glanceAt(file: string | undefined): { settings: Setting[]; isComplete: boolean } {
  const stored = file === undefined ? "" : attempt(() => decodeText(readFileSync(file)) ?? "", "");
  const text = stored.replaceAll("\r", "").replace(/^[ \t]*#.*/gm, "");
  const settings: Setting[] = [];
  let isComplete = !/^\s*\? |\\[xuU]/m.test(text);
  for (const { 1: key = "", 2: rest = "", 3: nextIndent = "", index } of text.matchAll(FOLDER_LINE)) {
    const before = text.slice(text.lastIndexOf("\n", index) + 1, index);
    const isContinued = nextIndent.length > before.length || (before.includes("{") && !/[,}]/.test(rest));
    const [, , inQuotes] = /^(["'])([^"'\\]*)\1(?!')/.exec(rest) ?? [];
    const bare = rest.replace(/(?:^|\s)#.*/, "").trim();
    if (isContinued || (inQuotes === undefined && !/^[^"'*&!|>]/.test(bare))) isComplete = false;
    // Within braces a comma ends the value; elsewhere it is part of it.
    const upToComma = /^(?:\$\{\w+\}|[^,}])*/.exec(bare)?.[0] ?? "";
    for (const typed of new Set(inQuotes === undefined ? [bare, upToComma] : [inQuotes])) {
      const value = typed
        .replace(/^["']/, "")
        .trim()
        .replace(/\$\{(\w+)\}/g, (variable, name: string) => process.env[name] || variable);
      if (value) settings.push({ key, section: basename(value), value });
    }
  }
  return { settings, isComplete };
}

/** Where a path ends, then its spelling at each link on the way there. A link that leads nowhere yet is followed too. */
function stopsOf(given: string, cwd: string): string[] {
  const typed = expandHome(given);
  const whole = isAbsolute(typed) ? typed : `${resolve(cwd)}${sep}${typed}`;
  // After a link, ".." means one folder to a host that tidies the path first, and another to the system.
  return [...new Set([resolve(whole), whole])].flatMap((path) => {
    const stops: string[] = [];
    const segmentsOf = (text: string) => text.slice(parse(text).root.length).split(sep === "/" ? "/" : /[\\/]/);
    let at = parse(path).root;
    let rest = segmentsOf(path);
    for (let name = rest.shift(); name !== undefined; name = rest.shift()) {
      const next = join(at, name);
      const target = stops.length < MOST_LINKS ? linkTarget(next) : undefined;
      if (target === undefined) at = next;
      else {
        stops.unshift(join(real(at), name, rest.join(sep)));
        at = parse(target).root || at;
        rest = [...segmentsOf(target), ...rest];
      }
    }
    return [real(at), ...stops];
  });
}

// This and `real` look before they ask, since a hook cannot afford dozens of thrown errors.
function linkTarget(path: string): string | undefined {
  return attempt(() => (entryAt(path)?.isSymbolicLink() ? readlinkSync(path) : undefined), undefined);
}

function holds(folder: string, path: string): boolean {
  return pathWithin(folder, path) !== undefined;
}

/** Also settles the letter case, where the file system ignores it. */
function real(path: string): string {
  if (!existsSync(path) && dirname(path) !== path) return join(real(dirname(path)), basename(path));
  return attempt(() => resolveLinks(path), path);
}

function attempt<Value>(get: () => Value, otherwise: Value): Value {
  try {
    return get();
  } catch {
    return otherwise;
  }
}
