import { basename } from "node:path";
import type { Draft } from "../../changes/draft.js";
import { SKILL_FILE } from "../../skills/files.js";
import { parentsOf } from "../../skills/paths.js";
import { type FileAction, pathsOf } from "./file-action.js";

export interface SkillPath {
  /** "" for a file that lies loose in the store. */
  folder: string;
  file: string;
  /** No SKILL.md stands above the file, so the folder is the likeliest one. */
  isGuess: boolean;
}

export const SUPPORT_FOLDER = /^(?:references?|templates|scripts|assets|examples)$/;

/** Tells which skill a path in the store belongs to: one that is in the draft, or that these actions create. */
export function skillPathsIn(draft: Draft, actions: readonly FileAction[]): (path: string) => SkillPath {
  const { index, unit } = draft.store;
  if (unit === "file") return (path) => ({ folder: path, file: basename(path), isGuess: false });
  const written = new Set(actions.filter(({ kind }) => kind !== "delete").map((action) => pathsOf(action).at(-1)));
  const isSkill = (folder: string) =>
    index.holds(folder) || written.has(`${folder}/${SKILL_FILE}`) || draft.folders().includes(folder);

  return (path) => {
    // A skill inside another counts as files of the outer one.
    const outermostFirst = parentsOf(path).reverse();
    const known = outermostFirst.find(isSkill);
    const folder = known ?? likeliest(outermostFirst, index.all());
    return { folder, file: folder ? path.slice(folder.length + 1) : path, isGuess: known === undefined };
  };
}

function likeliest(folders: string[], skills: string[]): string {
  const free = folders.filter((folder) => !skills.some((skill) => skill.startsWith(`${folder}/`)));
  const support = free.findIndex((folder, depth) => depth > 0 && SUPPORT_FOLDER.test(folder.split("/").at(-1) ?? ""));
  return free[Math.max(support - 1, 0)] ?? "";
}
