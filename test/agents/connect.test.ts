import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { expect, test, vi } from "vitest";
import { parse } from "yaml";
import { withPlugin } from "../../src/agents/hosts/hermes/settings.js";
import { hosts } from "../../src/agents/hosts/index.js";
import { CLI, Sandbox } from "../support/sandbox.js";
import { callsAt } from "./hook-calls.js";

const HOSTS = {
  "claude-code": ["CLAUDE_CONFIG_DIR", "settings.json"],
  codex: ["CODEX_HOME", "hooks.json"],
  hermes: ["HERMES_HOME", "config.yaml"],
};

/** A host whose home holds these settings. */
function setUp(host, settings?) {
  const sandbox = new Sandbox();
  const home = join(sandbox.root, "home");
  const [variable, name] = HOSTS[host];
  const file = join(home, name);
  fs.mkdirSync(home);
  if (settings !== undefined) fs.writeFileSync(file, settings, { mode: 0o600 });
  vi.stubEnv(variable, home);
  const connect = (...flags) => sandbox.run(["connect", host, ...flags]);
  return { sandbox, home, file, connect, read: () => fs.readFileSync(file, "utf8") };
}

async function installedCommand(name) {
  const host = hosts().find((each) => each.name === name);
  return (await host.connector()).installedCommand();
}

const THEIRS = { matcher: "Bash", hooks: [{ type: "command", command: "audit.sh" }] };
const SETTINGS = `${JSON.stringify({ hooks: { PreToolUse: [THEIRS] }, model: "opus" }, null, 4)}\n`;

test.each(["claude-code", "codex"])(
  "%s: connects, does no harm twice, and is removed without a trace",
  async (host) => {
    const { sandbox, file, connect, read } = setUp(host, SETTINGS);
    const first = await connect("--yes");
    expect(first).toMatchObject({ code: 0, stdout: expect.stringMatching(/^\+.*PostToolUse/m) });
    expect(first.stdout.includes("trust")).toBe(host === "codex");
    expect(first.stderr).toContain("is in no store");
    const connected = read();
    expect(JSON.parse(connected)).toMatchObject({ model: "opus", hooks: { PreToolUse: [THEIRS, {}] } });
    expect(await installedCommand(host)).toEqual([process.execPath, CLI, "--config", sandbox.config]);

    expect(await connect()).toMatchObject({ code: 0, stdout: expect.stringContaining("already connected") });
    expect(read()).toBe(connected);

    fs.writeFileSync(sandbox.config, "broken: [");
    expect(await connect("--remove", "--yes")).toMatchObject({ code: 0 });
    expect(read()).toBe(SETTINGS);
    expect(fs.statSync(file).mode & 0o777).toBe(0o600);
    expect(await installedCommand(host)).toBeUndefined();
  },
);

test("connecting to another config replaces the hook, which a shell can run with no PATH", async () => {
  const { sandbox, connect, read } = setUp("claude-code");
  const odd = join(sandbox.root, "it's a $config.yaml");
  fs.copyFileSync(sandbox.config, odd);
  await connect("--yes");
  await connect("--yes", "--config", odd);
  const groups = JSON.parse(read()).hooks.PreToolUse;
  expect(groups).toHaveLength(1);

  const input = JSON.stringify(callsAt(sandbox).edit("devops/deploy/SKILL.md", "2 replicas", "3 replicas"));
  const options = { input, cwd: "/", env: { PATH: "", HOME: sandbox.root }, encoding: "utf8" };
  expect(execFileSync("/bin/sh", ["-c", groups[0].hooks[0].command], options)).toContain("Not saved yet");
});

test("without a terminal or --yes it shows the edit, and makes none", async () => {
  const { connect, read } = setUp("claude-code", SETTINGS);
  const [stdout, stderr] = ["hook claude-code", "Add --yes"].map((text) => expect.stringContaining(text));
  expect(await connect()).toEqual({ code: 2, stdout, stderr });
  expect(read()).toBe(SETTINGS);
});

