import { join } from "node:path";
import { isCollection, isScalar, parseDocument, Scalar, visit } from "yaml";
import { quoted, Refusal } from "../../base/refusal.js";
import { isText, MAX_FILE_BYTES, SKILL_FILE, type SkillFiles, sizeOf } from "../files.js";
import { readFrontmatter, straySpaceIn, textField } from "../frontmatter.js";
import { entryAt } from "../read.js";
import type { Flaw, HostRules, StoreFormat } from "./format.js";
import { ARCHIVE, HermesRecords } from "./hermes-records.js";

const NAME = /^[a-z0-9][a-z0-9._-]{0,63}$/;
const SUPPORT_FILE = /^(?:references|templates|scripts|assets)\/./;
const MAX_NEW_DESCRIPTION = 60;
const MAX_DESCRIPTION = 1024;
const MAX_TEXT = 100_000;

const hostRules: HostRules = {
  nameRefusal(segments) {
    if (segments.length <= 2 && segments.every((segment) => NAME.test(segment))) return undefined;
    return new Refusal(
      "invalid_name",
      `${quoted(segments.join("/"))} is no name for a Hermes skill. A name and a category are each one word of at most 64 lowercase letters, digits, ".", "_" or "-" that starts with a letter or digit.`,
    );
  },
  filePathRefusal(path) {
    if (path === SKILL_FILE || SUPPORT_FILE.test(path)) return undefined;
    return new Refusal(
      "invalid_path",
      `Hermes keeps support files under references/, templates/, scripts/ or assets/. Move ${quoted(path)} into one of these.`,
    );
  },
  flawsOf: (files, isNew) => [...lengthFlaws(files), ...skillFileFlaws(files, isNew)],
};

export function hermesFormat(root: string): StoreFormat {
  return {
    hostRules,
    indexedLength: MAX_NEW_DESCRIPTION,
    records: new HermesRecords(root),
    archivePlaceFor: (name, origin) => (origin === "background_review" ? freeArchivePlace(root, name) : undefined),
  };
}

function freeArchivePlace(root: string, name: string): string | undefined {
  if (entryAt(join(root, ARCHIVE))?.isDirectory() === false) return undefined;
  let place = `${ARCHIVE}/${name}`;
  for (let time = Date.now(); entryAt(join(root, place)); time += 1000) {
    place = `${ARCHIVE}/${name}-${new Date(time).toISOString().replace(/\D/g, "").slice(0, 14)}`;
  }
  return place;
}

function* lengthFlaws(files: SkillFiles): Iterable<Flaw> {
  for (const [path, file] of files) {
    // A file that is too large for any store is a flaw already, and is not read.
    if (sizeOf(file) <= MAX_TEXT || sizeOf(file) > MAX_FILE_BYTES) continue;
    if (!isText(file.bytes) || codePoints(file.bytes) <= MAX_TEXT) continue;
    const message = `${quoted(path)} is longer than Hermes' limit of 100,000 characters. Split it into files under references/.`;
    yield { key: `length:${path}`, code: "too_large", message };
  }
}

function codePoints(utf8: Buffer): number {
  let count = 0;
  for (let index = 0; index < utf8.length; index++) if (((utf8[index] ?? 0) & 0xc0) !== 0x80) count++;
  return count;
}

function* skillFileFlaws(files: SkillFiles, isNew: boolean): Iterable<Flaw> {
  const code = "invalid_skill";
  const parsed = readFrontmatter(files.get(SKILL_FILE)?.bytes.toString() ?? "");
  if (parsed instanceof Refusal) return;
  const unreadable = hermesYamlError(parsed.block);
  if (unreadable) yield { key: "strict-yaml", code: "invalid_frontmatter", message: unreadable };
  if (!textField(parsed.fields, "name")) {
    yield {
      key: "name",
      code: "invalid_frontmatter",
      message: 'The frontmatter has no name. Add a line "name: …" to it.',
    };
  }
  const limit = isNew ? MAX_NEW_DESCRIPTION : MAX_DESCRIPTION;
  const length = [...(textField(parsed.fields, "description") ?? "")].length;
  if (length > limit) {
    const message = `The description has ${length} characters; the limit is ${limit}. Move the detail into the body.`;
    yield { key: "long-description", code, message };
  }
  if (!parsed.body.trim()) {
    yield { key: "empty", code, message: "SKILL.md has no instructions. Write them below the frontmatter." };
  }
}

