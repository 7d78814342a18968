import { dirname } from "node:path";
import { quoted, Refusal } from "../../base/refusal.js";
import type { Favour } from "../../changes/merge.js";
import { Conflict, rebaseSkill } from "../../changes/rebase.js";
import { type Edit, nameOf, withEdit } from "../../skills/edit.js";
import { isBarePlugin, isCategory } from "../../skills/files.js";
import { isLoadable, kindOf, labelOf } from "../../skills/kinds.js";
import { touchesOwn } from "../../skills/own-files.js";
import { listReadable } from "../../skills/read.js";
import { validateSkill } from "../../skills/validate.js";
import { withoutWhatIsLeft } from "../drift/left-in-place.js";
import type { Store } from "../gate.js";
import { namesakeOf } from "./up-to-date.js";

export interface RebasedEdit {
  /** Empty when the store holds it already. */
  edit: Edit;
  warnings: string[];
}

/** An edit as it applies to the live store now. `judged` also holds the merged skills to what any proposal must meet. */
export function rebaseEdit(
  store: Store,
  edit: Edit,
  { judged, favour }: { judged: boolean; favour?: Favour },
): RebasedEdit | Conflict {
  const result: RebasedEdit = { edit: [], warnings: [] };
  for (const skill of edit) {
    const { folder, underHostRules } = skill;
    if (store.skills.realPathOf(folder) !== folder) {
      if (kindOf(skill).isFile) return new Conflict(`${quoted(folder, 300)} is no longer one of the store's files.`);
      return new Conflict(`${quoted(folder)} is now a link or a file, and nothing is written through those.`);
    }
    const namesake = namesakeOf(store, skill, edit);
    if (namesake) return new Conflict(`A skill of the same name was created in the meantime, as ${quoted(namesake)}.`);
    const live = store.skills.read(folder);
    if (isCategory(live.files) && !isBarePlugin(withEdit(new Map(), skill.files))) {
      return new Conflict(`${quoted(folder)} is now a category that holds other skills.`);
    }

    const [moved] =
      skill.kind === "create" || isLoadable(skill, live.files) ? [] : store.skills.index.named(nameOf(folder));
    if (moved)
      return new Conflict(
        `The skill ${quoted(folder)} is gone from its place, and there is one of its name at ${quoted(moved)}.`,
      );

    if (skill.kind === "delete" && mayBeAway(store, folder)) {
      return new Conflict(
        `${quoted(labelOf(skill))} is gone with all that lay beside it, as on a volume that is not mounted.`,
      );
    }
    const writable = withoutWhatIsLeft(store, skill, live);
    if (writable.skill.files.length === 0 && skill.files.length > 0) {
      return new Conflict(`${quoted(skill.files[0]?.path ?? "")} has changed since, or its content is not held.`);
    }
    const rebased = rebaseSkill(writable.skill, writable.live, favour);
    if (rebased instanceof Conflict) {
      // The overlapping lines would be quoted on the card.
      return skill.files.some((file) => touchesOwn(store.skills.isOwn, file)) ? new Conflict(rebased.cause) : rebased;
    }
    for (const merged of rebased) {
      result.edit.push({ ...merged, underHostRules });
      if (!judged || merged.kind === "delete") continue;
      const standard = store.skills.standardOf(folder, underHostRules ? store.skills.format.hostRules : undefined);
      const verdict = validateSkill(live.files, withEdit(live.files, merged.files), standard);
      if (verdict instanceof Refusal) {
        const flaw = verdict.code === "memory_full" ? "it no longer fits" : `the ${kindOf(skill).noun} is not valid`;
        return new Conflict(`Merged with what was done since, ${flaw}: ${verdict.error}`, undefined, {
          isMendable: true,
        });
      }
      result.warnings.push(...verdict);
    }
  }
  return result;
}

/** A volume that is away leaves no folder, or an empty one. That is no sign that anybody removed what was in it. */
function mayBeAway({ skills }: Store, folder: string): boolean {
  const parent = dirname(skills.placeOf(folder));
  return parent !== skills.root && !skills.index.holds(folder) && listReadable(parent).length === 0;
}
