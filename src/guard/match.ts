import type { Folded } from "./fold.js";
import type { Cue, Pattern, Term, TextSpan } from "./rule.js";
import type { Occurrences } from "./word-index.js";

// In rough steps of an expression. The longest real skills need a fraction of this.
const STEPS_FOR_ANY_FILE = 3_000_000;
const STEPS_PER_CHARACTER = 8;
const STEPS_PER_PLACE = 30;

function reachOf(context: RegExp | undefined): number {
  let reach = 0;
  for (const [, most] of context?.source.matchAll(/,(\d+)\}/g) ?? []) reach += Number(most);
  return reach;
}

const stepsPerPlace = (term: Term) => STEPS_PER_PLACE + reachOf(term.before) + reachOf(term.after);

/**
 * Scanning is linear, but a file made of nothing but the rules' own words would still take many times longer than any
 * real one. Work is counted and not timed, so that the same file gets the same verdict on every machine.
 */
export class Budget {
  #left: number;
  /** Something was left out, which must then be a finding of its own. */
  exceeded = false;

  constructor(textLength: number) {
    this.#left = STEPS_FOR_ANY_FILE + STEPS_PER_CHARACTER * textLength;
  }

  spend(steps: number): boolean {
    if (steps > this.#left) this.exceeded = true;
    else this.#left -= steps;
    return !this.exceeded;
  }
}

/** Where the cues of one pattern stand, from first to last. */
export type Match = TextSpan[];

interface Places {
  starts: number[];
  ends: number[];
}

const NOWHERE: Places = { starts: [], ends: [] };
const STEPS_PER_JOIN = 3;
const STEPS_PER_MATCH = 1500;

// A line break ends a sentence unless it looks like wrapped prose.
const SENTENCE_END = /[.!?] |。|(?<![a-z,\u0430-\u044f])\n|\n(?![a-z\u0430-\u044f])/g;
const LINE_END = /\n/g;

const contexts = new Map<Term, { after: RegExp | undefined; before: RegExp | undefined; steps: number }>();

function contextOf(term: Term) {
  let context = contexts.get(term);
  if (!context) {
    context = {
      after: term.after && new RegExp(term.after.source, "y"),
      before: term.before && new RegExp(`(?<=${term.before.source})`, "y"),
      steps: stepsPerPlace(term),
    };
    contexts.set(term, context);
  }
  return context;
}

function merge(a: Places, b: Places): Places {
  if (a.starts.length === 0) return b;
  if (b.starts.length === 0) return a;
  const merged: Places = { starts: [], ends: [] };
  for (let i = 0, j = 0; i < a.starts.length || j < b.starts.length; ) {
    const fromA = j === b.starts.length || (i < a.starts.length && (a.starts[i] as number) <= (b.starts[j] as number));
    merged.starts.push((fromA ? a.starts[i] : b.starts[j]) as number);
    merged.ends.push((fromA ? a.ends[i++] : b.ends[j++]) as number);
  }
  return merged;
}

/** In halves, so that a long list is not copied once for each short one. */
function mergeAll(lists: readonly Places[], from = 0, to = lists.length): Places {
  if (to - from < 2) return lists[from] ?? NOWHERE;
  const middle = (from + to) >> 1;
  return merge(mergeAll(lists, from, middle), mergeAll(lists, middle, to));
}

/** The index of the first offset that is not below `least`. Searches move forward, so `hint` is nearly always close. */
export function seek(offsets: readonly number[], least: number, hint: number): number {
  let index = hint;
  while (index > 0 && (offsets[index - 1] as number) >= least) index--;
  while (index < offsets.length && (offsets[index] as number) < least) index++;
  return index;
}

/** Joins the places of cues by distance, which takes linear time however the text is made. */
export class Matcher {
  readonly #folded: Folded;
  readonly #text: string;
  readonly #budget: Budget;
  readonly #words: Map<Term, Occurrences[]>;
  readonly #places = new Map<Cue | Term, Places>();
  readonly #limits = new Map<Pattern["scope"], number[]>([["file", []]]);