// Hermes reads frontmatter with PyYAML, which has none of our reader's leniency and some limits of its own.

const UNPRINTABLE = /(?![\t\n\r\u0085])[\p{Cc}\uFFFE\uFFFF]/u;
const STANDARD_TAG = /^(?:!|tag:yaml\.org,2002:(?:str|int|float|bool|null|seq|map|set|omap|pairs|binary|timestamp))$/;
const DATE = /^\d{4}-\d\d-\d\d$/;

/** Why Hermes would refuse this frontmatter, with the remedy. `block` is the text between the fences. */
export function hermesYamlError(block: string): string | undefined {
  const source = block.replaceAll("\r\n", "\n");
  const problem = firstProblemIn(source);
  if (!problem) return undefined;
  const [offset, remedy] = problem;
  const index = source.slice(0, offset).split("\n").length - 1;
  const line = quoted(source.split("\n")[index] ?? "", 100);
  return `Hermes cannot read line ${index + 2} of SKILL.md (${line}), and could not patch this skill later. ${straySpaceIn(source) ?? remedy}`;
}

function firstProblemIn(source: string): [offset: number, remedy: string] | undefined {
  const quoteIt = 'Put the whole value in double quotes, as in description: "Use when: …".';
  const unprintable = source.search(UNPRINTABLE);
  if (unprintable >= 0) return [unprintable, "Remove the control character from it."];

  const document = parseDocument(joinQuotedLines(source), {
    uniqueKeys: false,
    prettyErrors: false,
    logLevel: "silent",
  });
  const [error] = document.errors;
  const anchors = new Set<string>();
  const mayHoldTabs: [start: number, end: number][] = [];
  let bad = error?.pos[0];
  visit(document, {
    Alias(_, { source: anchor, range }) {
      if (!anchors.has(anchor)) bad ??= range?.[0];
    },
    Value(key, node) {
      const [start = 0, end = 0] = node.range ?? [];
      const isPlain = isScalar(node) && node.type === Scalar.PLAIN;
      if (isScalar(node) && !isPlain)
        mayHoldTabs.push([isBlock(node) ? source.indexOf("\n", start) + 1 || end : start, end]);
      const isUnusable =
        (node.tag !== undefined && !STANDARD_TAG.test(node.tag)) ||
        (node.anchor !== undefined && (anchors.has(node.anchor) || /[^\w-]/.test(node.anchor))) ||
        // As in a template's "{{name}}".
        (key === "key" && (isCollection(node) || start === end)) ||
        (key !== "key" && isPlain && isUnusablePlain(node.source ?? ""));
      if (isUnusable) bad ??= start;
      if (node.anchor) anchors.add(node.anchor);
    },
  });
  if (bad !== undefined) return [bad, quoteIt];

  for (const { index, 0: found } of source.matchAll(/(?<=^| )#.*|\t/gm)) {
    if (found === "\t" && !mayHoldTabs.some(([start, end]) => start <= index && index < end)) {
      return [index, "Replace the tab in it with spaces."];
    }
  }
  return undefined;
}

/** PyYAML does not mind how the later lines of a quoted value are indented. Joining them keeps every offset. */
function joinQuotedLines(source: string): string {
  return source.replace(/(?<=^[\w-]+: +)(?:"(?:[^"\\]|\\.)*"|'[^']*')(?= *$)/gm, (value) =>
    value.replaceAll("\n", " "),
  );
}

function isBlock({ type }: Scalar): boolean {
  return type === Scalar.BLOCK_FOLDED || type === Scalar.BLOCK_LITERAL;
}

/** PyYAML takes these for types that it then cannot build. */
function isUnusablePlain(text: string): boolean {
  if (text === "=" || text === "<<") return true;
  const date = DATE.test(text) && new Date(text);
  return date && (Number.isNaN(date.getTime()) || !date.toISOString().startsWith(text));
}
