import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { offerService } from "../../src/cli/service/service.js";
import { seen, startFake } from "../chat/in-process.js";
import { withHome } from "../cli/init-support.js";
import { CLI, chatSettings, eventually, REPLICAS, Sandbox } from "../support/sandbox.js";
import { posingAs, withManagers } from "./managers.js";

const UNIT = ".config/systemd/user/skillgate.service";
const PLIST = "Library/LaunchAgents/skillgate.serve.plist";
const PROXIES = ".local/state/skillgate/service.env";
const UNIT_CHECKER = "systemd-analyze";
const PROXY = "http://me:pa#ss'9@127.0.0.1:9";
const AWKWARD = `it's 100% "$HOME" \${X} <a&b> \\ é.yaml`;

const text = (...path) => readFileSync(join(...path), "utf8");
const modeOf = (...path) => statSync(join(...path)).mode & 0o777;

function machine(platform, settings = {}, files = {}) {
  const { sandbox, home } = withHome(new Sandbox(settings), files);
  const env = { ...withManagers(home), ...posingAs(platform) };
  const service = (args, more = {}) => sandbox.run(["service", ...args], { env: { ...env, ...more } });
  return { sandbox, home, service };
}

describe.each([
  ["linux", UNIT],
  ["darwin", PLIST],
])("the service on %s", (platform, file) => {
  it("runs the gateway with what the shell had, keeps secrets private, and is removed whole", async () => {
    const fake = await startFake("telegram");
    const settings = chatSettings(fake);
    const { sandbox, home, service } = machine(platform, {
      ...settings,
      telegram: { ...settings.telegram, token: "${BOT}" },
    });
    const config = join(sandbox.root, AWKWARD);
    renameSync(sandbox.config, config);
    const shell = { SKILLGATE_CONFIG: config, BOT: fake.settings.token, https_proxy: PROXY, UNRELATED: "left-out" };

    const installed = await service(["install"], shell);
    expect(installed).toMatchObject({ code: 0, stdout: expect.stringContaining("The gateway is running") });
    await sandbox.run(["propose"], { env: shell, input: REPLICAS });
    await seen(fake, "💾 Skill edit · deploy");
    for (const secret of [fake.settings.token, "pa#ss", "left-out"])
      expect(text(home, file) + installed.stdout + installed.stderr).not.toContain(secret);
    expect(parseEnv(text(sandbox.root, "secrets.env"))).toEqual({ BOT: fake.settings.token });
    expect(parseEnv(text(home, PROXIES))).toMatchObject({ https_proxy: PROXY });
    expect(text(home, file)).toContain(`--env-file=${join(home, PROXIES)}`);
    expect([modeOf(sandbox.root, "secrets.env"), modeOf(home, PROXIES), modeOf(home, file)]).toEqual([
      0o600, 0o600, 0o600,
    ]);
    expect(existsSync(join(home, "linger"))).toBe(platform === "linux");

    const first = text(home, "pid");
    const again = await service(["install"], { ...shell, BOT: "1:another" });
    expect(again).toMatchObject({ code: 0, stderr: expect.stringContaining("will use the BOT in") });
    expect(text(home, "pid")).not.toBe(first);
    const status = await service(["status", "--json"]);
    expect([status.code, JSON.parse(status.stdout)]).toEqual([
      0,
      { installed: true, running: true, file: join(home, file) },
    ]);

    expect(await service(["remove"])).toMatchObject({ code: 0 });
    expect([file, PROXIES, "pid"].filter((path) => existsSync(join(home, path)))).toEqual([]);
    expect(await service(["status"])).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("No service is installed"),
    });
  });

  it("writes nothing where the session has no service manager", async () => {
    const { home, service } = machine(platform);
    const refused = await service(["install"], { STAND_IN_REFUSES: "." });
    expect(refused).toMatchObject({ code: 1, stderr: expect.stringMatching(/Log in/) });
    expect(existsSync(join(home, file))).toBe(false);
  });
});

