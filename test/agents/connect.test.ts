import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { dirname, join, relative } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { parse } from "yaml";
import { lasting } from "../../src/agents/connect/command.js";
import { connectionOf } from "../../src/agents/connect/connection.js";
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
  return (await connectionOf(host)).installedCommand();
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
    expect(JSON.parse(connected).hooks.PreToolUse[0]).toEqual(THEIRS);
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
  expect(groups).toHaveLength(2);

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

test("hermes: a plugin that was disabled is enabled again", async () => {
  const { connect, read } = setUp("hermes", "plugins:\n  disabled: [x, skillgate]\n");
  await connect("--yes");
  expect(parse(read())).toEqual({ plugins: { disabled: ["x"], enabled: ["skillgate"] } });
});

test("a hook of the user's that shares a group with skillgate's stays", async () => {
  const shared = { matcher: ".*", hooks: [{ type: "command", command: "skillgate hook codex" }, ...THEIRS.hooks] };
  const { connect, read } = setUp("codex", JSON.stringify({ hooks: { PreToolUse: [shared] } }));
  await connect("--remove", "--yes");
  expect(JSON.parse(read()).hooks.PreToolUse).toEqual([{ matcher: ".*", hooks: THEIRS.hooks }]);
});

test.each([
  ...["Write", "Edit", "MultiEdit", "NotebookEdit"].map((tool) => [tool, "block"]),
  ...["Bash", "Read", "TodoWrite", "EditPlan", "mcp__files__write"].map((tool) => [tool, undefined]),
])("Claude Code shows %s to one hook, whose onFailure is %s", async (tool, onFailure) => {
  const { connect, read } = setUp("claude-code");
  await connect("--yes");
  // It takes a matcher of plain names for a list of them, and any other for a regular expression.
  const fits = ({ matcher }) =>
    /^[\w|]+$/.test(matcher) ? matcher.split("|").includes(tool) : RegExp(matcher).test(tool);
  const groups = JSON.parse(read()).hooks.PreToolUse.filter(fits);
  expect(groups.map(({ hooks }) => hooks[0].onFailure)).toEqual([onFailure]);
});

test("Codex shows its hook every tool", async () => {
  const { connect, read } = setUp("codex");
  await connect("--yes");
  expect("mcp__files__write").toMatch(RegExp(JSON.parse(read()).hooks.PreToolUse[0].matcher));
});

describe("the installed command", () => {
  function installed(paths, links) {
    const { root } = new Sandbox();
    for (const path of paths) fs.cpSync(CLI, join(root, path));
    for (const [path, target] of Object.entries(links)) {
      fs.mkdirSync(dirname(join(root, path)), { recursive: true });
      fs.symlinkSync(join(root, target), join(root, path));
    }
    return lasting(paths.map((path) => join(root, path))).map((path) => relative(root, path));
  }
  const MAIN = "node_modules/skillgate/main.js";

  test.each([
    ["Homebrew", "Cellar/node/22.1.0", "opt/node"],
    ["mise", "mise/installs/node/22.1.0", "mise/installs/node/22"],
    ["snap", "snap/node/9032", "snap/node/current"],
  ])("names the link that %s moves to each new Node", (_, version, link) => {
    expect(installed([`${version}/bin/node`, `lib/${MAIN}`], { [link]: version })).toEqual([
      `${link}/bin/node`,
      `lib/${MAIN}`,
    ]);
  });

  test("names the link that pnpm moves to each new skillgate", () => {
    const version = "global/.pnpm/skillgate@1.0.0/node_modules/skillgate";
    const command = installed(["bin/node", `${version}/main.js`], { "global/node_modules/skillgate": version });
    expect(command).toEqual(["bin/node", `global/${MAIN}`]);
  });

  test.each([
    ["skillgate lies within it", "installs/node/22.1.0/lib", "installs/node/22.1.0"],
    ["the link leads to another", "lib", "installs/node/22.2.0"],
  ])("keeps Node's version when %s", (_, folder, linked) => {
    const paths = ["installs/node/22.1.0/bin/node", `${folder}/${MAIN}`];
    expect(installed(paths, { "installs/node/22": linked })).toEqual(paths);
  });
});
