import { existsSync, readlinkSync, symlinkSync, unlinkSync } from "node:fs";
import { join } from "node:path";
import { withTilde } from "../base/home.js";
import { nameOf } from "../skills/edit.js";
import { SKILL_FILE } from "../skills/files.js";
import { realPathOr } from "../skills/links.js";
import { holds } from "../skills/paths.js";
import { entryAt, listFolder } from "../skills/read.js";
import { makeFolders } from "../skills/write.js";

/** Gives an agent's folder one link to each of these skills of `dir`. It touches nothing but links into `dir`. */
export function linkSkills(dir: string, folders: string[], into: string, warn: (message: string) => void): void {
  makeFolders(into);
  for (const link of linksInto(dir, into)) if (!existsSync(join(link, SKILL_FILE))) unlinkSync(link);
  for (const folder of folders) {
    const [link, target] = [join(into, nameOf(folder)), join(dir, folder)];
    if (!entryAt(link)) symlinkSync(target, link, "junction");
    else if (realPathOr(link) !== realPathOr(target))
      warn(`The shared skill ${folder} is not linked, because ${withTilde(link)} exists. Rename that to get both.`);
  }
}

export function linksInto(dir: string, among: string): string[] {
  const links = listFolder(among).flatMap((entry) => (entry.isSymbolicLink() ? join(among, entry.name) : []));
  return links.filter((link) => holds(dir, readlinkSync(link)));
}
