import { dirname, join } from "node:path";
import { quoted, Refusal } from "../../base/refusal.js";
import type { Change } from "../../changes/change.js";
import { diffEdit } from "../../changes/diff.js";
import type { MergeOptions } from "../../changes/merge.js";
import type { Addition } from "../../changes/prose-merge.js";
import { wordedLines } from "../../changes/prose-merge.js";
import { Conflict, rebaseSkill } from "../../changes/rebase.js";
import {
  type Edit,
  type FileRef,
  mapEdit,
  mapFiles,
  nameOf,
  refOf,
  type SkillEdit,
  withEdit,
} from "../../skills/edit.js";
import { hashOf, isBarePlugin, isCategory, isExecutable, type SkillFile, sameFile } from "../../skills/files.js";
import { indexKeyOf, isLoadable, kindOf, labelOf } from "../../skills/kinds.js";
import { acrossMoves, moveBetween, movesIn } from "../../skills/moves.js";
import { byClass, confidentialUnder, touchesOwn } from "../../skills/own-files.js";
import { entryAt, listReadable, type SkillFolder } from "../../skills/read.js";
import { isDescription } from "../../skills/stand-in.js";
import { structureFlaws, validateSkill } from "../../skills/validate.js";
import type { Gate, Store } from "../gate.js";
import { formerNamesOf } from "../write/moves.js";

export interface RebasedEdit {
  /** Empty when the store holds it already. */
  edit: Edit;
  warnings: string[];
}

/**
 * An edit as it applies to the live store now. `judged` also holds the merged skills to what any proposal must meet.
 */
export function rebaseEdit(
  store: Store,
  given: Edit,
  { judged, ...options }: MergeOptions & { judged: boolean },
): RebasedEdit | Conflict {
  const edit = withMovesRenewed(store, given, options);
  if (edit instanceof Conflict) return edit;
  const result: RebasedEdit = { edit: [], warnings: [] };
  for (const skill of edit) {
    const { folder, underHostRules, movePartner } = skill;
    if (store.skills.realPathOf(folder) !== folder) {
      if (kindOf(skill).isFile) return new Conflict(`${quoted(folder, 300)} is no longer one of the store's files.`);
      return new Conflict(`${quoted(folder)} is now a link or a file, and nothing is written through those.`);
    }
    const namesake = namesakeOf(store, skill, edit);
    if (namesake) return new Conflict(`A skill of the same name was created in the meantime, as ${quoted(namesake)}.`);
    const live = store.skills.read(folder);
    if (isCategory(live.files) && !isBarePlugin(withEdit(new Map(), skill.files))) {
      return new Conflict(`${quoted(folder)} is now a category that holds other skills.`);
    }

    const [moved] =
      skill.kind === "create" || isLoadable(skill, live.files) ? [] : store.skills.index.named(nameOf(folder));
    if (moved)
      return new Conflict(
        `The skill ${quoted(folder)} is gone from its place, and there is one of its name at ${quoted(moved)}. If you keep that move, this change follows it.`,
      );

    if (skill.kind === "delete" && mayBeAway(store, folder)) {
      return new Conflict(
        `${quoted(labelOf(skill))} is gone with all that lay beside it, as on a volume that is not mounted.`,
      );
    }
    const writable = withoutWhatIsLeft(store, skill, live);
    if (writable.skill.files.length === 0 && skill.files.length > 0) {
      return new Conflict(`${quoted(skill.files[0]?.path ?? "")} has changed since, or its content is not held.`);
    }
    const rebased = rebaseSkill(writable.skill, writable.live, options);
    if (rebased instanceof Conflict) {
      // The overlapping lines would be quoted on the card.
      return skill.files.some((file) => touchesOwn(confidentialUnder(store.skills.isOwn), file))
        ? new Conflict(rebased.cause)
        : rebased;
    }
    for (const merged of rebased) {
      result.edit.push({ ...merged, underHostRules, ...(merged.kind === skill.kind && { movePartner }) });
      if (!judged || merged.kind === "delete") continue;
      const standard = store.skills.standardOf(folder, underHostRules ? store.skills.format.hostRules : undefined);
      const before = movePartner ? store.skills.read(movePartner).files : live.files;
      const verdict = validateSkill(before, withEdit(live.files, merged.files), standard);
      if (verdict instanceof Refusal) {
        const flaw = verdict.code === "memory_full" ? "it no longer fits" : `the ${kindOf(skill).noun} is not valid`;
        return new Conflict(`Merged with what was done since, ${flaw}: ${verdict.error}`);
      }
      result.warnings.push(...verdict);
    }
  }
  return result;
}