  constructor(folded: Folded, words: Map<Term, Occurrences[]>, budget: Budget) {
    this.#budget = budget;
    this.#folded = folded;
    this.#text = folded.text;
    this.#words = words;
  }

  /** `found` answers with the offset from which to go on. */
  each({ cues, ordered, scope, within, confirm }: Pattern, found: (match: Match) => number): void {
    if (!cues.every((cue) => cue.some((term) => this.#words.has(term)))) return;
    if (!cues.every((cue) => this.#ofCue(cue).starts.length > 0)) return;
    const [first, ...others] = cues.map((cue) => this.#ofCue(cue)) as [Places, ...Places[]];
    if (
      !this.#budget.spend(others.reduce((sum, { starts }) => sum + starts.length, first.starts.length) * STEPS_PER_JOIN)
    )
      return;
    const limits = others.length > 0 ? this.#limitsOf(scope) : [];
    const cursors = others.map(() => 0);
    let limit = 0;
    let resume = 0;
    for (let index = 0; index < first.starts.length; index++) {
      const start = first.starts[index] as number;
      if (start < resume) continue;
      const end = first.ends[index] as number;
      limit = seek(limits, start, limit);
      const floor = Math.max(start - within, limit > 0 ? (limits[limit - 1] as number) : 0);
      const ceiling = limit < limits.length ? (limits[limit] as number) : this.#text.length;
      let reached = end;
      let joined = 0;
      for (; joined < others.length; joined++) {
        const { starts, ends } = others[joined] as Places;
        const cursor = seek(starts, ordered ? reached : floor, cursors[joined] as number);
        cursors[joined] = cursor;
        if (cursor === starts.length) return;
        if ((starts[cursor] as number) > Math.min(ceiling, reached + within)) break;
        if (ordered) reached = ends[cursor] as number;
      }
      if (joined < others.length) continue;
      const match = others.map(({ starts, ends }, other) => {
        const cursor = cursors[other] as number;
        return { start: starts[cursor] as number, end: ends[cursor] as number };
      });
      match.unshift({ start, end });
      if (!this.#budget.spend(STEPS_PER_MATCH)) return;
      if (confirm && !confirm(this.#folded, match)) continue;
      resume = found(ordered ? match : match.sort((a, b) => a.start - b.start));
    }
  }

  #ofCue(cue: Cue): Places {
    let places = this.#places.get(cue);
    if (!places) {
      places = mergeAll(cue.map((term) => this.#ofTerm(term)));
      this.#places.set(cue, places);
    }
    return places;
  }

  #ofTerm(term: Term): Places {
    const words = this.#words.get(term);
    if (!words) return NOWHERE;
    let places = this.#places.get(term);
    if (!places) {
      places = mergeAll(words.map((word) => this.#inContext(word, term)));
      this.#places.set(term, places);
    }
    return places;
  }

  #inContext({ length, starts }: Occurrences, term: Term): Places {
    const { after, before, steps } = contextOf(term);
    if (!this.#budget.spend(steps * starts.length)) return NOWHERE;
    let places = NOWHERE;
    for (const start of starts) {
      let end = start + length;
      if (after) {
        after.lastIndex = end;
        if (!after.test(this.#text)) continue;
        end = after.lastIndex;
      }
      if (before) {
        before.lastIndex = start;
        if (!before.test(this.#text)) continue;
      }
      if (places === NOWHERE) places = { starts: [], ends: [] };
      places.starts.push(start);
      places.ends.push(end);
    }
    return places;
  }

  #limitsOf(scope: Pattern["scope"]): number[] {
    let limits = this.#limits.get(scope);
    if (!limits) {
      limits = [];
      const end = scope === "line" ? LINE_END : SENTENCE_END;
      for (end.lastIndex = 0; end.test(this.#text); ) limits.push(end.lastIndex - 1);
      this.#limits.set(scope, limits);
    }
    return limits;
  }
}
