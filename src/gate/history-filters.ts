import { Refusal } from "../base/refusal.js";
import { parseTime, type Zone } from "../base/time.js";

type TypedFilters = Partial<Record<"since" | "until" | "by" | "origin" | "grep", string>>;

/** The filters as a person typed them, in chat or in a shell. */
export function historyFilters({ by, origin, grep, ...times }: TypedFilters, zone?: Zone) {
  if (grep?.trim() === "") return new Refusal("invalid_request", "Give --grep some text to look for.");
  const since = times.since === undefined ? undefined : parseTime(times.since, "start", zone);
  const until = times.until === undefined ? undefined : parseTime(times.until, "end", zone);
  if (since instanceof Refusal) return since;
  return until instanceof Refusal ? until : { since, until, by, origin, grep };
}