/** A move takes the skill as it is by then, and makes in it only the edit that it showed. */
function withMovesRenewed(store: Store, edit: Edit, options: MergeOptions): Edit | Conflict {
  const renewed: Edit = [];
  for (const skill of acrossMoves(edit)) {
    const from = movesIn(edit).find(({ to }) => to === skill.folder)?.from;
    if (from === undefined) renewed.push(skill);
    else if (store.skills.index.holds(from)) {
      const { parts } = byClass(store.skills.isOwn, store.skills.read(from).files);
      const merged = rebaseSkill(skill, { files: parts, untouchable: [] }, options);
      if (merged instanceof Conflict) return merged;
      if (store.skills.index.holds(skill.folder))
        return new Conflict(`${quoted(skill.folder)} was created in the meantime.`);
      renewed.push(...moveBetween(skill, from, parts, withEdit(parts, merged[0]?.files ?? [])));
    } else if (store.skills.index.holds(skill.folder)) renewed.push({ ...skill, movePartner: undefined });
    else return new Conflict(`The skill ${quoted(from)} is no longer in the store.`);
  }
  return renewed;
}

/** A volume that is away leaves no folder, or an empty one. That is no sign that anybody removed what was in it. */
function mayBeAway({ skills }: Store, folder: string): boolean {
  const parent = dirname(skills.placeOf(folder));
  return parent !== skills.root && !skills.index.holds(folder) && listReadable(parent).length === 0;
}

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

/**
 * Under a host's rules a skill is known by its name alone, so a new one must not repeat a name from another category.
 */
function namesakeOf<File>(store: Store, skill: SkillEdit<File>, edit: Edit<File>): string | undefined {
  if (skill.kind !== "create" || !skill.underHostRules) return undefined;
  return store.skills.index.named(nameOf(skill.folder)).find((other) => !edit.some(({ folder }) => folder === other));
}

function signature(path: string, file: FileRef | "blocked" | undefined): string {
  return `${path}\0${typeof file === "object" ? `${file.hash}:${isExecutable(file.mode)}` : file}`;
}

/**
 * Takes out of an edit, and out of the skill that it is rebased onto, the files that are left in place instead of
 * causing a conflict: those whose content is not held, and own files that would be removed but have changed or appeared
 * since.
 */
function withoutWhatIsLeft(store: Store, skill: SkillEdit, live: SkillFolder) {
  const edits = new Map(skill.files.map((file) => [file.path, file]));
  const isLeft = (path: string) => {
    const [edit, file] = [edits.get(path), live.files.get(path)];
    if (isDescription(edit?.before) || isDescription(edit?.after)) return true;
    const isRemoved = edit ? !edit.after : skill.kind === "delete";
    return isRemoved && file !== undefined && store.skills.isOwn(path, file) && !sameFile(file, edit?.before);
  };
  return {
    skill: { ...skill, files: skill.files.filter(({ path }) => !isLeft(path)) },
    live: { ...live, files: new Map([...live.files].filter(([path]) => !isLeft(path))) },
  };
}

const MOST_NEIGHBOURS = 100;

/**
 * What the latest applied changes have added to this change's skills. The ledger is read once, and only if a merge
 * asks.
 */
export function additionsBeside(
  gate: Gate,
  change: { store: string; edit: Edit<unknown>; seq: number },
): () => Addition[] {
  let additions: Addition[] | undefined;
  return () => {
    additions ??= change.edit
      .map(indexKeyOf)
      .flatMap((key) => [key, ...formerNamesOf(gate, key).map(({ name }) => name)])
      .flatMap((key) => gate.changes.ofSkill(change.store, key, { open: false, limit: MOST_NEIGHBOURS }))
      .filter(({ seq, state }) => state === "applied" && seq !== change.seq)
      .flatMap((other) => additionsOf(gate, other, other.seq > change.seq));
    return additions;
  };
}

export function additionsOf(gate: Gate, { edit }: Change, isLater: boolean): Addition[] {
  const updates = edit.filter(({ kind }) => kind === "update");
  return diffEdit(mapEdit(updates, gate.ledger.blobs.get)).flatMap(({ hunks, oldLines, newLines }) =>
    hunks.flatMap(({ from, to, newFrom, newTo }) => {
      const [removed = [], lines = []] = [oldLines.slice(from, to), newLines.slice(newFrom, newTo)].map(wordedLines);
      // A last line that only gains its line end is not rewritten.
      const onlyAdds = removed.every((line, at) => line === lines[at]);
      return onlyAdds && lines.length > removed.length ? { lines: lines.slice(removed.length), isLater } : [];
    }),
  );
}
