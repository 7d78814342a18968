import { mkdirSync, statSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { isSkill } from "../../agents/coverage/links.js";
import type { Host } from "../../agents/hosts/host.js";
import { hostFacts } from "../../agents/hosts/index.js";
import { diskFault } from "../../base/fault.js";
import { expandHome, withTilde } from "../../base/home.js";
import { overlap } from "../../config/cross-check.js";
import { DEFAULT_STORE } from "../../config/folders.js";
import { kindNameAt } from "../../skills/kinds.js";
import { destinationOf } from "../../skills/links.js";
import { NamedFiles } from "../../skills/named-files.js";
import { holds } from "../../skills/paths.js";
import { unlessAbsent } from "../../skills/read.js";
import { installedHosts } from "./agents.js";
import type { Value } from "./yaml-splice.js";

export interface NewStore {
  name: string;
  dir: string;
  isHermes: boolean;
}

type Stores = readonly { name: string; dir: string }[];

/** Why the config cannot name this folder at all. */
export function pathProblem(dir: string): string | undefined {
  if (dir.includes("${")) return `The config would read \${…} in ${dir} as a variable. Give the folder's own path.`;
  return unlessAbsent(() => statSync(dir))?.isDirectory() === false ? `${dir} is a file. Give a folder.` : undefined;
}

/** Why this folder cannot be a store beside the others. `own` are skillgate's own files and folders. */
export function storeProblem(typed: string, others: Stores, own: string[]): string | undefined {
  if (!typed) return "Give a folder's path, such as ~/my-agent/skills.";
  const dir = resolve(expandHome(typed));
  const problem = pathProblem(dir);
  if (problem) return problem;
  const held = own.find((path) => holds(destinationOf(dir), destinationOf(path)));
  if (held) return `${dir} holds skillgate's own ${held}. Give the folder that holds only the skills.`;
  const twin = others.find((other) => overlap(other.dir, dir));
  if (twin) return `${dir} overlaps ${twin.dir}. Give the store that is inside the other the wider folder as its dir.`;
  return isSkill(dir) ? `${dir} is one skill, and a store holds several. Give the folder around it.` : undefined;
}

/** An agent's own folder is named after the agent, and any other after itself. */
export function newStoreAt(dir: string, others: readonly { name: string }[]): NewStore {
  const isOwn = (home: string) => (each: string) => holds(home, each) && destinationOf(each) === destinationOf(dir);
  const owner = installedHosts().find(({ home, skillsDirs }) => skillsDirs.some(isOwn(home)));
  const folder = ["skills", "plugins"].includes(basename(dir)) ? basename(dirname(dir)) : basename(dir);
  const agent = basename(dir).endsWith("-skills") ? undefined : owner?.title.toLowerCase().replace(/[()]/g, "");
  const label = agent ?? folder + (basename(dir) === "plugins" ? "-plugins" : "");
  return { name: freeName(label, others), dir, isHermes: owner?.storeFormat === "hermes" };
}

/** A name that the config accepts and no other store has. */
export function freeName(label: string, others: readonly { name: string }[]): string {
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

export interface NewFileStore {
  name: string;
  files: string[];
  isMemory: boolean;
}

const INSTRUCTIONS = "instructions";

export function usualFilesOf({ instructionFiles = [], memoryFiles = [] }: Host): string[] {
  return [...instructionFiles, ...memoryFiles];
}

export function usualProjectFiles(hosts: Host[]): string[] {
  return [...new Set(hosts.flatMap(({ projectInstructionFiles = [] }) => projectInstructionFiles))];
}

/** Instruction files share a store. Each agent's memory has its own, since its policy and its readers differ. */
export function newFileStores(patterns: string[], others: readonly { name: string }[]): NewFileStore[] {
  const hosts = installedHosts();
  const byLabel = new Map<string, string[]>();
  for (const pattern of new Set(patterns)) {
    const label = labelFor(pattern, hosts);
    byLabel.set(label, [...(byLabel.get(label) ?? []), pattern]);
  }
  const stores: NewFileStore[] = [];
  for (const [label, files] of byLabel) {
    stores.push({ name: freeName(label, [...others, ...stores]), files, isMemory: label !== INSTRUCTIONS });
  }
  return stores;
}

/** A folder that is merely called "memory" does not earn the rule that lets additions through. */
function labelFor(pattern: string, hosts: Host[]): string {
  const owner = hosts.find(({ memoryFiles = [] }) => new NamedFiles("/", memoryFiles).covers(pattern));
  if (owner) return `${owner.title.toLowerCase().replace(/[()]/g, "")}-memory`;
  return isHermesMemory(pattern) ? `${basename(dirname(dirname(pattern)))}-memory` : INSTRUCTIONS;
}

/** Its section of the config. Memory changes are many and small, so plain additions are told of once a day. */
export function sectionOf({ files, isMemory }: NewFileStore): Record<string, Value> {
  return {
    files: files.map(withTilde),
    evolution_mode: "confirm",
    ...(isMemory && { rules: [{ additions_only: true, mode: "auto" }], notify_applied: "daily" }),
    ...(files.some(isHermesMemory) && { hermes_queue: true }),
  };
}

function isHermesMemory(pattern: string): boolean {
  return kindNameAt(hostFacts().kinds, pattern) === "hermes-memory";
}
