import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { Refusal } from "../base/refusal.js";
import type { Change } from "../changes/change.js";
import { diffEdit } from "../changes/diff.js";
import { withTexts } from "../changes/rewrite.js";
import { type Decision, type DecisionResult, editChange, editToRevise, type Gate, whyNot } from "../gate/index.js";
import { shownFiles } from "../skills/edit.js";
import { sameFile } from "../skills/files.js";
import { unlessAbsent } from "../skills/read.js";

/** Opens the change's text files, as it would leave them, in the user's editor. What is saved is a new revision. */
export async function editInEditor(gate: Gate, change: Change, decision: Decision): Promise<DecisionResult> {
  const failed = ({ code, error }: Refusal) => ({ id: change.id, success: false, state: change.state, code, error });
  const diffs = whyNot(gate, change, "edit", decision) ?? diffEdit(editToRevise(gate, change));
  if (diffs instanceof Refusal) return failed(diffs);
  const files = diffs.flatMap(({ path, after, binary }) => (after && !binary ? [{ path, after }] : []));
  if (files.length === 0)
    return failed(new Refusal("invalid_request", "This change writes no text to edit. Use --only to leave files out."));

  const folder = mkdtempSync(join(tmpdir(), `skillgate-${change.id}-`));
  for (const { path, after } of files) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), after.bytes);
  }
  const editor = process.env.VISUAL || process.env.EDITOR || "vi";
  // As git does, since the variable may hold arguments. The paths are passed as they are, and no shell reads them.
  const { status } = spawnSync("sh", ["-c", `${editor} "$@"`, editor, ...files.map(({ path }) => join(folder, path))], {
    stdio: "inherit",
  });
  const texts = new Map(
    files.map(({ path, after }) => [path, unlessAbsent(() => readFileSync(join(folder, path))) ?? after.bytes]),
  );

  const outcome =
    status === 0
      ? await editChange(gate, change.id, decision, (edit) => {
          const now = new Map(shownFiles(edit).map(({ path, after }) => [path, after]));
          // Saving whole files would undo what was merged in since.
          if (files.every(({ path, after }) => sameFile(after, now.get(path)))) return withTexts(edit, texts);
          return new Refusal("outdated", "The skill changed while the editor was open. Edit the change again.");
        })
      : failed(
          new Refusal(
            "editor_failed",
            `The editor (${editor}) ended with an error, so the change stays as it was. $VISUAL or $EDITOR chooses another.`,
          ),
        );
  const isLost = !outcome.success && files.some(({ path, after }) => !texts.get(path)?.equals(after.bytes));
  if (isLost) return { ...outcome, error: `${outcome.error} What you saved is in ${folder}` };
  rmSync(folder, { recursive: true, force: true });
  return outcome;
}
