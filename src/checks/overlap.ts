import { quoted } from "../base/refusal.js";
import { likeness } from "../base/text.js";
import { nameOf } from "../skills/edit.js";
import { SKILL_FILE, sizeOf } from "../skills/files.js";
import { headingIn } from "../skills/frontmatter.js";
import { isMarkdown, readingOf, type TextLine } from "../skills/markdown.js";
import {
  beyond,
  type Check,
  type CheckSubject,
  comparableName,
  type Problem,
  sharedPart,
  type WrittenFile,
  wordsIn,
} from "./check.js";

const SHORTEST_ALIKE = 5;
const ALIKE_NAMES = 0.8;
const ALIKE_DESCRIPTIONS = 0.7;
const FEWEST_WORDS = 5;
/** A shorter line, such as "Run it again.", may well stand in several places. */
const SHORTEST_REPEATED = 40;
const FEWEST_COPIED = 2;
const MOST_COMPARED = 20;
const LARGEST_COMPARED = 100_000;
/** A list's mark, or a label such as "**Note:**". */
const LEAD = /^[\s>#]*(?:[-*+](?= )|\d+[.)])?\s*(?:\*\*\w+(?::\*\*|\*\*:)\s*)?/;
const ASIDE = /\s*\((?:updated?|new|revised|v?\d+|continued|cont\.?)\)$/;

/** What the library, or the skill itself, already says. */
export const overlap: Check = (subject) => [
  ...headingProblems(subject),
  ...subject.written.flatMap((file) => repeatsIn(subject, file)),
];

function headingProblems({ item, written, before, library }: CheckSubject): Problem[] {
  const file = written.find(({ path }) => path === SKILL_FILE)?.file;
  const old = before.get(SKILL_FILE);
  if (!file) return [];
  const [now, earlier] = [headingIn(file.bytes), old && headingIn(old.bytes)];
  const { description = "" } = now;
  if (earlier && (earlier.description ?? "") === description) return [];

  const names = earlier ? [] : [nameOf(item.folder), now.name ?? nameOf(item.folder)].map(comparableName);
  const [words, oldWords] = [wordsIn(description), wordsIn(earlier?.description ?? "")];
  const messages = library.otherSkills().flatMap((other) => {
    const { names: theirNames, words: theirWords } = other;
    const isLike = (own: Set<string>) => own.size >= FEWEST_WORDS && sharedPart(own, theirWords) >= ALIKE_DESCRIPTIONS;
    const label = quoted(other.label);
    if (names.some((name) => theirNames.includes(name)))
      return `The skill ${label} has the same name, so an agent loads only one of them.`;
    if (isLike(words) && !isLike(oldWords))
      return `Its description is much like that of ${label}. Extend that skill, or say what sets this one apart.`;
    const isNamedAlike = names.some((name) => theirNames.some((each) => areAlike(name, each)));
    return isNamedAlike ? `Its name is much like that of ${label}. Extend that skill if it does the same job.` : [];
  });
  const { indexedLength: most = Number.POSITIVE_INFINITY } = library;
  if (description.length > most && (earlier?.description?.length ?? 0) <= most)
    messages.push(`The agent's index shows only the first ${most} characters of the description. Shorten it.`);
  return messages.map((message) => ({ status: "warning", file: SKILL_FILE, message }));
}

function areAlike(a: string, b: string): boolean {
  return (
    a.length >= SHORTEST_ALIKE &&
    Math.abs(a.length - b.length) <= a.length / 2 &&
    likeness(` ${a} `, ` ${b} `) >= ALIKE_NAMES
  );
}

function repeatsIn(subject: CheckSubject, { path, was, text }: WrittenFile): Problem[] {
  if (was === undefined || !isMarkdown(path)) return [];
  const [now, earlier] = [keyed(readingOf(path, text).lines), keyed(readingOf(path, was).lines)];
  const added = beyond(now, earlier, ({ key }) => key);
  const warning = (line: number, message: string): Problem[] => [
    { status: "warning", file: path, line, message: `${message} Keep one of them.` },
  ];
  const had = countsIn(earlier);
  const has = countsIn(now);
  // A line that stood in several places already is the skill's own refrain.
  const repeat = added.find(({ key }) => had.get(key) === 1 && (has.get(key) ?? 0) > 1);
  if (repeat) {
    const other = now.find((line) => line.key === repeat.key && line !== repeat)?.number;
    return warning(repeat.number, `The file already has this ${repeat.level ? "section" : "line"}, at line ${other}.`);
  }
  const prose = added.filter(({ level }) => !level);
  // Wrapped anew or under another heading, the same words are no longer the same lines.
  const [flat, oldFlat] =
    prose.length > 0 && text.length <= LARGEST_COMPARED ? [flattened(text), flattened(was)] : ["", ""];
  const timesIn = (whole: string, { key }: { key: string }) => whole.split(flattened(key)).length - 1;
  const compared = prose.slice(0, MOST_COMPARED);
  const again = compared.filter((line) => timesIn(oldFlat, line) === 1 && timesIn(flat, line) > 1);
  if (again[0] && 2 * again.length > compared.length)
    return warning(again[0].number, "The file already has these words.");
  if (prose.length < FEWEST_COPIED) return [];
  for (const [other, file] of subject.after) {
    if (other === path || !isMarkdown(other) || sizeOf(file) > LARGEST_COMPARED || !subject.before.has(other)) continue;
    const [theirs, old] = [file, subject.before.get(other)].map((each) => each?.bytes.toString().toLowerCase() ?? "");
    const copied = prose.slice(0, MOST_COMPARED).filter(({ key }) => theirs?.includes(key) && old?.includes(key));
    if (copied[0] && copied.length >= FEWEST_COPIED && 2 * copied.length >= Math.min(prose.length, MOST_COMPARED))
      return warning(copied[0].number, `The skill already has these lines, in ${quoted(other)}.`);
  }
  return [];
}

function flattened(text: string): string {
  return text.toLowerCase().replace(/[*_`]/g, "").replace(/\s+/g, " ");
}

function countsIn(lines: { key: string }[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const { key } of lines) counts.set(key, (counts.get(key) ?? 0) + 1);
  return counts;
}

/** The lines that should stand once. A heading counts together with those that it lies under. */
function keyed(lines: TextLine[]) {
  const above: string[] = [];
  return lines.flatMap(({ text, number, level, isCode }, at) => {
    if (isCode || (!level && text.length < SHORTEST_REPEATED)) return [];
    const plain = text.slice(0, 1000).replace(LEAD, "").trim().replace(/\.$/, "").toLowerCase();
    // Tables of one kind have the same first row.
    const isHeader = plain.startsWith("|") && /^[\s|:-]+$/.test(lines[at + 1]?.text || "x");
    if (!level)
      return plain.length >= SHORTEST_REPEATED - 5 && /\p{L}/u.test(plain) && !isHeader
        ? { key: plain, number, level }
        : [];
    above.length = level;
    above.push(plain.replace(ASIDE, ""));
    return { key: above.join("\n"), number, level };
  });
}
