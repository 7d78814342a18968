import { join, relative } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, test, vi } from "vitest";
import { openClawHome, usualWorkspace } from "../../src/agents/hosts/openclaw/folders.js";
import { openClaw } from "../../src/agents/hosts/openclaw/host.js";
import { DANGEROUS_LINE, DEPLOY, eventually, REPLICAS, skillText } from "../support/sandbox.js";
import { fileAt } from "../support/single-files.js";
import { applyOnly, waitingCount } from "./hook-calls.js";
import { startGateway } from "./http-gateway.js";
import { homeWithOpenClaw, loadedPlugin } from "./openclaw-driver.js";

const SKILL = "skills/devops/deploy/SKILL.md";
const edit = (path) => ({ path, edits: [{ oldText: "2 replicas", newText: "3 replicas" }] });
const created = ({ record }) => ({ action: "created", proposal: record });
/** What OpenClaw 2026.9.6 itself writes on applying the recorded proposal. */
const WEEKLY = {
  "weekly/SKILL.md":
    '---\nname: "weekly"\ndescription: "Use for the weekly report"\nlicense: MIT\n---\n\n# Weekly\n\nstatus: keep this line\n1. Sum up the week.\n',
  "weekly/references/format.md": "Three bullets.\n",
};

describe("tool calls", () => {
  test("a relative path starts at the workspace, unless the agent or the session works elsewhere", async () => {
    const { sandbox, denialOf, emit, settings, session } = await loadedPlugin();
    expect(await denialOf("edit", edit(SKILL))).toContain("Not saved yet");
    settings.agents = { entries: { main: { cwd: join(sandbox.root, "project") } } };
    expect(await denialOf("edit", edit(SKILL))).toBeUndefined();
    session.spawnedCwd = join(sandbox.store, "devops");
    expect(await denialOf("edit", edit("deploy/SKILL.md"))).toContain("already waiting");
    expect(await emit("before_prompt_build")).toEqual({
      appendSystemContext: expect.stringContaining("wait for a person"),
    });
  });

  test("writes that start at once join one change, in their order", async () => {
    const { sandbox, denialOf } = await loadedPlugin();
    await Promise.all([
      denialOf("write", { path: "skills/notes/SKILL.md", content: skillText("notes") }),
      denialOf("write", { path: "skills/notes/references/more.md", content: "More.\n" }),
      denialOf("edit", { path: "skills/notes/references/more.md", edits: [{ oldText: "More", newText: "Most" }] }),
    ]);
    expect(await applyOnly(sandbox)).toMatchObject({ revision: 3 });
    expect(sandbox.read("notes/references/more.md")).toBe("Most.\n");
  });

  test("a mention and a file URL are paths", async () => {
    const { sandbox, agent } = homeWithOpenClaw();
    expect(await agent.call("edit", { "/STORE": "@../skills" })).toContain("Not saved yet");
    expect(await agent.call("edit", { "/STORE": pathToFileURL(sandbox.store).href })).toContain("already waiting");
    expect(await agent.call("patch", { "/STORE": "@../skills" })).toContain("already waiting");
  });

  test("when skillgate is gone, what may touch a skill, an instruction file or memory is stopped, and nothing else", async () => {
    const { write, denialOf, home } = await loadedPlugin();
    write("extensions/skillgate/skillgate.json", JSON.stringify({ command: [join(home, "gone")] }));
    expect(await denialOf("edit", edit(SKILL))).toContain("skillgate connect openclaw");
    const { instructionFiles = [], memoryFiles = [] } = openClaw();
    for (const path of [...instructionFiles, ...memoryFiles])
      expect(await denialOf("edit", edit(relative(usualWorkspace(openClawHome()), path))), path).toContain("stopped");
    expect(await denialOf("edit", edit("notes.md"))).toBeUndefined();
    expect(await denialOf("read", { path: SKILL })).toBeUndefined();
    expect(await denialOf("tool_call", { id: "edit", args: edit(SKILL) })).toBeUndefined();
    expect(await denialOf("exec", { command: `read("${SKILL}")` }, { toolKind: "code_mode_exec" })).toBeUndefined();
  });

  test("the agent may propose to the Workshop, but not make anything live there, even in auto mode", async () => {
    const { denialOf } = await loadedPlugin({ skills: { evolution_mode: "auto" } });
    const workshop = (action, more = {}) => denialOf("skill_workshop", { action, ...more });
    expect(await workshop("create")).toBeUndefined();
    expect(await workshop("apply")).toContain("Only a person");
    expect(await workshop("restore_collection")).toContain("Only a person");
    expect(await workshop("revise")).toContain("again whole");
    expect(await workshop("create", { target: "personal" })).toContain("without review");
    expect(await workshop("read", { target: "personal" })).toBeUndefined();
  });

  test("nor may it apply a proposal with OpenClaw's command", async () => {
    const { sandbox, agent, home } = homeWithOpenClaw();
    sandbox.configure({
      stores: { ops: { dir: join(home, "agents/ops/agent/workshop-skills"), evolution_mode: "confirm" } },
    });
    vi.stubEnv("OPENCLAW_STATE_DIR", home);
    const denials = [
      await agent.shell("openclaw skills workshop apply weekly-1 --agent ops"),
      await agent.shell(`npx openclaw gateway call skills.proposals.apply --params '{"agentId":"ops"}'`),
      await agent.shell("openclaw skills workshop list --agent ops"),
    ];
    vi.unstubAllEnvs();
    expect(denials).toEqual([
      expect.stringContaining("Only a person"),
      expect.stringContaining("Only a person"),
      undefined,
    ]);
  });
});

