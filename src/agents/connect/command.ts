import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { realPathOr } from "../../skills/links.js";
import { holds } from "../../skills/paths.js";

/** Homebrew, mise, snap and pnpm delete a version's folder as they upgrade, and each keeps a link that follows. */
const VERSION_LINKS: [RegExp, string][] = [
  [/\/Cellar\/([^/]+)\/[^/]+\//, "/opt/$1/"],
  [/(\/installs\/node\/\d+)\.\d+\.\d+\//, "$1/"],
  [/(\/snap\/[^/]+)\/\d+\//, "$1/current/"],
  [/\/(?:node_modules\/)?\.pnpm\/skillgate@[^/]+\/node_modules\//, "/node_modules/"],
];

/** A path within this installation of skillgate. */
export function packaged(path: string): string {
  const library = createRequire(import.meta.url).resolve("skillgate");
  return join(library, "../../..", path);
}

/** The words that start this installation with this config. A host's PATH and working folder are not the user's. */
export function commandFor(configFile: string | undefined): string[] {
  return lasting([process.execPath, packaged("dist/src/cli/main.js"), ...(configFile ? ["--config", configFile] : [])]);
}

/**
 * The same command by paths that outlive an upgrade. nvm, fnm, Volta and asdf keep a version until it is uninstalled,
 * so their paths last as they are. So do those of a skillgate within Node's own folder: the next version lacks it.
 */
export function lasting(command: string[]): string[] {
  const [node = "", entry = "", ...rest] = command;
  const linked = (path: string) =>
    VERSION_LINKS.map(([version, link]) => path.replace(version, link)).find(
      (each) => each !== path && realPathOr(each) === realPathOr(path),
    ) ?? path;
  const isWithinNode = linked(node) !== node && holds(dirname(dirname(node)), entry);
  return isWithinNode || command.length < 2 ? command : [linked(node), linked(entry), ...rest];
}

export const RUNS_FROM_CACHE = "skillgate runs from a cache that may be cleared. Install it for good";

export function runsFromCache(): boolean {
  return /[\\/](?:_npx|dlx)[\\/]/.test(packaged(""));
}
