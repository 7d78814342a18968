import { isUtf8 } from "node:buffer";

/** Text as editors and shells save it: UTF-8, or UTF-16 with a BOM, as Windows PowerShell writes. */
export function decodeText(bytes: Buffer): string | undefined {
  const mark = bytes.length % 2 === 0 ? bytes.toString("hex", 0, 2) : "";
  if (mark === "fffe") return bytes.toString("utf16le", 2);
  if (mark === "feff") return Buffer.from(bytes).swap16().toString("utf16le", 2);
  return isUtf8(bytes) ? bytes.toString().replace(/^\uFEFF/, "") : undefined;
}

/** Each line keeps its end, so joining them gives the text back. */
export function splitLines(text: string): string[] {
  const lines: string[] = [];
  for (let start = 0; start < text.length; ) {
    const end = text.indexOf("\n", start) + 1 || text.length;
    lines.push(text.slice(start, end));
    start = end;
  }
  return lines;
}

/** From 0 to 1: the share of letter pairs that two short texts have in common. */
export function likeness(a: string, b: string): number {
  if (a.length < 2 || b.length < 2) return Number(a === b);
  const pairs = new Map<string, number>();
  for (let index = 1; index < a.length; index++) {
    const pair = a.slice(index - 1, index + 1);
    pairs.set(pair, (pairs.get(pair) ?? 0) + 1);
  }
  let shared = 0;
  for (let index = 1; index < b.length; index++) {
    const pair = b.slice(index - 1, index + 1);
    const left = pairs.get(pair) ?? 0;
    if (left > 0) shared++;
    pairs.set(pair, left - 1);
  }
  return (2 * shared) / (a.length + b.length - 2);
}

/** The choice that a mistyped word most likely meant. */
export function nearestSpelling(word: string, choices: Iterable<string>, atLeast = 0.4): string | undefined {
  // Sorting the letters makes a swapped pair cost nothing.
  const forms = (text: string) => [` ${text.toLowerCase()} `, [...text.toLowerCase()].sort().join("")] as const;
  const [typed, typedLetters] = forms(word.slice(0, 100));
  let best: { choice: string; score: number } | undefined;
  for (const choice of choices) {
    const [spelled, letters] = forms(choice);
    const score = (2 * likeness(typed, spelled) + likeness(typedLetters, letters)) / 3;
    if (score >= atLeast && score > (best?.score ?? -1)) best = { choice, score };
  }
  return best?.choice;
}

/**
 * As `nearestSpelling`, but never the opposite of what was meant. A command's opposite differs from it by a prefix, as
 * "unpin" and "disable" do, so a suggestion has to start as the word does, and be about as long.
 */
export function nearestCommand(word: string, commands: Iterable<string>): string | undefined {
  const near = nearestSpelling(word, commands);
  return near && near[0] === word[0]?.toLowerCase() && Math.abs(word.length - near.length) <= 1 ? near : undefined;
}

/** At most `limit` characters of it, with a mark where it is cut. An emoji is not cut in half. */
export function shortened(text: string, limit: number): string {
  return text.length > limit ? `${text.slice(0, limit).replace(/\p{Surrogate}$/u, "")}…` : text;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

const NAMES: Record<string, string> = {
  "\u00a0": "a no-break space",
  "\u202f": "a narrow no-break space",
  "\u3000": "a full-width space",
  "\u200b": "a zero-width space",
};
const ODD = String.raw`[\u00a0\u1680\u2000-\u200f\u202f\u205f\u2060\u3000\ufeff]`;
/** Beside a line's end or a piece of YAML's punctuation. Within a word it may be part of a folder's name. */
const MISPLACED = new RegExp(String.raw`(?<=^|[\s:,[{-])${ODD}|${ODD}(?=$|[\s:,\]}#])`);
const QUOTED_OR_COMMENT = /"(?:[^"\\]|\\.)*"|'[^']*'|(?<=^|[ \t])#.*/g;

/** Text that was copied from a web page or a chat holds characters that look like a space, and are none to YAML. */
export function findStraySpace(text: string): { line: number; problem: string } | undefined {
  for (const [index, line] of text.split("\n").entries()) {
    const match = MISPLACED.exec(line.replace(QUOTED_OR_COMMENT, (part) => "x".repeat(part.length)));
    if (!match) continue;
    const [character] = match;
    const code = `U+${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}`;
    const name = NAMES[character] ?? "an invisible character";
    return {
      line: index + 1,
      problem: `column ${match.index + 1} holds ${name} (${code}), which YAML does not take for a space. Delete it, and type an ordinary space if one belongs there.`,
    };
  }
  return undefined;
}

/** Without the quotes that somebody has put around it, as for a shell. */
export function unquoted(text: string): string {
  return /^["'“‘](.*\S.*)["'”’]$/s.exec(text)?.[1] ?? text;
}
