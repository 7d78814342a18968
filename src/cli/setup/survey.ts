import { existsSync, statSync } from "node:fs";
import { relative } from "node:path";
import {
  type AgentPlace,
  commandsIn,
  findPlaces,
  holdsChanges,
  type Status,
  statusOf,
  storeHolding,
  usualFilePlaces,
} from "../../agents/coverage/places.js";
import type { Host } from "../../agents/hosts/host.js";
import { defaultSkillsDir } from "../../agents/hosts/index.js";
import type { Config } from "../../config/config.js";
import { ConfigError } from "../../config/error.js";
import { DEFAULT_STORE } from "../../config/folders.js";
import type { StoreConfig } from "../../config/store.js";
import { skillStoresOf } from "../../config/store-lookup.js";
import type { Store } from "../../gate/index.js";
import { modesOf } from "../../gate/index.js";
import { FolderStore } from "../../skills/folder-store.js";
import { holds } from "../../skills/paths.js";
import { unlessAbsent } from "../../skills/read.js";
import type { Result } from "../check-result.js";
import { type Gated, settingsFor, storeAddLine } from "./config-writer.js";
import { absentOwnerOf, connectLine, installedHosts, storeOfAgent } from "./installed-agents.js";

/** One reason why a place is not gated. Without `commands`, the reason says what a person can do. */
export interface Gap {
  reason: string;
  commands?: string[];
}

export interface Covered {
  place: AgentPlace;
  status: Status;
  /** Its store's rules let some changes through. */
  hasExceptions: boolean;
  /** What the config leaves open. */
  gap: Gap | undefined;
  /** Those of `place.links` that start in a store which holds changes. */
  linksFromGated: string[];
}

export interface Coverage {
  places: Covered[];
  /** Instruction files and memory. Gating these is optional, so they are kept apart. */
  files: Covered[];
  /** One for each agent whose writes are not stopped. They hold for every place. */
  hookGaps: Gap[];
}

/** `hookChecks` has what `checkHook` found for each agent. Without it, the hooks are taken to work. */
export function surveyCoverage(config: Config, hookChecks?: Map<Host, Result[]>): Coverage {
  const hosts = hookChecks ? [...hookChecks.keys()] : installedHosts();
  const hookGaps = [...(hookChecks ?? [])].flatMap(([host, results]) => hookGap(config, host, results) ?? []);
  const isHeld = (place: AgentPlace) => {
    const store = storeHolding(config, place);
    return store !== undefined && holdsChanges(store, hosts);
  };
  const cover = (place: AgentPlace): Covered => {
    const store = storeHolding(config, place);
    return {
      place,
      status: statusOf(store, hosts, hookGaps.length === 0),
      hasExceptions: store !== undefined && modesOf(store).has("auto"),
      gap: store && holdsChanges(store, hosts) ? undefined : configGap(config, place, store, hosts),
      linksFromGated: place.links.filter(({ from }) => isHeld(from)).map(({ path }) => path),
    };
  };

  const under = config.projects?.under ?? [];
  const dirs = storesInUse(config).map(({ dir }) => dir);
  const found = findPlaces(hosts, dirs, under);
  const folders = [...under, ...found.flatMap(({ project }) => project?.under ?? [])];
  return {
    places: found.filter((place) => place.hosts.length + place.links.length > 0).map(cover),
    files: usualFilePlaces(hosts, folders).map(cover),
    hookGaps,
  };
}

/** Why an agent's writes are not stopped, if they are not. */
function hookGap(config: Config, host: Host, results: Result[]): Gap | undefined {
  const reason = `${host.title} can write anywhere until it is connected.`;
  const connect = connectLine(host, config.file);
  // An agent whose own skills are in no store gets no trial, and cannot be connected to any purpose.
  if (!storeOfAgent(config, host)) {
    return { reason, commands: [...host.skillsDirs.slice(0, 1).map((dir) => storeAddLine(config, { dir })), connect] };
  }
  // The verdict comes last.
  if (results.at(-1)?.status === "ok") return undefined;
  if (results.length === 0 || results.some(({ command }) => command)) return { reason, commands: [connect] };
  return { reason: `${host.title} may write anywhere until its hook works: see "hook" above.` };
}

/** What in the config leaves this place open. */
function configGap(config: Config, place: AgentPlace, store: StoreConfig | undefined, hosts: Host[]): Gap {
  const label = store === config.projects?.settings ? '"projects"' : `the store "${store?.name}"`;
  if (store && !holdsChanges({ ...store, mode: "confirm" }, hosts)) {
    return { reason: `A rule of ${label} lets all of an agent's changes through. Narrow it in the config.` };
  }
  if (!store && place.kind === "target") {
    const reason = existsSync(place.path)
      ? "A store around it would hold more than skills. Move it to where the link is, or into a folder of skills."
      : "A link leads here, and nothing is there. Mend the link or remove it.";
    return { reason };
  }
  const gated = whatToGate(config, place, store);
  const settings = settingsFor(config, gated);
  if (settings instanceof ConfigError) return { reason: settings.message };
  const owner = "dir" in gated ? absentOwnerOf(gated.dir) : undefined;
  const commands = [storeAddLine(config, gated), ...(owner ? [connectLine(owner, config.file)] : [])];
  if (store) return { reason: `The mode of ${label} is "auto".`, commands };
  return {
    reason: "dir" in gated && !existsSync(gated.dir) ? "It does not exist, but an agent can make it." : "",
    commands,
  };
}

function whatToGate(
  config: Config,
  { kind, path, realPath, project }: AgentPlace,
  store: StoreConfig | undefined,
): Gated {
  if (kind === "files") return { under: project?.under, files: [path] };
  if (kind === "commands" && !skillStoresOf(config).some((each) => each === store)) {
    // Gating the project would not gate a folder that it only links to.
    return project && holds(project.path, realPath)
      ? { under: project.under, files: [commandsIn(relative(project.path, path))] }
      : { files: [commandsIn(project ? realPath : path)] };
  }
  if (store?.files) return { files: [path] };
  return project && (!store || store === config.projects?.settings)
    ? { under: project.under, files: [] }
    : { dir: path };
}

/** A config that names only other stores still has Hermes' as its default, on a machine without Hermes too. */
export function storesInUse({ stores }: Config): Store[] {
  const isIdle = ({ name, dir, modeIsExplicit }: StoreConfig) =>
    name === DEFAULT_STORE && dir === defaultSkillsDir() && !modeIsExplicit && !unlessAbsent(() => statSync(dir));
  return skillStoresOf({ stores })
    .filter((store) => stores.length === 1 || !isIdle(store))
    .map((store) => ({ ...store, id: store.name, skills: new FolderStore(store.dir, store.pendingDir) }));
}
