import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { recordMachines } from "../../src/fleet/machines.js";
import { alertOfDeadHooks } from "../../src/gate/index.js";
import { withHome } from "../cli/init-support.js";
import { chatSettings, REPLICAS, Sandbox } from "../support/sandbox.js";
import { PLATFORMS, seen, startChat, startFake } from "./in-process.js";

/** Claude Code, connected to a gate on its skills. */
async function connected(settings = {}) {
  const { sandbox, home, env } = withHome(new Sandbox(), { ".claude/skills/.keep": "" });
  sandbox.configure({
    ...settings,
    stores: { claude: { dir: join(home, ".claude/skills"), evolution_mode: "confirm" } },
  });
  expect((await sandbox.run(["connect", "claude-code", "--yes"], { env })).code).toBe(0);
  const file = join(home, ".claude/settings.json");
  const breakHook = () => writeFileSync(file, readFileSync(file, "utf8").replaceAll("/dist/src/", "/gone/dist/src/"));
  return { sandbox, env, breakHook };
}

it.each(PLATFORMS)("tells on %s what waits, what is frozen and that the gate works", async (platform) => {
  const chat = await startChat(platform);
  await chat.card();
  await chat.ask("freeze");
  await chat.fake.command("status");
  const { text } = await chat.seen("✅ The gate is working");
  expect(text).toMatch(/1 change waiting, since .*owner froze every store at .*gateway is running.* is connected/s);
});

it("tells in the shell whether a hook works, and fails once it does not", async () => {
  const { sandbox, env, breakHook } = await connected();
  await sandbox.propose(REPLICAS);
  expect(await sandbox.run(["status"], { env })).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/The gate is working.*1 change waiting.*The hook in Claude Code works/s),
  });
  breakHook();
  const { code, stdout } = await sandbox.run(["status", "--json"], { env });
  expect(code).toBe(1);
  expect(JSON.parse(stdout)).toMatchObject({
    success: false,
    waiting: 1,
    serve: "not_needed",
    hooks: [{ agent: "claude-code", state: "broken", problem: expect.stringContaining("connect claude-code") }],
  });
});

it("fails in the shell while the gateway that a platform needs is stopped", async () => {
  const { code, stdout } = await new Sandbox(chatSettings(await startFake("telegram"))).run(["status"]);
  expect([code, stdout]).toEqual([1, expect.stringContaining("no card is sent")]);
});

it("has serve announce a dead hook, which status in chat names too", async () => {
  const fake = await startFake("telegram");
  const { sandbox, env, breakHook } = await connected(chatSettings(fake));
  breakHook();
  sandbox.start(["serve"], { env });
  await seen(fake, "Changes by Claude Code may go live without review", "does not stop a write");
  await fake.command("status");
  await seen(fake, "The gate needs attention", "The hook in Claude Code does not stop a write");
});

it("alerts once for each death of a hook, also across a restart, and not of an agent that never had one", async () => {
  const sandbox = new Sandbox();
  const alerts = [];
  for (const state of ["not_connected", "works", "broken", "broken", "works", "not_connected"] as const) {
    const gate = await sandbox.gate();
    await alertOfDeadHooks(gate, [{ agent: "codex", title: "Codex", state, problem: "Mend it." }]);
    alerts.push(gate.chat.announcements.due({ kind: "alert", after: 0, notBefore: 0, stores: undefined }, 9).length);
  }
  expect(alerts).toEqual([0, 0, 1, 1, 1, 2]);
});

it("names a machine that is behind", async () => {
  const sandbox = new Sandbox({ http: { agents: { laptop: { token: "t".repeat(32) } } } });
  const gate = await sandbox.gate();
  await recordMachines(gate, gate.store(), "new", new Map([["laptop", "old"]]));
  expect((await sandbox.run(["status"])).stdout).toContain("laptop is behind, since ");
});

it("fails in the shell once a store's folder has vanished", async () => {
  const sandbox = new Sandbox();
  await sandbox.propose(REPLICAS);
  renameSync(sandbox.store, `${sandbox.store}-away`);
  expect(await sandbox.run(["status"])).toMatchObject({ code: 1, stdout: expect.stringContaining("is missing") });
});

it.each([
  ["was taken out", (file) => writeFileSync(file, "{}"), "not_connected"],
  [
    "was edited",
    (file) => writeFileSync(file, readFileSync(file, "utf8").replace(/"timeout": \d+/, '"timeout": 1')),
    "doubtful",
  ],
])("fails in the shell for a hook that %s", async (_, spoil, state) => {
  const { sandbox, env } = await connected();
  spoil(join(env.HOME, ".claude/settings.json"));
  expect(await sandbox.json(["status"], { env })).toMatchObject({ success: false, hooks: [{ state }] });
});
