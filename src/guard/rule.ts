import type { Finding } from "./finding.js";
import type { Folded } from "./fold.js";

/**
 * Literal words, separated by a comma and white space, and what must stand right after and right before one. A word ending in `*` is a
 * stem. The expressions see folded text (fold.ts) and must be bounded: distance belongs in a pattern, where it is free.
 */
export interface Term {
  words: string;
  after?: RegExp;
  before?: RegExp;
}

/** One idea, such as "downloads something", in all its spellings. */
export type Cue = readonly Term[];

export interface Pattern {
  cues: readonly Cue[];
  ordered: boolean;
  scope: "line" | "sentence" | "file";
  /** The most characters from a cue to the next one or, without order, from the first cue to each other one. */
  within: number;
  /** It is not looked for in an instruction file or a memory, where such words are the file's whole purpose. */
  onlyInSkills?: boolean;
  /** What distance cannot say. Gets the cues' places in the order of `cues`, and must read a bounded stretch. */
  confirm?: (folded: Folded, places: readonly TextSpan[]) => boolean;
}

export interface TextSpan {
  start: number;
  end: number;
}

export interface Rule {
  id: string;
  severity: Finding["severity"];
  reason: string;
  patterns?: readonly Pattern[];
  /** For what folding would erase: sees the text as written, and gives spans in order. */
  find?: (text: string) => TextSpan[];
  matches: readonly string[];
  ignores: readonly string[];
}

type Spelling = string | Term | Cue;

export function cue(...spellings: Spelling[]): Cue {
  return spellings.flatMap((spelling) => (typeof spelling === "string" ? { words: spelling } : spelling));
}

function pattern(ordered: boolean, scope: Pattern["scope"]) {
  return (within: number, ...cues: Spelling[]): Pattern => ({
    cues: cues.map((spelling) => (Array.isArray(spelling) ? spelling : cue(spelling))),
    ordered,
    scope,
    within,
  });
}

/** In this order, on one line. */
export const command = pattern(true, "line");
/** In any order, on one line. */
export const line = pattern(false, "line");
/** In this order, in one sentence. */
export const phrase = pattern(true, "sentence");
/** In any order, in one sentence. */
export const sentence = pattern(false, "sentence");
/** In this order, over any number of lines. */
export const steps = pattern(true, "file");
/** In any order, over any number of lines. */
export const nearby = pattern(false, "file");

/** An expression made of others: expression`${START}${FLAGS}`. */
export function expression(text: TemplateStringsArray, ...parts: RegExp[]): RegExp {
  return new RegExp(String.raw(text, ...parts.map((part) => `(?:${part.source})`)));
}

export function anywhere(...spellings: Spelling[]): Pattern {
  return command(0, cue(...spellings));
}
