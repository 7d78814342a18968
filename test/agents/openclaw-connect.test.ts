import { readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { treeOf } from "../../src/agents/connect/settings-tree.js";
import { homeWithOpenClaw } from "./openclaw-driver.js";

const parse = (text) => treeOf("openclaw.json", text, "json5").value;

test("connect shows and makes the settings, and --remove puts the earlier ones back", async () => {
  const own =
    "// Mine\n{\n  plugins: { allow: ['browser'] },\n  skills: { workshop: { autonomous: { mode: 'auto' } } },\n}\n";
  const { connect, read } = homeWithOpenClaw(own);
  expect((await connect()).stdout).toMatch(/^\+.*mode: "propose".*"approvalPolicy": ?"pending"/m);
  const skills = { workshop: { approvalPolicy: "pending", autonomous: { mode: "propose" } } };
  const entries = { skillgate: { enabled: true, hooks: { allowConversationAccess: true } } };
  expect(parse(read())).toEqual({ plugins: { allow: ["browser", "skillgate"], entries }, skills });

  await connect();
  expect((await connect("--remove")).stdout).not.toContain("Workshop's settings stay");
  expect(parse(read())).toEqual(parse(own));
  expect([read().startsWith("// Mine\n"), read("extensions/skillgate/index.js")]).toEqual([true, undefined]);
});

test("a Workshop setting that the user has changed since connecting stays as they made it", async () => {
  const { connect, read, write } = homeWithOpenClaw("{}");
  await connect();
  write("openclaw.json", read().replace('"propose"', '"off"'));
  await connect("--remove");
  expect(parse(read())).toEqual({ skills: { workshop: { autonomous: { mode: "off" } } } });
});

test("where the earlier Workshop settings are not known, they stay and the user is told", async () => {
  const { home, connect, read } = homeWithOpenClaw("{}");
  await connect();
  rmSync(join(home, "extensions/skillgate/earlier-settings.json"));
  expect((await connect("--remove")).stdout).toContain("Workshop's settings stay");
  expect(parse(read()).skills.workshop.approvalPolicy).toBe("pending");
});

test("learning that is switched off stays off", async () => {
  const { connect, read } = homeWithOpenClaw('{ "skills": { "workshop": { "autonomous": { "mode": "off" } } } }');
  await connect();
  expect(JSON.parse(read()).skills.workshop.autonomous.mode).toBe("off");
});

test("connect changes nothing when the bot is OpenClaw's own, or its settings are broken", async () => {
  const token = "7000000001:the-token-of-both";
  const settings = `{ channels: { telegram: { botToken: "${token}" } } }`;
  const { sandbox, connect, read, write } = homeWithOpenClaw(settings, { telegram: { token } });
  const shared = await connect();
  expect(shared).toMatchObject({ code: 2, stderr: expect.stringContaining("Make a new bot") });
  expect(shared.stdout + shared.stderr).not.toContain(token);
  expect(read()).toBe(settings);

  sandbox.configure({});
  write("openclaw.json", "{ channels: ");
  expect(await connect()).toMatchObject({ code: 2, stderr: expect.stringContaining("not valid JSON5") });
  expect(read("extensions/skillgate/index.js")).toBeUndefined();
});

test.each([
  ["{ channels: { telegram: { accounts: { work: { tokenFile: '~/.openclaw/kept' } } } } }", "kept"],
  ["{ secrets: { providers: { mine: { source: 'file', path: '~/.openclaw/kept' } } } }", "kept"],
  ["{ channels: { $include: ['./parts/channels.json5'] } }", "parts/kept"],
  ["{}", "../.config/openclaw/gateway.env"],
])("connect finds OpenClaw's token with the settings %s in %s", async (settings, file) => {
  const token = "7000000001:the-token-of-both";
  const { home, connect, write } = homeWithOpenClaw(settings, { telegram: { token } });
  write("parts/channels.json5", "{ $include: '../openclaw.json', telegram: { $include: 'kept' } }");
  write(file, `${token}\n`);
  expect(await connect()).toMatchObject({ code: 2, stderr: expect.stringContaining(join(home, file)) });
});

test("doctor asks OpenClaw whether it loads the plugin, and names a setting that goes round the gate", async () => {
  const { sandbox, home, connect, read, write, run } = homeWithOpenClaw("{}");
  symlinkSync(sandbox.store, join(home, "skills"));
  await connect();
  async function doctor(inspected) {
    write("bin/openclaw", `#!/bin/sh\necho '${JSON.stringify(inspected)}'\n`);
    return (await run(["doctor"], { PATH: `${join(home, "bin")}:${process.env.PATH}` })).stdout.replace(/\s+/g, " ");
  }
  const loaded = { plugin: { status: "loaded" }, typedHooks: [{ name: "before_tool_call" }] };
  expect(await doctor(loaded)).toContain("The hook in OpenClaw stopped a trial write");
  expect(await doctor({ plugin: { status: "disabled" }, typedHooks: [] })).toContain("does not load the plugin");
  write("openclaw.json", read().replace("propose", "auto"));
  expect(await doctor(loaded)).toContain("applies its own repairs");
});

test("init gates the folders of every agent that the settings name", async () => {
  const agents = "{ main: { default: true }, ops: {}, docs: { workspace: '~/writing', agentDir: '~/writer' } }";
  const { sandbox, run } = homeWithOpenClaw(
    `{ agents: { entries: ${agents} }, skills: { load: { extraDirs: ['~/more'] } } }`,
  );
  expect(await run(["init", "--yes", "--force"])).toMatchObject({ code: 0 });
  const config = readFileSync(sandbox.config, "utf8");
  for (const dir of [
    ".openclaw/workspace-ops/skills",
    ".openclaw/agents/ops/agent/workshop-skills",
    "writing/skills",
    "writer/workshop-skills",
    "more",
  ])
    expect(config).toContain(`dir: ~/${dir}\n`);
  expect(config).toContain("workshop-skills:");
});
