import { existsSync } from "node:fs";
import { basename, dirname, join, sep } from "node:path";
import { realPathOr } from "../skills/links.js";
import type { KnownLinks } from "../skills/named-files.js";
import { NamedFiles } from "../skills/named-files.js";
import { parentsOf, pathWithin, TOOL_FOLDERS } from "../skills/paths.js";

export interface ProjectPattern {
  /** The folders beneath which repositories are gated. */
  under: string[];
  /** Where agents load a project's skills from, such as ".claude/skills". */
  skillsDirs: string[];
  /** The single files that are gated in each, such as "/AGENTS.md". */
  files?: string[] | undefined;
}

/** The folder that holds a project's `.claude` or the like: a repository, a worktree, or a package within one. */
export interface Project {
  /** Such as "code/api". */
  name: string;
  dir: string;
}

export interface ProjectFolder {
  /** Such as "code/api/.claude/skills". No configured store has a slash in its name. */
  name: string;
  dir: string;
  project: Project;
  /** Only for the store of a project's single files. */
  files?: string[] | undefined;
}

/** Ends the name and the `dir` of the store of a project's single files. */
const FILES = ".instruction-files";

const IGNORES_CASE = process.platform === "darwin" || process.platform === "win32";

/** Tells the skills folders of projects by their paths alone, so that one is known before it exists. */
export class ProjectFolders {
  /** With their links followed. The names of the projects beneath one start with its name. */
  readonly roots: Project[];
  readonly skillsDirs: string[];
  readonly files: string[];

  constructor({ under, skillsDirs, files = [] }: ProjectPattern) {
    const isTelling = (dir: string) =>
      /^[^.~]/.test(basename(dir)) && under.every((other) => other === dir || basename(other) !== basename(dir));
    this.roots = under.map((dir) => ({
      name: isTelling(dir) ? basename(dir) : dir.replaceAll(sep, "/").replace(/\/$/, ""),
      dir: realPathOr(dir),
    }));
    this.skillsDirs = skillsDirs;
    this.files = files;
  }

  /** The skills folder that this path is, or lies in. It follows no link and reads nothing. */
  at(path: string): ProjectFolder | undefined {
    for (const root of this.roots) {
      const inside = pathWithin(root.dir, path);
      if (inside === undefined) continue;
      const text = `/${IGNORES_CASE ? inside.toLowerCase() : inside}/`;
      const [outermost] = this.skillsDirs
        .map((skillsDir) => ({ skillsDir, index: text.indexOf(`/${skillsDir}/`) }))
        .filter(({ index }) => index >= 0)
        .sort((a, b) => a.index - b.index);
      if (!outermost) continue;
      const { skillsDir, index } = outermost;
      const below = `/${inside}`.slice(0, index);
      const project = { name: root.name + below, dir: join(root.dir, below) };
      return { name: `${project.name}/${skillsDir}`, dir: join(project.dir, skillsDir), project };
    }
    return undefined;
  }

  /** The skills folder that is a link to a folder above this path, as `.claude/skills` often is to `skills`. */
  linkedTo(path: string): ProjectFolder | undefined {
    for (let above = dirname(path); above !== dirname(above) && this.nameOf(above); above = dirname(above)) {
      const link = this.skillsDirs
        .map((skillsDir) => join(above, skillsDir))
        .find((dir) => existsSync(dir) && pathWithin(realPathOr(dir), path) !== undefined);
      if (link) return this.at(link);
    }
    return undefined;
  }

  /** The store of the single files in this folder. */
  filesOf(dir: string): ProjectFolder | undefined {
    const name = this.files.length > 0 ? this.nameOf(dir) : undefined;
    if (name === undefined) return undefined;
    return { name: `${name}/${FILES}`, dir: join(dir, FILES), project: { name, dir }, files: this.files };
  }

  /** The single file that a write lands in, in the outermost project that has it. */
  fileAt(spellings: readonly string[], links?: KnownLinks): { store: ProjectFolder; path: string } | undefined {
    for (const spelling of this.files.length > 0 ? spellings : []) {
      for (const dir of parentsOf(spelling).reverse()) {
        if (TOOL_FOLDERS.has(basename(dir)) && this.nameOf(dirname(dir))) break;
        const store = this.filesOf(dir);
        const path = store && new NamedFiles(dir, this.files, links).at(spellings);
        if (store && path) return { store, path };
      }
    }
    return undefined;
  }

  /** The store with exactly this `dir`. */
  withDir(dir: string): ProjectFolder | undefined {
    const folder = this.at(dir) ?? this.filesOf(dirname(dir));
    return folder?.dir === dir ? folder : undefined;
  }

  named(name: string): ProjectFolder | undefined {
    const dir = this.dirOf(name);
    const folder = dir === undefined ? undefined : this.withDir(dir);
    return folder?.name === name ? folder : undefined;
  }

  /** The reverse of `nameOf`. */
  dirOf(name: string): string | undefined {
    const root = this.roots.find((each) => name.startsWith(`${each.name}/`));
    return root && join(root.dir, name.slice(root.name.length));
  }

  /** What the names of the projects and the skills folders in this folder start with. */
  nameOf(dir: string): string | undefined {
    for (const root of this.roots) {
      const inside = pathWithin(root.dir, dir);
      if (inside !== undefined) return inside ? `${root.name}/${inside}` : root.name;
    }
    return undefined;
  }
}

/** The project that a store's name says it belongs to. */
export function projectNameIn(storeName: string): string | undefined {
  return /^(.+)\/\.(?:[^/]+\/skills|instruction-files)$/.exec(storeName)?.[1];
}

/** A single file's path: from its project's folder, or else the whole of it. */
export function filePathIn(storeName: string, folder: string): string {
  return holdsProjectFiles(storeName) ? folder.slice(1) : folder;
}

/** Such a store's name is no folder on the disk, and means nothing to a person. */
export function holdsProjectFiles(storeName: string): boolean {
  return storeName.endsWith(`/${FILES}`);
}
