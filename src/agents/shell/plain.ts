import { existsSync, lstatSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { attempt } from "../../base/fault.js";
import type { Run } from "../../base/shell/runs.js";
import { operandsOf } from "../../base/shell/runs.js";
import type { ShellWrite } from "./writes.js";

/** What a plain command does to one path. A move is its source, followed by its target. */
export type PlainStep = "remove" | "removeAll" | "moveFrom" | "moveTo" | "makeExecutable" | "makePlain";

/** The options with which each program still does only the usual. The last four change nothing that is gated. */
const PLAIN_OPTIONS = new Map([
  ["rm", /^(?:-[rRfv]+|--(?:recursive|force|verbose)?)$/],
  ["mv", /^(?:-[fv]+|--(?:force|verbose)?)$/],
  ["chmod", /^(?:-[vx]|--)$/],
  ["mkdir", /^-/],
  ["cd", /^-/],
  ["ls", /^-/],
  ["echo", /^-/],
]);
const EXPANDS = /[*?[{$`]/;

/** The writes of a script that only removes, moves or sets the executable bit of paths that it spells out. */
export function plainWrites(runs: readonly Run[]): ShellWrite[] | undefined {
  const folders = new Set<string>();
  const writes: ShellWrite[] = [];
  for (const run of runs) {
    const [program, operands] = [basename(run.program), operandsOf(run.args)];
    const options = PLAIN_OPTIONS.get(program);
    const isPlain = (arg: string) => (operands.includes(arg) ? !EXPANDS.test(arg) : options?.test(arg));
    if (!options || !run.args.every(isPlain) || run.outputs.some((path) => path !== "/dev/null")) return undefined;
    const paths = operands.map((operand) => resolve(run.cwd, operand));
    if (program === "mkdir") for (const path of paths) folders.add(path);
    const own = writesBy(program, run, paths, folders);
    // The command would act on the link, where a request goes on to what it leads to.
    const isLink = ({ path }: ShellWrite) => attempt(() => lstatSync(path).isSymbolicLink(), false);
    if (!own || own.some(isLink)) return undefined;
    writes.push(...own);
  }
  return writes;
}

function writesBy(program: string, { args }: Run, paths: string[], folders: Set<string>): ShellWrite[] | undefined {
  if (program === "rm") {
    const plain = args.some((arg) => /^(?:-\w*r|--recursive)/i.test(arg)) ? "removeAll" : "remove";
    return paths.map((path) => ({ path, below: "removes", plain }));
  }
  if (program === "mv") {
    const target = paths.at(-1) ?? "";
    const isFolder = folders.has(target) || existsSync(`${target}/.`);
    if (!isFolder && paths.length > 2) return undefined;
    return paths.slice(0, -1).flatMap((path): ShellWrite[] => [
      { path, below: "removes", plain: "moveFrom" },
      { path: isFolder ? join(target, basename(path)) : target, plain: "moveTo" },
    ]);
  }
  if (program !== "chmod") return [];
  const mode = args.find((arg) => arg !== "-v" && arg !== "--") ?? "";
  const plain = /^(?:(?:a|ug?o?)?\+r?x|0?7[05][05])$/.test(mode)
    ? "makeExecutable"
    : /^(?:(?:a|ugo)?-x|0?644)$/.test(mode) && "makePlain";
  return plain ? paths.slice(mode === "-x" ? 0 : 1).map((path) => ({ path, plain })) : undefined;
}
