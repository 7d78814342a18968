import type { Change } from "../changes/change.js";
import { linesHashOf } from "../changes/change.js";
import { hashOf } from "../skills/files.js";
import type { Button } from "./adapter.js";

const ON_A_CHANGE = [
  ...(["apply", "force", "discard", "why", "undo", "reopen", "open", "diff", "page", "html", "more", "less"] as const),
  ...(["edit", "save", "pick", "toggle", "keep", "back", "fix", "later", "unvote"] as const),
  ...(["mine", "theirs", "both", "revoke", "backlog", "singly", "show"] as const),
] as const;
const ELSEWHERE = ["review", "turn", "all", "confirm", "cancel", "read", "readon", "daily", "again", "whole"] as const;

export type ChangeVerb = (typeof ON_A_CHANGE)[number];

/** What a person was shown of a change. */
export interface Shown {
  revision: number;
  /** The hash of that revision's lines. The first release's buttons have none. */
  lines?: string | undefined;
}

/** Cards outlive releases, so a payload that was ever sent must keep its meaning. */
export type Payload = ChangePayload | { verb: (typeof ELSEWHERE)[number]; subject: string };
export type ChangePayload = { verb: ChangeVerb; id: string; page: number } & Shown;

/** `page` is a page of the diff, or whatever other number the verb needs. */
export function changePayload(verb: ChangeVerb, change: Change, page?: number): string {
  return [verb, change.id, `${change.revision}.${linesHashOf(change)}`, ...(page === undefined ? [] : [page])].join(
    ":",
  );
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
  const [, word, id, revision, lines, page] =
    /^([a-z]+):(\d{8}-[\da-f]{6}):(\d{1,9})(?:\.([\da-f]{0,12}))?(?::(\d{1,9}))?$/.exec(payload) ?? [];
  const onChange = ON_A_CHANGE.find((verb) => verb === word);
  if (onChange && id) return { verb: onChange, id, revision: Number(revision), lines, page: Number(page ?? 0) };
  const [, other, subject] = /^([a-z]+):([a-z\d]{1,32})$/.exec(payload) ?? [];
  const elsewhere = ELSEWHERE.find((verb) => verb === other);
  return elsewhere && subject ? { verb: elsewhere, subject } : undefined;
}

/**
 * The lines that a button stands for. One without a hash was posted under schema 1, so it can only mean a first
 * revision or one that schema 1 made: any other of that number came after a restore from backup, and has other lines.
 */
export function shownBy({ revision, lines }: Shown, change: Change): { revision: number; lines: string } {
  const isKnown = revision === 1 || change.revisions[revision - 1]?.isFromSchema1;
  return { revision, lines: lines ?? (isKnown ? linesHashOf(change) : "unknown") };
}

export function isCurrent(shown: Shown, change: Change): boolean {
  return shown.revision === change.revision && shownBy(shown, change).lines === linesHashOf(change);
}

/** Up to nine digits that stand for a text, and are never 0. */
export function numberFor(text: string): number {
  return (Number.parseInt(hashOf(text).slice(0, 12), 16) % 999_999_999) + 1;
}
