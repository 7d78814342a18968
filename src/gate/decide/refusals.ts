import { Refusal } from "../../base/refusal.js";
import type { Change } from "../../changes/change.js";
import { isOpen, linesHashOf, waitsInStore } from "../../changes/change.js";
import { CONTENT_KEPT_DAYS } from "../expire.js";
import type { Gate } from "../gate.js";
import { allows, alreadyClosed, ifClosed } from "../lifecycle.js";
import type { Act } from "../policy/authorize.js";
import { authorize } from "../policy/authorize.js";
import { hasVoted } from "../policy/votes.js";
import type { Decision } from "./deciding.js";

/** What a person can do to one change. */
export type ReviewStep = "apply" | "discard" | "undo" | "edit" | "resolve" | "sendBack" | "later" | "unvote";

/**
 * Why this person cannot take this step on the change as it stands. It reads only the ledger and the config, so chat
 * can ask before it answers a tap. The step itself asks again, holding the lock.
 */
export function whyNot(gate: Gate, change: Change, step: ReviewStep, decision: Decision): Refusal | undefined {
  const wrongState = step === "undo" ? nothingToUndo(change, decision) : ifClosed(change);
  // Any approver's "no" ends a change, whatever has become of its store.
  if (wrongState || step === "discard") return wrongState ?? outdated(change, decision);
  const store = gate.storeOf(change);
  if (store instanceof Refusal) return store;
  const { id } = change;
  const { by } = decision;
  const act = actOf(change, step);
  const verdict =
    impossible(gate, change, step, decision) ??
    outdated(change, decision) ??
    (act && authorize(gate, store, change, act, by));
  if (verdict instanceof Refusal) return verdict;
  if (step !== "apply" || !verdict?.missing || !hasVoted(gate.config, change, by)) return undefined;
  return new Refusal("already_voted", `${by.name} has approved change ${id} already. It needs somebody else too.`);
}

/** What `authorize` is asked about. Undefined where the step writes nothing and takes nobody in particular. */
export function actOf(change: Change, step: Exclude<ReviewStep, "discard">): Act | undefined {
  if (step === "apply") return waitsInStore(change) ? "keep" : "apply";
  if (step !== "undo") return step === "resolve" ? "edit" : step;
  if (allows(change, "undo")) return change.overDrift ? "restore" : change.action === "disable" ? "enable" : "undo";
  return allows(change, "restore") ? "restore" : undefined;
}

function impossible(gate: Gate, change: Change, step: ReviewStep, decision: Decision): Refusal | undefined {
  const { id, conflict } = change;
  switch (step) {
    case "apply": {
      if (!conflict) return unnamedRevision(change, decision);
      const remedy = `Choose a side on its card, or with "skillgate resolve ${id}".`;
      return new Refusal(
        "conflict",
        `Change ${id} is in conflict, and nothing was written. ${conflict.cause} ${remedy}`,
      );
    }
    case "resolve": {
      const error = `Change ${id} is not in conflict, so there is no side to choose. Apply or discard it.`;
      return conflict ? undefined : new Refusal("nothing_to_resolve", error);
    }
    case "unvote":
      if (hasVoted(gate.config, change, decision.by))
        return allows(change, step) ? undefined : impossible(gate, change, "apply", decision);
      return new Refusal("no_vote", `${decision.by.name} has no vote on change ${id} to take back.`);
    case "edit":
    case "sendBack":
      return allows(change, step) ? undefined : onlyYesOrNo(change);
    default:
      return undefined;
  }
}

function onlyYesOrNo(change: Change): Refusal {
  const { id } = change;
  const error = waitsInStore(change)
    ? `Change ${id} is in the store already, so it can only be kept or reverted.`
    : `No agent proposed change ${id}, so it can only be applied or discarded.`;
  return new Refusal("not_allowed", error);
}

function nothingToUndo(change: Change, { expected }: Decision): Refusal | undefined {
  const { id, state } = change;
  const nothing = (why: string) => new Refusal("nothing_to_undo", `Change ${id} ${why}`);
  if (isOpen(state)) return nothing("is waiting for review, so there is nothing to undo. Apply or discard it.");
  if (expected && expected !== state) return alreadyClosed(change);
  if (state === "refused")
    return nothing("was refused, and never entered the queue. Have it corrected and proposed again.");
  if (change.edit.length === 0) return nothing("holds no edit, so there is nothing to undo.");
  if (!allows(change, "undo") && !allows(change, "reopen")) return alreadyClosed(change);
  const dropped = `The content of change ${id} was dropped after ${CONTENT_KEPT_DAYS} days. Have it proposed again.`;
  return change.contentDropped ? new Refusal("content_dropped", dropped) : undefined;
}

/** A revision's number alone can come to mean other lines, as after a restore from backup. */
export function outdated(change: Change, seen: Pick<Decision, "revision" | "lines">): Refusal | undefined {
  const { id, revision } = change;
  const refusal = (how: string) =>
    new Refusal("outdated", `Change ${id} ${how}. Nothing was decided: review that revision.`);
  if ((seen.revision ?? revision) !== revision) return refusal(`is now at revision ${revision}, not ${seen.revision}`);
  const areSameLines = (seen.lines ?? linesHashOf(change)) === linesHashOf(change);
  return areSameLines
    ? undefined
    : refusal(`has other lines in its revision ${revision} than those that were shown here`);
}

/** Once a change has been revised, an approval has to say which revision it is for. */
function unnamedRevision({ id, revision }: Change, decision: Decision): Refusal | undefined {
  if (decision.revision !== undefined || revision === 1) return undefined;
  const how: Record<string, string> = { cli: `--revision ${revision}`, library: `{ revision: ${revision} }` };
  return new Refusal(
    "revision_required",
    `Change ${id} has been revised, and is now at revision ${revision}. Look at it, then name it: ${how[decision.by.via] ?? `/skills apply ${id} ${revision}`}`,
  );
}
