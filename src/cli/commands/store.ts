import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { settingsEdit } from "../../agents/connect/file-edits.js";
import { entriesIn, isFolder, isRepository } from "../../agents/coverage/projects.js";
import { expandHome, withTilde } from "../../base/home.js";
import type { Config } from "../../config/config.js";
import { defaultConfigFile } from "../../config/document.js";
import { ConfigError } from "../../config/error.js";
import type { StoreConfig } from "../../config/store.js";
import { skillStoresOf, storePathAt } from "../../config/store-lookup.js";
import { loadConfig } from "../../load-config.js";
import { destinationOf } from "../../skills/links.js";
import { holds } from "../../skills/paths.js";
import { some } from "../checks/check.js";
import type { Io } from "../io.js";
import { type CommonOptions, EXIT, type Exit } from "../io.js";
import { commandLine, installedHosts } from "../setup/agents.js";
import { gatingFiles, gatingProjects, gatingStore, type Setting, withSettings } from "../setup/config-writer.js";
import { editIfAgreed } from "../setup/dialogue.js";
import { typedPath } from "../setup/files.js";
import { createFolder, usualFilesOf, usualProjectFiles } from "../setup/new-store.js";

interface Options extends CommonOptions {
  projects?: boolean;
  usualFiles?: boolean;
  yes?: boolean;
}

interface Addition {
  settings: Setting[] | ConfigError;
  /** With its verb. */
  subject: string;
  skillsDir?: string;
}

export async function run(args: string[], options: Options): Promise<Exit> {
  const { io } = options;
  const config = loadConfig(options.config);
  const file = config.file ?? defaultConfigFile();
  const { settings, subject, skillsDir } = additionOf(config, args, options);
  if (settings instanceof ConfigError) throw settings;
  const edits = settingsEdit(file, (text) => withSettings(file, text, settings));
  if (skillsDir && edits.length > 0) warnOfMistakes(skillStoresOf(config), skillsDir, io);
  if (!(await editIfAgreed(edits, options))) return EXIT.refused;
  if (skillsDir) createFolder(skillsDir, io.print);

  const doctor = `"${commandLine("doctor", config.file)}" tells whether every agent is connected.`;
  io.print(`${subject} in the config${edits.length > 0 ? " now" : " already"}. ${doctor}`);
  return EXIT.done;
}

function additionOf(config: Config, typed: string[], { io, projects, usualFiles }: Options): Addition {
  const paths = typed.map((path) => resolve(expandHome(path)));
  const [first = ""] = paths;
  if (typed.includes("") || (!first && (projects || !usualFiles))) {
    throw new ConfigError("Give a folder's path, such as ~/my-agent/skills, or a file's, such as ~/.claude/CLAUDE.md.");
  }
  const hosts = usualFiles ? installedHosts() : [];
  if (usualFiles && hosts.length === 0) throw new ConfigError("No agent was found on this machine. Name the files.");
  if (projects) {
    const settings = gatingProjects(config, first, [...typed.slice(1), ...usualProjectFiles(hosts)]);
    return { settings, subject: `The repositories beneath ${withTilde(first)} are` };
  }
  const folder = paths.find((path) => !namesFiles(path));
  if (folder && (paths.length > 1 || usualFiles)) {
    throw new ConfigError(`${folder} is taken for a folder of skills. Add it in a command of its own.`);
  }
  if (folder) return { settings: gatingStore(config, folder), subject: `${withTilde(folder)} is`, skillsDir: folder };

  const isAmongSkills = (pattern: string) => storePathAt({ stores: skillStoresOf(config) }, pattern, "/") !== undefined;
  const patterns = [...paths, ...hosts.flatMap(usualFilesOf).filter((pattern) => !isAmongSkills(pattern))];
  for (const path of paths.filter((each) => !each.includes("*") && !existsSync(each))) {
    io.warn(`${path} does not exist yet. Making it will be gated too.`);
  }
  const subject = `${some(patterns.map(withTilde))} ${patterns.length === 1 ? "is" : "are"}`;
  return { settings: gatingFiles(config, patterns), subject };
}

/** What does not exist yet is told by its ending. */
function namesFiles(path: string): boolean {
  return !isFolder(path) && (existsSync(path) || /\*|\.(?:mdc?|toml|txt)$/i.test(path));
}

function warnOfMistakes(stores: StoreConfig[], dir: string, io: Io): void {
  if (!isFolder(dir)) io.warn(`${dir} does not exist, and will be created.`);
  if (/(?:skills|plugins)$/.test(dir) || stores.some((store) => holds(destinationOf(store.dir), dir))) return;
  if (isRepository(dir) || entriesIn(dir).some(({ name }) => isRepository(resolve(dir, name)))) {
    io.warn(
      `In a store, an agent can write nothing but skills. If ${dir} holds projects, use: skillgate store add --projects ${typedPath(dir)}`,
    );
  }
}
