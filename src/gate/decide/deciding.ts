import { diskFault, Fault, isSystemError } from "../../base/fault.js";
import { quoted, Refusal } from "../../base/refusal.js";
import type { Actor, Change, State } from "../../changes/change.js";
import { isAmong } from "../../config/store-lookup.js";
import { expireIfDue } from "../expire.js";
import type { Gate, Store } from "../gate.js";
import { reread } from "../lifecycle.js";
import type { DecisionResult } from "../public-types.js";
import { rebase } from "../rebase/rebase.js";
import { carryOut, exclusive } from "../write/journal.js";
import type { ReviewStep } from "./refusals.js";
import { whyNot } from "./refusals.js";

export type { DecisionResult };

export interface Decision {
  by: Actor;
  /** The revision that the person saw, and the hash of its lines where they were shown on a card. */
  revision?: number | undefined;
  lines?: string | undefined;
  reason?: string | undefined;
  /** For an undo: the state that the person saw, so that an old button cannot undo a newer decision. */
  expected?: State | undefined;
  inBulk?: boolean | undefined;
  /** For an undo: the person is shown a list of what comes up for review again, so it needs no new card. */
  isListed?: boolean | undefined;
  /** For an undo: as in `Intent`. */
  isAnnounced?: boolean | undefined;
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

const MOST_TRIES = 50;

/**
 * What a transaction came to: a result, a refusal, an intent that is still to be carried out, or nothing, since the
 * files had moved.
 */
export type Attempt = Outcome | Refusal | { toWrite: Fact } | undefined;

/** What is left to do once the slow work is done. It runs holding the lock, on a change that has not moved since. */
type Prepared = Refusal | (() => Attempt);

/** Finds the change, and goes through it all again for as long as something else gets in first. */
export async function attempting(
  gate: Gate,
  id: string,
  refresh: (gate: Gate, known: Change) => Promise<Change>,
  prepare: (change: Change) => Prepared | Promise<Prepared>,
): Promise<Outcome> {
  const found = findChange(gate, id);
  if (found instanceof Refusal) return failed(id, found);
  for (let tries = 0; tries < MOST_TRIES; tries++) {
    const change = await refresh(gate, tries === 0 ? found : reread(gate, found));
    const prepared = await prepare(change);
    const attempt = await exclusive(gate, () => {
      if (!gate.changes.isCurrent(change)) return undefined;
      return prepared instanceof Refusal ? prepared : prepared();
    });
    if (attempt && "toWrite" in attempt) return done(await carryOut(gate, change), attempt.toWrite);
    if (attempt) return attempt instanceof Refusal ? failed(change, attempt) : attempt;
  }
  return failed(found, new Refusal("busy", `The files of change ${found.id} keep changing. Try again in a moment.`));
}

/** Takes a step for a person, unless `whyNot` objects. A step that depends on the live files is rebased first. */
export function deciding(
  gate: Gate,
  id: string,
  step: Exclude<ReviewStep, "discard">,
  decision: Decision,
  prepare: (change: Change, store: Store) => Prepared | Promise<Prepared>,
): Promise<Outcome> {
  const refresh = step === "apply" || step === "edit" || step === "resolve" ? rebase : expireIfDue;
  return attempting(gate, id, refresh, async (change) => {
    const store = whyNot(gate, change, step, decision) ?? gate.storeOf(change);
    const prepared = store instanceof Refusal ? store : await prepare(change, store);
    // A pin or the config may have changed during the slow work.
    return prepared instanceof Refusal ? prepared : () => whyNot(gate, change, step, decision) ?? prepared();
  });
}
