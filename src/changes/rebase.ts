import { quoted } from "../base/refusal.js";
import { splitLines } from "../base/text.js";
import { type Edit, editBetween, type FileEdit, type SkillEdit, withEdit } from "../skills/edit.js";
import { entriesIn, joinEntries } from "../skills/entries.js";
import {
  isExecutable,
  isText,
  MAX_FILE_BYTES,
  type SkillFile,
  type SkillFiles,
  sameFile,
  sizeOf,
} from "../skills/files.js";
import type { Item } from "../skills/kinds.js";
import { isLoadable, kindOf, labelOf } from "../skills/kinds.js";
import { isMarkdown } from "../skills/markdown.js";
import { parentsOf } from "../skills/paths.js";
import type { SkillFolder } from "../skills/read.js";
import { isStandIn } from "../skills/stand-in.js";
import type { MergeOptions } from "./merge.js";
import { type Favour, mergeEntries, mergeText, type Overlap } from "./merge.js";

export class Conflict {
  /** A sentence that says what happened in the store. */
  readonly cause: string;
  readonly overlap: Overlap | undefined;

  constructor(cause: string, overlap?: Overlap) {
    this.cause = cause;
    this.overlap = overlap;
  }
}

/**
 * Carries an edit over to what the skill holds now, keeping all that was done since. Empty: it holds the edit already.
 */
export function rebaseSkill(skill: SkillEdit, live: SkillFolder, options: MergeOptions = {}): Edit | Conflict {
  const { kind } = skill;
  const { favour } = options;
  const { noun, madeOf } = kindOf(skill);
  const exists = isLoadable(skill, live.files);
  if (kind === "delete" && madeOf !== "entries") return rebaseDelete(skill, live.files, favour);
  if (kind === "update" && !exists && favour !== "proposed")
    return favour === "live" ? [] : new Conflict(`The ${noun} ${quoted(labelOf(skill))} is no longer in the store.`);

  const merged: FileEdit[] = [];
  for (const file of skill.files) {
    if ([file.path, ...parentsOf(file.path)].some((path) => live.untouchable.includes(path))) {
      return new Conflict(`${quoted(file.path)} is now reached through a link, or is no ordinary file.`);
    }
    const after = mergerFor(skill)(file, live.files.get(file.path), options);
    if (!(after instanceof Conflict)) merged.push({ path: file.path, after });
    else if (!favour || favour === "both") return after;
    else if (favour === "proposed") merged.push(file);
  }
  const after = withEdit(live.files, merged);
  const clash = [...after.keys()].flatMap(parentsOf).find((parent) => after.has(parent));
  if (clash) return new Conflict(`${quoted(clash)} would be both a file and a folder.`);
  return editBetween(skill, live.files, after);
}

function rebaseDelete(skill: SkillEdit, live: SkillFiles, favour: Favour | undefined): Edit | Conflict {
  if (!isLoadable(skill, live)) return [];
  const known = new Map(skill.files.map((file) => [file.path, file.before]));
  const edited = [...live].find(([path, file]) => !sameFile(known.get(path), file))?.[0];
  const removed = [...known.keys()].find((path) => !live.has(path));
  if (favour === "proposed" || (edited === undefined && removed === undefined))
    return editBetween(skill, live, new Map());
  if (favour === "live") return [];

  const [was, is] = [known, live].map((version) => version.get(edited ?? ""));
  const earlier = new Set(linesOf(was));
  return new Conflict(
    `${quoted(edited ?? removed ?? "")} was changed since, and removing the ${kindOf(skill).noun} ${quoted(labelOf(skill))} would lose that.`,
    { line: 1, live: linesOf(is).filter((line) => !earlier.has(line)), proposed: [] },
  );
}

export function mergerFor(item: Item): typeof mergeFile {
  const { madeOf } = kindOf(item);
  if (madeOf === "entries") return mergeEntryFile;
  return (edit, live, options) => mergeFile(edit, live, { ...options, areNotes: madeOf === "notes" });
}

function mergeEntryFile(
  edit: FileEdit,
  live: SkillFile | undefined,
  options?: MergeOptions,
): ReturnType<typeof mergeFile> {
  const { path, before, after } = edit;
  const areTexts = [before, live, after].every((file) => !file || (!isStandIn(file) && isText(file.bytes)));
  if (!live || !areTexts || sameFile(live, before) || sameFile(live, after)) return mergeFile(edit, live, options);
  const held = entriesIn(live);
  const merged = mergeEntries(entriesIn(before), held, entriesIn(after), options?.favour);
  if (!Array.isArray(merged))
    return new Conflict(`The same entry of ${quoted(path)} was changed in the meantime.`, merged);
  if (merged.length === 0 && !after) return undefined;
  return joinEntries(merged) === joinEntries(held)
    ? live
    : { bytes: Buffer.from(joinEntries(merged)), mode: live.mode };
}

/** Undefined stands for no file. */
export function mergeFile(
  edit: FileEdit,
  live: SkillFile | undefined,
  { areNotes, ...options }: MergeOptions & { areNotes?: boolean } = {},
): SkillFile | undefined | Conflict {
  const { path, after } = edit;
  // Two new files have no lines in common to start from.
  const before = edit.before ?? (options.favour === "both" && live ? { ...live, bytes: Buffer.alloc(0) } : undefined);
  if (sameFile(live, after)) return live;
  if (!before || !after || !live || isStandIn(before) || isStandIn(after)) {
    if (sameFile(live, before)) return after;
    const how = !before ? "created" : live ? "edited" : "removed";
    return new Conflict(`${quoted(path)} was ${how} in the meantime.`, differingPart(live, after));
  }

  const mode = isExecutable(before.mode) === isExecutable(after.mode) ? live.mode : after.mode;
  if (live.bytes.equals(before.bytes)) return { bytes: after.bytes, mode };
  if (after.bytes.equals(before.bytes) || after.bytes.equals(live.bytes)) return { bytes: live.bytes, mode };
  if (![before, live, after].every(({ bytes }) => isText(bytes))) {
    return new Conflict(`${quoted(path)} was changed in the meantime, and binary files cannot be merged.`);
  }
  const prose = areNotes ? "notes" : isMarkdown(path) ? "markdown" : undefined;
  const text = mergeText(before.bytes.toString(), live.bytes.toString(), after.bytes.toString(), { ...options, prose });
  if (typeof text === "string") return { bytes: Buffer.from(text), mode };
  return new Conflict(`The same lines of ${quoted(path)} were edited in the meantime, at line ${text.line}.`, text);
}

function linesOf(file: SkillFile | undefined): string[] {
  return file && sizeOf(file) <= MAX_FILE_BYTES && isText(file.bytes) ? splitLines(file.bytes.toString()) : [];
}

function differingPart(liveFile: SkillFile | undefined, proposedFile: SkillFile | undefined): Overlap {
  const [live, proposed] = [linesOf(liveFile), linesOf(proposedFile)];
  let same = 0;
  while (same < live.length && live[same] === proposed[same]) same++;
  return { line: same + 1, live: live.slice(same), proposed: proposed.slice(same) };
}
