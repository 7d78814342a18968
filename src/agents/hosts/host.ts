import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { expandHome } from "../../base/home.js";
import type { KindRule } from "../../skills/kinds.js";
import type { HostEdit } from "../connect/file-edits.js";
import type { HookProtocol } from "../judge/protocol.js";

/**
 * All that is particular to one agent. A hook loads every descriptor on every tool call, so making one reads no file,
 * and its file imports nothing heavy: what only `connect` and `doctor` need is imported inside the function that uses it.
 */
export interface Host {
  /** As typed after `connect` and `hook`. */
  name: string;
  title: string;
  /** It counts as installed when this folder exists. */
  home: string;
  /** The file that `connect` edits. */
  settingsFile: string;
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
  knownProjects?(): Promise<string[]>;
  /** The places that it loads skills from besides those lists. Finding them may read its settings. */
  otherSkillSources?(): Promise<SkillSource[]>;
  /** The `host` that its stores get in the config, unless that is `generic`. */
  storeFormat?: "hermes";
  /** Where it keeps the token of a chat bot of its own. The files need not exist, and finding them may read its settings. */
  botSettingsFiles?(): Promise<string[]>;
  /** For an agent with several homes: a descriptor for each, this one's included. */
  profiles?(): Host[];
  /** The variables that make `connect` choose this profile. */
  environment?: Record<string, string>;
  /** How `skillgate hook NAME` talks to it, or to a thin plugin in it. */
  hook?: HookProtocol;
  /** Absent for an agent that `connect` cannot set up. */
  connector?(): Promise<Connector>;
}

export type HookHost = Host & Required<Pick<Host, "hook">>;
export type ConnectableHost = Host & Required<Pick<Host, "connector">>;

export interface SkillSource {
  /** In a folder of `commands`, each file is a skill. */
  kind: "user" | "plugin" | "commands";
  dir: string;
}

/** Puts skillgate into an agent's settings, and tells whether it is there. Settings that cannot be understood throw a ConfigError. */
export interface Connector {
  /** The edits after which the agent starts skillgate with these words, ahead of `hook NAME`. Without any, the edits that take it out. */
  edits(command: string[] | undefined): HostEdit[];
  /** Undefined when it is not connected. */
  installedCommand(): string[] | undefined;
  /** What is missing from an agent that is not connected, if its settings make it look as though it were. */
  lack?(): string | undefined;
  /** What the user still has to do before the connection counts. */
  nextStep: string;
  /** What disconnecting does not put back, and how the user can. */
  leftBehind?: string;
  /** What `doctor` sends to the installed command: the agent's call to write this file. */
  trialCall(path: string): object;
  /** The agent's call to run this in its shell. A write to a gated file is denied there without a change coming of it. */
  trialShellCall(command: string): object;
  isDenial(answer: Record<string, unknown>): boolean;
  /** The agent's own settings that work against the gate. */
  problems?(): ConnectionProblem[];
  /** Whether the agent really runs what was installed. Only `doctor` asks, after a trial that went well. */
  verify?(): Promise<ConnectionProblem | undefined>;
}

export interface ConnectionProblem {
  status: "warning" | "failed";
  /** With its remedy. */
  message: string;
}

/** The folder that this variable names, else the usual one in the user's home. */
export function homeOf(variable: string, usual: string): string {
  return resolve(expandHome(process.env[variable] || join(homedir(), usual)));
}

/** Most agents load this folder besides their own. */
export function sharedSkillsDir(): string {
  return join(homedir(), ".agents", "skills");
}
