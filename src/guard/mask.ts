import { findOwnValues, holdsSettings } from "./own-values.js";
import { findLikelyPasswords } from "./passwords.js";
import { beforeNextCommand, mustStayReadable } from "./readable.js";
import type { TextSpan } from "./rule.js";
import { findPasswords, findPrivateKeys, findTokens, looksRandom } from "./secrets.js";

export const MASK = "[secret masked]";

// A hunk may hold the middle of a key and neither of its markers. PEM wraps at 64 characters and OpenSSH at 70.
const KEY_LINE = /^[-+ ]?[ \t]{0,16}([A-Za-z0-9+/]{70}|[A-Za-z0-9+/]{64})(?=\r?$)/gm;
const KEY_END = /-----END [A-Z0-9 ]{0,24}PRIVATE KEY/g;
const LAST_KEY_LINE =
  /(?<=(?:\n[-+ ]?[ \t]{0,16}|\\n)([A-Za-z0-9/=][A-Za-z0-9+/=]{0,75})(\r?\n[-+ ]?[ \t]{0,16}|\\n))/y;
const PUBLIC_BLOCK = /-----BEGIN (?:CERTIFICATE|(?:[A-Z]{2,8} )?PUBLIC KEY)[A-Z ]{0,10}-----\r?\n$/;

/** The same lines and files are masked for the card, the view and each later revision. In characters. */
const LONGEST_REMEMBERED = 20_000;
const MOST_REMEMBERED = 1_000_000;
const remembered = new Map<string, string>();
let rememberedLength = 0;

function keyFragments(text: string): TextSpan[] {
  const spans: TextSpan[] = [];
  let publicUntil = -1;
  for (const match of text.matchAll(KEY_LINE)) {
    const body = match[1] as string;
    const end = match.index + match[0].length;
    if (match.index <= publicUntil || PUBLIC_BLOCK.test(text.slice(Math.max(0, match.index - 50), match.index))) {
      publicUntil = end + 2;
    } else if (!/^[\da-f]+$/i.test(body) && looksRandom(body)) spans.push({ start: end - body.length, end });
  }
  for (const { index } of text.matchAll(KEY_END)) {
    LAST_KEY_LINE.lastIndex = index;
    const [, body, gap] = LAST_KEY_LINE.exec(text) ?? [];
    if (body && gap && (body.endsWith("=") || spans.length > 0 || looksRandom(body))) {
      spans.push({ start: index - gap.length - body.length, end: index - gap.length });
    }
  }
  return spans;
}

/** What the guard takes for a password, less anything in it that a reviewer has to read. */
function flaggedPasswords(text: string): TextSpan[] {
  return findPasswords(text).flatMap(({ start, end }) => {
    const whole = text.slice(start, end);
    const value = /["']/.test(text[start - 1] ?? "") ? whole : beforeNextCommand(whole);
    return value && !mustStayReadable(value) ? [{ start, end: start + value.length }] : [];
  });
}

function joined(spans: TextSpan[]): TextSpan[] {
  const result: TextSpan[] = [];
  for (const { start, end } of spans.sort((a, b) => a.start - b.start)) {
    const last = result.at(-1);
    if (last && start < last.end) last.end = Math.max(last.end, end);
    else result.push({ start, end });
  }
  return result;
}

/** What each mask stands for, in order. */
export function maskedSpans(text: string): TextSpan[] {
  return joined([
    ...findTokens(text),
    ...flaggedPasswords(text),
    ...findLikelyPasswords(text),
    ...findPrivateKeys(text).flat(),
    ...keyFragments(text),
  ]);
}

function withMasks(text: string, spans: readonly TextSpan[]): string {
  let masked = "";
  let copied = 0;
  for (const { start, end } of spans) {
    masked += text.slice(copied, start) + MASK;
    copied = end;
  }
  return masked + text.slice(copied);
}

/** No secret spans a line break, so lines and a diff's prefixes stay where they were. */
export function maskSecrets(text: string): string {
  const known = remembered.get(text);
  if (known !== undefined) return known;
  const masked = withMasks(text, maskedSpans(text));
  if (text.length > LONGEST_REMEMBERED) return masked;
  rememberedLength += text.length + 100;
  if (rememberedLength > MOST_REMEMBERED) {
    remembered.clear();
    rememberedLength = 0;
  }
  remembered.set(text, masked);
  return masked;
}

/**
 * For lines of a skill's own file, such as `.env`, with or without a diff's prefixes. There any value is taken for a
 * credential, unless it is plainly none or a reviewer has to read it.
 */
export function maskOwnFile(path: string, text: string): string {
  const values = holdsSettings(path, text) ? findOwnValues(text) : [];
  return withMasks(text, joined([...maskedSpans(text), ...values]));
}
