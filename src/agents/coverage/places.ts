import { existsSync } from "node:fs";
import { join } from "node:path";
import { ConfigError } from "../../config/error.js";
import { destinationOf } from "../../skills/links.js";
import { holds } from "../../skills/paths.js";
import type { Host, SkillSource } from "../hosts/host.js";
import { type Link, linksOutOf, skillsFolderAround } from "./links.js";
import { findProjects, isFolder, type Project } from "./projects.js";

/** Somewhere that an agent loads skills from. */
export interface Place {
  path: string;
  /** With every link followed. */
  realPath: string;
  /** A `link` is a skills folder that agents reach only through links. A `target` is a link's target in no such folder. */
  kind: SkillSource["kind"] | "project" | "link" | "target";
  /** Those that load from it, themselves or through a link. */
  hosts: Host[];
  project?: Project;
  /** The links that lead here from other places. */
  links: (Link & { from: Place })[];
}

type Found = Pick<Place, "path" | "kind" | "project">;

/** The links out of `stores` are followed even if no agent that was found loads them. `under` is searched besides the home. */
export async function findPlaces(hosts: Host[], stores: string[], under: string[] = []): Promise<Place[]> {
  const places = new Map<string, Place>();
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
    for (const { kind, dir } of await fromSettings(host.otherSkillSources)) {
      if (kind !== "plugin" || isFolder(dir)) add({ path: dir, kind }, [host]);
    }
  }
  const projectDirs = hosts.flatMap((host) => [...host.projectSkillsDirs, ...(host.projectCommandDirs ?? [])]);
  const addInProject = (found: Found, project: Project, host: Host) => {
    const { path, kind } = found;
    const target = destinationOf(path);
    if (kind !== "project" || holds(project.path, target)) return void add(found, [host]);
    // Gating the project would not gate a folder that it only links to.
    const from = { ...found, realPath: path, hosts: [host], links: [] };
    addLink(add({ path: target, kind: "link" }, [host]), { path, target, isInSkill: false, from });
  };
  const known = await Promise.all(hosts.map((host) => fromSettings(host.knownProjects)));
  for (const project of findProjects([...new Set(projectDirs)], under, known.flat())) {
    for (const host of hosts) for (const found of foldersIn(project, host)) addInProject(found, project, host);
  }
  for (const path of stores) add({ path, kind: "user" }, []);

  const follow = (from: Place, folder: string, seen: Set<string>) => {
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

function addLink({ links }: Place, link: Place["links"][number]): void {
  if (!links.some(({ path }) => path === link.path)) links.push(link);
}

/** Settings that cannot be read are for the check of the agent's hook to report. */
async function fromSettings<Entry>(read: (() => Promise<Entry[]>) | undefined): Promise<Entry[]> {
  try {
    return (await read?.()) ?? [];
  } catch (error) {
    if (error instanceof ConfigError) return [];
    throw error;
  }
}

function foldersIn(project: Project, { projectSkillsDirs, projectCommandDirs = [] }: Host): Found[] {
  const existing = (dirs: string[], kind: Place["kind"]) =>
    dirs.map((dir) => ({ path: join(project.path, dir), kind, project })).filter(({ path }) => existsSync(path));
  return [...existing(projectSkillsDirs, "project"), ...existing(projectCommandDirs, "commands")];
}
