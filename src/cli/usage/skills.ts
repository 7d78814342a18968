import type { Command } from "commander";
import { addCommand, lazily } from "./define.js";

export function defineSkills(program: Command): void {
  for (const [control, summary] of [
    ["pin", "freeze a skill against every agent"],
    ["unpin", "let a pinned skill change again"],
    ["disable", "take a skill out of the store, recoverably"],
    ["enable", "put a disabled skill back"],
  ] as const) {
    addCommand(program, `${control} <skill>`, summary)
      .option("--store <name>", "the store, where several have such a skill")
      .action(lazily(async () => ({ run: (await import("../commands/skills.js")).control }), { control }));
  }
  addCommand(program, "read <skill> [file]", "print a live skill's SKILL.md, or another of its files")
    .option("--at <time>", "as it was approved on this day or at this time in UTC, or this long ago, as in 3d")
    .option("--store <name>", "the store, where several have such a skill")
    .action(lazily(async () => ({ run: (await import("../commands/skills.js")).read })));
  addCommand(program, "scan <path...>", "run the guard on skill folders or SKILL.md files").action(
    lazily(async () => ({ run: (await import("../commands/skills.js")).scan })),
  );
}
