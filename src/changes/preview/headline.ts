import { counted, shortened } from "../../base/text.js";
import { MASK } from "../../guard/mask.js";
import { RUNS_ON_LOAD } from "../../skills/capabilities.js";
import { isExecutable, SKILL_FILE } from "../../skills/files.js";
import type { FileDiff } from "../diff.js";
import { hunksBetween } from "../diff.js";
import { maskedText, sectionOf } from "./excerpts.js";
import { firstDifference, headingText, indentOf, type Mask, wordsOf } from "./narrow.js";
import { withoutListMark } from "./pairing.js";
import type { Passage } from "./passages.js";
import { linesIn, rankingOf } from "./rank.js";
import { type Difference, sentencesOf, WEIGHTS } from "./weigh.js";

const LONGEST_QUOTE = 60;
const LONGEST_REPLACEMENT = 50;
const SHORT_SENTENCE = 40;
const MOST_KEYS = 4;
const LEAST_LEAD = 6;
/** A title is kept for good and goes into commits, so it quotes no line that even might hold a secret. */
const MAY_HOLD_SECRET =
  /passw|passphrase|pwd|secret|token|credential|bearer|\bpin\b|key\b|auth\b|(?=[\w+/=-]{0,40}\d)[\w+=-]{20}|:\/\/\S{1,200}[@?]/i;

/** What a diff does, in a few words: its most important difference, and how much else there is. */
export function headlineOf(diffs: readonly FileDiff[], mask: Mask, mainFile = SKILL_FILE): string | undefined {
  const { differences, totals } = rankingOf(diffs);
  const [first] = differences;
  const isLayout = Object.keys(totals).join() === "layout" && diffs.every(isOnlyLines);
  if (!first) return isLayout ? layoutChange(diffs) : undefined;

  const newSection = differences.find(({ old, current }) => !old && current?.role === "heading")?.current;
  const { diff } = (first.current ?? first.old)?.side ?? {};
  const fields = differences.filter((difference) => keyOf(difference) !== undefined);
  let text = describe(first, mask, mainFile);
  let covered = [first];
  if (diff?.status === "added" && !first.old) {
    text = `adds ${shortened(mask(diff.path), 100)}`;
    covered = differences.filter(({ current }) => current?.side.diff === diff);
  } else if (fields.length > 1 && fields[0] === first) {
    const keys = [...new Set(fields.map(keyOf))];
    text = `changes the frontmatter (${keys.slice(0, MOST_KEYS).join(", ")}${keys.length > MOST_KEYS ? ", …" : ""})`;
    covered = fields;
  } else if (
    newSection?.side.diff.status === "modified" &&
    !first.old &&
    first.weight < WEIGHTS.script &&
    isQuotable(newSection, mask)
  ) {
    text = `adds the section ${quoted(headingText(newSection.text))}`;
    covered = differences.filter(
      ({ old, current }) => !old && current?.side === newSection.side && current.hunk === newSection.hunk,
    );
  }
  const lines = (list: readonly Difference[]) => list.reduce((sum, difference) => sum + linesIn(difference), 0);
  const rest = lines(differences) - lines(covered) + (totals.unread ?? 0) + (totals.removedFile ?? 0);
  // Titles are joined with semicolons, and split at them again.
  return `${text}${rest > 0 ? `, and ${counted(rest, "more changed line")}` : ""}`.replaceAll("; ", ", ");
}

function isOnlyLines({ before, after, binary }: FileDiff): boolean {
  return !binary && !!before && !!after && isExecutable(before.mode) === isExecutable(after.mode);
}

function layoutChange(diffs: readonly FileDiff[]): string {
  const removed = diffs.flatMap(({ hunks, oldLines }) => hunks.flatMap(({ from, to }) => oldLines.slice(from, to)));
  const added = diffs.flatMap(({ hunks, newLines }) =>
    hunks.flatMap(({ newFrom, newTo }) => newLines.slice(newFrom, newTo)),
  );
  const characters = (lines: string[]) => [...lines.join("").replace(/\s/g, "")].sort().join("");
  return characters(removed) === characters(added)
    ? "changes only spacing or the order of lines"
    : "changes only list marks, dividers or the layout of lines";
}

function keyOf({ old, current = old }: Difference): string | undefined {
  return current?.role === "field" ? /^\s*([a-z_-]{1,30}):/i.exec(current.text)?.[1] : undefined;
}

function isQuotable(passage: Passage, mask: Mask): boolean {
  const { side, from, text } = passage;
  const withLabel = `${side.lines[from - 1]?.slice(-20) ?? ""}${text}`;
  return text.length <= 2000 && !MAY_HOLD_SECRET.test(withLabel) && !maskedText(passage, mask).includes(MASK);
}

