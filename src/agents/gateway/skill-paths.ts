import { basename, dirname, join } from "node:path";
import { quoted, Refusal } from "../../base/refusal.js";
import { shellWord } from "../../base/shell/syntax.js";
import type { Draft } from "../../changes/draft.js";
import { liesInPluginFolder } from "../../skills/capabilities.js";
import { SKILL_FILE } from "../../skills/files.js";
import { misnamedSkillFileIn } from "../../skills/find.js";
import { checkFolderPath, parentsOf } from "../../skills/paths.js";
import type { SkillStore } from "../../skills/store.js";
import { type FileAction, pathsOf } from "./file-actions.js";

export interface SkillPath {
  /** "" for a file that lies loose in the store. */
  folder: string;
  file: string;
  /** No SKILL.md stands above the file, so the folder is the likeliest one. */
  isGuess: boolean;
}

const SUPPORT_FOLDER = /^(?:references?|templates|scripts|assets|examples)$/;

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

const WORKSPACE = /-workspace$/;
/** A shell command that writes any other name may be copying a whole skill. */
const RESULT_FILE = /\.(?:jsonl?|txt|log|csv|html|md)$/;

/** Whether this writes only a skill's test results, which no agent loads and nobody need review. */
export function isTestResult(store: SkillStore, action: FileAction): boolean {
  // Hermes loads any Markdown file in its folder.
  const loadable = store.format.hostRules ? /\.md$/i : /(?:^|\/)skill\.md$/i;
  return pathsOf(action).every(
    (path) =>
      liesInWorkspace(store, path) &&
      !liesInPluginFolder(path) &&
      !loadable.test(path) &&
      (action.kind !== "opaque" || RESULT_FILE.test(path)),
  );
}

/**
 * No change can be made to a folder whose SKILL.md is misspelt, since the right name would collide with the wrong one.
 */
export function misnamedSkillAdvice(
  { root, index, unit }: SkillStore,
  actions: readonly FileAction[],
): string | undefined {
  for (const path of unit === "skill" ? actions.flatMap(pathsOf) : []) {
    const folders = parentsOf(path);
    if (folders.some((folder) => index.holds(folder))) continue;
    const file = folders.map((folder) => misnamedSkillFileIn(join(root, folder))).find(Boolean);
    if (!file) continue;
    const rename = `mv ${shellWord(file)} ${shellWord(join(dirname(file), SKILL_FILE))}`;
    return `Nothing was written, because this skill's ${basename(file)} must be named ${SKILL_FILE}, and you cannot rename it. Ask the user to do so, then try again. They can run: ${rename}`;
  }
  return undefined;
}

/** What to do about a file that no skill, live or waiting, would hold. */
export function strayAdvice(draft: Draft, actions: readonly FileAction[], path: string): string {
  const nothing = `${quoted(path)} belongs to no skill yet, so nothing was written.`;
  if (liesInPluginFolder(path)) {
    const cause = `${quoted(path)} would be part of a plugin that agents load, and no skill holds it for review`;
    return `Nothing was written: ${cause}. Keep plugins and test results outside the skills folder.`;
  }
  if (liesInWorkspace(draft.store, path)) {
    return `Nothing was written: agents could load ${quoted(path)}, or the call also changes a skill. Keep these test results outside the skills folder, such as in a temporary one.`;
  }
  const { folder } = skillPathsIn(draft, actions)(path);
  const unusable = checkFolderPath(folder, "name");
  if (unusable instanceof Refusal) return `${nothing} ${unusable.error}`;
  if (basename(path).toUpperCase() === SKILL_FILE.toUpperCase()) {
    return `${nothing} A skill's file has capitals in its name. Write it as ${quoted(`${dirname(path)}/${SKILL_FILE}`)}.`;
  }
  return `${nothing} Write the skill's SKILL.md first, at ${quoted(`${folder}/${SKILL_FILE}`)}, then this file again: they become one change.`;
}

/** The skill-creator skill keeps its tests' results in `NAME-workspace/`. A skill can have such a name too. */
function liesInWorkspace({ index }: SkillStore, path: string): boolean {
  const folders = parentsOf(path);
  const workspace = folders.findLast((folder) => WORKSPACE.test(folder));
  if (!workspace || folders.some((folder) => index.holds(folder))) return false;
  const [first = ""] = path.slice(workspace.length + 1).split("/");
  if (/^iteration-\d+$/.test(first)) return true;
  return !SUPPORT_FOLDER.test(first) && index.holds(workspace.replace(WORKSPACE, ""));
}

/** A single file goes by its whole path, by which a remote gateway finds its store too. */
export function exactName({ store }: Draft, folder: string): string {
  return store.unit === "file" ? join(store.root, folder) : `./${folder}`;
}
