import type { Version } from "../gate/index.js";
import { gitModeOf, objectId } from "../git/formats.js";
import type { SkillFile, SkillFiles } from "../skills/files.js";

/** A repository's files by path. An entry is a mode, a space and an id. */
export type Tree = Map<string, string>;

/** The entry that git would give this file. */
export function entryOf({ bytes, mode }: SkillFile): string {
  return `${gitModeOf(mode)} ${objectId("blob", bytes)}`;
}

export function versionOf(files: SkillFiles): Version {
  return [...files].map(([path, file]) => [path, entryOf(file)]);
}

export function sameVersion(a: Version, b: Version): boolean {
  const entries = new Map(a);
  return a.length === b.length && b.every(([path, entry]) => entries.get(path) === entry);
}
