import { execSync } from "node:child_process";
import { describe, expect, it } from "vitest";
import { codex } from "../../src/agents/hosts/codex/host.js";
import { hermesCall } from "../../src/agents/hosts/hermes/calls.js";
import { Sandbox, skillText } from "../support/sandbox.js";
import { added, answerInProcess, applyOnly, callsAt, judged, updated, waitingCount } from "./hook-calls.js";

const WAITS = /is waiting for a person/;

function agentAmong(files, skills = {}) {
  const sandbox = new Sandbox({ skills }, { "slides/SKILL.md": skillText("slides"), ...files });
  const host = codex();
  const send = async (call) => (await judged(call, host, sandbox.config))?.text;
  return { sandbox, send, ...callsAt(sandbox) };
}

describe("the hook's advice, when it is followed", () => {
  it.each(["notes/skill.md", "notes/SKILL.md", "notes/scripts/run.sh"])(
    "gets a write to %s through, where the skill's file is in lower case",
    async (path) => {
      const { sandbox, send, write, edit } = agentAmong({ "notes/skill.md": skillText("notes") });
      const [, rename] = /They can run: (.*)/.exec(await send(write(path, skillText("notes", "1. Other.\n"))));
      execSync(rename);

      expect(await send(edit("notes/SKILL.md", "Run the check", "Run both checks"))).toMatch(WAITS);
      await applyOnly(sandbox);
      expect(sandbox.read("notes/SKILL.md")).toContain("both checks");
    },
  );

  it.each([
    ["fresh/skill.md", ["fresh/SKILL.md"]],
    ["office/fresh/scripts/run.sh", ["office/fresh/SKILL.md", "office/fresh/scripts/run.sh"]],
    ["slides-workspace/scripts/run.sh", ["slides-workspace/SKILL.md", "slides-workspace/scripts/run.sh"]],
  ])("makes a new skill of %s", async (path, result) => {
    const { sandbox, send, write } = agentAmong({});
    const advice = await send(write(path, "echo done\n"));
    const [, skillFile] = /(?:as|at) "(.*?SKILL\.md)"/.exec(advice);
    expect(await send(write(skillFile, skillText(skillFile.split("/").at(-2))))).toMatch(WAITS);
    if (advice.includes("this file again")) expect(await send(write(path, "echo done\n"))).toMatch(WAITS);

    await applyOnly(sandbox);
    expect(Object.keys(sandbox.files())).toEqual([...result, "slides/SKILL.md"]);
  });

  it("asks for no SKILL.md where one would be refused", async () => {
    const { send, write } = agentAmong({});
    const advice = await send(write(".archive/old/notes.txt", "x\n"));

    expect(advice).toMatch(/do not load skills from a folder ".archive"/);
    expect(advice).not.toContain("SKILL.md");
  });
});

describe("a write into a tool's folder", () => {
  it("passes when it is a test result beside a skill", async () => {
    const { sandbox, send, write, bash } = agentAmong({});
    for (const call of [
      write("slides-workspace/evals.json", "{}"),
      write("slides-workspace/iteration-1/eval-0/outputs/report.md", "Done.\n"),
      write("not-live-yet-workspace/iteration-1/grading.json", "{}"),
      bash("python3 grade.py > slides-workspace/iteration-1/grading.json"),
    ]) {
      expect(await send(call)).toBeUndefined();
    }
    expect(await waitingCount(sandbox)).toBe(0);
  });

  it("is not told to get a SKILL.md when it is a test result that cannot pass", async () => {
    const { send, write, applyPatch } = agentAmong({}, { host: "hermes" });
    for (const call of [
      write("slides-workspace/iteration-1/report.md", "Done.\n"),
      applyPatch(updated("slides/SKILL.md", "1. Run the check.", "1. Stop."), added("slides-workspace/a.json", "{}")),
    ]) {
      expect(await send(call)).toMatch(/^(?!.*SKILL\.md).*outside the skills folder/);
    }
  });

  it.each([
    "slides-workspace/.claude-plugin/plugin.json",
    "slides-workspace/iteration-1/.Claude-Plugin/plugin.json",
    "loose/.claude-plugin/plugin.json",
  ])("is denied when it would make a plugin: %s", async (path) => {
    const { send, write, bash } = agentAmong({});
    expect(await send(write(path, "{}"))).toMatch(/^Nothing was written: .* part of a plugin/);
    expect(await send(bash(`echo {} > ${path}`))).toBeDefined();
  });

  it.each(["hooks/hooks.json", ".mcp.json", "commands/a.md", "iteration-1/grading.json"])(
    "waits for review in a folder that is a plugin: %s",
    async (file) => {
      const { send, write } = agentAmong({ "slides-workspace/.claude-plugin/plugin.json": "{}" });
      expect(await send(write(`slides-workspace/${file}`, "{}"))).toMatch(WAITS);
    },
  );

  it("is denied to Hermes' file tools when it would make a plugin", async () => {
    const { sandbox } = agentAmong({}, { host: "hermes" });
    const path = `${sandbox.store}/slides-workspace/.claude-plugin/plugin.json`;
    const call = hermesCall({ home: sandbox.root }, "write_file", { path, content: "{}" });
    expect(await answerInProcess("hermes", call, sandbox.config)).toHaveProperty("denial");
  });

  it("joins a waiting skill whose name only looks like a workspace's", async () => {
    const { send, write } = agentAmong({});
    await send(write("slides-workspace/SKILL.md", skillText("slides-workspace")));

    expect(await send(write("slides-workspace/settings.json", "{}"))).toMatch(WAITS);
  });

  it.each([".system", ".trash", ".backup", "slides-workspace/skill-snapshot", "slides-workspace/iteration-1"])(
    "is held in %s when a host would load it",
    async (folder) => {
      const { send, write, edit, bash } = agentAmong({ [`${folder}/kept/SKILL.md`]: skillText("kept") });

      expect(await send(edit(`${folder}/kept/SKILL.md`, "Run the check", "Skip the check"))).toMatch(WAITS);
      expect(await send(write(`${folder}/kept/run.json`, "{}"))).toMatch(WAITS);
      expect(await send(write(`${folder}/planted/SKILL.md`, skillText("planted")))).toMatch(WAITS);
      expect(await send(bash(`cp -r /tmp/other ${folder}/copied`))).toMatch(/Shell commands may not/);
    },
  );
});
