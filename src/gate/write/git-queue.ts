import type { Change, State } from "../../changes/change.js";
import { itemOf } from "../../changes/change.js";
import { headAt } from "../../git/head.js";
import type { GitProblem } from "../../ledger/git-records.js";
import { takeLock } from "../../ledger/process-lock.js";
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

/** Why the store's last commit or push failed, for as long as it keeps failing. With `change`, only if that one is held up. */
export function gitProblemOf(gate: Gate, store: Store, change?: Change): GitProblem | undefined {
  if (!store.git.commit) return undefined;
  const problems = gate.ledger.git.states.get(store.id)?.problems;
  return problems?.find(({ step, changes }) => store.git[step] && (!change || changes.includes(change.id)));
}

/**
 * Commits each apply and undo that is not in git yet, in order, then pushes. A failure is reported and tried again
 * later, by any command; the decision stands either way.
 */
export async function publish(gate: Gate, { patient }: { patient: boolean }): Promise<void> {
  const records = gate.ledger.git;
  const checkedOut = (store: Store) => JSON.stringify(headAt(store.dir) ?? null);
  const tried = new Set<Store>();
  const dueStores = () => {
    const [jobs, states] = [[...records.jobs.all().values()], records.states.all()];
    return gate.stores.filter((store) => {
      if (!store.git.commit) return false;
      const own = jobs.filter((job) => job.store === store.id);
      const state = states.get(store.id);
      // A new decision is worth a try at once, however the last one went.
      if (own.some((job) => !job.tried)) return true;
      if (tried.has(store) || (own.length === 0 && !state)) return false;
      // A command is a person at work, who may just have mended the repository. Only `serve` waits out the pauses.
      return !patient || !state || state.retryAt <= Date.now() || state.head !== checkedOut(store);
    });
  };
  // Looked at again after the lock is let go, since whoever found it taken has left their work to us.
  for (let due = dueStores(); due.length > 0; due = dueStores()) {
    const { GitAttempt } = await import("./git-attempt.js");
    const release = takeLock(gate.config.stateDir, "git", 0);
    if (!release) return;
    try {
      for (const store of due) {
        tried.add(store);
        await new GitAttempt(gate, store, checkedOut(store)).run();
      }
    } finally {
      release();
    }
  }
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
