import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { DEPLOY, Sandbox } from "../support/sandbox.js";
import { added, afterwards, callsAt, denialOf } from "./hook-calls.js";

const SKILL = "devops/deploy/SKILL.md";

function setUp() {
  const sandbox = new Sandbox();
  return { sandbox, ...callsAt(sandbox), hook: (input, options?) => denialOf(sandbox, "codex", input, options) };
}

test("unrelated calls pass in silence and never open the ledger", async () => {
  const { sandbox, hook, write, bash, call, applyPatch } = setUp();
  const calls = [
    write("../skills-notes/SKILL.md", "Text"),
    write("../project/.claude/skills/a/SKILL.md", "In no store"),
    afterwards(write("../app.js", "run();")),
    applyPatch(added("../notes.md", `*** Update File: ${SKILL}`)),
    bash(`cat ${SKILL} > ../copy.md`),
    call("Read", { file_path: join(sandbox.store, SKILL) }),
    { hook_event_name: "UserPromptSubmit" },
  ];
  for (const each of calls) expect(await hook(each)).toBeUndefined();
  expect(existsSync(join(sandbox.root, "state"))).toBe(false);
});

test("once the config has been read, an unrelated call ends before the rest of the program is loaded", async () => {
  const { sandbox, write, bash } = setUp();
  const probe = join(sandbox.root, "probe.cjs");
  // The first thing that the rest of the program does is to open its output streams.
  writeFileSync(probe, 'process.on("exit", () => require("fs").writeSync(2, process.moduleLoadList.join()));');
  const env = { NODE_OPTIONS: `--require ${probe}` };
  const loadedFor = async (input) =>
    (await sandbox.run(["--config", sandbox.config, "hook", "codex"], { input, env })).stderr;
  expect(await loadedFor(write("../app.js", "run();"))).toContain("NativeModule stream");
  expect(await loadedFor(write("../app.js", "x".repeat(300_000)))).not.toContain("NativeModule stream");
  expect(await loadedFor(bash("npm test > ../log.txt"))).not.toContain("NativeModule stream");
  expect(await loadedFor(write(SKILL, DEPLOY))).toContain("NativeModule stream");
});

test("a crash on a gated path denies, and one after the write only tells the user", async () => {
  const { sandbox, hook, write } = setUp();
  writeFileSync(join(sandbox.root, "state"), "a file where the ledger's folder belongs");
  const call = write(SKILL, `${DEPLOY}More.\n`);
  expect(await hook(call)).toMatch(/could not be checked.*state/);
  const { code, stdout } = await sandbox.run(["hook", "claude-code"], { input: afterwards(call) });
  expect([code, JSON.parse(stdout)]).toEqual([0, { systemMessage: expect.stringContaining("could not be recorded") }]);
});

test.each([
  ["is not YAML", "skills:\n  dir: skills\n evolution_mode: [confirm\n"],
  ["has a mistyped section", "skils:\n  dir: skills\n"],
  ["has a wrong value", "skills: { dir: skills, evolution_mode: confrim }\n"],
])("a config that %s denies what it last gated, and nothing else", async (_, text) => {
  const { sandbox, hook, write } = setUp();
  await hook(write("../app.js", "run();"));
  writeFileSync(sandbox.config, text);
  expect(await hook(write(SKILL, "Text"))).toMatch(/could not be checked.*config\.yaml, line \d/);
  expect(await hook(write("../app.js", "run();"))).toBeUndefined();
});

test("without its config the hook still denies the host's usual skills folders", async () => {
  const { sandbox, hook, write, bash } = setUp();
  rmSync(sandbox.config);
  const env = { CODEX_HOME: join(sandbox.root, "codex") };
  mkdirSync(env.CODEX_HOME);
  expect(await hook(write("../codex/skills/a/SKILL.md", "Text"), { env })).toContain("Could not read the config");
  expect(await hook(bash("npm test"))).toBeUndefined();
});

test("the agent cannot write the gate's files or decide", async () => {
  const { hook, write, bash, applyPatch } = setUp();
  expect(await hook(write("../config.yaml", "skills: {}"))).toContain("skillgate's config");
  expect(await hook(applyPatch(added(".pending/x/manifest.json", "{}")))).toContain("waiting changes");
  expect(await hook(bash("skillgate apply a1b2c3"))).toContain("only a person");
});

test("input that is no tool call blocks with exit 2, never 1", async () => {
  const { sandbox } = setUp();
  for (const input of ['{"tool_name": "Wri', "null"]) {
    const result = await sandbox.run(["hook", "codex"], { input });
    expect(result).toEqual({ code: 2, stdout: "", stderr: expect.stringContaining("not a tool call") });
  }
});
