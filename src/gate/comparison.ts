import { quoted } from "../base/refusal.js";
import { counted, shortened } from "../base/text.js";
import type { Change } from "../changes/change.js";
import type { FileDiff } from "../changes/diff.js";
import { maskSecrets } from "../guard/mask.js";
import { type Edit, editBetween, mapEdit, reversedFiles, withEdit } from "../skills/edit.js";
import type { Disclosure } from "./disclosure.js";
import { disclosedDiffs, disclosureOf } from "./disclosure.js";
import type { Gate } from "./gate.js";

const MOST_LINES = 12;
const LONGEST_LINE = 240;
const MOST_NOTED = 4;

/** How the edit that is about to become a change's next revision differs from an earlier one. */
export function comparisonWith(gate: Gate, change: Change, revision: number, next: Edit): Change["comparison"] {
  const earlier = revision === change.revision ? change : gate.changes.revisionOf(change, revision);
  return (
    earlier && {
      revision,
      ...firstOf(
        changedLinesOf(diffBetween(disclosureOf(gate, change), mapEdit(earlier.edit, gate.ledger.blobs.get), next)),
      ),
    }
  );
}

export function diffBetween(disclosure: Disclosure, earlier: Edit, later: Edit): FileDiff[] {
  return disclosedDiffs(disclosure, editFromTo(earlier, later));
}

/** From the files as one edit would leave them to the files as another would. */
export function editFromTo(earlier: Edit, later: Edit): Edit {
  const items = new Map([...later, ...earlier].map((item) => [item.folder, item]));
  return [...items].flatMap(([folder, item]) => {
    const [first = [], second = []] = [earlier, later].map(
      (edit) => edit.find((each) => each.folder === folder)?.files,
    );
    const live = withEdit(new Map(), reversedFiles([...first, ...second]));
    return editBetween(item, withEdit(live, first), withEdit(live, second));
  });
}

/** For a card. A file that comes or goes is one line. */
export function changedLinesOf(diffs: readonly FileDiff[]): string[] {
  return diffs.flatMap((file) => {
    if (file.status !== "modified" || file.hunks.length === 0)
      return [
        `@@ ${file.path}: ${{ added: "now there", removed: "no longer there", modified: "differs" }[file.status]}`,
      ];
    const [before, after] = [maskedLines(file.oldLines), maskedLines(file.newLines)];
    const changed = file.hunks.flatMap(({ from, to, newFrom, newTo }) => [
      ...before.slice(from, to).map((line) => `- ${line}`),
      ...after.slice(newFrom, newTo).map((line) => `+ ${line}`),
    ]);
    return diffs.length > 1 ? [`@@ ${file.path}`, ...changed] : changed;
  });
}

export function firstOf(lines: string[]): { lines: string[]; more: number } {
  const shown = lines.slice(0, MOST_LINES).map((line) => shortened(line.trimEnd(), LONGEST_LINE));
  return { lines: shown, more: lines.length - shown.length };
}

/** For the agent. It quotes only what is there now, since what a reviewer took out must not reach a model this way. */
export function describeRewrite(diffs: readonly FileDiff[]): string {
  const parts = diffs.flatMap((file) => {
    const { path, status, hunks } = file;
    if (status !== "modified" || hunks.length === 0)
      return [status === "added" ? `${path} is not removed` : `${path} is left out`];
    const after = maskedLines(file.newLines);
    return hunks.map(({ from, to, newFrom, newTo }) =>
      newTo > newFrom
        ? `${path} line ${newFrom + 1} now reads ${quoted(after.slice(newFrom, newTo).join("\n").trim(), 160)}`
        : `${counted(to - from, "line")} at ${path} line ${newFrom + 1} left out`,
    );
  });
  const rest = parts.length > MOST_NOTED ? `; and ${parts.length - MOST_NOTED} more` : "";
  return `${parts.slice(0, MOST_NOTED).join("; ")}${rest}.`;
}

/** A key is recognised by the lines around it, so a file is masked whole. */
function maskedLines(lines: readonly string[]): string[] {
  return maskSecrets(lines.join("")).split("\n");
}