describe("a memory flush", () => {
  const path = "memory/2026-05-07.md";

  async function flushing(evolution_mode = "confirm") {
    const plugin = await loadedPlugin({ stores: { memory: { files: ["memory/*.md"], evolution_mode } } });
    await plugin.emit("before_prompt_build", {}, { trigger: "memory", runId: "flush" });
    const gateway = await plugin.sandbox.gateway();
    return {
      ...plugin,
      gateway,
      notes: fileAt(plugin.sandbox, path),
      writeIn: (runId, content) => plugin.denialOf("write", { path, content }, { runId }),
    };
  }

  test.each([
    ["- Morning.\n", "- Morning.\n- Noon.\n- Evening.\n"],
    ["- Morning.", "- Morning.\n- Noon.\n- Evening.\n"],
    ["", "- Noon.\n- Evening.\n"],
    [undefined, "- Noon.\n- Evening.\n"],
  ])("adds to the notes %j, and to an earlier flush that still waits", async (before, after) => {
    const { notes, writeIn, sandbox } = await flushing();
    if (before !== undefined) notes.write(before);

    expect(await writeIn("flush", "- Noon.\n")).toContain("Not saved yet");
    expect(await writeIn("flush", "- Evening.\n")).toContain("Not saved yet");
    await applyOnly(sandbox);

    expect(notes.read()).toBe(after);
  });

  test("leaves the writes of other runs whole", async () => {
    const { notes, writeIn, sandbox } = await flushing();
    notes.write("- Morning.\n");

    await writeIn("chat", "- Noon.\n");
    await applyOnly(sandbox);

    expect(notes.read()).toBe("- Noon.\n");
  });

  test("in auto is left to OpenClaw, and recorded", async () => {
    const { notes, writeIn, emit, gateway } = await flushing("auto");
    notes.write("- Morning.\n");

    expect(await writeIn("flush", "- Noon.\n")).toBeUndefined();
    notes.write("- Morning.\n- Noon.\n");
    await emit("after_tool_call", { toolName: "write", params: { path, content: "- Noon.\n" }, runId: "flush" });

    expect((await gateway.list({ state: "applied" })).changes).toMatchObject([{ files: [{ added: 1, removed: 0 }] }]);
  });
});

