import { dirname, join, resolve } from "node:path";
import { expandHome } from "../base/home.js";
import { xdgFolder } from "./document.js";

export const DEFAULT_STORE = "default";

export function defaultStateDir(): string {
  return join(xdgFolder("XDG_STATE_HOME", ".local/state"), "skillgate");
}

/** A path in the config starts at the config's folder. */
export function configuredPath(configFile: string, path: string): string {
  return resolve(dirname(configFile), expandHome(path));
}

/** Holds tokens as NAME=value lines, so that the config itself can be shared and read by hooks. */
export function secretsFileOf(configFile: string): string {
  return join(dirname(configFile), "secrets.env");
}
