import { shortened } from "../../base/text.js";
import type { FileDiff } from "../../changes/diff.js";
import { headlineOf } from "../../changes/preview/headline.js";
import { MAX_SUMMARY, type Operation } from "../../changes/request.js";
import { maskSecrets } from "../../guard/mask.js";
import { type Edit, nameOf } from "../../skills/edit.js";
import { SKILL_FILE } from "../../skills/files.js";
import { kindOf, mainFileOf, skillAt } from "../../skills/kinds.js";
import type { Disclosure } from "../disclosure.js";
import { disclosedDiffs } from "../disclosure.js";

const ENTRY_TITLES = { add_entry: "new entry", replace_entry: "entry replaced", remove_entry: "entry removed" };

/** Stands in when the agent gave no summary: what the diff does or, where that says nothing more, what was asked. */
export function describeOperations(
  operations: readonly Operation[],
  edit: Edit = [],
  diffs: readonly FileDiff[] = [],
): string {
  const headline = isWithinSkills(edit) ? headlineOf(diffs, maskSecrets, plainFileOf(edit)) : undefined;
  const [{ isFile, noun }, onlyKind] = [kindOf(edit[0] ?? skillAt("")), edit[0]?.kind];
  const describe = (operation: Operation) => {
    if ("entry" in operation) return ENTRY_TITLES[operation.action];
    if (isFile)
      return (
        headline ??
        `${onlyKind === "create" ? "new" : onlyKind === "delete" ? "removal of the" : "edit to the"} ${noun}`
      );
    switch (operation.action) {
      case "create":
        return "new skill";
      case "put": {
        const { kind, files = [] } = edit.find((skill) => nameOf(skill.folder) === nameOf(operation.name)) ?? {};
        if (kind === "create") return "new skill";
        return headline ?? `update of ${files.length > 1 ? `${files.length} files` : (files[0]?.path ?? "the skill")}`;
      }
      case "edit":
        return headline ?? `rewrite of ${SKILL_FILE}`;
      case "patch":
        return headline ?? `edit to ${operation.path ?? SKILL_FILE}`;
      case "write_file":
        return headline ?? `write of ${operation.path}`;
      case "remove_file":
        return `removal of ${operation.path}`;
      case "delete":
        return operation.absorbedInto ? `absorbed into ${operation.absorbedInto}` : "removal of the skill";
    }
  };
  return joinSummaries(operations.map(describe).map(maskSecrets));
}

/** What was derived from the earlier lines is derived again, since those may be gone. An agent's own words stay. */
export function revisedSummary(disclosure: Disclosure, summary: string, earlier: Edit, later: Edit): string {
  const derived = (edit: Edit) =>
    isWithinSkills(edit) ? headlineOf(disclosedDiffs(disclosure, edit), maskSecrets, plainFileOf(edit)) : undefined;
  const stale = derived(earlier);
  const isDerived = stale !== undefined && `; ${summary}; `.includes(`; ${stale}; `);
  const parts = (isDerived ? summary.replace(stale, () => derived(later) ?? "") : summary).split("; ");
  const [before = [], after = []] = [earlier, later].map((edit) =>
    edit.flatMap(({ files }) => files.map(({ path }) => path)),
  );
  const isLeftOut = (part: string) => {
    const path = /^(?:removal of|write of|edit to) (.+)$/.exec(part)?.[1] ?? "";
    return before.includes(path) && !after.includes(path);
  };
  return joinSummaries(parts.filter((part) => part && !isLeftOut(part))) || (derived(later) ?? "revised");
}

/** After a follow-up. */
export function foldedSummary(
  disclosure: Disclosure,
  earlier: { summary: string; edit: Edit },
  later: { summary: string; edit: Edit },
): string {
  return joinSummaries([revisedSummary(disclosure, earlier.summary, earlier.edit, later.edit), later.summary]);
}

/** The file that a title need not name. */
function plainFileOf(edit: Edit): string {
  return mainFileOf(edit[0] ?? skillAt(""));
}

function isWithinSkills(edit: Edit): boolean {
  return edit.every(({ kind }) => kind !== "create" && kind !== "delete");
}

function joinSummaries(summaries: readonly string[]): string {
  return shortened([...new Set(summaries.flatMap((summary) => summary.split("; ")))].join("; "), MAX_SUMMARY);
}
