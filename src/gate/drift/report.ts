import type { Announced, Change } from "../../changes/change.js";
import { GATE_ITSELF, nounOfChange, waitsInStore } from "../../changes/change.js";
import { diffEdit, type FileDiff } from "../../changes/diff.js";
import type { Review } from "../../changes/review.js";
import { sectionNameOf } from "../../config/store.js";
import { note } from "../../guard/notes.js";
import type { SkillEdit } from "../../skills/edit.js";
import { type Edit, type FileEdit, type FileRef, refOf, sameRef } from "../../skills/edit.js";
import { indexKeyOf } from "../../skills/kinds.js";
import { touchesOwn } from "../../skills/own-files.js";
import { isDescription, isLink } from "../../skills/stand-in.js";
import { assess } from "../assess.js";
import { baselineOf, isWatched, isWatchedElsewhere, openReportOn } from "../baseline.js";
import type { Gate, Store } from "../gate.js";
import { transition } from "../lifecycle.js";
import { newPause, type Pause } from "../pause.js";
import { exclusive } from "../write/journal.js";
import { isMounted } from "../write/mounted.js";
import { contentOf } from "../write/pending-folder.js";
import { recordUnreportedWrites } from "../write/permits.js";
import { accept, lapse, withContentStored } from "./accept.js";
import { announce } from "./announce.js";
import type { Survey } from "./compare.js";
import { compareSkill } from "./compare.js";
import { hostWriteOf, recordHostWrite } from "./host-writes.js";
import { isReportOfMoves, movesFound, reportMoves } from "./moves.js";
import { backOffEnd, backOffMs, isData, keepsChanging, recentOf, repeatedIn, withAnnounced } from "./timing.js";

const MOST_TRIES = 3;

export interface CheckOptions {
  /**
   * The watcher asks whether there is news, and then has it announced as a card or in a digest. It leaves alone what
   * the back-off holds. The default is for a person who is reading or deciding, and has to see the files as they are.
   */
  as?: "question" | "card" | "digest" | "review";
  now?: number;
  pause?: Pause;
}

export interface Checked {
  /** The skill differs from its report, or from what was approved, and that is due to be announced. */
  hasNews: boolean;
  /** Otherwise, when a change that the back-off holds will be due. */
  heldUntil?: number | undefined;
}

const NO_NEWS: Checked = { hasNews: false };

interface Check extends Required<CheckOptions> {
  gate: Gate;
  store: Store;
  folder: string;
}

/**
 * Compares one skill with what was last approved, and opens, revises or closes its report. It never writes to the
 * store. It gives "busy" while a host writes the skill with the gate's leave, or other processes keep getting in first.
 */
export async function checkDrift(
  gate: Gate,
  store: Store,
  folder: string,
  { as = "review", now = Date.now(), pause = newPause() }: CheckOptions = {},
): Promise<Checked | "busy"> {
  for (let tries = 0; tries < MOST_TRIES; tries++) {
    if (!isWatched(gate, store, folder) || !isMounted(gate, store)) return NO_NEWS;
    if (await recordUnreportedWrites(gate, store, folder)) break;
    const result = await checkOnce({ gate, store, folder, as, now, pause });
    if (result) return result;
  }
  return "busy";
}

/** Undefined when something else got in first. */
async function checkOnce(check: Check): Promise<Checked | undefined> {
  const { gate, store, folder, as, now, pause } = check;
  const report = openReportOn(gate, store, folder);
  const unwatched = store.skills.whyUnwatched(folder);
  if (unwatched) {
    // What was approved is kept, so the edit is reported again if the skill is watched again.
    await exclusive(gate, () => lapse(gate, openReportOn(gate, store, folder), unwatched));
    return NO_NEWS;
  }
  const isElsewhere = isWatchedElsewhere(gate, store, folder);
  if (isElsewhere && !report && baselineOf(gate, store, folder).size === 0) return NO_NEWS;

  const { edit, approved, survey } = await compareSkill(gate, store, folder, pause);
  const [skill] = edit;
  if (isElsewhere && (!skill || approved.size === 0)) {
    const reason = "It is a link, and the skill is watched where it really lies.";
    await exclusive(gate, () => accept(gate, store, folder, undefined, reason));
    return NO_NEWS;
  }
  // The files may have moved on since. The report says what was read, and every decision checks again.
  const commit = async (work: () => unknown) => {
    if (await recordUnreportedWrites(gate, store, folder)) return undefined;
    return withContentStored(gate, edit, pause, () => {
      const isCurrent =
        openReportOn(gate, store, folder)?.version === report?.version &&
        JSON.stringify([...baselineOf(gate, store, folder)]) === JSON.stringify([...approved]);
      if (!isCurrent || !isMounted(gate, store)) return undefined;
      work();
      return NO_NEWS;
    });
  };

  const hostWrite = hostWriteOf(gate, store, folder, edit);
  if (isReportOfMoves(report) || (!hostWrite && skill && skill.kind !== "update")) {
    const checked = await checkMoves(check, skill, report);
    if (checked !== "not moved") return checked;
  }
  if (hostWrite && !hostWrite.needsReview) {
    const assessment = await assess(gate, store, edit, { thorough: false });
    return commit(() => {
      recordHostWrite(gate, store, hostWrite, assessment);
      accept(gate, store, folder, edit, "Its host recorded this as a write of its own.");
    });
  }
  if (!skill) return report ? commit(() => close(gate, store, report)) : NO_NEWS;

  const history = report ?? lastReportOn(gate, store, folder);
  const earlier = recentOf(history?.announced ?? {}, now);
  const onCard = new Map(report?.edit[0]?.files.map((file) => [file.path, file]));
  const changed = skill.files.filter((file) => !isShownAs(onCard.get(file.path), file));
  const cardShowsMore = onCard.size > skill.files.filter(({ path }) => onCard.has(path)).length;
  const dueAt = (file: FileEdit) => {
    const isBusyData = keepsChanging(earlier, file) && isData(skill, file.path, file.after ?? file.before);
    // Otherwise a card about a script's state would be outdated at every tap, and could never be decided.
    if (as === "review") return report && isBusyData ? writtenAt(survey, file.path, now) + backOffMs(1) : now;
    // After a decision nobody has a card before them, so only what they were told keeps changing can wait.
    return report || isBusyData ? backOffEnd(earlier, file, now) : now;
  };
  const heldUntil = changed.reduce((first, file) => Math.min(first, dueAt(file)), Number.POSITIVE_INFINITY);
  if (heldUntil > now && !cardShowsMore) return changed.length > 0 ? { hasNews: false, heldUntil } : NO_NEWS;
  if (as === "question") return { hasNews: true };

  const announced = withAnnounced(earlier, changed, now);
  const warnings = approvedLinesIn(gate, store, edit);
  const assessment = await assess(gate, store, edit, { thorough: true, warnings });
  assessment.review = withNotes(assessment.review, store, skill, announced);
  const effects = [{ ...store.skills.itemAt(folder), action: "drift", origin: "drift" }];
  const details = { summary: hostWrite?.summary ?? summaryOf(skill), effects, announced };
  return commit(() => announce(gate, store, as === "digest" ? as : "card", assessment, details, report));
}

