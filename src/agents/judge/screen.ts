import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { attempt } from "../../base/fault.js";
import { quoted } from "../../base/refusal.js";
import type { StoreFolder } from "../../config/store-lookup.js";
import { storePathAt } from "../../config/store-lookup.js";
import { spellingsOf } from "../../skills/links.js";
import { holds } from "../../skills/paths.js";
import { type FileAction, pathsOf } from "../gateway/file-actions.js";
import type { HookHost } from "../hosts/host.js";
import { readHookInput } from "../hosts/read-call.js";
import { runsOf, writesOf } from "../shell/runs.js";
import { ConfigCopy } from "./config-copy.js";
import { PathLookup } from "./path-lookup.js";
import { tamperingCommand, tamperingWrite } from "./tamper.js";
import type { ToolCall } from "./tool-call.js";
import { SHELL_ADVICE, unclearWrite } from "./tools.js";

/** Whether this input can pass without loading the config. When it cannot tell, the whole hook has to run. */
export function isUnrelated(input: string, named: HookHost, config: string | undefined): boolean {
  const { call, host } = readHookInput(input, named);
  if (call.event === "session") return false;
  if (!mayWrite(call)) return true;
  const copy = new ConfigCopy(config);
  const kept = copy.read();
  return kept?.isCurrent === true && !screen(call, host, new PathLookup(copy.configFile, kept.locations));
}

export function mayWrite({ shell, actions }: ToolCall): boolean {
  return shell !== undefined || actions.length > 0;
}

/** Gives the reason to deny a call outright, or the call that the gate has to see, or nothing when it may pass. */
export function screen(given: ToolCall, host: HookHost, gated: PathLookup): string | ToolCall | undefined {
  const { event, cwd, shell } = given;
  const call = {
    ...given,
    actions: [...given.actions, ...searchResults(given, host, gated), ...removedWithFolders(given, gated)],
  };
  const paths = call.actions.flatMap(pathsOf);
  if (event !== "after") {
    const tampering =
      (shell && tamperingCommand(gated, shell.script, shell.cwd, [host.name])) ||
      paths.map((path) => tamperingWrite(gated, path, cwd)).find(Boolean);
    if (tampering) return tampering;
  }
  const looksGated = (path: string) =>
    gated.storeOf(path, cwd) || storePathAt({ stores: usualStores(host) }, path, cwd);
  return paths.some(looksGated) ? call : undefined;
}

/** A broken config may no longer name these, and with a remote gateway there need be no config. */
export function usualStores({ name, skillsDirs }: HookHost): StoreFolder[] {
  return skillsDirs.map((dir) => ({ name, dir }));
}

/** The gated single files in the folders that a shell command removes or moves away. No store holds those folders. */
function removedWithFolders({ shell }: ToolCall, gated: PathLookup): FileAction[] {
  if (!shell) return [];
  const folders = runsOf(shell.script, shell.cwd)
    .flatMap((run) => writesOf(run))
    .filter(({ path, removes }) => removes && attempt(() => statSync(path).isDirectory(), false))
    .flatMap(({ path }) => spellingsOf(path, shell.cwd));
  return (folders.length > 0 ? gated.singleFilesFrom(shell.cwd) : [])
    .filter((file) => spellingsOf(file, "/").some((spelling) => folders.some((folder) => holds(folder, spelling))))
    .map((file) => unclearWrite(file, "/", SHELL_ADVICE));
}

/** The skills' files and gated single files that a host could find when it looks for a path by its end. */
function searchResults({ searchesFor, cwd, actions }: ToolCall, host: HookHost, gated: PathLookup): FileAction[] {
  if (!searchesFor) return [];
  const projectDirs = host.projectSkillsDirs.map((dir) => join(cwd, dir));
  const dirs = new Set([...gated.stores.map(({ dir }) => dir), ...host.skillsDirs, ...projectDirs]);
  const folders = [...dirs].map((dir) => ({ name: host.name, dir }));
  // A skill's file that is not on disk may be waiting for review.
  if (actions.some(({ path }) => storePathAt({ stores: folders }, path, cwd) || gated.storeOf(path, cwd))) return [];
  const advice = `${quoted(searchesFor)} is not in the working folder, and could be taken for a gated file. Give the file's absolute path.`;
  return [...dirs]
    .flatMap((dir) => attempt(() => readdirSync(dir, { recursive: true }), []).map((path) => join(dir, String(path))))
    .concat(gated.singleFilesFrom(cwd))
    .filter((path) => path.endsWith(searchesFor))
    .map((path) => unclearWrite(path, cwd, advice));
}
