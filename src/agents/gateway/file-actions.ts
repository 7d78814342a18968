import { type StoreFolder, type StoreLayout, storePathAt } from "../../config/store-lookup.js";
import type { ShellWrite } from "../shell/writes.js";
import type { PatchedFile } from "./apply-patch.js";

export interface Replacement {
  oldText: string;
  newText: string;
  replaceAll: boolean;
}

/** What a call does to one file. */
export type FileAction =
  | PatchedFile
  | { kind: "replace"; path: string; replacements: Replacement[] }
  | { kind: "append"; path: string; content: string }
  | OpaqueWrite;

/** A write whose result cannot be told beforehand. */
interface OpaqueWrite extends ShellWrite {
  kind: "opaque";
  /** The denial, should the path be gated. Without one, the agent is told to use its tools for files. */
  advice?: string | undefined;
  /** It is denied whatever the path and the policy. */
  isForbidden?: boolean;
}

export function pathsOf(action: FileAction): string[] {
  return action.kind === "update" && action.moveTo ? [action.path, action.moveTo] : [action.path];
}

export function withPaths<Action extends FileAction>(action: Action, convert: (path: string) => string): Action {
  const [path, moveTo] = pathsOf(action).map(convert);
  return { ...action, path, ...(moveTo !== undefined && { moveTo }) };
}

/** The part of a tool call that lands in one store, with paths that start there. */
export interface StoreWrites {
  store: StoreFolder;
  actions: FileAction[];
}

/** The part of a tool call that lands in stores. */
export interface GatedWrites {
  parts: [StoreWrites, ...StoreWrites[]];
  /** The call also writes elsewhere, or to more than one store. */
  isMixed: boolean;
}

const NO_CROSSING =
  "A file cannot be moved into or out of a store as one change. Add it in one patch, and delete it in another.";

/** Undefined when nothing lands in these stores. */
export function gatedWrites(layout: StoreLayout, actions: FileAction[], cwd: string): GatedWrites | undefined {
  const parts = new Map<string, StoreWrites>();
  const add = (store: StoreFolder, action: FileAction) =>
    parts.set(store.dir, { store, actions: [...(parts.get(store.dir)?.actions ?? []), action] });
  let writesElsewhere = false;

  for (const action of actions) {
    const held = new Map(pathsOf(action).map((path) => [path, storePathAt(layout, path, cwd)]));
    const store = held.get(action.path)?.store;
    if (store && [...held.values()].every((each) => each?.store.dir === store.dir)) {
      const inStore = withPaths(action, (path) => held.get(path)?.path ?? path);
      add(store, inStore);
      continue;
    }
    writesElsewhere = true;
    for (const each of held.values()) {
      if (each) add(each.store, { kind: "opaque", path: each.path, advice: NO_CROSSING });
    }
  }
  const isMixed = writesElsewhere || parts.size > 1;
  // A change would do only a part of such a command.
  const whole = (action: FileAction) =>
    isMixed && action.kind === "opaque" ? { ...action, plain: undefined } : action;
  const [first, ...others] = [...parts.values()].map(({ store, actions }) => ({ store, actions: actions.map(whole) }));
  return first && { parts: [first, ...others], isMixed };
}

export function isPlainCommand(actions: readonly FileAction[]): boolean {
  return actions.every((action) => action.kind === "opaque" && action.plain);
}
