import type { ExcerptKind } from "../../base/preview.js";
import type { FileDiff } from "../diff.js";
import { movesThatMatter } from "./moves.js";
import { LONGEST_MASKED, SHORT_LINE } from "./narrow.js";
import { pairUp, termsOf, withoutListMark } from "./pairing.js";
import { type Passage, type Passages, passagesOf } from "./passages.js";
import {
  type Difference,
  sentencesOf,
  WEIGHTS,
  weighAddition,
  weighChange,
  weighRemoval,
  withCapability,
} from "./weigh.js";

export interface Ranking {
  /** The most important first. */
  differences: Difference[];
  /** How many changed lines there are of each kind. */
  totals: Partial<Record<ExcerptKind, number>>;
  sides: Passages["sides"];
}

// What a difference loses each time that the number of its kind, or of its hunk, ahead of it doubles.
const SAME_KIND = 3;
const SAME_HUNK = 4;
const REPEAT = 30;
/** After this many differences come the best changed value, the description and the best lines of a few scripts. */
const BEFORE_RESERVED = 4;
/** Further lines of one list of hooks or one plugin file give way to what else the change does. */
const LINES_OF_A_CAPABILITY = 6;
const RESERVED_SCRIPTS = 3;
const RESERVED_SCRIPT_LINES = 2;

// The title and the preview are made from the same diffs.
const rankings = new WeakMap<readonly FileDiff[], Ranking>();

export function rankingOf(diffs: readonly FileDiff[]): Ranking {
  const ranking = rankings.get(diffs) ?? rank(diffs);
  rankings.set(diffs, ranking);
  return ranking;
}

/** How many of the diff's changed lines a difference stands for. */
export function linesIn({ old, current }: Pick<Difference, "old" | "current">): number {
  const count = (passage?: Passage) => (passage && passage.hunk >= 0 ? passage.to - passage.from : 0);
  return count(old) + count(current);
}

function rank(diffs: readonly FileDiff[]): Ranking {
  const passages = passagesOf(diffs);
  const { kept, changed, removed, added } = pairUp(passages);
  const sentences = (passage: Passage) => sentencesOf(withoutListMark(passage).slice(0, LONGEST_MASKED));
  // A sentence that went into a new line, as when a paragraph becomes a list, is not lost.
  const addedSentences = new Set(removed.length + changed.length > 0 ? added.flatMap(sentences) : []);
  const survives = (sentence: string) => addedSentences.has(sentence);
  const [removedBeside, addedBeside] = [hunkSizes(removed), hunkSizes(added)];
  const differences = [
    ...changed.map((pair) => weighChange(pair, survives)),
    ...removed.map((passage) => weighRemoval(passage, removedBeside(passage), survives)),
    ...added.map((passage) => weighAddition(passage, addedBeside(passage))),
    ...movesThatMatter(passages, kept, changed),
  ].map(withCapability);

  const totals: Ranking["totals"] = {};
  let unread = diffs.reduce((sum, diff) => sum + diff.added + diff.removed, 0);
  const count = (kind: ExcerptKind, lines: number) => {
    if (lines > 0) totals[kind] = (totals[kind] ?? 0) + lines;
    unread -= lines;
  };
  for (const difference of differences) count(difference.kind, linesIn(difference));
  const weighed = new Set(differences.map(({ old }) => old));
  for (const pair of kept) if (!weighed.has(pair.old)) count("layout", linesIn(pair));
  count("layout", passages.blankLines);
  count("removal", passages.fences.removed);
  count("addition", passages.fences.added);
  for (const diff of diffs) if (diff.status === "removed") count("removedFile", diff.removed);
  count("unread", unread);
  return { differences: withReserved(varied(differences)), totals, sides: passages.sides };
}

const hunkKey = ({ side, hunk }: Passage) => `${hunk} ${side.diff.path}`;

/** Each call counts its key once more, and gives how often it was counted before. */
function counter(): (key: string) => number {
  const counts = new Map<string, number>();
  return (key) => {
    const count = counts.get(key) ?? 0;
    counts.set(key, count + 1);
    return count;
  };
}

function hunkSizes(passages: readonly Passage[]): (passage: Passage) => number {
  const count = counter();
  const sizes = new Map(passages.map(hunkKey).map((key) => [key, count(key) + 1]));
  return (passage) => sizes.get(hunkKey(passage)) ?? 1;
}

