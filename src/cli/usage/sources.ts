import { type Command, Option } from "commander";
import { addCommand, lazily, wholeNumber } from "./define.js";

const AS_AGENT = "for an agent's shell: with an agent's rights, not a person's";
const STORE = "only this store";

export function defineSources(program: Command): void {
  addCommand(program, "install <source>", "propose skills from a repository or a folder")
    .option("--skill <name...>", 'which of its skills; "*" is all')
    .option("--ref <ref>", "the branch, tag or whole commit id to follow (default: the default branch)")
    .option("--store <name>", 'the store to install into (default: "default")')
    .option("--as-agent", AS_AGENT)
    .action(lazily(async () => ({ run: (await import("../commands/sources.js")).installSkills })));
  addCommand(program, "outdated", "list the skills that have changed upstream")
    .option("--store <name>", STORE)
    .action(lazily(async () => ({ run: (await import("../commands/sources.js")).outdated })));
  addCommand(program, "update [skill...]", "propose upstream's changes, merged with local edits")
    .addOption(new Option("--now", "skip the cool-down").conflicts("asAgent"))
    .option("--store <name>", STORE)
    .option("--as-agent", AS_AGENT)
    .action(lazily(async () => ({ run: (await import("../commands/sources.js")).updateSkills })));
  addCommand(program, "resolve <id>", "settle an update's conflict, as a new revision to review")
    .addOption(new Option("--mine", "keep the local lines where both changed").conflicts("upstream"))
    .option("--upstream", "take upstream's lines where both changed")
    .option("--revision <n>", "the revision that you reviewed", wholeNumber)
    .action(lazily(async () => ({ run: (await import("../commands/decisions.js")).resolve })));
  addCommand(program, "audit", "scan the live skills, and say which differ from their source")
    .option("--store <name>", STORE)
    .action(lazily(async () => ({ run: (await import("../commands/sources.js")).auditSkills })));
}
