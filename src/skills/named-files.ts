import { type Dirent, existsSync, readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { attempt } from "../base/fault.js";
import { destinationOf, realPathOr, spellingsOf } from "./links.js";
import { holds, isScratchFile, parentsOf, pathWithin, TOOL_FOLDERS } from "./paths.js";
import { entryAt, readableEntryAt } from "./read.js";

const MOST_LEVELS = 10;

/** Where the links among the files lead, by pattern. Whoever looks up many paths at one moment shares one of these. */
export type KnownLinks = Map<string, string[]>;

interface Pattern {
  /** The folder above the first wildcard. */
  base: string;
  segments: string[];
  fits: RegExp;
}

/**
 * The files that some patterns name. Patterns and names start with a slash, at `root`. Only `*` and `**` are special,
 * so that no other character of a real path needs escaping, and a hook has no glob library to load.
 */
export class NamedFiles {
  readonly #root: string;
  readonly #patterns: Pattern[];
  readonly #known: KnownLinks | undefined;

  constructor(root: string, patterns: readonly string[], known?: KnownLinks) {
    this.#root = root;
    this.#known = known;
    this.#patterns = patterns.map(patternOf);
  }

  /** By the name alone: the file need not exist. */
  covers(name: string): boolean {
    if (/\/\.{0,2}(?:\/|$)/.test(name) || isScratchFile(basename(name))) return false;
    return this.#patterns.some(({ base, fits }) => name.startsWith(`${base}/`) && fits.test(name.slice(base.length)));
  }

  /**
   * Where a file's bytes are, or would be. A link is followed even while it leads nowhere, so that it is never
   * replaced.
   */
  realPathOf(name: string): string {
    return destinationOf(join(this.#root, name));
  }

  /** Whether a file stays beneath the root. A link in a stranger's repository could lead to any file of the user's. */
  staysInside(name: string): boolean {
    return this.#root === "/" || pathWithin(realPathOr(this.#root), this.realPathOf(name)) !== undefined;
  }

  /** The files that are there, and the links. Of several names for one file, the one that is no link stands for all. */
  list(patterns = this.#patterns): string[] {
    const found = new Set(patterns.flatMap(({ base, segments }) => this.#expand(base, segments)));
    const isFile = (name: string) => {
      const entry = readableEntryAt(join(this.#root, name));
      return entry === "denied" || (entry !== undefined && !entry.isDirectory());
    };
    const names = [...found].filter((name) => this.covers(name) && isFile(name) && this.staysInside(name));
    const byRealPath = new Map<string, string>();
    for (const name of names) {
      const real = this.realPathOf(name);
      if (!byRealPath.has(real)) byRealPath.set(real, this.#nameOf(real) ?? name);
    }
    return [...byRealPath.values()].sort();
  }

  /** Those that lie in a folder, or whose bytes do. It lists only the patterns that can reach into the folder. */
  listIn(spellings: readonly string[]): string[] {
    const isInside = (path: string) => spellings.some((folder) => folder === "/" || holds(folder, path));
    const overlaps = (path: string) => isInside(path) || spellings.some((folder) => holds(path, folder));
    const reaches = (pattern: Pattern) =>
      [...spellingsOf(join(this.#root, pattern.base), "/"), ...this.#linkTargets(pattern)].some(overlaps);
    const names = this.list(this.#patterns.filter(reaches));
    return names.filter((name) => spellingsOf(join(this.#root, name), "/").some(isInside));
  }

  /** The folders in which a named file, or a folder on the way to one, can appear. */
  folders(): string[] {
    const isFolder = (name: string) => existsSync(`${join(this.#root, name)}/.`);
    const nearest = (base: string) => [base, ...parentsOf(base), "/"].find((name) => name && isFolder(name)) ?? [];
    const below = ({ base, segments }: Pattern) =>
      segments.flatMap((segment, index) => {
        const leading = segments.slice(0, segment === "**" ? index + 1 : index);
        return leading.length > 0 ? this.#expand(base, leading).filter(isFolder) : [];
      });
    return [...new Set(this.#patterns.flatMap((pattern) => [nearest(pattern.base), below(pattern)].flat()))];
  }

  /** By the name alone: whether a folder of this name could hold a named file. */
  leadsOn(name: string): boolean {
    return this.#patterns.some(({ base, segments }) =>
      name.startsWith(`${base}/`)
        ? segments.some((_, index) => expressionFor(segments.slice(0, index)).test(name.slice(base.length)))
        : `${base}/`.startsWith(`${name}/`),
    );
  }

  /** The file that a write lands in. `spellings` are where its path ends, and then the links on the way there. */
  at([end = "", ...others]: readonly string[]): string | undefined {
    const name =
      this.#nameOf(end) ?? this.#linkTo(end) ?? others.map((spelling) => this.#nameOf(spelling)).find(Boolean);
    return name && this.staysInside(name) ? name : undefined;
  }

  /** Listing takes long, so it waits until some link is known to lead to the path, or to a folder above it. */
  #linkTo(path: string): string | undefined {
    const isLinked = this.#patterns.some((pattern) => this.#linkTargets(pattern).some((end) => holds(end, path)));
    return isLinked ? this.list().find((name) => this.realPathOf(name) === path) : undefined;
  }

  #linkTargets({ base, segments }: Pattern): string[] {
    const folder = join(this.#root, base);
    const key = `${folder}/${segments.join("/")}`;
    const targets = this.#known?.get(key) ?? linksIn(folder, segments).map(destinationOf);
    this.#known?.set(key, targets);
    return targets;
  }

  #nameOf(path: string): string | undefined {
    for (const { base } of this.#patterns) {
      const inside = pathWithin(realPathOr(join(this.#root, base)), path);
      if (inside && this.covers(`${base}/${inside}`)) return `${base}/${inside}`;
    }
    return undefined;
  }

  /** The names that fit. One that no wildcard has found need not exist. */
  #expand(folder: string, segments: readonly string[], level = 0): string[] {
    const [segment, ...rest] = segments;
    if (segment === undefined) return [folder];
    if (!segment.includes("*")) return this.#expand(`${folder}/${segment}`, rest, level);
    const names = level < MOST_LEVELS ? entriesIn(join(this.#root, folder)).map(({ name }) => name) : [];
    if (segment === "**") {
      const deeper = names.filter((name) => !TOOL_FOLDERS.has(name));
      return [
        ...this.#expand(folder, rest, level),
        ...deeper.flatMap((name) => this.#expand(`${folder}/${name}`, segments, level + 1)),
      ];
    }
    const fits = expressionFor([segment]);
    return names
      .filter((name) => fits.test(`/${name}`))
      .flatMap((name) => this.#expand(`${folder}/${name}`, rest, level));
  }
}

function patternOf(pattern: string): Pattern {
  const all = (pattern.endsWith("/**") ? `${pattern}/*` : pattern).split("/");
  // Without a wildcard, this is the last segment.
  const first = all.findIndex((segment) => segment.includes("*"));
  const segments = all.slice(first);
  return { base: all.slice(0, first).join("/"), segments, fits: expressionFor(segments) };
}

function expressionFor(segments: readonly string[]): RegExp {
  const literal = (text: string) => text.replace(/[^\w\s]/g, "\\$&");
  const parts = segments.map((segment) =>
    segment === "**" ? "(?:/[^/]+)*" : `/${segment.split(/\*+/).map(literal).join("[^/]*")}`,
  );
  return new RegExp(`^${parts.join("")}$`, process.platform === "darwin" ? "i" : "");
}

/**
 * Every link that the segments could pass through. A folder's listing tells links from files, so no file is touched.
 */
function linksIn(folder: string, segments: readonly string[], level = 0): string[] {
  const [segment, ...rest] = segments;
  if (segment === undefined || level > MOST_LEVELS) return [];
  if (!segment.includes("*")) {
    const path = `${folder}/${segment}`;
    const entry = attempt(() => entryAt(path), undefined);
    return entry ? [...(entry.isSymbolicLink() ? [path] : []), ...linksIn(path, rest, level)] : [];
  }
  const isDeep = segment === "**";
  const entries = entriesIn(folder).filter((entry) => !entry.isFile() && !(isDeep && TOOL_FOLDERS.has(entry.name)));
  return entries.flatMap((entry) => {
    const path = `${folder}/${entry.name}`;
    return [...(entry.isSymbolicLink() ? [path] : []), ...linksIn(path, isDeep ? segments : rest, level + 1)];
  });
}

function entriesIn(folder: string): Dirent[] {
  try {
    return existsSync(`${folder}/.`) ? readdirSync(folder, { withFileTypes: true }) : [];
  } catch {
    // One folder that cannot be read must not hide the others.
    return [];
  }
}
