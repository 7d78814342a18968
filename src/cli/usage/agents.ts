import { Argument, type Command } from "commander";
import { hasHook, hosts, isConnectable } from "../../agents/hosts/index.js";
import { addCommand, lazily } from "./define.js";

export function defineWaysIn(program: Command): void {
  addCommand(program, "propose [file]", "propose a change: a JSON request from a file or standard input")
    .option("--dir <folder>", "propose this folder as the whole skill instead")
    .option("--store <name>", 'the store to change (default: "default")')
    .option("--origin <origin>", 'who is proposing (default: "cli")')
    .option("--summary <text>", "one line for the approver")
    .action(lazily(async () => ({ run: (await import("../commands/proposals.js")).proposeChange })));

  for (const [usage, verb, summary] of [
    ["explain <id> <text>", "explain", "give the reason for a change that you proposed, as its summary"],
    ["withdraw <id>", "withdraw", "take back a change that you proposed"],
  ] as const) {
    addCommand(program, usage, summary)
      .option("--origin <origin>", 'who proposed it (default: "cli")')
      .action(lazily(async () => ({ run: (await import("../commands/proposals.js")).actOnOwnChange }), { verb }));
  }

  addCommand(program, "mcp", "serve the skill tools over MCP, on standard input and output", { json: false })
    .option("--store <name>", 'the store to offer (default: "default")')
    .action(lazily(() => import("../commands/mcp.js")));
  const hook = addCommand(program, "hook", "judge one tool call of an agent, read from standard input", {
    json: false,
  });
  for (const host of hosts().filter(hasHook)) {
    hook
      .command(host.name)
      .description(`as a hook in ${host.title}`)
      .action(lazily(() => import("../commands/hook.js"), { host }));
  }
  hook
    .command("hermes", { hidden: true })
    .description("for the Hermes plugin")
    .action(lazily(() => import("../commands/hook-hermes.js")));
}

export function defineConnect(program: Command): void {
  const agents = hosts()
    .filter(isConnectable)
    .map(({ name }) => name);
  addCommand(program, "connect", "set an agent up to go through the gate", { json: false })
    .addArgument(new Argument("<agent>").choices(agents))
    .option("--yes", "make the edit without asking")
    .option("--remove", "take the set-up out again")
    .action(lazily(() => import("../commands/connect.js")));
}
