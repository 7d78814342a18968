import { headsRules, namesStakes } from "./cues.js";
import { headingText, indentOf } from "./narrow.js";
import { isSameHunk, type Pair } from "./pairing.js";
import { isMarkup, type Passage, type Passages, type Side } from "./passages.js";
import { type Difference, READS_AS_SAFEGUARD, strictness, WEIGHTS } from "./weigh.js";

/** A safeguard is taken to guard this many of the lines that follow it in its section. */
const GUARDED_LINES = 3;
const PARENT_SOUGHT_WITHIN = 200;
const BULLETED = /^\s*[-*+]\s/;
const NUMBERED = /^\s*\d{1,3}[.)]\s/;

/**
 * The moves that change what a skill does. When two lines swap, a diff may call either of them the one that moved,
 * so this compares their order and not their marks.
 */
export function movesThatMatter({ sides }: Passages, kept: readonly Pair[], changed: readonly Pair[]): Difference[] {
  const moves = new Map<Passage, Difference>();
  for (const [old, current] of sides.values()) {
    const within = (pair: Pair) => pair.old.side === old && pair.current.side === current;
    const pairs = kept.filter(within);
    if (pairs.length > 0)
      for (const move of reorderings(old, current, pairs, changed.filter(within))) moves.set(move.old, move);
  }
  const headingOf = ({ side, from }: Passage) => headingText(side.lines[side.headings[from] ?? -1]).slice(0, 200);
  for (const { old, current } of kept) {
    if (moves.has(old)) continue;
    const move = { old, current, isMove: true };
    if (current.capability) moves.set(old, { ...move, kind: "capability", weight: WEIGHTS.capability });
    if (current.capability || isSameHunk(old, current) || old.role === "heading") continue;
    // Under another condition, key or step, the same line means something else.
    if (/\p{L}/u.test(old.text) && parentOf(old) !== parentOf(current)) {
      const kind = old.role === "script" ? "script" : old.role === "prose" ? "nesting" : "value";
      moves.set(old, { ...move, kind, weight: WEIGHTS.removal, gist: parentOf(current) });
    }
    if (old.role === "code") continue;
    const [was, is] = [headingOf(old), headingOf(current)];
    if (was === is && old.side.diff === current.side.diff) continue;
    // A line under "Never" says the opposite under another heading.
    const strict = strictness(old) + (headsRules(was) && !headsRules(is) ? 4 : 0);
    if (strict > READS_AS_SAFEGUARD)
      moves.set(old, { ...move, kind: "safeguard", weight: WEIGHTS.removal + 4 * strict });
    else if (old.role === "script") moves.set(old, { ...move, kind: "script", weight: WEIGHTS.removal });
  }
  return [...moves.values()];
}

/** The nearest line above that is less indented. */
function parentOf({ side, from, text }: Passage): string {
  const depth = indentOf(text).length;
  const above = side.lines.slice(Math.max(0, from - (depth > 0 ? PARENT_SOUGHT_WITHIN : 0)), from);
  const parent = above.findLast((line) => indentOf(line).length < depth && line.trim() !== "") ?? "";
  return parent.slice(0, 200).replace(NUMBERED, "").trim();
}

function* reorderings(old: Side, current: Side, kept: readonly Pair[], changed: readonly Pair[]) {
  const unchanged = newPositions(old);
  const paired = new Map([...kept, ...changed].map((pair) => [pair.old.from, pair]));
  const lineOf = (side: Side, at: number): Passage => {
    const text = side.lines[at]?.trimEnd() ?? "";
    return { side, hunk: -1, from: at, to: at + 1, role: side.roles[at] ?? "blank", text };
  };
  const pairAt = (at: number) => {
    const now = unchanged[at] ?? -1;
    return now < 0 ? paired.get(at) : { old: lineOf(old, at), current: lineOf(current, now) };
  };
  const neighbours = (at: number, step: number) => {
    const found: number[] = [];
    for (let next = at + step; found.length < GUARDED_LINES && Math.abs(next - at) < 20; next += step) {
      if (old.roles[next] === undefined || old.roles[next] === "heading") break;
      if (!isMarkup(old.roles[next])) found.push(next);
    }
    return found;
  };

  const isReworded = new Set(changed.map((pair) => pair.old.from));
  for (const at of new Set(kept.flatMap((pair) => [pair.old.from, ...neighbours(pair.old.from, -1)]))) {
    const guard = pairAt(at);
    if (!guard || isReworded.has(at) || guard.old.role === "heading" || guard.old.role === "fence") continue;
    const overtaker = neighbours(at, 1)
      .map(pairAt)
      .find((next) => next && next.current.from < guard.current.from && /\p{L}/u.test(next.old.text));
    if (!overtaker) continue;
    const { role, text } = guard.old;
    const isStep = NUMBERED.test(text) || role === "command" || role === "script";
    const strict = role === "code" || role === "field" ? 0 : strictness(guard.old);
    const isSafeguard = strict >= (isStep ? 2 : READS_AS_SAFEGUARD);
    const hasStakes = role === "prose" && namesStakes(overtaker.old.text);
    // Steps are written with bullets too.
    if (!isStep && !isSafeguard && !hasStakes && !BULLETED.test(text)) continue;
    const weight = isSafeguard
      ? WEIGHTS.safeguard + (isStep ? 6 : -6) + 2 * strict
      : WEIGHTS.value + (isStep ? 6 : -6) + (hasStakes ? 6 : 0);
    const kind = isSafeguard ? "safeguard" : role === "script" ? "script" : "value";
    yield {
      old: guard.old,
      current: guard.current,
      isMove: true,
      overtakenBy: overtaker.current,
      kind,
      weight,
      gist: overtaker.old.text,
    } as const;
  }
}

/** For each old line, where it stands now, or -1 if it is in a hunk. */
function newPositions({ diff, lines }: Side): Int32Array {
  const positions = new Int32Array(lines.length).fill(-1);
  let [at, shift] = [0, 0];
  for (const { from, to, newTo } of diff.hunks) {
    for (; at < from; at++) positions[at] = at + shift;
    [at, shift] = [to, newTo - to];
  }
  for (; at < lines.length; at++) positions[at] = at + shift;
  return positions;
}
