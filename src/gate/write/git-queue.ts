import type { Change, State } from "../../changes/change.js";
import { itemOf } from "../../changes/change.js";
import { headAt } from "../../git/head.js";
import type { GitProblem } from "../../ledger/git-records.js";
import type { FileEdit, FileRef } from "../../skills/edit.js";
import { kindOf } from "../../skills/kinds.js";
import type { Gate, Store } from "../gate.js";

/** Within the transaction that records an apply, an undo or a revert. `files` have paths from the store's root. */
export function queueCommit(gate: Gate, store: Store, change: Change, files: FileEdit<FileRef>[]): void {
  if (!store.git.commit) return;
  for (const [index, [dir, own]] of [...store.skills.byGitFolder(files)].entries()) {
    const head = headAt(dir);
    // Single files lie in many places, and only some of those are repositories.
    if (!head && kindOf(itemOf(change)).isFile) continue;
    gate.ledger.git.jobs.set(`${change.id}:${change.version}${index > 0 ? `.${index}` : ""}`, {
      store: store.id,
      dir: dir === store.dir ? undefined : dir,
      message: commitMessage(change),
      files: own,
      isRevert: change.state === "discarded" || undefined,
      branch: head?.isDetached ? null : head?.branch,
      metStoppedCommand: head?.stopped !== undefined,
    });
  }
}

/**
 * Why the store's last commit, pull or push failed, for as long as it keeps failing. With `change`, only if that one is
 * held up.
 */
export function gitProblemOf(gate: Gate, store: Store, change?: Change): GitProblem | undefined {
  if (!store.git.commit) return undefined;
  const problems = gate.ledger.git.states.get(store.id)?.problems;
  return problems?.find(
    ({ step, changes }) => store.git[step === "fetch" ? "pull" : step] && (!change || changes.includes(change.id)),
  );
}

const REVERSALS: Partial<Record<State, { verb: string; trailer: string }>> = {
  undone: { verb: "Undo ", trailer: "Undone-by" },
  discarded: { verb: "Revert ", trailer: "Reverted-by" },
};

function commitMessage({ id, revision, state, action, skillName, summary, origin, votes, decision }: Change): string {
  const oneLine = (text: string) => text.replace(/[\p{Cc}\p{Cf}\u2028\u2029]+/gu, " ");
  const reversal = REVERSALS[state];
  const people = reversal
    ? [`${reversal.trailer}: ${decision?.by.name}`]
    : votes.map((vote) => `Approved-by: ${vote.name} (${vote.via})`);
  return [
    oneLine(`${reversal?.verb ?? ""}${action} ${skillName} (${id})`),
    "",
    `Summary: ${oneLine(summary)}`,
    `Change: ${id} revision ${revision}`,
    `Origin: ${oneLine(origin)}`,
    ...(people.length > 0 ? people : ["Approved-by: policy (auto)"]),
  ].join("\n");
}
