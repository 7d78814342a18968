import { createRequire } from "node:module";
import { Argument, Command, InvalidArgumentError, Option } from "commander";
import { STATES } from "../ledger/change.js";
import type { Exit } from "./exit.js";

type Run<Options> = (args: string[], options: Options) => Promise<Exit>;

/** A command's code is loaded only when it runs, which keeps `hook` and `list` quick to start. */
function lazily<Options>(load: () => Promise<{ run: Run<Options> }>, given: Partial<Options> = {}) {
  return async function (this: Command) {
    process.exitCode = await (await load()).run(this.args, { ...this.optsWithGlobals(), ...given } as Options);
  };
}

function wholeNumber(typed: string): number {
  if (!/^\d{1,15}$/.test(typed)) throw new InvalidArgumentError("Give a whole number.");
  return Number(typed);
}

export function createProgram(): Command {
  const { version, description } = createRequire(import.meta.url)("../../../package.json");
  const program = new Command("skillgate")
    .description(`${description}.`)
    .version(version)
    .option("--config <file>", "the config (default: $SKILLGATE_CONFIG, else ~/.config/skillgate/config.yaml)")
    .configureHelp({ showGlobalOptions: true })
    .showHelpAfterError('Run it with "--help" to see its usage.')
    .exitOverride();
  const command = (usage: string, summary: string, { json = true } = {}) => {
    const added = program.command(usage).description(summary);
    return json ? added.option("--json", "print the result as JSON") : added;
  };

  program.commandsGroup("Review:");
  command("serve", "run the gateway; with no platform configured, review in the terminal", { json: false }).action(
    lazily(() => import("./commands/serve.js")),
  );
  command("review", "ask about each waiting change")
    .addOption(
      new Option("--apply-all", "apply every waiting change, except conflicts and cautions").conflicts("discardAll"),
    )
    .option("--discard-all", "discard every waiting change")
    .action(lazily(() => import("./commands/review.js")));
  command("list", "list the waiting changes, oldest first")
    .addOption(new Option("--state <state>", "list the changes in this state instead").choices(STATES))
    .option("--limit <n>", "how many", wholeNumber, 50)
    .action(lazily(() => import("./commands/list.js")));
  command("show <id>", "show one change").action(lazily(() => import("./commands/show.js")));
  command("diff <id>", "print a change's patch").action(lazily(() => import("./commands/diff.js")));
  for (const [verb, alias, summary] of [
    ["apply", "approve", "write changes to the store"],
    ["discard", "reject", "close changes without applying them"],
    ["undo", undefined, "reverse applied changes, or put discarded ones up for review again"],
  ] as const) {
    command(`${verb} <id...>`, summary)
      .aliases(alias ? [alias] : [])
      .option("--revision <n>", "the revision that you reviewed", wholeNumber)
      .option("--reason <text>", "kept in the history, and shown to the agent")
      .action(lazily(() => import("./commands/decide.js"), { verb }));
  }
  command("history [skill]", "show who proposed and decided what, and when")
    .option("--limit <n>", "how many of the latest events", wholeNumber, 50)
    .action(lazily(() => import("./commands/history.js")));

  program.commandsGroup("Skills:");
  for (const [control, summary] of [
    ["pin", "freeze a skill against every agent"],
    ["unpin", "let a pinned skill change again"],
    ["disable", "take a skill out of the store, recoverably"],
    ["enable", "put a disabled skill back"],
  ] as const) {
    command(`${control} <skill>`, summary)
      .option("--store <name>", "the store, where several have such a skill")
      .action(lazily(() => import("./commands/control.js"), { control }));
  }
  command("scan <path...>", "run the guard on skill folders or SKILL.md files").action(
    lazily(() => import("./commands/scan.js")),
  );

  program.commandsGroup("Ways in for agents:");
  command("propose [file]", "propose a change: a JSON request from a file or standard input")
    .option("--dir <folder>", "propose this folder as the whole skill instead")
    .option("--store <name>", 'the store to change (default: "default")')
    .option("--origin <origin>", 'who is proposing (default: "cli")')
    .option("--summary <text>", "one line for the approver")
    .action(lazily(() => import("./commands/propose.js")));

  command("mcp", "serve the skill tools over MCP, on standard input and output", { json: false })
    .option("--store <name>", 'the store to offer (default: "default")')
    .action(lazily(() => import("./commands/mcp.js")));
  const hook = command("hook", "judge one tool call of an agent, read from standard input", { json: false });
  for (const [host, summary] of [
    ["claude-code", "as a Claude Code hook"],
    ["codex", "as a Codex hook"],
  ] as const) {
    hook
      .command(host)
      .description(summary)
      .action(lazily(() => import("./commands/hook.js"), { host }));
  }
  hook
    .command("hermes", { hidden: true })
    .description("for the Hermes plugin")
    .action(lazily(() => import("./commands/hook-hermes.js")));

  program.commandsGroup("Set-up:");
  command("init", "choose the stores, pair a bot and write the config", { json: false })
    .option("--dir <folder...>", "the skills folders to gate (default: those of the agents found)")
    .addOption(
      new Option("--platform <name...>", "where to review (default: each whose token is set)").choices([
        "telegram",
        "discord",
        "slack",
      ]),
    )
    .option("--background-only", "let Hermes' changes in a conversation through, and hold the rest")
    .option("--connect", "also connect the agents whose folders are gated")
    .option("--force", "replace an existing config, keeping a copy")
    .option("--yes", "ask nothing, and take the defaults for the rest")
    .addHelpText(
      "after",
      "\nTokens come from SKILLGATE_TELEGRAM_TOKEN, SKILLGATE_DISCORD_TOKEN,\nSKILLGATE_SLACK_BOT_TOKEN and SKILLGATE_SLACK_APP_TOKEN, or are asked for.",
    )
    .action(lazily(() => import("./commands/init.js")));
  command("connect", "set an agent up to go through the gate", { json: false })
    .addArgument(new Argument("<agent>").choices(["hermes", "claude-code", "codex"]))
    .option("--yes", "make the edit without asking")
    .option("--remove", "take the set-up out again")
    .action(lazily(() => import("./commands/connect.js")));
  command("doctor", "check the set-up, and report on the skills").action(lazily(() => import("./commands/doctor.js")));
  command("demo", "review three sample changes in a scratch store", { json: false })
    .addHelpText("after", "\nWith a bot's token in SKILLGATE_TELEGRAM_TOKEN, the changes go to your phone.")
    .action(lazily(() => import("./commands/demo.js")));
  return program.helpCommand("help [command]", "show a command's usage");
}
