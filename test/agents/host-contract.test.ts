import { existsSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { commandFor } from "../../src/agents/connect/command.js";
import { connectionOf } from "../../src/agents/connect/connection.js";
import { makeEdits } from "../../src/agents/connect/settings-files.js";
import { hasHook, hookHostNamed, hosts } from "../../src/agents/hosts/index.js";
import { isUnrelatedInput } from "../../src/agents/hosts/read-call.js";
import { checkHook } from "../../src/cli/checks/hooks.js";
import { loadConfig } from "../../src/load-config.js";
import { DEPLOY, Sandbox, skillText } from "../support/sandbox.js";
import { answerInProcess, applyOnly, waitingCount } from "./hook-calls.js";
import { startGateway } from "./http-gateway.js";
import { recordedHost } from "./recorded-host.js";

const SKILL = "devops/deploy/SKILL.md";
const THREE_REPLICAS = DEPLOY.replace("2 replicas", "3 replicas");
const namesOf = (has) =>
  hosts()
    .filter(has)
    .map(({ name }) => name);

const ALL = namesOf(() => true);

describe.each(ALL)("the judge, for %s,", (name) => {
  const origin = name === "hermes" ? "assistant_tool" : name;
  function setUp(skills = {}) {
    const sandbox = new Sandbox({ skills });
    return { sandbox, agent: recordedHost(name, sandbox, { inProcess: true }) };
  }

  test("holds a new skill, and a further file joins its change", async () => {
    const { sandbox, agent } = setUp();
    expect(await agent.call("write")).toContain("Not saved yet");
    expect(await agent.call("write", { "notes/SKILL.md": "notes/references/more.md" })).toContain("was added to");
    expect(Object.keys(sandbox.files())).toEqual([SKILL]);
    expect(await applyOnly(sandbox)).toMatchObject({ origin, revision: 2 });
    expect(sandbox.read("notes/SKILL.md")).toBe(skillText("notes"));
    expect(sandbox.read("notes/references/more.md")).toBe(skillText("notes"));
  });

  test("folds an edit of waiting text into its change, whose summary quotes no line that is gone", async () => {
    const { sandbox, agent } = setUp();
    await agent.call("edit");
    const followUp = { "3 replicas": "4 replicas", "2 replicas": "3 replicas" };
    expect(await agent.call("edit", followUp)).toContain("was added to");
    expect((await applyOnly(sandbox)).summary).not.toContain("3 replicas");
    expect(sandbox.read()).toBe(DEPLOY.replace("2 replicas", "4 replicas"));
  });

  test("lets it withdraw a change of its own, and no other's", async () => {
    const { agent } = setUp();
    expect(await agent.shell(`skillgate withdraw a1b2c3 --origin ${origin}`)).toBeUndefined();
    expect(await agent.shell("skillgate withdraw a1b2c3 --origin mcp")).toContain("only its own");
  });

  test("in readonly tells it not to retry a shell write, and keeps a record for chat", async () => {
    const { sandbox, agent } = setUp({ evolution_mode: "readonly" });
    const denial = await agent.shell(`echo more >> /STORE/${SKILL}`);
    expect(denial).toMatch(/switched off.*Do not retry\.$/);
    const { changes } = await (await sandbox.gateway()).list({ state: "suppressed" });
    expect(changes).toMatchObject([{ skill_name: "deploy", origin }]);
  });

  test("in readonly keeps no record of doctor's trial", async () => {
    const { sandbox } = setUp({ evolution_mode: "readonly" });
    const connector = await hosts()
      .find((host) => host.name === name)
      .connector();
    const trial = connector.trialShellCall(`echo trial > ${sandbox.store}/${SKILL}`);
    expect(connector.isDenial(await answerInProcess(name, trial, sandbox.config))).toBe(true);
    expect((await (await sandbox.gateway()).list({ state: "suppressed" })).total).toBe(0);
  });

  test("in auto mode records the agent's own write, so that it can be undone", async () => {
    const { sandbox, agent } = setUp({ evolution_mode: "auto" });
    expect(await agent.call("edit")).toBeUndefined();
    sandbox.write(SKILL, THREE_REPLICAS);
    expect(await agent.call("afterEdit")).toBeUndefined();
    const gateway = await sandbox.gateway();
    const { changes } = await gateway.list({ state: "applied" });
    expect(changes).toMatchObject([{ origin }]);
    await gateway.undo(changes[0].id);
    expect(sandbox.read()).toBe(DEPLOY);
  });

  test.each([
    ["the gate could find it too", "  Deploy  with 2 replicas"],
    ["only the agent finds it", "Ship using two copies"],
  ])("in auto mode records an edit whose text is not there exactly, when %s", async (_, loose) => {
    const { sandbox, agent } = setUp({ evolution_mode: "auto" });
    expect(await agent.call("edit", { "2 replicas": loose })).toBeUndefined();
    sandbox.write(SKILL, THREE_REPLICAS);
    await agent.call("afterEdit", { "2 replicas": loose });
    const gateway = await sandbox.gateway();
    const { changes } = await gateway.list({ state: "applied" });
    expect(changes).toMatchObject([{ origin }]);
    await gateway.undo(changes[0].id);
    expect(sandbox.read()).toBe(DEPLOY);
  });

  test("denies in readonly, and when the gate fails", async () => {
    const { sandbox, agent } = setUp({ evolution_mode: "readonly" });
    expect(await agent.call("edit")).toContain("switched off");
    writeFileSync(sandbox.config, "skills: { dir: skills, evolution_mode: confrim }");
    expect(await agent.call("edit")).toContain("could not be checked");
  });
});

describe.each(namesOf(hasHook))("the hook for %s", (name) => {
  test("as a command, holds an edit, and tells the next session why it was discarded", async () => {
    const sandbox = new Sandbox();
    const agent = recordedHost(name, sandbox);
    const denial = await agent.call("edit");
    const gateway = await sandbox.gateway();
    const [{ id }] = (await gateway.list({})).changes;
    expect(denial).toContain(id);
    await gateway.discard(id, { reason: "Three cost too much" });
    expect(await agent.briefing()).toMatch(new RegExp(`${id}.*Three cost too much`));
    expect(sandbox.read()).toBe(DEPLOY);
  });

  test("passes reads, and other work without loading the config", async () => {
    const sandbox = new Sandbox();
    const agent = recordedHost(name, sandbox, { inProcess: true });
    // A plugin does not pass reads on.
    if (agent.sends.read) expect(await agent.call("read")).toBeUndefined();
    expect(await agent.call("write", { "/STORE": "/PROJECT" })).toBeUndefined();
    const unrelated = JSON.stringify(agent.payload("write", { "/STORE": "/PROJECT" }));
    expect(isUnrelatedInput(unrelated, hookHostNamed(name), sandbox.config)).toBe(true);
    expect(await waitingCount(sandbox)).toBe(0);
  });
});

describe.each(ALL)("connecting %s", (name) => {
  test("takes one edit that doctor finds to work, and that can be taken out again", async () => {
    const sandbox = new Sandbox();
    vi.stubEnv("HOME", sandbox.root);
    onTestFinished(() => vi.unstubAllEnvs());
    const host = hosts().find((each) => each.name === name);
    for (const folder of [host.home, dirname(host.skillsDirs[0])]) mkdirSync(folder, { recursive: true });
    symlinkSync(sandbox.store, host.skillsDirs[0]);
    const connector = await host.connector();
    const connection = await connectionOf(host);
    const command = commandFor(sandbox.config);
    // Whether the real program loads the hook cannot be told without it.
    const plugin = connector.plugin && { ...connector.plugin, probe: undefined };
    const unasked = { ...connector, plugin, verify: undefined };
    const doctor = () => checkHook(loadConfig(sandbox.config), { ...host, connector: async () => unasked });
    expect(await doctor()).toMatchObject([{ message: expect.stringContaining("is not connected") }]);

    makeEdits(connection.edits(command));
    expect([connection.installedCommand(), connection.edits(command)]).toEqual([command, []]);
    expect(await doctor()).toEqual([{ status: "ok", message: expect.stringContaining("stopped a trial write") }]);

    makeEdits(connection.edits(undefined));
    expect([connection.installedCommand(), connection.edits(undefined)]).toEqual([undefined, []]);
    expect(existsSync(join(sandbox.store, ".pending/doctor"))).toBe(false);
  });
});

test("every agent sends its changes to a remote gateway", async () => {
  const { sandbox, env } = await startGateway();
  for (const [variable, value] of Object.entries(env)) vi.stubEnv(variable, value);
  onTestFinished(() => vi.unstubAllEnvs());
  for (const name of ALL) {
    const denial = await recordedHost(name, sandbox, { inProcess: true }).call("write", { notes: `notes-${name}` });
    expect(denial).toMatch(/Not saved yet.*skillgate explain \S+ "YOUR REASON"$/m);
  }
  const { changes } = await (await sandbox.gateway()).list({});
  expect(changes.map(({ skill_name, origin }) => [skill_name, origin])).toEqual(
    ALL.map((name) => [`notes-${name}`, "http:builder"]),
  );
});

test("two agents' changes to one shared skill stay apart while they wait, and both merge", async () => {
  const sandbox = new Sandbox();
  await recordedHost("gemini", sandbox).call("edit");
  await recordedHost("copilot", sandbox).call("edit", { "2 replicas": "is slow", "3 replicas": "takes a minute" });
  const gateway = await sandbox.gateway();
  const { changes } = await gateway.list({});
  expect(changes.map(({ origin }) => origin)).toEqual(["gemini", "copilot"]);
  for (const { id, revision } of changes)
    expect(await gateway.apply(id, { revision })).toMatchObject({ success: true });
  expect(sandbox.read()).toBe(THREE_REPLICAS.replace("is slow", "takes a minute"));
});
