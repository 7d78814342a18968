import { basename, posix } from "node:path";
import { quoted, Refusal } from "../base/refusal.js";
import { shortened } from "../base/text.js";
import type { TreeEntry } from "../git/formats.js";
import { batchReader, treeEntriesIn } from "../git/formats.js";
import { GitError } from "../git/spawn.js";
import { hashOf, type SkillFiles } from "../skills/files.js";
import { checkFilePath, isScratchFile, TOOL_FOLDERS } from "../skills/paths.js";
import { structureFlaws } from "../skills/validate.js";
import { untrustedGit } from "./git.js";
import type { SourceTree } from "./links.js";
import { followLinksIn, NOWHERE } from "./links.js";

interface CommitTree extends SourceTree {
  byPath: Map<string, TreeEntry>;
  links: string[];
}

export interface SourceSkill {
  files: SkillFiles;
  /** These two are left out of `files`: what Git LFS keeps elsewhere, and links that lead to nothing in the source. */
  pointers: string[];
  deadLinks: string[];
}

/** In the snapshot of a folder, a skill that was too large to read has a link to this. */
export const TOO_LARGE = "/too large";

const LONGEST_LINK = 4096;
const LARGEST_LFS_POINTER = 1024;
const LFS_POINTER =
  /^version https:\/\/git-lfs\.github\.com\/spec\/v1\r?\n(?:ext-.*\r?\n)*oid sha256:[\da-f]{64}\r?\nsize \d+\s*$/;
const MOST_SUBJECTS = 10;
const MOST_COMMITS_SEARCHED = 200;

/** Reads what was fetched from git's objects. Nothing is ever checked out. */
export class Repository {
  readonly #cache: string;
  #latest: { commit: string; tree: Promise<CommitTree> } | undefined;
  readonly #ancestry = new Map<string, Promise<boolean>>();

  constructor(cache: string) {
    this.#cache = cache;
  }

