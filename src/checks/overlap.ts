import { quoted } from "../base/refusal.js";
import { likeness } from "../base/text.js";
import { nameOf } from "../skills/edit.js";
import { SKILL_FILE } from "../skills/files.js";
import { headingIn } from "../skills/frontmatter.js";
import { beyond, type Check, type CheckSubject, type Problem, sharedPart, type WrittenFile, wordsIn } from "./check.js";
import { isMarkdown, readingOf, type TextLine } from "./markdown.js";

const ALIKE_NAMES = 0.8;
const ALIKE_DESCRIPTIONS = 0.7;
const FEWEST_WORDS = 5;
/** A shorter line, such as "Run it again.", may well stand in several places. */
const SHORTEST_REPEATED = 40;

/** What the library, or the skill itself, already says. */
export const overlap: Check = (subject) => [...headingProblems(subject), ...subject.written.flatMap(repeatsIn)];

function headingProblems({ item, written, before, library }: CheckSubject): Problem[] {
  const file = written.find(({ path }) => path === SKILL_FILE)?.file;
  const old = before.get(SKILL_FILE);
  if (!file) return [];
  const [now, earlier] = [headingIn(file.bytes), old && headingIn(old.bytes)];
  const { description = "" } = now;
  if (earlier && (earlier.description ?? "") === description) return [];

  const comparable = (name: string) => name.normalize("NFKC").toLowerCase();
  const names = earlier ? [] : [nameOf(item.folder), now.name ?? nameOf(item.folder)].map(comparable);
  const [words, oldWords] = [wordsIn(description), wordsIn(earlier?.description ?? "")];
  const messages = library.otherSkills().flatMap((other) => {
    const [theirNames, theirWords] = [other.names.map(comparable), wordsIn(other.description)];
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
  return Math.abs(a.length - b.length) <= a.length / 2 && likeness(` ${a} `, ` ${b} `) >= ALIKE_NAMES;
}

function repeatsIn({ path, was, text }: WrittenFile): Problem[] {
  if (was === undefined || !isMarkdown(path)) return [];
  const [now, earlier] = [keyed(readingOf(path, text).lines), keyed(readingOf(path, was).lines)];
  const countsIn = (lines: typeof now) => {
    const counts = new Map<string, number>();
    for (const { key } of lines) counts.set(key, (counts.get(key) ?? 0) + 1);
    return counts;
  };
  const had = countsIn(earlier);
  // A line that stood in several places already is the skill's own refrain.
  const repeat = beyond(now, earlier, ({ key }) => key).find(({ key }) => had.get(key) === 1);
  if (!repeat) return [];
  const first = now.find(({ key }) => key === repeat.key)?.number;
  const message = `The file already has this ${repeat.level ? "section" : "line"}, at line ${first}. Keep one of them.`;
  return [{ status: "warning", file: path, line: repeat.number, message }];
}

/** The lines that should stand once. A heading counts together with those that it lies under. */
function keyed(lines: TextLine[]) {
  const above: string[] = [];
  return lines.flatMap(({ text, number, level, isCode }) => {
    if (isCode || (!level && text.length < SHORTEST_REPEATED)) return [];
    const plain = text.replace(/^[\s>#]*(?:[-*+]|\d+[.)])?\s*|[\s.]*$/g, "").toLowerCase();
    if (!level) return /\p{L}/u.test(plain) && !plain.startsWith("|") ? { key: plain, number, level } : [];
    above.length = level;
    above.push(plain);
    return { key: above.join("\n"), number, level };
  });
}
