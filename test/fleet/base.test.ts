import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { callsAt } from "../agents/hook-calls.js";
import { startFleet, tokenOf } from "../support/fleet.js";
import { create, DEPLOY, patch, REPLICAS, skillText } from "../support/sandbox.js";

const SKILL = "devops/deploy/SKILL.md";
const MINE = `${DEPLOY}- Warm it first.\n`;
const BOTH = MINE.replace("2 replicas", "3 replicas");
const AUTO = { skills: { evolution_mode: "auto" } };

async function post(fleet, request) {
  const headers = { authorization: `Bearer ${tokenOf("laptop")}` };
  return (await fetch(`${fleet.url}/v1/changes`, { method: "POST", headers, body: JSON.stringify(request) })).json();
}

describe("a write from a follower that has not synced", () => {
  async function behind(settings = {}) {
    const fleet = await startFleet(settings);
    const laptop = await fleet.join();
    await (settings.skills ? fleet.sandbox.propose(REPLICAS) : fleet.approve(REPLICAS));
    return { fleet, laptop, ...laptop.calls };
  }

  test("keeps the line that was approved meanwhile", async () => {
    const { fleet, laptop, write } = await behind(AUTO);
    expect(await laptop.hook(write(SKILL, MINE))).toContain("was applied");
    expect(fleet.sandbox.read()).toBe(BOTH);
  });

  test("is a conflict where both changed one line, even in auto", async () => {
    const { fleet, laptop, write } = await behind(AUTO);
    await laptop.hook(write(SKILL, DEPLOY.replace("2 replicas", "9 replicas")));
    expect(await fleet.waiting()).toMatchObject([{ state: "conflict" }]);
    expect(fleet.sandbox.read()).toContain("3 replicas");
  });

  test("is a conflict where the skill was removed or made meanwhile", async () => {
    const { fleet, laptop, write } = await behind();
    await fleet.approve({ action: "delete", name: "deploy" });
    await fleet.approve(create("notes"));
    await laptop.hook(write(SKILL, MINE));
    await laptop.hook(write("notes/SKILL.md", skillText("notes", "Mine.\n")));
    expect(await fleet.waiting()).toMatchObject([{ state: "conflict" }, { state: "conflict" }]);
  });

  test("can be built on while it waits", async () => {
    const { fleet, laptop, write, edit } = await behind();
    await laptop.hook(write(SKILL, MINE));
    expect(await laptop.hook(edit(SKILL, "Warm it first", "Warm it twice"))).toContain("was added to");
    await fleet.decide("apply", (await fleet.waiting())[0]);
    expect(fleet.sandbox.read()).toBe(BOTH.replace("first", "twice"));
  });

  test("carries a warning where it builds on a waiting change and replaces a file that has moved on", async () => {
    const { fleet, laptop } = await behind();
    const { commit: base } = await (await fleet.get("/v1/store/head")).json();
    await fleet.approve(patch("cold", "cool"));
    await laptop.hook(laptop.calls.write("devops/deploy/references/a.md", "one\n"));
    const operations = [
      { ...patch("one", "two"), file_path: "references/a.md" },
      { action: "edit", name: "deploy", content: MINE },
    ];
    await post(fleet, { operations, base });
    expect(await fleet.waiting()).toMatchObject([{ warning: expect.stringContaining("another version of") }]);
  });
});

test.each([{ action: "edit", name: "deploy", content: MINE }, REPLICAS])(
  "a $action from a base that is not known waits with a warning, even in auto",
  async (request) => {
    const fleet = await startFleet(AUTO);
    expect(await post(fleet, { ...request, base: "0".repeat(40) })).toMatchObject({ status: "pending" });
    expect(await fleet.waiting()).toMatchObject([{ warning: expect.stringContaining("does not know") }]);
  },
);

test("a base that is no commit's id is refused", async () => {
  expect(await post(await startFleet(), { ...REPLICAS, base: "--output=x" })).toMatchObject({
    code: "invalid_request",
  });
});

describe("with SKILLGATE_URL", () => {
  /** Its skills folder is a copy of the gateway's store. */
  async function setUp(config?) {
    const fleet = await startFleet(AUTO);
    const machine = fleet.machine();
    const dir = join(machine.home, ".claude/skills");
    cpSync(fleet.sandbox.store, dir, { recursive: true });
    mkdirSync(join(machine.config, ".."), { recursive: true });
    if (config) writeFileSync(machine.config, stringify(config));
    const env = { SKILLGATE_URL: fleet.url, SKILLGATE_TOKEN: tokenOf("laptop") };
    return { fleet, machine, env, ...callsAt({ store: dir }) };
  }

  test("a write to a copy that is out of date keeps the line that was approved meanwhile", async () => {
    const { fleet, machine, env, write } = await setUp();
    await fleet.sandbox.propose(REPLICAS);
    await machine.hook(write(SKILL, MINE), env);
    expect(fleet.sandbox.read()).toBe(BOTH);
  });

  test("a project's skill of the same name stays with the machine's own gate", async () => {
    const config = { skills: { dir: "~/.claude/skills" }, projects: { under: "~/code", evolution_mode: "confirm" } };
    const { fleet, machine, env, write } = await setUp(config);
    const project = "../../code/client/.claude/skills";
    cpSync(fleet.sandbox.store, join(machine.home, "code/client/.claude/skills"), { recursive: true });

    expect(await machine.hook(write(`${project}/${SKILL}`, MINE), env)).toContain("Not saved yet");

    expect(fleet.sandbox.read()).toBe(DEPLOY);
    expect((await machine.run(["list"])).stdout).toContain("deploy");
  });

  test("of two folders, neither is taken for the gateway's store", async () => {
    const { fleet, machine, env, write } = await setUp({
      skills: { dir: "~/.claude/skills" },
      stores: { own: { dir: "~/own" } },
    });
    mkdirSync(join(machine.home, "own"));
    expect(await machine.hook(write("../../own/diary/SKILL.md", skillText("diary")), env)).toContain("mounted: true");
    expect(Object.keys(fleet.sandbox.files())).toEqual([SKILL]);
  });

  test("connect saves the gateway, so an agent that is started without the variables reaches it", async () => {
    const { fleet, machine, env, write } = await setUp();
    expect(await machine.run(["connect", "claude-code", "--yes"], env)).toMatchObject({ code: 0 });
    expect(await machine.hook(write(SKILL, MINE))).toContain("was applied");
    expect(fleet.sandbox.read()).toBe(MINE);
    expect(readFileSync(machine.config, "utf8")).not.toContain(env.SKILLGATE_TOKEN);
  });

  test("doctor tries the token", async () => {
    const { machine, env } = await setUp();
    expect((await machine.run(["doctor"], env)).stdout).toContain("takes this machine's token");
    expect((await machine.run(["doctor"], { ...env, SKILLGATE_TOKEN: "wrong" })).stdout).toMatch(
      /FAILED.*does not know this token/,
    );
  });
});
