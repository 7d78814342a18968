import { type Folded, fold } from "./fold.js";
import type { Term } from "./rule.js";

interface Entry {
  word: string;
  needsBoundary: boolean;
  terms: Term[];
  /** Its places in the text that is being searched. */
  starts: number[] | undefined;
}

/** Where one word stands. */
export interface Occurrences {
  length: number;
  starts: number[];
}

const FILTER_MASK = (1 << 18) - 1;
const IS_PREFIX = 1;
const IS_WORD = 2;
const IS_STEM = 4;

/** Latin, Greek and Cyrillic. Other scripts join words or their particles, so a word may start anywhere in them. */
function isLetter(code: number): boolean {
  return (code >= 0x61 && code <= 0x7a) || (code >= 0x30 && code <= 0x39) || (code >= 0xdf && code < 0x530);
}

const extend = (hash: number, code: number) => (Math.imul(hash, 0x2f0b4c47) + code) & 0x3fffffff;

function standsAt(word: string, codes: Uint16Array, start: number): boolean {
  for (let at = 0; at < word.length; at++) if (word.charCodeAt(at) !== codes[start + at]) return false;
  return true;
}

function byTerm(seen: readonly Entry[]): Map<Term, Occurrences[]> {
  const found = new Map<Term, Occurrences[]>();
  for (const entry of seen) {
    const occurrences = { length: entry.word.length, starts: entry.starts ?? [] };
    entry.starts = undefined;
    for (const term of entry.terms) {
      const words = found.get(term);
      if (words) words.push(occurrences);
      else found.set(term, [occurrences]);
    }
  }
  return found;
}

/** Finds the words of all rules in one pass, so that a rule costs nothing until its words turn up. */
export class WordIndex {
  readonly #filter = new Uint8Array(FILTER_MASK + 1);
  readonly #entries = new Map<number, Entry[]>();

  constructor(terms: Iterable<Term>) {
    const distinct = [...new Set(terms)];
    const lists = fold(distinct.map((term) => `.${term.words.replace(/\n */g, " ")}.`).join("\n")).text.split("\n");
    distinct.forEach((term, at) => {
      for (const word of new Set((lists[at] as string).slice(1, -1).split(", "))) this.#add(word, term);
    });
  }

  #add(spelling: string, term: Term): void {
    const isStem = spelling.endsWith("*");
    const word = isStem ? spelling.slice(0, -1) : spelling;
    const needsBoundary = !isStem && isLetter(word.charCodeAt(word.length - 1));
    const filter = this.#filter;
    let hash = 0;
    for (let at = 0; at < word.length; at++) {
      hash = extend(hash, word.charCodeAt(at));
      filter[hash & FILTER_MASK] = (filter[hash & FILTER_MASK] as number) | IS_PREFIX;
    }
    filter[hash & FILTER_MASK] = (filter[hash & FILTER_MASK] as number) | (needsBoundary ? IS_WORD : IS_STEM);
    const entries = this.#entries.get(hash) ?? [];
    const known = entries.find((entry) => entry.word === word && entry.needsBoundary === needsBoundary);
    if (known) known.terms.push(term);
    else this.#entries.set(hash, [...entries, { word, needsBoundary, terms: [term], starts: undefined }]);
  }

  /** For each term, those of its words that occur. */
  search({ codes }: Folded): Map<Term, Occurrences[]> {
    const filter = this.#filter;
    const length = codes.length;
    const seen: Entry[] = [];
    let inWord = false;
    for (let start = 0; start < length; start++) {
      const letter = isLetter(codes[start] as number);
      if (letter && inWord) continue;
      inWord = letter;
      let hash = 0;
      for (let end = start; end < length; ) {
        hash = extend(hash, codes[end++] as number);
        const flags = filter[hash & FILTER_MASK] as number;
        if (flags === 0) break;
        if (flags === IS_PREFIX) continue;
        const continues = end < length && isLetter(codes[end] as number);
        const entries = continues && (flags & IS_STEM) === 0 ? undefined : this.#entries.get(hash);
        if (!entries) continue;
        for (const entry of entries) {
          const { word, needsBoundary, starts } = entry;
          if ((continues && needsBoundary) || word.length !== end - start || !standsAt(word, codes, start)) continue;
          if (starts) starts.push(start);
          else {
            entry.starts = [start];
            seen.push(entry);
          }
        }
      }
    }
    return byTerm(seen);
  }
}
