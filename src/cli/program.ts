import { Argument, Command, CommanderError, InvalidArgumentError, Option } from "commander";
import { PLATFORMS } from "../../adapters/platforms.js";
import { hosts } from "../agents/hosts/index.js";
import { VERSION } from "../agents/version.js";
import { Fault, isSystemError, messageOf } from "../base/fault.js";
import { Refusal } from "../base/refusal.js";
import { nearestCommand } from "../base/text.js";
import { STATES } from "../changes/change.js";
import { ConfigError } from "../config/error.js";
import { flagFor, type Usage, VERBS, type Verb } from "../verbs.js";
import { SHELL_HANDLERS, type ShellVerb } from "./handlers.js";
import { EXIT, type Exit, Io, type Options, type Streams } from "./io.js";
import { unsupportedSystem } from "./service/windows.js";

const WARNS_OF_SYSTEM = ["init", "connect", "doctor"];

/** What an argument or a value of this name may be. */
const CHOICES: Record<string, () => readonly string[]> = {
  state: () => STATES,
  "platform...": () => PLATFORMS.map(({ name }) => name),
  agent: () => hosts().map(({ name }) => name),
};

/** Runs one command line, given without the program's name. */
export async function main(argv: readonly string[], streams: Streams): Promise<Exit> {
  const io = new Io(streams);
  let exit: Exit = EXIT.done;
  try {
    const program = createProgram(io, async (name, command) => {
      exit = await run(name, command.args, { ...command.optsWithGlobals(), io });
    });
    await program.parseAsync(argv, { from: "user" });
    return exit;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.done : EXIT.usage;
    io.warn(describeFault(error));
    return error instanceof ConfigError ? EXIT.usage : EXIT.fault;
  }
}

async function run<Name extends ShellVerb>(name: Name, args: string[], options: Options<Name>): Promise<Exit> {
  const { io, json } = options;
  const warning = WARNS_OF_SYSTEM.includes(name) && unsupportedSystem();
  if (warning) io.warn(warning);
  const result = await (await SHELL_HANDLERS[name]())(args, options);
  if (!(result instanceof Refusal)) return result;
  if (json) io.printJson({ success: false, code: result.code, error: result.error });
  else io.warn(result.error);
  return EXIT.refused;
}

function describeFault(error: unknown): string {
  if (error instanceof ConfigError || error instanceof Fault) return error.message;
  if (isSystemError(error)) return `${messageOf(error)}. Check that path and its permissions, and try again.`;
  return `Something went wrong inside skillgate. Please report this:\n${error instanceof Error ? error.stack : error}`;
}

export function createProgram(io: Io, act: (name: ShellVerb, command: Command) => Promise<void>): Command {
  const program = new Command("skillgate")
    .description("Pull requests for an AI agent's skills, reviewed from chat.")
    .version(VERSION)
    .option("--config <file>", "The config (default: $SKILLGATE_CONFIG, else ~/.config/skillgate/config.yaml)")
    .configureOutput({ writeOut: (text) => io.stdout.write(text), writeErr: (text) => io.stderr.write(text) })
    .configureHelp({ showGlobalOptions: true })
    .showHelpAfterError('Run it with "--help" to see its usage.')
    .exitOverride();
  const isEssential = ([, { shell }]: [string, Verb]) => Number(shell?.isEssential ?? false);
  for (const [name, verb] of Object.entries<Verb>(VERBS).sort((a, b) => isEssential(b) - isEssential(a))) {
    const { shell, chat, details = "", aliases = [] } = verb;
    const group = shell?.isEssential ? "Start here" : verb.group;
    const summary = shell?.summary ?? verb.summary;
    if (name === "help") program.commandsGroup(`${group}:`).helpCommand("help [command]", summary);
    if (name === "help" || (chat && !shell)) continue;
    const [first = "", second] = name.split(" ");
    const parent = program.commands.find((each) => each.name() === first) ?? program.commandsGroup(`${group}:`);
    const command = parent.command(second ?? first).aliases(aliases);
    command.summary(summary).description(`${summary}. ${details}`.trim());
    if (shell) declare(command, shell).action(() => act(name as ShellVerb, command));
    // The new text may start with a hyphen, as a list's item does.
    if (name === "edit") command.allowUnknownOption();
  }
  for (const parent of [program, ...program.commands])
    parent.on("command:*", ([typed]) => refuseUnknown(parent, typed));
  return program;
}

/** Commander's own suggestion would answer "service uninstall" with "install". */
function refuseUnknown(parent: Command, typed: string): never {
  const near = nearestCommand(
    typed,
    parent.commands.flatMap((command) => [command.name(), ...command.aliases()]),
  );
  return parent.error(`error: unknown command '${typed}'${near ? `\n(Did you mean ${near}?)` : ""}`);
}

function declare(command: Command, usage: Usage): Command {
  for (const { name, description, required, takesRest } of usage.arguments ?? []) {
    const words = takesRest ? `${name}...` : name;
    const argument = new Argument(required ? `<${words}>` : `[${words}]`, description);
    command.addArgument(CHOICES[name] ? argument.choices(CHOICES[name]()) : argument);
  }
  for (const [name, { value = "", description, conflicts = [], ...rest }] of Object.entries(usage.options ?? {})) {
    const option = new Option(value ? `${flagFor(name)} <${value}>` : flagFor(name), description).conflicts(conflicts);
    if (value === "n") option.argParser(wholeNumber).default(rest.default);
    command.addOption(CHOICES[value] ? option.choices(CHOICES[value]()) : option);
  }
  return command;
}

function wholeNumber(typed: string): number {
  if (!/^\d{1,15}$/.test(typed)) throw new InvalidArgumentError("Give a whole number.");
  return Number(typed);
}
