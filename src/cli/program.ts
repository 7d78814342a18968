import { Command, CommanderError } from "commander";
import { VERSION } from "../agents/version.js";
import { Fault, isSystemError, messageOf } from "../base/fault.js";
import { ConfigError } from "../config/error.js";
import type { Exit, Streams } from "./io.js";
import { EXIT, Io } from "./io.js";
import { unsupportedSystem } from "./service/windows.js";
import { defineConnect, defineWaysIn } from "./usage/agents.js";
import { defineReview } from "./usage/review.js";
import { defineService } from "./usage/service.js";
import { defineSetUp } from "./usage/setup.js";
import { defineSkills } from "./usage/skills.js";
import { defineSources } from "./usage/sources.js";

const SET_UP_COMMANDS = ["init", "connect", "doctor"];

/** Runs one command line, given without the program's name. */
export async function main(argv: readonly string[], streams: Streams): Promise<Exit> {
  const io = new Io(streams);
  let exit: Exit = EXIT.done;
  try {
    await createProgram(io)
      .setOptionValue("io", io)
      .setOptionValue("onExit", (code: Exit) => {
        exit = code;
      })
      .parseAsync(argv, { from: "user" });
    return exit;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.done : EXIT.usage;
    io.warn(describeFault(error));
    return error instanceof ConfigError ? EXIT.usage : EXIT.fault;
  }
}

function describeFault(error: unknown): string {
  if (error instanceof ConfigError || error instanceof Fault) return error.message;
  if (isSystemError(error)) return `${messageOf(error)}. Check that path and its permissions, and try again.`;
  return `Something went wrong inside skillgate. Please report this:\n${error instanceof Error ? error.stack : error}`;
}

function createProgram(io: Io): Command {
  const program = new Command("skillgate")
    .description("Pull requests for an AI agent's skills, reviewed from chat.")
    .version(VERSION)
    .option("--config <file>", "the config (default: $SKILLGATE_CONFIG, else ~/.config/skillgate/config.yaml)")
    .configureOutput({ writeOut: (text) => io.stdout.write(text), writeErr: (text) => io.stderr.write(text) })
    .configureHelp({ showGlobalOptions: true })
    .showHelpAfterError('Run it with "--help" to see its usage.')
    .exitOverride();
  defineReview(program.commandsGroup("Review:"));
  defineSkills(program.commandsGroup("Skills:"));
  defineSources(program.commandsGroup("Third-party skills:"));
  defineWaysIn(program.commandsGroup("Ways in for agents:"));
  defineSetUp(program.commandsGroup("Set-up:"));
  defineConnect(program);
  defineService(program);
  program.hook("preAction", (_, command) => {
    const warning = SET_UP_COMMANDS.includes(command.name()) && unsupportedSystem();
    if (warning) io.warn(warning);
  });
  return program.helpCommand("help [command]", "show a command's usage");
}
