import { diffEdit, type FileDiff } from "../../changes/diff.js";
import { sectionNameOf } from "../../config/store.js";
import type { Note } from "../../guard/notes.js";
import type { Change } from "../../ledger/change.js";
import { nounOfChange } from "../../ledger/change.js";
import type { Review } from "../../ledger/review.js";
import type { SkillEdit } from "../../skills/edit.js";
import { type Edit, type FileEdit, type FileRef, mapFiles, nameOf, refOf, sameRef } from "../../skills/edit.js";
import { SKILL_FILE } from "../../skills/files.js";
import { indexKeyOf } from "../../skills/kinds.js";
import { touchesOwn } from "../../skills/own-files.js";
import { isDescription, isLink } from "../../skills/stand-in.js";
import { GATE_ITSELF, type Gate, type Store } from "../gate.js";
import { addChange, amend, transition, waitsInStore } from "../lifecycle.js";
import { newPause, type Pause } from "../pause.js";
import { type Assessment, assess } from "../propose/assess.js";
import { recordUnreportedWrites } from "../propose/permit-record.js";
import { exclusive } from "../write/journal.js";
import { isMounted } from "../write/mounted.js";
import { contentOf } from "../write/pending-folder.js";
import { accept, lapse, preparePinned, prepareStore, withContentStored } from "./accept.js";
import { baselineOf, isWatched, isWatchedElsewhere, openReportOn } from "./baseline.js";
import { type Comparison, compareSkill } from "./compare.js";
import { hostWriteOf, recordHostWrite } from "./host-writes.js";
import { isAmong, isStillMoving, knownAsRestless, STILL_ENOUGH_MS } from "./timing.js";

export { watchedSkills } from "./baseline.js";

const MOST_TRIES = 3;

export interface CheckOptions {
  /** How news is announced. With "later" it is only returned. Default: "card". */
  as?: "card" | "digest" | "later";
  /** Paths and patterns of the files that the caller has seen to keep changing. */
  restless?: readonly string[];
  /** How long a restless file must have held still for its change to be news. */
  stillMs?: number;
  pause?: Pause;
}

/** What a check has left unreported. */
export interface Unreported {
  /** The files that are not as the open report has them, each with a mark that differs whenever the file does. */
  news: Map<string, string>;
  report?: Change | undefined;
  /** Restless files have changed too, which is news once they hold still. */
  isPostponed?: boolean;
}

interface Check extends Required<CheckOptions> {
  gate: Gate;
  store: Store;
  folder: string;
}

/** Makes what drift is measured against fit the store's settings and its pins. */
export async function prepareBaseline(gate: Gate, store: Store, pause = newPause()): Promise<void> {
  await preparePinned(gate, store, pause);
  await prepareStore(gate, store, pause);
}

/**
 * Compares one skill with what was last approved, and opens, revises or closes its report. It never writes to the store.
 * It gives "busy" while a host writes the skill with the gate's leave, or other processes keep getting in first.
 */
export async function checkDrift(
  gate: Gate,
  store: Store,
  folder: string,
  { as = "card", restless = [], stillMs = STILL_ENOUGH_MS, pause = newPause() }: CheckOptions = {},
): Promise<Unreported | "busy"> {
  for (let tries = 0; tries < MOST_TRIES; tries++) {
    if (!isWatched(gate, store, folder) || !isMounted(gate, store)) return nothing();
    if (await recordUnreportedWrites(gate, store, folder)) break;
    const result = await checkOnce({ gate, store, folder, as, restless, stillMs, pause });
    if (result) return result;
  }
  return "busy";
}

function nothing(): Unreported {
  return { news: new Map() };
}

