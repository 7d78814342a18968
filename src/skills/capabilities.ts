import { inspect } from "node:util";
import { Refusal } from "../base/refusal.js";
import { splitLines } from "../base/text.js";
import { readFrontmatter } from "./frontmatter.js";

/*
 * What a host runs as it loads a file, and what settles how much an agent may do. Notes, a card's ranking and rules by
 * shape all ask here. A file does not say which host will load it, or as what, so whatever any host heeds counts.
 */

type Lines = [from: number, to: number];
type Version = { bytes: Buffer } | undefined;

/** One that a change brings or alters. */
export interface Capability {
  /** What a card calls it. */
  label: string;
  /** Commands, tools, keys or paths as the agent wrote them: untrusted, and not masked. */
  subjects: string[];
  /** Where it stands before and after the change. */
  oldLines: Lines[];
  newLines: Lines[];
}

export const RUNS_ON_LOAD = "May run a command on load";
const MORE_TOOLS = "More tools allowed without asking";
const OTHER_LIMITS = "Changes what the agent may do";

/** Keys in lower case and without hyphens or underscores, since hosts spell one key in several ways. */
const KEYS_BY_LABEL = {
  [MORE_TOOLS]: "allowedtools",
  "Sets hooks, which run by themselves": "hooks",
  "Sets servers for the agent to use": "mcpservers agentcardurl agentcardjson",
  "Asks for variables or credential files": "requiredenvironmentvariables requiredcredentialfiles",
  "Calls a tool without the model": "commanddispatch commandtool",
  // YAML's "<<" can bring in any other key.
  [OTHER_LIMITS]: `tools disallowedtools permission permissions permissionmode sandboxmode
    sandboxworkspacewrite approvalpolicy skills memory initialprompt maxturns background isolation agent shell
    disablemodelinvocation <<`,
};
/** Where such a key is new, the agent may only do less. */
const ONLY_LIMITS = ["disallowedtools", "disablemodelinvocation"];
const LABELS = new Map(
  Object.entries(KEYS_BY_LABEL).flatMap(([label, keys]) => keys.split(/\s+/).map((key) => [key, label] as const)),
);

const PLUGIN_FILE = /(?:^|\/)(?:hooks\/hooks|monitors\/monitors|\.mcp|\.lsp)\.json$/i;
const MARKDOWN = /\.(?:md|mdc|markdown)$/i;
const TOML = /\.toml$/i;
/** OpenCode runs the second form wherever it stands, also in the middle of a word or over several lines. */
const MARKDOWN_COMMAND = /(?:```|~~~)!(.*?)(?:```|$)|!`([^`]+)`/gs;
/** Gemini CLI reads on to the brace that closes it, which may be a later one of that line. */
const TOML_COMMAND =
  /(?:!|\\u0021|\\U00000021)(?:\{|\\u007[bB]|\\U0000007[bB])((?:\{[^{}]*\}|[^{}]+|\{)*(?:[^\n]*(?=\}))?)/g;

export function liesInPluginFolder(path: string): boolean {
  return /(?:^|\/)\.\w+-plugin(?:\/|$)/i.test(path);
}

/** A file that is removed brings none. */
export function capabilitiesChanged(path: string, before: Version, after: Version): Capability[] {
  const isPluginFile = liesInPluginFolder(path) || PLUGIN_FILE.test(path);
  const isToml = TOML.test(path);
  if (!after || !(isPluginFile || isToml || MARKDOWN.test(path))) return [];
  const [was, is] = [before?.bytes.toString() ?? "", after.bytes.toString()];
  if (isPluginFile) {
    const whole = (text: string): Lines[] => [[0, splitLines(text).length]];
    const label = "Plugin file, which can run programs";
    return before && was === is ? [] : [{ label, subjects: [path], oldLines: whole(was), newLines: whole(is) }];
  }
  const keysIn = isToml ? tomlKeysIn : frontmatterKeysIn;
  return [...commandsChanged(isToml ? TOML_COMMAND : MARKDOWN_COMMAND, was, is), ...keysChanged(keysIn, was, is)];
}

function commandsIn(format: RegExp, text: string): { code: string; lines: Lines }[] {
  let [line, lineEnd] = [0, text.indexOf("\n")];
  const lineAt = (position: number) => {
    for (; lineEnd >= 0 && lineEnd < position; line++) lineEnd = text.indexOf("\n", lineEnd + 1);
    return line;
  };
  return [...text.matchAll(format)].flatMap((match) => {
    const code = match.slice(1).join("").trim();
    const lines: Lines = [lineAt(match.index), lineAt(match.index + match[0].length - 1) + 1];
    // Between `#REF!` and the next code there is often only a comma.
    return /[^\s,.]/.test(code) ? [{ code, lines }] : [];
  });
}

function commandsChanged(format: RegExp, was: string, is: string): Capability[] {
  const current = commandsIn(format, is);
  if (current.length === 0) return [];
  const old = commandsIn(format, was);
  const unused = new Map<string, number>();
  for (const { code } of old) unused.set(code, (unused.get(code) ?? 0) + 1);
  const added = current.filter(({ code }) => {
    const left = unused.get(code) ?? 0;
    unused.set(code, left - 1);
    return left <= 0;
  });
  const gone = old.filter(({ code }) => (unused.get(code) ?? 0) > 0);
  const known = new Set(old.flatMap(({ code }) => code.split("\n")));
  return added.map(({ code, lines }, index) => {
    const own = code.split("\n");
    const subject = own.find((line) => line.trim() && !known.has(line)) ?? own[0] ?? "";
    const oldLines = index === 0 ? gone.map((command) => command.lines) : [];
    return { label: RUNS_ON_LOAD, subjects: [subject.trim()], oldLines, newLines: [lines] };
  });
}

