import { mkdirSync, statSync } from "node:fs";
import { basename, dirname, posix, resolve } from "node:path";
import { editSettings } from "../../agents/connect/edit-settings.js";
import { type HostEdit, readSettings, textEdit } from "../../agents/connect/settings-files.js";
import { isSkill } from "../../agents/coverage/links.js";
import { storeCovering } from "../../agents/coverage/places.js";
import { isFolder } from "../../agents/coverage/projects.js";
import type { SettingsEdit } from "../../agents/hosts/connector.js";
import type { Host } from "../../agents/hosts/host.js";
import { hostFacts } from "../../agents/hosts/index.js";
import { diskFault } from "../../base/fault.js";
import { expandHome, withTilde } from "../../base/home.js";
import { shellWord } from "../../base/shell/syntax.js";
import { valueAt } from "../../base/values.js";
import type { Config } from "../../config/config.js";
import { overlap } from "../../config/cross-check.js";
import { defaultConfigFile } from "../../config/document.js";
import { ConfigError } from "../../config/error.js";
import { DEFAULT_STORE } from "../../config/folders.js";
import type { StoreConfig } from "../../config/store.js";
import { fileStoresOf, skillStoresOf, storePathAt } from "../../config/store-lookup.js";
import { configLoader } from "../../load-config.js";
import { SKILL_FILE } from "../../skills/files.js";
import { kindNameAt, kindOf } from "../../skills/kinds.js";
import { destinationOf } from "../../skills/links.js";
import { NamedFiles } from "../../skills/named-files.js";
import { holds } from "../../skills/paths.js";
import { unlessAbsent } from "../../skills/read.js";
import { typedPath } from "./files.js";
import { commandLine, installedHosts, ownerOfFolder } from "./installed-agents.js";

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

/** Saves a gateway in the config. Its token is for the secrets file. */
export function gatewayEdits(
  config: Config,
  { url, dir, ...rest }: { url: string; dir: string; link?: string[]; mounted?: true },
): HostEdit[] {
  const file = config.file ?? defaultConfigFile();
  const section = { path: ["gateway"], set: { url, token: "${SKILLGATE_TOKEN}", dir: withTilde(dir), ...rest } };
  const settings = config.file ? [section] : [stateDirSetting(config.stateDir), section];
  return textEdit(file, (text) => withSettings(file, text, settings).text);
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

export const INSTRUCTIONS_STORE = "instructions";

/** Why the config cannot name this folder at all. */
export function pathProblem(dir: string): string | undefined {
  if (dir.includes("${")) return `The config would read \${…} in ${dir} as a variable. Give the folder's own path.`;
  return unlessAbsent(() => statSync(dir))?.isDirectory() === false ? `${dir} is a file. Give a folder.` : undefined;
}

/** Why this folder cannot be a store beside the others. `own` are skillgate's own files and folders. */
export function storeProblem(typed: string, others: string[], own: string[]): string | undefined {
  if (!typed) return "Give a folder's path, such as ~/my-agent/skills.";
  const dir = resolve(expandHome(typed));
  const problem = pathProblem(dir);
  if (problem) return problem;
  const held = own.find((path) => holds(destinationOf(dir), destinationOf(path)));
  if (held) return `${dir} holds skillgate's own ${held}. Give the folder that holds only the skills.`;
  const twin = others.find((other) => overlap(other, dir));
  if (twin) return `${dir} overlaps ${twin}. Give the store that is inside the other the wider folder as its dir.`;
  return isSkill(dir) ? `${dir} is one skill, and a store holds several. Give the folder around it.` : undefined;
}

/** An agent's own folder is named after the agent, and any other after itself. */
function labelForSkills(dir: string): string {
  const owner = basename(dir).endsWith("-skills") ? undefined : ownerOfFolder(dir);
  if (owner) return labelOfHost(owner);
  const folder = ["skills", "plugins"].includes(basename(dir)) ? basename(dirname(dir)) : basename(dir);
  return folder + (basename(dir) === "plugins" ? "-plugins" : "");
}

/**
 * Instruction files share a store. Each agent's memory has its own, since its policy and its readers differ. A folder
 * that is merely called "memory" does not earn the rule that lets additions through.
 */
export function labelForFiles(pattern: string): string {
  const owner = installedHosts().find(({ memoryFiles = [] }) => new NamedFiles("/", memoryFiles).covers(pattern));
  if (owner) return `${labelOfHost(owner)}-memory`;
  return usualKindOf(pattern).madeOf === "entries"
    ? `${basename(dirname(dirname(pattern)))}-memory`
    : INSTRUCTIONS_STORE;
}

export function usualKindOf(pattern: string): ReturnType<typeof kindOf> {
  return kindOf({ itemKind: kindNameAt(hostFacts().kinds, pattern) });
}

function labelOfHost({ title }: Host): string {
  return title.toLowerCase().replace(/[()]/g, "");
}

/** A name that the config accepts and no other store has. */
function freeName(label: string, others: readonly { name: string }[]): string {
  const stem = label.replace(/^[^\p{L}\p{N}]+/u, "").replace(/[^\p{L}\p{N}._-]+/gu, "-");
  const wanted = [...stem].slice(0, 50).join("") || "skills";
  const taken = [DEFAULT_STORE, "projects", ...others.map(({ name }) => name)];
  let name = wanted;
  for (let number = 2; taken.includes(name); number++) name = `${wanted}-${number}`;
  return name;
}

/** Where the folder is a link that leads nowhere yet, its target is made. */
export function createFolder(dir: string, say: (text: string) => void): void {
  try {
    if (mkdirSync(destinationOf(dir), { recursive: true })) say(`Created ${withTilde(dir)}, which did not exist.`);
  } catch (error) {
    throw diskFault(`create ${dir}`, error);
  }
}
