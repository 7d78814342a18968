import { diskFault, Fault, isSystemError } from "../../base/fault.js";
import { quoted, Refusal } from "../../base/refusal.js";
import { isAmong } from "../../config/store-lookup.js";
import { type Actor, type Change, linesHashOf, type State } from "../../ledger/change.js";
import type { Gate } from "../gate.js";
import { allows, waitsInStore } from "../lifecycle.js";
import type { DecisionResult } from "../public-types.js";

export type { DecisionResult };

export interface Decision {
  by: Actor;
  /** The revision that the person saw, and the hash of its lines where they were shown on a card. */
  revision?: number | undefined;
  lines?: string | undefined;
  reason?: string | undefined;
  inBulk?: boolean | undefined;
  /** The person has not been shown any caution, so one that has come up since stops the apply. */
  onlyIfClear?: boolean | undefined;
}

/** What a step did. */
export type Fact =
  | {
      did:
        | "apply"
        | "keep"
        | "discard"
        | "revert"
        | "undo"
        | "reopen"
        | "fulfil"
        | "revise"
        | "sendBack"
        | "explain"
        | "withdraw";
    }
  | { did: "vote" | "unvote"; missing: number }
  | { did: "later"; until: number }
  | { did: "proposeUndo"; as: string };

/** With its fact where it succeeded. Programs get it without. */
export interface Outcome extends DecisionResult {
  fact?: Fact;
}

export function done({ id, state }: Pick<Change, "id" | "state">, fact: Fact): Outcome {
  return { id, success: true, state, fact };
}

export function resultOf({ fact: _fact, ...result }: Outcome): DecisionResult {
  return result;
}

export function failed(subject: Change | string, { code, error }: Refusal): DecisionResult {
  return typeof subject === "string"
    ? { id: subject, success: false, code, error }
    : { id: subject.id, success: false, state: subject.state, code, error };
}

/** By its id, or by an end of it that fits no other. */
export function findChange(gate: Gate, given: string, stores?: readonly string[]): Change | Refusal {
  const end = given.trim().toLowerCase();
  const all = /^[\da-f-]{1,15}$/.test(end) ? gate.ledger.changes.endingIn(end, 4) : [];
  const [change, ...others] = all.filter(({ store }) => isAmong(stores, store));
  if (!change)
    return new Refusal("not_found", `No change has the id ${quoted(given, 40)}. List the changes to see their ids.`);
  if (others.length === 0 && all.length < 4) return change;
  const ids = [change, ...others].map(({ id }) => id).join(", ");
  return new Refusal("ambiguous_id", `${quoted(given)} is the end of several ids, such as ${ids}. Give more of it.`);
}

/** Where several changes are decided, a fault with one is its outcome, and the rest go on. */
export async function orFault(gate: Gate, id: string, decide: () => Promise<Outcome>): Promise<Outcome> {
  try {
    return await decide();
  } catch (error) {
    if (!(error instanceof Fault) && !isSystemError(error)) throw error;
    const change = findChange(gate, id);
    const { message } = diskFault("read the store", error);
    return failed(change instanceof Refusal ? id : change, new Refusal("fault", message));
  }
}

const DRIFT_VERBS: Partial<Record<State, string>> = { applied: "kept", discarded: "reverted" };

export function alreadyClosed(change: Change): Refusal {
  const { id, state, cause, decision } = change;
  const closed = (how: string) =>
    new Refusal(state === "expired" ? "expired" : "already_decided", `Change ${id} ${how}`);
  if (cause === "taken_back")
    return closed("is closed: the outside edit was taken back, so there is nothing to decide.");
  if (cause === "withdrawn") return closed("was withdrawn by the agent that proposed it.");
  if (cause === "already_in_store") return closed("is closed: the store already holds this change.");
  if (state === "expired")
    return closed(
      allows(change, "reopen") ? "has expired. Undo puts it up for review again." : `is closed. ${decision?.reason}`,
    );
  const verb = (waitsInStore(change) && DRIFT_VERBS[state]) || state;
  const who = decision && decision.by.via !== "policy" ? ` by ${decision.by.name} (${decision.by.via})` : "";
  return closed(`was already ${verb}${who}.`);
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
export function unnamedRevision({ id, revision }: Change, decision: Decision): Refusal | undefined {
  if (decision.revision !== undefined || revision === 1) return undefined;
  const how: Record<string, string> = { cli: `--revision ${revision}`, library: `{ revision: ${revision} }` };
  return new Refusal(
    "revision_required",
    `Change ${id} has been revised, and is now at revision ${revision}. Look at it, then name it: ${how[decision.by.via] ?? `/skills apply ${id} ${revision}`}`,
  );
}
