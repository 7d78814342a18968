import type { Operation } from "../changes/request.js";
import type { Change } from "../ledger/change.js";
import { refOf } from "../skills/edit.js";
import { hashOf } from "../skills/files.js";
import { Refusal } from "../skills/refusal.js";
import type { Gate, Store } from "./gate.js";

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

/** A pending change that this request, or these very lines, went into. */
export function waitingRepeat(
  gate: Gate,
  store: Store,
  key: { request: string } | { lines: string },
): Change | undefined {
  const earlier = gate.ledger.changes.recall("lines" in key ? key.lines : key.request);
  return earlier.find(
    (change) =>
      change.store === store.name &&
      change.state === "pending" &&
      ("request" in key || change.review.linesKey === key.lines),
  );
}

/** Only a person's "no" to that one change is held against a repeat, and only until the same lines are accepted. */
export function discardedRepeat(gate: Gate, store: Store, lines: string): Refusal | undefined {
  const latest = gate.ledger.changes
    .recall(lines)
    .find((change) => change.store === store.name && change.review.linesKey === lines);
  if (latest?.state !== "discarded" || !latest.decision || latest.decision.inBulk) return undefined;
  const { by, reason } = latest.decision;
  return new Refusal(
    "discarded_before",
    `${by.name} already discarded this very change (${latest.id})${reason ? `, saying: ${JSON.stringify(reason)}` : ""}. Do not propose it again unless it is different.`,
  );
}
