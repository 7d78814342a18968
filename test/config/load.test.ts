import { execFileSync } from "node:child_process";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { PLATFORMS } from "../../adapters/platforms.js";
import { requireVariables, tokensOf } from "../../src/config/config.js";
import { loadConfig } from "../../src/load-config.js";

import { Sandbox } from "../support/sandbox.js";

afterEach(() => vi.unstubAllEnvs());

function load(text, options?) {
  const { config } = new Sandbox();
  writeFileSync(config, text);
  return loadConfig(config, options);
}

test("the example loads, with every id whole", () => {
  const config = loadConfig("config.example.yaml");
  expect(config.stores.map(({ name, dir, host, mode }) => [name, dir, host, mode])).toEqual([
    ["default", join(homedir(), ".hermes/skills"), "hermes", "confirm"],
    ["claude", join(homedir(), ".claude/skills"), "generic", "confirm"],
  ]);
  expect(config.platforms.telegram.channels).toEqual([
    { id: "-1001234567890" },
    { id: "-1009876543210", thread: "7", stores: ["claude"] },
  ]);
  expect(config.http).toMatchObject({ host: "127.0.0.1", port: 8787 });
});

test("without a config, Hermes' folder is on auto and nobody approves", () => {
  vi.stubEnv("HERMES_HOME", join(homedir(), "profile"));
  expect(loadConfig()).toMatchObject({
    file: undefined,
    approvers: [],
    stores: [{ dir: join(homedir(), "profile/skills"), host: "hermes", mode: "auto", reportsDrift: false }],
  });
});

test("an unquoted id keeps all its digits, and one value stands for a list", () => {
  const config = load(`
approvers: { owner: { discord: 1400000000000000001 } }
slack: { bot_token: a, app_token: b, channels: { id: C01, thread: 1712345678.000100, stores: default } }`);
  expect(config.approvers[0].accounts.discord).toEqual(["1400000000000000001"]);
  expect(config.platforms.slack.channels).toEqual([{ id: "C01", thread: "1712345678.000100", stores: ["default"] }]);
});

test.each([
  ["a BOM and CRLF", Buffer.from("\uFEFFskills:\r\n  evolution_mode: confirm\r\n")],
  ["CR line ends", Buffer.from("# Mine\rskills:\r  evolution_mode: confirm\r")],
  ["UTF-16", Buffer.from("\uFEFFskills:\n  evolution_mode: confirm\n", "utf16le")],
])("a file saved with %s simply works", (_, bytes) => {
  expect(load(bytes).stores[0].mode).toBe("confirm");
});

test("an unset variable fails only what needs it, and the private file can supply it", () => {
  const sandbox = new Sandbox({ telegram: { token: "${SOME_TOKEN}" } });
  const config = loadConfig(sandbox.config);
  expect(() => requireVariables(config, "http")).not.toThrow();
  expect(() => requireVariables(config)).toThrow(/line \d+: telegram.token uses the variable SOME_TOKEN/);
  writeFileSync(join(sandbox.root, "secrets.env"), "SOME_TOKEN=12:ab\r\n");
  expect(loadConfig(sandbox.config, { secrets: true }).platforms.telegram.tokens).toEqual({ token: "12:ab" });
});

test.each(PLATFORMS)("each of $name's tokens is a secret, and so is its proxy's password", ({ name, tokens }) => {
  const values = Object.fromEntries(tokens.map(({ key }) => [key, `value-of-${key}`]));
  const secretsWith = (proxy) => tokensOf(load(JSON.stringify({ [name]: { ...values, proxy } })));
  expect(secretsWith("socks5://me:long%40enough@a.test:1080")).toEqual([...Object.values(values), "long%40enough"]);
  expect(secretsWith("http://me:the@a.test").at(-1)).toBe("//me:the@");
  expect(secretsWith("http://a.test:3128")).toEqual(Object.values(values));
});

test("reading a config with every platform loads no SDK", () => {
  const script = `
    import { createRequire } from "node:module";
    (await import("./dist/src/load-config.js")).loadConfig("config.example.yaml");
    console.log(Object.keys(createRequire(import.meta.url).cache).join("\\n"));`;
  const loaded = execFileSync(process.execPath, ["--input-type=module", "-e", script], { encoding: "utf8" });
  expect(new Set(loaded.match(/(?<=node_modules\/)[^/]+/g))).toEqual(new Set(["yaml"]));
});

