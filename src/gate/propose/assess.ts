import { join } from "node:path";
import { expandHome, withTilde } from "../../base/home.js";
import { diffEdit, type FileDiff, linesKey } from "../../changes/diff.js";
import { rankedPreview } from "../../changes/preview.js";
import { type Config, requireVariables } from "../../config/config.js";
import type { Finding } from "../../guard/finding.js";
import { maskSecrets } from "../../guard/mask.js";
import { type Note, noteChanges } from "../../guard/notes.js";
import { scanChanges } from "../../guard/scanner.js";
import type { Review } from "../../ledger/review.js";
import { type Edit, nameOf, reversedFiles, shownPath, withEdit } from "../../skills/edit.js";
import { SKILL_FILE, type SkillFile, type SkillFiles } from "../../skills/files.js";
import { type Heading, headingIn } from "../../skills/frontmatter.js";
import { entryAt } from "../../skills/read.js";
import { isSingleFile } from "../../skills/single-file.js";
import type { Store } from "../gate.js";
import { traitsOf } from "../policy/shape.js";
import { quotesOf } from "./quotes.js";
import { supplierNotes } from "./supplier-notes.js";

export interface Assessment {
  edit: Edit;
  diffs: FileDiff[];
  review: Review;
}

interface Options {
  /** Runs `guard.command` too. */
  thorough: boolean;
  warnings?: readonly string[];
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
    const [before, after] = [withEdit(files, reversedFiles(skill.files)), withEdit(files, skill.files)];
    const scan = await scanSkill(config, skill.folder, before, after, options.thorough);
    const shown = (path: string) => shownPath(edit, skill.folder, path);
    findings.push(...scan.findings.map((finding) => ({ ...finding, file: shown(finding.file) })));
    for (const [path, file] of after) scanned.set(shown(path), file);
    unscanned ??= scan.unscanned;
    notes.push(
      ...noteChanges(versionsOf(before, after)),
      ...supplierNotes(store, skill),
      ...linkNotes(store, skill.folder),
    );
  }

  const diffs = options.diffs ?? diffEdit(edit);
  let masked = false;
  const mask = (text: string) => {
    const result = maskSecrets(text);
    masked ||= result !== text;
    return result;
  };
  const created = edit.find(({ kind, folder }) => kind === "create" && !isSingleFile(folder));
  const preview = rankedPreview(diffs, mask, created && shownPath(edit, created.folder, SKILL_FILE));
  findings.sort((a, b) => Number(a.severity === "caution") - Number(b.severity === "caution"));
  const quotes = await quotesOf(findings, scanned, mask);
  const review = {
    files: diffs.map(({ path, status, added, removed }) => ({ path, status, added, removed })),
    findings,
    quotes,
    notes,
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
export async function scanSkill(
  config: Config,
  folder: string,
  before: SkillFiles,
  after: SkillFiles,
  thorough: boolean,
) {
  const findings = await scanChanges(
    versionsOf(before, after).map((file) => ({ ...file, isSingleFile: isSingleFile(folder) })),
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

function linkNotes({ skills }: Store, folder: string): Note[] {
  if (!isSingleFile(folder) || !entryAt(join(skills.root, folder))?.isSymbolicLink()) return [];
  const target = skills.diskPathOf(`${folder}/${nameOf(folder)}`);
  return [{ text: "Written through its link", subjects: [withTilde(target)] }];
}
