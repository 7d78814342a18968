import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { openGate, propose } from "../../dist/src/gate/index.js";
import { loadConfig } from "../../dist/src/load-config.js";
import { insist, report } from "./figures.js";
import { CLI, timeCommands } from "./processes.js";
import { makeStore, patchOf, typicalSkill } from "./stores.js";

const WAITING = 400;

/** Repositories with one skill each, all known to the ledger. The same number of changes waits, spread over them. */
async function makeRepositories(count, { asStores = false } = {}) {
  const { root, config, configure } = await makeStore({ skills: 0 });
  const dirs = Array.from({ length: count }, (_, index) => join(root, "code", `repo-${index}`, ".claude/skills"));
  for (const [index, dir] of dirs.entries()) {
    mkdirSync(join(dir, "skill-0"), { recursive: true });
    writeFileSync(join(dir, "skill-0/SKILL.md"), typicalSkill("skill-0", index));
    execFileSync("git", ["init", "-q", "--template=", join(dir, "../..")]);
  }
  const stores = dirs.map((dir, index) => [`repo-${index}`, { dir, evolution_mode: "confirm" }]);
  configure(
    asStores ? { stores: Object.fromEntries(stores) } : { projects: { under: "code", evolution_mode: "confirm" } },
  );

  const gate = await openGate(loadConfig(config), console.warn);
  gate.ledger.database.run("PRAGMA synchronous = OFF");
  for (let index = 0; index < WAITING; index++) {
    insist(await propose(gate, patchOf(0), { origin: "mcp", store: dirs[index % count] }), "status", "pending");
  }
  gate.close();

  const hook = (file_path, content) => ({
    args: [CLI, "hook", "claude-code", "--config", config],
    input: JSON.stringify({ hook_event_name: "PreToolUse", tool_name: "Write", tool_input: { file_path, content } }),
  });
  const held = hook(join(dirs[0], "notes/SKILL.md"), typicalSkill("notes", 0));
  const answer = execFileSync(process.execPath, held.args, { input: held.input, encoding: "utf8" });
  insist({ isHeld: answer.includes("is waiting") }, "isHeld", true);
  return {
    list: { args: [CLI, "list", "--config", config] },
    held,
    unrelated: hook(join(dirs[0], "../../app.js"), ""),
  };
}

function ratioOf(many, few) {
  const times = timeCommands({ many, few });
  return times.many / times.few;
}

export async function measureProjects() {
  const [many, one] = [await makeRepositories(400), await makeRepositories(1)];
  const measures = { list: "`list`", unrelated: "`hook` on an unrelated call", held: "`hook` on a write that is held" };
  for (const [command, measure] of Object.entries(measures)) {
    report(`${measure} with 400 projects, against one`, ratioOf(many[command], one[command]), "×", { atMost: 1.5 });
  }
  const [stores, few] = [
    await makeRepositories(400, { asStores: true }),
    await makeRepositories(20, { asStores: true }),
  ];
  report("`list` with 400 stores in the config, against 20", ratioOf(stores.list, few.list), "×");
}
