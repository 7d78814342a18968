import { join, posix } from "node:path";
import type * as z from "zod";
import { realPathOr } from "../skills/links.js";
import { oneOrMany, path, section } from "./fields.js";
import { ProjectFolders, type ProjectPattern } from "./project-folders.js";
import { commitFlag, filePattern, type SectionContext, type StoreConfig, storeOf, storeSchema } from "./store.js";
import { EVERY_PROJECT } from "./store-lookup.js";

export interface ProjectsConfig extends ProjectPattern {
  /** What each of their skills folders is given. Its `pendingDir` holds a folder for each. */
  settings: StoreConfig;
}

const { dir: _, ...storeKeys } = storeSchema.shape;

const projectFilePattern = filePattern.refine((pattern) => !/^[/~]|^[^/]*\*|(?:^|\/)\.\.\//.test(pattern), {
  error:
    'must start with a name in the repository, such as "AGENTS.md" or ".claude/commands/*.md". It then fits at any depth.',
});

export const projectsSchema = section({
  under: oneOrMany(path, 1).describe("Every repository and worktree beneath these folders is gated."),
  files: oneOrMany(projectFilePattern, 1)
    .optional()
    .describe("Instruction files to gate in each, by their paths in the repository, such as AGENTS.md."),
  ...storeKeys,
  git: section({ commit: commitFlag })
    .nullish()
    .describe("Changes to projects can be committed, but are never pushed."),
});

export function projectsOf(
  { under, files = [], ...keys }: z.output<typeof projectsSchema>,
  stateDir: string,
  context: SectionContext,
): ProjectsConfig {
  const { path, kinds, projectSkillsDirs } = context;
  const settings = storeOf("projects", { host: "generic", ...keys }, context);
  // Inside the repository, the view would create a skills folder that nobody has approved yet.
  const pendingDir = path(keys.pending_dir) ?? join(stateDir, "pending");
  return {
    under: [...new Set(under.flatMap((folder) => path(folder) ?? []))],
    skillsDirs: projectSkillsDirs,
    files: files.map((pattern) => posix.join("/", pattern)),
    settings: { ...settings, dir: "", pendingDir, kinds },
  };
}

/**
 * An entry of a `stores` list, as `isAmong` reads it: a store's name, "projects", or a folder of projects by its path
 * or as cards name it. What is none of these is left as it is, for the cross-check to report.
 */
export function storeEntryOf(
  given: string,
  projects: ProjectsConfig | undefined,
  path: (value?: string) => string | undefined,
): string {
  if (!projects) return given;
  if (given === projects.settings.name) return EVERY_PROJECT;
  const folders = new ProjectFolders(projects);
  const typedDir = /^[.~]|[\\/]/.test(given) ? path(given) : undefined;
  const dir = folders.dirOf(given) ?? (typedDir && realPathOr(typedDir));
  const name = dir && folders.nameOf(dir);
  if (!name) return given;
  return folders.named(name) ? name : `${name}/`;
}
