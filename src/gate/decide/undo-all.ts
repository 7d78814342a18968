import { Refusal } from "../../base/refusal.js";
import type { Actor, Change } from "../../changes/change.js";
import type { Gate } from "../gate.js";
import type { Pause } from "../pause.js";
import { authorize } from "../policy/authorize.js";
import { UndoTrial } from "./blockers.js";
import type { Seen } from "./bulk.js";
import { failed, type Outcome, orFault } from "./deciding.js";
import { actOf, whyNot } from "./refusals.js";
import { undo } from "./undo.js";

/** Those of these applied changes that this person can undo alone, when they are taken in this order. */
export function undoableBy(gate: Gate, changes: readonly Change[], by: Actor): Promise<Change[]> {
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

interface Undoing {
  by: Actor;
  reason?: string | undefined;
  pause?: Pause;
}

/** Undoes exactly these revisions, in this order. It starts only if all of them can be undone, and stops at a failure. */
export async function undoAll(gate: Gate, seen: readonly Seen[], { pause, ...decision }: Undoing): Promise<Outcome[]> {
  const changes = seen.flatMap(({ id }) => gate.changes.byId(id) ?? []).filter(({ state }) => state !== "undone");
  const undoable = await undoableBy(gate, changes, decision.by);
  let obstacle = changes.find((change) => !undoable.includes(change))?.id;
  const outcomes: Outcome[] = [];
  for (const { id, revision } of seen) {
    await pause?.();
    const outcome = obstacle
      ? failed(id, new Refusal("left_out", `Change ${obstacle} cannot be undone now, so this was left as it is.`))
      : await orFault(gate, id, () => undo(gate, id, { ...decision, revision, expected: "applied", inBulk: true }));
    if (!outcome.success) obstacle ??= id;
    outcomes.push(outcome);
  }
  return outcomes;
}
