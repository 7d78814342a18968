import { join } from "node:path";
import { expandHome, withTilde } from "../base/home.js";
import { diffEdit, type FileDiff, linesKey } from "../changes/diff.js";
import { rankedPreview } from "../changes/preview.js";
import type { Review } from "../changes/review.js";
import { type Config, requireVariables, tokensOf } from "../config/config.js";
import { headAt } from "../git/head.js";
import type { Finding } from "../guard/finding.js";
import { MASK, maskSecrets } from "../guard/mask.js";
import { type Note, note, noteChanges } from "../guard/notes.js";
import { scanChanges } from "../guard/scanner.js";
import type { SkillEdit } from "../skills/edit.js";
import { type Edit, nameOf, reversedFiles, shownPath, storeFiles, withEdit } from "../skills/edit.js";
import { SKILL_FILE, type SkillFile, type SkillFiles } from "../skills/files.js";
import { type Heading, headingIn } from "../skills/frontmatter.js";
import type { Item } from "../skills/kinds.js";
import { kindOf } from "../skills/kinds.js";
import { acrossMoves, filesAround } from "../skills/moves.js";
import { byClass, confidentialUnder, touchesOwn } from "../skills/own-files.js";
import { entryAt } from "../skills/read.js";
import { checkEdit, librariesAround, ownChecksFor } from "./checks.js";
import { disclosedDiffs } from "./disclosure.js";
import type { Gate, Store } from "./gate.js";
import { traitsOf } from "./policy/shape.js";
import { quotesOf } from "./quotes.js";

export interface Assessment {
  edit: Edit;
  /** Of a move, only what differs across it. */
  diffs: FileDiff[];
  review: Review;
}

interface Options {
  /** Runs `guard.command` too, and asks for the user's own checks. */
  thorough: boolean;
  /** Runs the built-in checks. Default: as `thorough`. */
  isChecked?: boolean;
  /** Of the agent that will read their results. */
  origin?: string;
  warnings?: readonly string[];
  /** As in `Disclosure`. */
  isFound?: boolean | undefined;
  /** Where the caller has made them already. */
  diffs?: FileDiff[];
  /** A skill's files on either side of the edit, where the caller has read them already. */
  filesOf?: (folder: string) => SkillFiles;
}

