import { mkdirSync, statSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { isSkill } from "../../agents/coverage/links.js";
import type { Host } from "../../agents/hosts/host.js";
import { hostFacts } from "../../agents/hosts/index.js";
import { diskFault } from "../../base/fault.js";
import { expandHome, withTilde } from "../../base/home.js";
import { overlap } from "../../config/cross-check.js";
import { DEFAULT_STORE } from "../../config/folders.js";
import { kindNameAt, kindOf } from "../../skills/kinds.js";
import { destinationOf } from "../../skills/links.js";
import { NamedFiles } from "../../skills/named-files.js";
import { holds } from "../../skills/paths.js";
import { unlessAbsent } from "../../skills/read.js";
import { installedHosts, ownerOfFolder } from "./agents.js";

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
export function labelForSkills(dir: string): string {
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
