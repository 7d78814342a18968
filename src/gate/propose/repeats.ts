import { Refusal } from "../../base/refusal.js";
import type { Change, State } from "../../changes/change.js";
import { waitsInStore } from "../../changes/change.js";
import { Conflict } from "../../changes/rebase.js";
import type { Operation } from "../../changes/request.js";
import { type Edit, mapEdit, refOf, storeFiles } from "../../skills/edit.js";
import { hashOf } from "../../skills/files.js";
import type { Assessment } from "../assess.js";
import type { Gate, Store } from "../gate.js";
import { rebaseEdit } from "../rebase/onto-live.js";

/** The same for a request that is sent again, whatever its summary says. */
export function requestKey(operations: readonly Operation[]): string {
  const comparable = (operation: Operation) =>
    operation.action === "put"
      ? {
          ...operation,
          files: [...operation.files]
            .map(([path, file]) => [path, refOf({ ...file, mode: 0 }).hash, file.executable])
            .sort(),
        }
      : operation;
  return hashOf(JSON.stringify(operations.map(comparable)));
}

/** The pending change whose current revision this very request made. */
export function resentRequest(gate: Gate, store: Store, key: string): Change | undefined {
  return gate.ledger.changes
    .recall(key)
    .find((change) => change.storeId === store.id && change.state === "pending" && change.request === key);
}

/** Earlier changes that would make just this edit, newest first. The same lines in another place are another change. */
function sameAs(gate: Gate, store: Store, { edit, review }: Assessment, states: State[]): Change[] {
  const signature = (given: Edit) =>
    JSON.stringify(storeFiles(given).map(({ path, after }) => [path, after && refOf(after).hash]));
  return gate.ledger.changes.recall(review.linesKey).filter((change) => {
    const isCandidate =
      change.storeId === store.id && !waitsInStore(change) && states.includes(change.state) && !change.contentDropped;
    if (!isCandidate || change.review.linesKey !== review.linesKey) return false;
    const rebased = rebaseEdit(store, mapEdit(change.edit, gate.ledger.blobs.get), { judged: false });
    return !(rebased instanceof Conflict) && signature(rebased.edit) === signature(edit);
  });
}

export function waitingRepeat(gate: Gate, store: Store, assessment: Assessment): Change | undefined {
  return sameAs(gate, store, assessment, ["pending"])[0];
}

/** Only a person's "no" to that one change is held against a repeat, and only until the same edit is accepted. */
export function discardedRepeat(gate: Gate, store: Store, assessment: Assessment): Refusal | undefined {
  const [latest] = sameAs(gate, store, assessment, ["discarded", "applied", "undone"]);
  if (latest?.state !== "discarded" || !latest.decision || latest.decision.inBulk || latest.cause) return undefined;
  const { by, reason } = latest.decision;
  return new Refusal(
    "discarded_before",
    `${by.name} already discarded this very change (${latest.id})${reason ? `, saying: ${JSON.stringify(reason)}` : ""}. Do not propose it again unless it is different.`,
  );
}