/**
 * For a skill that has appeared or gone, or that is in the report of moves. Undefined when it is to be checked again.
 */
async function checkMoves(
  { gate, store, folder, as, pause }: Check,
  skill: SkillEdit | undefined,
  own: Change | undefined,
): Promise<Checked | "not moved" | undefined> {
  const shown = own?.edit.find((each) => each.folder === folder)?.files ?? [];
  const isAsShown = skill?.files.length === shown.length && skill.files.every((file, at) => isShownAs(shown[at], file));
  if (isAsShown) return isReportOfMoves(own) ? NO_NEWS : "not moved";
  if (as === "question") return isReportOfMoves(own) ? { hasNews: true } : "not moved";

  const current = () =>
    gate.changes
      .list({ stores: [store.name], origin: "drift", limit: -1 })
      .filter(waitsInStore)
      .find(isReportOfMoves);
  const edit = await movesFound(gate, store, pause);
  const isMoved = edit.some((each) => each.folder === folder);
  if (!isMoved && !isReportOfMoves(own)) return "not moved";
  const report = current();
  const assessment = await assess(gate, store, edit, { thorough: true });
  return withContentStored(gate, edit, pause, () => {
    if (current()?.version !== report?.version || !isMounted(gate, store)) return undefined;
    if (edit.length > 0) reportMoves(gate, store, assessment, report);
    else if (skill) lapse(gate, report, "What is in the store now is no move, and is reported anew.");
    else if (report) close(gate, store, report);
    return isMoved ? NO_NEWS : undefined;
  });
}

function isShownAs(shown: FileEdit<FileRef> | undefined, { before, after }: FileEdit): boolean {
  return sameRef(shown?.before, before && refOf(before)) && sameRef(shown?.after, after && refOf(after));
}

/** 0 for a file that is gone. A file system's clock can be ahead of `now`. */
function writtenAt({ found }: Survey, path: string, now: number): number {
  const entry = found.get(path);
  return typeof entry === "object" && entry.isFile() ? Math.min(entry.ctimeMs, now) : 0;
}

function lastReportOn(gate: Gate, store: Store, folder: string): Change | undefined {
  return gate.changes
    .ofSkill(store.name, indexKeyOf(store.skills.itemAt(folder)), { open: false, limit: 20, origin: "drift" })
    .find(({ effects, announced }) => announced && effects[0]?.folder === folder);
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

function summaryOf({ kind, files }: SkillEdit): string {
  const links = files.filter(({ after }) => isLink(after)).map(({ path }) => path);
  const isOnlyLinks = files.every(({ path }) => links.some((link) => `${path}/`.startsWith(`${link}/`)));
  const replaced = links.length === 1 ? `${links[0]} replaced by a link` : "files replaced by links";
  return `${isOnlyLinks ? replaced : { create: "added", update: "edited", delete: "removed" }[kind]} outside the gate`;
}

/** Adds what a person needs to know of the files that keep changing, and of those whose content is not held. */
function withNotes(review: Review, store: Store, skill: SkillEdit, announced: Announced): Review {
  const where = (test: (file: FileEdit) => boolean) => skill.files.filter(test).map(({ path }) => path);
  const data = skill.files.filter(({ path, before, after }) => isData(skill, path, after ?? before));
  const advice = `If a script writes it, add it to ${sectionNameOf(store)}.ignore in the config`;
  const links = where(({ after }) => isLink(after));
  const described = where(({ before, after }) => isDescription(before) || isDescription(after));
  const notes = [
    ...note(`Keeps changing, so Revert may leave it. ${advice}`, repeatedIn(announced, data)),
    ...note("Now a link, and what it leads to is not watched", links),
    ...note("Its content is not held, so Revert leaves it as it is", described),
  ];
  const [unread] = where(({ after }) => isLink(after) || isDescription(after));
  const unscanned = review.unscanned ?? (unread && "a link, or what is too large or cannot be read");
  return { ...review, notes: [...notes, ...review.notes], unscanned };
}

/**
 * A change that was applied to the very lines of an outside edit cannot be told apart from it, and a revert takes both.
 */
function approvedLinesIn(gate: Gate, store: Store, edit: Edit): string[] {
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
