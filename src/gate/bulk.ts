import { verdictOf } from "../guard/finding.js";
import { type Actor, type Change, isOpen } from "../ledger/change.js";
import type { Scope } from "../ledger/changes.js";
import { nameOf } from "../skills/edit.js";
import { Fault } from "../skills/fault.js";
import { Refusal } from "../skills/refusal.js";
import { counted } from "../skills/text.js";
import { apply, discard } from "./decide.js";
import type { Gate } from "./gate.js";
import { failed, type Outcome } from "./outcome.js";
import { reread } from "./record.js";
import { refresh } from "./refresh.js";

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
  const absorbers = new Set(change.asks.flatMap(({ absorbedInto }) => absorbedInto ?? []));
  return [...absorbers]
    .flatMap((folder) => gate.ledger.changes.ofSkill(change.store, nameOf(folder), { open: true, limit: 50 }))
    .filter(({ id, action }) => id !== change.id && action !== "drift")
    .reverse();
}

/** Why a change needs a look of its own before it is applied. */
export function cautionAbout({ review, doubt }: Change): string | undefined {
  if (verdictOf(review.findings) !== "clear") return "it has findings";
  if (review.unscanned) return "it was not scanned";
  return doubt && "its target was modified after it was staged";
}

function leftOut(gate: Gate, change: Change): string | undefined {
  const waiting = absorberBacklog(gate, change).length;
  if (waiting > 0) return `the skill that absorbs it has ${counted(waiting, "unapplied change")}`;
  const store = gate.store(change.store);
  const isThere = (folder: string) =>
    store instanceof Refusal ||
    store.skills.index.holds(folder) ||
    change.edit.some((skill) => skill.folder === folder);
  if (change.asks.some(({ absorbedInto }) => absorbedInto && !isThere(absorbedInto)))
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
  const outcomes = new Map<string, Outcome>();
  const later: Seen[] = [];
  const decide = async ({ id, revision }: Seen, mayWait: boolean) => {
    await pause?.();
    const known = gate.ledger.changes.byId(id);
    if (!known) return;
    // A delete goes last, by when the changes to the skill that absorbs it may have been applied.
    if (verb === "apply" && mayWait && known.asks.some((ask) => ask.absorbedInto))
      return void later.push({ id, revision });
    try {
      const change = verb === "apply" ? await refresh(gate, known) : known;
      const why =
        verb === "apply"
          ? change.state === "pending" && leftOut(gate, change)
          : isOpen(change.state) && change.action === "drift" && "reverting it would change the store";
      const decideOne = verb === "apply" ? apply : discard;
      outcomes.set(
        id,
        why
          ? failed(
              change,
              new Refusal("left_out", `Change ${id} was left waiting, because ${why}. Decide it by itself.`),
            )
          : await decideOne(gate, id, { ...decision, revision, inBulk: true }),
      );
    } catch (error) {
      if (!(error instanceof Fault)) throw error;
      outcomes.set(id, failed(reread(gate, known), new Refusal("fault", error.message)));
    }
  };
  for (const each of seen) await decide(each, true);
  for (const each of later) await decide(each, false);
  return seen.flatMap(({ id }) => outcomes.get(id) ?? []);
}
