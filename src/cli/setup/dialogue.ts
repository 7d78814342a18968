import { describeEdit, type HostEdit, makeEdits } from "../../agents/connect/settings-files.js";
import { revealLines } from "../../chat/text.js";
import { ConfigError } from "../../config/error.js";
import { maskSecrets } from "../../guard/mask.js";
import type { Io } from "../io.js";

interface Choice<Value extends string> {
  value: Value;
  label: string;
  hint?: string;
}

interface Questions {
  confirm(message: string, initialValue: boolean): Promise<boolean>;
  one<Value extends string>(message: string, options: Choice<Value>[]): Promise<Value>;
  some<Value extends string>(message: string, options: Choice<Value>[], initialValues: Value[]): Promise<Value[]>;
  text(message: string, validate: (typed: string) => string | undefined): Promise<string>;
  secret(message: string): Promise<string>;
}

export interface Dialogue {
  say(text: string): void;
  /** Without a margin, for text that is to be copied. */
  print(text: string): void;
  warn(text: string): void;
  end(text: string): void;
  /** Absent when there is nobody to ask. */
  ask: Questions | undefined;
}

/** The person pressed Ctrl-C or Escape at a question. */
export class Cancelled extends Error {}

export function unattended({ print, warn }: Io): Dialogue {
  return { say: (text) => print(text), print, warn, end: (text) => print(text), ask: undefined };
}

export async function terminalDialogue(title: string, io: Io): Promise<Dialogue> {
  const clack = await import("@clack/prompts");
  const answer = async <Value>(asked: Promise<Value | symbol>) => {
    const value = await asked;
    if (typeof value === "symbol") throw new Cancelled();
    return value;
  };
  const on = { input: io.stdin, output: io.stdout };
  clack.intro(title, on);
  return {
    print: io.print,
    say: (text) => clack.log.info(revealLines(text), on),
    warn: (text) => clack.log.warn(revealLines(maskSecrets(text)), on),
    end: (text) => clack.outro(revealLines(text), on),
    ask: {
      confirm: (message, initialValue) => answer<boolean>(clack.confirm({ ...on, message, initialValue })),
      one: <Value extends string>(message: string, options: Choice<Value>[]) =>
        answer<string>(clack.select<string>({ ...on, message, options })) as Promise<Value>,
      some: <Value extends string>(message: string, options: Choice<Value>[], initialValues: Value[]) =>
        answer<string[]>(
          clack.multiselect<string>({ ...on, message, options, initialValues, required: false }),
        ) as Promise<Value[]>,
      text: async (message, validate) =>
        (
          await answer<string>(clack.text({ ...on, message, validate: (typed) => validate(typed?.trim() ?? "") }))
        ).trim(),
      secret: async (message) => ((await answer<string | undefined>(clack.password({ ...on, message }))) ?? "").trim(),
    },
  };
}

/** Shows the edits, asks unless `yes` is given, and tells whether they were made. */
export async function editIfAgreed(edits: HostEdit[], { io, yes }: { io: Io; yes?: boolean }): Promise<boolean> {
  if (edits.length === 0) return true;
  // The lines around the edit may hold API keys or tokens.
  io.print(`${edits.map(describeEdit).join("\n")}\n`);
  if (!(await agrees("Make this edit?", { io, yes }))) return false;
  makeEdits(edits);
  return true;
}

/** Asks about what has just been shown, unless `yes` is given. */
export async function agrees(
  message: string,
  { io, yes }: { io: Io; yes?: boolean },
  initialValue = true,
): Promise<boolean> {
  if (yes) return true;
  if (!io.isAttended)
    throw new ConfigError("There is no terminal to ask on, so nothing was changed. Add --yes to go ahead.");
  const { confirm } = await import("@clack/prompts");
  const isAgreed = (await confirm({ message, initialValue, input: io.stdin, output: io.stdout })) === true;
  if (!isAgreed) io.print("Nothing was changed.");
  return isAgreed;
}
