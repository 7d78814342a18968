import { quoted, Refusal } from "../../base/refusal.js";
import { type Change, GATE_ITSELF, isOpen, nounOfChange, waitsInStore } from "../../changes/change.js";
import { diffEdit, haveSameLines, linesKey } from "../../changes/diff.js";
import type { Favour } from "../../changes/merge.js";
import { Conflict } from "../../changes/rebase.js";
import type { Review } from "../../changes/review.js";
import { checksWith } from "../../changes/review.js";
import { headAt } from "../../git/head.js";
import type { Edit } from "../../skills/edit.js";
import { mapEdit } from "../../skills/edit.js";
import { kindOf, labelOf } from "../../skills/kinds.js";
import { acrossMoves } from "../../skills/moves.js";
import { type Assessment, assess, dangerIn } from "../assess.js";
import { approvedStamp, isApproved } from "../baseline.js";
import { recheckedOf } from "../checks.js";
import { disclosureOf } from "../disclosure.js";
import { checkDrift } from "../drift/report.js";
import { expireIfDue } from "../expire.js";
import type { Gate, Store } from "../gate.js";
import { amend, reread, transition } from "../lifecycle.js";
import { disabledSkills } from "../policy/pins.js";
import { exclusive } from "../write/journal.js";
import { isMounted } from "../write/mounted.js";
import { additionsBeside, isUpToDate, liveStamp, rebaseEdit } from "./onto-live.js";

const MOST_CONFLICT_LINES = 6;
const MOST_TRIES = 10;

export interface Rebased {
  result: Assessment | Conflict;
  /** What `rebaseStampOf` gave before the files were read. */
  stamp: string;
}

/**
 * Brings a waiting change up to date with the clock and the store. When nothing has moved, this only reads its files.
 */
export async function rebase(gate: Gate, known: Change): Promise<Change> {
  let change = await expireIfDue(gate, known);
  for (let tries = 0; tries < MOST_TRIES; tries++, change = reread(gate, change)) {
    const store = gate.storeOf(change);
    if (!isOpen(change.state) || store instanceof Refusal || !isMounted(gate, store)) return change;
    if (waitsInStore(change)) {
      for (const { folder } of change.edit) await checkDrift(gate, store, folder);
      return reread(gate, change);
    }
    change = await noteBranch(gate, store, change);
    if (!isOpen(change.state)) return change;
    if (!hasMoved(gate, store, change)) return withReferencesRechecked(gate, store, change);

    const rebased = await rebasedOntoLive(gate, store, change);
    const saved = await exclusive(gate, () => {
      if (!gate.changes.isCurrent(change) || rebaseStampOf(gate, store, change) !== rebased.stamp) return undefined;
      // Its files are half written, and cannot be mended now.
      return gate.ledger.intents.get(change.id) ? change : saveRebased(gate, change, rebased);
    });
    if (saved) return saved;
  }
  // Its files will not hold still. An apply checks them again for itself.
  return change;
}

/** The removal of a skill fails for what other skills say, which can be mended without touching this change. */
async function withReferencesRechecked(gate: Gate, store: Store, change: Change): Promise<Change> {
  const isDelete = change.edit.some(({ kind }) => kind === "delete");
  if (!isDelete || !checksWith(change.review, "failed").some(({ name }) => name === "references")) return change;
  const checks = await recheckedOf(gate, store, change);
  if (JSON.stringify(checks) === JSON.stringify(change.review.checks)) return change;
  return exclusive(gate, () =>
    gate.changes.isCurrent(change)
      ? amend(gate, change, { review: { ...change.review, checks } })
      : reread(gate, change),
  );
}

function hasMoved(gate: Gate, store: Store, change: Change): boolean {
  const stampedAt = change.conflict?.seen ?? change.rebasedOn;
  // A rebase leaves out what the store held already, which may have gone again.
  if (stampedAt !== undefined && stampedAt !== rebaseStampOf(gate, store, change)) return true;
  return !change.conflict && !isUpToDate(store, change.edit);
}

