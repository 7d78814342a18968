import { indentOf, LONGEST_MASKED, UNSPACED } from "./narrow.js";
import { isCode, isFrontmatter, type Passage, type Passages, unlessWrapped } from "./passages.js";

export interface Pair {
  old: Passage;
  current: Passage;
  /** From 0 to 1: the share of words that the two have in common. */
  likeness: number;
}

export interface Pairing {
  /** The same words on both sides: moved, renumbered or re-wrapped. */
  kept: Pair[];
  changed: Pair[];
  removed: Passage[];
  added: Passage[];
}

export const LIKE_IN_PLACE = 0.4;
const LIKE_ELSEWHERE = 0.65;
const COMMON_WORD = 20;
const CANDIDATES = 4;
const LONGEST_COMPARED = 2000;

const TERM = new RegExp(String.raw`[${UNSPACED}]|(?:(?![${UNSPACED}])[\p{L}\p{N}\p{M}])+`, "gu");
const SPACING = /\s{2,}|\t/g;
const BREAK_IN_UNSPACED =
  / (?:(?=[\u0e00-\u0e7f\u3000-\u9fff\uff00-\uffef])|(?<=[\u0e00-\u0e7f\u3000-\u9fff\uff00-\uffef] ))/g;
const LABEL = /^(?:\|[^|]{3,60}\||[^:：]{3,60}(?:：|:[ *]))/;
const LIST_MARK = /^\s*(?:#{1,6}\s+)?(?:[-*+]\s+|\d{1,3}[.)]\s+)?/;

/** Its words in lower case, without punctuation and markup. */
export function termsOf(text: string): string[] {
  const lower = text.slice(0, LONGEST_COMPARED).toLowerCase();
  return lower.match(/[^ -~]/.test(lower) ? TERM : /[a-z\d]+/g) ?? [];
}

/** Without a bullet or a step's number, which changes whenever a step is put before it. */
export function withoutListMark({ role, text }: Pick<Passage, "role" | "text">): string {
  return role === "prose" || role === "heading" ? text.replace(LIST_MARK, "") : text;
}

/** Finds what became of each removed passage. */
export function pairUp(passages: Passages): Pairing {
  const pairing: Pairing = { kept: [], changed: [], removed: passages.removed, added: passages.added };
  pairEqual(pairing);
  pairing.removed = pairing.removed.flatMap(unlessWrapped);
  pairing.added = pairing.added.flatMap(unlessWrapped);
  pairEqual(pairing);
  pairAlike(pairing);
  return pairing;
}

export function isSameHunk(a: Passage, b: Passage): boolean {
  return a.hunk === b.hunk && a.side.diff === b.side.diff;
}

/**
 * Spacing is part of what code and YAML mean, and indentation says what an item of a list belongs to. Prose in a script
 * without spaces may be wrapped anywhere.
 */
function keyOf(passage: Passage): string {
  const { role, text, side, hunk, from, to, capability } = passage;
  if (capability) return `capability ${text}`;
  // A fence that moves turns code into prose, or prose into code.
  if (role === "fence") return `fence ${side.diff.path} ${hunk} ${text}`;
  if (isCode(role) || role === "grant" || role === "field" || text.length > LONGEST_MASKED) {
    const lines = side.lines.slice(from, to);
    // In a script even a carriage return counts. Elsewhere the end of a line counts only after a backslash.
    const exact = (line: string) =>
      role === "script"
        ? line.replace(/\n$/, "")
        : line.trimEnd() + (/\\[ \t]/.test(line.slice(line.trimEnd().length - 1)) ? " " : "");
    return `${role === "command" ? "code" : role} ${lines.map(exact).join("\n")}`;
  }
  const level = role === "heading" ? text.indexOf(" ") : role === "prose" ? indentOf(text) : "";
  return `${role} ${level}|${withoutListMark(passage).replace(SPACING, " ").replace(BREAK_IN_UNSPACED, "")}`;
}

function pairEqual(pairing: Pairing): void {
  if (pairing.removed.length === 0 || pairing.added.length === 0) return;
  const keys = new Map([...pairing.removed, ...pairing.added].map((passage) => [passage, keyOf(passage)]));
  const inPlace = (passage: Passage) => `${passage.side.diff.path}\n${passage.hunk}\n${keys.get(passage)}`;
  for (const key of [inPlace, (passage: Passage) => keys.get(passage) ?? ""]) {
    const waiting = new Map<string, Passage[]>();
    for (const passage of pairing.added.toReversed()) append(waiting, key(passage), passage);
    const pairs = pairing.removed.flatMap((old) => {
      const current = waiting.get(key(old))?.pop();
      return current ? [{ old, current, likeness: 1 }] : [];
    });
    take(pairing, pairing.kept, pairs);
  }
}

function pairAlike(pairing: Pairing): void {
  if (pairing.removed.length === 0 || pairing.added.length === 0) return;
  const termSet = (passage: Passage) => new Set(termsOf(withoutListMark(passage)));
  const added = pairing.added.map((passage) => ({ passage, terms: termSet(passage) }));
  const holders = new Map<string, typeof added>();
  for (const entry of added) for (const term of entry.terms) append(holders, term, entry);
  const byLine = new Map(added.map((entry) => [`${entry.passage.side.diff.path}:${entry.passage.from}`, entry]));

  const candidates = pairing.removed.flatMap((old) => {
    const terms = termSet(old);
    const { path, hunks } = old.side.diff;
    const { from = 0, to = 0, newFrom = 0, newTo = 0 } = hunks[old.hunk] ?? {};
    const opposite = byLine.get(`${path}:${newFrom + old.from - from}`);
    const hits = new Map<(typeof added)[number], number>(opposite && [[opposite, terms.size]]);
    for (const term of terms) {
      const entries = holders.get(term) ?? [];
      if (entries.length <= COMMON_WORD) for (const entry of entries) hits.set(entry, (hits.get(entry) ?? 0) + 1);
    }
    const promise = ([entry, count]: [(typeof added)[number], number]) => count / (terms.size + entry.terms.size + 1);
    const best = [...hits].sort((a, b) => promise(b) - promise(a)).slice(0, CANDIDATES);
    return best.flatMap(([{ passage: current, terms: others }]) => {
      if (old.role !== current.role && !(isCode(old.role) && isCode(current.role))) return [];
      const likeness = (2 * [...terms].filter((term) => others.has(term)).length) / (terms.size + others.size || 1);
      const isInPlace = isSameHunk(old, current);
      const isOneForOne = isInPlace && old.to - old.from === to - from && current.to - current.from === newTo - newFrom;
      const isSameField = isFrontmatter(old.role) && old.text.split(":", 1)[0] === current.text.split(":", 1)[0];
      const hasSameLabel = isInPlace && labelOf(old) !== undefined && labelOf(old) === labelOf(current);
      const isAlike =
        isOneForOne || isSameField || hasSameLabel || likeness >= (isInPlace ? LIKE_IN_PLACE : LIKE_ELSEWHERE);
      return isAlike ? [{ old, current, likeness, fit: likeness + (isInPlace ? 0.2 : 0) }] : [];
    });
  });
  take(
    pairing,
    pairing.changed,
    candidates.sort((a, b) => b.fit - a.fit),
  );
}

/** A table row's first cell, or the words before a colon. */
function labelOf(passage: Passage): string | undefined {
  return passage.role === "prose" ? LABEL.exec(withoutListMark(passage))?.[0] : undefined;
}

/** Of pairs that share a passage, the first is taken. */
function take(pairing: Pairing, into: Pair[], pairs: readonly Pair[]): void {
  const taken = new Set<Passage>();
  for (const pair of pairs) {
    if (taken.has(pair.old) || taken.has(pair.current)) continue;
    taken.add(pair.old).add(pair.current);
    into.push(pair);
  }
  pairing.removed = pairing.removed.filter((passage) => !taken.has(passage));
  pairing.added = pairing.added.filter((passage) => !taken.has(passage));
}

function append<Value>(lists: Map<string, Value[]>, key: string, value: Value): void {
  const list = lists.get(key);
  if (list) list.push(value);
  else lists.set(key, [value]);
}
