import { type Dirent, existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { isAbsent, isDenied } from "../base/fault.js";
import { PLUGIN_FOLDER, SKILL_FILE } from "./files.js";
import { isScratchFile, TOOL_FOLDERS } from "./paths.js";

// Both are far above what a change may carry. They bound the time that one skill can take.
const MOST_IN_A_FOLDER = 2000;
const MOST_IN_A_SKILL = 4000;
const ENVIRONMENT_NAME = /(?:^|[._-])(?:v|virtual)?env(?:$|[\d._-])/i;

/** Stands for the files that lie directly beside SKILL.md. */
export const LOOSE_FILES = "*";

/** Why a folder's files are not listed. */
export type Unlisted = "crowded" | "unreadable" | "environment";

/** Paths start at the skill. */
export interface Listing {
  /** All that is no folder, links included. */
  files: string[];
  folders: string[];
  unlisted: Map<string, Unlisted>;
}

/** The names in a skill's folder, without what tools and editors keep there. A folder that does not exist is empty. */
export function listSkill(root: string): Listing {
  const listing: Listing = { files: [], folders: [], unlisted: new Map() };
  const entries = entriesOf(root);
  const loose = entries.filter((entry) => !entry.isDirectory()).map(({ name }) => name);
  if (loose.length > MOST_IN_A_FOLDER) listing.unlisted.set(LOOSE_FILES, "crowded");
  listing.files = loose.length > MOST_IN_A_FOLDER ? loose.filter((name) => name === SKILL_FILE) : loose;

  let visited = listing.files.length;
  for (const { name } of entries.filter((entry) => entry.isDirectory())) {
    const part: Listing = { files: [], folders: [], unlisted: new Map() };
    const room = Math.min(MOST_IN_A_FOLDER, MOST_IN_A_SKILL - visited);
    const fits = walk(root, name, part, room);
    visited += part.files.length + part.folders.length;
    if (!fits) listing.unlisted.set(name, "crowded");
    else {
      listing.files.push(...part.files);
      listing.folders.push(...part.folders);
      for (const [path, why] of part.unlisted) listing.unlisted.set(path, why);
    }
  }
  const isPlugin = listing.folders.includes(PLUGIN_FOLDER) && !listing.files.includes(SKILL_FILE);
  return isPlugin ? withoutInnerSkills(listing) : listing;
}

/** The skills in a plugin stand for themselves, so that a manifest put beside them takes none of them over. */
function withoutInnerSkills({ files, folders, unlisted }: Listing): Listing {
  const skills = files
    .filter((path) => path.endsWith(`/${SKILL_FILE}`))
    .map((path) => path.slice(0, -SKILL_FILE.length));
  const isOutside = (path: string) => !skills.some((skill) => `${path}/`.startsWith(skill));
  return {
    files: files.filter(isOutside),
    folders: folders.filter(isOutside),
    unlisted: new Map([...unlisted].filter(([path]) => isOutside(path))),
  };
}

/** Gives up, with false, as soon as `part` would hold more than `room` names. */
function walk(root: string, folder: string, part: Listing, room: number): boolean {
  if (room <= 0) return false;
  const entries = entriesUnlessSkipped(root, folder);
  if (typeof entries === "string") {
    part.unlisted.set(folder, entries);
    return true;
  }
  part.folders.push(folder);
  if (part.files.length + part.folders.length + entries.length > room) return false;
  for (const entry of entries) if (!entry.isDirectory()) part.files.push(`${folder}/${entry.name}`);
  return entries.every((entry) => !entry.isDirectory() || walk(root, `${folder}/${entry.name}`, part, room));
}

function entriesUnlessSkipped(root: string, folder: string): Dirent[] | Unlisted {
  if (isEnvironment(root, folder)) return "environment";
  try {
    return entriesOf(join(root, folder));
  } catch (error) {
    if (isDenied(error)) return "unreadable";
    throw error;
  }
}

/** The marker alone is not enough, or one empty file would take `scripts/` out of sight. */
function isEnvironment(root: string, folder: string): boolean {
  const has = (name: string) => existsSync(join(root, folder, name));
  const name = folder.slice(folder.lastIndexOf("/") + 1);
  return ENVIRONMENT_NAME.test(name) && (has("pyvenv.cfg") || has("conda-meta")) && !has(SKILL_FILE);
}

function entriesOf(folder: string): Dirent[] {
  try {
    const entries = readdirSync(folder, { withFileTypes: true });
    return entries.filter(({ name }) => !TOOL_FOLDERS.has(name) && !isScratchFile(name));
  } catch (error) {
    if (isAbsent(error)) return [];
    throw error;
  }
}
