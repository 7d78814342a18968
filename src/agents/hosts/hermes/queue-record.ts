import { Refusal } from "../../../base/refusal.js";
import { readRequestJson } from "../../../changes/json.js";

export interface QueueRecord {
  /** The call of Hermes' tool, or why there is none. */
  request: Record<string, unknown> | Refusal;
  origin: string;
  stagedAt: number | undefined;
}

function fieldsOf(value: unknown): Record<string, unknown> | undefined {
  return typeof value === "object" && value !== null && !Array.isArray(value) ? { ...value } : undefined;
}

/** One file of Hermes' `pending/skills/` or `pending/memory/`. Hermes checks nothing before it writes one. */
export function readQueueRecord(bytes: Buffer, subsystem: "skills" | "memory"): QueueRecord {
  const parsed = readRequestJson(bytes);
  const record = parsed instanceof Refusal ? undefined : fieldsOf(parsed);
  const payload = fieldsOf(record?.payload);
  const summary = typeof record?.summary === "string" ? record.summary.toWellFormed() : undefined;
  const createdAt = record?.created_at;
  const seconds = typeof createdAt === "number" || typeof createdAt === "string" ? Number(createdAt) : Number.NaN;
  const invalid = (why: string) =>
    new Refusal("invalid_record", `This record of Hermes' queue ${why}. Have the change proposed again.`);
  const request = () => {
    if (parsed instanceof Refusal)
      return invalid(`cannot be read (${parsed.error.replace(/\. (?:Send|Save) .*/s, "")})`);
    if (!payload) return invalid('has no "payload" object');
    return (record?.subsystem ?? subsystem) === subsystem
      ? { summary, ...payload }
      : invalid(`is not about ${subsystem}`);
  };
  return {
    request: request(),
    // A record cannot claim another way in. One that does not say gets the origin that people trust least.
    origin:
      record?.origin === "assistant_tool" || record?.origin === "foreground" ? "assistant_tool" : "background_review",
    stagedAt: Number.isFinite(seconds) ? seconds * 1000 : undefined,
  };
}
