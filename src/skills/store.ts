import type { Refusal } from "../base/refusal.js";
import type { FileEdit } from "./edit.js";
import type { SkillFile } from "./files.js";
import type { SkillIndex } from "./find.js";
import type { HostRules, StoreFormat } from "./formats/format.js";
import type { Heading } from "./frontmatter.js";
import type { Item } from "./kinds.js";
import type { Listing } from "./listing.js";
import type { IsOwn } from "./own-files.js";
import type { SkillFolder } from "./read.js";
import type { FileWrite } from "./replace.js";
import type { Standard } from "./validate.js";

/**
 * A store as it is on disk: a folder of skills, or single files that each take a skill's place. A skill is known by its
 * `folder`, and a file by its `path`, which is that folder, a slash and the file's path within it.
 */
export interface SkillStore {
  /** What it holds one of for each name. */
  readonly unit: "skill" | "file";
  readonly root: string;
  /** What the config says that it holds: its folder, or the patterns of its files. */
  readonly patterns: readonly string[];
  readonly index: Pick<SkillIndex, "all" | "categories" | "named" | "holds" | "forget">;
  readonly format: StoreFormat;
  readonly isOwn: IsOwn;

  itemAt(folder: string): Item;
  /** A skill's name, or a single file's whole path, since many have one name. A command takes either. */
  shownName(folder: string): string;
  /** A name as somebody gave it, in its one spelling. */
  checkName(name: string): string | Refusal;
  /** The skills that a name, or a path such as `category/name`, could mean. */
  candidates(name: string, options: { nested: boolean }): string[];
  /** The skills with this name in their frontmatter. */
  titled(name: string): string[];
  /** The skill that a folder stands for once links are followed. Refused when that is not a place in this store. */
  realPathOf(folder: string): string | Refusal;
  /** Why this folder is none of the gate's business, although it may have been. */
  whyUnwatched(folder: string): string | undefined;
  /** Whether a host would load what lies at this path, on which no link is left. */
  isLive(path: string): boolean;
  /** Whether `patterns` of an earlier config covered this skill or, without one, all that today's do. */
  fitsPatterns(patterns: readonly string[], folder?: string): boolean;
  standardOf(folder: string, hostRules?: HostRules): Standard;

  read(folder: string): SkillFolder;
  list(folder: string): Listing;
  headingOf(folder: string): Heading;
  /** Where the skill, or the single file, lies on the disk. */
  placeOf(folder: string): string;
  diskPathOf(path: string): string;
  /** "blocked" when it is no ordinary file, or a link is on the way that nothing is written through. */
  readFile(path: string): SkillFile | "blocked" | undefined;
  /** As `readFile`, but such a link at the path itself is given as its stand-in. */
  readFileOrLink(path: string): SkillFile | "blocked" | undefined;
  isBehindLink(path: string): boolean;
  /** The folders in which a skill can appear or go. */
  parentFolders(): string[];
  /** Whether an entry of such a folder could be a skill, or lead to one. */
  mayHold(path: string): boolean;

  /** Runs `work` while no host can write these files, where hosts have a lock for them. */
  locked<Result>(paths: readonly string[], work: () => Result): Result;
  /** Writes durably. `tag` tells the temporary files of one write from another's. */
  write(tag: string, writes: readonly FileWrite[]): void;
  /** Removes what a killed `write` left behind. */
  sweep(tag: string, paths: readonly string[]): void;

  /** Where git is asked about this skill. */
  gitFolderOf(folder: string): string;
  /** These files by where git is asked about them, each with its path from there. */
  byGitFolder<File>(files: readonly FileEdit<File>[]): Map<string, FileEdit<File>[]>;
}