  async #text(args: string[], input = ""): Promise<string> {
    return (await untrustedGit(this.#cache, args, { input })).toString();
  }

  /**
   * For each name, such as `COMMIT:path`, the id of the commit or the tree that it stands for, or with `files` of a
   * file too.
   */
  async resolve(names: readonly string[], { files = false } = {}): Promise<(string | undefined)[]> {
    const lines = (await this.#text(["cat-file", "--batch-check"], `${names.join("\n")}\n`)).split("\n");
    const found = files ? /^([\da-f]{40,}) \w+ \d+$/ : /^([\da-f]{40,}) (?:commit|tree) \d+$/;
    return names.map((_, index) => found.exec(lines[index] ?? "")?.[1]);
  }

  /** Every file below a tree or a commit, or with `deep` off the entries of its top folder. */
  async entries(tree: string, { deep = true } = {}): Promise<TreeEntry[]> {
    const listing = await this.#text(["ls-tree", "-z", "-l", ...(deep ? ["-r"] : []), tree]);
    return treeEntriesIn(listing);
  }

  async read(entries: readonly TreeEntry[]): Promise<SkillFiles> {
    if (entries.length === 0) return new Map();
    const input = entries.map(({ id }) => `${id}\n`).join("");
    const next = batchReader(await untrustedGit(this.#cache, ["cat-file", "--batch"], { input }));
    return new Map(entries.map(({ path, mode }) => [path, next(mode)]));
  }

  /** Every file of a commit by its path, with what its links say. */
  treeAt(commit: string): Promise<CommitTree> {
    const list = async () => {
      const entries = await this.entries(commit);
      const links = entries.filter(isLink);
      const texts = await this.read(links.filter(({ size }) => size <= LONGEST_LINK));
      const targets = new Map(links.map(({ path }) => [path, texts.get(path)?.bytes.toString() ?? NOWHERE]));
      const byPath = new Map(entries.map((entry) => [entry.path, entry]));
      const targetOf = (path: string) => targets.get(path);
      return { byPath, links: [...targets.keys()], paths: new Set(byPath.keys()), targetOf };
    };
    // Only the latest is kept, since a search of the history may go through hundreds.
    if (this.#latest?.commit !== commit) this.#latest = { commit, tree: list() };
    return this.#latest.tree;
  }

  /** Differs whenever the skill in a folder does. It is the id of the folder's `tree`, unless links bring in more. */
  async versionOf(commit: string, folder: string, tree: string): Promise<string> {
    const whole = await this.treeAt(commit);
    if (!whole.links.some((path) => folder === "" || path.startsWith(`${folder}/`))) return tree;
    const files = [...(followLinksIn(whole, folder)?.files ?? [])].map(([path, real]) => {
      const { mode, id } = whole.byPath.get(real) ?? {};
      return [path, mode, id];
    });
    return hashOf(JSON.stringify(files));
  }

  /** A skill's files, without what tools left in it. It is measured before anything is read. */
  async skillAt(commit: string, folder: string): Promise<SourceSkill | Refusal> {
    const tree = await this.treeAt(commit);
    const linked = followLinksIn(tree, folder);
    if (!linked || linked.leftOut.some((path) => tree.targetOf(posix.join(folder, path)) === TOO_LARGE)) {
      const error = "The skill is too large. It may hold 1,000 files and 16 MiB, with 4 MiB in one file. Split it.";
      return new Refusal("too_large", error);
    }
    const entries = [...linked.files].flatMap(([path, real]) => {
      const entry = tree.byPath.get(real);
      return entry && !belongsToTool(path) ? { ...entry, path } : [];
    });
    const submodule = entries.find((entry) => !isFile(entry));
    if (submodule) {
      const error = `${quoted(submodule.path)} is a submodule, which a skill from a source may not have. Ask its author to replace it with the files themselves.`;
      return new Refusal("invalid_path", error);
    }
    const stray = entries.map(({ path }) => checkFilePath(path)).find((path) => path instanceof Refusal);
    if (stray) return stray;
    const outline = entries.map(({ path, size }) => [path, { size, mode: 0, bytes: Buffer.alloc(0) }] as const);
    const [flaw] = structureFlaws(new Map(outline));
    if (flaw?.code) return new Refusal(flaw.code, flaw.message);

    const files = await this.read(entries);
    const pointers = [...files].flatMap(([path, { bytes }]) => (isLfsPointer(bytes) ? path : []));
    for (const path of pointers) files.delete(path);
    return { files, pointers, deadLinks: linked.leftOut.filter((path) => !belongsToTool(path)) };
  }

  /** False also when the earlier commit is gone. */
  descends(commit: string, from: string): Promise<boolean> {
    const ask = () =>
      untrustedGit(this.#cache, ["merge-base", "--is-ancestor", from, commit]).then(
        () => true,
        (error) => (error instanceof GitError ? false : Promise.reject(error)),
      );
    const answer = this.#ancestry.get(from + commit) ?? ask();
    this.#ancestry.set(from + commit, answer);
    return answer;
  }

  /** Of the commits that changed a folder between two others, newest first. */
  async subjects(from: string, to: string, path: string): Promise<{ subjects: string[]; commits: number }> {
    const log = await this.#text(["log", "-z", "--no-merges", "--format=%s", `${from}..${to}`, "--", path || "."]);
    const all = log.split("\0").slice(0, -1);
    return { subjects: all.slice(0, MOST_SUBJECTS).map((subject) => shortened(subject, 200)), commits: all.length };
  }

  /** The latest versions of a folder, newest first. */
  async versions(commit: string, path: string): Promise<{ commit: string; tree: string }[]> {
    const most = `--max-count=${MOST_COMMITS_SEARCHED}`;
    const commits = (await this.#text(["rev-list", most, commit, "--", path || "."])).split("\n").filter(Boolean);
    const trees = await this.resolve(commits.map((each) => `${each}:${path}`));
    return commits.flatMap((each, index) => (trees[index] ? { commit: each, tree: trees[index] } : []));
  }
}

export function isFile({ mode }: TreeEntry): boolean {
  return mode.startsWith("100");
}

function isLink({ mode }: TreeEntry): boolean {
  return mode === "120000";
}

function isLfsPointer(bytes: Buffer): boolean {
  return bytes.length < LARGEST_LFS_POINTER && LFS_POINTER.test(bytes.toString());
}

export function belongsToTool(path: string): boolean {
  return isScratchFile(basename(path)) || path.split("/").some((part) => TOOL_FOLDERS.has(part.toLowerCase()));
}