/** Undefined when something else got in first. */
async function checkOnce(check: Check): Promise<Unreported | undefined> {
  const { gate, store, folder, as, pause } = check;
  const report = openReportOn(gate, store, folder);
  const forget = (reason: string) =>
    exclusive(gate, () => accept(gate, store, folder, undefined, reason)).then(nothing);
  const unwatched = store.skills.whyUnwatched(folder);
  if (unwatched && !store.files) return forget(unwatched);
  if (unwatched) {
    // What was approved is kept, so the edit is reported again if the file comes back.
    await exclusive(gate, () => lapse(gate, openReportOn(gate, store, folder), unwatched));
    return nothing();
  }
  const isElsewhere = isWatchedElsewhere(gate, store, folder);
  if (isElsewhere && !report && baselineOf(gate, store, folder).size === 0) return nothing();

  const comparison = await compareSkill(gate, store, folder, pause);
  if (isElsewhere && (comparison.edit.length === 0 || comparison.approved.size === 0))
    return forget("It is a link, and the skill is watched where it really lies.");
  // The files may have moved on since. The report says what was read, and every decision checks again.
  const commit = async (edit: Edit, work: () => unknown, left = nothing()) => {
    if (await recordUnreportedWrites(gate, store, folder)) return undefined;
    return withContentStored(gate, edit, pause, () => {
      const isCurrent =
        openReportOn(gate, store, folder)?.version === report?.version &&
        JSON.stringify([...baselineOf(gate, store, folder)]) === JSON.stringify([...comparison.approved]);
      if (!isCurrent || !isMounted(gate, store)) return undefined;
      work();
      return left;
    });
  };

  const hostWrite = hostWriteOf(gate, store, folder, comparison.edit);
  if (hostWrite && !hostWrite.needsReview) {
    const assessment = await assess(gate.config, store, comparison.edit, { thorough: false });
    return commit(comparison.edit, () => {
      recordHostWrite(gate, store, hostWrite, assessment);
      accept(gate, store, folder, comparison.edit, "Its host recorded this as a write of its own.");
    });
  }

  const { edit, restless, noted, ...left } = sortOut(check, comparison, report);
  const [skill] = edit;
  if (!skill) return report ? commit([], () => close(gate, store, report), { ...left, news: new Map() }) : left;
  if (as === "later" || left.news.size === 0) {
    if (!report || restless.length === (report.review.restless?.length ?? 0)) return { ...left, report };
    const details = { review: withRestlessNote({ ...report.review, restless }, store, noted) };
    return commit([], () => amend(gate, report, details), { ...left, report });
  }

  const warnings = approvedLinesIn(gate, store, edit);
  const assessment = await assess(gate.config, store, edit, { thorough: true, warnings });
  assessment.review = withRestlessNote(withStandInNotes({ ...assessment.review, restless }, skill), store, noted);
  const details = { summary: hostWrite?.summary ?? summaryOf(skill) };
  return commit(edit, () => announce(check, as, assessment, details, report), { ...left, news: new Map() });
}

/** Tells the news from what is on a card already, and from the changes of files that a card has called restless. */
function sortOut(check: Check, { edit: whole, survey }: Comparison, report: Change | undefined) {
  const { gate, store, folder, stillMs } = check;
  const marksOf = (files: FileEdit<FileRef>[] = []) => new Map(files.map((file) => [file.path, file]));
  const shown = marksOf(report?.edit[0]?.files);
  const found = marksOf(whole[0] && mapFiles(whole[0].files, refOf));
  const known = found.size > 0 ? knownAsRestless(gate, store, folder, report) : [];
  const isPostponed = (path: string) =>
    (isAmong(known, path) || (shown.has(path) && isAmong(check.restless, path))) &&
    isStillMoving(survey, path, stillMs);

  const changed = [...new Set([...found.keys(), ...shown.keys()])].filter((path) => {
    const [is, was] = [found.get(path), shown.get(path)];
    return !sameRef(is?.before, was?.before) || !sameRef(is?.after, was?.after);
  });
  const news = changed.filter((path) => !found.has(path) || !isPostponed(path));
  const files = (whole[0]?.files ?? []).filter(({ path }) => shown.has(path) || !isPostponed(path));
  const onCard = check.as === "later" || news.length === 0 ? [...shown.keys()] : files.map(({ path }) => path);
  const isOnCard = (each: string) => onCard.some((path) => isAmong([each], path));
  const restless = [...new Set([...known, ...check.restless.filter(isOnCard)])];
  return {
    edit: whole.map((skill) => ({ ...skill, files })).filter(() => files.length > 0),
    news: new Map(news.map((path) => [path, JSON.stringify(found.get(path) ?? null)])),
    isPostponed: news.length < changed.length,
    restless,
    noted: restless.filter(isOnCard),
  };
}

/** For a store that is gone. What was approved is kept, so its edits are reported again if it comes back. */
export async function lapseReports(gate: Gate, store: Store): Promise<void> {
  const open = () => gate.changes.list({ stores: [store.name], origin: "drift", limit: -1 }).filter(waitsInStore);
  if (open().length === 0) return;
  await exclusive(gate, () => {
    for (const report of open()) lapse(gate, report, "Its project is gone.");
  });
}

