import { type Command, Option } from "commander";
import { STATES } from "../../gate/index.js";
import { list } from "../commands/changes.js";
import { addCommand, lazily, wholeNumber } from "./define.js";

export function defineReview(program: Command): void {
  addCommand(program, "serve", "run the gateway; with no platform configured, review in the terminal", {
    json: false,
  }).action(lazily(() => import("../commands/serve.js")));
  addCommand(program, "review [skill]", "ask about each waiting change")
    .addOption(
      new Option("--apply-all", "apply every waiting change, except conflicts and cautions").conflicts("discardAll"),
    )
    .option("--discard-all", "discard every waiting change")
    .action(lazily(() => import("../commands/review.js")));
  addCommand(program, "list [skill]", "list the waiting changes, oldest first")
    .addOption(new Option("--state <state>", "list the changes in this state instead").choices(STATES))
    .option("--limit <n>", "how many", wholeNumber, 50)
    .action(lazily(async () => ({ run: list })));
  addCommand(program, "show <id>", "show one change").action(
    lazily(async () => ({ run: (await import("../commands/changes.js")).show })),
  );
  addCommand(program, "diff <id>", "print a change's patch")
    .option("--revision <n>", "an earlier revision", wholeNumber)
    .addOption(new Option("--html", "print one self-contained page instead").conflicts("json"))
    .action(lazily(async () => ({ run: (await import("../commands/changes.js")).diff })));
  for (const [verb, alias, summary] of [
    ["apply", "approve", "write changes to the store"],
    ["discard", "reject", "close changes without applying them"],
    ["undo", undefined, "reverse applied changes, or put discarded and undone ones up for review again"],
    ["send-back", undefined, "ask the agent for another revision, saying what should change with --reason"],
    ["later", undefined, "have the card come again tomorrow"],
    ["unvote", undefined, "take back your approval"],
  ] as const) {
    addCommand(program, `${verb} <id...>`, summary)
      .aliases(alias ? [alias] : [])
      .option("--revision <n>", "the revision that you reviewed", wholeNumber)
      .option("--reason <text>", "kept in the history, and shown to the agent")
      .action(lazily(async () => ({ run: (await import("../commands/decisions.js")).decide }), { verb }));
  }
  addCommand(program, "edit <id> [new...]", "make your own revision of a change; without options, in $EDITOR")
    .usage("<id> [--replace OLD NEW | --only PATH...] [options]")
    .addOption(
      new Option("--replace <old>", "replace plain text that is there once: --replace OLD NEW").conflicts("only"),
    )
    .option("--only <path...>", "keep just these files or folders in the change")
    .option("--revision <n>", "the revision that you reviewed", wholeNumber)
    // The new text may start with a hyphen, as a list's item does.
    .allowUnknownOption()
    .action(lazily(async () => ({ run: (await import("../commands/decisions.js")).edit })));
  addCommand(program, "history [skill]", "show who proposed and decided what, and when")
    .option("--since <time>", "from this day or time in UTC, or this long ago, as in 3d")
    .option("--until <time>", "up to this day or time")
    .option("--by <name>", "only what this approver or agent did")
    .option("--origin <origin>", "only changes that came by this way in")
    .option("--limit <n>", "how many of the latest events", wholeNumber, 50)
    .action(lazily(async () => ({ run: (await import("../commands/changes.js")).history })));
}
