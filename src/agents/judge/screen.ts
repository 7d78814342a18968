import { readdirSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { attempt } from "../../base/fault.js";
import { quoted } from "../../base/refusal.js";
import type { StoreFolder } from "../../config/store-lookup.js";
import { storePathAt } from "../../config/store-lookup.js";
import { NamedFiles } from "../../skills/named-files.js";
import { isScratchFile, TOOL_FOLDERS } from "../../skills/paths.js";
import type { FileAction } from "../gateway/file-actions.js";
import { pathsOf } from "../gateway/file-actions.js";
import { GatedPaths } from "./gated-paths.js";
import type { Agent } from "./protocol.js";
import { tampering } from "./tamper.js";
import type { ToolCall } from "./tool-call.js";
import { mayWrite } from "./tool-call.js";
import { unclearWrite } from "./tools.js";

/** Whether this call can pass without loading the config. When it cannot tell, the whole hook has to run. */
export function isUnrelated(call: ToolCall, host: Agent, config: string | undefined): boolean {
  if (call.event === "session") return false;
  if (!mayWrite(call)) return true;
  const gated = GatedPaths.fromCopy(config);
  return gated !== undefined && !screen(call, host, gated);
}

/** Gives the reason to deny a call outright, or the writes that the gate has to see, or nothing when it may pass. */
export function screen(given: ToolCall, host: Agent, gated: GatedPaths): string | FileAction[] | undefined {
  const { event, cwd } = given;
  const reached = given.actions.flatMap((action) => alsoReachedBy(action, gated, cwd));
  const actions = [...given.actions, ...reached, ...searchResults(given, host, gated)];
  const denial = event !== "after" && tampering({ ...given, actions }, gated, host.hook.origins ?? [host.name]);
  if (denial) return denial;
  const looksGated = (path: string) =>
    gated.storeOf(path, cwd) || storePathAt({ stores: usualStores(host) }, path, cwd);
  return actions.flatMap(pathsOf).some(looksGated) ? actions : undefined;
}

/** A broken config may no longer name these, and with a remote gateway there need be no config. */
export function usualStores({ name, skillsDirs }: Pick<Agent, "name" | "skillsDirs">): StoreFolder[] {
  return skillsDirs.map((dir) => ({ name, dir }));
}

/**
 * What is gated below a folder that a shell command removes, or fits a path with a star. No store need hold the path
 * itself.
 */
function alsoReachedBy(action: FileAction, gated: GatedPaths, cwd: string): FileAction[] {
  if (action.kind !== "opaque") return [];
  const { path, below, names } = action;
  const star = path.indexOf("*");
  if (star < 0) {
    const isFolder = below && attempt(() => statSync(path, { throwIfNoEntry: false })?.isDirectory(), false);
    const reached = isFolder ? gated.within(path, cwd).filter((each) => !names || holdsFileNamed(each, names)) : [];
    return reached.map((each) => ({ ...action, path: each }));
  }
  const folder = dirname(path.slice(0, star + 1));
  const pattern = new NamedFiles("/", below ? [path, `${path}/**`] : [path]);
  // A star does not match a dot at the start of a name.
  const isHidden = (each: string) => path[star - 1] === "/" && each[star] === ".";
  const fitting = gated.within(folder, folder).filter((each) => pattern.covers(each) && !isHidden(each));
  return fitting.map((each) => ({ ...action, path: each }));
}

/** Whether this file, or one in this folder, has such a name. What tools leave in a skill does not count. */
function holdsFileNamed(path: string, globs: string[]): boolean {
  const named = new NamedFiles(
    "/",
    globs.map((glob) => `/${glob}`),
  );
  const holds = (folder: string): boolean =>
    attempt(() => readdirSync(folder, { withFileTypes: true }), []).some(
      (entry) =>
        !TOOL_FOLDERS.has(entry.name) &&
        !isScratchFile(entry.name) &&
        (named.covers(`/${entry.name}`) || (entry.isDirectory() && holds(join(folder, entry.name)))),
    );
  return named.covers(`/${basename(path)}`) || holds(path);
}

/** The skills' files and gated single files that a host could find when it looks for a path by its end. */
function searchResults({ searchesFor, cwd, actions }: ToolCall, host: Agent, gated: GatedPaths): FileAction[] {
  if (!searchesFor) return [];
  const dirs = [...host.skillsDirs, ...host.projectSkillsDirs.map((dir) => join(cwd, dir))];
  const stores = dirs.map((dir) => ({ name: host.name, dir }));
  // A skill's file that is not on disk may be waiting for review.
  if (actions.some(({ path }) => storePathAt({ stores }, path, cwd) || gated.storeOf(path, cwd))) return [];
  const advice = `${quoted(searchesFor)} is not in the working folder, and could be taken for a gated file. Give the file's absolute path.`;
  const namesIn = (dir: string) => attempt(() => readdirSync(dir, { recursive: true }), []);
  return [...new Set([...dirs, ...gated.within("/", cwd)])]
    .flatMap((each) => [each, ...namesIn(each).map((path) => join(each, String(path)))])
    .filter((path) => path.endsWith(searchesFor))
    .map((path) => unclearWrite(path, cwd, advice));
}
