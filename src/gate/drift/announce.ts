import type { Announced, Change, Effect } from "../../changes/change.js";
import { nameOf } from "../../skills/edit.js";
import type { Assessment } from "../assess.js";
import type { Gate, Store } from "../gate.js";
import { addChange, amend, transition } from "../lifecycle.js";

/** Within a transaction: opens a report, or brings the open one up to date. */
export function announce(
  gate: Gate,
  store: Store,
  form: "card" | "digest",
  assessment: Assessment,
  details: { summary: string; effects: Effect[]; announced?: Announced },
  report: Change | undefined,
): void {
  const { changes, announcements } = gate.ledger;
  const { summary, effects } = details;
  const by = { name: "drift", via: "store" };
  for (const { folder } of effects) changes.markMoved(store.name, nameOf(folder));
  if (!report) {
    const fields = { kind: "drift", origin: "drift", by, effects, summary, assessment, details } as const;
    announcements.add(form, addChange(gate, store, fields));
  } else if (assessment.review.linesKey === report.review.linesKey) {
    amend(gate, report, details, assessment);
  } else {
    announcements.add(form, transition(gate, report, "revise", { by, reason: summary, details, assessment }));
  }
}
