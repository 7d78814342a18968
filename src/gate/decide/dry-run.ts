import type { Change } from "../../changes/change.js";
import { Conflict, rebaseSkill } from "../../changes/rebase.js";
import type { Edit } from "../../skills/edit.js";
import { editBetween, mapEdit, mapFiles, withEdit } from "../../skills/edit.js";
import type { SkillFiles } from "../../skills/files.js";
import type { Item } from "../../skills/kinds.js";
import { movesIn } from "../../skills/moves.js";
import type { Gate, Store } from "../gate.js";
import { additionsBeside, additionsOf } from "../rebase/onto-live.js";
import { keepsItsLines } from "../rebase/rebase.js";

/**
 * Applies changes in memory. One that an earlier one would turn into a conflict, or into other lines, does not apply.
 */
export class DryRun {
  readonly #gate: Gate;
  /** By store and folder. A skill is read only once a second change comes to it. */
  readonly #skills = new Map<string, { item: Item; files(): SkillFiles; applied: Change[] }>();

  constructor(gate: Gate) {
    this.#gate = gate;
  }

  applies(store: Store, change: Change): boolean {
    const gate = this.#gate;
    const keyOf = ({ folder }: Item) => `${store.id}/${folder}`;
    const filesOf = (item: Item) => this.#skills.get(keyOf(item))?.files() ?? store.skills.read(item.folder).files;
    const earlier = change.edit.flatMap((item) => this.#skills.get(keyOf(item))?.applied ?? []);
    const record = (item: Item, files: () => SkillFiles) =>
      this.#skills.set(keyOf(item), { item, files, applied: [...new Set([...earlier, change])] });
    // A move takes a skill as it is by then, and later changes follow it.
    if (movesIn(change.edit).length > 0 && change.review.files.length === 0) return true;
    if (earlier.length === 0) {
      for (const skill of change.edit)
        record(skill, () =>
          withEdit(store.skills.read(skill.folder).files, mapFiles(skill.files, gate.ledger.blobs.get)),
        );
      return true;
    }

    const applied = additionsBeside(gate, change);
    const additions = () => [
      ...applied(),
      ...earlier.flatMap((other) => additionsOf(gate, other, other.seq > change.seq)),
    ];
    const proposed = mapEdit(change.proposed ?? change.edit, gate.ledger.blobs.get);
    const merged = proposed.map((skill) =>
      rebaseSkill(skill, { files: filesOf(skill), untouchable: [] }, { additions }),
    );
    if (merged.some((each) => each instanceof Conflict)) return false;
    const edit = merged.flatMap((each) => (each instanceof Conflict ? [] : each));
    if (edit.length > 0 && !keepsItsLines(gate, change, edit)) return false;
    for (const skill of edit) {
      const files = withEdit(filesOf(skill), skill.files);
      record(skill, () => files);
    }
    return true;
  }

  /** All that was applied, as one edit of the live files. The changes must be of this one store. */
  editIn({ skills }: Store): Edit {
    return [...this.#skills.values()].flatMap(({ item, files }) =>
      editBetween(item, skills.read(item.folder).files, files()),
    );
  }
}
