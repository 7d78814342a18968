import { quoted } from "../../base/refusal.js";
import { headAt } from "../../git/head.js";
import type { Change } from "../../ledger/change.js";
import type { Gate, Store } from "../gate.js";
import { amend, reread } from "../lifecycle.js";
import { exclusive } from "../write/journal.js";

/** Has a waiting change carry a doubt for as long as its repository is off the branch that it was proposed on. */
export async function noteBranch(gate: Gate, store: Store, known: Change): Promise<Change> {
  if (remarkOn(store, known) === known.otherBranch) return known;
  return exclusive(gate, () => {
    const change = reread(gate, known);
    const otherBranch = remarkOn(store, change);
    if (change.state !== known.state || otherBranch === change.otherBranch) return change;
    return amend(gate, change, { otherBranch });
  });
}

function remarkOn(store: Store, change: Change): string | undefined {
  const other = otherBranchOf(store, change);
  return other && `It was proposed on the branch ${quoted(change.branch ?? "")}, not on ${other}.`;
}

/** What is checked out, if that is not the change's branch. */
export function otherBranchOf(store: Store, { branch, edit }: Change): string | undefined {
  if (branch === undefined) return undefined;
  const head = headAt(store.skills.gitFolderOf(edit[0]?.folder ?? ""));
  const other = head?.branch === undefined || head.branch === branch ? undefined : quoted(head.branch);
  return head?.isDetached ? "a detached HEAD" : other;
}
