import { type Dirent, existsSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, parse } from "node:path";
import { attempt } from "../../base/fault.js";
import { findProjectFolders } from "../../config/find-projects.js";
import { ProjectFolders } from "../../config/project-folders.js";
import { destinationOf } from "../../skills/links.js";
import { holds, TOOL_FOLDERS } from "../../skills/paths.js";
import { listFolder } from "../../skills/read.js";

export interface FoundProject {
  path: string;
  /** The folder that `projects.under` has for it, or should get. */
  under: string;
}

const MOST_SIDE_BY_SIDE = 5;
/** Of macOS and Windows: large, and nobody's projects. */
const APPLICATION_DATA = ["Library", "AppData"];

export function isRepositoryRoot(folder: string): boolean {
  return existsSync(join(folder, ".git"));
}

/** The projects that have one of these paths: `known` ones, and those in `under`, the home or the working folder. */
export function findProjects(skillsDirs: string[], under: string[], known: string[]): FoundProject[] {
  if (skillsDirs.length === 0) return [];
  const home = destinationOf(homedir());
  const inHome = sortedEntries(homedir())
    .filter((entry) => !entry.isFile() && !entry.name.startsWith("."))
    .filter(({ name }) => !TOOL_FOLDERS.has(name) && !APPLICATION_DATA.includes(name))
    .map(({ name }) => join(homedir(), name));
  const starts = [...under, ...inHome, ...repositoryAround(process.cwd()), ...known].map((dir) => ({
    dir,
    real: destinationOf(dir),
  }));

  const paths = new Set<string>();
  for (const real of new Set(starts.map((start) => start.real))) {
    // A worktree may lie anywhere.
    const anywhere = new ProjectFolders({ under: [parse(real).root], skillsDirs });
    for (const found of findProjectFolders(anywhere, [real])) {
      for (const { project } of found) paths.add(destinationOf(project.dir));
    }
  }
  paths.delete(home);
  const projects = [...paths].sort().map((path) => {
    const start = starts.find(({ real }) => holds(real, path));
    return { path, under: start?.dir ?? path };
  });
  return withFewerFolders(projects, under);
}

/** Where many of the folders to suggest lie side by side, the one around them is suggested instead. */
function withFewerFolders(projects: FoundProject[], configured: string[]): FoundProject[] {
  const isOutOfPlace = (dir: string) => dirname(destinationOf(dir)) !== destinationOf(dirname(dir));
  const suggested = [...new Set(projects.map(({ under }) => under))].filter(
    (dir) => !configured.includes(dir) && !isOutOfPlace(dir),
  );
  const crowded = new Set(
    suggested.filter((dir) => suggested.filter((other) => dirname(other) === dirname(dir)).length > MOST_SIDE_BY_SIDE),
  );
  return projects.map(({ path, under }) => ({ path, under: crowded.has(under) ? dirname(under) : under }));
}

export function repositoryAround(folder: string): string[] {
  if (isRepositoryRoot(folder)) return [folder];
  return dirname(folder) === folder ? [] : repositoryAround(dirname(folder));
}

// A survey of the whole home meets folders that it may not enter, and none of them should end it.

export function sortedEntries(folder: string): Dirent[] {
  return attempt(() => listFolder(folder), []).sort((a, b) => (a.name < b.name ? -1 : 1));
}

export function isFolder(path: string): boolean {
  return attempt(() => statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false, false);
}
