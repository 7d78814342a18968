import { quoted, Refusal } from "../../../base/refusal.js";
import { counted } from "../../../base/text.js";
import { maskSecrets } from "../../../guard/mask.js";
import { shownFiles } from "../../../skills/edit.js";
import { isText } from "../../../skills/files.js";
import { type Rewrite, withTexts } from "./rewrite.js";
import { asMeant, exactPlaces, MOST_MATCHES, placesAsShown, type TextRange, withLineEndsOf } from "./typed-text.js";

const MOST_LISTED = 4;
const AROUND_MATCH = 25;

/** What a card shows in place of a secret or a hidden character. */
export const PLACEHOLDER = /\[secret masked\]|⟨(?:U\+[\dA-F]{4,6}|marks)⟩/i;

interface Match extends TextRange {
  path: string;
  text: string;
}

/** Replaces plain text that occurs exactly once in the files as the change would leave them. */
export function replacing(old: string, replacement: string): Rewrite {
  return (edit, own) => {
    if (!old) return new Refusal("invalid_request", "Give the text that is to be replaced.");
    const files = shownFiles(edit).flatMap(({ path, after }) =>
      after && isText(after.bytes) ? { path, text: after.bytes.toString() } : [],
    );
    const matchesBy = (find: typeof exactPlaces): Match[] =>
      files.flatMap((file) => find(file.text, old).map((place) => ({ ...file, ...place })));
    const exact = matchesBy(exactPlaces);
    const matches = exact.length > 0 ? exact : matchesBy(placesAsShown);
    const [match] = matches;
    const placeholder = PLACEHOLDER.exec(replacement)?.[0];
    // A skill may speak of such marks itself, and then they are only text.
    if (placeholder && !(exact.length > 0 && old.includes(placeholder))) return placeholderRefusal(placeholder);
    if (!match) {
      const error = `The files of this change do not hold ${quoted(old, 80)}. Copy the text as it is, with its capitals and without the diff's + sign.`;
      return new Refusal("no_match", error);
    }
    if (matches.length > 1) return severalMatches(old, matches, own);
    const { path, text, at, length } = match;
    const meant = asMeant(replacement, old, text.slice(at, at + length));
    const result = text.slice(0, at) + withLineEndsOf(text, meant) + text.slice(at + length);
    return withTexts(edit, new Map([[path, result]]));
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
