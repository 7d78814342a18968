import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Config } from "../../config/config.js";
import type { Mode, PolicyRule, StoreConfig } from "../../config/store.js";
import { storePathAt } from "../../config/store-lookup.js";
import { destinationOf } from "../../skills/links.js";
import { holds } from "../../skills/paths.js";
import { readSettingsIfSound } from "../connect/settings-files.js";
import type { Host, SkillSource } from "../hosts/host.js";
import { type Link, linksOutOf, skillsFolderAround } from "./links.js";
import { type FoundProject, findProjects, isFolder } from "./projects.js";

/** Somewhere that an agent loads skills or instructions from. */
export interface AgentPlace {
  path: string;
  /** With every link followed. */
  realPath: string;
  /**
   * A `link` is a skills folder that agents reach only through links. A `target` is a link's target in no such folder.
   * The path of `files` is a pattern, which with a `project` starts at each repository there.
   */
  kind: SkillSource["kind"] | "project" | "link" | "target" | "files";
  /** Those that load from it, themselves or through a link. */
  hosts: Host[];
  project?: FoundProject;
  /** The links that lead here from other places. */
  links: (Link & { from: AgentPlace })[];
}

type Found = Pick<AgentPlace, "path" | "kind" | "project">;

/** The links out of `stores` are followed even if no agent loads them. `under` is searched too. */
export function findPlaces(hosts: Host[], stores: string[], under: string[] = []): AgentPlace[] {
  const places = new Map<string, AgentPlace>();
  const add = (found: Found, loaders: Host[]) => {
    const realPath = destinationOf(found.path);
    const place = places.get(realPath) ?? { ...found, realPath, hosts: [], links: [] };
    place.hosts = hosts.filter((host) => place.hosts.includes(host) || loaders.includes(host));
    places.set(realPath, place);
    return place;
  };
  for (const host of hosts) {
    // One that does not exist counts, since the agent can make it.
    for (const path of host.skillsDirs) add({ path, kind: "user" }, [host]);
  }
  for (const host of hosts) {
    for (const { kind, dir } of host.otherSkillSources?.(readSettingsIfSound) ?? []) {
      if (kind !== "plugin" || isFolder(dir)) add({ path: dir, kind }, [host]);
    }
  }
  const projectDirs = hosts.flatMap((host) => [...host.projectSkillsDirs, ...(host.projectCommandDirs ?? [])]);
  const addInProject = (found: Found, project: FoundProject, host: Host) => {
    const { path, kind } = found;
    const target = destinationOf(path);
    if (kind !== "project" || holds(project.path, target)) return void add(found, [host]);
    // Gating the project would not gate a folder that it only links to.
    const from = { ...found, realPath: path, hosts: [host], links: [] };
    addLink(add({ path: target, kind: "link" }, [host]), { path, target, isInSkill: false, from });
  };
  const known = hosts.flatMap((host) => host.knownProjects?.(readSettingsIfSound) ?? []);
  for (const project of findProjects([...new Set(projectDirs)], under, known)) {
    for (const host of hosts) for (const found of foldersIn(project, host)) addInProject(found, project, host);
  }
  for (const path of stores) add({ path, kind: "user" }, []);

  const follow = (from: AgentPlace, folder: string, seen: Set<string>) => {
    for (const link of linksOutOf(folder)) {
      const around = [...places.values()].findLast(({ realPath }) => holds(realPath, link.target));
      if (around === from) continue;
      const skillsFolder = around ? undefined : skillsFolderAround(link);
      const reached: Found =
        from.kind === "commands" && isFolder(link.target)
          ? { path: link.target, kind: "commands" }
          : { path: skillsFolder ?? link.target, kind: skillsFolder ? "link" : "target" };
      const to = add(around ?? reached, from.hosts);
      addLink(to, { ...link, from });
      if (link.isInSkill || seen.has(link.target)) continue;
      follow(to, link.target, seen.add(link.target));
    }
  };
  for (const place of [...places.values()]) follow(place, place.path, new Set());
  return [...places.values()];
}

function addLink({ links }: AgentPlace, link: AgentPlace["links"][number]): void {
  if (!links.some(({ path }) => path === link.path)) links.push(link);
}

