import { type StoreFolder, type StoreLayout, storePathAt } from "../../config/store-lookup.js";
import type { ToolCall } from "../judge/tool-call.js";
import type { PatchedFile } from "./apply-patch.js";

export interface Replacement {
  oldText: string;
  newText: string;
  replaceAll: boolean;
}

/** What a call does to one file. `opaque` is a write whose result cannot be told beforehand. */
export type FileAction =
  | PatchedFile
  | { kind: "replace"; path: string; replacements: Replacement[] }
  | { kind: "append"; path: string; content: string }
  | { kind: "opaque"; path: string; advice: string };

export function pathsOf(action: FileAction): string[] {
  return action.kind === "update" && action.moveTo ? [action.path, action.moveTo] : [action.path];
}

export function withPaths<Action extends FileAction>(action: Action, convert: (path: string) => string): Action {
  const [path, moveTo] = pathsOf(action).map(convert);
  return { ...action, path, ...(moveTo !== undefined && { moveTo }) };
}

/** The part of a tool call that lands in stores. */
export interface GatedCall {
  identity: string;
  summary: string | undefined;
  /** By the store's folder, with paths that start there. */
  actionsByStore: Map<string, FileAction[]>;
  /** One of those. */
  firstStore: StoreFolder;
  /** It also writes elsewhere, or to more than one store. */
  isMixed: boolean;
}

const NO_CROSSING =
  "A file cannot be moved into or out of a store as one change. Add it in one patch, and delete it in another.";

/** Undefined when nothing lands in these stores. */
export function gatedPart(
  { identity, summary, actions, cwd }: Pick<ToolCall, "identity" | "summary" | "actions" | "cwd">,
  layout: StoreLayout,
): GatedCall | undefined {
  const actionsByStore = new Map<string, FileAction[]>();
  const stores: StoreFolder[] = [];
  const add = (store: StoreFolder, action: FileAction) => {
    stores.push(store);
    actionsByStore.set(store.dir, [...(actionsByStore.get(store.dir) ?? []), action]);
  };
  const resolve = (path: string) => storePathAt(layout, path, cwd);
  let writesElsewhere = false;

  for (const action of actions) {
    const resolvedPaths = pathsOf(action).map(resolve);
    const store = resolvedPaths[0]?.store;
    if (store && resolvedPaths.every((resolved) => resolved?.store.dir === store.dir)) {
      add(
        store,
        withPaths(action, (path) => resolve(path)?.path ?? path),
      );
      continue;
    }
    // Output that is thrown away, as to /dev/null, is no second file.
    writesElsewhere ||= !action.path.startsWith("/dev/");
    for (const resolved of resolvedPaths) {
      if (resolved) add(resolved.store, { kind: "opaque", path: resolved.path, advice: NO_CROSSING });
    }
  }
  const [firstStore] = stores;
  if (!firstStore) return undefined;
  return { identity, summary, actionsByStore, firstStore, isMixed: writesElsewhere || actionsByStore.size > 1 };
}
