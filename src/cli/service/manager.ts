import { spawnSync } from "node:child_process";
import { Fault } from "../../base/fault.js";

/** What the system is asked to keep running. */
export interface Service {
  command: string[];
  /** None is secret: a service manager shows them to whoever asks it. */
  variables: Record<string, string>;
}

/** The system's own way to keep a program running under one user. */
export interface ServiceManager {
  /** Where the service's definition is installed. */
  file: string;
  /** A command that shows the service's log. */
  logCommand: string;
  definition(service: Service): string;
  /** Why this session cannot use the manager, with the remedy. */
  problem(): string | undefined;
  /** Starts the installed service, in place of one that runs, now and at every later start of the manager. */
  start(): Promise<void>;
  /** Stops the service for good. Its file is still there. */
  stop(): Promise<void>;
  isRunning(): boolean;
  /** Asks that the service outlive a logout, where the system offers that. */
  keepAfterLogout?(): void;
  /** When the service does not run although it is installed. */
  limit(): string | undefined;
}

/** In every definition that skillgate writes. A file without it is somebody's own work, and is left alone. */
export const SIGNATURE = 'Written by "skillgate service install"';
export const RESTART_SECONDS = 10;

// Longer than either manager waits for a service to stop.
const TIME_LIMIT_MS = 120_000;

export function tryCommand(program: string, ...args: string[]): { ok: boolean; output: string } {
  const { status, stdout, stderr, error } = spawnSync(program, args, { encoding: "utf8", timeout: TIME_LIMIT_MS });
  return { ok: status === 0, output: (error?.message ?? (status === 0 ? stdout : stderr || stdout)).trim() };
}

export function requireCommand(program: string, ...args: string[]): void {
  const { ok, output } = tryCommand(program, ...args);
  if (!ok) throw new Fault(`"${[program, ...args].join(" ")}" failed (${output}). Mend that, and try again.`);
}