/** The same for changes that were made against the same files and branch, so that if one has not moved, none has. */
export function baseKeyOf(change: Change): string {
  if (change.conflict || change.rebasedOn !== undefined || waitsInStore(change)) return change.id;
  const bases = change.edit.map(({ folder, kind, underHostRules, files }) => [
    [folder, kind, underHostRules],
    files.map(({ path, before, after }) => [path, before?.hash, before?.mode, after?.mode]),
  ]);
  return JSON.stringify([change.storeId, change.branch, change.otherBranch, bases]);
}

/** Differs whenever anything that a rebase of this change depends on has changed. */
export function rebaseStampOf(
  gate: Gate,
  store: Store,
  { proposed, edit, otherBranch }: Pick<Change, "proposed" | "edit" | "otherBranch">,
): string {
  return `${liveStamp(store, proposed ?? edit)} ${approvedStamp(gate, store, proposed ?? edit)}${otherBranch ? " elsewhere" : ""}`;
}

/** The change merged with the live files, then validated and scanned like any proposal. */
export async function rebasedOntoLive(gate: Gate, store: Store, change: Change): Promise<Rebased> {
  const stamp = rebaseStampOf(gate, store, change);
  const conflict = (cause: string) => ({ stamp, result: new Conflict(cause) });
  const rebased = mergedFavouring(gate, store, change, undefined, change.kind !== "control");
  if (rebased instanceof Conflict) return { stamp, result: rebased };
  // Closing it would lose it for the branch that it was meant for.
  if (rebased.edit.length === 0 && change.otherBranch)
    return conflict("The branch that is checked out holds this already.");
  if (
    rebased.edit.length === 0 &&
    !isApproved(gate, store, mapEdit(change.proposed ?? change.edit, gate.ledger.blobs.get))
  ) {
    return conflict(
      "The store holds this already, but through an outside edit that nobody has approved. Keep or revert that edit first.",
    );
  }
  const result = await assess(gate, store, rebased.edit, {
    thorough: true,
    origin: change.origin,
    warnings: rebased.warnings,
    isFound: disclosureOf(gate, change).isFound,
  });
  if (keepsItsLines(gate, change, result.edit)) result.review.linesKey = change.review.linesKey;
  const danger = dangerIn(result.review);
  return danger ? conflict(`The guard stops it as it would now be written: ${danger}`) : { stamp, result };
}

/** Whether a merge leaves the change adding and removing what its card showed. */
export function keepsItsLines(gate: Gate, { edit, review }: Change, merged: Edit): boolean {
  const across = acrossMoves(merged);
  return (
    linesKey(merged, diffEdit(across)) === review.linesKey ||
    haveSameLines(acrossMoves(mapEdit(edit, gate.ledger.blobs.get)), across)
  );
}

/** The change merged with the live files, where `favour` settles what overlaps. */
export function mergedFavouring(gate: Gate, store: Store, change: Change, favour: Favour | undefined, judged = true) {
  const proposed = mapEdit(change.proposed ?? change.edit, gate.ledger.blobs.get);
  return (
    disabledIn(gate, store, change) ??
    rebaseEdit(store, proposed, { judged, favour, additions: additionsBeside(gate, change) })
  );
}

function disabledIn(gate: Gate, store: Store, { edit }: Change): Conflict | undefined {
  const disabled = edit.find(
    ({ kind, folder }) =>
      kind !== "create" && !store.skills.index.holds(folder) && disabledSkills(gate, store, folder).length > 0,
  );
  return disabled && new Conflict(`The ${kindOf(disabled).noun} ${quoted(labelOf(disabled))} is disabled.`);
}

/** The sides whose choice would leave something to review. */
function sidesOf(gate: Gate, change: Change): Favour[] {
  const store = gate.storeOf(change);
  // What merges and is still in conflict, as for the guard's sake, has no sides.
  if (store instanceof Refusal || !(mergedFavouring(gate, store, change, undefined) instanceof Conflict)) return [];
  return (["proposed", "both"] as const).filter((favour) => {
    const merged = mergedFavouring(gate, store, change, favour);
    return !(merged instanceof Conflict) && merged.edit.length > 0;
  });
}

