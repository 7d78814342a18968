import { Refusal } from "../base/refusal.js";
import { parseTime } from "../base/time.js";
import type { HistoryQuery } from "../ledger/history.js";

type TypedFilters = Partial<Record<"since" | "until" | "by" | "origin", string>>;

/** The filters as a person typed them, in chat or in a shell. */
export function historyFilters({ by, origin, ...times }: TypedFilters): Omit<HistoryQuery, "limit"> | Refusal {
  const since = times.since === undefined ? undefined : parseTime(times.since, "start");
  const until = times.until === undefined ? undefined : parseTime(times.until, "end");
  if (since instanceof Refusal) return since;
  return until instanceof Refusal ? until : { since, until, by, origin };
}
