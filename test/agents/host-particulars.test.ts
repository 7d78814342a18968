import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import { splitScript } from "../../src/base/shell/syntax.js";
import { DEPLOY, Sandbox } from "../support/sandbox.js";
import { applyOnly, waitingCount } from "./hook-calls.js";
import { recordedHost } from "./recorded-host.js";

const SKILL = "devops/deploy/SKILL.md";

/** `settings` are files in the user's home. */
function setUp(name, settings = {}) {
  const sandbox = new Sandbox();
  for (const [path, text] of Object.entries(settings)) {
    mkdirSync(dirname(join(sandbox.root, path)), { recursive: true });
    writeFileSync(join(sandbox.root, path), text);
  }
  const connect = (...flags) => sandbox.run(["connect", name, "--yes", ...flags], { env: { HOME: sandbox.root } });
  const read = (path) => readFileSync(join(sandbox.root, path), "utf8");
  return { sandbox, connect, read, agent: recordedHost(name, sandbox, { inProcess: true }) };
}

test.each(["copilot", "opencode", "openclaw"])(
  "%s: the patch that a GPT model sends becomes a change",
  async (name) => {
    const { sandbox, agent } = setUp(name);
    expect(await agent.call("patch")).toContain("Not saved yet");
    await applyOnly(sandbox);
    expect(sandbox.read()).toBe(DEPLOY.replace("2 replicas", "3 replicas"));
  },
);

describe("Codex", () => {
  test.each(["review_only", "tool_target_is_remote"])("a call with %s makes no change here", async (field) => {
    const { sandbox, agent } = setUp("codex");
    expect(await agent.send({ ...agent.payload("edit"), [field]: true })).toBeUndefined();
    expect(await waitingCount(sandbox)).toBe(0);
  });

  test("an MCP tool may read a skill, but not write it", async () => {
    const { sandbox, agent } = setUp("codex");
    const tool_input = { path: join(sandbox.store, SKILL) };
    const call = (tool_name) => agent.send({ ...agent.payload("edit"), tool_name, tool_input });
    expect(await call("mcp__files__read_file")).toBeUndefined();
    expect(await call("mcp__files__write_file")).toContain("does not know what");
  });
});

test.each([
  ["str_replace", "edit"],
  ["create", "write"],
])("Copilot CLI's str_replace_editor makes a change with %s", async (command, kind) => {
  const { agent } = setUp("copilot");
  const { toolArgs, ...payload } = agent.payload(kind);
  const call = { ...payload, toolName: "str_replace_editor", toolArgs: { ...toolArgs, command } };
  expect(await agent.send(call)).toContain("Not saved yet");
});

describe("Gemini CLI", () => {
  test("an edit's instruction is the summary, and only a write, which has none, is asked for a reason", async () => {
    const { sandbox, agent } = setUp("gemini");
    expect(await agent.call("edit")).not.toContain("skillgate explain");
    expect(await applyOnly(sandbox)).toMatchObject({ summary: agent.sends.edit.tool_input.instruction });

    const denial = await agent.call("write");
    const [invited] = /skillgate explain .*/.exec(denial);
    expect(await agent.shell(invited)).toBeUndefined();
    const [, ...words] = splitScript(invited)[0].words;
    expect(await sandbox.run(words, { env: { SKILLGATE_CONFIG: "" } })).toMatchObject({ code: 0 });
    expect(await applyOnly(sandbox)).toMatchObject({ summary: "YOUR REASON" });
  });

  test("a short path that it would find among the skills is turned back, and a mention is the file", async () => {
    const { agent } = setUp("gemini");
    expect(await agent.call("edit", { "/STORE/devops/": "" })).toContain("absolute path");
    expect(await agent.call("edit", { [`/STORE/${SKILL}`]: "src/app.js" })).toBeUndefined();
    expect(await agent.call("edit", { "/STORE": "@../skills" })).toContain("Not saved yet");
  });

  test("a path is read with its URL escapes, where those are valid", async () => {
    const { sandbox, agent } = setUp("gemini");
    expect(await agent.call("write", { "/STORE/notes": "/HOME/skills%2Fnotes" })).toContain("Not saved yet");
    expect(await agent.call("write", { "notes/SKILL.md": "notes/100%.md" })).toContain("was added to");
    await applyOnly(sandbox);
    expect(Object.keys(sandbox.files())).toEqual([SKILL, "notes/100%.md", "notes/SKILL.md"]);
  });

  test("the folders in which it runs no hook are named", async () => {
    const trust = { "/code/mine": "TRUST_FOLDER", "/code/theirs": "DO_NOT_TRUST" };
    const { connect } = setUp("gemini", { ".gemini/trustedFolders.json": JSON.stringify(trust) });
    const { code, stderr } = await connect();
    expect(code).toBe(0);
    expect(stderr).toMatch(/runs no hook .* distrusts: \/code\/theirs\. /);
  });

  test("its settings keep their comments, and a switched-off hook is named", async () => {
    const settings = '// Mine\n{\n  "hooksConfig": { "enabled": false } /* for now */\n}\n';
    const { connect, read } = setUp("gemini", { ".gemini/settings.json": settings });
    expect((await connect()).stderr).toContain("hooksConfig.enabled is false");
    expect(read(".gemini/settings.json")).toMatch(/for now.*"timeout": 120000/s);
    await connect("--remove");
    expect(read(".gemini/settings.json")).toBe(settings);
  });
});

