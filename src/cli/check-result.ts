import { visible } from "../chat/text.js";

/** Anything but "ok" names its remedy in its message or its command. Only "failed" changes the exit status. */
export interface Result {
  status: "ok" | "warning" | "failed";
  message: string;
  /** The command that mends it, which the report puts after the message. */
  command?: string;
}

export const ok = (message: string): Result => ({ status: "ok", message });
export const warning = (message: string): Result => ({ status: "warning", message });
export const failed = (message: string): Result => ({ status: "failed", message });

export function withRemedy({ message, command }: Result): string {
  return command ? `${message} Run: ${command}` : message;
}

export function orElseOk(problems: Result[], message: string): Result[] {
  return problems.length > 0 ? problems : [ok(message)];
}

/** The first few of a list of paths or names, and how many more there are. */
export function some(paths: string[]): string {
  const shown = paths.slice(0, 3).map((path) => visible(path, 1000));
  return `${shown.join(", ")}${paths.length > shown.length ? ` and ${paths.length - shown.length} more` : ""}`;
}
