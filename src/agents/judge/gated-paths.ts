import { basename, join } from "node:path";
import { parseDocument } from "yaml";
import { attempt } from "../../base/fault.js";
import type { Config } from "../../config/config.js";
import { configuredPath, defaultSkillsDir, defaultStateDir } from "../../config/folders.js";
import { loadConfig } from "../../config/load.js";
import { hosts } from "../hosts/index.js";
import { ConfigCopy, type Locations } from "./config-copy.js";
import { PathLookup } from "./path-lookup.js";

const LONGEST_GUESSED_TEXT = 256 * 1024;

/** The lookup for the config as it is now, which also renews the hooks' copy. A broken config gives a best guess. */
export class GatedPaths extends PathLookup {
  /** `config` is the value of `--config`. */
  constructor(config?: string) {
    const copy = new ConfigCopy(config);
    const loaded = attempt(() => locationsOf(loadConfig(config)), undefined);
    if (loaded) copy.keep(loaded);
    super(copy.configFile, loaded ?? guessedLocations(copy));
  }
}

function locationsOf({ stores, projects, stateDir }: Config): Locations {
  const views = [...stores, ...(projects ? [projects.settings] : [])].map(({ pendingDir }) => pendingDir);
  return { stores, projects, stateDirs: [stateDir], pendingDirs: withUsualViews(views, stores) };
}

/** All that the config named when it last loaded, all that it still seems to name, and the defaults. */
function guessedLocations(copy: ConfigCopy): Locations {
  const last = copy.read()?.locations;
  const text = (copy.configText ?? "").slice(0, LONGEST_GUESSED_TEXT);
  // An error can garble the keys around it, which still parse one line at a time.
  const pieces = [text, ...text.split("\n").filter((line) => line.includes("dir"))];
  const values = pieces.map((piece) => attempt(() => parseDocument(piece, { logLevel: "silent" }).toJS(), undefined));
  const named = (key: string) =>
    valuesOf(key, values)
      .map((value) => value.replace(/\$\{(\w+)\}/g, (typed, name: string) => process.env[name] || typed))
      .map((value) => configuredPath(copy.configFile ?? "", value));

  const guessed = [...named("dir"), defaultSkillsDir()].map((dir) => ({ name: basename(dir), dir }));
  const stores = [...(last?.stores ?? []), ...guessed];
  return {
    stores: [...stores, { name: "files", dir: join(defaultStateDir(), "files"), files: named("files") }],
    projects: {
      files: last?.projects?.files,
      under: [...(last?.projects?.under ?? []), ...(text.includes("projects") ? ["/"] : [])],
      skillsDirs: hosts().flatMap((host) => host.projectSkillsDirs),
    },
    stateDirs: [...(last?.stateDirs ?? []), ...named("state_dir"), defaultStateDir()],
    pendingDirs: withUsualViews([...(last?.pendingDirs ?? []), ...named("pending_dir")], stores),
  };
}

/** Under any section, so that a store is still known when its section's name is mistyped. */
function valuesOf(key: string, value: unknown, seen = new Set<unknown>()): string[] {
  // Through an alias, a section can hold itself.
  if (typeof value !== "object" || value === null || seen.has(value)) return [];
  seen.add(value);
  return Object.entries(value).flatMap(([name, inner]) =>
    name === key
      ? [inner].flat().filter((each) => typeof each === "string" && each !== "")
      : valuesOf(key, inner, seen),
  );
}

function withUsualViews(views: string[], stores: Locations["stores"]): string[] {
  return [...new Set([...views, ...stores.map(({ dir }) => join(dir, ".pending"))])];
}
