import { type Command, InvalidArgumentError } from "commander";
import type { Exit } from "../io.js";

type Run<Options> = (args: string[], options: Options) => Promise<Exit>;

/** A command's code is loaded only when it runs, which keeps `hook` and `list` quick to start. */
export function lazily<Options>(load: () => Promise<{ run: Run<Options> }>, given: Partial<Options> = {}) {
  return async function (this: Command) {
    const { onExit, ...options } = this.optsWithGlobals();
    onExit(await (await load()).run(this.args, { ...options, ...given } as Options));
  };
}

export function wholeNumber(typed: string): number {
  if (!/^\d{1,15}$/.test(typed)) throw new InvalidArgumentError("Give a whole number.");
  return Number(typed);
}

export function addCommand(parent: Command, usage: string, summary: string, { json = true } = {}): Command {
  const added = parent.command(usage).description(summary);
  return json ? added.option("--json", "print the result as JSON") : added;
}