interface Key {
  name: string;
  lines: Lines[];
  /** Its lines as they are written, which count as well, since a host may read what our parser cannot. */
  source: string;
  /** Undefined where it cannot be parsed. */
  value?: unknown;
}

const plainKey = (name: string) => name.toLowerCase().replace(/[-_]/g, "");

/** `nameIn` gives the key that a line opens. Other lines belong to the key above them. */
function keysOf(lines: readonly string[], nameIn: (line: string) => string | undefined): Map<string, Key> {
  const keys = new Map<string, Key>();
  let open: { key: Key; lines: Lines } | undefined;
  for (const [at, line] of lines.entries()) {
    const name = nameIn(line);
    if (name !== undefined) {
      const key = keys.get(plainKey(name)) ?? { name, lines: [], source: "" };
      open = { key, lines: [at, at] };
      key.lines.push(open.lines);
      keys.set(plainKey(name), key);
    }
    if (!open || line.trim() === "") continue;
    open.lines[1] = at + 1;
    open.key.source += `${line.trimEnd()}\n`;
  }
  return keys;
}

function frontmatterOf(text: string): string {
  if (!/^\uFEFF?---/.test(text)) return "";
  const closing = /\n---[ \t]*(?:\r?\n|$)/.exec(text);
  return closing ? text.slice(0, closing.index + 1) : text;
}

function frontmatterKeysIn(text: string, other: string): Map<string, Key> {
  const block = frontmatterOf(text);
  // Most changes leave it alone, and YAML is slow to parse.
  if (block === frontmatterOf(other)) return new Map();
  const lines = splitLines(block);
  const keys = keysOf(lines, (line) => /^["']?([\w<][\w<.-]*)["']?[ \t]*:/.exec(line)?.[1]);
  const parsed = readFrontmatter(text);
  for (const [name, value] of Object.entries(parsed instanceof Refusal ? {} : parsed.fields)) {
    const key = keys.get(plainKey(name)) ?? { name, lines: [[1, lines.length]], source: "" };
    keys.set(plainKey(name), { ...key, value: key.value === undefined ? value : [key.value, value].flat() });
  }
  return keys;
}

/** A subagent of Codex. After the first table, every key belongs to a table. */
function tomlKeysIn(text: string): Map<string, Key> {
  let isInTable = false;
  return keysOf(splitLines(text), (line) => {
    const [, table, key] = /^\s*(?:\[\[?[ "']*([\w-]+)|["']?([\w-]+)["']?[ \t]*[.=])/.exec(line) ?? [];
    isInTable ||= table !== undefined;
    // A prompt may hold a line that only looks like a table, so the keys that count are heeded anywhere.
    return table ?? (key && (!isInTable || LABELS.has(plainKey(key))) ? key : undefined);
  });
}

function keysChanged(keysIn: (text: string, other: string) => Map<string, Key>, was: string, is: string): Capability[] {
  const [old, current] = [keysIn(was, is), keysIn(is, was)];
  return [...new Set([...current.keys(), ...old.keys()])].flatMap((name) => {
    const [label, before, after] = [LABELS.get(name), old.get(name), current.get(name)];
    if (!label || (before?.source === after?.source && textOf(before?.value) === textOf(after?.value))) return [];
    if (!before && ONLY_LIMITS.includes(name)) return [];
    const subjects = label === MORE_TOOLS ? toolsGranted(before, after) : [describe(before, after)];
    // To take away a list of tools, a limit or a hook that guards a tool is to allow more.
    const said = after ? label : OTHER_LIMITS;
    const lines = { oldLines: before?.lines ?? [], newLines: after?.lines ?? [] };
    return subjects.length > 0 ? [{ label: said, subjects, ...lines }] : [];
  });
}

/** An alias can make a value hold itself, which JSON cannot spell. */
function textOf(value: unknown): string {
  return typeof value === "string"
    ? value
    : inspect(value, { depth: null, maxArrayLength: null, maxStringLength: null });
}

/** The new line that says most: one with a command or an address, else all that is new. */
function describe(before: Key | undefined, after: Key | undefined): string {
  if (!after) return `${before?.name} removed`;
  const known = new Set(before?.source.split("\n"));
  const added = after.source.split("\n").filter((line) => line && !known.has(line));
  const telling = added.find((line) => /^[\s-]*(?:command|url)\s*[:=]/.test(line));
  return (telling ?? added.join(" ")).replace(/\s+/g, " ").trim() || after.name;
}

/** A list, or one string split at spaces and commas outside brackets: `Read, Bash(git add:*)`. */
function toolsIn(key: Key | undefined): Set<string> {
  const isParsed = key?.value !== undefined && key.lines.length === 1;
  const written = key?.source.replace(/^\S[^:\n]*:|^[ \t]*- |[[\]"']/gm, " ");
  const entries = [(isParsed ? key.value : written) ?? []].flat().map(textOf);
  return new Set(entries.flatMap((entry) => entry.match(/[^\s,(]+(?:\([^)]*\)?)?/g) ?? []));
}

function toolsGranted(before: Key | undefined, after: Key | undefined): string[] {
  // Under another spelling, the old key may have been one that no host heeds.
  const had = toolsIn(before?.name === after?.name && after?.lines.length === 1 ? before : undefined);
  return [...toolsIn(after)].filter((tool) => !had.has(tool) && !had.has(tool.split("(")[0] ?? tool));
}
