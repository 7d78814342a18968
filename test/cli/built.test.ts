import { statSync } from "node:fs";
import * as modules from "node:module";
import { join } from "node:path";
import { expect, test } from "vitest";
import { callsAt } from "../agents/hook-calls.js";
import { DEPLOY, REPLICAS, Sandbox, skillText } from "../support/sandbox.js";
import { withHome } from "./init-support.js";

// Most tests run commands in process, from the source. These load each part of the bundle that users run.
test.each([
  ["--version", 0, /^\d+\.\d+\.\d+\n$/],
  ["list", 0, /\[patch\] deploy/],
  ["diff ID --html", 0, /<html/],
  ["review", 0, /Review\? /],
  ["apply ID", 0, /applied/],
  ["show abcdef", 1, /No change has the id/],
  ["send-back ID", 2, /^skillgate: Say what should change/],
  ["scan skills", 0, /^clear/],
  ["audit", 0, /1 skill/],
  ["withdraw ID --origin background_review", 0, /withdrawn/i],
  ["connect codex --yes", 0, /Connected Codex/],
  ["store add other-skills --yes", 0, /in the config now/],
  ["doctor", 0, /The set-up works/],
])("the built command runs %s", async (line, code, output) => {
  const { sandbox, env } = withHome(new Sandbox());
  const { id } = await sandbox.propose(REPLICAS, "--origin", "background_review");
  const result = await sandbox.runBuilt(line.replace("ID", id).split(" "), { env });
  expect({ code: result.code, output: result.stdout + result.stderr }).toEqual({
    code,
    output: expect.stringMatching(output),
  });
});

test("the built hook holds a gated write, also once it has its copy of the config", async () => {
  const sandbox = new Sandbox();
  for (const name of ["first", "second"]) {
    const input = callsAt(sandbox).write(`${name}/SKILL.md`, skillText(name));
    expect((await sandbox.runBuilt(["hook", "claude-code"], { input })).stdout).toContain('"deny"');
  }
  expect(await sandbox.json(["list"])).toMatchObject({ total: 2 });
  expect(sandbox.files()).toEqual({ "devops/deploy/SKILL.md": DEPLOY });
});

test.runIf("enableCompileCache" in modules)("compiled code is kept where only the user can reach it", async () => {
  const { sandbox, home, env } = withHome(new Sandbox());
  await sandbox.runBuilt(["list"], { env: { ...env, NODE_COMPILE_CACHE: undefined } });
  expect(statSync(join(home, ".cache/skillgate/compiled")).isDirectory()).toBe(true);
  expect(statSync(join(home, ".cache/skillgate")).mode & 0o077).toBe(0);
});
