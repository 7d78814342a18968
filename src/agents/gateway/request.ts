import { join } from "node:path";
import { withTilde } from "../../base/home.js";
import { quoted, Refusal } from "../../base/refusal.js";
import { splitLines } from "../../base/text.js";
import { Draft } from "../../changes/draft.js";
import { linkInTheWay } from "../../changes/operations.js";
import { applyPatch } from "../../changes/patch.js";
import { encodedFiles, MAX_OPERATIONS } from "../../changes/request.js";
import { search } from "../../changes/search.js";
import { skillStoreOf } from "../../config/open-store.js";
import type { StoreFolder } from "../../config/store-lookup.js";
import { isText, SKILL_FILE } from "../../skills/files.js";
import { kindOf, mainFileOf } from "../../skills/kinds.js";
import { byClass } from "../../skills/own-files.js";
import { applyChunks, sideOf } from "./apply-patch.js";
import { type FileAction, isPlainCommand, pathsOf, type Replacement } from "./file-actions.js";
import { plainCalls } from "./plain-request.js";
import { exactName, type SkillPath, skillPathsIn } from "./skill-paths.js";

type Call = Record<string, unknown>;

export interface HookRequest {
  operations: Call[];
}

/** A file as the call leaves it; no text means removed. */
type FileResult = { text: string | undefined; isPatched: boolean };

// It does not point to "skillgate propose", which would come with another origin, store and perhaps config.
const SHELL_ADVICE =
  "Shell commands may not write to skills or other gated files here. Use your tool for editing files, whose writes go through skillgate. To remove or move a skill or a file, or to make one executable, run rm, mv or chmod +x by itself, on paths in one store that are spelled out and are no links.";

export const SPLIT_IT =
  "This call mixes a store's gated files with other files, so nothing was written or proposed. Split it: one patch for each store's files, and one for the rest.";

/** A store's live files, for whoever has no gate open. */
export function draftOf(store: StoreFolder): Draft {
  return new Draft(skillStoreOf({ pendingDir: join(store.dir, ".pending"), ...store }));
}

/**
 * Carries a tool call out on a draft as its host would, and gives the request that has the same result. Paths start at
 * the store.
 */
export function requestFor(draft: Draft, actions: readonly FileAction[]): HookRequest | Refusal {
  const plain = isPlainCommand(actions) && plainCalls(draft, actions);
  if (plain) return withinLimit(plain);
  const skillPathOf = skillPathsIn(draft, actions);
  const loose = actions.flatMap(pathsOf).find((path) => skillPathOf(path).folder === "");
  const skills = new Map<string, Map<string, FileResult>>();
  const set = ({ folder, file }: SkillPath, result: FileResult) =>
    skills.set(folder, (skills.get(folder) ?? new Map()).set(file, result));

  for (const action of actions) {
    if (action.kind === "opaque")
      return new Refusal(
        "invalid_request",
        action.advice ?? `${SHELL_ADVICE} This one would change ${withTilde(join(draft.store.root, action.path))}.`,
      );
    if (loose !== undefined) {
      const error = `${quoted(loose)} would lie in the store but in no skill. Put it in a skill's folder, beside a SKILL.md.`;
      return new Refusal("invalid_path", error);
    }
    const skillPath = skillPathOf(action.path);
    const text = resultOf(draft, skillPath, action, skills.get(skillPath.folder)?.get(skillPath.file));
    if (text instanceof Refusal) return text;
    const moveTo = action.kind === "update" ? action.moveTo : undefined;
    if (moveTo) set(skillPath, { text: undefined, isPatched: false });
    set(moveTo ? skillPathOf(moveTo) : skillPath, { text, isPatched: action.kind !== "write" && !moveTo });
  }

  const operations: Call[] = [];
  const isLarge = [...skills.values()].reduce((sum, files) => sum + files.size, 0) > MAX_OPERATIONS;
  for (const [folder, files] of skills) {
    const calls = callsFor(draft, folder, files, isLarge);
    if (calls instanceof Refusal) return calls;
    operations.push(...calls.map((call) => ({ ...call, name: exactName(draft, folder) })));
  }
  return withinLimit(operations);
}