/** With no edit left, an undo cannot bring back what a person took back by hand. */
function close(gate: Gate, store: Store, report: Change): void {
  const files = report.edit.flatMap((skill) => skill.files);
  const isNowIgnored = files.some((file) => touchesOwn(store.skills.isOwn, file));
  const reason = isNowIgnored
    ? "What is left of it is ignored now."
    : `The ${nounOfChange(report)} is as it was approved again.`;
  transition(gate, report, isNowIgnored ? "lapse" : "takeBack", { by: GATE_ITSELF, reason, details: { edit: [] } });
}

function announce(
  { gate, store, folder }: Check,
  as: "card" | "digest",
  assessment: Assessment,
  details: { summary: string },
  report: Change | undefined,
): void {
  const { changes, announcements } = gate.ledger;
  const { summary } = details;
  const by = { name: "drift", via: "store" };
  changes.markMoved(store.name, nameOf(folder));
  if (!report) {
    const effects = [{ ...store.skills.itemAt(folder), action: "drift", origin: "drift" }];
    const fields = { kind: "drift", origin: "drift", by, effects, summary, assessment, details } as const;
    announcements.add(as, addChange(gate, store, fields));
  } else if (assessment.review.linesKey === report.review.linesKey) {
    amend(gate, report, details, assessment);
  } else {
    announcements.add(as, transition(gate, report, "revise", { by, reason: summary, details, assessment }));
  }
}

const MOST_SUBJECTS = 5;
const KEEPS_CHANGING = "Keeps changing";

export function summaryOf({ kind, files }: SkillEdit): string {
  const links = files.filter(({ after }) => isLink(after)).map(({ path }) => path);
  const isOnlyLinks = files.every(({ path }) => links.some((link) => `${path}/`.startsWith(`${link}/`)));
  const replaced = links.length === 1 ? `${links[0]} replaced by a link` : "files replaced by links";
  return `${isOnlyLinks ? replaced : { create: "added", update: "edited", delete: "removed" }[kind]} outside the gate`;
}

/** Adds what a person needs to know of the files whose content the report does not hold. */
export function withStandInNotes(review: Review, { files }: SkillEdit): Review {
  const where = (test: (file: FileEdit) => boolean) => files.filter(test).map(({ path }) => path);
  const notes = [
    ...note(
      "Now a link, and what it leads to is not watched",
      where(({ after }) => isLink(after)),
    ),
    ...note(
      "Its content is not held, so Revert leaves it as it is",
      where(({ before, after }) => isDescription(before) || isDescription(after)),
    ),
  ];
  const [unread] = where(({ after }) => isLink(after) || isDescription(after));
  const unscanned = review.unscanned ?? (unread && "a link, or what is too large or cannot be read");
  return { ...review, notes: [...notes, ...review.notes], unscanned };
}

/** `restless` are the report's own files, or patterns for them. */
export function withRestlessNote(review: Review, store: Store, restless: readonly string[]): Review {
  const text = `${KEEPS_CHANGING}, so Revert may leave it. If a script writes it, add it to ${sectionNameOf(store)}.ignore in the config`;
  const others = review.notes.filter((each) => !each.text.startsWith(KEEPS_CHANGING));
  const ignorable = restless.filter((path) => !store.files && nameOf(path) !== SKILL_FILE);
  return { ...review, notes: [...note(text, ignorable), ...others] };
}

function note(text: string, subjects: readonly string[]): Note[] {
  const total = subjects.length;
  return total > 0
    ? [{ text, subjects: subjects.slice(0, MOST_SUBJECTS), ...(total > MOST_SUBJECTS && { total }) }]
    : [];
}

/** A change that was applied to the very lines of an outside edit cannot be told apart from it, and a revert takes both. */
export function approvedLinesIn(gate: Gate, store: Store, edit: Edit): string[] {
  const addedBy = (diffs: FileDiff[]) =>
    diffs
      .flatMap(({ hunks, newLines }) => hunks.flatMap(({ newFrom, newTo }) => newLines.slice(newFrom, newTo)))
      .filter((line) => /\w/.test(line));
  const [skill] = edit;
  if (skill?.kind !== "update") return [];
  const drifted = new Set(addedBy(diffEdit(edit)));
  return gate.ledger.changes
    .ofSkill(store.name, indexKeyOf(skill), { open: false, limit: 5 })
    .filter((change) => change.state === "applied" && change.edit.every(({ kind }) => kind === "update"))
    .filter((change) => addedBy(contentOf(gate, change).diffs).some((line) => drifted.has(line)))
    .map(({ id }) => `It includes lines of the applied change ${id}, which Revert would take out too.`);
}
