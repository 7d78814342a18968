import { join } from "node:path";
import { type Edit, type FileRef, mapFiles, nameOf, refOf, type SkillEdit, withEdit } from "../../skills/edit.js";
import { hashOf, isCategory, isExecutable, type SkillFile } from "../../skills/files.js";
import { entryAt } from "../../skills/read.js";
import { structureFlaws } from "../../skills/validate.js";
import type { Store } from "../gate.js";

/** Whether the store holds just what the edit was made against, so that it can be written as it is. */
export function isUpToDate(store: Store, edit: Edit<FileRef>): boolean {
  const expected = edit.map(({ kind, files }) => ({
    isPlain: true,
    exists: kind !== "create",
    files: files.map(({ path, before }) => signature(path, before)).sort(),
  }));
  return liveStamp(store, edit) === hashOf(JSON.stringify(expected));
}

/** Differs whenever anything that the edit depends on has changed in the store. */
export function liveStamp(store: Store, edit: Edit<FileRef>): string {
  const found = edit.map((skill) => ({
    isPlain:
      store.skills.realPathOf(skill.folder) === skill.folder &&
      !namesakeOf(store, skill, edit) &&
      !wouldSwallowSkills(store, skill) &&
      !clashesWithNeighbours(store, skill),
    exists: store.skills.index.holds(skill.folder),
    files: liveFiles(store, skill)
      .map(([path, file]) => signature(path, typeof file === "object" ? refOf(file) : file))
      .sort(),
  }));
  return hashOf(JSON.stringify(found));
}

function wouldSwallowSkills(store: Store, { kind, folder }: SkillEdit<FileRef>): boolean {
  return (
    kind === "create" &&
    entryAt(join(store.skills.root, folder)) !== undefined &&
    isCategory(store.skills.read(folder).files)
  );
}

/** A new file can be one too many, or the twin of a file or a folder that the edit does not name. */
function clashesWithNeighbours(store: Store, { folder, files }: SkillEdit<FileRef>): boolean {
  if (files.every(({ before }) => before)) return false;
  const live = store.skills.read(folder).files;
  const named = mapFiles(files, ({ mode }) => ({ mode, bytes: Buffer.alloc(0) }));
  const known = new Set(structureFlaws(live).map(({ key }) => key));
  return structureFlaws(withEdit(live, named)).some(({ key }) => !known.has(key));
}

function liveFiles(
  store: Store,
  { folder, kind, files }: SkillEdit<FileRef>,
): [string, SkillFile | "blocked" | undefined][] {
  if (kind === "delete") {
    const named = new Set(files.map(({ path }) => path));
    const live = [...store.skills.read(folder).files];
    return live.filter(([path, file]) => named.has(path) || !store.skills.isOwn(path, file));
  }
  return files.map(({ path }) => [path, store.skills.readFile(`${folder}/${path}`)]);
}

/** Under a host's rules a skill is known by its name alone, so a new one must not repeat a name from another category. */
export function namesakeOf<File>(store: Store, skill: SkillEdit<File>, edit: Edit<File>): string | undefined {
  if (skill.kind !== "create" || !skill.underHostRules) return undefined;
  return store.skills.index.named(nameOf(skill.folder)).find((other) => !edit.some(({ folder }) => folder === other));
}

function signature(path: string, file: FileRef | "blocked" | undefined): string {
  return `${path}\0${typeof file === "object" ? `${file.hash}:${isExecutable(file.mode)}` : file}`;
}