function withinLimit(operations: Call[]): HookRequest | Refusal {
  if (operations.length <= MAX_OPERATIONS) return { operations };
  return new Refusal("too_large", `One change may touch ${MAX_OPERATIONS} skills. Split the patch or the command.`);
}

function resultOf(
  draft: Draft,
  { folder, file }: SkillPath,
  action: Exclude<FileAction, { kind: "opaque" }>,
  earlier: FileResult | undefined,
): string | undefined | Refusal {
  if (action.kind === "write") return action.content;
  const stored = draft.files(folder).get(file)?.bytes;
  const text = earlier ? earlier.text : stored?.toString();
  if (action.kind === "append") return appended(text ?? "", action.content);
  const creates = action.kind === "replace" && action.replacements[0]?.oldText === "";
  if (text === undefined && !creates) {
    const error = `${quoted(action.path)} does not exist, nor is it waiting for review. Check the path, or write the whole file.`;
    return linkInTheWay(draft, folder, file) ?? new Refusal("file_not_found", error);
  }
  if (action.kind === "delete") return undefined;
  if (!earlier && stored && !isText(stored)) {
    return new Refusal("invalid_request", `${quoted(action.path)} is not UTF-8 text. Write the whole file.`);
  }
  return action.kind === "replace"
    ? applyReplacements(action.path, text, action.replacements)
    : applyChunks(action.path, text ?? "", action.chunks);
}

function callsFor(draft: Draft, folder: string, results: Map<string, FileResult>, isLarge: boolean): Call[] | Refusal {
  const before = draft.files(folder);
  const item = draft.store.itemAt(folder);
  const untouched = [...byClass(draft.store.isOwn, before).parts].filter(([file]) => !results.has(file));
  const written = [...results].filter(([, { text }]) => text !== undefined);
  const skillFile = results.get(mainFileOf(item));
  if (skillFile && skillFile.text === undefined) {
    const [left] = [...untouched, ...written].map(([file]) => file);
    if (left === undefined) return [{ action: "delete" }];
    const error = `A skill needs its SKILL.md. To remove or rename ${quoted(folder)}, delete or move all of its files in one patch; this one leaves ${quoted(left)}.`;
    return new Refusal("invalid_skill", error);
  }
  if (isLarge && !kindOf(item).isFile) {
    const files = {
      ...encodedFiles(untouched),
      ...Object.fromEntries(written.map(([file, { text }]) => [file, text])),
    };
    return [{ action: "put", files }];
  }

  const isSkill = before.has(mainFileOf(item)) || draft.store.index.holds(folder);
  // A narrow patch to waiting text might fit the live file too, and would then stand as a change of its own.
  const reach = draft.folders().includes(folder) ? "whole" : "narrow";
  return [...results]
    .sort(([a], [b]) => Number(b === SKILL_FILE) - Number(a === SKILL_FILE))
    .map(([file, { text, isPatched }]) => {
      if (text === undefined) return { action: "remove_file", file_path: file };
      const old = isPatched ? before.get(file)?.bytes.toString() : undefined;
      const patch = old === undefined ? undefined : patchBetween(old, text, reach);
      if (patch) return patchCall(file, patch);
      if (file === SKILL_FILE && !kindOf(item).isFile) return { action: isSkill ? "edit" : "create", content: text };
      return { action: "write_file", file_path: file, file_content: text };
    });
}

/**
 * The edits as they were typed, for text that was not found here: it may wait at a remote gateway, or match only
 * loosely.
 */
export function unseenRequestFor(draft: Draft, actions: readonly FileAction[]): HookRequest | undefined {
  const skillPathOf = skillPathsIn(draft, actions);
  const operations: Call[] = [];
  for (const action of actions) {
    const { folder, file } = skillPathOf(action.path);
    const calls = folder === "" ? undefined : typedCalls(action, file);
    if (!calls) return undefined;
    operations.push(...calls.map((call) => ({ ...call, name: exactName(draft, folder) })));
  }
  return { operations };
}

