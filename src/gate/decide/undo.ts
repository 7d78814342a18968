import { join } from "node:path";
import { quoted, Refusal } from "../../base/refusal.js";
import { type Change, isOpen, nounOfChange, waitsInStore } from "../../changes/change.js";
import { Conflict } from "../../changes/rebase.js";
import type { FileEdit } from "../../skills/edit.js";
import { type Edit, mapEdit, refOf, reversed, reversedFiles, storeFiles } from "../../skills/edit.js";
import { touchesOwn } from "../../skills/own-files.js";
import { entryAt } from "../../skills/read.js";
import { type Assessment, assess, dangerIn } from "../assess.js";
import { openReportOn } from "../baseline.js";
import type { Gate, Store } from "../gate.js";
import { addChange, allows, reread, transition } from "../lifecycle.js";
import { type Act, authorize } from "../policy/authorize.js";
import { actionOf, effectsOfEdit } from "../policy/effects.js";
import { waitingRepeat } from "../propose/repeats.js";
import { additionsBeside, isUpToDate, rebaseEdit } from "../rebase/onto-live.js";
import { otherBranchOf, type Rebased, rebasedOntoLive, rebaseStampOf, saveRebased } from "../rebase/rebase.js";
import { admitWrite } from "../write/admit.js";
import { ownFilesToRestore, unarchiving } from "../write/archive.js";
import { requireMounted } from "../write/mounted.js";
import { withLaterMoves } from "../write/moves.js";
import { blockersOf } from "./blockers.js";
import type { Outcome } from "./deciding.js";
import { type Attempt, type Decision, deciding, done, failed, findChange } from "./deciding.js";
import { actOf } from "./refusals.js";

/**
 * Reverses an apply or a revert, keeping later edits, and puts any other closed change up for review again.
 * What would make an outside edit live, and this person cannot approve alone, goes up for review too.
 */
export async function undo(gate: Gate, id: string, given: Decision): Promise<Outcome> {
  const found = findChange(gate, id);
  if (found instanceof Refusal) return failed(id, found);
  // A call that names several may be a second try, and must not put those that went through up for review.
  if (given.inBulk && found.state === "undone") return done(found, { did: "undo" });
  // Of two undos at once, the second must not reopen what the first has undone.
  const decision = { ...given, expected: given.expected ?? found.state };
  const outcome = await deciding(gate, found.id, "undo", decision, async (change, store) => {
    requireMounted(gate, store);
    const act = actOf(change, "undo");
    const verdict = act && authorize(gate, store, change, act, decision.by);
    if (act && !(verdict && "missing" in verdict && verdict.missing > 0))
      return () => writeBack(gate, store, change, act, decision);
    if (allows(change, "reopen")) {
      const followed = withLaterMoves(gate, change);
      const rebased = await rebasedOntoLive(gate, store, followed);
      return () => reopen(gate, store, followed, rebased, decision);
    }
    const edit = editThatUndoes(gate, store, change);
    if (edit instanceof Refusal) return edit;
    if (edit.length === 0) return () => writeBack(gate, store, change, "undo", decision);
    const assessment = await assess(gate, store, edit, { thorough: true, isFound: true });
    return () => proposeUndo(gate, store, change, assessment, decision);
  });
  return outcome.code === "conflict" ? withRemedy(gate, reread(gate, found), outcome) : outcome;
}

const MOST_NAMED = 5;

/** For an undo that would lose later work. Finding out whose takes many merges, so the lock is not held for it. */
async function withRemedy(gate: Gate, change: Change, outcome: Outcome): Promise<Outcome> {
  const store = gate.storeOf(change);
  if (store instanceof Refusal || otherBranchOf(store, change)) return outcome;
  const ids = (change.state === "applied" ? await blockersOf(gate, store, change) : []).map(({ id }) => id);
  if (ids.length === 0) {
    const report = withLaterMoves(gate, change)
      .edit.map(({ folder }) => openReportOn(gate, store, folder))
      .find(Boolean);
    const remedy =
      report && report.id !== change.id
        ? `First revert the outside edit ${report.id}.`
        : `Edit the ${nounOfChange(change)} by hand.`;
    return { ...outcome, error: `${outcome.error} ${remedy}` };
  }
  const more = ids.length > MOST_NAMED ? ` and ${ids.length - MOST_NAMED} more` : "";
  const remedy = `First undo ${ids.slice(0, MOST_NAMED).join(", ")}${more}.`;
  return { ...outcome, error: `${outcome.error} ${remedy}`, blocked_by: ids };
}

