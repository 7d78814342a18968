import { basename, join } from "node:path";
import { isSystemError } from "../base/fault.js";
import { quoted, Refusal } from "../base/refusal.js";
import type { FileEdit } from "./edit.js";
import { nameOf } from "./edit.js";
import { SKILL_FILE, type SkillFile } from "./files.js";
import { liesInHousekeeping, SkillIndex } from "./find.js";
import { FORMATS, type FormatName } from "./formats/all.js";
import type { HostRules, StoreFormat } from "./formats/format.js";
import { type Heading, headingIn } from "./frontmatter.js";
import { skillAt } from "./kinds.js";
import { resolveLinks } from "./links.js";
import { type Listing, listSkill } from "./listing.js";
import type { IsOwn } from "./own-files.js";
import { ownFilesUnder } from "./own-files.js";
import { checkFolderPath, parentsOf, pathWithin, UNLOADED_FOLDERS } from "./paths.js";
import { entryAt, isBehindLink, readSkill, readStoreFile, readStoreFileOrLink, type SkillFolder } from "./read.js";
import type { FileWrite } from "./replace.js";
import type { SkillStore } from "./store.js";
import { type Standard, skillStandard } from "./validate.js";
import { makeFolders, sweepInterrupted, writeFiles } from "./write.js";

/** A folder of skills, as it is on disk. A skill is known by its folder's path within the store. */
export class FolderStore implements SkillStore {
  readonly unit = "skill";
  readonly root: string;
  readonly patterns: readonly string[];
  readonly index: SkillIndex;
  readonly format: StoreFormat;
  readonly isOwn: IsOwn;
  readonly #pendingDir: string;

  constructor(root: string, pendingDir: string, format: FormatName = "generic", ignore: readonly string[] = []) {
    this.isOwn = ownFilesUnder(ignore);
    this.root = root;
    this.patterns = [root];
    this.#pendingDir = pendingDir;
    this.index = new SkillIndex(root, pendingDir);
    this.format = FORMATS[format](root);
  }

  readonly itemAt = skillAt;
  readonly shownName = nameOf;

  checkName(name: string): string | Refusal {
    return checkFolderPath(name, "name");
  }

  candidates(name: string, { nested }: { nested: boolean }): string[] {
    if ((name.includes("/") || liesInHousekeeping(this.root, name)) && this.index.holds(name)) return [name];
    const fits = (path: string) => path === name || path.endsWith(`/${name}`);
    const found = this.index.named(basename(name)).filter(fits);
    const all = found.length > 0 || !nested ? found : this.index.nestedNamed(basename(name)).filter(fits);
    return this.#distinct(all);
  }

  /** It reads every SKILL.md, and parses those that hold the name. */
  titled(name: string): string[] {
    const hasName = (path: string) => {
      try {
        const bytes = this.#skillFile(path);
        return bytes?.includes(name) && headingIn(bytes).name === name;
      } catch (error) {
        // One unreadable skill must not hide the rest.
        if (isSystemError(error)) return false;
        throw error;
      }
    };
    return this.#distinct(this.index.all().filter(hasName));
  }

  /** A link to a skill elsewhere in the store is another name for it, not a second skill. */
  #distinct(paths: string[]): string[] {
    if (paths.length < 2) return paths;
    return [...new Map(paths.map((path) => [resolveLinks(join(this.root, path)), path])).values()];
  }

  realPathOf(path: string): string | Refusal {
    const target = resolveLinks(join(this.root, path));
    const inside = pathWithin(resolveLinks(this.root), target);
    if (!inside) {
      return new Refusal(
        "link_leaves_store",
        `${quoted(path)} is reached through a link that leaves the store (to ${quoted(target)}), and nothing is written through such a link. Replace the link with the folder itself, or gate the folder that holds the target as a store of its own.`,
      );
    }
    if (this.#isUnloaded(inside, target)) {
      return new Refusal("invalid_path", `${quoted(path)} lies in a folder that holds no live skills. Choose another.`);
    }
    const obstacle = [inside, ...parentsOf(inside)].find(
      (part) => entryAt(join(this.root, part))?.isDirectory() === false,
    );
    if (obstacle === undefined) return inside;
    return new Refusal(
      "invalid_path",
      `${quoted(obstacle)} is a file or a broken link, not a folder. Choose another name.`,
    );
  }

  #isUnloaded(path: string, realPath: string): boolean {
    const isPending = pathWithin(resolveLinks(this.#pendingDir), realPath) !== undefined;
    return isPending || path.split("/").some((segment) => UNLOADED_FOLDERS.has(segment));
  }

  isLive(path: string): boolean {
    return !this.#isUnloaded(path, resolveLinks(join(this.root, path))) && !this.whyUnwatched(path);
  }

  /** It is the same store wherever its folder has been moved to. */
  fitsPatterns(): boolean {
    return true;
  }

  parentFolders(): string[] {
    return this.index.categories();
  }

  mayHold(): boolean {
    return true;
  }

  read(path: string): SkillFolder {
    return readSkill(join(this.root, path));
  }

  whyUnwatched(folder: string): string | undefined {
    return liesInHousekeeping(this.root, folder) ? "A host or a tool keeps this folder for itself." : undefined;
  }

  standardOf(folder: string, hostRules?: HostRules): Standard {
    return skillStandard(basename(folder), hostRules);
  }

  list(folder: string): Listing {
    return listSkill(join(this.root, folder));
  }

  placeOf(folder: string): string {
    return join(this.root, folder);
  }

  diskPathOf(path: string): string {
    return join(this.root, path);
  }

  readFile(path: string): SkillFile | "blocked" | undefined {
    return readStoreFile(this.root, path);
  }

  readFileOrLink(path: string): SkillFile | "blocked" | undefined {
    return readStoreFileOrLink(this.root, path);
  }

  isBehindLink(path: string): boolean {
    return isBehindLink(this.root, path);
  }

  locked<Result>(_paths: readonly string[], work: () => Result): Result {
    return work();
  }

  write(tag: string, writes: readonly FileWrite[]): void {
    makeFolders(this.root);
    writeFiles(this.root, tag, writes);
  }

  sweep(tag: string, paths: readonly string[]): void {
    sweepInterrupted(this.root, tag, paths);
  }

  gitFolderOf(): string {
    return this.root;
  }

  byGitFolder<File>(files: readonly FileEdit<File>[]): Map<string, FileEdit<File>[]> {
    return new Map([[this.root, [...files]]]);
  }

  headingOf(path: string): Heading {
    const bytes = this.#skillFile(path);
    return bytes ? headingIn(bytes) : {};
  }

  #skillFile(path: string): Buffer | undefined {
    const file = readStoreFile(resolveLinks(join(this.root, path)), SKILL_FILE);
    return typeof file === "object" ? file.bytes : undefined;
  }
}