test("a named store on Hermes' folder is not also reachable as an ungated default", () => {
  const config = load("stores: { mine: { dir: ~/.hermes/skills, evolution_mode: confirm } }");
  expect(config.stores.map(({ name }) => name)).toEqual(["mine"]);
  expect(config.defaultStore).toBe("mine");
});

describe("a mistake names its line and its remedy", () => {
  test.each([
    [
      "skills:\n  dir: x\n  evolution_mod: confirm",
      /line 3: skills.evolution_mod is not a known key. Did you mean "evolution_mode"/,
    ],
    ["skils: {}", /line 1: .*Did you mean "skills"/],
    ["skills:\n  evolution_mode: confrim", /line 2: .*Did you mean "confirm"/],
    ["skills:\n  evolution_mode:", /line 2: .*has no value. Use one of: auto, confirm, readonly/],
    ["skills:\n  pending_ttl_days: -1", /line 2: .*a number of days/],
    ["skills:\n  notify_applied: maybe", /line 2: .*true or false/],
    ["skills:\n  rules:\n    - mode: auto\n    - { skil: a }", /line 4: .*Did you mean "skill"/],
    ["skills:\n  rules: { origin: background, mode: confirm }", /Did you mean "background_review"/],
    ["skills:\n  rules: { skill: [], mode: confirm }", /empty list/],
    ["approvers:\n  a: { telegram: 1 }\n  b: { telegram: 1 }", /line 3: .*One account is one person/],
    ["approvers:\n  a: { telegram: '@name' }", /line 2: .*numeric user id/],
    ["telegram:\n  channels: [1]", /telegram.token is missing/],
    ["telegram:\n  token: a\n  channels:\n    - { id: 1, stores: [clade] }", /line 4: .*no store/],
    ["skills: { dir: a }\nstate_dir: a/state", /line 2: .*inside the store/],
    ["skills: { dir: a }\nstores:\n  inner: { dir: a/b }", /line 3: .*overlaps/],
    ["skills:\n  dir: ${NOT_SET_ANYWHERE}/skills", /line 2: .*NOT_SET_ANYWHERE/],
    ["skills:\n\tdir: a", /line 2: .*spaces/],
    ["skills: {}\nskills: {}", /line 2: .*each key once/],
    ["slack: { bot_token: a, app_token: b, proxy: 'host:3128' }", /slack.proxy must be an address such as http:/],
    ["skills:\n  dir: a\n\u00a0\u00a0evolution_mode: confirm", /line 3: column 1 holds a no-break space \(U\+00A0\)/],
    ["skills:\n  evolution_mode:\u00a0confirm\n  dir: a", /line 2: column 18 holds a no-break space/],
    ["skills:\n  evolution_mode: confirm\u00a0", /line 2: .*no-break space/],
    ["telegram:\n  token: a\n  channels:\n    -\u00a012", /line 4: .*no-break space/],
    ["skills:\n\u3000dir: a", /line 2: .*full-width space \(U\+3000\)/],
    ["\u200bskills: {}", /line 1: .*zero-width space/],
    ['# a\u00a0: b\nskills: { dir: "a \u00a0" }\nstate_dir: a\u00a0b\nskils: {}', /line 4: .*Did you mean "skills"/],
    ["```yaml\nskills: {}\n```", /line 1: .*Markdown code fence/],
    ["", /is empty/],
    ["just words", /takes "key: value" lines/],
  ])("%j", (text, message) => {
    expect(() => load(text)).toThrow(message);
  });
});

test("a config that cannot be read stops a proposal instead of meaning auto", async () => {
  const sandbox = new Sandbox();
  mkdirSync(join(sandbox.root, "folder.yaml"));
  for (const config of ["missing.yaml", "folder.yaml"]) {
    const result = await sandbox.run(["propose", "--config", config], { input: { action: "delete", name: "deploy" } });
    expect(result).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining(config) });
  }
});

test("a default config that is spelt .yml is read, and one behind a broken link stops the gate", () => {
  const { root } = new Sandbox();
  vi.stubEnv("XDG_CONFIG_HOME", root);
  symlinkSync(join(root, "dotfiles"), join(root, "skillgate"));
  expect(() => loadConfig()).toThrow(/Could not read the config/);
  mkdirSync(join(root, "dotfiles"));
  writeFileSync(join(root, "dotfiles/config.yml"), "skills: { evolution_mode: confirm }");
  expect(loadConfig().stores[0].mode).toBe("confirm");
});
