import type { Readable, Writable } from "node:stream";
import type { Refusal } from "../base/refusal.js";
import { revealLines } from "../chat/text.js";
import { maskSecrets } from "../guard/mask.js";
import type { OptionsIn, VerbIn } from "../verbs.js";

export const EXIT = { done: 0, refused: 1, usage: 2, fault: 3 } as const;

export type Exit = (typeof EXIT)[keyof typeof EXIT];

export type Screen = Writable & { isTTY?: boolean };

export interface Streams {
  stdin: Readable & { isTTY?: boolean };
  stdout: Screen;
  stderr: Screen;
}

/** What every command is given besides its own options. */
export interface CommonOptions {
  io: Io;
  config?: string;
  json?: boolean;
}

export type Options<Name extends VerbIn<"shell">> = CommonOptions & OptionsIn<"shell", Name>;

/** A refusal is printed for it, as text or JSON. */
export type HandlerWith<Own> = (args: string[], options: CommonOptions & Own) => Promise<Exit | Refusal>;

export type Handler<Name extends VerbIn<"shell">> = HandlerWith<OptionsIn<"shell", Name>>;

/** A command's only way to its streams. Each is opened when it is first used, since that takes time. */
export class Io implements Streams {
  readonly #streams: Streams;

  constructor(streams: Streams) {
    this.#streams = streams;
  }

  get stdin() {
    return this.#streams.stdin;
  }

  get stdout() {
    return this.#streams.stdout;
  }

  get stderr() {
    return this.#streams.stderr;
  }

  /** Whether there is a person to ask. */
  get isAttended(): boolean {
    return Boolean(this.stdin.isTTY && this.stdout.isTTY);
  }

  /** For text that may quote an agent: its secrets are masked, and nothing in it can act on the terminal. */
  readonly print = (text: string, screen: Screen = this.stdout): void => {
    screen.write(`${revealLines(maskSecrets(text))}\n`);
  };

  readonly warn = (message: string): void => this.print(`skillgate: ${message}`, this.stderr);

  printJson(value: unknown): void {
    // JSON allows these as they are, but a terminal would act on them.
    const escaped = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
    const text = JSON.stringify(value, null, 2).replace(/[\u007f-\u009f\u202a-\u202e\u2066-\u2069]/g, escaped);
    this.stdout.write(`${text}\n`);
  }
}

/** Prints a command's result as JSON, or else these lines for a person. */
export function report({ io, json }: CommonOptions, result: unknown, lines: (string | false)[]): Exit {
  if (json) io.printJson(result);
  else for (const line of lines) if (line) io.print(line);
  return EXIT.done;
}
