import { existsSync } from "node:fs";
import { join } from "node:path";
import { attempt } from "../../base/fault.js";
import type { Config } from "../../config/config.js";
import { defaultConfigFile } from "../../config/document.js";
import { defaultSkillsDir, defaultStateDir, secretsFileOf } from "../../config/folders.js";
import { ProjectFolders } from "../../config/project-folders.js";
import { type StorePath, skillStoresOf, storePathAt } from "../../config/store-lookup.js";
import { spellingsOf } from "../../skills/links.js";
import { NamedFiles } from "../../skills/named-files.js";
import { holds, parentsOf } from "../../skills/paths.js";
import { ConfigCopy, cacheDir, copiesDir, type Locations } from "./config-copy.js";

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
  ownFileAt(path: string, cwd: string, orAbove: boolean, pluginDirs?: () => string[]): string | undefined {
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
    const plugins = own("plugin", (mayBePlugin && pluginDirs?.().filter(existsSync)) || []);
    return [...this.#ownFiles, plugins].find(({ spellings, mayBeRemoved }) =>
      spellings.some((file) =>
        given.some((spelling) => holds(file, spelling) || (orAbove && !mayBeRemoved && holds(spelling, file))),
      ),
    )?.what;
  }
}

function locationsOf({ stores, projects, stateDir }: Config): Locations {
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
