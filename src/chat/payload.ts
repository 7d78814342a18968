import type { Button } from "./adapter.js";

const ON_A_CHANGE = ["apply", "force", "discard", "why", "diff", "page", "undo", "reopen", "open"] as const;
const ELSEWHERE = ["review", "turn", "all", "confirm", "cancel"] as const;

/** Cards outlive releases, so a payload that was ever sent must keep its meaning. */
export type Payload =
  | { verb: (typeof ON_A_CHANGE)[number]; id: string; revision: number; page: number }
  | { verb: (typeof ELSEWHERE)[number]; subject: string };

export function changePayload(
  verb: (typeof ON_A_CHANGE)[number],
  change: { id: string; revision: number },
  page?: number,
): string {
  return [verb, change.id, change.revision, ...(page === undefined ? [] : [page])].join(":");
}

export function button(
  label: string,
  verb: (typeof ELSEWHERE)[number],
  subject: string | number,
  style?: Button["style"],
): Button {
  return { label, payload: `${verb}:${subject}`, ...(style && { style }) };
}

export function parsePayload(payload: string): Payload | undefined {
  const [, word, id, revision, page] = /^([a-z]+):(\d{8}-[\da-f]{6}):(\d{1,9})(?::(\d{1,9}))?$/.exec(payload) ?? [];
  const onChange = ON_A_CHANGE.find((verb) => verb === word);
  if (onChange && id) return { verb: onChange, id, revision: Number(revision), page: Number(page ?? 0) };
  const [, other, subject] = /^([a-z]+):([a-z\d]{1,32})$/.exec(payload) ?? [];
  const elsewhere = ELSEWHERE.find((verb) => verb === other);
  return elsewhere && subject ? { verb: elsewhere, subject } : undefined;
}
