import { Refusal } from "../../base/refusal.js";
import { type Change, isOpen } from "../../ledger/change.js";
import { reversed, storeFiles } from "../../skills/edit.js";
import { revertiblePart } from "../drift/revert.js";
import type { Gate, Store } from "../gate.js";
import { GATE_ITSELF } from "../gate.js";
import { amend, transition, waitsInStore } from "../lifecycle.js";
import { authorize } from "../policy/authorize.js";
import { hasVoted } from "../policy/votes.js";
import { rebase } from "../rebase/rebase.js";
import { isUpToDate } from "../rebase/up-to-date.js";
import { cautionAbout } from "../summary.js";
import { admitWrite } from "../write/admit.js";
import { filesToWrite } from "../write/archive.js";
import { requireMounted } from "../write/mounted.js";
import { type Attempt, deciding } from "./attempt.js";
import { expireIfDue } from "./expire.js";
import { isResolvable } from "./resolve-conflict.js";
import type { Outcome } from "./result.js";
import { alreadyClosed, type Decision, done, failed, outdated, unnamedRevision } from "./result.js";

/** Casts a vote, and applies the change when that was the last one needed. For drift, applying means keeping it. */
export function apply(gate: Gate, id: string, decision: Decision): Promise<Outcome> {
  return deciding(gate, id, {
    prepare: (known) => rebase(gate, known),
    decide(change) {
      const store = gate.storeOf(change);
      if (store instanceof Refusal) return isOpen(change.state) ? store : alreadyClosed(change);
      const verdict = judgeApply(gate, store, change, decision);
      if (verdict instanceof Refusal) return verdict;
      const caution = decision.onlyIfClear && cautionAbout(change);
      if (caution)
        return new Refusal("left_out", `Change ${change.id} was not applied, because ${caution}. Look at it again.`);
      requireMounted(gate, store);

      const { by, reason } = decision;
      if (verdict.missing > 0) {
        const votes = [...change.votes, { ...by, comment: reason }];
        return done(transition(gate, change, "vote", { by, reason, details: { votes } }), {
          did: "vote",
          missing: verdict.missing,
        });
      }
      return (waitsInStore(change) ? keep : write)(gate, store, change, decision);
    },
  });
}

/** Why this person cannot approve this change as it stands. It reads only the ledger and the config, so it is quick. */
export function applyRefusal(gate: Gate, change: Change, decision: Decision): Refusal | undefined {
  const store = gate.storeOf(change);
  const verdict = store instanceof Refusal ? store : judgeApply(gate, store, change, decision);
  return verdict instanceof Refusal ? verdict : undefined;
}

function judgeApply(gate: Gate, store: Store, change: Change, decision: Decision): Refusal | { missing: number } {
  const { id } = change;
  const { by } = decision;
  if (!isOpen(change.state)) return alreadyClosed(change);
  if (change.conflict) {
    const remedy = isResolvable(change)
      ? `Choose a side on its card, or with "skillgate resolve ${id}".`
      : "Discard it, and have it proposed again.";
    return new Refusal(
      "conflict",
      `Change ${id} is in conflict, and nothing was written. ${change.conflict.cause} ${remedy}`,
    );
  }
  const verdict =
    unnamedRevision(change, decision) ??
    outdated(change, decision) ??
    authorize(gate, store, change, waitsInStore(change) ? "keep" : "apply", by);
  if (verdict instanceof Refusal || verdict.missing === 0 || !hasVoted(gate.config, change, by)) return verdict;
  return new Refusal("already_voted", `${by.name} has approved change ${id} already. It needs somebody else too.`);
}

function write(gate: Gate, store: Store, change: Change, { by, reason }: Decision): Attempt {
  if (!gate.ledger.intents.get(change.id) && !isUpToDate(store, change.edit)) return undefined;
  const files = filesToWrite(gate, store, change);
  return (
    admitWrite(gate, store, change, { act: "apply", outcome: "applied", by, reason, edit: change.edit, ...files }) ?? {
      toWrite: { did: "apply" },
    }
  );
}

function keep(gate: Gate, store: Store, change: Change, { by, reason }: Decision): Attempt {
  const { id, edit } = change;
  const refusal = admitWrite(gate, store, change, {
    act: "keep",
    outcome: "applied",
    by,
    reason,
    edit,
    files: storeFiles(edit),
  });
  return refusal ?? done({ id, state: "applied" }, { did: "keep" });
}

/** Any approver's "no" ends a change, whatever state the store is in. For drift, discarding means reverting it. */
export function discard(gate: Gate, id: string, decision: Decision): Promise<Outcome> {
  return deciding(gate, id, {
    prepare: (known) => (waitsInStore(known) ? rebase : expireIfDue)(gate, known),
    decide(change) {
      const refusal = discardRefusal(change, decision);
      if (refusal) return refusal;
      if (waitsInStore(change)) return revert(gate, change, decision);
      abandonWrite(gate, change);
      return done(transition(gate, change, "discard", decision), { did: "discard" });
    },
  });
}

export function discardRefusal(change: Change, decision: Pick<Decision, "revision" | "lines">): Refusal | undefined {
  return isOpen(change.state) ? outdated(change, decision) : alreadyClosed(change);
}

/** A write of this change that could not be finished must not be taken up again once it has closed. */
export function abandonWrite(gate: Gate, { id }: Change): void {
  const stuck = gate.ledger.intents.get(id);
  if (stuck) gate.ledger.intents.set(id, { ...stuck, abandoned: true });
}

function revert(gate: Gate, change: Change, { by, reason }: Decision): Attempt {
  const store = gate.storeOf(change);
  if (store instanceof Refusal) {
    // The report needs an exit, and what was approved is kept: the edit is reported again if the store comes back.
    const why = "Its store is no longer in the config, so nothing was reverted.";
    const closed = transition(gate, change, "lapse", { by: GATE_ITSELF, reason: why });
    return failed(
      closed,
      new Refusal(store.code, `${why} The edit is still in ${change.store}, and its report is closed.`),
    );
  }
  requireMounted(gate, store);
  const part = revertiblePart(store, change);
  if (part instanceof Refusal) return part;
  // An undo is to write back what was reverted, and no more.
  if (storeFiles(part).length < storeFiles(change.edit).length) amend(gate, change, { edit: part });
  const edit = reversed(part);
  return (
    admitWrite(gate, store, change, {
      act: "revert",
      outcome: "discarded",
      by,
      reason,
      edit,
      files: storeFiles(edit),
    }) ?? { toWrite: { did: "revert" } }
  );
}
