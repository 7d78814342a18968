import { createRequire } from "node:module";
import type MarkdownIt from "markdown-it";

export interface TextLine {
  /** From 1. */
  number: number;
  text: string;
  /** It is a heading of this level. */
  level?: number | undefined;
  /** It lies in a block of code, or in a file that is no Markdown. */
  isCode: boolean;
  /** The line that opens the fence which it lies inside. */
  fence?: string | undefined;
}

interface Reading {
  /** Without the frontmatter. */
  lines: TextLine[];
  /** The line of a fence that swallows the rest of the file. */
  openFence?: number | undefined;
}

export const INLINE_CODE = /(`{1,3})[^`].{0,500}?\1/g;

const FRONTMATTER = /^\uFEFF?---[ \t]*\r?\n(?:.*\r?\n)*?---[ \t]*(?=\r?\n|$)/;
export const LARGEST_PARSED = 512 * 1024;
const MOST_REMEMBERED = 8;

const remembered = new Map<string, Reading>();
let parser: InstanceType<typeof MarkdownIt> | undefined;

export function isMarkdown(path: string): boolean {
  return /\.(?:md[cx]?|markdown)$/i.test(path);
}

/** Several checks read the same two versions, so the latest readings are kept. */
export function readingOf(path: string, text = ""): Reading {
  if (!isMarkdown(path) || text.length > LARGEST_PARSED) return { lines: linesOf(text, true) };
  const reading = remembered.get(text) ?? parse(text);
  if (remembered.size >= MOST_REMEMBERED) remembered.clear();
  remembered.set(text, reading);
  return reading;
}

/** Whether text that is put before this line, counted from 0, lies in neither the frontmatter nor a block of code. */
export function isProseBefore({ lines, openFence = Number.POSITIVE_INFINITY }: Reading, index: number): boolean {
  const at = index + 1 - (lines[0]?.number ?? 1);
  const line = lines[at];
  const opensFence = lines[at + 1]?.fence !== undefined;
  return line !== undefined && index < openFence && (!line.isCode || (!line.fence && opensFence));
}

export function withoutInlineCode(line: string): string {
  return line.includes("`") ? line.replace(INLINE_CODE, "``") : line;
}

function linesOf(text: string, isCode: boolean): TextLine[] {
  return text.split(/\r?\n/).map((line, index) => ({ number: index + 1, text: line, isCode }));
}

function parse(text: string): Reading {
  if (!parser) {
    // With HTML on, a tag such as <example> would hide the fences below it, which a model still reads as fences.
    parser = new (createRequire(import.meta.url)("markdown-it") as typeof MarkdownIt)("commonmark", { html: false });
    parser.core.ruler.enableOnly(["block"]);
  }
  const skipped = FRONTMATTER.exec(text)?.[0].split("\n").length ?? 0;
  const lines = linesOf(text, false).slice(skipped);
  let openFence: number | undefined;
  for (const { type, map, markup, tag, level } of parser.parse(lines.map((line) => line.text).join("\n"), {})) {
    const [from = 0, to = 0] = map ?? [];
    const first = lines[from];
    if (first && type === "heading_open" && markup.startsWith("#")) first.level = Number(tag.slice(1));
    if (type !== "fence" && type !== "code_block") continue;
    for (const line of lines.slice(from, to)) line.isCode = true;
    for (const line of type === "fence" ? lines.slice(from + 1, to) : []) line.fence = first?.text;
    const last = to - from > 1 ? (lines[to - 1]?.text.trim() ?? "") : "";
    const isClosed = last.startsWith(markup) && /^(.)\1*$/.test(last);
    if (type === "fence" && level === 0 && !isClosed) openFence = first?.number;
  }
  return { lines, openFence };
}
