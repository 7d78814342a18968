import { existsSync } from "node:fs";
import type { Config } from "../../config/config.js";
import { defaultConfigFile } from "../../config/document.js";
import { skillStoresOf, storePathAt } from "../../config/store-lookup.js";
import { isAllAuto } from "../../gate/index.js";
import { wantsRemoteGateway } from "../gateway/gateway.js";
import type { Connector, Host } from "../hosts/host.js";
import { shellWord } from "../shell/syntax.js";
import { packaged } from "./command.js";

const ENTRY = "dist/src/cli/main.js";

/** The words that start this installation with this config. A host's PATH and working folder are not the user's. */
export function commandFor(configFile: string | undefined): string[] {
  return [process.execPath, packaged(ENTRY), ...(configFile ? ["--config", configFile] : [])];
}

/** What would keep a connected host's changes from being reviewed as the user expects, each with its remedy. */
export function warningsAbout(host: Host, connector: Connector, config: Config): string[] {
  const warnings = wantsRemoteGateway() ? [] : storeWarnings(host, config);
  warnings.push(...(connector.problems?.() ?? []).map(({ message }) => message));
  if (/[\\/](?:_npx|dlx)[\\/]/.test(packaged(ENTRY))) {
    warnings.push("skillgate runs from a cache that may be cleared. Install it for good, and connect again.");
  }
  return warnings;
}

function storeWarnings({ title, skillsDirs }: Host, { stores, file }: Config): string[] {
  const where = file ?? 'a config ("skillgate init" makes one)';
  const storeOf = (dir: string) =>
    skillStoresOf({ stores }).find((store) => storePathAt({ stores: [store] }, dir, dir));
  const inUse = skillsDirs.filter((dir) => storeOf(dir) || existsSync(dir));
  return (inUse.length > 0 ? inUse : skillsDirs.slice(0, 1)).flatMap((dir) => {
    const store = storeOf(dir);
    if (!store) {
      const named = file && file !== defaultConfigFile() ? ` --config ${shellWord(file)}` : "";
      return `${title} loads skills from ${dir}, which is in no store, so writes there are not gated. Run: skillgate store add ${shellWord(dir)}${named}`;
    }
    return isAllAuto(store)
      ? `The store "${store.name}" is in auto mode, so changes are recorded but wait for nobody. To review them, set evolution_mode: confirm in ${where}.`
      : [];
  });
}
