import type { SkillFile, SkillFiles } from "../skills/files.js";
import type { Item } from "../skills/kinds.js";

/** One thing that a change breaks. What is certain fails, what is likely warns, and what is unknown is an error. */
export interface Problem {
  status: "failed" | "warning" | "error";
  /** With what to mend. */
  message: string;
  /** From the skill's folder. */
  file?: string;
  line?: number;
}

/** It states facts, runs nothing from the skill, and counts only what this change introduces. */
export type Check = (subject: CheckSubject) => Problem[] | Promise<Problem[]>;

/** One skill or single file, on either side of a change. */
export interface CheckSubject {
  item: Item;
  before: SkillFiles;
  after: SkillFiles;
  /** The text files that the change writes. */
  written: WrittenFile[];
  library: Library;
  past: Past;
}

export interface WrittenFile {
  path: string;
  /** Undefined for a new file. */
  was: string | undefined;
  text: string;
  file: SkillFile;
  /** Nothing of it may be quoted. */
  isConfidential: boolean;
}

/** What lies around the subject. Each of these may read many files, so a check asks only once it has a reason to. */
export interface Library {
  /** Whether this path leads anywhere from the subject's folder. */
  leadsSomewhere(path: string): boolean;
  /** Whether another skill, or a change that waits, has a file at this path. */
  hasFile(path: string): boolean;
  /** The other skills' Markdown and the gated instruction files, each with what to call it. */
  otherTexts(): Iterable<{ label: string; text: string }>;
  /** Those of these hosts that no other skill or instruction file names. What there is no time to read names none. */
  unnamedAmong(hosts: string[]): string[];
  /** The host's scheduled jobs that load the skill of this name. */
  jobsUsing(name: string): string[];
  otherSkills(): CataloguedSkill[];
  /** How much of a description the host's index shows, if not all. */
  indexedLength?: number | undefined;
}

export interface CataloguedSkill {
  label: string;
  /** Its folder's, and the one in its frontmatter. */
  names: string[];
  /** Those of its description. */
  words: Set<string>;
}

export interface Past {
  /** The size of its main file when that was first approved. */
  firstSize(): number | undefined;
  /** The latest changes to it that were applied, or that a person turned down. */
  decided(): Precedent[];
}

export interface Precedent {
  id: string;
  outcome: "applied" | "discarded";
  reason: string | undefined;
  files: { path: string; was: string; text: string }[];
}

/** The entries of `now` that `earlier` does not account for. Each key in `earlier` accounts for one of them. */
export function beyond<Entry>(now: Entry[], earlier: Entry[], keyOf: (entry: Entry) => string): Entry[] {
  const counts = new Map<string, number>();
  for (const key of earlier.map(keyOf)) counts.set(key, (counts.get(key) ?? 0) + 1);
  return now.filter((entry) => {
    const left = counts.get(keyOf(entry)) ?? 0;
    counts.set(keyOf(entry), left - 1);
    return left <= 0;
  });
}

export function wordsIn(text: string): Set<string> {
  return new Set(text.toLowerCase().match(/\p{sc=Han}|[\p{L}\p{N}]{2,}/gu));
}

/** From 0 to 1. */
export function sharedPart(one: Set<string>, other: Set<string>): number {
  let shared = 0;
  for (const word of one) if (other.has(word)) shared++;
  return shared === 0 ? 0 : (2 * shared) / (one.size + other.size);
}

export function comparableName(name: string): string {
  return name.normalize("NFKC").toLowerCase();
}
