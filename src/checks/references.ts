import { posix } from "node:path";
import { quoted } from "../base/refusal.js";
import { nameOf } from "../skills/edit.js";
import { isText, MAX_FILE_BYTES, sizeOf } from "../skills/files.js";
import { isLoadable, kindOf } from "../skills/kinds.js";
import { isMarkdown, readingOf, type TextLine, withoutInlineCode } from "../skills/markdown.js";
import { parentsOf } from "../skills/paths.js";
import { beyond, type Check, type CheckSubject, type Problem, type WrittenFile } from "./check.js";

interface Mention {
  path: string;
  line: number;
  /** A link is meant to be followed. A bare path may be an application's own, or an example. */
  isLink: boolean;
}

const LINK =
  /\]\(<?([^\s()<>]{1,300})>?(?:[ \t]"[^"\n]{0,200}")?\)|^ {0,3}\[[^\]^]{1,100}\]:[ \t]+(\S{1,300}\.\w+(?:#\S*)?)(?:[ \t]+"[^"]*")?$/g;
/** A path that starts in one of the folders that skills keep their files in, or at the skill itself. */
const OWN_PATH =
  /(?<![\w./~-])(?:\.\/|(?:\$\{?\w*SKILL\w*\}?|\{baseDir\}|<skill[\w-]*>)\/)?((?:references?|scripts|assets|templates)\/[\w./-]{1,200}\.[a-z]\w{0,5})(?![\w*{</])/g;
const EXAMPLE_NAME = /(?:^|\/)(?:foo|bar|example|name|file|path|my[_-]\w+|your[_-]\w+|x+)\.\w+$/i;
const LONGEST_LINE = 4000;
const MOST_NAMED = 5;

/** A new mention of a file that is nowhere, and a removal of what is still named. */
export const references: Check = (subject) => {
  if (kindOf(subject.item).isFile) return [];
  if (!isLoadable(subject.item, subject.after)) return stillUsed(subject);
  return [...subject.written.flatMap((file) => deadMentions(subject, file)), ...stillNamed(subject)];
};

function deadMentions({ after, before, library }: CheckSubject, { path, was, text }: WrittenFile): Problem[] {
  if (!isMarkdown(path)) return [];
  const [now, earlier] = [readingOf(path, text).lines, readingOf(path, was).lines];
  const added = beyond(now, earlier, (line) => line.text).flatMap(mentionsIn);
  const isNew = (mention: Mention) => !was?.includes(mention.path);
  const folders = new Set([...after.keys()].flatMap(parentsOf));
  const problems = new Map<string, Problem>();
  for (const mention of added.filter(isNew)) {
    // Skills link from their own folder as often as from the file's.
    const places = [posix.dirname(path), ""].map((from) => posix.join(from, mention.path).replace(/\/$/, ""));
    const isThere = (place: string) =>
      after.has(place) || folders.has(place) || (!before.has(place) && library.leadsSomewhere(place));
    // Each costs a look through the library. Bare paths must not use up the looks that links need.
    const isLikeIt = ({ status }: Problem) => (status === "failed") === mention.isLink;
    if ([...problems.values()].filter(isLikeIt).length >= MOST_NAMED) continue;
    if (problems.has(mention.path) || places.some(isThere) || library.hasFile(mention.path)) continue;
    const isCertain = mention.isLink && !places.every((place) => place.startsWith("../../"));
    const message = `It ${mention.isLink ? "links to" : "names"} ${quoted(mention.path)}, which is missing. Add that file, or correct the path.`;
    problems.set(mention.path, { status: isCertain ? "failed" : "warning", file: path, line: mention.line, message });
  }
  return [...problems.values()];
}

function mentionsIn({ number: line, text: whole, isCode }: TextLine): Mention[] {
  const text = whole.slice(0, LONGEST_LINE);
  const links = isCode || !text.includes("]") ? [] : [...withoutInlineCode(text).matchAll(LINK)];
  const mentions = [
    ...links.map(([, inline, defined]) => ({ path: relativeTarget(inline ?? defined ?? ""), line, isLink: true })),
    ...[...text.matchAll(OWN_PATH)].map(([, path = ""]) => ({ path, line, isLink: false })),
  ];
  return mentions.filter(({ path }) => path && !EXAMPLE_NAME.test(path));
}

/** Empty for an address, an anchor, or a placeholder such as "url" or "{path}". */
function relativeTarget(link: string): string {
  const path = link.replace(/[#?].*/, "");
  if (/^(?:[a-z][\w+.-]*:|\/|~|www\.)|[{}$*\0…]|\.{3}/i.test(path) || !/[./]/.test(path)) return "";
  try {
    return decodeURIComponent(path).replaceAll("\0", "");
  } catch {
    return path;
  }
}

/** The files that the change removes, where this skill or another still names them. */
function stillNamed({ item, before, after, library }: CheckSubject): Problem[] {
  const removed = [...before.keys()].filter((path) => !after.has(path));
  if (removed.length === 0) return [];
  const own = [...after].flatMap(([path, file]) =>
    sizeOf(file) <= MAX_FILE_BYTES && isText(file.bytes) ? { path, text: file.bytes.toString() } : [],
  );
  const others = [...library.otherTexts()];
  return removed.flatMap((gone): Problem[] => {
    const remedy = "Keep the file, or take the mention out too.";
    for (const { path, text } of own) {
      // From a file's own folder, the name may now lead to the file in its new place.
      const leadsOn = (each: string) => after.has(each) || after.has(posix.join(posix.dirname(path), each));
      const spellings = [gone, posix.relative(posix.dirname(path), gone)].filter((each) => !leadsOn(each));
      const at = spellings.map((each) => positionOf(each, text, nameOf(item.folder))).find((each) => each >= 0);
      if (at === undefined) continue;
      const message = `It still names ${quoted(gone)}, which this change removes. ${remedy}`;
      return [{ status: "failed", file: path, line: text.slice(0, at).split("\n").length, message }];
    }
    const user = others.find(({ text }) => text.includes(`${nameOf(item.folder)}/${gone}`));
    return user
      ? [{ status: "failed", file: gone, message: `This change removes it, and ${user.label} names it. ${remedy}` }]
      : [];
  });
}

/** Where a text names this path itself, and not the end of a longer one that lies outside the skill. */
function positionOf(path: string, text: string, skill: string): number {
  for (let at = text.indexOf(path); at >= 0; at = text.indexOf(path, at + 1)) {
    const lead = text.slice(Math.max(0, at - 100), at);
    const startsHere =
      !/[\w./-]$/.test(lead) || /(?:(?<![\w.])\.|[}>)]|\$\w+)\/$/.test(lead) || lead.endsWith(`${skill}/`);
    if (startsHere && !/^(?:[\w/-]|\.\w)/.test(text.slice(at + path.length, at + path.length + 2))) return at;
  }
  return -1;
}

/** For a skill that the change removes. */
function stillUsed({ item, library }: CheckSubject): Problem[] {
  const name = nameOf(item.folder);
  const spelled = name.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
  const byPath = new RegExp(
    String.raw`(?:\.\./|skills/(?:[\w-]+/)?)${spelled}(?![\w.-])|(?<![\w.-])${spelled}/SKILL\.md`,
  );
  const byName = new RegExp(
    String.raw`(?:\x60/?|^\s*related_skills:.{0,500}[\s,[]|skill_view\(.{0,8})${spelled}(?:[\x60,\]"']|$)|(?<![\w.-])${spelled}\W{0,2} skill\b`,
    "m",
  );
  const problem = (status: Problem["status"], user: string): Problem => ({
    status,
    message: `The skill ${quoted(name)} is removed, and ${user} still names it. Keep the skill, or change that first.`,
  });
  const texts = [...library.otherTexts()].filter(({ text }) => text.includes(name));
  return [
    ...library.jobsUsing(name).map((job) => problem("failed", `the scheduled job ${quoted(job)}`)),
    ...texts.flatMap(({ label, text }) =>
      byPath.test(text) ? problem("failed", label) : byName.test(text) ? problem("warning", label) : [],
    ),
  ];
}