/** Thirty lines of one rewritten section must not crowd out the one changed address elsewhere. */
function varied(differences: Difference[]): Difference[] {
  const byWeight = (a: Difference, b: Difference) => b.weight - a.weight;
  const [ofKind, ofHunk, ofGist, ofCommand, ofCapability] = [counter(), counter(), counter(), counter(), counter()];
  for (const difference of differences.sort(byWeight)) {
    const { kind, gist, command, weight, old, current } = difference;
    const passage = current ?? old;
    // Plain text stays in its order, since it is read as a whole.
    if (!passage || weight < WEIGHTS.rewording) continue;
    if (kind === "capability") {
      const { label, subjects } = current?.capability ?? old?.capability ?? {};
      if (ofCapability(`${label} ${subjects?.[0]}`) >= LINES_OF_A_CAPABILITY) difference.weight = WEIGHTS.value;
    } else if (command && ofCommand(command) > 0) {
      difference.weight = WEIGHTS.trivial;
    } else if (gist && ofGist(gist) > 0) {
      difference.weight = command ? WEIGHTS.addition + 1 : Math.max(WEIGHTS.trivial, weight - REPEAT);
    } else {
      const crowding = SAME_KIND * Math.log2(1 + ofKind(kind)) + SAME_HUNK * Math.log2(1 + ofHunk(hunkKey(passage)));
      const isPlain = kind === "rewording" || kind === "addition";
      difference.weight = Math.max(isPlain ? WEIGHTS.addition + 1 : WEIGHTS.rewording, weight - crowding);
    }
  }
  return differences.sort(byWeight);
}

/** However many safeguards a change removes, its card also shows the other things that it does. */
function withReserved(sorted: readonly Difference[]): Difference[] {
  const [ofKind, ofScript] = [counter(), counter()];
  const scripts = new Set<string>();
  const reserved = sorted.filter(({ kind, old, current }) => {
    const passage = current ?? old;
    if (passage?.role !== "script") return (kind === "value" || kind === "description") && ofKind(kind) === 0;
    const { path } = passage.side.diff;
    if (scripts.size < RESERVED_SCRIPTS) scripts.add(path);
    return scripts.has(path) && ofScript(path) < RESERVED_SCRIPT_LINES;
  });
  const capabilities = sorted.filter(({ weight }) => weight >= WEIGHTS.capability);
  return [
    ...new Set([...capabilities, ...sorted.slice(0, capabilities.length + BEFORE_RESERVED), ...reserved, ...sorted]),
  ];
}

const ENDS_SENTENCE = /\p{Sentence_Terminal}[*_)"”]*$/u;
const FEW_WORDS = 4;
// An instruction is a sentence, where a table's row or a line of sample code is not.
const SENTENCE = 30;
const REWRITE = 15;
/** What a difference loses each time that the number of its like in its hunk doubles. */
const CROWDING = 4;

/**
 * The safeguards that are left, and the differences that are short enough to read at a glance, those that stand out most first. No list of words knows
 * every way to take a safeguard out, but such an edit is small, and seldom one of many like it in its place.
 */
export function smallEdits(all: readonly Difference[], shown: ReadonlySet<Difference>): Difference[] {
  const crowds = new Map<string, number>();
  for (const key of all.map(crowdOf)) crowds.set(key, (crowds.get(key) ?? 0) + 1);
  const gists = new Set([...shown].map(({ gist }) => gist));
  const scored = all.flatMap((difference) => {
    const { old, current, kind, weight, gist, isMove } = difference;
    const passages = [old, current].filter((passage) => passage !== undefined);
    if (shown.has(difference) || weight <= WEIGHTS.trivial) return [];
    if (kind !== "safeguard" && !passages.every(isShort)) return [];
    if (gist && gists.has(gist)) return [];
    gists.add(gist);
    const isSentence = passages.some(({ role, text }) => role === "prose" && ENDS_SENTENCE.test(text));
    const isPrecise = isMove || (old && current && wordsChanged(old, current) <= FEW_WORDS);
    const crowd = isPrecise ? 1 : (crowds.get(crowdOf(difference)) ?? 1);
    const isRewrite = old && current && !isPrecise;
    const score = weight + (isSentence ? SENTENCE : 0) - (isRewrite ? REWRITE : 0) - CROWDING * Math.log2(crowd);
    return score >= WEIGHTS.newCommand ? [{ difference, score }] : [];
  });
  return scored.sort((a, b) => b.score - a.score).map(({ difference }) => difference);
}

function isShort({ role, text, side }: Passage): boolean {
  return role !== "heading" && side.diff.status === "modified" && text.length <= SHORT_LINE;
}

/** The same for the removals, the additions or the changed lines of one hunk. */
function crowdOf({ old, current }: Difference): string {
  const passage = current ?? old;
  return `${Boolean(old)} ${Boolean(current)} ${passage?.hunk} ${passage?.side.diff.path}`;
}

function wordsChanged(old: Passage, current: Passage): number {
  const [was, is] = [new Set(termsOf(old.text)), new Set(termsOf(current.text))];
  const shared = [...was].filter((term) => is.has(term)).length;
  return Math.max(was.size, is.size) - shared;
}
