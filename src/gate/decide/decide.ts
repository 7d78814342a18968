import { isDeepStrictEqual } from "node:util";
import { Refusal } from "../../base/refusal.js";
import type { Change } from "../../changes/change.js";
import { GATE_ITSELF, waitsInStore } from "../../changes/change.js";
import { cautionAbout } from "../../changes/summary.js";
import { reversed, storeFiles } from "../../skills/edit.js";
import { revertiblePart } from "../drift/revert.js";
import { expireIfDue } from "../expire.js";
import type { Gate, Store } from "../gate.js";
import { amend, transition } from "../lifecycle.js";
import { approvalsOf } from "../policy/authorize.js";
import { isUpToDate } from "../rebase/onto-live.js";
import { rebase } from "../rebase/rebase.js";
import { admitWrite } from "../write/admit.js";
import { filesToWrite } from "../write/archive.js";
import { requireMounted } from "../write/mounted.js";
import type { Outcome } from "./deciding.js";
import { type Attempt, attempting, type Decision, deciding, done, failed } from "./deciding.js";
import { whyNot } from "./refusals.js";

/** Casts a vote, and applies the change when that was the last one needed. For drift, applying means keeping it. */
export function apply(gate: Gate, id: string, decision: Decision): Promise<Outcome> {
  const { by, reason } = decision;
  return deciding(gate, id, "apply", decision, (change, store) => () => {
    const caution = decision.onlyIfClear && cautionAbout(change);
    if (caution)
      return new Refusal("left_out", `Change ${change.id} was not applied, because ${caution}. Look at it again.`);
    requireMounted(gate, store);
    const votes = [...change.votes, { ...by, comment: reason }];
    const { missing } = approvalsOf(gate, store, { ...change, votes });
    if (missing === 0) return (waitsInStore(change) ? keep : write)(gate, store, change, decision);
    return done(transition(gate, change, "vote", { by, reason, details: { votes } }), { did: "vote", missing });
  });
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

/** For drift, discarding means reverting it. */
export function discard(gate: Gate, id: string, decision: Decision): Promise<Outcome> {
  const refresh = (_: Gate, known: Change) => (waitsInStore(known) ? rebase : expireIfDue)(gate, known);
  return attempting(gate, id, refresh, (change) => () => {
    const refusal = whyNot(gate, change, "discard", decision);
    if (refusal) return refusal;
    if (waitsInStore(change)) return revert(gate, change, decision);
    abandonWrite(gate, change);
    return done(transition(gate, change, "discard", decision), { did: "discard" });
  });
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
  if (!isDeepStrictEqual(part, change.edit)) amend(gate, change, { edit: part });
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
