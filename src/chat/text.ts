import { posix } from "node:path";
import { withTilde } from "../base/home.js";
import { projectNameIn } from "../config/project-folders.js";
import { maskSecrets } from "../guard/mask.js";
import type { Line, Span } from "./adapter.js";

const HIDDEN = /[\p{Cc}\p{Cf}\p{Cs}\p{Co}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}\u2800]/u;
// Joiners and selectors within a real emoji are part of it. A pile of accents could cover the lines around it.
const EMOJI_OR_HIDDEN = String.raw`(\p{RGI_Emoji})|${HIDDEN.source}`;
const PILED_MARKS = /(\p{Mn}{4})\p{Mn}+/gu;
/** To make and to Python, a tab is not the same as spaces. */
const INDENT_IN_DIFF = /^[-+ ↕] [ \t]+/;
const PLAIN_WORD = /^\(?(?:[A-Za-z][A-Za-z'-]*|\d{1,4})\)?[.,:;?]?$/;

let emojiOrHidden: RegExp | undefined;

function reveal(line: string): string {
  const text = line.replace(PILED_MARKS, "$1⟨marks⟩");
  if (!HIDDEN.test(text)) return text;
  // Compiling the list of emoji takes a moment, and most text never needs it.
  emojiOrHidden ??= new RegExp(EMOJI_OR_HIDDEN, "gv");
  return text.replace(emojiOrHidden, (character, emoji?: string) => {
    if (emoji || character === "\t") return character;
    return `⟨U+${(character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, "0")}⟩`;
  });
}

/** Shows hidden characters and terminal escapes, and leaves the lines as they are. */
export function revealLines(text: string): string {
  return text
    .split("\n")
    .map((line) => (line.endsWith("\r") ? `${reveal(line.slice(0, -1))}\r` : reveal(line)))
    .join("\n");
}

/** Somebody else's text as one line: secrets masked, nothing hidden, and a mark where it is cut. */
export function visible(text: string, limit = 300): string {
  const line = maskSecrets(text.slice(0, limit + 2000)).replace(/\r?\n/g, " ⏎ ");
  const indented = line.replace(INDENT_IN_DIFF, (indent) => indent.replaceAll("\t", "⇥ "));
  return cut(reveal(indented).replaceAll("\t", "  "), limit);
}

function cut(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const whole = new Intl.Segmenter().segment(text.slice(0, limit + 32)).containing(limit - 1);
  return `${text.slice(0, whole?.index ?? 0)}…`;
}

/** A path, a command and a change's line all say much in their ends. */
export function cutInTheMiddle(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const end = text.slice(-Math.floor(limit / 3)).replace(/^[\p{Surrogate}\p{M}]+/u, "");
  return cut(text, limit - end.length) + end;
}

export function literal(text: string, limit?: number): Span {
  return { literal: visible(text, limit).trim() || "␣" };
}

export function literals(texts: readonly string[], most: number, limit = 80, total = texts.length): Line {
  const shown = texts.slice(0, most);
  const spans = shown.flatMap((text, index) => [...(index > 0 ? [", "] : []), literal(text, limit)]);
  return total > shown.length ? [...spans, ` and ${total - shown.length} more`] : spans;
}

/** Of a path, whose end tells most. */
export function endOf(path: string, length: number): string {
  return path.length > length ? `…${path.slice(1 - length).toWellFormed()}` : path;
}

/** A message in which our words and somebody else's are mixed. Only what cannot be markup or a link is left plain. */
export function sentence(text: string, limit = 600): Line {
  const line: Span[] = [];
  for (const word of visible(text, limit).match(/"(?:[^"\\]|\\.)*"\S*|\S+/g) ?? []) {
    const last = line.at(-1);
    if (PLAIN_WORD.test(word)) {
      if (typeof last === "string") line[line.length - 1] = `${last} ${word}`;
      else line.push(last ? ` ${word}` : word);
    } else if (typeof last === "object" && "literal" in last) {
      last.literal += ` ${word}`;
    } else {
      line.push(...(last ? [" "] : []), { literal: word });
    }
  }
  return line;
}

/** A skill as it is typed in a command: with its store, unless that is the default one. */
export function qualified(store: string, skill: string, defaultStore: string): string {
  return store === defaultStore ? skill : `${store}:${skill}`;
}

/**
 * " in code/api" for a project's store, the folder for a single file, else nothing. A long name loses its start, since
 * the end tells most.
 */
export function whereItLies(store: string, file?: string): string {
  const project = projectNameIn(store);
  const name = file ? withTilde(posix.dirname(posix.join(project ?? "", file))) : project;
  return name ? ` in ${visible(endOf(name, 60), 80)}` : "";
}

export function plainText(line: Line): string {
  return line.map((span) => (typeof span === "string" ? span : "strong" in span ? span.strong : span.literal)).join("");
}
