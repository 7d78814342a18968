import { existsSync, mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { attempt } from "../../base/fault.js";
import { decodeText } from "../../base/text.js";
import type { Config } from "../../config/config.js";
import { defaultConfigFile, locateConfig, xdgFolder } from "../../config/document.js";
import { defaultStateDir, secretsFileOf } from "../../config/folders.js";
import { ProjectFolders } from "../../config/project-folders.js";
import type { StoreLayout } from "../../config/store-lookup.js";
import { type StorePath, skillStoresOf, storePathAt } from "../../config/store-lookup.js";
import { spellingsOf } from "../../skills/links.js";
import { NamedFiles } from "../../skills/named-files.js";
import { holds, parentsOf } from "../../skills/paths.js";
import { defaultSkillsDir } from "../hosts/index.js";

/**
 * Tells whether a path is in a store, or is one of skillgate's own files. It serves one call, and looks for links once.
 */
export class GatedPaths {
  readonly #configFile: string;
  readonly #locations: Locations;
  #ownFiles: { what: string; spellings: string[]; mayBeRemoved: boolean }[] | undefined;

  /** By the copy of the config, if that still holds. `config` is the value of `--config`. */
  static fromCopy(config: string | undefined): GatedPaths | undefined {
    const copy = new ConfigCopy(config);
    const kept = copy.read();
    return kept?.isCurrent ? new GatedPaths(copy.configFile, kept.locations) : undefined;
  }

  /** By the config as it is now, which renews the copy. For a broken one, by the last copy and the defaults. */
  static fromConfig(config: string | undefined, load: (config: string | undefined) => Config): GatedPaths {
    const copy = new ConfigCopy(config);
    const loaded = attempt(() => locationsOf(load(config)), undefined);
    if (loaded) copy.keep(loaded);
    return new GatedPaths(copy.configFile, loaded ?? withDefaults(copy.read()?.locations));
  }

  constructor(configFile: string | undefined, locations: Locations) {
    this.#configFile = configFile ?? defaultConfigFile();
    this.#locations = { ...locations, links: new Map() };
  }

  storeOf(path: string, cwd: string): StorePath | undefined {
    return storePathAt(this.#locations, path, cwd);
  }

  /**
   * The stores of skills and the gated single files in a folder: the user's, and those of a project at `cwd` or above
   * it.
   */
  within(folder: string, cwd: string): string[] {
    const { stores, projects, links } = this.#locations;
    const spellings = spellingsOf(folder, cwd);
    const known = projects && new ProjectFolders(projects);
    const roots = [...new Set([cwd, ...spellings.flatMap(parentsOf)])].filter(
      (dir) => known?.nameOf(dir) !== undefined,
    );
    const filesFrom = (root: string, patterns: string[] = []) =>
      new NamedFiles(root, patterns, links).listIn(spellings).map((name) => join(root, name));
    const skillsDirs = [
      ...skillStoresOf({ stores }).map(({ dir }) => dir),
      ...roots.flatMap((root) => projects?.skillsDirs.map((dir) => join(root, dir)) ?? []),
    ];
    return [
      ...skillsDirs.filter((dir) => spellings.some((spelling) => holds(spelling, dir)) && existsSync(dir)),
      ...stores.flatMap(({ files }) => filesFrom("/", files)),
      ...roots.flatMap((root) => filesFrom(root, projects?.files)),
    ];
  }

  /** Names what of skillgate's own this path is. With `orAbove`, a folder that holds such a file counts too. */
  ownFileAt(path: string, cwd: string, orAbove: boolean, pluginPaths?: () => string[]): string | undefined {
    const given = spellingsOf(path, cwd);
    const own = (what: string, paths: string[], mayBeRemoved = false) => ({
      what,
      spellings: paths.flatMap((each) => spellingsOf(each, cwd)),
      mayBeRemoved,
    });
    this.#ownFiles ??= [
      own("config", [this.#configFile]),
      own("secrets file", [secretsFileOf(this.#configFile)]),
      own("state folder", this.#locations.stateDirs),
      own("view of the waiting changes", this.#locations.pendingDirs),
      own("copy of its config", [copiesDir()], true),
      own("compiled code", [cacheDir()], true),
    ];
    const mayBePlugin = orAbove || given.some((spelling) => /skillgate/i.test(spelling));
    const plugins = own("plugin", (mayBePlugin && pluginPaths?.().filter(existsSync)) || []);
    return [...this.#ownFiles, plugins].find(({ spellings, mayBeRemoved }) =>
      spellings.some((file) =>
        given.some((spelling) => holds(file, spelling) || (orAbove && !mayBeRemoved && holds(spelling, file))),
      ),
    )?.what;
  }
}

function locationsOf({ stores: own, gateway, projects, stateDir }: Config): Locations {
  const stores = gateway ? [gateway.store, ...own] : own;
  const views = [...stores, ...(projects ? [projects.settings] : [])].map(({ pendingDir }) => pendingDir);
  const pendingDirs = [...new Set([...views, ...stores.map(({ dir }) => join(dir, ".pending"))])];
  return { stores, projects, stateDirs: [stateDir], pendingDirs };
}

function withDefaults(last: Locations | undefined): Locations {
  return {
    stores: [...(last?.stores ?? []), { name: "default", dir: defaultSkillsDir() }],
    projects: last?.projects,
    stateDirs: [...(last?.stateDirs ?? []), defaultStateDir()],
    pendingDirs: last?.pendingDirs ?? [],
  };
}

/** What of the resolved config says which paths are gated. It holds no secret, and no link in it has been followed. */
interface Locations extends StoreLayout {
  stateDirs: string[];
  pendingDirs: string[];
}

/** Raise it when `Locations` changes its shape. */
const FORMAT = 3;

/**
 * Loading the config takes several times as long as starting Node, and a hook runs on every tool call. So its locations
 * are kept in the user's cache, with a digest of all that they were resolved from: the config's text and its variables.
 */
class ConfigCopy {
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
