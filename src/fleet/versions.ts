import { createHash } from "node:crypto";
import type { Version } from "../gate/index.js";
import { isExecutable, SKILL_FILE, type SkillFile, type SkillFiles } from "../skills/files.js";
import { checkFilePath, checkFolderPath, parentsOf } from "../skills/paths.js";

/** A repository's files by path. An entry is a mode, a space and an id. */
export type Tree = Map<string, string>;

/** The entry that git would give this file. */
export function entryOf({ bytes, mode }: SkillFile): string {
  const id = createHash("sha1").update(`blob ${bytes.length}\0`).update(bytes).digest("hex");
  return `${isExecutable(mode) ? "100755" : "100644"} ${id}`;
}

export function versionOf(files: SkillFiles): Version {
  return [...files].map(([path, file]) => [path, entryOf(file)]);
}

export function sameVersion(a: Version, b: Version): boolean {
  const entries = new Map(a);
  return a.length === b.length && b.every(([path, entry]) => entries.get(path) === entry);
}

/** Whether a request could have written this file. No other is published, fetched or proposed. */
export function isPlainPath(folder: string, path: string): boolean {
  return checkFolderPath(folder, "name") === folder && checkFilePath(path) === path;
}

/** By folder. A skill inside another counts as files of the outer one, and what lies in no skill is left out. */
export function skillsIn(tree: Tree): Map<string, Version> {
  const skills = new Map<string, Version>();
  for (const [path, entry] of tree) {
    const folder = parentsOf(path).findLast((parent) => tree.has(`${parent}/${SKILL_FILE}`)) ?? "";
    const file = path.slice(folder.length + 1);
    if (!isPlainPath(folder, file)) continue;
    if (!skills.has(folder)) skills.set(folder, []);
    skills.get(folder)?.push([file, entry]);
  }
  return skills;
}
