import { Refusal } from "../../base/refusal.js";
import type { Change } from "../../ledger/change.js";
import type { Gate, Store } from "../gate.js";
import { reread } from "../lifecycle.js";
import { rebase } from "../rebase/rebase.js";
import { carryOut, exclusive } from "../write/journal.js";
import { expireIfDue } from "./expire.js";
import type { ReviewStep } from "./refusals.js";
import { whyNot } from "./refusals.js";
import type { Decision, Fact, Outcome } from "./result.js";
import { done, failed, findChange } from "./result.js";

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
