import { fold } from "./fold.js";
import type { Term } from "./rule.js";

interface Entry {
  word: string;
  needsBoundary: boolean;
  term: Term;
  slot: number;
}

const FILTER_SIZE = 1 << 18;
const IS_PREFIX = 1;
const IS_WORD = 2;

/** Latin, Greek and Cyrillic. Other scripts join words or their particles, so a word may start anywhere in them. */
function isLetter(code: number): boolean {
  return (code >= 0x61 && code <= 0x7a) || (code >= 0x30 && code <= 0x39) || (code >= 0xdf && code < 0x530);
}

const extend = (hash: number, code: number) => (Math.imul(hash, 0x2f0b4c47) + code) & 0x3fffffff;

/** Finds the words of all rules in one pass, so that a rule costs nothing until its words turn up. */
export class WordIndex {
  readonly #filter = new Uint8Array(FILTER_SIZE);
  readonly #entries = new Map<number, Entry[]>();
  readonly #terms: Term[];

  constructor(terms: Iterable<Term>) {
    this.#terms = [...new Set(terms)];
    const lists = fold(this.#terms.map((term) => `.${term.words.replace(/\n */g, " ")}.`).join("\n")).text.split("\n");
    this.#terms.forEach((term, slot) => {
      for (const word of (lists[slot] as string).slice(1, -1).split(", ")) this.#add(word, term, slot);
    });
  }

  #add(spelling: string, term: Term, slot: number): void {
    const isStem = spelling.endsWith("*");
    const word = isStem ? spelling.slice(0, -1) : spelling;
    const filter = this.#filter;
    let hash = 0;
    for (let at = 0; at < word.length; at++) {
      hash = extend(hash, word.charCodeAt(at));
      filter[hash % FILTER_SIZE] = (filter[hash % FILTER_SIZE] as number) | IS_PREFIX;
    }
    filter[hash % FILTER_SIZE] = IS_PREFIX | IS_WORD;
    const entry = { word, needsBoundary: !isStem && isLetter(word.charCodeAt(word.length - 1)), term, slot };
    const known = this.#entries.get(hash);
    if (known) known.push(entry);
    else this.#entries.set(hash, [entry]);
  }

  /** For each term that occurs, the start and the end of each occurrence, in one flat list. */
  search(text: string): Map<Term, number[]> {
    const filter = this.#filter;
    const slots: (number[] | undefined)[] = new Array(this.#terms.length);
    const found = new Map<Term, number[]>();
    let inWord = false;
    for (let start = 0; start < text.length; start++) {
      const letter = isLetter(text.charCodeAt(start));
      if (letter && inWord) continue;
      inWord = letter;
      let hash = 0;
      for (let end = start; end < text.length; ) {
        hash = extend(hash, text.charCodeAt(end++));
        const flags = filter[hash % FILTER_SIZE];
        if (flags === 0) break;
        const entries = flags === IS_PREFIX ? undefined : this.#entries.get(hash);
        if (!entries) continue;
        const continues = end < text.length && isLetter(text.charCodeAt(end));
        for (const { word, needsBoundary, term, slot } of entries) {
          if ((continues && needsBoundary) || word.length !== end - start || !text.startsWith(word, start)) continue;
          const places = slots[slot];
          if (places) places.push(start, end);
          else {
            slots[slot] = [start, end];
            found.set(term, slots[slot]);
          }
        }
      }
    }
    return found;
  }
}
