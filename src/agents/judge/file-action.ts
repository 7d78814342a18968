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
