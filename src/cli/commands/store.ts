import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { textEdit } from "../../agents/connect/settings-files.js";
import { projectFilesOf, usualFilesOf } from "../../agents/coverage/places.js";
import { isFolder, isRepositoryRoot, sortedEntries } from "../../agents/coverage/projects.js";
import { expandHome, withTilde } from "../../base/home.js";
import { IN_PRIVATE } from "../../chat/audience.js";
import type { Config } from "../../config/config.js";
import { defaultConfigFile } from "../../config/document.js";
import { ConfigError } from "../../config/error.js";
import type { StoreConfig } from "../../config/store.js";
import { skillStoresOf } from "../../config/store-lookup.js";
import { loadConfig } from "../../load-config.js";
import { destinationOf } from "../../skills/links.js";
import { holds } from "../../skills/paths.js";
import { some } from "../check-result.js";
import type { Io } from "../io.js";
import { type CommonOptions, EXIT, type Exit } from "../io.js";
import type { Gated } from "../setup/config-writer.js";
import { createFolder, settingsFor, usualKindOf, withSettings } from "../setup/config-writer.js";
import { editIfAgreed } from "../setup/dialogue.js";
import { typedPath } from "../setup/files.js";
import { commandLine, installedHosts, skillStoreAt } from "../setup/installed-agents.js";

interface Options extends CommonOptions {
  projects?: boolean;
  usualFiles?: boolean;
  yes?: boolean;
}

export async function run(args: string[], options: Options): Promise<Exit> {
  const { io } = options;
  const config = loadConfig(options.config);
  const file = config.file ?? defaultConfigFile();
  const gated = gatedBy(config, args, options);
  const settings = settingsFor(config, gated);
  if (settings instanceof ConfigError) throw settings;
  const edits = textEdit(file, (text) => withSettings(file, text, settings).text);
  if ("dir" in gated && edits.length > 0) warnOfMistakes(skillStoresOf(config), gated.dir, io);
  if (!(await editIfAgreed(edits, options))) return EXIT.refused;
  if ("dir" in gated) createFolder(gated.dir, io.print);

  const doctor = `"${commandLine("doctor", config.file)}" tells whether every agent is connected.`;
  io.print(`${subjectFor(gated)} in the config${edits.length > 0 ? " now" : " already"}. ${doctor}`);
  const channels = Object.values(config.platforms).flatMap((platform) => platform.channels);
  const isPersonal = "files" in gated && gated.files.some((each) => usualKindOf(resolve("/", each)).isPersonal);
  if (isPersonal && channels.length > 0 && !channels.some(({ personal }) => personal)) {
    io.print(`A group is not shown memory or other personal text. To review it, ${IN_PRIVATE}.`);
  }
  return EXIT.done;
}

/** With its verb. */
function subjectFor(gated: Gated): string {
  if ("dir" in gated) return `${withTilde(gated.dir)} is`;
  if (gated.under) return `The repositories beneath ${withTilde(gated.under)} are`;
  return `${some(gated.files.map(withTilde))} ${gated.files.length === 1 ? "is" : "are"}`;
}

function gatedBy(config: Config, typed: string[], { io, projects, usualFiles }: Options): Gated {
  const paths = typed.map((path) => resolve(expandHome(path)));
  const [first = ""] = paths;
  if (typed.includes("") || (!first && (projects || !usualFiles))) {
    throw new ConfigError("Give a folder's path, such as ~/my-agent/skills, or a file's, such as ~/.claude/CLAUDE.md.");
  }
  const hosts = usualFiles ? installedHosts() : [];
  if (usualFiles && hosts.length === 0) throw new ConfigError("No agent was found on this machine. Name the files.");
  if (projects) return { under: first, files: [...typed.slice(1), ...hosts.flatMap(projectFilesOf)] };
  const dir = paths.find((path) => !namesFiles(path));
  if (dir && (paths.length > 1 || usualFiles)) {
    throw new ConfigError(`${dir} is taken for a folder of skills. Add it in a command of its own.`);
  }
  if (dir) return { dir };
  for (const path of paths.filter((each) => !each.includes("*") && !existsSync(each))) {
    io.warn(`${path} does not exist yet. Making it will be gated too.`);
  }
  const usual = hosts.flatMap(usualFilesOf).filter((pattern) => !skillStoreAt(config, pattern));
  return { files: [...new Set([...paths, ...usual])] };
}

/** What does not exist yet is told by its ending. */
function namesFiles(path: string): boolean {
  return !isFolder(path) && (existsSync(path) || /\*|\.(?:mdc?|toml|txt)$/i.test(path));
}

function warnOfMistakes(stores: StoreConfig[], dir: string, io: Io): void {
  if (!isFolder(dir)) io.warn(`${dir} does not exist, and will be created.`);
  if (/(?:skills|plugins)$/.test(dir) || stores.some((store) => holds(destinationOf(store.dir), dir))) return;
  if (isRepositoryRoot(dir) || sortedEntries(dir).some(({ name }) => isRepositoryRoot(resolve(dir, name)))) {
    io.warn(
      `In a store, an agent can write nothing but skills. If ${dir} holds projects, use: skillgate store add --projects ${typedPath(dir)}`,
    );
  }
}
