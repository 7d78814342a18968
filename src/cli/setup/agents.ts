import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { Host } from "../../agents/hosts/host.js";
import { hosts } from "../../agents/hosts/index.js";
import { shellWord } from "../../agents/shell/syntax.js";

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
