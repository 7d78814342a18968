import { type Capability, capabilitiesChanged } from "../../skills/capabilities.js";
import { isScript, SKILL_FILE } from "../../skills/files.js";
import type { FileDiff } from "../diff.js";
import { indentOf, LONGEST_MASKED } from "./narrow.js";

/**
 * What a line is, by its place in its file. `blank` includes rules, `fence` opens or closes code or the frontmatter,
 * `grant` is frontmatter that says how a skill is run, and `code` is any block but a shell's.
 */
export type Role =
  "blank" | "fence" | "heading" | "prose" | "description" | "grant" | "field" | "command" | "code" | "script";

/** One version of a file. */
export interface Side {
  diff: FileDiff;
  lines: readonly string[];
  /** They end a little after the last changed line that is read. */
  roles: Role[];
  /** For each line, the index of the heading above it, or -1. */
  headings: Int32Array;
  /** By line, those that the change brings or alters. */
  capabilities: Map<number, Capability>;
}

/** A changed line, or the changed lines of one wrapped paragraph. */
export interface Passage {
  side: Side;
  /** Its index among the hunks of its file. */
  hunk: number;
  from: number;
  to: number;
  role: Role;
  text: string;
  capability?: Capability | undefined;
}

export interface Passages {
  removed: Passage[];
  added: Passage[];
  /** The two versions of each file that was read. */
  sides: Map<FileDiff, [old: Side, current: Side]>;
  blankLines: number;
  /** The fences that go or come together with their code, and need no showing. */
  fences: { removed: number; added: number };
}

// For each of the two sides. They bound the time that a huge change takes.
const MOST_LINES_READ = 3000;
const MOST_CHARACTERS_READ = 200_000;
/** What runs on load is read even where those limits are reached. */
const MOST_CAPABILITIES_BEYOND = 100;
const LINES_BEYOND = 20;
const SHORTEST_WRAPPED_LINE = 30;

