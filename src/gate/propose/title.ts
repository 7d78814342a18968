import { shortened } from "../../base/text.js";
import type { Change, Title } from "../../changes/change.js";
import type { FileDiff } from "../../changes/diff.js";
import { headlineOf } from "../../changes/preview/headline.js";
import type { Operation } from "../../changes/request.js";
import { MAX_SUMMARY } from "../../changes/request.js";
import { maskSecrets } from "../../guard/mask.js";
import type { Edit } from "../../skills/edit.js";
import { mapEdit, nameOf } from "../../skills/edit.js";
import { SKILL_FILE } from "../../skills/files.js";
import { kindOf, mainFileOf, skillAt } from "../../skills/kinds.js";
import { acrossMoves, describeMoves, movesIn } from "../../skills/moves.js";
import { disclosedDiffs, disclosureOf } from "../disclosure.js";
import type { Gate } from "../gate.js";

const ENTRY_TITLES = { add_entry: "new entry", replace_entry: "entry replaced", remove_entry: "entry removed" };

/** Stand in when the agent gave no summary: what the diff does or, where that says nothing more, what was asked. */
export function titlesOf(operations: readonly Operation[], edit: Edit, diffs: readonly FileDiff[]): Title[] {
  const headline = headlineTitle(edit, diffs);
  const [{ isFile, noun }, onlyKind] = [kindOf(edit[0] ?? skillAt("")), edit[0]?.kind];
  const ofFile = (words: string, path = SKILL_FILE) => ({ text: `${words} ${path}`, about: { path } });
  const moves = movesIn(edit);
  if (moves.length > 0 && acrossMoves(edit).every(({ movePartner }) => movePartner))
    return [{ text: describeMoves(moves), about: "moves" }];
  return operations.map((operation): Title => {
    if ("entry" in operation) return { text: ENTRY_TITLES[operation.action] };
    if (isFile)
      return (
        headline ?? {
          text: `${{ create: "new", delete: "removal of the", update: "edit to the" }[onlyKind ?? "update"]} ${noun}`,
        }
      );
    switch (operation.action) {
      case "create":
        return { text: "new skill" };
      case "put": {
        const { kind, files = [] } = edit.find((skill) => nameOf(skill.folder) === nameOf(operation.name)) ?? {};
        if (kind === "create") return { text: "new skill" };
        return (
          headline ?? {
            text: `update of ${files.length > 1 ? `${files.length} files` : (files[0]?.path ?? "the skill")}`,
          }
        );
      }
      case "edit":
        return headline ?? ofFile("rewrite of");
      case "patch":
        return headline ?? ofFile("edit to", operation.path);
      case "write_file":
        return headline ?? ofFile("write of", operation.path);
      case "move":
        return { text: `move to ${operation.to}` };
      case "remove_file":
        return ofFile("removal of", operation.path);
      default:
        return { text: operation.absorbedInto ? `absorbed into ${operation.absorbedInto}` : "removal of the skill" };
    }
  });
}

function headlineTitle(edit: Edit, diffs: readonly FileDiff[]): Title | undefined {
  const isWithinSkills = edit.every(({ kind }) => kind === "update");
  const text = isWithinSkills ? headlineOf(diffs, maskSecrets, mainFileOf(edit[0] ?? skillAt(""))) : undefined;
  return text === undefined ? undefined : { text, about: "lines" };
}

/**
 * For a new revision. What was said of the earlier lines is said anew, since those may be gone. An agent's own words
 * stay.
 */
export function retitled(
  gate: Gate,
  change: Change,
  next: Edit,
  added: readonly Title[] = [],
): Pick<Change, "summary" | "titles"> {
  const headlineFor = (edit: Edit) => headlineTitle(edit, disclosedDiffs(disclosureOf(gate, change), edit));
  const earlier =
    change.titles ??
    [change.summary].map((text): Title => {
      // Schema 2 did not store who had worded it.
      const own = headlineFor(mapEdit(change.edit, gate.ledger.blobs.get));
      return own?.text === text ? own : { text };
    });
  const pathsIn = (edit: Edit<unknown>) => new Set(edit.flatMap(({ files }) => files.map(({ path }) => path)));
  const [before, after] = [pathsIn(change.edit), pathsIn(next)];
  const kept = earlier.flatMap((title) => {
    const { about } = title;
    if (about === "lines") return headlineFor(next) ?? [];
    if (about === "moves") return movesIn(next).length > 0 ? { text: describeMoves(movesIn(next)), about } : [];
    return about && before.has(about.path) && !after.has(about.path) ? [] : title;
  });
  const titles = [...kept, ...added];
  return titled(titles.length > 0 ? titles : [headlineFor(next) ?? { text: "revised" }]);
}

export function titled(all: readonly Title[]): Pick<Change, "summary" | "titles"> {
  const distinct = [...new Map(all.map((title) => [title.text, title])).values()];
  let length = 0;
  // Those beyond the summary's end would never be read.
  const titles = distinct.filter(({ text }) => {
    length += text.length;
    return length - text.length <= MAX_SUMMARY;
  });
  return { titles, summary: shortened(titles.map(({ text }) => text).join("; "), MAX_SUMMARY) };
}
