import { basename, isAbsolute, resolve } from "node:path";
import { expandHome } from "../../base/home.js";
import { Refusal } from "../../base/refusal.js";
import { parsePatch, pathsNamedIn } from "../gateway/apply-patch.js";
import { type FileAction, withPaths } from "../gateway/file-actions.js";
import { posixFromPowerShell } from "../shell/powershell.js";
import { type Run, runsOf, writesOf } from "../shell/runs.js";
import { shellWord } from "../shell/syntax.js";
import { installerWrites } from "./installers.js";
import type { PayloadParts } from "./protocol.js";

export type Fields = Record<string, unknown>;

export interface ToolEffects {
  /** With absolute paths. */
  actions: FileAction[];
  /** What it runs, as POSIX shell, and in which folder. */
  shell?: { script: string; cwd: string };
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

/** Gives undefined for an input that is not of the shape that it knows. The functions below take the input's fields unchecked. */
export type ToolReader = (input: Fields, cwd: string) => ToolEffects | undefined;

const PATCH_PROGRAM = /^apply_?patch$/;
// It does not point to "skillgate propose", which would come with another origin, store and perhaps config.
export const SHELL_ADVICE =
  "Shell commands may not write to skills or other gated files here. Use your tool for editing files, which turns the write into a change for review. What that tool cannot do, such as removing a skill or a file, or making one executable, ask the user to do.";
const WRITE_IT_WHOLE = "This call cannot be turned into a change. Write the whole file.";

/** The layout of Claude Code's payload, which several other agents have adopted. */
export function snakeCaseCall(payload: Fields): PayloadParts {
  const { hook_event_name: event, session_id: session, tool_use_id: callId, cwd } = payload;
  return { event, session, callId, cwd, tool: payload.tool_name, input: payload.tool_input };
}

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
  const shell = { script, cwd: resolve(cwd, expandHome(textOf(workdir) ?? ".")) };
  return { shell, actions: shellActions(runsOf(script, shell.cwd)) };
}

export function runningPowerShell(command: unknown, cwd: string): ToolEffects | undefined {
  return typeof command === "string" ? running(posixFromPowerShell(command), cwd) : undefined;
}

/** A write whose result cannot be told. `advice` is the denial, should the path be gated. */
export function unclearWrite(path: string, cwd: string, advice: string): FileAction {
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
  const patchIn = ({ args, input = "" }: Run) => [...args, input].find((text) => text.includes("*** Begin Patch"));
  return runs.flatMap((run) => {
    const writes = writesOf(run).map(({ path }): FileAction => ({ kind: "opaque", path, advice: SHELL_ADVICE }));
    if (!PATCH_PROGRAM.test(basename(run.program))) return [...installerWrites(run), ...writes];
    // The patch may be piped in from another command of the script.
    const patch = patchIn(run) ?? runs.map(patchIn).find(Boolean) ?? "";
    return [...patchActions(patch, run.cwd), ...writes];
  });
}

/** Not tidied, since ".." may follow a link. */
function absolute(path: string, cwd: string): string {
  return isAbsolute(path) ? path : `${cwd}/${path}`;
}
