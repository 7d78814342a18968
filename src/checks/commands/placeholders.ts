// A skill writes `gh pr view <number>` where the session ran `gh pr view 482`.

/** They stand for a part of a word, and for any number of words. The shell gives neither a meaning. */
const SOME_TEXT = "\uE000";
const ANY_WORDS = "\uE001";

/** The shell would read these as redirections, or as several words. */
const BRACKETED =
  /<[A-Za-z](?:[^<>\n]{0,60}[^<>\s])?>|\{\{ ?[A-Za-z][\w.-]{0,40} ?\}\}|(?<![$%@])\{[A-Za-z][\w-]{0,40}\}/g;
const ELLIPSIS = /(?<=[\s\uE000])(?:\.\.\.|…)(?=\s|$)/g;
const OPTIONAL = /(?<=\s)\[([-\w\uE000\uE001][^[\]\n]{0,60})\](?=\s|$)/g;
const IN_A_WORD = [
  /\$(?:[A-Za-z_]\w*|\{\w+\}|(?!\d))|^\$\d$/g,
  /(?<=[/:])\[[\w-]+\]/g,
  /(?<![A-Za-z])v?[Xx]\.[Yy]\.[Zz]\b/g,
  /^.*\bpath\/to\/.*$/g,
  /\b(?:your|my)[-_][\w-]+/g,
  /^(?:input|output|file|filename)(?=\.\w+$)/g,
];
const CAPITALS = /\b[A-Z][A-Z\d_]+\b(?!=)/g;
/** Capitals that mean themselves. */
const KEYWORD =
  /^(?:\w*HEAD|GET|POST|PUT|PATCH|DELETE|README|CHANGELOG|LICENSE|SKILL|AGENTS|CLAUDE|TODO|UTC|DEBUG|INFO|WARN|ERROR|ON|OFF|ALL)$/;
/** With one of these a command does not do its work, so no placeholder stands for them. */
const REHEARSAL = /^--(?:help|version|dry-run)$/;

/** Of the same length, and safe to split into commands. */
export function withoutBrackets(script: string): string {
  return script.replace(BRACKETED, (found) => "x".repeat(found.length));
}

/** The script with its placeholders marked: without what it calls optional, and with it. */
export function patternsOf(script: string): string[] {
  const marked = script
    .replace(BRACKETED, (found) => (/(?:\.\.\.|…|\b(?:args|flags|options))>$/.test(found) ? ANY_WORDS : SOME_TEXT))
    .replace(ELLIPSIS, ANY_WORDS)
    .replaceAll(SOME_TEXT + ANY_WORDS, ANY_WORDS);
  const filled = marked.replace(OPTIONAL, (_, inner: string) => {
    if (inner.startsWith("-")) return inner;
    return /\.\.\.|\uE001|^(?:args|flags|options)$/i.test(inner) ? ANY_WORDS : SOME_TEXT;
  });
  return [...new Set([marked.replace(OPTIONAL, ""), filled])];
}

export function isFlag(word: string): boolean {
  return /^-./.test(word);
}

/** It has no placeholder and needs no quotes, so a script that ran it holds it letter for letter. */
export function isPlain(word: string): boolean {
  return /^[a-z:-]+$/.test(word) && IN_A_WORD.every((placeholder) => word.search(placeholder) < 0);
}

export function wordsFit(patterns: readonly string[], words: readonly string[]): boolean {
  const allFit = (some: readonly string[], from: number) =>
    some.every((pattern, index) => wordFits(pattern, words[from + index] ?? ""));
  const first = patterns.indexOf(ANY_WORDS);
  if (first < 0) return patterns.length === words.length && allFit(patterns, 0);
  const [start, end] = [patterns.slice(0, first), patterns.slice(first).filter((each) => each !== ANY_WORDS)];
  if (words.some((word) => REHEARSAL.test(word) && !patterns.includes(word))) return false;
  return words.length >= start.length + end.length && allFit(start, 0) && allFit(end, words.length - end.length);
}

export function wordFits(pattern: string, word: string): boolean {
  if (pattern === word) return true;
  // A value is no option, and an option can change what a command does.
  if (isFlag(word) !== isFlag(pattern)) return false;
  // A skill gives a path from its own folder or the project's, where the agent gave all of it.
  if (word.startsWith("/") && /^\w.*\/./.test(pattern) && word.endsWith(`/${pattern}`)) return true;
  const marked = IN_A_WORD.reduce((text, placeholder) => text.replace(placeholder, SOME_TEXT), pattern);
  const capitalsCount =
    !isFlag(pattern) && !/^[A-Z_]+$/.test(word) && !/\s/.test(pattern.replace(/^[\w-]+: (?:Bearer )?/, ""));
  const parts = marked.replace(CAPITALS, (name) => (capitalsCount && !KEYWORD.test(name) ? SOME_TEXT : name));
  return holdsInOrder(word, parts.split(/[\uE000\uE001]+/));
}

/** With at least one character between each two. */
function holdsInOrder(word: string, [first = "", ...rest]: string[]): boolean {
  const last = rest.pop();
  if (last === undefined || !word.startsWith(first) || !word.endsWith(last)) return false;
  let end = first.length;
  for (const part of rest) {
    const at = word.indexOf(part, end + 1);
    if (at < 0) return false;
    end = at + part.length;
  }
  return end < word.length - last.length;
}
