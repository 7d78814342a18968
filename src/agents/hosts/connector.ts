import { listAt } from "../../base/values.js";
import type { Fields } from "../judge/tools.js";

export type EditableFormat = "json" | "jsonc" | "json5" | "yaml";
type SettingsFormat = EditableFormat | "toml";

/** Gives no keys for a file that does not exist. */
export type ReadSettings = (file: string, format: SettingsFormat) => Fields;

/** Sets a value, adds an item to a list, or removes either. What is missing on the way is made. */
export type SettingsEdit = { path: (string | number)[]; comment?: string } & (
  | { set: unknown }
  | { add: unknown /** A single value there stands for a list of one. */; mayBeSingle?: boolean }
  | { remove: true }
);

/** What it takes to put skillgate into an agent, and to tell whether it works there. It has hooks or a plugin. */
export interface Connector {
  /** The file that `connect` edits. */
  settings?: { file: string; format: EditableFormat };
  hooks?: HookEntries;
  plugin?: Plugin;
  offSwitch?: OffSwitch;
  /** What the user still has to do before the connection counts. */
  nextStep: string;
  /** What stays after disconnecting where no earlier values of the `overrides` were kept, and how to take it out. */
  leftBehind?: string;
  /** What `doctor` sends: the agent's call to write this file. No trial has a session, or chat would be told of it. */
  trialCall(path: string): object;
  /** The agent's call to run this in its shell. A write to a gated file is denied there, and no change comes of it. */
  trialShellCall(command: string): object;
  isDenial(answer: Fields): boolean;
  /** The agent's other settings that work against the gate. */
  problems?(settings: Fields, read: ReadSettings): Iterable<ConnectionProblem>;
  /**
   * Whether the agent really runs the hooks. Only `doctor` asks, after a trial that went well. `position` is
   * that of skillgate's entry among the hooks that run before a tool.
   */
  verify?(read: ReadSettings, position: number): ConnectionProblem | undefined;
}

export interface HookEntries {
  /** By the agent's names for them. The first is the one before a tool runs. Other keys go into the entry's handler. */
  events: Record<string, ({ matcher?: string } & Fields)[]>;
  /** What runs this line. By default, as Claude Code spells it. */
  handler?(line: string, timeoutSeconds: number): Fields;
  /** The file holds hooks alone, beside `version: 1`, and an event lists its handlers without groups around them. */
  isFlat?: boolean;
  /** The file is named after skillgate, so it goes once it has no more than that version. */
  isOwnFile?: boolean;
}

export interface Plugin {
  /** It is removed with the plugin, unless it `isShared` with others. */
  folder: string;
  isShared?: boolean;
  /** A folder in skillgate's package. Or by their names: a file in that package, or what the file holds as JSON. */
  files: string | Record<string, string | object>;
  /** The name of the file from which it reads how to start skillgate. */
  commandFile: string;
  /** How to ask the agent whether it loads the plugin, which nothing on disk tells. */
  probe?: {
    /** The first of them that exists is run, in the agent's home. */
    programs: string[];
    args: string[];
    variables?: Record<string, string>;
    /** Undefined for an output that is no answer. `problem` comes with its remedy. */
    answerIn(stdout: string, status: number | null): { problem?: string } | undefined;
  };
  /** For an agent that loads only the plugins that its settings name. */
  listing?: {
    isEnabled(settings: Fields): boolean;
    enable(settings: Fields): SettingsEdit[];
    disable(settings: Fields): SettingsEdit[];
  };
  overrides?: Override[];
}

/** A setting of the user's that connecting changes and disconnecting puts back: a value, or an item of a list. */
export type Override = { path: string[] } & ({ set: string; unless?: string } | { without: string });

/** A setting under which the agent runs no hook. */
interface OffSwitch {
  key: string[];
  offValue: boolean;
  format: SettingsFormat;
  userFile: string;
  /** From a repository's root. The first that has the key counts. */
  projectFiles?: string[];
}

export interface ConnectionProblem {
  status: "warning" | "failed";
  /** With its remedy. */
  message: string;
}

/** The edits that take an item out of a list, however often it is there. */
export function withoutItem(settings: Fields, path: string[], item: string): SettingsEdit[] {
  const edits = listAt(settings, ...path).flatMap((each, index): SettingsEdit[] =>
    each === item ? [{ path: [...path, index], remove: true }] : [],
  );
  return edits.reverse();
}

/** For an agent whose hook gets its calls laid out as Claude Code's does. */
export function snakeCaseTrials(event: string, writeTool: string, shellTool: string) {
  const call = (tool_name: string, tool_input: object) => ({ hook_event_name: event, tool_name, tool_input });
  return {
    trialCall: (path: string) => call(writeTool, { file_path: path, content: "trial\n" }),
    trialShellCall: (command: string) => call(shellTool, { command }),
  };
}
