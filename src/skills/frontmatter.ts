import { createRequire } from "node:module";
import { parseDocument } from "yaml";
import { messageOf } from "../base/fault.js";
import { quoted, Refusal } from "../base/refusal.js";
import { findStraySpace } from "../base/text.js";
import { hashOf } from "./files.js";

export interface Frontmatter {
  fields: Readonly<Record<string, unknown>>;
  /** The text between the fences. */
  block: string;
  body: string;
}

// The YAML parser is slow on large input, and real frontmatter stays under a few kilobytes.
const MAX_LENGTH = 32 * 1024;
const MAX_ALIASES = 20;
const MAX_REPAIRS = 8;
const MOST_REMEMBERED = 64;
const REMEDY = 'Start SKILL.md with a line "---", then "name:" and "description:" lines, then another "---".';

const NO_FIELDS = `The frontmatter is not a list of "key: value" lines. ${REMEDY}`;

/** gray-matter splits the file. What is checked first is what it would run, take for closed, or take seconds over. */
export function readFrontmatter(text: string): Frontmatter | Refusal {
  const refusal = fenceRefusal(text);
  if (refusal) return refusal;
  matter ??= createRequire(import.meta.url)("gray-matter") as typeof import("gray-matter");
  const afterFence = (raw: string) => raw.replace(/^[^\n]*\n?/, "");
  // The result is wrapped, since gray-matter takes a field named `excerpt_separator` as its own option.
  const file = matter(text, { engines: { yaml: (raw) => ({ parsed: knownFieldsIn(afterFence(raw)) }) } });
  const block = afterFence(file.matter);
  const fields: Parsed = file.data.parsed ?? unreadable(NO_FIELDS);
  if (fields instanceof Refusal) return unreadable(straySpaceIn(block) ?? fields.error);
  return { fields, block, body: file.content };
}

function fenceRefusal(text: string): Refusal | undefined {
  if (/^\uFEFF?---\r(?![\r\n])[^\n]*$/.test(text)) {
    return unreadable("SKILL.md ends its lines with a carriage return alone. Save it with LF or CRLF line ends.");
  }
  const opening = /^\uFEFF?---([^\n]*)\n/.exec(text);
  if (!opening) {
    const lead = /^([^-]{1,40}?)---(?:\r?\n|\\n)[\w-]+:/.exec(text)?.[1];
    const problem = lead ? ` at its very start: ${quoted(lead)} comes first` : "";
    return unreadable(`SKILL.md has no frontmatter${problem}. ${REMEDY}`);
  }
  const language = opening[1]?.trim();
  if (language) {
    return unreadable(
      `The frontmatter opens with ${quoted(`---${language}`)}, which some readers run as code. Only YAML is accepted. ${REMEDY}`,
    );
  }

  const closing = /\n---([^\n]*)/.exec(text);
  if (!closing) return unreadable(`The frontmatter is never closed. ${REMEDY}`);
  // Agents differ on whether such a line ends it, so the lines after it could be fields to one and text to another.
  if (closing[1]?.trim())
    return unreadable(`The frontmatter is not closed by ${quoted(closing[0].trim(), 40)}. ${REMEDY}`);
  if (closing.index > MAX_LENGTH || /\s{512}/.test(text.slice(0, closing.index)))
    return unreadable(
      "The frontmatter is longer than 32 KiB, or has a long blank stretch. Move the detail into the body of SKILL.md.",
    );
  return undefined;
}

/** Asked once the frontmatter has failed, since such a character explains that better than its effect does. */
export function straySpaceIn(block: string): string | undefined {
  const found = findStraySpace(block);
  return found && `In line ${found.line + 1} of SKILL.md, ${found.problem}`;
}

export interface Heading {
  name?: string | undefined;
  description?: string | undefined;
}

/** The name and description in a SKILL.md, as far as they can be read. */
export function headingIn(skillFile: Buffer): Heading {
  const parsed = readFrontmatter(skillFile.toString("utf8", 0, 4 * MAX_LENGTH));
  if (parsed instanceof Refusal) return {};
  return { name: textField(parsed.fields, "name"), description: textField(parsed.fields, "description") };
}

/** A field as text, or undefined when it is missing, blank or not a single value. */
export function textField(fields: Record<string, unknown>, key: string): string | undefined {
  const value = fields[key];
  if (typeof value !== "string" && typeof value !== "number" && typeof value !== "boolean") return undefined;
  return String(value).trim() || undefined;
}

type Parsed = Frontmatter["fields"] | Refusal;

const remembered = new Map<string, Parsed>();
let matter: typeof import("gray-matter") | undefined;

/** One change has the same frontmatter read by its validation, its notes and its card, and YAML is slow to parse. */
function knownFieldsIn(block: string): Parsed {
  // The block itself, as a key, would keep its whole file in memory.
  const key = hashOf(block);
  const fields = remembered.get(key) ?? parseLeniently(block);
  if (remembered.size >= MOST_REMEMBERED) remembered.clear();
  remembered.set(key, fields);
  return fields;
}

function parseLeniently(block: string): Parsed {
  let lines = block.replace(/\r$/gm, "").split("\n");
  for (let repairs = 0; ; repairs++) {
    const source = lines.join("\n");
    const document = parseDocument(source, { uniqueKeys: false, prettyErrors: false, logLevel: "silent" });
    const [error] = document.errors;
    if (!error) {
      try {
        const value: unknown = document.toJS({ maxAliasCount: MAX_ALIASES });
        const isMapping = typeof value === "object" && value !== null && !Array.isArray(value);
        return isMapping ? { ...value } : unreadable(NO_FIELDS);
      } catch (failure) {
        // A value such as `*bold* text` reads as an alias that nothing defines.
        const aliased = lines.findIndex((line) => /^[\w-]+:[ \t]+\*/.test(line));
        const repaired = repairs < MAX_REPAIRS && quoteValueAt(lines, aliased);
        if (!repaired) return unreadable(`The frontmatter cannot be read (${messageOf(failure)}). Spell aliases out.`);
        lines = repaired;
        continue;
      }
    }

    const line = source.slice(0, error.pos[0]).split("\n").length - 1;
    const repaired = repairs < MAX_REPAIRS && quoteValueAt(lines, line);
    if (!repaired) {
      return unreadable(
        `The frontmatter is not valid YAML at line ${line + 2} of SKILL.md (${error.message.slice(0, 120)}). Write each field as "key: value" and quote values that hold punctuation.`,
      );
    }
    lines = repaired;
  }
}

/** Quotes the top-level value that covers this line, keeping the line count so that errors stay true. */
function quoteValueAt(lines: string[], line: number): string[] | undefined {
  const continues = (index: number) => index < lines.length && /^(\s|$)/.test(lines[index] ?? "");
  let first = line;
  while (first > 0 && continues(first)) first--;
  let end = first + 1;
  while (continues(end)) end++;

  const entry = /^([\w.-]+):(?:\s(.*))?$/s.exec(lines[first] ?? "");
  if (!entry) return undefined;
  const parts = [entry[2] ?? "", ...lines.slice(first + 1, end)].map((part) => part.trim());
  const value = JSON.stringify(parts.filter(Boolean).join(" "));
  return lines.toSpliced(first, end - first, `${entry[1]}: ${value}`, ...parts.slice(1).map(() => ""));
}

function unreadable(error: string): Refusal {
  return new Refusal("invalid_frontmatter", error);
}