function quoted(text: string, limit = LONGEST_QUOTE): string {
  const plain = text
    .replace(/\*\*|`/g, "")
    .replace(/\s+/g, " ")
    .replace(/^ ?[-|>] | \| ?$/g, "")
    .trim();
  return `“${shortened(plain, limit).replace(/(?<=.{20}) \S*…$/, "…")}”`;
}

function describe({ old, current, kind, isMove, focus }: Difference, mask: Mask, mainFile: string): string {
  const passage = current ?? old;
  if (!passage) return "";
  if (kind === "description") return "changes the description";
  const path = shortened(mask(passage.side.diff.path), 100);
  const verb = isMove ? "moves" : old && current ? "changes" : old ? "removes" : "adds";
  if (![old, current].every((one) => !one || isQuotable(one, mask))) {
    const section = path === mainFile && sectionOf(passage, mask);
    return `${verb} a line ${section ? `under ${quoted(section)}` : `in ${path}`}`;
  }

  const where = path === mainFile ? "" : ` in ${path}`;
  if (passage.role === "fence")
    return `${verb} ${passage.text.trim() === "---" ? "a fence of the frontmatter" : "a code fence"}${where}`;
  if (passage.text === "") return `${verb} a blank line within a command${where}`;
  if (old && current && !isMove && old.text.trim() === current.text.trim()) {
    const what = indentOf(old.text) === indentOf(current.text) ? "line end" : "indentation";
    return `changes the ${what} of ${quoted(withoutListMark(current))}${where}`;
  }
  if (old && current && !isMove) return replacement(withoutListMark(old), withoutListMark(current), focus) + where;
  // Without its backticks, or its mark, a command that runs on load would pass for prose.
  const [command] = current?.capability?.label === RUNS_ON_LOAD && !isMove ? current.capability.subjects : [];
  if (command && passage.text.includes(command)) return `adds ${quoted(command)}${where}, which may run on load`;
  const text = withoutListMark(passage);
  const sentence = focus && sentencesOf(text).find((candidate) => candidate.includes(focus.slice(0, 12)));
  return `${verb} ${quoted(sentence || text)}${where}`;
}

/** The words that differ, with a few on either side. Of several such places, the one that holds `focus`. */
function replacement(before: string, after: string, focus = ""): string {
  const [old, current] = [wordsOf(` ${before}`), wordsOf(` ${after}`)];
  const hunks = hunksBetween(old, current);
  const [first, last] = [hunks[0], hunks.at(-1)];
  if (!first || !last) return `reformats ${quoted(after)}`;
  if (Math.max(before.length, after.length) <= SHORT_SENTENCE) return arrow(before, after);
  if (hunks.length > 3 && !focus) return `rewords ${quoted(before)}`;
  const key = focus.split(" ")[0] ?? "";
  const holdsFocus = hunks.find(({ from, to, newFrom, newTo }) =>
    [...old.slice(from, to), ...current.slice(newFrom, newTo)].join("").includes(key),
  );
  const { from, to, newFrom, newTo } =
    last.to - first.from <= 6 ? { ...first, to: last.to, newTo: last.newTo } : (holdsFocus ?? first);
  if (newTo === newFrom && to - from > 2) return `removes ${quoted(old.slice(from, to).join(""))}`;
  if (to === from && newTo - newFrom > 2) return `adds ${quoted(current.slice(newFrom, newTo).join(""))}`;
  const around = old.length > before.length / 3 ? 5 : 2;
  const side = (words: string[], start: number, end: number) =>
    words.slice(Math.max(0, start - around), end + around).join("");
  return arrow(side(old, from, to), side(current, newFrom, newTo));
}

/** A long common start, such as an address has, would leave no room for what differs. */
function arrow(before: string, after: string): string {
  const same = before.slice(0, firstDifference(before, after));
  const isLong = same.length > LONGEST_REPLACEMENT / 2 && Math.max(before.length, after.length) > LONGEST_REPLACEMENT;
  const start = isLong ? same.slice(0, -LEAST_LEAD).search(/[ /:=,][^ /:=,]*$/) + 1 : 0;
  const [was, is] = [before, after].map((text) =>
    quoted((start > 0 ? "…" : "") + text.slice(start).trim(), LONGEST_REPLACEMENT),
  );
  // Between two right-to-left texts, an arrow is drawn pointing at the first.
  const link = /[\p{sc=Arabic}\p{sc=Hebrew}]/u.test(`${was}${is}`) ? "becomes" : "→";
  return was === is ? `changes ${was}` : `${was} ${link} ${is}`;
}
