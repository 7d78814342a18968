import { Refusal } from "../../base/refusal.js";
import { counted } from "../../base/text.js";
import { type Actor, type Change, isOpen, isSentBack, waitsInStore } from "../../changes/change.js";
import type { FileDiff } from "../../changes/diff.js";
import { cautionAbout } from "../../changes/summary.js";
import type { Scope } from "../../ledger/changes.js";
import { mapEdit, nameOf, refOf } from "../../skills/edit.js";
import { assess } from "../assess.js";
import { disclosedDiffs } from "../disclosure.js";
import type { Gate } from "../gate.js";
import type { Pause } from "../pause.js";
import { newPause } from "../pause.js";
import { approvalsOf } from "../policy/authorize.js";
import { rebase } from "../rebase/rebase.js";
import { apply, discard } from "./decide.js";
import type { Outcome } from "./deciding.js";
import { done, failed, orFault } from "./deciding.js";
import { DryRun } from "./dry-run.js";
import { whyNot } from "./refusals.js";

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
function leftOutOfApply(gate: Gate, change: Change, applied: readonly Change[] = []): string | undefined {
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
    if (change.cause === "already_in_store" && verb === "apply") return done(change, { did: "fulfil" });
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

/** What deciding all at once would do, so that a question can give the true numbers. Each list is oldest first. */
export interface BulkPlan {
  /** Proposals that would be applied or discarded. */
  decided: Change[];
  /** Outside changes that would be kept. */
  kept: Change[];
  /** Those that would get this person's vote, and still need another. */
  voted: Change[];
  /** How many would be left waiting. */
  left: number;
}

export async function planBulk(
  gate: Gate,
  verb: "apply" | "discard",
  scope: Scope,
  { by, pause, isOffered }: { by: Actor; pause: Pause; isOffered(change: Change): boolean },
): Promise<BulkPlan> {
  const open: Change[] = [];
  for (const { id } of allOpen(gate, scope)) {
    await pause();
    const known = gate.changes.byId(id);
    // One whose store cannot be read is judged as it was last seen, and its apply says what is wrong.
    const change = known && verb === "apply" ? await rebase(gate, known).catch(() => known) : known;
    if (change && isOpen(change.state)) open.push(change);
  }
  const plan: BulkPlan = { decided: [], kept: [], voted: [], left: 0 };
  const dryRun = new DryRun(gate);
  const isAbsorbed = ({ effects }: Change) => effects.some((effect) => effect.absorbedInto);
  for (const change of open.toSorted((a, b) => Number(isAbsorbed(a)) - Number(isAbsorbed(b)))) {
    await pause();
    const group =
      isOffered(change) &&
      (verb === "apply" ? groupOf(gate, change, by, plan, dryRun) : !waitsInStore(change) && "decided");
    if (group) plan[group].push(change);
    else plan.left++;
  }
  return plan;
}

function groupOf(gate: Gate, change: Change, by: Actor, { decided }: BulkPlan, dryRun: DryRun) {
  const store = gate.storeOf(change);
  if (store instanceof Refusal || leftOutOfApply(gate, change, decided)) return undefined;
  if (whyNot(gate, change, "apply", { by, revision: change.revision })) return undefined;
  if (approvalsOf(gate, store, { ...change, votes: [...change.votes, by] }).missing > 0) return "voted";
  if (waitsInStore(change)) return "kept";
  return dryRun.applies(store, change) ? "decided" : undefined;
}

/** Several changes to one skill that can be decided together. */
export interface Combined {
  changes: Change[];
  /** The first of them, with the review of all their lines. It is for showing, and is in no ledger. */
  asOne: Change;
  diffs: FileDiff[];
}

/** Those of these changes that this person can approve without a closer look, if there are two or more. */
export async function combine(gate: Gate, known: readonly Change[], by: Actor): Promise<Combined | undefined> {
  const store = known[0] && gate.storeOf(known[0]);
  if (!store || store instanceof Refusal) return undefined;
  const [dryRun, pause] = [new DryRun(gate), newPause()];
  const changes: Change[] = [];
  for (const each of known) {
    await pause();
    const change = await rebase(gate, each).catch(() => each);
    const isEdit = change.kind === "proposal" && !change.source && change.edit.every(({ kind }) => kind === "update");
    const isClear = !leftOutOfApply(gate, change) && !whyNot(gate, change, "apply", { by, revision: change.revision });
    if (isEdit && isClear && dryRun.applies(store, change)) changes.push(change);
  }
  const [first, second] = changes;
  if (!first || !second) return undefined;
  const { edit, diffs, review } = await assess(gate, store, dryRun.editIn(store), { thorough: false, isChecked: true });
  const summary = changes.map((change) => change.summary).join("; ");
  const asOne = {
    ...first,
    edit: mapEdit(edit, refOf),
    review,
    summary,
    effects: changes.flatMap(({ effects }) => effects),
  };
  return cautionAbout(asOne) ? undefined : { changes, asOne, diffs: disclosedDiffs(store.skills, edit, diffs) };
}