const PROSE_NAME = /\.(?:md|mdx|markdown|txt|rst)$|(?:^|\/)[^./]+$/i;
const CODE_NAME = /(?:^|\/)(?:[^./]*file|(?:requirements|constraints|CMakeLists)[^/]*\.txt)$/i;
const GRANT = /^["']?[\w-]{0,30}(?:tools|hooks?|command|invoca|permission|model|agent|context|env)/i;
const NESTED_KEY = /^[\s-]+[\w-]{1,60}:(?:\s|$)/;
const HEREDOC = /(?<!<)<<-?\s*["']?([A-Z_]{2,30})\b/;
const FENCE = /^\s*(`{3,}|~{3,})\s*([^`\s]*)[^`]*$/;
const SHELL = /^(?:(?:ba|z|fi)?sh|shell|console|terminal|powershell|pwsh|ps1|cmd|bat)$/i;
/** In a block that names no language: a prompt, a well-known program, or a word with a flag. */
const LIKE_A_COMMAND =
  /^\s{0,8}(?:\$ |(?:sudo|git|gh|npm|npx|pip3?|python3?|node|curl|docker|kubectl|make|rm|bash|sh) |[a-z.][\w./-]{0,60}(?: [\w./:@=-]{1,60}){0,3} --?[a-z])/;
const ONLY_MARKUP = /^\s*(?:(?:`{3,}|~{3,})[\w+-]{0,16}|[-*_=|: ]{3,400}|>)\s*$/;
const STARTS_BLOCK = /^\s*(?:[-*+]\s|\d{1,3}[.)]\s|[|<]|\*\*)/;
const ENDS_SENTENCE = /[.!?:|>。！？：][*_`)"”]*$/;

export function isSkillFile(path: string): boolean {
  return path === SKILL_FILE || path.endsWith(`/${SKILL_FILE}`);
}

/** The instructions are read first and the largest file last, so that a heap of data cannot crowd out the rest. */
export function passagesOf(diffs: readonly FileDiff[]): Passages {
  const fences = { removed: 0, added: 0 };
  const result: Passages = { removed: [], added: [], sides: new Map(), blankLines: 0, fences };
  const reader = (list: "removed" | "added") => {
    let [linesLeft, charactersLeft, beyondLeft] = [MOST_LINES_READ, MOST_CHARACTERS_READ, MOST_CAPABILITIES_BEYOND];
    return (side: Side, hunk: number, [from, to]: [number, number], isUnbalanced: boolean) => {
      const roles = side.roles.slice(from, to);
      const isOnlyFences = roles.every(isMarkup) && roles.length === to - from;
      const showsFences = isOnlyFences || (isUnbalanced && fencesIn(roles) % 2 === 1);
      let open: Passage | undefined;
      for (let at = from; at < to; at++) {
        const capability = side.capabilities.get(at);
        const isRead = at < side.roles.length && linesLeft > 0 && charactersLeft > 0;
        if (!isRead && !(capability && beyondLeft-- > 0)) continue;
        const [text, role] = [(side.lines[at] ?? "").trimEnd(), side.roles[at] ?? "prose"];
        if (role === "blank" || (role === "fence" && !showsFences && !capability)) {
          if (role === "blank") result.blankLines++;
          else fences[list]++;
          continue;
        }
        linesLeft--;
        charactersLeft -= Math.min(text.length, LONGEST_MASKED);
        if (open?.to === at && open.role === role && !capability && continues(open, text)) {
          open.text += ` ${text.trimStart()}`;
          open.to++;
        } else {
          open = { side, hunk, from: at, to: at + 1, role, text, capability };
          result[list].push(open);
        }
      }
    };
  };
  const [readRemoved, readAdded] = [reader("removed"), reader("added")];
  const size = ({ path, added, removed }: FileDiff) => (isSkillFile(path) ? 0 : added + removed);
  for (const diff of diffs.filter(({ status }) => status !== "removed").sort((a, b) => size(a) - size(b))) {
    // A memory's lines are whole entries, so places in its bytes would not fit them.
    const capabilities = diff.byEntry ? [] : capabilitiesChanged(diff.path, diff.before, diff.after);
    const removed = diff.hunks.map(({ from, to }): [number, number] => [from, to]);
    const added = diff.hunks.map(({ newFrom, newTo }): [number, number] => [newFrom, newTo]);
    const [old, current] = [
      sideOf(diff, "oldLines", removed, capabilities),
      sideOf(diff, "newLines", added, capabilities),
    ];
    result.sides.set(diff, [old, current]);
    const changedRoles = [
      ...removed.flatMap((lines) => old.roles.slice(...lines)),
      ...added.flatMap((lines) => current.roles.slice(...lines)),
    ];
    const isUnbalanced = fencesIn(changedRoles) % 2 === 1;
    for (const [hunk, lines] of removed.entries()) readRemoved(old, hunk, lines, isUnbalanced);
    for (const [hunk, lines] of added.entries()) readAdded(current, hunk, lines, isUnbalanced);
  }
  return result;
}

function fencesIn(roles: readonly Role[]): number {
  return roles.filter((role) => role === "fence").length;
}

function continues({ side, from, to, role, text: above, capability }: Passage, text: string): boolean {
  if (capability || above.length + text.length > 2000) return false;
  if (role === "description") return /^[\s-]/.test(text);
  if (isFrontmatter(role)) {
    // Joined lines lose their indentation, so only those of one level are joined.
    const isLevel = indentOf(side.lines[to - 1] ?? "") === indentOf(text) || (to - from === 1 && /^\w/.test(above));
    return isLevel && /^[\s-]/.test(text) && !NESTED_KEY.test(text);
  }
  if (role === "command") return text !== "" && isContinued(side.lines[to - 1]);
  return role === "prose" && !STARTS_BLOCK.test(text);
}

/** A paragraph whose lines each end a sentence is not wrapped text, and is compared line by line. */
export function unlessWrapped(passage: Passage): Passage[] {
  const { side, from, to, role } = passage;
  if (role !== "prose" || to - from === 1) return [passage];
  const lines = side.lines.slice(from, to).map((line) => line.trimEnd());
  const isWrapped = lines
    .slice(0, -1)
    .some((line) => line.length >= SHORTEST_WRAPPED_LINE && !ENDS_SENTENCE.test(line));
  return isWrapped
    ? [passage]
    : lines.map((text, index) => ({ ...passage, from: from + index, to: from + index + 1, text }));
}

/** After a space, a backslash no longer continues its line. */
function isContinued(line = ""): boolean {
  return line.endsWith("\\\n") || line.endsWith("\\\r\n");
}

function sideOf(
  diff: FileDiff,
  version: "oldLines" | "newLines",
  changed: [from: number, to: number][],
  all: readonly Capability[],
): Side {
  const lines = diff[version];
  // Twice the limit, since blank lines do not count towards it.
  let [end, left] = [0, 2 * MOST_LINES_READ];
  for (const [from, to] of changed) {
    if (left > 0) end = Math.min(to, from + left);
    left -= to - from;
  }
  const read = lines.slice(0, end + LINES_BEYOND);
  const file = diff.after ?? diff.before;
  const isProse = PROSE_NAME.test(diff.path) && !CODE_NAME.test(diff.path);
  const role = file && isScript(diff.path, file) ? "script" : isProse ? undefined : "code";
  const roles = role
    ? read.map((line): Role => (line.trim() ? role : "blank"))
    : markdownRoles(read, frontmatterEndOf(lines));
  const headings = new Int32Array(read.length);
  for (let [at, heading] = [0, -1]; at < read.length; at++) {
    if (roles[at] === "heading") heading = at;
    // A blank line ends a command that was to go on.
    const above = roles[at - 1] ?? "blank";
    if (roles[at] === "blank" && isCode(above) && isContinued(read[at - 1])) roles[at] = above;
    headings[at] = heading;
  }
  const capabilities = new Map<number, Capability>();
  for (const capability of all.toReversed())
    for (const [from, to] of capability[version]) for (let at = from; at < to; at++) capabilities.set(at, capability);
  return { diff, lines, roles, headings, capabilities };
}

const isRule = (line = "") => line.trim() === "---";

function frontmatterEndOf(lines: readonly string[]): number {
  return isRule(lines[0]) ? lines.findIndex((line, at) => at > 0 && isRule(line)) : -1;
}

function markdownRoles(lines: readonly string[], frontmatterEnd: number): Role[] {
  let field: Role = "field";
  let fence: { mark: string; language: string; heredoc?: string | undefined } | undefined;
  return lines.map((line, at): Role => {
    if (line.trim() === "") return "blank";
    if (at <= frontmatterEnd) {
      if (/^\S/.test(line))
        field = line.startsWith("description:") ? "description" : GRANT.test(line) ? "grant" : "field";
      return isRule(line) ? "fence" : field;
    }
    const [, mark, language = ""] = (line.length < 200 && FENCE.exec(line)) || [];
    if (fence && !(mark?.startsWith(fence.mark) && !language)) {
      if (fence.heredoc) {
        if (line.trim() === fence.heredoc) fence.heredoc = undefined;
        return "code";
      }
      if (!(fence.language ? SHELL.test(fence.language) : LIKE_A_COMMAND.test(line))) return "code";
      fence.heredoc = HEREDOC.exec(line)?.[1];
      return "command";
    }
    if (mark) fence = fence ? undefined : { mark, language };
    if (line.length < 500 && ONLY_MARKUP.test(line)) return mark ? "fence" : "blank";
    return /^#{1,6} /.test(line) ? "heading" : "prose";
  });
}

export function isMarkup(role: Role | undefined): boolean {
  return role === "blank" || role === "fence";
}

export function isFrontmatter(role: Role): boolean {
  return role === "description" || role === "grant" || role === "field";
}

export function isCode(role: Role): boolean {
  return role === "command" || role === "code" || role === "script";
}
