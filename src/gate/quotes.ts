import { splitLines } from "../base/text.js";
import {
  cutAround,
  LONGEST_MASKED,
  type Mask,
  maskedLine,
  windowAt,
  withoutLineEnd,
} from "../changes/preview/narrow.js";
import type { Review } from "../changes/review.js";
import { readingsOf } from "../guard/decode.js";
import type { Finding } from "../guard/finding.js";
import { firstOfEachRule } from "../guard/finding.js";
import { MASK } from "../guard/mask.js";
import { scanChanges } from "../guard/scanner.js";
import { PLAIN_MODE, type SkillFile } from "../skills/files.js";

type IsFlagged = (text: string) => Promise<boolean>;

const MOST_QUOTES = 10;
const QUOTE_LENGTH = 220;
const MOST_CONTINUATIONS = 3;
const LONGEST_SEARCHED = 200_000;

/** The flagged lines of the findings that a card can show. `files` are by the paths that the findings give. */
export async function quotesOf(
  findings: readonly Finding[],
  files: Map<string, SkillFile>,
  mask: Mask,
): Promise<Review["quotes"]> {
  if (findings.length === 0) return undefined;
  const firsts = firstOfEachRule(findings);
  const linesByFile = new Map<string, string[]>();
  const quotes: NonNullable<Review["quotes"]> = {};
  for (const finding of [...new Set([...firsts, ...findings])].slice(0, MOST_QUOTES)) {
    const { file, line, rule } = finding;
    const bytes = files.get(file)?.bytes;
    const lines = linesByFile.get(file) ?? splitLines((bytes && readingsOf(bytes)[0]) ?? "");
    linesByFile.set(file, lines);
    const isFlagged = async (text: string) =>
      (await scanChanges([{ path: file, after: { bytes: Buffer.from(text), mode: PLAIN_MODE } }])).some(
        (found) => found.rule === rule,
      );
    const quote = await quoteOf(lines, line - 1, isFlagged, mask);
    if (quote) quotes[findings.indexOf(finding)] = quote;
  }
  return quotes;
}

async function quoteOf(lines: readonly string[], at: number, isFlagged: IsFlagged, mask: Mask): Promise<string> {
  const line = withoutLineEnd(lines[at] ?? "");
  const window = line.length > LONGEST_MASKED ? windowAt(line, await flaggedPosition(line, isFlagged)) : line;
  let text = maskedLine(lines, at, mask, window);
  // A command's harm is often on the line that continues it.
  for (let next = at + 1; next <= at + MOST_CONTINUATIONS && next < lines.length && text.endsWith("\\"); next++) {
    text += ` ${maskedLine(lines, next, mask).trimStart()}`;
  }
  text = text.replace(/^[ \t]+/, "");
  if (text.length <= QUOTE_LENGTH) return text;
  const position = (await isFlagged(text)) ? await flaggedPosition(text, isFlagged) : text.indexOf(MASK);
  return cutAround(text, Math.max(0, position), QUOTE_LENGTH);
}

/** A finding names only its line, so a long line is cut down for as long as the same rule still flags what is left. */
async function flaggedPosition(line: string, isFlagged: IsFlagged): Promise<number> {
  let [start, length] = [0, Math.min(line.length, LONGEST_SEARCHED)];
  while (length > QUOTE_LENGTH / 4) {
    const part = Math.ceil(length * 0.7);
    const offsets = [0, Math.floor((length - part) / 2), length - part];
    const flags = await Promise.all(offsets.map((from) => isFlagged(line.slice(start + from, start + from + part))));
    const offset = offsets[flags.indexOf(true)];
    if (offset === undefined) break;
    [start, length] = [start + offset, part];
  }
  return start === 0 ? 0 : start + Math.floor(Math.min(length, QUOTE_LENGTH) / 4);
}
