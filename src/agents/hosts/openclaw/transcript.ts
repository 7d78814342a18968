import { valueAt } from "../../../base/values.js";
import type { Transcript } from "../../../changes/session.js";
import { type Fields, textOf } from "../../judge/tools.js";
import { collectedIn } from "../transcript.js";

/** A proposal of the Workshop has the agent's own account of why it is needed, which says more than its last words. */
export function readTranscript(payload: Fields): Transcript | undefined {
  const collected = collectedIn(payload);
  const evidence = textOf(valueAt(payload, "params", "record", "evidence"))?.trim();
  return evidence ? { executions: [], isComplete: false, ...collected, agentSaid: evidence } : collected;
}