/** Within a transaction. */
export function saveRebased(gate: Gate, change: Change, { result, stamp }: Rebased): Change {
  const by = GATE_ITSELF;
  if (result instanceof Conflict) {
    const sample = (lines: string[] = []) => lines.slice(0, MOST_CONFLICT_LINES + 1).map((line) => line.slice(0, 2000));
    const { cause, overlap } = result;
    const details = {
      conflict: {
        cause,
        live: sample(overlap?.live),
        proposed: sample(overlap?.proposed),
        seen: stamp,
        sides: sidesOf(gate, change),
      },
    };
    if (change.conflict) return amend(gate, change, details);
    return transition(gate, change, "conflict", { by, reason: cause, details });
  }
  if (result.edit.length === 0) {
    // With no edit left, an undo cannot take back work that somebody else did.
    const details = { edit: [], proposed: undefined, review: { ...result.review, linesKey: change.review.linesKey } };
    return transition(gate, change, "fulfil", { by, reason: "The store already holds this change.", details });
  }

  const details = {
    proposed: change.proposed ?? change.edit,
    rebasedOn: stamp,
    ...(hasNewFindings(change.review, result.review) && { votes: [] }),
  };
  if (result.review.linesKey !== change.review.linesKey) {
    const reason = `Merged with what was done to the ${nounOfChange(change)} since.`;
    const revised = transition(gate, change, "revise", { by, reason, details, assessment: result });
    gate.ledger.changes.remember(result.review.linesKey, revised);
    gate.ledger.announcements.add("card", revised);
    return revised;
  }
  if (!change.conflict) return amend(gate, change, details, result);
  return transition(gate, change, "resolve", { by, reason: "The conflict is gone.", details, assessment: result });
}

function hasNewFindings(before: Review, after: Review): boolean {
  return after.findings.some(
    ({ rule, file }) => !before.findings.some((old) => old.rule === rule && old.file === file),
  );
}

/** For when a skill's files may have changed. `pause` lets other work in between changes. */
export async function rebaseWaitingOn(
  gate: Gate,
  store: string,
  name: string,
  pause?: () => Promise<void>,
): Promise<void> {
  for (const change of gate.changes.ofSkill(store, name, { open: true, limit: -1 }).reverse()) {
    await pause?.();
    // A report is revised once its files have come to rest, or when somebody looks at it.
    if (!waitsInStore(change)) await rebase(gate, reread(gate, change));
  }
}

/** Catches up with the changes that waited on a skill while another was applied to it. */
export async function rebaseMoved(gate: Gate, pause?: () => Promise<void>): Promise<void> {
  for (const { store, name } of gate.ledger.changes.moved()) {
    await gate.ledger.write(() => gate.ledger.changes.unmarkMoved(store, name));
    await rebaseWaitingOn(gate, store, name, pause);
  }
}

/** Has a waiting change carry a doubt for as long as its repository is off the branch that it was proposed on. */
async function noteBranch(gate: Gate, store: Store, known: Change): Promise<Change> {
  if (remarkOn(store, known) === known.otherBranch) return known;
  return exclusive(gate, () => {
    const change = reread(gate, known);
    const otherBranch = remarkOn(store, change);
    if (change.state !== known.state || otherBranch === change.otherBranch) return change;
    return amend(gate, change, { otherBranch });
  });
}

function remarkOn(store: Store, change: Change): string | undefined {
  const other = otherBranchOf(store, change);
  return other && `It was proposed on the branch ${quoted(change.branch ?? "")}, not on ${other}.`;
}

/** What is checked out, if that is not the change's branch. */
export function otherBranchOf(store: Store, { branch, edit }: Change): string | undefined {
  if (branch === undefined) return undefined;
  const head = headAt(store.skills.gitFolderOf(edit[0]?.folder ?? ""));
  const other = head?.branch === undefined || head.branch === branch ? undefined : quoted(head.branch);
  return head?.isDetached ? "a detached HEAD" : other;
}
