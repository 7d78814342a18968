import type { Refusal } from "../base/refusal.js";
import { revealLines } from "../chat/text.js";
import { maskSecrets } from "../guard/mask.js";
import { type CommonOptions, EXIT, type Exit } from "./exit.js";

/** For text that may quote an agent: its secrets are masked, and nothing in it can act on the terminal. */
export function print(text: string, stream: NodeJS.WritableStream = process.stdout): void {
  stream.write(`${revealLines(maskSecrets(text))}\n`);
}

export function warn(message: string): void {
  print(`skillgate: ${message}`, process.stderr);
}

export function printJson(value: unknown): void {
  // JSON allows these as they are, but a terminal would act on them.
  const escaped = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  process.stdout.write(
    `${JSON.stringify(value, null, 2).replace(/[\u007f-\u009f\u202a-\u202e\u2066-\u2069]/g, escaped)}\n`,
  );
}

export function refuse({ code, error }: Refusal, { json }: CommonOptions): Exit {
  if (json) printJson({ success: false, code, error });
  else warn(error);
  return EXIT.refused;
}
