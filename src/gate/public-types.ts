// The types that the library publishes. Through the gate's face, a user's compiler would also reach our dependencies'
// types.

import type { State } from "../changes/change.js";

export type { ChangeSummary } from "../changes/summary.js";
export type { ProposalResult } from "../ledger/ledger.js";
export type { State };

/** What came of one apply, discard or undo. A vote that is not the last one succeeds and leaves the change pending. */
export interface DecisionResult {
  id: string;
  success: boolean;
  /** Absent when no change has that id. */
  state?: State;
  code?: string;
  error?: string;
  /** Of a refused undo: the later changes that have to be undone first, latest first. */
  blocked_by?: string[];
}
