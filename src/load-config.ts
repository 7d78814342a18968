import { PLATFORMS } from "../adapters/platforms.js";
import { hostFacts } from "./agents/hosts/index.js";
import type { Config } from "./config/config.js";
import { ConfigLoader } from "./config/load.js";

/** The config names no platform and no agent. This is where it is handed both lists. */
export const configLoader = new ConfigLoader(PLATFORMS, hostFacts);

/** `secrets` also takes variables from the private file beside the config; the environment wins. */
export function loadConfig(given?: string, options?: { secrets?: boolean }): Config {
  return configLoader.load(given, options);
}
