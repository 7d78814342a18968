import { Refusal } from "../../base/refusal.js";
import { counted } from "../../base/text.js";
import { type Actor, type Change, isSentBack } from "../../ledger/change.js";
import type { Scope } from "../../ledger/changes.js";
import { nameOf } from "../../skills/edit.js";
import type { Gate } from "../gate.js";
import { waitsInStore } from "../lifecycle.js";
import { rebase } from "../rebase/rebase.js";
import { cautionAbout } from "../summary.js";
import { apply, discard } from "./decide.js";
import type { Outcome } from "./result.js";
import { failed, orFault } from "./result.js";

/** A change at the revision that a person was shown. */
export interface Seen {
  id: string;
  revision: number;
}

export function allOpen(gate: Gate, scope: Scope = {}): Seen[] {
  return gate.ledger.changes.openRevisions(scope);
}

/** What still waits for the skills that a delete says have taken over its content. */
export function absorberBacklog(gate: Gate, change: Change): Change[] {
  const absorbers = new Set(change.effects.flatMap(({ absorbedInto }) => absorbedInto ?? []));
  return [...absorbers]
    .flatMap((folder) => gate.ledger.changes.ofSkill(change.store, nameOf(folder), { open: true, limit: 50 }))
    .filter((other) => other.id !== change.id && !waitsInStore(other))
    .reverse();
}

function leftOutOfDiscard(change: Change): string | undefined {
  return waitsInStore(change) ? "reverting it would change the store" : undefined;
}

/** `applied` are the changes that will have been applied by then. */
export function leftOutOfApply(gate: Gate, change: Change, applied: readonly Change[] = []): string | undefined {
  if (isSentBack(change)) return "it was sent back to its agent";
  if ((change.putOffUntil ?? 0) > Date.now()) return "it was put off";
  const waiting = absorberBacklog(gate, change).filter(({ id }) => applied.every((each) => each.id !== id)).length;
  if (waiting > 0) return `the skill that absorbs it has ${counted(waiting, "unapplied change")}`;
  const store = gate.storeOf(change);
  const isThere = (folder: string) =>
    store instanceof Refusal ||
    store.skills.index.holds(folder) ||
    [change, ...applied].some(({ edit }) => edit.some((skill) => skill.folder === folder));
  if (change.effects.some(({ absorbedInto }) => absorbedInto && !isThere(absorbedInto)))
    return "the skill that absorbs it is gone";
  return cautionAbout(change);
}

/** Decides exactly these revisions, oldest first. One that fails does not stop the rest. */
export async function decideAll(
  gate: Gate,
  verb: "apply" | "discard",
  seen: readonly Seen[],
  options: { by: Actor; reason?: string | undefined; pause?: () => Promise<void> },
): Promise<Outcome[]> {
  const { pause, ...decision } = options;
  const decideOne = async ({ id, revision }: Seen, known: Change) => {
    const change = verb === "apply" ? await rebase(gate, known) : known;
    const why =
      change.state === "pending" && (verb === "apply" ? leftOutOfApply(gate, change) : leftOutOfDiscard(change));
    if (why)
      return failed(
        change,
        new Refusal("left_out", `Change ${id} was left waiting, because ${why}. Decide it by itself.`),
      );
    return (verb === "apply" ? apply : discard)(gate, id, { ...decision, revision, inBulk: true, onlyIfClear: true });
  };

  const outcomes = new Map<string, Outcome>();
  const queue = [...seen];
  for (const [turn, each] of queue.entries()) {
    await pause?.();
    const known = gate.ledger.changes.byId(each.id);
    // A delete goes last, by when the changes to the skill that absorbs it may have been applied.
    if (verb === "apply" && turn < seen.length && known?.effects.some((effect) => effect.absorbedInto))
      queue.push(each);
    else if (known) outcomes.set(each.id, await orFault(gate, each.id, () => decideOne(each, known)));
  }
  return seen.flatMap(({ id }) => outcomes.get(id) ?? []);
}
