import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { usualFilesOf } from "../../agents/coverage/places.js";
import type { Host } from "../../agents/hosts/host.js";
import { hosts } from "../../agents/hosts/index.js";
import { shellWord } from "../../base/shell/syntax.js";
import type { Config } from "../../config/config.js";
import type { StoreConfig } from "../../config/store.js";
import { fileStoresOf, skillStoresOf, storePathAt } from "../../config/store-lookup.js";
import { destinationOf } from "../../skills/links.js";
import { NamedFiles } from "../../skills/named-files.js";
import { holds } from "../../skills/paths.js";

/** Each profile of an agent counts as one. */
export function installedHosts(): Host[] {
  return hosts()
    .filter(({ home }) => existsSync(home))
    .flatMap((host) => host.profiles?.() ?? host);
}

/** A command line for the user to type, which names the config unless it is found with no variable set. */
export function commandLine(words: string, configFile: string | undefined): string {
  const isUsual = configFile === undefined || configFile === join(homedir(), ".config/skillgate/config.yaml");
  return `skillgate ${words}${isUsual ? "" : ` --config ${shellWord(configFile)}`}`;
}

export function connectLine({ name, environment = {} }: Host, configFile: string | undefined): string {
  const variables = Object.entries(environment).map(([variable, value]) => `${variable}=${shellWord(value)} `);
  return variables.join("") + commandLine(`connect ${name}`, configFile);
}

/** The agent that is not installed, but would seem so once this folder is made in its home. */
export function absentOwnerOf(path: string): Host | undefined {
  return hosts().find(({ home }) => holds(home, path) && !existsSync(home));
}

/** The agent that has this folder of skills in its own home. */
export function ownerOfFolder(dir: string): Host | undefined {
  return installedHosts().find(({ home, skillsDirs }) =>
    skillsDirs.some((each) => holds(home, each) && destinationOf(each) === destinationOf(dir)),
  );
}

export function skillStoreAt(config: Config, dir: string): StoreConfig | undefined {
  return skillStoresOf(config).find((store) => storePathAt({ stores: [store] }, dir, dir));
}

/** A store with some of the agent's skills, or else with one of its usual files, or else the shared one. */
export function storeOfAgent(config: Config, host: Host): StoreConfig | undefined {
  const usual = usualFilesOf(host);
  const fits = (wider: string[], narrower: string[]) =>
    narrower.some((each) => new NamedFiles("/", wider).covers(each));
  return (
    host.skillsDirs.map((dir) => skillStoreAt(config, dir)).find(Boolean) ??
    fileStoresOf(config).find(({ files = [] }) => fits(files, usual) || fits(usual, files)) ??
    config.gateway?.store
  );
}
