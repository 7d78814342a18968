import type { Change, RevisionContent } from "../changes/change.js";
import type { Database } from "./database.js";

/*
 * A skill that is written file by file has as many revisions as files. So that these do not each repeat the whole list,
 * a stored list of files can hold ranges, which stand for entries of the same list in the revision before.
 */

type Range = [start: number, end: number];
/** Turns one list of files into another, given that list in the revision before. */
type Recode = (files: unknown[], earlier: unknown[]) => unknown[];

/** A shorter list is stored whole, and so is read without its predecessors. */
const FEWEST_FOR_RANGES = 8;

function isRange(entry: unknown): entry is Range {
  return Array.isArray(entry);
}

function withRanges(files: unknown[], earlier: unknown[]): unknown[] {
  if (files.length < FEWEST_FOR_RANGES) return files;
  const positions = new Map(earlier.map((file, index) => [JSON.stringify(file), index]));
  const stored: unknown[] = [];
  for (const file of files) {
    const [at, last] = [positions.get(JSON.stringify(file)), stored.at(-1)];
    if (at !== undefined && isRange(last) && last[1] === at) last[1]++;
    else stored.push(at === undefined ? file : [at, at + 1]);
  }
  return stored;
}

function withoutRanges(files: unknown[], earlier: unknown[]): unknown[] {
  const whole: unknown[] = [];
  for (const entry of files) whole.push(...(isRange(entry) ? earlier.slice(...entry) : [entry]));
  return whole;
}

function recoded(content: RevisionContent, earlier: RevisionContent | undefined, recode: Recode): RevisionContent {
  const of = <Holder extends { files: unknown[] }>(holder: Holder, before: Holder | undefined): Holder => ({
    ...holder,
    files: recode(holder.files, before?.files ?? []),
  });
  const edit = content.edit.map((skill, index) => of(skill, earlier?.edit[index]));
  return { ...content, edit, review: of(content.review, earlier?.review) };
}

function listsIn({ edit, review }: RevisionContent): unknown[][] {
  return [...edit, review].map(({ files }) => files);
}

/** Stores the change's latest revision as it is now. */
export function addRevision(database: Database, { seq, revision, revisions, edit, summary, review }: Change): void {
  const content: RevisionContent = { edit, summary, review: { ...review, preview: undefined, quotes: undefined } };
  const isLong = listsIn(content).some(({ length }) => length >= FEWEST_FOR_RANGES);
  const stored = isLong ? recoded(content, readRevision(database, seq, revision - 1), withRanges) : content;
  const row = [seq, revision, JSON.stringify(revisions.at(-1)), JSON.stringify(stored)];
  database.run("INSERT INTO revisions VALUES (?, ?, ?, ?)", ...row);
}

export function readRevision(database: Database, seq: number, revision: number): RevisionContent | undefined {
  const sql = "SELECT content FROM revisions WHERE change = ? AND revision = ?";
  const chain: RevisionContent[] = [];
  for (let needsEarlier = true; needsEarlier; ) {
    const [json] = database.values<string | null>(sql, seq, revision - chain.length);
    if (!json) return undefined;
    const stored = database.parsed<RevisionContent>(json);
    chain.push(stored);
    needsEarlier = listsIn(stored).some((files) => files.some(isRange));
  }
  return chain.reduceRight((earlier, stored) => recoded(stored, earlier, withoutRanges));
}