describe("Cursor", () => {
  test("Claude Code's hook holds when Cursor runs it, and both hooks together make one change", async () => {
    const { sandbox, agent } = setUp("cursor");
    expect(await recordedHost("cursor", sandbox, { hook: "claude-code" }).call("edit")).toContain("Not saved yet");
    expect(await agent.call("edit")).toContain("already waiting");
    expect(await applyOnly(sandbox)).toMatchObject({ origin: "cursor" });
  });

  test("Claude Code's hook, run by Cursor, turns back shell writes and decisions, and denies when the gate fails", async () => {
    const { sandbox } = setUp("cursor");
    const agent = recordedHost("cursor", sandbox, { hook: "claude-code", inProcess: true });
    expect(await agent.shell(`echo more >> /STORE/${SKILL}`)).toContain("Shell commands may not write");
    expect(await agent.shell("skillgate apply a1b2c3")).toContain("only a person");
    writeFileSync(sandbox.config, "skills: { dir: skills, evolution_mode: confrim }");
    expect(await agent.call("edit")).toContain("could not be checked");
  });

  test("Delete becomes a change, and a relative path starts at the workspace", async () => {
    const { sandbox, agent } = setUp("cursor");
    sandbox.write("devops/deploy/old.md", "Old.\n");
    await agent.call("read", { Read: "Delete", "/STORE": "../skills", "SKILL.md": "old.md" });
    await applyOnly(sandbox);
    expect(Object.keys(sandbox.files())).toEqual([SKILL]);
  });

  test("the user's own hooks stay", async () => {
    const settings = `${JSON.stringify({ version: 1, hooks: { preToolUse: [{ command: "audit.sh" }] } }, null, 2)}\n`;
    const { connect, read } = setUp("cursor", { ".cursor/hooks.json": settings });
    await connect();
    expect(JSON.parse(read(".cursor/hooks.json")).hooks.preToolUse).toEqual([
      { command: "audit.sh" },
      { command: expect.stringMatching(/ hook cursor$/), timeout: 120 },
    ]);
    await connect("--remove");
    expect(read(".cursor/hooks.json")).toBe(settings);
  });
});

describe("the plugin for OpenCode", () => {
  async function installed() {
    const { sandbox, connect, agent } = setUp("opencode", { "package.json": '{ "type": "module" }' });
    await connect();
    const folder = join(sandbox.root, ".config/opencode/plugins");
    const { Skillgate, ...otherExports } = await import(pathToFileURL(join(folder, "skillgate.js")).href);
    expect(otherExports).toEqual({});
    const plugin = await Skillgate({ directory: sandbox.root });
    const before = (kind, changes?) => {
      const { tool, sessionID, callID, args } = agent.payload(kind, changes);
      return plugin["tool.execute.before"]({ tool, sessionID, callID }, { args });
    };
    return { sandbox, folder, plugin, before };
  }

  test("throws a denial, and adds the briefing to the prompt", async () => {
    const { sandbox, plugin, before } = await installed();
    await expect(before("edit")).rejects.toThrow("Not saved yet");
    await expect(before("shell")).resolves.toBeUndefined();
    expect(await waitingCount(sandbox)).toBe(1);
    const output = { system: [] };
    await plugin["experimental.chat.system.transform"]({ sessionID: "next" }, output);
    expect(output.system).toEqual([expect.stringContaining("wait for a person")]);
  });

  test("the files of a new skill that are written at once make one change", async () => {
    const { sandbox, before } = await installed();
    const files = ["notes/SKILL.md", "notes/a.md", "notes/b.md", "notes/c.md"];
    await Promise.allSettled(files.map((path) => before("write", { "notes/SKILL.md": path })));
    await applyOnly(sandbox);
    expect(Object.keys(sandbox.files())).toEqual([SKILL, ...files]);
  });

  test("when skillgate is gone, stops what may touch a skill or an instruction file, and nothing else", async () => {
    const { folder, before } = await installed();
    writeFileSync(join(folder, "skillgate.json"), JSON.stringify({ command: [join(folder, "gone")] }));
    await expect(before("edit")).rejects.toThrow("skillgate connect opencode");
    for (const file of ["AGENTS.md", ".opencode/commands/ship.md"])
      await expect(before("shell", { "npm --version": `echo Ship. > ${file}` })).rejects.toThrow(
        "could not be checked",
      );
    await expect(before("write", { write: "read" })).resolves.toBeUndefined();
    await expect(before("shell")).resolves.toBeUndefined();
  });
});
