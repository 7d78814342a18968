import { basename, dirname, isAbsolute, join } from "node:path";
import { attempt } from "../base/fault.js";
import { expandHome, withTilde } from "../base/home.js";
import { quoted, Refusal } from "../base/refusal.js";
import type { FileEdit } from "./edit.js";
import { isText, type SkillFile, type SkillFiles } from "./files.js";
import { withFlocks } from "./flock.js";
import { type Flaw, NO_HOST, type StoreFormat } from "./formats/format.js";
import { memoryFlaws } from "./formats/hermes-memory.js";
import type { Heading } from "./frontmatter.js";
import type { Item, KindRule } from "./kinds.js";
import { kindNameAt, kindOf } from "./kinds.js";
import { realPathOr } from "./links.js";
import type { Listing } from "./listing.js";
import { NamedFiles } from "./named-files.js";
import { entryAt, readableEntryAt, readStoreFile, type SkillFolder } from "./read.js";
import type { FileWrite } from "./replace.js";
import type { SkillStore } from "./store.js";
import { type Standard, sizeFlaws } from "./validate.js";
import { sweepSingleFiles, writeSingleFiles } from "./write.js";

/** A store of single files. It reads and writes only those that its patterns name, and keeps nothing beside them. */
export class FileStore implements SkillStore {
  readonly unit = "file";
  readonly root: string;
  readonly format: StoreFormat = NO_HOST;
  readonly isOwn = () => false;
  readonly index: SkillStore["index"];
  readonly patterns: readonly string[];
  readonly #files: NamedFiles;
  readonly #kinds: readonly KindRule[];
  readonly #stagingDir: string;

  /** `stagingDir` is the gate's own folder, where new content waits for its rename. */
  constructor(root: string, patterns: readonly string[], stagingDir: string, kinds: readonly KindRule[]) {
    this.root = root;
    this.#kinds = kinds;
    this.patterns = patterns;
    this.#files = new NamedFiles(root, patterns);
    this.#stagingDir = stagingDir;
    const holds = (folder: string) => !this.whyUnwatched(folder) && this.#isThere(folder);
    const all = () => this.#files.list().filter((folder) => this.#isThere(folder));
    // Two files of one name have nothing to do with each other.
    this.index = { all, holds, categories: () => [], named: () => [], forget: () => {} };
  }

