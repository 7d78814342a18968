import { tmpdir } from "node:os";
import { parseAllDocuments } from "yaml";
import { isMarkdown, readingOf } from "../skills/markdown.js";
import type { Check, Problem, WrittenFile } from "./check.js";
import { beyond } from "./check.js";
import { runOutside } from "./outside-command.js";

/** Undefined when the text parses. `missing` names a program that is not installed, and `unknown` another cause. */
type Verdict = { error: string; line?: number | undefined } | { missing: string } | { unknown: string } | undefined;

interface Language {
  name: string;
  path: RegExp;
  shebang?: RegExp;
  parse(text: string, path: string): Verdict | Promise<Verdict>;
}

const TIME_LIMIT_MS = 10_000;
const LARGEST_PARSED = 1024 * 1024;
/** Each may take a process, and the agent waits for its answer. */
const MOST_FILES = 200;

const NOT_MEANT_TO_PARSE = /(?:^|\/)(?:templates?|fixtures?|testdata)\/|\.(?:template|tmpl|tpl)\./i;
const JSX = /<\/?[A-Za-z][\w.]*(?:\s|\/?>|$)/;
const TEMPLATE_TAG = /(?<![$"'{])\{\{[ \w.|-]{1,80}\}\}|\{\{-? |\{%-? |<%[= ]|(?<![<\w])<[A-Z][A-Z_-]{2,}>/;
const TAKES_COMMENTS = /\.jsonc$|(?:^|\/)(?:[jt]sconfig[^/]*|\.eslintrc|\.?devcontainer|\.vscode\/[^/]+)\.json$/;

const PYTHON = `import sys
try: compile(sys.stdin.buffer.read(), "file", "exec", dont_inherit=True)
except SyntaxError as error: sys.exit(f"line {error.lineno}: {error.msg}")`;

const LANGUAGES: Language[] = [
  { name: "JSON", path: /\.jsonc?$/i, parse: parseJson },
  { name: "YAML", path: /\.ya?ml$/i, parse: parseYaml },
  { name: "TOML", path: /\.toml$/i, parse: parseToml },
  {
    name: "Python",
    path: /\.py$/i,
    shebang: /^#!.*python/,
    parse: (text) => ask(["python3", "-I", "-W", "ignore", "-c", PYTHON], text),
  },
  { name: "zsh", path: /\.zsh$/i, shebang: /^#!.*\bzsh/, parse: (text) => ask(["zsh", "-f", "-n"], text) },
  { name: "shell", path: /\.(?:ba)?sh$/i, shebang: /^#!.*\b(?:ba|da)?sh\b/, parse: parseShell },
  { name: "JavaScript", path: /\.[cm]?js$/i, shebang: /^#!.*\bnode\b/, parse: parseJavaScript },
];

export const syntax: Check = async ({ written }) => {
  const problems = written.filter(({ path }) => isMarkdown(path)).flatMap(openFenceIn);
  const sources = written.flatMap((file) => {
    const language = languageOf(file);
    return language && !NOT_MEANT_TO_PARSE.test(file.path) ? { file, language } : [];
  });
  for (const [index, { file, language }] of sources.entries()) {
    const isTooLarge = index >= MOST_FILES || file.text.length > LARGEST_PARSED;
    const verdict = isTooLarge ? { unknown: "the change is too large" } : await language.parse(file.text, file.path);
    problems.push(...(await problemsOf(file, language, verdict)));
  }
  return problems;
};

async function problemsOf(written: WrittenFile, { name, parse }: Language, verdict: Verdict): Promise<Problem[]> {
  const { path: file, was, text, isConfidential } = written;
  if (!verdict) return [];
  if ("missing" in verdict) return [{ status: "warning", file, message: `Not checked: ${verdict.missing}.` }];
  if ("unknown" in verdict) return [{ status: "error", file, message: `Not checked: ${verdict.unknown}.` }];
  const { error, line } = verdict;
  const near = line
    ? text
        .split("\n", line + 1)
        .slice(-3)
        .join("\n")
    : text;
  const isOtherLanguage = TEMPLATE_TAG.test(near) || (name === "JavaScript" && JSX.test(near));
  if (was === undefined ? isOtherLanguage : "error" in ((await parse(was, file)) ?? {})) return [];
  const message = `It ${was === undefined ? "does not parse" : "no longer parses"} as ${name}${isConfidential ? "" : ` (${error})`}.`;
  return [{ status: "failed", file, message, ...(line && { line }) }];
}

function languageOf({ path, text }: WrittenFile): Language | undefined {
  const first = text.slice(0, 100).split("\n", 1)[0] ?? "";
  if (isMarkdown(path) || /\.[cm]?ts$/.test(path)) return undefined;
  return LANGUAGES.find(({ shebang }) => shebang?.test(first)) ?? LANGUAGES.find((each) => each.path.test(path));
}

function openFenceIn({ path, was, text }: WrittenFile): Problem[] {
  const line = readingOf(path, text).openFence;
  const message = "A code fence is never closed, so all that follows it is read as code. Close it.";
  if (line && !readingOf(path, was).openFence) return [{ status: "failed", file: path, line, message }];
  // Where an end is missing, the next block's end closes the fence, and that block's start is left inside it.
  // A block that shows Markdown, or has a longer fence, may well hold other fences.
  const swallowed = (version: string | undefined) =>
    readingOf(path, version).lines.filter(
      (each) => /^ {0,3}```\w/.test(each.text) && /^ {0,3}```(?!`|markdown|mdx?\b|text)/.test(each.fence ?? ""),
    );
  const [start] = beyond(swallowed(text), swallowed(was), (each) => each.text);
  const hint = "A code fence opens inside another, which was probably not closed.";
  return start ? [{ status: "warning", file: path, line: start.number, message: hint }] : [];
}

async function parseJson(text: string, path: string): Promise<Verdict> {
  const { parse, printParseErrorCode } = await import("jsonc-parser");
  const errors: { error: number; offset: number; length: number }[] = [];
  const isLenient = TAKES_COMMENTS.test(path);
  parse(text.replace(/^\uFEFF/, ""), errors, { disallowComments: !isLenient, allowTrailingComma: isLenient });
  const [first] = errors;
  const words = first && printParseErrorCode(first.error).replace(/(?<=[a-z])(?=[A-Z])/g, " ");
  return words ? { error: words.toLowerCase(), line: lineAt(text, first.offset) } : undefined;
}

function parseYaml(text: string): Verdict {
  const documents = parseAllDocuments(text, { prettyErrors: false, uniqueKeys: false, logLevel: "silent" });
  const [first] = documents.flatMap(({ errors }) => errors);
  return first && { error: first.message, line: lineAt(text, first.pos[0]) };
}

async function parseToml(text: string): Promise<Verdict> {
  const { parse, TomlError } = await import("smol-toml");
  try {
    parse(text.replace(/^\uFEFF/, ""), { integersAsBigInt: "asNeeded" });
    return undefined;
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    return { error: error.message.split("\n")[0] ?? "", line: error.line };
  }
}

/** A script may switch extended globs on as it runs, which a parse alone would not see. */
function parseShell(text: string): Promise<Verdict> {
  return ask(["bash", "--norc", "-O", "extglob", "-n"], text);
}

/** A file named .js may be either kind of module. */
async function parseJavaScript(text: string, path: string): Promise<Verdict> {
  const as = (type: string) => ask([process.execPath, "--check", `--input-type=${type}`], text);
  if (/\.[cm]js$/.test(path)) return as(path.endsWith(".cjs") ? "commonjs" : "module");
  const asModule = await as("module");
  return asModule && (await as("commonjs")) && asModule;
}

async function ask(command: string[], input: string): Promise<Verdict> {
  const env = { PATH: process.env.PATH, HOME: process.env.HOME, LC_ALL: "C.UTF-8" };
  const result = await runOutside(command, { cwd: tmpdir(), input, env, timeLimitMs: TIME_LIMIT_MS });
  if ("problem" in result)
    return result.isMissing
      ? { missing: `${command[0]} is not installed` }
      : { unknown: `${command[0]} ${result.problem}` };
  if (result.status === 0) return undefined;
  const line = /(?:line |\[stdin\]:)(\d+)/.exec(result.errors)?.[1];
  const error = /(?:SyntaxError|line \d+): (.*)/.exec(result.errors)?.[1] ?? /parse error.*/.exec(result.errors)?.[0];
  // A version manager's stand-in for a program that is not there fails too, but names no error in the text.
  return error ? { error, line: line ? Number(line) : undefined } : { missing: `${command[0]} did not run` };
}

function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split("\n").length;
}
