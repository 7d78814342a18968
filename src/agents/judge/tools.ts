import { basename, isAbsolute, resolve } from "node:path";
import { expandHome } from "../../base/home.js";
import { Refusal } from "../../base/refusal.js";
import { type Run, runsOf } from "../../base/shell/runs.js";
import { shellWord } from "../../base/shell/syntax.js";
import { parsePatch, pathsNamedIn } from "../gateway/apply-patch.js";
import { type FileAction, withPaths } from "../gateway/file-actions.js";
import { plainWrites } from "../shell/plain.js";
import { posixFromPowerShell } from "../shell/powershell.js";
import { writesOf } from "../shell/writes.js";

export type Fields = Record<string, unknown>;

export interface ToolEffects {
  /** With absolute paths. */
  actions: FileAction[];
  /** The programs that it starts. */
  runs?: Run[];
  /** The model's own reason for the call. */
  summary?: string | undefined;
  /** The host did not find this path, and will take any file of its workspace whose path ends with it. */
  searchesFor?: string;
  /** No tool is about to make these writes. They wait in the host's own queue for approval. */
  queued?: QueueEntry;
}

export interface QueueEntry {
  /** The same whenever this revision of it is sent. */
  key: string;
  stagedAt: number | undefined;
  /** It waited before the host was connected, so it goes on waiting whatever the mode. */
  isBacklog: boolean;
}

/**
 * Gives undefined for an input that is not of the shape that it knows. The functions below take the input's fields
 * unchecked.
 */
export type ToolReader = (input: Fields, cwd: string) => ToolEffects | undefined;

const PATCH_PROGRAM = /^apply_?patch$/;
const WRITE_IT_WHOLE = "This call cannot be turned into a change. Write the whole file.";

export function writing(path: unknown, content: unknown, cwd: string): ToolEffects | undefined {
  return onFile(path, cwd, (path) => (typeof content === "string" ? { kind: "write", path, content } : undefined));
}

export function editing(
  path: unknown,
  edits: { oldText: unknown; newText: unknown; replaceAll?: unknown }[],
  cwd: string,
): ToolEffects | undefined {
  const replacements = edits.flatMap(({ oldText, newText, replaceAll: all }) =>
    typeof oldText === "string" && typeof newText === "string"
      ? { oldText, newText, replaceAll: all === true || all === "true" }
      : [],
  );
  const isWhole = replacements.length > 0 && replacements.length === edits.length;
  return onFile(path, cwd, (path) => (isWhole ? { kind: "replace", path, replacements } : undefined));
}

/** For a tool that may be given a gated path, which in a tool of unknown shape would count as a write. */
export const writesNothing: ToolReader = () => ({ actions: [] });

export function deleting(path: unknown, cwd: string): ToolEffects | undefined {
  return onFile(path, cwd, (path) => ({ kind: "delete", path }));
}

/** A patch in Codex's format. */
export function patching(patch: unknown, cwd: string): ToolEffects | undefined {
  return typeof patch === "string" ? { actions: patchActions(patch, cwd) } : undefined;
}

/** `command` is a script or a list of words. `workdir` starts at `cwd`. */
export function running(command: unknown, cwd: string, workdir?: unknown): ToolEffects | undefined {
  const script = Array.isArray(command) ? command.map(String).map(shellWord).join(" ") : textOf(command);
  if (script === undefined) return undefined;
  const runs = runsOf(script, resolve(cwd, expandHome(textOf(workdir) ?? ".")));
  return { runs, actions: shellActions(runs) };
}

export function runningPowerShell(command: unknown, cwd: string): ToolEffects | undefined {
  return typeof command === "string" ? running(posixFromPowerShell(command), cwd) : undefined;
}

/** A write whose result cannot be told. `advice` is the denial, should the path be gated. */
export function unclearWrite(path: string, cwd: string, advice?: string): FileAction {
  return { kind: "opaque", path: absolute(expandHome(path), cwd), advice };
}

export function fieldsOf(value: unknown): Fields {
  return Object(value);
}

export function textOf(value: unknown): string | undefined {
  return typeof value === "string" ? value : undefined;
}

function onFile(given: unknown, cwd: string, act: (path: string) => FileAction | undefined): ToolEffects | undefined {
  if (typeof given !== "string" || given === "") return undefined;
  const path = absolute(expandHome(given), cwd);
  return { actions: [act(path) ?? { kind: "opaque", path, advice: WRITE_IT_WHOLE }] };
}

function patchActions(patch: string, cwd: string): FileAction[] {
  const files = parsePatch(patch);
  const actions: FileAction[] =
    files instanceof Refusal
      ? pathsNamedIn(patch).map((path) => ({ kind: "opaque", path, advice: files.error }))
      : files;
  return actions.map((action) => withPaths(action, (path) => absolute(path, cwd)));
}

function shellActions(runs: Run[]): FileAction[] {
  const plain = plainWrites(runs);
  if (plain) return plain.map((write) => ({ kind: "opaque", ...write }));
  const patchIn = ({ args, input = "" }: Run) => [...args, input].find((text) => text.includes("*** Begin Patch"));
  return runs.flatMap((run) => {
    const writes = writesOf(run).map((write): FileAction => ({ kind: "opaque", ...write }));
    if (!PATCH_PROGRAM.test(basename(run.program))) return writes;
    // The patch may be piped in from another command of the script.
    const patch = patchIn(run) ?? runs.map(patchIn).find(Boolean) ?? "";
    return [...patchActions(patch, run.cwd), ...writes];
  });
}

/** Not tidied, since ".." may follow a link. */
function absolute(path: string, cwd: string): string {
  return isAbsolute(path) ? path : `${cwd}/${path}`;
}
