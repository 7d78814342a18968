import { Refusal } from "../../../base/refusal.js";
import { type Gate, type ProposalResult, propose, refused } from "../../../gate/index.js";
import { parsePatch } from "../../gateway/apply-patch.js";
import { type FileAction, type GatedCall, gatedPart, pathsOf, withPaths } from "../../gateway/file-actions.js";
import { permitKeysOf, proposeLocally } from "../../gateway/local.js";
import type { PathLookup } from "../../judge/path-lookup.js";
import { editing, unclearWrite, writing } from "../../judge/tools.js";
import { memoryFileOf, memoryRequest } from "./memory.js";

type Fields = Record<string, unknown>;

export interface FileCall {
  tool: "write_file" | "patch";
  args: Fields;
  /** Each path that the call names, and where Hermes takes it to lead. */
  resolved: Record<string, string>;
  key: string;
}

const SPELL_IT_OUT =
  'This call cannot be turned into a change for review, so nothing was written. Use patch with "path", "old_string" and "new_string", or write_file with the whole file.';

export async function proposeMemory(
  gate: Gate,
  home: string,
  { request, origin, needsApproval }: { request: Fields; origin: string; needsApproval: boolean },
): Promise<ProposalResult> {
  const file = memoryFileOf(home, request);
  if (file instanceof Refusal) return refused(file);
  const store = gate.storeAt(file)?.store;
  if (!store) return refused(new Refusal("busy", "skillgate's config has just changed. Send the call again."));
  // Hermes would have queued it, so it is treated as a record of that queue is.
  const queued = needsApproval && { queued: { stagedAt: undefined, backlog: false } };
  return propose(gate, memoryRequest(home, request), { origin, store: store.name, ...queued });
}

/** The part of a call of `write_file` or `patch` that lands in stores, as a hook would hand it to the gate. */
export function gatedWrites(call: FileCall, { layout }: PathLookup): GatedCall | undefined {
  return gatedPart({ identity: call.key, actions: actionsOf(call), cwd: "/" }, layout);
}

/** With `permits`, Hermes' own tool is to write, and the plugin then has each of them recorded. */
export async function proposeWrites(gate: Gate, call: GatedCall, origin: string) {
  const answer = await proposeLocally(gate, call, origin);
  return answer === undefined ? { permits: permitKeysOf(gate, call) } : { answer: asAnswer(answer) };
}

export function asAnswer(answer: ProposalResult | string): ProposalResult {
  return typeof answer === "string" ? refused(new Refusal("denied", answer)) : answer;
}

function actionsOf({ tool, args, resolved }: FileCall): FileAction[] {
  const paths = new Map(Object.entries(resolved));
  const path = paths.get(String(args.path));
  const edit = { oldText: args.old_string, newText: args.new_string, replaceAll: args.replace_all };
  const actions =
    tool === "write_file"
      ? writing(path, args.content, "/")?.actions
      : args.mode === "patch"
        ? patchActions(String(args.patch), paths)
        : editing(path, [edit], "/")?.actions;
  // Hermes reads more spellings of a patch than the gate does.
  const understood = new Set(actions?.flatMap(pathsOf));
  const others = [...paths.values()].filter((each) => !understood.has(each));
  return [...(actions ?? []), ...others.map((each) => unclearWrite(each, "/", SPELL_IT_OUT))];
}

function patchActions(patch: string, paths: Map<string, string>): FileAction[] | undefined {
  const files = parsePatch(patch);
  if (files instanceof Refusal || !files.flatMap(pathsOf).every((path) => paths.has(path))) return undefined;
  return files.map((file) => withPaths(file, (path) => paths.get(path) ?? path));
}