function editThatUndoes(gate: Gate, store: Store, known: Change): Edit | Refusal {
  const change = withLaterMoves(gate, known);
  const whole = mapEdit(change.state === "applied" ? reversed(change.edit) : change.edit, gate.ledger.blobs.get);
  // An earlier release also reported the skill's own files, which have had a life of their own since.
  const isWanted = (file: FileEdit) => !waitsInStore(change) || !touchesOwn(store.skills.isOwn, file);
  const wanted = whole.map((skill) => ({ ...skill, files: skill.files.filter(isWanted) }));
  if (whole.some(({ files }) => files.length > 0) && wanted.every(({ files }) => files.length === 0))
    return new Refusal(
      "nothing_to_undo",
      `Change ${change.id} touched only the skill's own files, which are left as they are.`,
    );
  const rebased = rebaseEdit(store, wanted, { judged: false, additions: additionsBeside(gate, change) });
  const other = otherBranchOf(store, change);
  if (other && (rebased instanceof Conflict || storeFiles(rebased.edit).length < storeFiles(wanted).length)) {
    const error = `Change ${change.id} was written on the branch ${quoted(change.branch ?? "")}, and ${other} does not hold it as it was, so nothing was undone. Switch back to that branch, and undo it there.`;
    return new Refusal("conflict", error);
  }
  return rebased instanceof Conflict ? wouldLoseWork(change, rebased.cause) : rebased.edit;
}

function wouldLoseWork(change: Change, cause: string): Refusal {
  const error = `Change ${change.id} cannot be undone without losing later work, and nothing was written. ${cause}`;
  return new Refusal("conflict", error);
}

function writeBack(gate: Gate, store: Store, change: Change, act: Act, decision: Decision): Attempt {
  const { by, reason, isAnnounced } = decision;
  const undoing = editThatUndoes(gate, store, change);
  if (undoing instanceof Refusal) return undoing;
  const edit = mapEdit(undoing, gate.ledger.blobs.put);
  const files = [...storeFiles(edit), ...unarchiving(store, change)];
  const ownFiles = ownFilesToRestore(store, reversedFiles(change.ownFiles ?? []));
  const isGone = ([folder]: [string, number]) => !entryAt(join(store.dir, folder));
  const folderModes = Object.fromEntries(Object.entries(change.folderModes ?? {}).filter(isGone));
  const outcome = change.state === "applied" ? "undone" : "pending";
  const refusal = admitWrite(gate, store, change, {
    act,
    outcome,
    by,
    reason,
    isAnnounced,
    edit,
    files,
    ownFiles,
    folderModes,
  });
  if (!refusal) return { toWrite: { did: outcome === "undone" ? "undo" : "reopen" } };
  return ["pinned", "frozen", "not_allowed"].includes(refusal.code) ? refusal : wouldLoseWork(change, refusal.error);
}

function reopen(
  gate: Gate,
  store: Store,
  change: Change,
  rebased: Rebased,
  { by, reason, isListed }: Decision,
): Attempt {
  const danger = rebased.result instanceof Conflict && dangerIn(change.review);
  if (danger) return new Refusal("dangerous", `The guard keeps change ${change.id} out of the queue: ${danger}`);
  if (rebaseStampOf(gate, store, change) !== rebased.stamp) return undefined;

  const effects = change.action === "drift" ? effectsOfEdit(change.edit, change.origin) : change.effects;
  const open = transition(gate, change, "reopen", { by, reason, details: { effects, action: actionOf(effects) } });
  const saved = saveRebased(gate, open, rebased);
  gate.ledger.changes.remember(saved.review.linesKey, saved);
  if (!isListed) gate.ledger.announcements.add("card", saved);
  return done(saved, { did: isOpen(saved.state) ? "reopen" : "fulfil" });
}

/** The undone change stays applied until the new one is, so the result names the new one. */
function proposeUndo(gate: Gate, store: Store, change: Change, assessment: Assessment, { by }: Decision): Attempt {
  const danger = dangerIn(assessment.review);
  if (danger)
    return new Refusal("dangerous", `Undoing change ${change.id} would bring back what the guard stops: ${danger}`);
  if (!isUpToDate(store, mapEdit(assessment.edit, refOf))) return undefined;
  const waiting = waitingRepeat(gate, store, assessment);
  if (waiting) return done(waiting, { did: "proposeUndo", as: waiting.id });

  const isEnable = change.kind === "control";
  const own = effectsOfEdit(assessment.edit, by.via).map((effect) =>
    isEnable ? { ...effect, action: "enable", amountsTo: effect.action } : effect,
  );
  // It takes the same people as the change that it undoes.
  const effects = [...own, ...change.effects];
  const summary = `undo of ${change.id}, which brings back an outside edit`;
  const details = { action: actionOf(own), ownFiles: change.ownFiles && reversedFiles(change.ownFiles), isFound: true };
  const added = addChange(gate, store, {
    kind: isEnable ? "control" : "proposal",
    origin: by.via,
    by,
    effects,
    summary,
    assessment,
    details,
  });
  gate.ledger.changes.remember(added.review.linesKey, added);
  gate.ledger.announcements.add("card", added);
  return done(added, { did: "proposeUndo", as: added.id });
}
