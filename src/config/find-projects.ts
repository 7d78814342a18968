import { type Dirent, existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { realPathOr } from "../skills/links.js";
import { TOOL_FOLDERS } from "../skills/paths.js";
import type { ProjectFolder, ProjectFolders } from "./project-folders.js";

const MOST_LEVELS = 4;
const MOST_FOLDERS = 10_000;

/**
 * Gives, for each folder that it looks into, the skills folders there and, `withFiles`, the store of its single files.
 * It stops at a repository, apart from that one's
 * worktrees, and goes level by level, so that a large tree of other things hides no repository above it.
 * What it does not reach is gated all the same.
 */
export function* findProjectFolders(
  folders: ProjectFolders,
  starts = folders.roots.map(({ dir }) => dir),
  { withFiles = false } = {},
): Iterable<ProjectFolder[]> {
  const levels = new Map(starts.map((dir) => [dir, 0]));
  for (const [dir, level] of levels) {
    const entries = entriesOf(dir);
    const has = (name: string | undefined) => entries.some((entry) => entry.name === name);
    const skills = folders.skillsDirs
      .filter((skillsDir) => has(skillsDir.split("/")[0]) && existsSync(join(dir, skillsDir)))
      .flatMap((skillsDir) => folders.at(join(dir, skillsDir)) ?? []);
    // A repository without such a file is watched too, or its first one would pass as approved.
    const hasFiles = has(".git") || folders.files.some((pattern) => has(pattern.split("/")[1]));
    const files = withFiles && hasFiles ? folders.filesOf(dir) : undefined;
    yield files ? [...skills, files] : skills;

    // A root may be a repository itself, such as a home folder, and still hold others.
    const isEnd = level >= MOST_LEVELS || (has(".git") && level > 0);
    const below = isEnd ? [] : entries.filter(mayHoldProjects).map(({ name }) => join(dir, name));
    const worktrees = has(".git") ? worktreesOf(dir).filter((worktree) => folders.nameOf(worktree)) : [];
    for (const next of [...worktrees, ...below]) {
      if (!levels.has(next) && levels.size < MOST_FOLDERS) levels.set(next, level + 1);
    }
  }
}

function mayHoldProjects(entry: Dirent): boolean {
  return !entry.isFile() && !entry.name.startsWith(".") && !TOOL_FOLDERS.has(entry.name);
}

function worktreesOf(repository: string): string[] {
  const records = join(repository, ".git", "worktrees");
  return (existsSync(records) ? entriesOf(records) : []).flatMap(({ name }) => {
    try {
      const gitFile = readFileSync(join(records, name, "gitdir"), "utf8").trim();
      return realPathOr(dirname(resolve(records, name, gitFile)));
    } catch {
      // Git is adding or removing it.
      return [];
    }
  });
}

function entriesOf(dir: string): Dirent[] {
  try {
    return readdirSync(dir, { withFileTypes: true });
  } catch {
    // One folder that cannot be read must not hide the others.
    return [];
  }
}