describe("a Workshop proposal", () => {
  test("becomes one change with the bytes that the Workshop would write, and is closed there", async () => {
    const { sandbox, load, proposal, stage, settle, recordOf, warnings } = await loadedPlugin();
    const weekly = proposal();
    load();
    stage(weekly);
    await settle("skill_proposal_changed", created(weekly));
    const { id, summary } = await applyOnly(sandbox);
    expect([summary, warnings]).toEqual(["The user asks for this every Friday", []]);
    expect(recordOf(weekly)).toMatchObject({ status: "rejected", statusReason: expect.stringContaining(id) });
    expect(sandbox.files()).toEqual({ ...WEEKLY, "devops/deploy/SKILL.md": DEPLOY });
  });

  test("is closed although OpenClaw's state is locked at first", async () => {
    const { proposal, stage, settle, recordOf } = await loadedPlugin();
    const weekly = { ...proposal(), timesLocked: 2 };
    stage(weekly);
    await settle("skill_proposal_changed", created(weekly));
    expect(recordOf(weekly).status).toBe("rejected");
  });

  test("that could not be closed is not taken again once it is decided", async () => {
    const { sandbox, proposal, stage, settle, recordOf } = await loadedPlugin();
    const weekly = proposal();
    stage(weekly);
    await settle("gateway_start");
    const { id } = await applyOnly(sandbox);
    await (await sandbox.gateway()).undo(id);
    stage(weekly);
    await settle("skill_proposal_changed", created(weekly));
    expect([await waitingCount(sandbox), recordOf(weekly).status]).toEqual([0, "rejected"]);
  });

  test("that is revised while it is moved loses nothing", async () => {
    const { sandbox, proposal, stage, settle } = await loadedPlugin();
    stage({ ...proposal(), next: proposal({ v1: "v2", aa2d: "bb3e", "the week.": "the month." }) });
    await settle("gateway_start");
    expect(await applyOnly(sandbox)).toMatchObject({ revision: 2 });
    expect(sandbox.read("weekly/SKILL.md")).toContain("the month.");
  });

  test("is applied in auto mode, unless it waited before the connection", async () => {
    const { sandbox, proposal, stage, settle, warnings } = await loadedPlugin({ skills: { evolution_mode: "auto" } });
    const old = proposal({ weekly: "older" });
    stage({ ...old, record: { ...old.record, createdAt: "2020-01-01T00:00:00.000Z" } });
    stage(proposal());
    await settle("gateway_start");
    expect(sandbox.files()).toEqual({ ...WEEKLY, "devops/deploy/SKILL.md": DEPLOY });
    expect(await applyOnly(sandbox)).toMatchObject({ skill_name: "older" });
    expect(warnings).toEqual([]);
  });

  test("that the guard refuses is closed with the reason, which the next session hears of", async () => {
    const { proposal, stage, settle, recordOf, emit } = await loadedPlugin();
    const weekly = proposal({ "Sum up the week.": DANGEROUS_LINE });
    stage(weekly);
    await settle("gateway_start");
    expect(recordOf(weekly).statusReason).toContain("Refused (dangerous)");
    expect((await emit("before_prompt_build")).appendSystemContext).toContain("refused (dangerous)");
  });

  test("stays in the Workshop when the queue is full, or its folder is in no store", async () => {
    const { sandbox, proposal, stage, settle, recordOf, warnings } = await loadedPlugin({ skills: { max_pending: 1 } });
    await sandbox.propose(REPLICAS);
    const staged = [proposal(), proposal({ weekly: "elsewhere", "/STORE": "/PROJECT" })];
    for (const each of staged) stage(each);
    await settle("gateway_start");
    expect(staged.map((each) => recordOf(each).status)).toEqual(["pending", "pending"]);
    expect(warnings).toEqual([expect.stringContaining("max_pending")]);
  });

  test("goes to a remote gateway, which posts its card", async () => {
    const [gateway, { proposal, stage, settle, recordOf }] = [await startGateway(), await loadedPlugin()];
    for (const [variable, value] of Object.entries(gateway.env)) vi.stubEnv(variable, value);
    const weekly = proposal();
    stage(weekly);
    await settle("gateway_start");
    expect(recordOf(weekly).status).toBe("rejected");
    await eventually(() => expect(gateway.telegram.messages()[0].text).toContain("Three bullets."));
  });

  test("that could not be closed is not taken again by a remote gateway either", async () => {
    const [gateway, { sandbox, proposal, stage, settle, recordOf }] = [await startGateway(), await loadedPlugin()];
    for (const [variable, value] of Object.entries(gateway.env)) vi.stubEnv(variable, value);
    const weekly = proposal();
    async function reasonAfterMove() {
      stage({ ...weekly, record: { ...weekly.record, kind: "update" } });
      await settle("skill_proposal_changed", created(weekly));
      return recordOf(weekly).statusReason;
    }
    await reasonAfterMove();
    const { id } = await applyOnly(gateway.sandbox);
    await (await gateway.sandbox.gateway()).undo(id);
    expect(await reasonAfterMove()).toContain(id);

    sandbox.write("weekly/SKILL.md", skillText("weekly"));
    expect(await reasonAfterMove()).toContain("moved for review earlier");
    expect(await waitingCount(gateway.sandbox)).toBe(0);
  });
});