function typedCalls(action: FileAction, file: string): Call[] | undefined {
  switch (action.kind) {
    case "write":
      return [{ action: "write_file", file_path: file, file_content: action.content }];
    case "delete":
      return [{ action: "remove_file", file_path: file }];
    case "replace":
      return action.replacements.map((replacement) => patchCall(file, replacement));
    case "update": {
      const text = (lines: string[]) => lines.map((line) => `${line}\n`).join("");
      const patches = action.chunks.map(({ lines }) => ({
        oldText: text(sideOf(lines, "-")),
        newText: text(sideOf(lines, "+")),
        replaceAll: false,
      }));
      const isPlain = !action.moveTo && patches.every(({ oldText }) => oldText.trim());
      return isPlain ? patches.map((patch) => patchCall(file, patch)) : undefined;
    }
    case "append":
    case "opaque":
      return undefined;
  }
}

function patchCall(file: string, { oldText, newText, replaceAll }: Replacement): Call {
  return { action: "patch", file_path: file, old_string: oldText, new_string: newText, replace_all: replaceAll };
}

const CONTEXT_LINES = 3;

/**
 * Claude Code's Edit: the text must be there exactly, but for line ends and curly quotes. `original` is undefined for a
 * new file.
 */
export function applyReplacements(
  path: string,
  original: string | undefined,
  replacements: readonly Replacement[],
): string | Refusal {
  let text = original ?? "";
  for (const replacement of replacements) {
    const result = replaced(path, text, replacement);
    if (result instanceof Refusal) return result;
    text = result;
  }
  return text;
}

/** The added text starts on a line of its own. */
function appended(text: string, added: string): string {
  return text === "" || text.endsWith("\n") || added.startsWith("\n") ? text + added : `${text}\n${added}`;
}

function replaced(path: string, text: string, { oldText, newText, replaceAll }: Replacement): string | Refusal {
  if (oldText === "") {
    return text.trim() === ""
      ? newText
      : new Refusal("invalid_request", `An empty "old_string" creates a file, and ${quoted(path)} exists already.`);
  }
  const plain = (typed: string) => typed.replaceAll("\r\n", "\n").replace(/[‘’]/g, "'").replace(/[“”]/g, '"');
  if (search(plain(text), plain(oldText)) < 0) {
    return new Refusal("no_match", `"old_string" is not in ${quoted(path)}. Read the file again and copy it exactly.`);
  }
  // The gate's own patch, which keeps line ends and quotes, does not take white space alone.
  const parts = oldText.trim() ? [] : text.split(oldText);
  if (parts.length > 1 && (replaceAll || parts.length === 2)) return parts.join(newText);
  return applyPatch(path, text, { oldText, newText, replaceAll });
}

/**
 * A patch that the gate turns into exactly `after`, if there is one. A narrow one still fits a gateway whose copy
 * differs elsewhere; a whole one fits nothing but `before`.
 */
export function patchBetween(before: string, after: string, reach: "narrow" | "whole"): Replacement | undefined {
  const [old, changed] = [splitLines(before), splitLines(after)];
  const shortest = Math.min(old.length, changed.length);
  let [head, tail] = [0, 0];
  while (head < shortest && old[head] === changed[head]) head++;
  while (head + tail < shortest && old.at(-1 - tail) === changed.at(-1 - tail)) tail++;

  return (reach === "narrow" ? [CONTEXT_LINES, shortest] : [shortest])
    .map((context) => {
      const span = (lines: string[]) =>
        lines.slice(Math.max(head - context, 0), lines.length - tail + context).join("");
      return { oldText: span(old), newText: span(changed), replaceAll: false };
    })
    .find((patch) => applyPatch("", before, patch) === after);
}
