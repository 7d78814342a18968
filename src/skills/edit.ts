import { basename } from "node:path";
import { hashOf, isExecutable, SKILL_FILE, type SkillFile, type SkillFiles, sameFile } from "./files.js";
import type { Item } from "./kinds.js";
import { isLoadable, kindOf } from "./kinds.js";

/** A file known by its content's hash. */
export interface FileRef {
  hash: string;
  mode: number;
}

export interface FileEdit<File = SkillFile> {
  path: string;
  before?: File | undefined;
  after?: File | undefined;
}

/** Each file's path starts at the item's folder. */
export interface SkillEdit<File = SkillFile> extends Item {
  kind: "create" | "update" | "delete";
  files: FileEdit<File>[];
  /** It was made under its host's own rules, which a merge has to meet as well. */
  underHostRules?: boolean | undefined;
  /** A delete and a create that name each other's folders here are one move. */
  movePartner?: string | undefined;
}

/** A request as exact bytes. Diff, scan, card, apply and undo all read this one value. */
export type Edit<File = SkillFile> = SkillEdit<File>[];

export function nameOf(folder: string): string {
  return basename(folder);
}

/** Empty when nothing differs. */
export function editBetween({ folder, itemKind }: Item, before: SkillFiles, after: SkillFiles): Edit {
  const paths = [...new Set([...before.keys(), ...after.keys()])].sort(inReadingOrder);
  const files = paths
    .map((path) => ({ path, before: before.get(path), after: after.get(path) }))
    .filter((file) => !sameFile(file.before, file.after));
  const [was, is] = [before, after].map((files) => isLoadable({ folder, itemKind }, files));
  const kind = was === is ? "update" : is ? "create" : "delete";
  return files.length > 0 ? [{ folder, itemKind, kind, files }] : [];
}

function inReadingOrder(a: string, b: string): number {
  return Number(b === SKILL_FILE) - Number(a === SKILL_FILE) || (a < b ? -1 : 1);
}

export function withEdit<File>(files: Map<string, File>, edits: readonly FileEdit<File>[]): Map<string, File> {
  const result = new Map(files);
  for (const { path, after } of edits) {
    if (after) result.set(path, after);
    else result.delete(path);
  }
  return result;
}

export function reversed<File>(edit: Edit<File>): Edit<File> {
  const opposite = { create: "delete", update: "update", delete: "create" } as const;
  return edit.map((skill) => ({ ...skill, kind: opposite[skill.kind], files: reversedFiles(skill.files) }));
}

export function reversedFiles<File>(files: readonly FileEdit<File>[]): FileEdit<File>[] {
  return files.map(({ path, before, after }) => ({ path, before: after, after: before }));
}

export function mapFiles<From, To>(files: readonly FileEdit<From>[], convert: (file: From) => To): FileEdit<To>[] {
  return files.map(({ path, before, after }) => ({
    path,
    before: before && convert(before),
    after: after && convert(after),
  }));
}

export function mapEdit<From, To>(edit: Edit<From>, convert: (file: From) => To): Edit<To> {
  return edit.map((skill) => ({ ...skill, files: mapFiles(skill.files, convert) }));
}

/** Every file, with its path from the store's root. */
export function storeFiles<File>(edit: Edit<File>): FileEdit<File>[] {
  return edit.flatMap(({ folder, files }) => files.map((file) => ({ ...file, path: `${folder}/${file.path}` })));
}

/** A file's path as people see it: from the skill, or from the store when there are several skills. */
export function shownPath(edit: Edit<unknown>, item: Item, path: string): string {
  if (edit.length === 1) return path;
  return kindOf(item).isFile ? item.folder.slice(1) : `${item.folder}/${path}`;
}

export function shownFiles<File>(edit: Edit<File>): FileEdit<File>[] {
  return edit.flatMap((skill) => skill.files.map((file) => ({ ...file, path: shownPath(edit, skill, file.path) })));
}

export function versionsOf<File>(files: readonly FileEdit<File>[]): File[] {
  return files.flatMap(({ before, after }) => [before, after]).filter((file) => file !== undefined);
}

const hashes = new WeakMap<Buffer, string>();

export function refOf({ bytes, mode }: SkillFile): FileRef {
  const hash = hashes.get(bytes) ?? hashOf(bytes);
  hashes.set(bytes, hash);
  return { hash, mode };
}

export function sameRef(a: FileRef | undefined, b: FileRef | undefined): boolean {
  if (!a || !b) return a === b;
  return a.hash === b.hash && isExecutable(a.mode) === isExecutable(b.mode);
}
