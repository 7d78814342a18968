import { SKILL_FILE } from "./files.js";
import { checkFilePath, checkFolderPath, parentsOf } from "./paths.js";

/** Whether a request could have written this file. No other is published, fetched, pulled or proposed. */
export function isPlainPath(folder: string, path: string): boolean {
  return checkFolderPath(folder, "name") === folder && checkFilePath(path) === path;
}

/**
 * The skills among a repository's files, by folder. A skill inside another counts as files of the outer one, and what
 * lies in no skill is left out.
 */
export function skillsInTree<Entry>(tree: ReadonlyMap<string, Entry>): Map<string, [path: string, entry: Entry][]> {
  const skills = new Map<string, [string, Entry][]>();
  for (const [path, entry] of tree) {
    const folder = parentsOf(path).findLast((parent) => tree.has(`${parent}/${SKILL_FILE}`)) ?? "";
    const file = path.slice(folder.length + 1);
    if (!isPlainPath(folder, file)) continue;
    if (!skills.has(folder)) skills.set(folder, []);
    skills.get(folder)?.push([file, entry]);
  }
  return skills;
}
