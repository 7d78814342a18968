import { quoted, Refusal } from "../../base/refusal.js";
import { counted } from "../../base/text.js";
import type { Actor, Change } from "../../changes/change.js";
import { originsOf } from "../../changes/summary.js";
import type { Gate } from "../gate.js";
import type { Pause } from "../pause.js";
import { authorize } from "../policy/authorize.js";
import { fitsGlobs } from "../policy/rules.js";
import { tellEveryone } from "../write/notices.js";
import { UndoTrial } from "./blockers.js";
import type { Seen } from "./bulk.js";
import { failed, type Outcome, orFault } from "./deciding.js";
import { actOf, whyNot } from "./refusals.js";
import { undo } from "./undo.js";

/** Those of these applied changes that this person can undo alone, when they are taken in this order. */
function undoableBy(gate: Gate, changes: readonly Change[], by: Actor): Promise<Change[]> {
  const mayUndo = (change: Change) => {
    const [store, act] = [gate.storeOf(change), actOf(change, "undo")];
    if (store instanceof Refusal || !act || whyNot(gate, change, "undo", { by, expected: "applied" })) return false;
    const verdict = authorize(gate, store, change, act, by);
    return !(verdict instanceof Refusal) && verdict.missing === 0;
  };
  return new UndoTrial(gate).undoable(changes.filter(mayUndo));
}

/** After an undo that was blocked: its blockers and then the change itself, if this person can undo them all. */
export async function chainAfter(
  gate: Gate,
  { id, blocked_by = [] }: Outcome,
  by: Actor,
): Promise<Change[] | undefined> {
  const chain =
    blocked_by.length > 0 ? [...blocked_by, id].flatMap((each) => gate.changes.byId(each) ?? []) : undefined;
  return chain && (await undoableBy(gate, chain, by)).length === chain.length ? chain : undefined;
}

/** What a rollback undoes, latest first: every applied change that the origin had a hand in, if only by a follow-up. */
export function appliedFrom(gate: Gate, origin: string, since: number, stores?: readonly string[]): Change[] {
  // What a person disabled or undid is not the origin's doing.
  const isItsWork = (change: Change) =>
    change.kind !== "control" && !change.isFound && originsOf(change).some((each) => fitsGlobs([origin], each));
  return gate.changes
    .closedSince(since, -1, { stores })
    .filter((change) => change.state === "applied" && change.edit.length > 0 && isItsWork(change));
}

interface Undoing {
  by: Actor;
  reason?: string | undefined;
  /** The origin that is rolled back. */
  rollback?: string | undefined;
  pause?: Pause;
}

/**
 * Undoes exactly these revisions, in this order. A rollback undoes all that it can. Any other list is of use only as a
 * whole, so it starts only if all of it can be undone, and stops at a failure.
 */
export async function undoAll(gate: Gate, seen: readonly Seen[], options: Undoing): Promise<Outcome[]> {
  const { by, rollback, pause } = options;
  const changes = seen.flatMap(({ id }) => gate.changes.byId(id) ?? []).filter(({ state }) => state !== "undone");
  const undoable = await undoableBy(gate, changes, by);
  if (rollback) await announceRollback(gate, rollback, undoable, by);
  const reason = options.reason ?? (rollback && `Rollback of ${rollback}.`);
  let obstacle = changes.find((change) => !undoable.includes(change))?.id;
  const outcomes: Outcome[] = [];
  for (const { id, revision } of seen) {
    await pause?.();
    const isAnnounced = rollback !== undefined && undoable.some((change) => change.id === id);
    const outcome =
      obstacle && !rollback
        ? failed(id, new Refusal("left_out", `Change ${obstacle} cannot be undone now, so this was left as it is.`))
        : await orFault(gate, id, () =>
            undo(gate, id, { by, reason, revision, expected: "applied", inBulk: true, isAnnounced }),
          );
    if (!outcome.success) obstacle ??= id;
    outcomes.push(outcome);
  }
  return outcomes;
}

/** Beforehand, so that everyone hears of it even if this process dies halfway. */
function announceRollback(gate: Gate, origin: string, changes: readonly Change[], by: Actor): Promise<void> {
  return gate.transaction(() => {
    for (const store of gate.stores) {
      const count = changes.filter(({ storeId }) => storeId === store.id).length;
      const what = `is rolling back ${counted(count, "change")} from ${origin} in the store ${quoted(store.name)}`;
      if (count > 0) tellEveryone(gate, store, by, what);
    }
  });
}
