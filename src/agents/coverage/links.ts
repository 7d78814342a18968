import { accessSync, constants, existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { isAbsent } from "../../base/fault.js";
import { SKILL_FILE } from "../../skills/files.js";
import { destinationOf } from "../../skills/links.js";
import { isScratchFile, pathWithin, UNLOADED_FOLDERS } from "../../skills/paths.js";
import { isFolder, isRepositoryRoot, sortedEntries } from "./projects.js";

export interface Link {
  path: string;
  /** At the end of every link on the way. It need not exist. */
  target: string;
  /** It is a file or folder of one skill, and so neither a skill nor a category. */
  isInSkill: boolean;
}

const DEEPEST = 10;
/** How far a file may lie below a folder named "skills" that is taken for its store. */
const NEAREST_SKILLS_FOLDER = 4;
const ABOUT_THE_FOLDER = /^(?:\.|readme|licen[cs]e)/i;

/** The links beneath a folder that lead out of it, to something that this user could change. */
export function linksOutOf(root: string): Link[] {
  const realRoot = destinationOf(root);
  const linksIn = (folder: string, depth: number, isBelowSkill: boolean): Link[] => {
    const entries = depth < DEEPEST ? sortedEntries(folder) : [];
    // A virtual environment, whatever its name, links to its Python.
    if (entries.some(({ name }) => name === "pyvenv.cfg")) return [];
    const isInSkill = isBelowSkill || entries.some(({ name }) => name === SKILL_FILE);
    return entries.flatMap((entry) => {
      if (entry.isFile() || UNLOADED_FOLDERS.has(entry.name) || isScratchFile(entry.name)) return [];
      const path = join(folder, entry.name);
      if (!entry.isSymbolicLink()) return linksIn(path, depth + 1, isInSkill);
      const target = destinationOf(path);
      return pathWithin(realRoot, target) === undefined && mayChange(target) ? [{ path, target, isInSkill }] : [];
    });
  };
  return linksIn(root, 0, false);
}

/**
 * The folder to make a store of, so that it holds a link's target. Undefined when that folder would hold more than
 * skills, since an agent can write nothing else in a store.
 */
export function skillsFolderAround({ target, isInSkill }: Link): string | undefined {
  if (!existsSync(target)) return undefined;
  for (let folder = target, level = 0; level <= NEAREST_SKILLS_FOLDER; folder = dirname(folder), level++) {
    if (basename(folder) === "skills" && isFolder(folder) && !isSkill(folder)) return folder;
    // What is named "skills" above a repository may hold any other project too.
    if (level > 0 && isRepositoryRoot(folder)) break;
  }
  const skill = [target, ...(isInSkill ? [dirname(target)] : [])].find(isSkill);
  if (skill && isRepositoryRoot(skill)) return undefined;
  const folder = skill ? dirname(skill) : target;
  return holdsOnlySkills(folder) ? folder : undefined;
}

export function isSkill(folder: string): boolean {
  return existsSync(join(folder, SKILL_FILE));
}

function holdsOnlySkills(folder: string): boolean {
  const entries = sortedEntries(folder).filter(({ name }) => !ABOUT_THE_FOLDER.test(name));
  return entries.length > 0 && entries.every(({ name }) => isSkill(join(folder, name)));
}

/** What Nix or the system's packages provide is out of an agent's reach. What is not there yet, an agent could make. */
function mayChange(path: string): boolean {
  const allows = (each: string): boolean => {
    try {
      accessSync(each, constants.W_OK);
      return true;
    } catch (error) {
      return isAbsent(error) && allows(dirname(each));
    }
  };
  return allows(path) || allows(dirname(path));
}
