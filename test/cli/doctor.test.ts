import { chmodSync, cpSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { RULE_IDS } from "../../src/guard/rules/all.js";
import { pathWithHermes } from "../agents/hermes-driver.js";
import { seen, startFake } from "../chat/in-process.js";
import { OBEYING_PERMISSIONS } from "../support/permissions.js";
import { chatSettings, create, eventually, patch, Sandbox, skillText } from "../support/sandbox.js";
import { expectNoTokens, withHome } from "./init-support.js";

const startFakes = () => Promise.all(["telegram", "discord", "slack"].map(startFake));
const finding = (check, text) => [check, expect.stringMatching(text)];

async function doctor(sandbox, env = {}, through = []) {
  const output = await sandbox.run(["doctor", "--json"], { env, through });
  const { success, checks, library } = JSON.parse(output.stdout);
  const having = (wanted) =>
    checks.filter(({ status }) => status === wanted).map(({ check, message }) => [check, message]);
  expect(output.code).toBe(success ? 0 : 1);
  expect(success).toBe(having("failed").length === 0);
  return { ...output, library, failures: having("failed"), warnings: having("warning") };
}

describe("doctor", () => {
  it("passes a sound set-up, reports on the library, and does not disturb the gateway", async () => {
    const fakes = await startFakes();
    const sandbox = new Sandbox({
      ...chatSettings(...fakes),
      guard: { allow: { skill: "deploy", rule: RULE_IDS[0] } },
    });
    chmodSync(sandbox.config, 0o600);
    sandbox.write("notes/SKILL.md", skillText("notes", "See [the list](references/list.md).\n"));
    const serve = sandbox.start(["serve"]);
    await sandbox.propose(patch("2 replicas", "3 replicas"));
    const cards = await Promise.all(fakes.map((fake) => seen(fake, "3 replicas")));

    const output = await sandbox.run(["doctor"]);
    expect(output).toMatchObject({ code: 0, stderr: "" });
    const passed = [...output.stdout.matchAll(/^ok +(\w+)/gm)].map(([, check]) => check);
    expect(passed.join(" ")).toBe("config ledger store telegram discord slack approvers guard serve");
    expect(output.stdout).toMatch(/is running.*broken link: notes.*The set-up works\.\n$/s);
    expectNoTokens(output, ...fakes);

    await fakes[0].tap(cards[0], "Apply");
    await eventually(() => expect(sandbox.read()).toContain("3 replicas"));
    expect(serve.stderr).not.toMatch(/"level":"(warn|error)"/);
  });

  it("names each wrong token, without printing it", async () => {
    const [telegram, discord, slack] = await startFakes();
    const settings = chatSettings(telegram, discord, slack);
    settings.telegram.token = "123:wrong-telegram";
    settings.discord.token = "wrong-discord";
    settings.slack.app_token = "xapp-wrong-slack";
    const { failures, warnings, stdout, stderr } = await doctor(new Sandbox(settings));

    expect(failures).toEqual([
      finding("telegram", /does not accept the bot token.*BotFather/),
      finding("discord", /refused the bot token.*Developer Portal/),
      finding("slack", /refused slack\.app_token.*connections:write/),
    ]);
    expect(warnings).toEqual([finding("secrets", "holds a token, and other users"), finding("serve", "not running")]);
    expect(stdout + stderr).not.toContain("wrong-");
  });

  it.each([
    ["telegram", { ok: true, result: null }],
    ["discord", null],
    ["discord", { id: "1" }],
    ["discord", { id: "1", username: "bot" }],
    ["slack", { ok: true, bot_id: "B0BOT", user_id: "U0BOT", team_id: "T0HOME", user: "" }],
  ])("fails only the check of %s when it answers %j", async (platform, body) => {
    const fakes = await startFakes();
    const { server } = fakes.find((fake) => fake.platform === platform);
    server.removeAllListeners("request").on("request", (_, response) => {
      response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(body));
    });
    const { failures, warnings } = await doctor(new Sandbox(chatSettings(...fakes)));

    expect(failures).toEqual([finding(platform, "could not be read.*api_url")]);
    expect(warnings).toContainEqual(finding("serve", "not running"));
  });

  it("names each missing channel, and an empty list of approvers", async () => {
    const fakes = await startFakes();
    const settings = { ...chatSettings(...fakes), approvers: {} };
    for (const { platform, channels } of fakes) settings[platform].channels.push(channels.missing);

    expect((await doctor(new Sandbox(settings))).failures).toEqual([
      ...fakes.map(({ platform, channels }) => finding(platform, channels.missing)),
      ...fakes.map(({ platform }) => finding("approvers", `Nobody may approve on ${platform}.*whoami`)),
    ]);
  });

  it("names the file in which an agent holds the same token", async () => {
    const [telegram, discord, slack] = await startFakes();
    const { sandbox, env } = withHome(new Sandbox(chatSettings(telegram, discord, slack)), {
      ".hermes/.env": `# SLACK_BOT_TOKEN=${slack.settings.bot_token}\nexport TELEGRAM_BOT_TOKEN="${telegram.settings.token}"\n`,
      ".hermes/profiles/work/config.yaml": `platforms:\n  discord: { token: ${discord.settings.token} }\n`,
      ".openclaw/openclaw.json": `{ channels: { slack: { appToken: '${slack.settings.app_token}' } } }`,
    });
    const report = await doctor(sandbox, env);

    expect(report.failures).toEqual([
      finding("telegram", /agent's own.*\.hermes\/\.env.*Make a new bot/),
      finding("discord", "profiles/work/config.yaml"),
      finding("slack", "openclaw.json"),
    ]);
    expectNoTokens(report, telegram, discord, slack);
  });

  it("finds a rule that nobody can meet, a platform without channels, and a gateway that gave up", async () => {
    const fake = await startFake("telegram");
    const sandbox = new Sandbox({
      skills: {
        rules: [
          { skill: "prod-*", approvals: 2 },
          { skill: "db-*", approvers: ["owner"] },
        ],
      },
      approvers: { owner: { telegram: fake.users.owner }, away: { slack: "U0AWAY" } },
      telegram: fake.settings,
    });
    const serve = sandbox.start(["serve"]);
    await eventually(() => expect(fake.connected()).toBe(true));
    fake.setWebhook("https://agent.example/hook");
    await eventually(() => expect(serve.stderr).toContain("has a webhook"));
    fake.setWebhook("");

    expect((await doctor(sandbox)).failures).toEqual([
      finding("telegram", "No card will be posted"),
      finding("approvers", /Rule 1 .* needs 2 approvals, and only owner/),
      finding("serve", /given up on telegram.*another program/),
    ]);
  });

  it("reports a broken config with its line", async () => {
    const sandbox = new Sandbox();
    writeFileSync(sandbox.config, "skills:\n  dir: skills\n  evolution_mod: confirm\n");

    expect((await doctor(sandbox)).failures).toEqual([finding("config", /line 3.*Did you mean "evolution_mode"/)]);
  });

  it("goes on past each failure: variables, secrets, stores and the guard", async () => {
    const fake = await startFake("telegram");
    const settings = chatSettings(fake);
    const sandbox = new Sandbox({
      ...settings,
      telegram: { ...settings.telegram, token: "${SKILLGATE_TELEGRAM_TOKEN}" },
      stores: { typo: { dir: "skils" } },
      guard: { allow: { skill: "deploy", rule: `${RULE_IDS[0]}s` } },
    });
    writeFileSync(join(sandbox.root, "secrets.env"), "OTHER=1\n");
    chmodSync(join(sandbox.root, "secrets.env"), 0o644);
    await sandbox.propose(create("waiting"));
    sandbox.write(".pending/planted/SKILL.md", skillText("deploy"));

    expect((await doctor(sandbox)).failures).toEqual([
      finding("config", "SKILLGATE_TELEGRAM_TOKEN, which is not set"),
      finding("secrets", "chmod 600"),
      finding("store", /could load \S+planted\/SKILL\.md, which nobody approved/),
      finding("store", /"typo" has no folder/),
      finding("guard", `Did you mean "${RULE_IDS[0]}"`),
    ]);
    expect(fake.calls).toEqual([]);
  });

  it("runs the outside scanner", async () => {
    const sarif = JSON.stringify({ version: "2.1.0", runs: [{ results: [] }] });
    const sandbox = new Sandbox({ guard: { command: [process.execPath, "-p", JSON.stringify(sarif)] } });
    expect((await doctor(sandbox)).failures).toEqual([]);

    sandbox.configure({ guard: { command: [join(sandbox.root, "no-scanner"), "{dir}"] } });
    expect((await doctor(sandbox)).failures).toEqual([finding("guard", "could not be started")]);
  });

  it("finds a vanished store and the write that it holds up", async () => {
    const sandbox = new Sandbox();
    const { id } = await sandbox.propose(create("waiting"));
    const { ledger } = await sandbox.gate();
    const by = { name: "owner", via: "cli" };
    await ledger.write(() => ledger.intents.set(id, { store: "default", outcome: "applied", files: [], by }));
    renameSync(sandbox.store, join(sandbox.root, "unmounted"));

    expect((await doctor(sandbox)).failures).toEqual([
      finding("ledger", `change ${id} is unfinished`),
      finding("store", "has vanished"),
    ]);
  });

  it("finds a skill that cannot be written", async () => {
    const sandbox = new Sandbox();
    chmodSync(join(sandbox.store, "devops/deploy"), 0o555);
    const { failures } = await doctor(sandbox, {}, OBEYING_PERMISSIONS);
    chmodSync(join(sandbox.store, "devops/deploy"), 0o755);

    expect(failures).toEqual([finding("store", /cannot be written to \S+devops\/deploy/)]);
  });

  it("finds a damaged ledger, leaves it as it is, and still reads the skills", async () => {
    const sandbox = new Sandbox();
    await sandbox.propose(create("waiting"));
    const file = join(sandbox.root, "state/ledger.sqlite");
    const bytes = readFileSync(file);
    writeFileSync(file, bytes.fill(0xff, bytes.length - 4096));
    const { failures, library } = await doctor(sandbox);

    expect(failures).toEqual([finding("ledger", /damaged.*Restore it/)]);
    expect(library).toEqual({ skills: 1, issues: [] });
    expect(readFileSync(file).equals(bytes)).toBe(true);
  });
});

describe("doctor on connected agents", () => {
  async function connected() {
    const sandbox = new Sandbox();
    rmSync(sandbox.config);
    const machine = withHome(sandbox, {
      ".hermes/config.yaml": "",
      ".claude/settings.json": "",
      ".codex/hooks.json": "",
    });
    expect(await sandbox.run(["init", "--connect"], machine)).toMatchObject({ code: 0, stderr: "" });
    const edit = (path, from, to) =>
      writeFileSync(join(machine.home, path), readFileSync(join(machine.home, path), "utf8").replaceAll(from, to));
    const key = `${join(machine.home, ".codex/hooks.json")}:pre_tool_use:0:0`;
    writeFileSync(join(machine.home, ".codex/config.toml"), `[hooks.state."${key}"]\ntrusted_hash = "sha256:00"\n`);
    return { ...machine, env: { ...machine.env, PATH: pathWithHermes(sandbox) }, edit };
  }

  it("sees each hook stop a write, and leaves no trace of it", async () => {
    const { sandbox, env } = await connected();
    const { code, stdout } = await sandbox.run(["doctor"], { env });

    expect(stdout.match(/^ok +hook .*stopped a trial write/gm), stdout).toHaveLength(3);
    expect(code).toBe(0);
    expect(await sandbox.json(["history"], { env })).toEqual({ total: 0, events: [] });
  });

  it.each([
    ["has no record of", /.+/gs, ""],
    ["has a record of another hook than", "pre_tool_use:0:0", "pre_tool_use:1:0"],
    ["has switched off", "trusted_hash", "enabled = false\ntrusted_hash"],
  ])("warns when Codex %s the hook", async (_, from, to) => {
    const { sandbox, env, edit } = await connected();
    edit(".codex/config.toml", from, to);
    expect((await doctor(sandbox, env)).warnings).toEqual([finding("hook", /Codex skips the hook.*\/hooks/)]);
  });

  it("calls a hook that sees only some of Codex's tools out of date", async () => {
    const { sandbox, env, edit } = await connected();
    edit(".codex/hooks.json", '".*"', '"apply_patch|Bash"');
    expect((await doctor(sandbox, env)).warnings).toEqual([finding("hook", /Codex is out of date.*connect codex/)]);
  });

  it("fails when Hermes cannot import the plugin, and only warns of one that is edited but loads", async () => {
    const { sandbox, env, edit } = await connected();
    const plugin = ".hermes/plugins/skillgate/__init__.py";
    edit(plugin, "import os", "import os, sys");
    expect(await doctor(sandbox, env)).toMatchObject({ failures: [], warnings: [finding("hook", "was edited")] });

    edit(plugin, "import os, sys", "import os, no_such_module");
    expect((await doctor(sandbox, env)).failures).toEqual([
      finding("hook", /Hermes does not load the plugin.*skillgate connect hermes/),
    ]);
  });

  it("fails for a cloned profile of Hermes, which has the setting without the plugin", async () => {
    const { sandbox, env, home } = await connected();
    cpSync(join(home, ".hermes/config.yaml"), join(home, ".hermes/profiles/work/config.yaml"));
    expect((await doctor(sandbox, env)).failures).toEqual([
      finding("hook", /Hermes \(work\) enables the plugin but.*HERMES_HOME=\S+work skillgate connect hermes/),
    ]);
  });

  it("fails when Hermes isolates its plugins", async () => {
    const { sandbox, env, edit } = await connected();
    edit(".hermes/config.yaml", "plugins:\n", "plugins:\n  isolation: host\n");
    expect((await doctor(sandbox, env)).failures).toEqual([finding("hook", /plugins\.isolation: host.*in_process/)]);
  });

  it("names a hook that cannot start, one that lets writes through, and one that is switched off", async () => {
    const { sandbox, env, edit } = await connected();
    const silent = join(sandbox.root, "silent");
    writeFileSync(silent, "#!/bin/sh\n", { mode: 0o755 });
    edit(".hermes/plugins/skillgate/gate.json", process.execPath, join(sandbox.root, "removed-node"));
    edit(".claude/settings.json", /^\{/g, '{ "disableAllHooks": true,');
    edit(".codex/hooks.json", process.execPath, silent);

    expect((await doctor(sandbox, env)).failures).toEqual([
      finding("hook", /Hermes.*could not be started.*skillgate connect hermes/),
      finding("hook", "disableAllHooks"),
      finding("hook", /Codex.*let a trial write through.*skillgate connect codex/),
    ]);
  });

  it("names a hook that uses another config, one that was narrowed, and an agent that is not connected", async () => {
    const { sandbox, env, edit } = await connected();
    edit(".hermes/config.yaml", "skillgate", "other");
    edit(".claude/settings.json", "Write|", "");
    edit(".codex/hooks.json", sandbox.config, join(sandbox.root, "old.yaml"));
    const { failures, warnings } = await doctor(sandbox, env);

    expect(failures).toEqual([finding("hook", /Codex is connected to \S+old\.yaml/)]);
    expect(warnings).toEqual([finding("hook", "Hermes is not connected"), finding("hook", /Claude Code.*was edited/)]);
  });
});