describe("the service's file", () => {
  async function printed(platform) {
    const { sandbox, home, service } = machine(platform);
    const config = join(sandbox.root, AWKWARD);
    renameSync(sandbox.config, config);
    const { stdout } = await service(["install", "--print", "--config", config], { HERMES_HOME: `/srv/${AWKWARD}` });
    expect([UNIT, PLIST, "calls"].filter((path) => existsSync(join(home, path)))).toEqual([]);
    return { home, config, stdout };
  }

  const hasSystemd = !spawnSync(UNIT_CHECKER, ["--version"]).error;
  it.runIf(hasSystemd || process.env.CI)(
    "passes systemd-analyze, which reads back an awkward value whole",
    async () => {
      const { home, stdout } = await printed("linux");
      writeFileSync(join(home, "skillgate.service"), stdout);
      const verify = (env = {}) =>
        spawnSync(UNIT_CHECKER, ["--user", "verify", join(home, "skillgate.service")], {
          encoding: "utf8",
          env: { ...process.env, XDG_RUNTIME_DIR: home, ...env },
        });
      const { status, stderr, error } = verify();
      expect([error, status]).toEqual([undefined, 0]);
      expect(stderr).not.toContain("skillgate");
      expect(verify({ SYSTEMD_LOG_LEVEL: "debug" }).stdout).toContain(`Environment: HERMES_HOME=/srv/${AWKWARD}\n`);
    },
  );

  it("is a property list that holds the same command", async () => {
    const { config, stdout } = await printed("darwin");
    const script = "import json, plistlib, sys; print(json.dumps(plistlib.loads(sys.stdin.buffer.read())))";
    expect(JSON.parse(execFileSync("python3", ["-c", script], { input: stdout, encoding: "utf8" }))).toMatchObject({
      Label: "skillgate.serve",
      ProgramArguments: [expect.stringMatching(/node$/), CLI, "--config", config, "serve"],
      EnvironmentVariables: { HERMES_HOME: `/srv/${AWKWARD}` },
      KeepAlive: true,
    });
  });
});

describe("service install", () => {
  it("leaves a unit that somebody else wrote alone, and so does remove", async () => {
    const { home, service } = machine("linux", {}, { [UNIT]: "[Service]\n" });
    for (const action of ["install", "remove"])
      expect(await service([action])).toMatchObject({
        code: 1,
        stderr: expect.stringContaining("not written by skillgate"),
      });
    expect(text(home, UNIT)).toBe("[Service]\n");
  });

  it("needs a config whose variables are all set, and no gateway that runs by hand", async () => {
    const { sandbox, home, service } = machine("linux", {
      http: { listen: 0, agents: { bot: { token: "${UNSET}" } } },
    });
    expect(await service(["install"], { SKILLGATE_CONFIG: "" })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("skillgate init"),
    });
    expect(await service(["install"])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("UNSET, which is not set"),
    });
    sandbox.configure({});
    const serve = sandbox.start(["serve"]);
    await eventually(() => expect(serve.stderr).toContain("Gating the store"));
    expect(await service(["install"])).toMatchObject({ code: 1, stderr: expect.stringContaining("already runs") });
    expect(existsSync(join(home, UNIT))).toBe(false);
  });

  it("says so when lingering is refused", async () => {
    const { service } = machine("linux");
    const { code, stdout } = await service(["install"], { STAND_IN_REFUSES: "enable-linger" });
    expect([code, stdout]).toEqual([0, expect.stringContaining("sudo loginctl enable-linger")]);
  });

  it("does not call a gateway running that has not started", async () => {
    const { sandbox, service } = machine("linux");
    mkdirSync(join(sandbox.root, "state"));
    writeFileSync(join(sandbox.root, "state/ledger.sqlite"), "Not a database, but long enough to be read as one.");
    const failed = await service(["install"], { STAND_IN_REFUSES: "is-active" });
    expect(failed).toMatchObject({ code: 1, stderr: expect.stringContaining("has not started. Its log says why") });
  });
});

it("is offered only where it can run, and installed only after a yes", async () => {
  const { sandbox, home } = withHome(new Sandbox());
  for (const [name, value] of Object.entries(withManagers(home))) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  const offer = (confirm) => offerService({ say() {}, warn: expect.fail, ask: confirm && { confirm } }, sandbox.config);

  expect([await offer(undefined), await offer(async () => false)]).toEqual([false, false]);
  vi.stubEnv("STAND_IN_REFUSES", ".");
  expect(await offer(() => expect.fail("It asked."))).toBe(false);
  expect(existsSync(join(home, "pid"))).toBe(false);
  vi.stubEnv("STAND_IN_REFUSES", "");
  expect(await offer(async () => true)).toBe(true);
  expect(existsSync(join(home, "pid"))).toBe(true);
});

it("on native Windows, the set-up commands say that it is not supported, and point to WSL", async () => {
  const { sandbox, env } = withHome(new Sandbox());
  const stderrOf = async (...args) => (await sandbox.run(args, { env: { ...env, ...posingAs("win32") } })).stderr;
  for (const args of [["init"], ["connect", "claude-code"], ["doctor"], ["service", "install"]])
    expect(await stderrOf(...args)).toMatch(/Windows is not supported.*WSL/);
  expect(await stderrOf("list")).toBe("");
});
