import { Conflict, rebaseSkill } from "../changes/rebase.js";
import { type Edit, nameOf, withEdit } from "../skills/edit.js";
import { SKILL_FILE } from "../skills/files.js";
import { quoted, Refusal } from "../skills/refusal.js";
import { validateSkill } from "../skills/validate.js";
import { namesakeOf } from "./footing.js";
import type { Store } from "./gate.js";

export interface Carried {
  /** Empty when the store holds it already. */
  edit: Edit;
  warnings: string[];
}

/** An edit as it applies to the live store now. `judged` also holds the merged skills to what any proposal must meet. */
export function carryOver(store: Store, edit: Edit, { judged }: { judged: boolean }): Carried | Conflict {
  const carried: Carried = { edit: [], warnings: [] };
  for (const skill of edit) {
    const { folder, hermes } = skill;
    if (store.skills.realPathOf(folder) !== folder) {
      return new Conflict(`${quoted(folder)} is now a link or a file, and nothing is written through those.`);
    }
    const namesake = namesakeOf(store, skill, edit);
    if (namesake) return new Conflict(`A skill of the same name was created in the meantime, as ${quoted(namesake)}.`);
    const live = store.skills.read(folder);
    if (!live.files.has(SKILL_FILE) && [...live.files.keys()].some((path) => path.endsWith(`/${SKILL_FILE}`))) {
      return new Conflict(`${quoted(folder)} is now a category that holds other skills.`);
    }

    const rebased = rebaseSkill(skill, live);
    if (rebased instanceof Conflict) return rebased;
    for (const merged of rebased) {
      carried.edit.push({ ...merged, hermes });
      if (!judged || merged.kind === "delete") continue;
      const standard = { folderName: nameOf(folder), hermes: hermes ?? false };
      const verdict = validateSkill(live.files, withEdit(live.files, merged.files), standard);
      if (verdict instanceof Refusal)
        return new Conflict(`Merged with what was done since, the skill is not valid: ${verdict.error}`);
      carried.warnings.push(...verdict);
    }
  }
  return carried;
}