test.each([
  ["codex", '{"hooks": '],
  ["codex", '{"hooks": {"PreToolUse": "audit.sh"}}'],
  ["hermes", "plugins: [a\n"],
  ["hermes", "plugins:\n  enabled: all\n"],
])("%s settings of %j are left as they are", async (host, settings) => {
  const { home, connect, read } = setUp(host, settings);
  expect(await connect("--yes")).toMatchObject({ code: 2, stderr: expect.stringContaining("repair it") });
  expect([read(), fs.readdirSync(home).length]).toEqual([settings, 1]);
});

test("settings that are a link stay one, and a gated skills folder draws no warning", async () => {
  const { sandbox, home, file, connect } = setUp("claude-code");
  fs.writeFileSync(join(sandbox.root, "dotfiles.json"), "{}");
  fs.symlinkSync(join(sandbox.root, "dotfiles.json"), file);
  fs.symlinkSync(sandbox.store, join(home, "skills"));
  expect(await connect("--yes")).toMatchObject({ code: 0, stderr: "" });
  expect(fs.lstatSync(file).isSymbolicLink()).toBe(true);
  expect(fs.readFileSync(join(sandbox.root, "dotfiles.json"), "utf8")).toContain("hook claude-code");
});

test("hermes: installs and enables the plugin, mends it, and removes it", async () => {
  const settings = "# Mine\nmodel:   big  # for now\nskills:\n  write_approval: true\n";
  const { sandbox, home, connect, read } = setUp("hermes", settings);
  const plugin = join(home, "plugins/skillgate");
  expect(await connect("--yes")).toMatchObject({ code: 0, stderr: expect.stringContaining("write_approval") });
  expect(read()).toBe(`${settings}plugins:\n  enabled:\n    - skillgate\n`);
  const command = [process.execPath, CLI, "--config", sandbox.config];
  expect(JSON.parse(fs.readFileSync(join(plugin, "gate.json"), "utf8"))).toEqual({ command });
  expect(await installedCommand("hermes")).toEqual(command);
  expect((await connect()).stdout).toContain("already connected");

  fs.writeFileSync(join(plugin, "__init__.py"), "# An older version\n");
  await connect("--yes");
  const shipped = join(dirname(CLI), "../../../hermes-plugin/__init__.py");
  expect(fs.readFileSync(join(plugin, "__init__.py"), "utf8")).toBe(fs.readFileSync(shipped, "utf8"));

  await connect("--remove", "--yes");
  expect([read(), fs.existsSync(plugin)]).toEqual([settings, false]);
});

test.each([
  "a:   1\nplugins:\n  # Ours\n  enabled:\n  - other # needed\n\n# Next\nb:   [ 2 ]\n",
  "plugins:\n    enabled:\n        - other\nb:   yes\n",
  "a:   1\nplugins:\n  enabled: [other] # few\n",
  "a:   1\nplugins:\n  enabled: []\n  disabled: [other]",
  "a:   1\n",
  "# Only a comment\n",
  "",
])("Hermes' config %j gets the plugin, and its own bytes back", (text) => {
  const enabled = withPlugin("config.yaml", text, true);
  expect(parse(enabled).plugins.enabled).toEqual([...(parse(text)?.plugins?.enabled ?? []), "skillgate"]);
  expect(withPlugin("config.yaml", enabled, false)).toBe(text);
});

test.each([
  ["a: 1\nplugins:\nb: 2\n", { enabled: ["skillgate"] }],
  ["a: 1\nplugins: null\nb: 2\n", { enabled: ["skillgate"] }],
  ["a: 1\nplugins:\n  enabled:\nb: 2\n", { enabled: ["skillgate"] }],
  ["a: 1\nplugins: {}\nb: 2\n", { enabled: ["skillgate"] }],
  ["{a: 1, b: 2}", { enabled: ["skillgate"] }],
  ["a: 1\nb: 2\n...\n", { enabled: ["skillgate"] }],
  ["a: &one 1\nplugins:\n  depth: *one\nb: 2\n", { depth: 1, enabled: ["skillgate"] }],
  ["a: 1\nplugins:\n  disabled: [skillgate, x]\nb: 2\n", { disabled: ["x"], enabled: ["skillgate"] }],
])("Hermes' config %j keeps its other values", (text, plugins) => {
  expect(parse(withPlugin("config.yaml", text, true))).toEqual({ a: 1, plugins, b: 2 });
});
