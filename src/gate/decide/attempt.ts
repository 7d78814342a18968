import { Refusal } from "../../base/refusal.js";
import type { Change } from "../../ledger/change.js";
import type { Gate } from "../gate.js";
import { reread } from "../lifecycle.js";
import { carryOut, exclusive } from "../write/journal.js";
import type { Fact, Outcome } from "./result.js";
import { done, failed, findChange } from "./result.js";

const MOST_TRIES = 50;

/** What a transaction came to: a result, a refusal, an intent that is still to be carried out, or nothing, since the files had moved. */
export type Attempt = Outcome | Refusal | { toWrite: Fact } | undefined;

interface Steps {
  /** Slow work, done without the lock. It gives the change as it is afterwards. */
  prepare?(change: Change): Promise<Change>;
  /** Runs holding the lock, and only while the change is as `prepare` left it. */
  decide(change: Change): Attempt;
}

/** Finds the change, and goes through the steps again for as long as something else gets in first. */
export async function deciding(gate: Gate, id: string, steps: Steps): Promise<Outcome> {
  const found = findChange(gate, id);
  if (found instanceof Refusal) return failed(id, found);
  for (let tries = 0; tries < MOST_TRIES; tries++) {
    const known = tries === 0 ? found : reread(gate, found);
    const change = (await steps.prepare?.(known)) ?? known;
    const attempt = await exclusive(gate, () => (gate.changes.isCurrent(change) ? steps.decide(change) : undefined));
    if (attempt && "toWrite" in attempt) return done(await carryOut(gate, change), attempt.toWrite);
    if (attempt) return attempt instanceof Refusal ? failed(change, attempt) : attempt;
  }
  return failed(found, new Refusal("busy", `The files of change ${found.id} keep changing. Try again in a moment.`));
}
