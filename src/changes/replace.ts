import { quoted, Refusal } from "../base/refusal.js";
import { counted } from "../base/text.js";
import { MASK, maskedSpans, maskSecrets } from "../guard/mask.js";
import { shownFiles } from "../skills/edit.js";
import { isText } from "../skills/files.js";
import { type Rewrite, withTexts } from "./rewrite.js";

const MOST_LISTED = 4;
const AROUND_MATCH = 25;

/** What a card shows in place of a secret or a hidden character. */
export const PLACEHOLDER = /\[secret masked\]|⟨(?:U\+[\dA-F]{4,6}|marks)⟩/i;

interface Match extends TextRange {
  path: string;
  text: string;
}

/** Replaces plain text in the files as the change would leave them. It must occur once, unless `everywhere`. */
export function replacing(old: string, replacement: string, everywhere = false): Rewrite {
  return (edit, own) => {
    if (!old) return new Refusal("invalid_request", "Give the text that is to be replaced.");
    const files = shownFiles(edit).flatMap(({ path, after }) =>
      after && isText(after.bytes) ? { path, text: after.bytes.toString() } : [],
    );
    const matchesBy = (find: typeof exactPlaces): Match[] =>
      files.flatMap((file) => find(file.text, old).map((place) => ({ ...file, ...place })));
    const exact = matchesBy(exactPlaces);
    const matches = exact.length > 0 ? exact : matchesBy(placesAsShown);
    const placeholder = PLACEHOLDER.exec(replacement)?.[0];
    // A skill may speak of such marks itself, and then they are only text.
    if (placeholder && !(exact.length > 0 && old.includes(placeholder))) return placeholderRefusal(placeholder);
    if (matches.length === 0) {
      const error = `The files of this change do not hold ${quoted(old, 80)}. Copy the text as it is, with its capitals and without the diff's + sign.`;
      return new Refusal("no_match", error);
    }
    if (matches.length >= (everywhere ? MOST_MATCHES : 2)) return severalMatches(old, matches, own);
    const replaced = ({ path, text }: (typeof files)[number]) => {
      let [result, copied] = ["", 0];
      for (const { at, length } of matches.filter((match) => match.path === path)) {
        // It overlaps the one before.
        if (at < copied) continue;
        result += text.slice(copied, at) + withLineEndsOf(text, asMeant(replacement, old, text.slice(at, at + length)));
        copied = at + length;
      }
      return copied > 0 ? [[path, result + text.slice(copied)] as const] : [];
    };
    return withTexts(edit, new Map(files.flatMap(replaced)));
  };
}

export function placeholderRefusal(placeholder: string): Refusal {
  return new Refusal(
    "placeholder",
    `${quoted(placeholder)} only stands for a secret or a hidden character, so it is never written. Replace just the words beside it, or leave it out of the new text to remove it.`,
  );
}

function severalMatches(old: string, matches: Match[], own: readonly string[]): Refusal {
  const places = matches.slice(0, MOST_LISTED).map(({ path, text, at }, index) => {
    const number = text.slice(0, at).split("\n").length;
    if (own.includes(path)) return `${path}:${number}`;
    // Masked before it is cut, since half a secret is no longer recognised.
    const line = maskSecrets(text).split("\n")[number - 1]?.trim() ?? "";
    const earlier = matches
      .slice(0, index)
      .filter((other) => other.path === path && !text.slice(other.at, at).includes("\n"));
    const start = Math.max(0, (exactPlaces(line, old)[earlier.length]?.at ?? 0) - AROUND_MATCH);
    return `${path}:${number} ${quoted((start > 0 ? "…" : "") + line.slice(start), 60)}`;
  });
  const rest = matches.length > MOST_LISTED ? ", and more" : "";
  const times = `${matches.length >= MOST_MATCHES ? "at least " : ""}${counted(matches.length, "time")}`;
  return new Refusal(
    "ambiguous_match",
    `${quoted(old, 40)} is there ${times}, so nothing was changed. Add some of the words around it. ${places.join(", ")}${rest}`,
  );
}

// Finds the text that a reviewer means, who read it on a card and may have typed it on a phone.

const MOST_MATCHES = 1000;

interface TextRange {
  at: number;
  length: number;
}

function withLineEndsOf(file: string, typed: string): string {
  return file.includes("\r\n") ? typed.replace(/\r?\n/g, "\r\n") : typed;
}

function exactPlaces(text: string, typed: string): TextRange[] {
  const old = text.includes(typed) ? typed : withLineEndsOf(text, typed);
  const places: TextRange[] = [];
  for (let at = text.indexOf(old); at >= 0 && places.length < MOST_MATCHES; at = text.indexOf(old, at + 1))
    places.push({ at, length: old.length });
  return places;
}

/** A placeholder matches what it stands for, and a quote or a dash matches what a phone's keyboard makes of it. */
function placesAsShown(text: string, typed: string): TextRange[] {
  const old = withStraightQuotes(typed).replace(/⟨U\+(10[\dA-F]{4}|[\dA-F]{4,5})⟩/gi, (_, code: string) =>
    String.fromCodePoint(Number.parseInt(code, 16)),
  );
  const secrets = old.includes(MASK) ? maskedSpans(text) : [];
  const shown = withStraightQuotes(secrets.length > 0 ? maskSecrets(text) : text);
  const inText = (offset: number) => {
    let shift = 0;
    for (const { start, end } of secrets) {
      if (offset + shift <= start) break;
      if (offset + shift < start + MASK.length) return undefined;
      shift += end - start - MASK.length;
    }
    return offset + shift;
  };
  const places = exactPlaces(shown, old);
  return (places.length > 0 ? places : exactPlaces(shown, withHyphens(old))).flatMap(({ at, length }) => {
    const [start, end] = [inText(at), inText(at + length)];
    return start === undefined || end === undefined ? [] : { at: start, length: end - start };
  });
}

/** A keyboard that curled the old text's quotes curled the new text's too, which would break a command. */
function asMeant(replacement: string, typed: string, found: string): string {
  const isAltered = (restore: (text: string) => string) => restore(typed) !== typed && restore(found) === found;
  return [withStraightQuotes, withHyphens].filter(isAltered).reduce((text, restore) => restore(text), replacement);
}

function withStraightQuotes(text: string): string {
  return text.replace(/[‘’]/g, "'").replace(/[“”„]/g, '"');
}

function withHyphens(text: string): string {
  return text.replaceAll("—", "--");
}