/** Everything that a reviewer is told about an edit. */
export async function assess(gate: Gate, store: Store, whole: Edit, options: Options): Promise<Assessment> {
  const { config } = gate;
  const edit = acrossMoves(whole);
  const filesOf = filesAround(whole, options.filesOf ?? ((folder) => store.skills.read(folder).files));
  const libraryOf = librariesAround(gate, store, whole, options.origin);
  const findings: Finding[] = [];
  const notes: Note[] = (options.warnings ?? []).map((text) => ({ text, subjects: [] }));
  const scanned = new Map<string, SkillFile>();
  let unscanned: string | undefined;
  for (const skill of edit) {
    const files = filesOf(skill.folder);

    // Not even an outside scanner is handed the own files that the edit leaves alone.
    const { parts } = byClass(store.skills.isOwn, files);
    const [before, after] = [withEdit(parts, reversedFiles(skill.files)), withEdit(parts, skill.files)];
    const scan = await scanSkill(config, skill, before, after, options.thorough);
    const shown = (path: string) => shownPath(edit, skill, path);
    findings.push(...scan.findings.map((finding) => ({ ...finding, file: shown(finding.file) })));
    for (const [path, file] of after) scanned.set(shown(path), file);
    const ownPaths = [...byClass(store.skills.isOwn, files).own.keys()];
    if (skill.kind === "delete") notes.push(...note("Its own files go too, and Undo brings them back", ownPaths));
    if (skill.kind === "create" && options.isFound) notes.push(...note("Revert leaves its own files here", ownPaths));
    unscanned ??= scan.unscanned;
    const { unnamedAmong } = libraryOf(skill.folder);
    notes.push(
      ...noteChanges(versionsOf(before, after), unnamedAmong),
      ...supplierNotes(store, skill),
      ...linkNotes(store, skill),
    );
  }

  const diffs = options.diffs ?? diffEdit(edit);
  const disclosed = disclosedDiffs({ isOwn: store.skills.isOwn, isFound: options.isFound }, edit, diffs);
  const own = disclosed.filter(({ isOwn }) => isOwn);
  for (const { path, after } of own) if (after) scanned.set(path, after);
  if (edit.some(({ kind }) => kind !== "delete")) findings.push(...own.map(ownFileFinding));
  if (options.thorough && store.git.commit) notes.unshift(...(await commitNotes(store, edit, disclosed)));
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
  const isChecked = options.isChecked ?? options.thorough;
  const checks = isChecked ? await checkEdit(gate, store, whole, options.origin, filesOf) : undefined;
  for (const { check } of options.thorough ? ownChecksFor(config, whole) : [])
    checks?.push({ name: check.name, status: "running", message: "" });
  const review = {
    files: diffs.map(({ path, status, added, removed }) => ({ path, status, added, removed })),
    findings,
    quotes,
    notes,
    checks,
    own: own.length > 0 ? own.map(({ path }) => path) : undefined,
    unscanned,
    ...headingOf(edit),
    preview,
    masked,
    ...traitsOf(diffs),
    linesKey: linesKey(whole, diffs),
  };
  return { edit: whole, diffs, review };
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
    const { runOutsideScanner } = await import("../checks/outside-scanner.js");
    const outside = await runOutsideScanner(config.guard.command, {
      name: nameOf(folder),
      before,
      after,
      tokens: tokensOf(config),
    });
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
  const removed = edit.find(({ kind }) => kind === "delete")?.files.find(({ path }) => path === SKILL_FILE)?.before;
  // Of a skill that goes, a reviewer needs to know what it was for.
  const { name, description }: Heading = file
    ? headingIn(file.bytes)
    : { description: removed && edit.length === 1 ? headingIn(removed.bytes).description : undefined };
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
export function ownFileFinding({ path, hunks, after }: FileDiff): Finding {
  const message = `${after ? "Writes" : "Removes"} a file that holds the skill's secrets, data or logs.`;
  return { rule: "own-file", severity: "caution", file: path, line: (hunks[0]?.newFrom ?? 0) + 1, message };
}

/** What a commit would hold that the card does not show: the rest of an untracked file, and what is masked. */
async function commitNotes({ skills, git }: Store, edit: Edit, disclosed: readonly FileDiff[]): Promise<Note[]> {
  const edited = edit.map((skill) => ({
    ...skill,
    files: skill.files.filter(
      (file) => file.before && file.after && !touchesOwn(confidentialUnder(skills.isOwn), file),
    ),
  }));
  const { untrackedAmong } = await import("../git/commit.js");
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
  const addsSecret = ({ newLines, hunks, isOwn }: FileDiff) => {
    const added = hunks.flatMap(({ newFrom, newTo }) => newLines.slice(newFrom, newTo)).join("");
    return !isOwn && maskSecrets(added) !== added;
  };
  const sent = git.push ? "committed and pushed" : "committed";
  return [
    ...note(
      `What is masked here would be ${sent} as it is`,
      disclosed.filter(addsSecret).map(({ path }) => path),
    ),
    ...note(`Git does not track it yet, so the whole file is ${sent}`, subjects),
  ];
}

function supplierNotes(store: Store, skill: SkillEdit): Note[] {
  const { folder, kind } = skill;
  // Its card would otherwise read as one about the live skill of that name.
  if (!kindOf(skill).isFile && store.skills.whyUnwatched(folder))
    return [{ text: "In a folder that a host or a tool keeps for itself", subjects: [folder] }];
  const supplier = kind === "create" ? undefined : store.skills.format.records.supplierOf(nameOf(folder));
  return supplier ? [{ text: `Changes a skill ${supplier.description}`, subjects: [nameOf(folder)] }] : [];
}
