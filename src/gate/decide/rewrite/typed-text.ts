import { MASK, maskedSpans, maskSecrets } from "../../../guard/mask.js";

// Finds the text that a reviewer means, who read it on a card and may have typed it on a phone.

export const MOST_MATCHES = 1000;

export interface TextRange {
  at: number;
  length: number;
}

export function withLineEndsOf(file: string, typed: string): string {
  return file.includes("\r\n") ? typed.replace(/\r?\n/g, "\r\n") : typed;
}

export function exactPlaces(text: string, typed: string): TextRange[] {
  const old = text.includes(typed) ? typed : withLineEndsOf(text, typed);
  const places: TextRange[] = [];
  for (let at = text.indexOf(old); at >= 0 && places.length < MOST_MATCHES; at = text.indexOf(old, at + 1))
    places.push({ at, length: old.length });
  return places;
}

/** A placeholder matches what it stands for, and a quote or a dash matches what a phone's keyboard makes of it. */
export function placesAsShown(text: string, typed: string): TextRange[] {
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
export function asMeant(replacement: string, typed: string, found: string): string {
  const isAltered = (restore: (text: string) => string) => restore(typed) !== typed && restore(found) === found;
  return [withStraightQuotes, withHyphens].filter(isAltered).reduce((text, restore) => restore(text), replacement);
}

function withStraightQuotes(text: string): string {
  return text.replace(/[‘’]/g, "'").replace(/[“”„]/g, '"');
}

function withHyphens(text: string): string {
  return text.replaceAll("—", "--");
}
