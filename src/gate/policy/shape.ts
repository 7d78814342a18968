import type { FileDiff } from "../../changes/diff.js";
import type { FileStat, Traits } from "../../changes/review.js";
import { capabilitiesChanged } from "../../skills/capabilities.js";
import { type Edit, shownFiles, shownPath } from "../../skills/edit.js";
import { isExecutable } from "../../skills/files.js";
import { mainFileOf } from "../../skills/kinds.js";

/** What the bytes of a change show, whatever verb it came by. */
export interface Shape extends Traits {
  edit: Edit<{ mode: number }>;
  /** One for each file of the edit, in its order. */
  files: readonly FileStat[];
}

export function traitsOf(diffs: readonly FileDiff[]): Traits {
  const isReplaced = ({ status, binary, removed, oldLines }: FileDiff) =>
    status === "modified" && (binary || 2 * removed > oldLines.length);
  const withCapabilities = diffs.filter(
    ({ path, before, after }) => capabilitiesChanged(path, before, after).length > 0,
  );
  return {
    replaced: diffs.filter(isReplaced).map(({ path }) => path),
    ...(withCapabilities.length > 0 && { withCapabilities: withCapabilities.map(({ path }) => path) }),
  };
}

/** The part of the change that is made to this skill, or to one that holds it. */
export function editsOf({ edit }: Shape, folder: string): Shape["edit"] {
  return edit.filter((each) => `${folder}/`.startsWith(`${each.folder}/`));
}

/**
 * The actions that would have made the same bytes in one skill. A patch that leaves most of SKILL.md standing is no
 * `edit`, or no rule could tell the two apart.
 */
export function actionsShown(shape: Shape, folder: string, isPatch: boolean): string[] {
  const { edit, replaced = [] } = shape;
  const actions = new Set<string>();
  for (const skill of editsOf(shape, folder)) {
    if (skill.kind !== "update") actions.add(skill.kind);
    for (const { path, before, after } of skill.files) {
      if (before && after) actions.add("patch");
      if (path !== mainFileOf(skill)) actions.add(after ? "write_file" : "remove_file");
      else if (before && after && (!isPatch || replaced.includes(shownPath(edit, skill, path)))) actions.add("edit");
    }
  }
  return [...actions];
}

/**
 * A file that is not text, that becomes a program or that widens what the agent may do has no size in lines that a rule
 * could go by.
 */
export function changedLines({ edit, files, withCapabilities }: Shape): number {
  if (withCapabilities?.length) return Number.POSITIVE_INFINITY;
  const isBeyondLines = shownFiles(edit).some(({ before, after }, index) => {
    const becomesProgram = after && isExecutable(after.mode) && !(before && isExecutable(before.mode));
    return becomesProgram || !(files[index]?.added || files[index]?.removed);
  });
  return isBeyondLines ? Number.POSITIVE_INFINITY : files.reduce((sum, { added, removed }) => sum + added + removed, 0);
}

export function onlyAdds(shape: Shape): boolean {
  return Number.isFinite(changedLines(shape)) && shape.files.every(({ removed }) => removed === 0);
}
