import { join } from "node:path";
import { expandHome, withTilde } from "../../base/home.js";
import { diffEdit, type FileDiff, linesKey } from "../../changes/diff.js";
import { rankedPreview } from "../../changes/preview.js";
import { type Config, requireVariables } from "../../config/config.js";
import { headAt } from "../../git/head.js";
import type { Finding } from "../../guard/finding.js";
import { MASK, maskSecrets } from "../../guard/mask.js";
import { type Note, noteChanges } from "../../guard/notes.js";
import { scanChanges } from "../../guard/scanner.js";
import type { Review } from "../../ledger/review.js";
import type { SkillEdit } from "../../skills/edit.js";
import { type Edit, nameOf, reversedFiles, shownPath, storeFiles, withEdit } from "../../skills/edit.js";
import { SKILL_FILE, type SkillFile, type SkillFiles } from "../../skills/files.js";
import { type Heading, headingIn } from "../../skills/frontmatter.js";
import type { Item } from "../../skills/kinds.js";
import { kindOf } from "../../skills/kinds.js";
import { byClass, touchesOwn } from "../../skills/own-files.js";
import { entryAt } from "../../skills/read.js";
import { disclosedDiffs } from "../disclosure.js";
import type { Store } from "../gate.js";
import { traitsOf } from "../policy/shape.js";
import { quotesOf } from "./quotes.js";

const MOST_NAMED = 5;

export interface Assessment {
  edit: Edit;
  diffs: FileDiff[];
  review: Review;
}

interface Options {
  /** Runs `guard.command` too. */
  thorough: boolean;
  warnings?: readonly string[];
  /** As in `Disclosure`. */
  isFound?: boolean | undefined;
  /** Where the caller has made them already. */
  diffs?: FileDiff[];
  /** A skill's files on either side of the edit, where the caller has read them already. */
  filesOf?: (folder: string) => SkillFiles;
}

/** Everything that a reviewer is told about an edit. */
export async function assess(config: Config, store: Store, edit: Edit, options: Options): Promise<Assessment> {
  const findings: Finding[] = [];
  const notes: Note[] = (options.warnings ?? []).map((text) => ({ text, subjects: [] }));
  const scanned = new Map<string, SkillFile>();
  let unscanned: string | undefined;
  for (const skill of edit) {
    const files = options.filesOf?.(skill.folder) ?? store.skills.read(skill.folder).files;
    // Not even an outside scanner is handed the own files that the edit leaves alone.
    const { parts } = byClass(store.skills.isOwn, files);
    const [before, after] = [withEdit(parts, reversedFiles(skill.files)), withEdit(parts, skill.files)];
    const scan = await scanSkill(config, skill, before, after, options.thorough);
    const shown = (path: string) => shownPath(edit, skill, path);
    findings.push(...scan.findings.map((finding) => ({ ...finding, file: shown(finding.file) })));
    for (const [path, file] of after) scanned.set(shown(path), file);
    if (skill.kind === "delete") notes.push(...ownFileNotes(byClass(store.skills.isOwn, files).own));
    unscanned ??= scan.unscanned;
    notes.push(...noteChanges(versionsOf(before, after)), ...supplierNotes(store, skill), ...linkNotes(store, skill));
  }

  if (options.thorough && store.git.commit) notes.unshift(...(await untrackedNotes(store, edit)));
  const diffs = options.diffs ?? diffEdit(edit);
  const disclosed = disclosedDiffs({ isOwn: store.skills.isOwn, isFound: options.isFound }, edit, diffs);
  const own = disclosed.filter(({ isOwn }) => isOwn);
  for (const { path, after } of own) if (after) scanned.set(path, after);
  if (edit.some(({ kind }) => kind !== "delete")) findings.push(...own.map(ownFileFinding));
  let masked = own.some(({ newLines }) => newLines.some((line) => line.includes(MASK)));
  const mask = (text: string) => {
    const result = maskSecrets(text);
    masked ||= result !== text;
    return result;
  };
  const created = edit.find((item) => item.kind === "create" && !kindOf(item).isFile);
  const preview = rankedPreview(disclosed, mask, created && shownPath(edit, created, SKILL_FILE));
  findings.sort((a, b) => Number(a.severity === "caution") - Number(b.severity === "caution"));
  const quotes = await quotesOf(findings, scanned, mask);
  const review = {
    files: diffs.map(({ path, status, added, removed }) => ({ path, status, added, removed })),
    findings,
    quotes,
    notes,
    own: own.length > 0 ? own.map(({ path }) => path) : undefined,
    unscanned,
    ...headingOf(edit),
    preview,
    masked,
    ...traitsOf(diffs),
    linesKey: linesKey(edit, diffs),
  };
  return { edit, diffs, review };
}

