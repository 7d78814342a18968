import {
  type Edit,
  editBetween,
  type FileRef,
  nameOf,
  refOf,
  reversedFiles,
  type SkillEdit,
  sameRef,
  withEdit,
} from "./edit.js";
import type { SkillFiles } from "./files.js";
import { SKILL_FILE, type SkillFile } from "./files.js";
import { kindOf, skillAt } from "./kinds.js";

/*
 * A move is a delete and a create that name each other. Policy, the journal and a piped patch see both halves, with all
 * their files. People and the guard see what differs across it, which is mostly nothing.
 */

export interface Move {
  from: string;
  to: string;
}

export function movesIn(edit: Edit<unknown>): Move[] {
  return edit.flatMap((skill) => {
    const source = skill.kind === "create" ? partnerOf(edit, skill) : undefined;
    return source ? { from: source.folder, to: skill.folder } : [];
  });
}

/** A reviewer may have left the other half out. */
export function partnerOf<File>(
  edit: Edit<File>,
  { folder, kind, movePartner }: SkillEdit<File>,
): SkillEdit<File> | undefined {
  if (movePartner === undefined || kind === "update") return undefined;
  return edit.find((other) => other.folder === movePartner && other.movePartner === folder);
}

/** Where the files lie that a skill starts from. */
export function sourceFolderOf<File>(edit: Edit<File>, skill: SkillEdit<File>): string {
  return ((skill.kind === "create" && partnerOf(edit, skill)) || skill).folder;
}

/** Each move as an update of the skill in its new place, which may have no files. */
export function acrossMoves<File extends SkillFile | FileRef>(edit: Edit<File>): Edit<File> {
  const refTo = (file: SkillFile | FileRef | undefined) => (file && "bytes" in file ? refOf(file) : file);
  return edit.flatMap((skill) => {
    const source = partnerOf(edit, skill);
    if (!source) return skill;
    if (skill.kind === "delete") return [];
    const [before, after] = [withEdit(new Map(), reversedFiles(source.files)), withEdit(new Map(), skill.files)];
    const files = [...new Set([...after.keys(), ...before.keys()])]
      .map((path) => ({ path, before: before.get(path), after: after.get(path) }))
      .filter((file) => !sameRef(refTo(file.before), refTo(file.after)));
    return { ...skill, kind: "update", files };
  });
}

/**
 * Pairs the deletes and creates of one skill: those `named`, those of the same files, and then those of the same name.
 */
export function withMoves(edit: Edit, named: readonly Move[], canMove: (folder: string) => boolean): Edit {
  const halves = (kind: SkillEdit["kind"]) => edit.filter((skill) => skill.kind === kind && !kindOf(skill).isFile);
  const [sources, targets] = [halves("delete").filter(({ folder }) => canMove(folder)), halves("create")];
  if (sources.length === 0 || targets.length === 0) return edit;
  const contents = new Map([...sources, ...targets].map((skill) => [skill, contentOf(skill)]));
  const isSameName = (from: SkillEdit, to: SkillEdit) => nameOf(from.folder) === nameOf(to.folder);
  const isSameContent = (from: SkillEdit, to: SkillEdit) => contents.get(from) === contents.get(to);
  const ways = [
    (from: SkillEdit, to: SkillEdit) => named.some((move) => move.from === from.folder && move.to === to.folder),
    (from: SkillEdit, to: SkillEdit) => isSameName(from, to) && isSameContent(from, to),
    isSameContent,
    isSameName,
  ];
  const partners = new Map<SkillEdit, string>();
  for (const fits of ways) {
    for (const from of sources.filter((skill) => !partners.has(skill))) {
      const [to, rival] = targets.filter((skill) => !partners.has(skill) && fits(from, skill));
      if (to && !rival) partners.set(from, to.folder).set(to, from.folder);
    }
  }
  return edit.map((skill) => (partners.has(skill) ? { ...skill, movePartner: partners.get(skill) } : skill));
}

/** A skill that is renamed has its new name in its frontmatter. */
function contentOf({ files }: SkillEdit): string {
  const unnamed = ({ bytes, mode }: SkillFile) => ({
    mode,
    bytes: Buffer.from(bytes.toString().replace(/^name:.*/m, "")),
  });
  return JSON.stringify(
    files.map(({ path, before, after = before }) => [
      path,
      after && refOf(path === SKILL_FILE ? unnamed(after) : after).hash,
    ]),
  );
}

/** Both halves, from the files that the skill has in its old place and is to have in its new one. */
export function moveBetween(target: SkillEdit, from: string, before: SkillFiles, after: SkillFiles): Edit {
  return [
    ...editBetween(target, new Map(), after).map((skill) => ({ ...skill, movePartner: from })),
    ...editBetween({ ...target, folder: from }, before, new Map()).map((skill) => ({
      ...skill,
      movePartner: target.folder,
    })),
  ];
}

export function describeMoves(moves: readonly Move[]): string {
  const [only, another] = moves;
  return only && !another ? `move from ${only.from} to ${only.to}` : `move of ${moves.length} skills`;
}

/**
 * Gives each skill's files on one side of the edit or the other, reading each once. A move holds all of them itself.
 */
export function filesAround(edit: Edit, read: (folder: string) => SkillFiles): (folder: string) => SkillFiles {
  const moved = edit.filter((skill) => partnerOf(edit, skill));
  const known = new Map(moved.map(({ folder, files }): [string, SkillFiles] => [folder, withEdit(new Map(), files)]));
  return (folder) => {
    const files = known.get(folder) ?? read(folder);
    known.set(folder, files);
    return files;
  };
}

/** A skill's files before and after. Either may be empty. */
export interface SkillVersions {
  folder: string;
  before: SkillFiles;
  after: SkillFiles;
}

/** The halves of a move share a request, so that the skill's own files follow it. Removals come first, to make room. */
export function groupedByMove<Skill extends SkillVersions>(skills: Skill[]): Skill[][] {
  const edit = skills.flatMap(({ folder, before, after }) => editBetween(skillAt(folder), before, after));
  const paired = withMoves(edit, [], () => true);
  const targets = new Set(movesIn(paired).map(({ to }) => to));
  return paired
    .filter(({ folder }) => !targets.has(folder))
    .sort((a, b) => Number(b.kind === "delete") - Number(a.kind === "delete"))
    .map(({ folder, movePartner }) => skills.filter((skill) => [folder, movePartner].includes(skill.folder)));
}
