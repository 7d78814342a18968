import { readFileSync } from "node:fs";
import { basename, posix } from "node:path";
import { parse, stringify } from "yaml";
import { isFolder } from "../../agents/coverage/projects.js";
import { storeCovering } from "../../agents/coverage/status.js";
import { withTilde } from "../../base/home.js";
import { decodeText } from "../../base/text.js";
import type { Config } from "../../config/config.js";
import { defaultConfigFile } from "../../config/document.js";
import { ConfigError } from "../../config/error.js";
import { DEFAULT_STORE } from "../../config/folders.js";
import type { StoreConfig } from "../../config/store.js";
import { fileStoresOf, skillStoresOf, storePathAt } from "../../config/store-lookup.js";
import { configLoader } from "../../load-config.js";
import { SKILL_FILE } from "../../skills/files.js";
import { destinationOf } from "../../skills/links.js";
import { NamedFiles } from "../../skills/named-files.js";
import { holds } from "../../skills/paths.js";
import { newFileStores, newStoreAt, pathProblem, sectionOf, storeProblem } from "./new-store.js";
import { type Value, withValue } from "./yaml-splice.js";

export interface Setting {
  path: string[];
  value: Value;
}

const confirming = (...section: string[]): Setting => ({ path: [...section, "evolution_mode"], value: "confirm" });

/** What the config lacks for changes in this folder to wait. A store on `auto` that holds it gets `confirm`. */
export function gatingStore(config: Config, dir: string): Setting[] | ConfigError {
  const holder = skillStoresOf(config).find((store) => holds(destinationOf(store.dir), destinationOf(dir)));
  const problem = holder
    ? pathProblem(dir)
    : storeProblem(dir, skillStoresOf(config), [config.file ?? defaultConfigFile(), config.stateDir]);
  if (problem) return new ConfigError(problem);
  if (!holder && storePathAt(config, destinationOf(dir))) return gatingProjects(config, dir);
  if (holder) {
    const section = holder.name === DEFAULT_STORE && !namesDefault(config) ? ["skills"] : ["stores", holder.name];
    return holder.mode === "auto" ? [...startOf(config), confirming(...section)] : [];
  }
  const { name, isHermes } = newStoreAt(dir, config.stores);
  const value = { dir: withTilde(dir), ...(isHermes && { host: "hermes" }), evolution_mode: "confirm" };
  return [...startOf(config), { path: ["stores", name], value }];
}

/** What the config lacks for changes to the files that fit these paths and globs to wait. */
export function gatingFiles(config: Config, patterns: string[]): Setting[] | ConfigError {
  const { stores, projects } = config;
  const fileStores = fileStoresOf(config);
  const settings: Setting[] = [];
  const used = new Set<StoreConfig>();
  const homeless: string[] = [];
  for (const pattern of new Set(patterns)) {
    const holder = storeCovering(config, pattern);
    const problem = fileProblem(pattern, holder && skillStoresOf(config).includes(holder) ? holder : undefined);
    if (problem) return new ConfigError(problem);
    // No two stores may name one file, so a wider glob joins the store that has the narrower one.
    const wider = new NamedFiles("/", [pattern]);
    const store = holder ?? fileStores.find(({ files }) => files?.some((each) => wider.covers(each)));
    if (store) used.add(store);
    else homeless.push(pattern);
    if (store && !holder) settings.push({ path: ["stores", store.name, "files"], value: [withTilde(pattern)] });
  }
  for (const store of newFileStores(homeless, stores)) {
    const [first = ""] = store.files;
    const usualName = newFileStores([first], [])[0]?.name;
    const earlier = fileStores.find(({ name }) => name === usualName);
    if (earlier) used.add(earlier);
    settings.push(
      earlier
        ? { path: ["stores", earlier.name, "files"], value: store.files.map(withTilde) }
        : { path: ["stores", store.name], value: sectionOf(store) },
    );
  }
  const onAuto = [...used].filter(({ mode }) => mode === "auto");
  return [
    ...startOf(config),
    ...settings,
    ...onAuto.map((store) =>
      store === projects?.settings ? confirming("projects") : confirming("stores", store.name),
    ),
  ];
}

function fileProblem(pattern: string, skillsStore: StoreConfig | undefined): string | undefined {
  if (pattern.includes("${"))
    return `The config would read \${…} in ${pattern} as a variable. Give the file's own path.`;
  if (skillsStore) return `${pattern} lies in the store of skills "${skillsStore.name}", whose mode holds for it.`;
  return basename(pattern) === SKILL_FILE
    ? `${pattern} is part of a skill. Give the folder that holds the skills.`
    : undefined;
}

/** What the config lacks for changes in the repositories beneath this folder to wait. `files` start at a repository. */
export function gatingProjects(config: Config, dir: string, files: string[] = []): Setting[] | ConfigError {
  const problem = pathProblem(dir) ?? (isFolder(dir) ? undefined : `${dir} does not exist. Check the path.`);
  if (problem) return new ConfigError(problem);
  const { projects } = config;
  const isListed = projects?.under.some((folder) => holds(destinationOf(folder), destinationOf(dir)));
  const unlisted = [...new Set(files)].filter((file) => !projects?.files?.includes(posix.join("/", file)));
  return [
    ...startOf(config),
    ...(isListed ? [] : [{ path: ["projects", "under"], value: [withTilde(dir)] }]),
    ...(unlisted.length > 0 ? [{ path: ["projects", "files"], value: unlisted }] : []),
    ...((projects?.settings.mode ?? "auto") === "auto" ? [confirming("projects")] : []),
  ];
}

export function withSettings(file: string, text: string, settings: Setting[]): string {
  const edited = settings.reduce((before, { path, value }) => {
    const after = withValue(before, path, value);
    if (after !== undefined) return after;
    const lines = stringify(path.reduceRight<Value>((inner, key) => ({ [key]: inner }), value)).trimEnd();
    throw new ConfigError(
      `${file} is laid out in a way that this command cannot edit safely. Add this by hand:\n${lines}`,
    );
  }, text);
  try {
    configLoader.loadText(file, edited);
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error;
    throw new ConfigError(`Nothing was changed, because the config would not load with this edit. ${error.message}`);
  }
  return edited;
}

/** An agent started from the desktop may not have XDG_STATE_HOME, so a new config names the ledger's folder. */
function startOf({ file, stateDir }: Config): Setting[] {
  return file ? [] : [{ path: ["state_dir"], value: withTilde(stateDir) }];
}

/** The default store may be written under `stores` as well as under `skills`. */
function namesDefault({ file }: Config): boolean {
  return file !== undefined && parse(decodeText(readFileSync(file)) ?? "")?.stores?.[DEFAULT_STORE] !== undefined;
}