/** The findings that `after` introduces, with `guard.allow` taken into account. */
export async function scanSkill(config: Config, item: Item, before: SkillFiles, after: SkillFiles, thorough: boolean) {
  const { folder } = item;
  const findings = await scanChanges(
    versionsOf(before, after).map((file) => ({ ...file, isSingleFile: kindOf(item).isFile })),
  );
  let unscanned: string | undefined;
  if (thorough) requireVariables(config, "guard");
  if (thorough && config.guard.command) {
    const { runOutsideScanner } = await import("../../guard/outside-scanner.js");
    const outside = await runOutsideScanner(config.guard.command, { name: nameOf(folder), before, after });
    if ("problem" in outside) unscanned = outside.problem;
    else findings.push(...outside.findings);
  }
  const allowed = config.guard.allow.filter(({ skill }) => skill === nameOf(folder) || expandHome(skill) === folder);
  const judged = (finding: Finding): Finding =>
    allowed.some(({ rule }) => rule === finding.rule) ? { ...finding, allowed: true } : finding;
  return { findings: findings.map(judged), unscanned };
}

function versionsOf(before: SkillFiles, after: SkillFiles) {
  const paths = new Set([...before.keys(), ...after.keys()]);
  return [...paths].map((path) => ({ path, before: before.get(path), after: after.get(path) }));
}

function headingOf(edit: Edit): Heading {
  const file = edit.find(({ kind }) => kind === "create")?.files.find(({ path }) => path === SKILL_FILE)?.after;
  const { name, description } = file ? headingIn(file.bytes) : {};
  return { name: name?.slice(0, 200), description: description?.slice(0, 1100) };
}

/** Says why the guard stops a change, for the agent and the history. */
export function dangerIn({ findings }: Review): string | undefined {
  const dangers = findings.filter(({ severity, allowed }) => severity === "dangerous" && !allowed);
  const named = dangers.slice(0, 3).map(({ rule, file, line, message }) => `${file}:${line} (${rule}): ${message}`);
  return named.length > 0 ? named.join(" ") : undefined;
}

function linkNotes({ skills }: Store, item: Item): Note[] {
  const { folder } = item;
  if (!kindOf(item).isFile || !entryAt(join(skills.root, folder))?.isSymbolicLink()) return [];
  const target = skills.placeOf(folder);
  return [{ text: "Written through its link", subjects: [withTilde(target)] }];
}

/** As a finding, it keeps every rule from letting the change through, and Apply asks once more. */
export function ownFileFinding({ path, hunks }: FileDiff): Finding {
  const message =
    "Writes one of the skill's own files, such as a secret, its data or a log. Later edits to it are not reported.";
  return { rule: "own-file", severity: "caution", file: path, line: (hunks[0]?.newFrom ?? 0) + 1, message };
}

function ownFileNotes(own: SkillFiles): Note[] {
  const subjects = [...own.keys()].slice(0, MOST_NAMED);
  return own.size > 0 ? [{ text: "Its own files go too, and Undo brings them back", subjects, total: own.size }] : [];
}

/** The card shows a few lines of such a file, and the commit holds all of them. */
async function untrackedNotes({ skills, git }: Store, edit: Edit): Promise<Note[]> {
  const edited = edit.map((skill) => ({
    ...skill,
    files: skill.files.filter((file) => file.before && file.after && !touchesOwn(skills.isOwn, file)),
  }));
  const { untrackedAmong } = await import("../../git/commit.js");
  const subjects: string[] = [];
  for (const [dir, files] of skills.byGitFolder(storeFiles(edited))) {
    if (files.length > 0 && headAt(dir))
      subjects.push(
        ...(await untrackedAmong(
          dir,
          files.map(({ path }) => path),
        )),
      );
  }
  const text = `Git does not track it yet, so the whole file is ${git.push ? "committed and pushed" : "committed"}`;
  return subjects.length > 0 ? [{ text, subjects }] : [];
}

export function supplierNotes(store: Store, { folder, kind }: SkillEdit): Note[] {
  // Its card would otherwise read as one about the live skill of that name.
  if (!store.files && store.skills.whyUnwatched(folder))
    return [{ text: "In a folder that a host or a tool keeps for itself", subjects: [folder] }];
  const supplier = kind === "create" ? undefined : store.skills.format.records.supplierOf(nameOf(folder));
  return supplier ? [{ text: `Changes a skill ${supplier.description}`, subjects: [nameOf(folder)] }] : [];
}
