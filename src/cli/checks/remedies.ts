import { existsSync } from "node:fs";
import { relative } from "node:path";
import type { Place } from "../../agents/coverage/places.js";
import { commandsIn, holdsChanges } from "../../agents/coverage/status.js";
import type { Host } from "../../agents/hosts/host.js";
import { hosts as everyHost, isConnectable } from "../../agents/hosts/index.js";
import { shellWord } from "../../agents/shell/syntax.js";
import type { Config } from "../../config/config.js";
import { ConfigError } from "../../config/error.js";
import type { StoreConfig } from "../../config/store.js";
import { fileStoresOf, skillStoresOf, storePathAt } from "../../config/store-lookup.js";
import { NamedFiles } from "../../skills/named-files.js";
import { holds } from "../../skills/paths.js";
import { commandLine, connectLine } from "../setup/agents.js";
import { gatingFiles, gatingProjects, gatingStore } from "../setup/config-writer.js";
import { typedPath } from "../setup/files.js";
import { usualFilesOf } from "../setup/new-store.js";

/** One reason why a place is not gated. Without `commands`, the reason says what a person can do. */
export interface Gap {
  reason: string;
  commands?: string[];
}

/** What in the config leaves this place open, if anything does. */
export function configGap(
  config: Config,
  place: Place,
  store: StoreConfig | undefined,
  hosts: Host[],
): Gap | undefined {
  const isOfSkills = store !== undefined && skillStoresOf(config).includes(store);
  if (place.kind === "commands" && !isOfSkills) {
    const { path, realPath } = place;
    // Gating the project would not gate a folder that it only links to.
    const project = place.project && holds(place.project.path, realPath) ? place.project : undefined;
    const pattern = commandsIn(project ? relative(project.path, path) : place.project ? realPath : path);
    return filesGap(config, { pattern, under: project?.under }, store, hosts);
  }
  if (store?.files) return filesGap(config, { pattern: place.path, under: undefined }, store, hosts);
  if (store && holdsChanges(store, hosts)) return undefined;
  const byRule = store && ruleGap(config, store, hosts);
  if (byRule) return byRule;
  if (!store && place.kind === "target") {
    const reason = existsSync(place.path)
      ? "A store around it would hold more than skills. Move it to where the link is, or into a folder of skills."
      : "A link leads here, and nothing is there. Mend the link or remove it.";
    return { reason };
  }

  const under = store === undefined || store === config.projects?.settings ? place.project?.under : undefined;
  const settings = under ? gatingProjects(config, under) : gatingStore(config, place.path);
  if (settings instanceof ConfigError) return { reason: settings.message };
  const add = commandLine(`store add ${under ? `--projects ${typedPath(under)}` : typedPath(place.path)}`, config.file);
  const owner = absentOwnerOf(place.path);
  const commands = [add, ...(owner && isConnectable(owner) ? [connectLine(owner, config.file)] : [])];
  if (store) return { reason: `The mode of ${labelOf(config, store)} is "auto".`, commands };
  return { reason: existsSync(place.path) ? "" : "It does not exist, but an agent can make it.", commands };
}

/** The same for the files that fit a pattern. With `under`, it starts at each repository beneath that folder. */
export function filesGap(
  config: Config,
  { pattern, under }: { pattern: string; under: string | undefined },
  store: StoreConfig | undefined,
  hosts: Host[],
): Gap | undefined {
  if (store && holdsChanges(store, hosts)) return undefined;
  const byRule = store && ruleGap(config, store, hosts);
  if (byRule) return byRule;
  const settings = under ? gatingProjects(config, under, [pattern]) : gatingFiles(config, [pattern]);
  if (settings instanceof ConfigError) return { reason: settings.message };
  const words = under ? `--projects ${typedPath(under)} ${shellWord(pattern)}` : typedPath(pattern);
  const reason = store ? `The mode of ${labelOf(config, store)} is "auto".` : "";
  return { reason, commands: [commandLine(`store add ${words}`, config.file)] };
}

function ruleGap(config: Config, store: StoreConfig, hosts: Host[]): Gap | undefined {
  if (holdsChanges({ ...store, mode: "confirm" }, hosts)) return undefined;
  return {
    reason: `A rule of ${labelOf(config, store)} lets all of an agent's changes through. Narrow it in the config.`,
  };
}

function labelOf({ projects }: Config, store: StoreConfig): string {
  return store === projects?.settings ? '"projects"' : `the store "${store.name}"`;
}

/** Why an agent's writes are not stopped. `isMendedByConnect` is false where the agent's own settings are in the way. */
export function hookGap(config: Config, host: Host, isMendedByConnect: boolean): Gap {
  const { title, skillsDirs } = host;
  if (!isConnectable(host)) return { reason: `${title} has no hook, so it can write anywhere.` };
  if (!isMendedByConnect) return { reason: `${title} may write anywhere until its hook works: see "hook" above.` };
  // An agent whose own skills are in no store cannot be connected to any purpose.
  const add = hasStore(config, host)
    ? []
    : skillsDirs.slice(0, 1).map((dir) => commandLine(`store add ${typedPath(dir)}`, config.file));
  return {
    reason: `${title} can write anywhere until it is connected.`,
    commands: [...add, connectLine(host, config.file)],
  };
}

/** The agent that is not installed, but would seem so once this folder is made in its home. */
export function absentOwnerOf(path: string): Host | undefined {
  return everyHost().find(({ home }) => holds(home, path) && !existsSync(home));
}

export function hasStore(config: Config, host: Host): boolean {
  return (
    host.skillsDirs.some((dir) => storePathAt({ stores: skillStoresOf(config) }, dir, dir)) ||
    fileStoreOf(config, host) !== undefined
  );
}

/** A store that names one of the agent's usual files. */
export function fileStoreOf(config: Config, host: Host): StoreConfig | undefined {
  const usual = usualFilesOf(host);
  const fits = (wider: string[], narrower: string[]) =>
    narrower.some((each) => new NamedFiles("/", wider).covers(each));
  return fileStoresOf(config).find(({ files = [] }) => fits(files, usual) || fits(usual, files));
}
