import { basename, posix } from "node:path";
import { editSettings } from "../../agents/connect/edit-settings.js";
import { readSettings } from "../../agents/connect/settings-files.js";
import { isFolder } from "../../agents/coverage/projects.js";
import { storeCovering } from "../../agents/coverage/status.js";
import type { SettingsEdit } from "../../agents/hosts/connector.js";
import { shellWord } from "../../agents/shell/syntax.js";
import { withTilde } from "../../base/home.js";
import { valueAt } from "../../base/values.js";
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
import { commandLine, ownerOfFolder } from "./agents.js";
import { typedPath } from "./files.js";
import {
  freeName,
  INSTRUCTIONS_STORE,
  labelForFiles,
  labelForSkills,
  pathProblem,
  storeProblem,
  usualKindOf,
} from "./new-store.js";

/** A folder of skills, single files, or the repositories `under` a folder, in each of which `files` then start. */
export type Gated = { dir: string } | { under?: string | undefined; files: string[] };

/** What the config lacks for changes there to wait. A store on `auto` that holds them gets `confirm`. */
export function settingsFor(config: Config, gated: Gated): SettingsEdit[] | ConfigError {
  const edits =
    "dir" in gated
      ? forSkills(config, gated.dir)
      : gated.under
        ? forProjects(config, gated.under, gated.files)
        : forFiles(config, gated.files);
  if (typeof edits === "string") return new ConfigError(edits);
  return config.file ? edits : [stateDirSetting(config.stateDir), ...edits];
}

/** The command that makes those settings. */
export function storeAddLine({ file }: Config, gated: Gated): string {
  const words =
    "dir" in gated
      ? [typedPath(gated.dir)]
      : gated.under
        ? ["--projects", typedPath(gated.under), ...gated.files.map(shellWord)]
        : gated.files.map(typedPath);
  return commandLine(`store add ${words.join(" ")}`, file);
}

/** The edited text, and the config that it makes. */
export function withSettings(file: string, before: string, edits: SettingsEdit[]): { text: string; config: Config } {
  const text = editSettings(file, before, "yaml", edits);
  try {
    return { text, config: configLoader.loadText(file, text) };
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error;
    throw new ConfigError(`Nothing was changed, because the config would not load with this edit. ${error.message}`);
  }
}

/** An agent started from the desktop may not have XDG_STATE_HOME, so a new config names the ledger's folder. */
export function stateDirSetting(stateDir: string): SettingsEdit {
  return { path: ["state_dir"], set: withTilde(stateDir), comment: "Holds the ledger." };
}

export function skillsSection(dir: string): object {
  const host = ownerOfFolder(dir)?.storeFormat;
  return { dir: withTilde(dir), ...(host && { host }), evolution_mode: "confirm" };
}

type EditsOrProblem = SettingsEdit[] | string;

function forSkills(config: Config, dir: string): EditsOrProblem {
  const stores = skillStoresOf(config);
  const holder = stores.find((store) => holds(destinationOf(store.dir), destinationOf(dir)));
  if (holder) return pathProblem(dir) ?? confirming(config, holder);
  const others = stores.map((store) => store.dir);
  const problem = storeProblem(dir, others, [config.file ?? defaultConfigFile(), config.stateDir]);
  if (problem) return problem;
  if (storePathAt(config, destinationOf(dir))) return forProjects(config, dir, []);
  return [{ path: ["stores", freeName(labelForSkills(dir), config.stores)], set: skillsSection(dir) }];
}

function forFiles(config: Config, patterns: string[]): EditsOrProblem {
  const edits: SettingsEdit[] = [];
  const used = new Set<StoreConfig>();
  const newStores = new Map<string, string[]>();
  for (const pattern of new Set(patterns)) {
    const holder = storeCovering(config, pattern);
    const problem = fileProblem(
      pattern,
      skillStoresOf(config).find((store) => store === holder),
    );
    if (problem) return problem;
    const label = labelForFiles(pattern);
    // No two stores may name one file, so a wider glob joins the store that has the narrower one.
    const wider = new NamedFiles("/", [pattern]);
    const store =
      holder ??
      fileStoresOf(config).find(({ files }) => files?.some((each) => wider.covers(each))) ??
      fileStoresOf(config).find(({ name }) => name === freeName(label, []));
    if (store) used.add(store);
    else newStores.set(label, [...(newStores.get(label) ?? []), pattern]);
    if (store && !holder) edits.push(adding(["stores", store.name, "files"], withTilde(pattern)));
  }
  return [
    ...edits,
    ...[...newStores].map(([label, files]) => newFileStore(config, label, files)),
    ...[...used].flatMap((store) => confirming(config, store)),
  ];
}

/** Memory changes are many and small, so plain additions are told of once a day. */
function newFileStore({ stores }: Config, label: string, files: string[]): SettingsEdit {
  const path = ["stores", freeName(label, stores)];
  const section = { files: files.map(withTilde), evolution_mode: "confirm" };
  if (label === INSTRUCTIONS_STORE) return { path, set: section };
  const quiet = { rules: [{ additions_only: true, mode: "auto" }], notify_applied: "daily" };
  const hasQueue = files.some((file) => usualKindOf(file).madeOf === "entries");
  return { path, set: { ...section, ...quiet, ...(hasQueue && { hermes_queue: true }) } };
}

function fileProblem(pattern: string, skillsStore: StoreConfig | undefined): string | undefined {
  if (pattern.includes("${"))
    return `The config would read \${…} in ${pattern} as a variable. Give the file's own path.`;
  if (skillsStore) return `${pattern} lies in the store of skills "${skillsStore.name}", whose mode holds for it.`;
  return basename(pattern) === SKILL_FILE
    ? `${pattern} is part of a skill. Give the folder that holds the skills.`
    : undefined;
}

function forProjects({ projects }: Config, dir: string, files: string[]): EditsOrProblem {
  const problem = pathProblem(dir) ?? (isFolder(dir) ? undefined : `${dir} does not exist. Check the path.`);
  if (problem) return problem;
  const isListed = projects?.under.some((folder) => holds(destinationOf(folder), destinationOf(dir)));
  const unlisted = [...new Set(files)].filter((file) => !projects?.files?.includes(posix.join("/", file)));
  return [
    ...(isListed ? [] : [adding(["projects", "under"], withTilde(dir))]),
    ...unlisted.map((file) => adding(["projects", "files"], file)),
    ...((projects?.settings.mode ?? "auto") === "auto"
      ? [{ path: ["projects", "evolution_mode"], set: "confirm" }]
      : []),
  ];
}

function adding(path: string[], add: string): SettingsEdit {
  return { path, add, mayBeSingle: true };
}

function confirming(config: Config, store: StoreConfig): SettingsEdit[] {
  return store.mode === "auto" ? [{ path: [...sectionKeysOf(config, store), "evolution_mode"], set: "confirm" }] : [];
}

/** The default store may be written under `stores` as well as under `skills`. */
function sectionKeysOf({ file, projects }: Config, store: StoreConfig): string[] {
  if (store === projects?.settings) return ["projects"];
  const isNamed = store.name !== DEFAULT_STORE || (file && valueAt(readSettings(file, "yaml"), "stores", store.name));
  return isNamed ? ["stores", store.name] : ["skills"];
}