  itemAt(folder: string): Item {
    return { folder, itemKind: kindNameAt(this.#kinds, join(this.root, folder)) };
  }

  shownName(folder: string): string {
    return withTilde(join(this.root, folder));
  }

  checkName(name: string): string | Refusal {
    const path = expandHome(name);
    if (isAbsolute(path)) return this.realPathOf(path);
    const ending = `/${name.replace(/^\.\//, "")}`;
    // A file that the config spells out can be named before it exists.
    const spelled = this.patterns.filter((pattern) => pattern.endsWith(ending) && !pattern.includes("*"));
    const [only, another] = new Set([...this.candidates(ending.slice(1)), ...spelled]);
    if (only && !another) return this.realPathOf(only);
    return this.#files.covers(ending) ? this.realPathOf(ending) : ending.slice(1);
  }

  candidates(name: string): string[] {
    if (isAbsolute(name)) return [name].filter(this.index.holds);
    return this.index.all().filter((folder) => folder.endsWith(`/${name}`));
  }

  titled(): string[] {
    return [];
  }

  realPathOf(folder: string): string | Refusal {
    const spellings = this.#files.covers(folder)
      ? [this.#files.realPathOf(folder), join(this.root, folder)]
      : [realPathOr(folder), folder];
    const found = isAbsolute(folder) ? this.#files.at(spellings) : undefined;
    if (found) return found;
    const named = this.patterns.map((pattern) => withTilde(join(this.root, pattern))).join(", ");
    return new Refusal(
      "skill_not_found",
      `${quoted(folder, 300)} is none of this store's files. Give a path that fits ${named}.`,
    );
  }

  whyUnwatched(folder: string): string | undefined {
    if (!this.#files.covers(folder)) return "The config no longer names this file.";
    return this.#files.staysInside(folder) ? undefined : "It is a link that leaves its project.";
  }

  isLive(path: string): boolean {
    return !this.whyUnwatched(path);
  }

  fitsPatterns(patterns: readonly string[], folder?: string): boolean {
    if (this.patterns.every((pattern) => patterns.includes(pattern))) return true;
    return folder !== undefined && new NamedFiles(this.root, patterns).covers(folder);
  }

  standardOf(folder: string): Standard {
    return { mainFile: basename(folder), flawsOf: (files) => [...sizeFlaws(files), ...this.#flawsOf(folder, files)] };
  }

  *#flawsOf(folder: string, files: SkillFiles): Iterable<Flaw> {
    const file = files.get(basename(folder));
    if (!file) return;
    if (!isText(file.bytes)) {
      yield { key: "text", code: "invalid_request", message: `${basename(folder)} has to be UTF-8 text.` };
    } else if (kindOf(this.itemAt(folder)).madeOf === "entries") yield* memoryFlaws(join(this.root, folder), file);
  }

  read(folder: string): SkillFolder {
    const name = basename(folder);
    const file = this.readFile(`${folder}/${name}`);
    return {
      files: new Map(typeof file === "object" ? [[name, file]] : []),
      untouchable: file === "blocked" ? [name] : [],
    };
  }

  list(folder: string): Listing {
    return { files: this.index.holds(folder) ? [basename(folder)] : [], folders: [], unlisted: new Map() };
  }

  headingOf(): Heading {
    return {};
  }

  placeOf(folder: string): string {
    return this.#files.realPathOf(folder);
  }

  diskPathOf(path: string): string {
    return this.#files.realPathOf(dirname(path));
  }

  readFile(path: string): SkillFile | "blocked" | undefined {
    if (this.whyUnwatched(dirname(path))) return "blocked";
    const real = this.diskPathOf(path);
    const entry = readableEntryAt(real);
    return typeof entry === "object" && entry.isDirectory() ? "blocked" : readStoreFile(dirname(real), basename(real));
  }

  readFileOrLink(path: string): SkillFile | "blocked" | undefined {
    return this.readFile(path);
  }

  isBehindLink(): boolean {
    return false;
  }

  parentFolders(): string[] {
    return this.#files.folders();
  }

  mayHold(path: string): boolean {
    if (this.#files.covers(path)) return true;
    const isFile = () => entryAt(join(this.root, path))?.isFile();
    return this.#files.leadsOn(path) && !attempt(isFile, false);
  }

  locked<Result>(paths: readonly string[], work: () => Result): Result {
    const locks = paths
      .map((path) => dirname(path))
      .flatMap((folder) => kindOf(this.itemAt(folder)).lockOf?.(join(this.root, folder)) ?? []);
    return withFlocks(locks, work);
  }

  write(tag: string, writes: readonly FileWrite[]): void {
    const onDisk = writes.map((write) => ({ ...write, path: this.diskPathOf(write.path) }));
    writeSingleFiles(this.#stagingDir, tag, onDisk);
  }

  sweep(tag: string, paths: readonly string[]): void {
    sweepSingleFiles(
      this.#stagingDir,
      tag,
      paths.map((path) => this.diskPathOf(path)),
    );
  }

  gitFolderOf(folder: string): string {
    return dirname(this.#files.realPathOf(folder));
  }

  byGitFolder<File>(files: readonly FileEdit<File>[]): Map<string, FileEdit<File>[]> {
    const groups = new Map<string, FileEdit<File>[]>();
    for (const file of files) {
      const real = this.diskPathOf(file.path);
      groups.set(dirname(real), [...(groups.get(dirname(real)) ?? []), { ...file, path: basename(real) }]);
    }
    return groups;
  }

  #isThere(folder: string): boolean {
    const named = readableEntryAt(join(this.root, folder));
    const isLink = typeof named === "object" && named.isSymbolicLink();
    const entry = isLink ? readableEntryAt(this.#files.realPathOf(folder)) : named;
    return entry === "denied" || (entry !== undefined && !entry.isDirectory());
  }
}
