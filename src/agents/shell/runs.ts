import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join, resolve } from "node:path";
import { splitScript } from "./syntax.js";

/** A program that a script runs, without the wrappers around it. */
export interface Run {
  program: string;
  args: string[];
  cwd: string;
  input: string | undefined;
  outputs: string[];
}

export interface ShellWrite {
  path: string;
  /** It takes whatever lies below the path with it. */
  removes: boolean;
}

const MOST_NESTED_SHELLS = 5;
const SHELL = /^(?:ba|z|da|k|fi)?sh$/;
const KEYWORDS = new Set(["!", "{", "if", "then", "elif", "else", "while", "until", "do"]);

/** Programs that run the rest of their line, each with its options that take a value. */
const WRAPPERS = new Map(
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
  return splitScript(script).flatMap(({ words, outputs, input, level }) => {
    // A subshell's `cd` ends with it.
    folders.length = Math.min(folders.length, level + 1);
    while (folders.length <= level) folders.push(folders.at(-1) ?? cwd);
    const [program = "", ...args] = unwrapped(words);
    const run = { program, args, cwd: folders[level] ?? cwd, input, outputs };
    if (program === "cd" || program === "pushd") folders[level] = resolve(run.cwd, operandsOf(args)[0] ?? homedir());
    const inner = depth < MOST_NESTED_SHELLS ? innerScript(run) : undefined;
    return inner === undefined ? [run] : [run, ...runsOf(inner, run.cwd, depth + 1)];
  });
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

function innerScript({ program, args, input }: Run): string | undefined {
  if (program === "eval") return args.join(" ");
  if (!SHELL.test(basename(program))) return undefined;
  const flag = args.findIndex((arg) => /^-[a-z]*c$/.test(arg));
  if (flag >= 0) return args[flag + 1];
  return operandsOf(args).length === 0 ? input : undefined;
}

/** The paths that a run plainly writes to. What a script or an interpreter does is beyond this. */
export function writesOf({ program, args, outputs, cwd }: Run): ShellWrite[] {
  const operands = operandsOf(args);
  const writes = (paths: string[], removes = false) =>
    paths.filter(Boolean).map((path) => ({ path: resolve(cwd, removes ? path.replace(/\/\*$/, "/") : path), removes }));
  const hasFlag = (pattern: RegExp) => args.some((arg) => pattern.test(arg));
  const valuesOf = (flag: RegExp) => args.filter((_, index) => flag.test(args[index - 1] ?? ""));
  const folderAfter = (flag: RegExp) =>
    valuesOf(flag)[0] ??
    args.map((arg) => arg.split("=")).find(([name = "", value]) => value && flag.test(name))?.[1] ??
    ".";
  const copies = () => {
    const [folder] = valuesOf(/^(?:-t|--target-directory)$/);
    const target = folder ?? operands.at(-1) ?? "";
    const sources = folder ? operands.filter((operand) => operand !== folder) : operands.slice(0, -1);
    const isFolder = existsSync(`${resolve(cwd, target)}/.`);
    return { sources, targets: sources.map((source) => (isFolder ? join(target, basename(source)) : target)) };
  };

  const own = (): ShellWrite[] => {
    switch (basename(program)) {
      case "rm":
      case "unlink":
      case "shred":
      case "trash":
        return writes(operands, true);
      case "mv":
        return [...writes(copies().sources, true), ...writes(copies().targets)];
      case "cp":
      case "ln":
      case "install":
      case "rsync":
        return writes(copies().targets);
      case "tee":
      case "sponge":
      case "touch":
      case "truncate":
        return writes(operands);
      case "chmod":
      case "chown":
        return writes(operands.slice(1));
      case "sed":
      case "perl":
      case "yq":
        // The first operand is the expression.
        return writes(hasFlag(/^(?:-[0-9nplEr]*i|--in-?place)/) ? operands.filter(Boolean).slice(1) : []);
      case "sqlite3":
        return writes(hasFlag(/^--?readonly$/) ? [] : operands.slice(0, 1));
      case "dd":
        return writes(args.filter((arg) => arg.startsWith("of=")).map((arg) => arg.slice(3)));
      case "curl":
        return writes(valuesOf(/^(?:-[a-zA-Z]*o|--output)$/));
      case "wget":
        return writes(valuesOf(/^(?:-[a-z]*O|--output-document)$/).filter((path) => path !== "-"));
      case "patch":
        return writes([folderAfter(/^(?:-d|--directory)$/), ...operands.slice(0, hasFlag(/^-[di]$/) ? 0 : 1)]);
      case "unzip":
        return writes(hasFlag(/^-[ltpv]$/) ? [] : [folderAfter(/^-d$/)]);
      case "tar":
        return writes(
          /^-?[a-zA-Z]*x/.test(args[0] ?? "") || hasFlag(/^(?:-[a-zA-Z]*x|--extract)/)
            ? [folderAfter(/^(?:-C|--directory)$/)]
            : [],
        );
      case "find": {
        const firstFlag = args.findIndex((arg) => arg.startsWith("-"));
        return writes(hasFlag(/^-delete$/) ? args.slice(0, firstFlag) : []);
      }
      case "git": {
        const flagValues = new Set(valuesOf(/^(?:-[Ccb]|--branch|--depth)$/));
        const [verb, ...rest] = operands.filter((operand) => !flagValues.has(operand));
        const folder = resolve(cwd, folderAfter(/^-C$/));
        if (verb === "clone") return writes([resolve(folder, rest[1] ?? basename(rest[0] ?? "", ".git"))]);
        return writes(
          verb === "apply" && !hasFlag(/^--(?:check|stat)$/) ? [resolve(folder, folderAfter(/^--directory$/))] : [],
        );
      }
      default:
        return [];
    }
  };
  return [...writes(outputs), ...own()];
}

function operandsOf(args: string[]): string[] {
  return args.filter((arg) => !arg.startsWith("-"));
}
