import { basename } from "node:path";
import { isBarePlugin, SKILL_FILE } from "./files.js";

/*
 * In a store of single files, each file takes a skill's place. Its `folder` is its own path, which starts with a slash as
 * no skill's does, and holds one file, of that name. So a change says by itself what it is about, with or without its store.
 */

const MEMORY = /\/(?:agent-)?memor(?:y|ies)\/|\/MEMORY\.md$/;

export type Noun = "skill" | "instruction file" | "memory";

export function isSingleFile(folder: string): boolean {
  return folder.startsWith("/");
}

/** The file without which the rest is nothing. */
export function mainFileOf(folder: string): string {
  return isSingleFile(folder) ? basename(folder) : SKILL_FILE;
}

/** What people call it. */
export function nounOf(folder = ""): Noun {
  if (!isSingleFile(folder)) return "skill";
  return MEMORY.test(folder) ? "memory" : "instruction file";
}

/** A skill's path in its store, or a single file's name: in a project, that file's path would pass for an absolute one. */
export function labelOf(folder: string): string {
  return isSingleFile(folder) ? basename(folder) : folder;
}

/** Whether a host would load these files of a folder. */
export function isLoadable(folder: string, files: ReadonlyMap<string, unknown>): boolean {
  return files.has(mainFileOf(folder)) || isBarePlugin(files);
}

/** It is about its user, and not about their work. */
export function isPersonal(folder = ""): boolean {
  return nounOf(folder) === "memory" || (isSingleFile(folder) && /\.local\.md$|\/USER\.md$/i.test(folder));
}