/** The agents' usual instruction files and memory, also in the repositories beneath `folders`. They need not exist. */
export function usualFilePlaces(hosts: Host[], folders: string[]): AgentPlace[] {
  const placesOf = (patternsOf: (host: Host) => string[], under?: string) =>
    [...new Set(hosts.flatMap(patternsOf))].map(
      (path): AgentPlace => ({
        path,
        realPath: under ? join(under, "*", path) : path,
        kind: "files",
        hosts: hosts.filter((host) => patternsOf(host).includes(path)),
        ...(under && { project: { path: under, under } }),
        links: [],
      }),
    );
  return [...placesOf(usualFilesOf), ...[...new Set(folders)].flatMap((under) => placesOf(projectFilesOf, under))];
}

export function usualFilesOf({ instructionFiles = [], memoryFiles = [] }: Host): string[] {
  return [...instructionFiles, ...memoryFiles];
}

export function projectFilesOf({ projectInstructionFiles = [] }: Host): string[] {
  return projectInstructionFiles;
}

function foldersIn(project: FoundProject, { projectSkillsDirs, projectCommandDirs = [] }: Host): Found[] {
  const existing = (dirs: string[], kind: AgentPlace["kind"]) =>
    dirs.map((dir) => ({ path: join(project.path, dir), kind, project })).filter(({ path }) => existsSync(path));
  return [...existing(projectSkillsDirs, "project"), ...existing(projectCommandDirs, "commands")];
}

/** A write to a `watched` place goes live, and is reported afterwards. */
export type Status = "gated" | "watched" | "open";

/** The settings that a write to the place's real path meets. */
export function storeHolding(config: Config, { kind, realPath, path }: AgentPlace): StoreConfig | undefined {
  if (kind === "files") return storeCovering(config, realPath);
  return kind === "commands" ? storeCovering(config, commandsIn(path)) : settingsAt(config, realPath);
}

export function commandsIn(folder: string): string {
  return `${folder}/**/*.md`;
}

/** The settings that a write meets in every file that fits this path or glob. */
export function storeCovering(config: Config, pattern: string): StoreConfig | undefined {
  // The pattern is looked up as a path. Its stars are then literal, so only a pattern with wildcards there matches.
  const [shallow, deep] = ["/", "/*/*/"].map((levels) => settingsAt(config, pattern.replaceAll("/**/", levels)));
  return deep && shallow;
}

function settingsAt(config: Config, path: string): StoreConfig | undefined {
  const found = storePathAt(config, path)?.store;
  return found && (config.stores.find((store) => store === found) ?? config.projects?.settings);
}

/** Every agent has a shell and can write anywhere, so one whose hook does not work leaves no place gated. */
export function statusOf(store: StoreConfig | undefined, hosts: Host[], everyHookWorks: boolean): Status {
  if (!store) return "open";
  if (holdsChanges(store, hosts) && everyHookWorks) return "gated";
  return store.reportsDrift ? "watched" : "open";
}

/** A rule for some skills or changes is an exception. One for all that an agent does takes the mode's place. */
export function holdsChanges(store: StoreConfig, hosts: Host[]): boolean {
  const modeFor = (origin: string): Mode => {
    const rule = store.rules.find((each) => coversEveryChange(each) && (each.origin?.includes(origin) ?? true));
    return rule?.mode ?? (rule?.approvals || rule?.approvers ? "confirm" : store.mode);
  };
  // Letting through what an agent does while its user talks to it is an exception too.
  const origins = hosts.flatMap((host) =>
    (host.hook?.origins ?? [host.name]).filter((each) => each !== host.conversationOrigin),
  );
  return (origins.length > 0 ? origins : ["mcp"]).every((origin) => modeFor(origin) !== "auto");
}

function coversEveryChange({ skill, action, files, maxLines, additionsOnly }: PolicyRule): boolean {
  const fitsAll = (globs: string[] | undefined, all: RegExp) => globs?.some((glob) => all.test(glob)) ?? true;
  return fitsAll(skill, /^\*+$/) && fitsAll(files, /^\*\*(?:\/\*)?$/) && !action && !maxLines && !additionsOnly;
}
