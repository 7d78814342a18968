import { homedir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";
import { expandHome } from "../../base/home.js";
import type { Gate, Pause } from "../../gate/index.js";
import type { KindRule } from "../../skills/kinds.js";
import type { HookProtocol } from "../judge/protocol.js";
import type { Connector, ReadSettings } from "./connector.js";

/**
 * All that is particular to one agent. A hook makes its agent's descriptor on every tool call, so making one reads no
 * file, and its file imports nothing heavy: a function that needs the agent's settings is handed their reader.
 */
export interface Host {
  /** As typed after `connect` and `hook`. */
  name: string;
  title: string;
  /** It counts as installed when this folder exists. */
  home: string;
  /** The variable that moves its home. A service is given it too. */
  homeVariable?: string;
  /** Where it loads the user's skills from, the usual folder first. They need not exist. */
  skillsDirs: string[];
  /** Where it loads a project's skills from, starting at the project's root. */
  projectSkillsDirs: string[];
  /** Where it loads a project's commands from, if it takes those for skills. */
  projectCommandDirs?: string[];
  /** The user's instruction files, commands, subagents and rules, as a store's `files` would name them. */
  instructionFiles?: string[];
  /** The same for a project, starting at its root. */
  projectInstructionFiles?: string[];
  /** Where it keeps what it remembers. */
  memoryFiles?: string[];
  /** Which files are its memory or otherwise personal, also in homes and workspaces that it does not name here. */
  kindRules?: KindRule[];
  /** The projects that its settings name, which may lie where no search would look. */
  knownProjects?(read: ReadSettings): string[];
  /** The places that it loads skills from besides those lists. */
  otherSkillSources?(read: ReadSettings): SkillSource[];
  /** The `host` that its stores get in the config, unless that is `generic`. */
  storeFormat?: "hermes";
  /** Where it keeps the token of a chat bot of its own. The files need not exist. */
  botSettingsFiles?(read: ReadSettings): string[];
  /** For an agent with several homes: a descriptor for each, this one's included. */
  profiles?(): Host[];
  /** The variables that make `connect` choose this profile. */
  environment?: Record<string, string>;
  /** How `skillgate hook NAME` talks to it, or to a thin plugin in it. */
  hook?: HookProtocol;
  connector(): Promise<Connector>;
  /** The origin of what it changes while its user talks to it, if it tells that from its work in the background. */
  conversationOrigin?: string;
  /** Turns what waits in its own approval queue into changes, for the stores that take that queue over. */
  importQueue?(gate: Gate, pause?: Pause): Promise<void>;
}

export type HookHost = Host & Required<Pick<Host, "hook">>;

export interface SkillSource {
  /** A `plugin` folder is one that a program fills. In a folder of `commands`, each file is a skill. */
  kind: "user" | "plugin" | "commands";
  dir: string;
}

/** The folder that this variable names, else the usual one in the user's home. */
export function homeOf(variable: string, usual: string): string {
  return resolve(expandHome(process.env[variable] || join(homedir(), usual)));
}

/** Most agents load this folder besides their own. */
export function sharedSkillsDir(home = homedir()): string {
  return join(home, ".agents", "skills");
}

export function pathsIn(folder: string, ...paths: string[]): string[] {
  return paths.map((path) => join(folder, path));
}

/** The folders among these that are the same in every project. */
export function absoluteFolders(typed: unknown[]): string[] {
  return typed
    .map((each) => expandHome(String(each).trim()))
    .filter(isAbsolute)
    .map((dir) => resolve(dir));
}

export function userSources(dirs: string[]): SkillSource[] {
  return dirs.map((dir) => ({ kind: "user", dir }));
}

/** A path as an agent's settings may spell it, with variables and a tilde. */
export function pathInSettings(typed: unknown, from = "."): string | undefined {
  if (typeof typed !== "string" || typed.trim() === "") return undefined;
  const path = typed.trim().replace(/\$\{?(\w+)\}?/g, (variable, name: string) => process.env[name] ?? variable);
  return resolve(from, expandHome(path));
}
