import { homedir } from "node:os";
import { basename, resolve } from "node:path";
import { splitScript } from "./syntax.js";

/** A program that a script runs, without the wrappers around it. */
export interface Run {
  program: string;
  args: string[];
  cwd: string;
  /** What it reads, as text or as a file's path, where the script shows that. */
  input: string | undefined;
  inputFile: string | undefined;
  outputs: string[];
  /** For a program that `find` feeds: globs for the names of the files that it gets, where those can be told. */
  foundNames?: string[] | undefined;
}

/** Ends a path that stands for some of the files in a folder. */
export const FOUND = "{}";

const MOST_NESTED_SHELLS = 5;
const SHELL = /^(?:ba|z|da|k|fi)?sh$/;
export const KEYWORDS = new Set(["!", "{", "if", "then", "elif", "else", "while", "until", "do"]);

/** Programs that run the rest of their line, each with its options that take a value. */
export const WRAPPERS = new Map(
  Object.entries({
    sudo: "-u -g -C -D -p",
    doas: "-u",
    env: "-u -C",
    command: "",
    builtin: "",
    exec: "-a",
    nohup: "",
    setsid: "",
    time: "",
    nice: "-n",
    stdbuf: "",
    timeout: "-s -k",
    xargs: "-n -I -P -L -d -a",
    npx: "-p --package",
    bunx: "-p --package",
    pnpx: "--package",
    npm: "--prefix -p --package -w --workspace",
    pnpm: "-C --dir -F --filter",
    yarn: "--cwd",
    bun: "",
    node: "-r --require --import",
  }).map(([name, options]) => [name, options.split(" ")]),
);
const RUNNER_VERB = /^(?:exec|x|dlx)$/;

export function runsOf(script: string, cwd: string, depth = 0): Run[] {
  const folders = [cwd];
  let previous: Run | undefined;
  return splitScript(script).flatMap(({ words, outputs, input, inputFile, isPiped, level }) => {
    // A subshell's `cd` ends with it.
    folders.length = Math.min(folders.length, level + 1);
    while (folders.length <= level) folders.push(folders.at(-1) ?? cwd);
    const [program = "", ...args] = unwrapped(words);
    const alone = { program, args, cwd: folders[level] ?? cwd, input, inputFile, outputs };
    const run = isPiped && previous ? fedBy(previous, alone, words) : alone;
    previous = run;
    if (program === "cd" || program === "pushd") folders[level] = resolve(run.cwd, operandsOf(args)[0] ?? homedir());
    const inner = depth < MOST_NESTED_SHELLS ? innerScript(run) : undefined;
    return inner === undefined ? [run] : [run, ...runsOf(inner, run.cwd, depth + 1)];
  });
}

/** Follows a pipe from the two programs whose output is plain to see. What `find` prints lies in its folders. */
function fedBy({ program, args, input, inputFile }: Run, run: Run, words: string[]): Run {
  if (program === "cat") return { ...run, input: run.input ?? input, inputFile: operandsOf(args)[0] ?? inputFile };
  if (program !== "find" || !words.includes("xargs")) return run;
  return withFound(run.args.includes("{}") ? run : { ...run, args: [...run.args, "{}"] }, args);
}

/** Puts a file in each folder that `find` searches in the place of `{}`. */
export function withFound(run: Run, findArgs: string[]): Run {
  const firstTest = findArgs.findIndex((arg) => /^(?:-[a-z]|[(!])/.test(arg));
  const folders = operandsOf(firstTest < 0 ? findArgs : findArgs.slice(0, firstTest));
  const found = (folders.length > 0 ? folders : ["."]).map((folder) => `${folder}/${FOUND}`);
  return { ...run, args: run.args.flatMap((arg) => (arg === "{}" ? found : arg)), foundNames: namesFoundBy(findArgs) };
}

/** Undefined once it also goes by anything but a file's name, such as its age or its path. */
function namesFoundBy(findArgs: string[]): string[] | undefined {
  const action = findArgs.findIndex((arg) => /^-(?:exec|execdir|ok)$/.test(arg));
  const tests = findArgs.slice(0, action < 0 ? undefined : action);
  const isPlain = (arg: string) =>
    !/^[-!]/.test(arg) || /^-(?:i?name|type|o|or|mindepth|depth|delete|print0?)$/.test(arg);
  const names = tests.filter((_, index) => /^-i?name$/.test(tests[index - 1] ?? ""));
  return tests.every(isPlain) ? (names.length > 0 ? names : ["*"]) : undefined;
}

function unwrapped(words: string[]): string[] {
  let wrapper: string | undefined;
  for (let index = 0; index < words.length; index++) {
    const word = words[index] ?? "";
    if (WRAPPERS.has(basename(word))) wrapper = basename(word);
    else if (wrapper === "command" && /^-[vV]$/.test(word)) return [];
    else if (wrapper && WRAPPERS.get(wrapper)?.includes(word)) index++;
    else if (wrapper && (/^(?:-|[\d.]+[smh]?$)/.test(word) || RUNNER_VERB.test(word))) continue;
    // "npm install" and "yarn unlink" are not the programs of those names.
    else if (wrapper && /^(?:npm|pnpm|yarn|bun)$/.test(wrapper) && !/skillgate|^skills(?:@|$)/.test(word)) return [];
    else if (!KEYWORDS.has(word) && !/^\w+=/.test(word)) return words.slice(index);
  }
  return [];
}

/** What a shell is told to run. */
export function innerScript({
  program,
  args,
  input,
}: Pick<Run, "program" | "args"> & { input?: string | undefined }): string | undefined {
  if (program === "eval") return args.join(" ");
  if (!SHELL.test(basename(program))) return undefined;
  const flag = args.findIndex((arg) => /^-[a-z]*c$/.test(arg));
  if (flag >= 0) return args[flag + 1];
  return operandsOf(args).length === 0 ? input : undefined;
}

export function operandsOf(args: string[]): string[] {
  const end = args.includes("--") ? args.indexOf("--") : args.length;
  return args.filter((arg, index) => index > end || !arg.startsWith("-"));
}
