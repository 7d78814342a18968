import { Refusal } from "../../base/refusal.js";
import { diffEdit, linesKey } from "../../changes/diff.js";
import { Conflict, rebaseSkill } from "../../changes/rebase.js";
import { type Actor, type Change, isOpen } from "../../ledger/change.js";
import type { Scope } from "../../ledger/changes.js";
import { type Edit, mapEdit, withEdit } from "../../skills/edit.js";
import type { SkillFolder } from "../../skills/read.js";
import type { Gate, Store } from "../gate.js";
import { waitsInStore } from "../lifecycle.js";
import type { Pause } from "../pause.js";
import { approvalsOf } from "../policy/authorize.js";
import { rebase } from "../rebase/rebase.js";
import { allOpen, leftOutOfApply } from "./bulk.js";
import { whyNot } from "./refusals.js";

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
  const rehearsal = new Rehearsal(gate);
  const isAbsorbed = ({ effects }: Change) => effects.some((effect) => effect.absorbedInto);
  for (const change of open.toSorted((a, b) => Number(isAbsorbed(a)) - Number(isAbsorbed(b)))) {
    await pause();
    const group =
      isOffered(change) &&
      (verb === "apply" ? groupOf(gate, change, by, plan, rehearsal) : !waitsInStore(change) && "decided");
    if (group) plan[group].push(change);
    else plan.left++;
  }
  return plan;
}

function groupOf(gate: Gate, change: Change, by: Actor, { decided }: BulkPlan, rehearsal: Rehearsal) {
  const store = gate.storeOf(change);
  if (store instanceof Refusal || leftOutOfApply(gate, change, decided)) return undefined;
  if (whyNot(gate, change, "apply", { by, revision: change.revision })) return undefined;
  if (approvalsOf(gate, store, { ...change, votes: [...change.votes, by] }).missing > 0) return "voted";
  if (waitsInStore(change)) return "kept";
  return rehearsal.applies(store, change) ? "decided" : undefined;
}

/** Applies changes in memory. One that an earlier one would turn into a conflict, or into other lines, does not apply. */
class Rehearsal {
  readonly #gate: Gate;
  /** By store and folder. A skill is read only once a second change comes to it. */
  readonly #skills = new Map<string, () => SkillFolder>();

  constructor(gate: Gate) {
    this.#gate = gate;
  }

  applies(store: Store, change: Change): boolean {
    const keyOf = (folder: string) => `${store.id}/${folder}`;
    const live = (folder: string) => this.#skills.get(keyOf(folder))?.() ?? store.skills.read(folder);
    const proposed = () => mapEdit(change.edit, this.#gate.ledger.blobs.get);
    const after = (skill: SkillFolder, folder: string, edit: Edit) => {
      const files = edit.find((each) => each.folder === folder)?.files ?? [];
      return { ...skill, files: withEdit(skill.files, files) };
    };
    if (change.edit.every(({ folder }) => !this.#skills.has(keyOf(folder)))) {
      for (const { folder } of change.edit)
        this.#skills.set(keyOf(folder), () => after(store.skills.read(folder), folder, proposed()));
      return true;
    }

    const before = new Map(change.edit.map(({ folder }) => [folder, live(folder)]));
    const merged = proposed().map((skill) => rebaseSkill(skill, before.get(skill.folder) ?? live(skill.folder)));
    const edit = merged.flatMap((each) => (each instanceof Conflict ? [] : each));
    if (linesKey(edit, diffEdit(edit)) !== change.review.linesKey) return false;
    for (const [folder, skill] of before) {
      const result = after(skill, folder, edit);
      this.#skills.set(keyOf(folder), () => result);
    }
    return true;
  }
}
