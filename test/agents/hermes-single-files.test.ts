import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { eventually } from "../support/sandbox.js";
import { fileAt, memoryOf, RULES } from "../support/single-files.js";
import { hermesSite, startHermes } from "./hermes-driver.js";

const ADD = { action: "add", content: "Likes tea." };
const refusedWith = (text) => ({ success: false, error: expect.stringContaining(text) });

function siteWith(settings = {}) {
  const stores = {
    memory: { files: ["memories/MEMORY.md"], evolution_mode: "confirm", ...settings },
    soul: { files: ["SOUL.md"], evolution_mode: "confirm", ...settings },
  };
  const sandbox = hermesSite({}, { stores });
  return {
    sandbox,
    memory: fileAt(sandbox, "memories/MEMORY.md").write("Uses zsh."),
    soul: fileAt(sandbox, "SOUL.md").write(RULES),
  };
}

describe("memory", () => {
  test("a call waits, a session hears of it, and a file that no store names is left to Hermes", async () => {
    const { sandbox, memory } = siteWith();
    const hermes = startHermes(sandbox);
    const operations = [{ action: "replace", old_text: "zsh", new_text: "Uses fish." }, ADD];

    const answer = await hermes.tool("memory", { target: null, operations });
    expect(answer).toMatchObject({ staged: true, done: true, usage: "9/2,200" });
    expect(await hermes.memory()).toEqual({ turns: 0, entries: ["Uses zsh."], mirrored: [] });
    expect(await hermes.tool("memory", { target: "user", ...ADD })).toEqual({ ran: "memory" });
    expect((await hermes.session()).context).toMatch(new RegExp(`These memory changes wait.*\n- ${answer.id}`));
    expect(await hermes.review(answer.id)).toContain("That change is personal");

    await (await sandbox.gateway()).apply(answer.id);
    expect(memory.read()).toBe(memoryOf("Uses fish.", "Likes tea."));
  });

  test("auto: the gate writes, and the agent's entries and its provider follow", async () => {
    const { sandbox, memory } = siteWith({ evolution_mode: "auto" });
    const hermes = startHermes(sandbox);
    expect(await hermes.tool("memory", { action: "add", new_text: "Likes tea." })).toMatchObject({ status: "applied" });
    expect(memory.read()).toBe(memoryOf("Uses zsh.", "Likes tea."));
    expect(await hermes.memory()).toMatchObject({ entries: ["Uses zsh.", "Likes tea."], mirrored: [ADD] });
  });

  test.each([
    ["confirm", "pending", undefined],
    ["readonly", "suppressed", undefined],
    ["auto", "applied", true],
  ])("%s: a background call has a `success` only if it was written", async (evolution_mode, status, success) => {
    const answer = await startHermes(siteWith({ evolution_mode }).sandbox).tool("memory", ADD, "background_review");

    expect([answer.status, answer.done, answer.success]).toEqual([status, true, success]);
  });

  test("an entry does not go with a field that the gate would ignore", async () => {
    const { sandbox, memory } = siteWith({ evolution_mode: "auto" });
    const hermes = startHermes(sandbox);
    const remove = { action: "remove", old_text: "zsh" };

    expect(await hermes.tool("memory", { ...remove, dry_run: true })).toMatchObject(refusedWith('"dry_run"'));
    expect(await hermes.tool("memory", { operations: [remove], dry_run: true })).toMatchObject(
      refusedWith('"dry_run"'),
    );
    expect(await hermes.tool("memory", { operations: [{ ...remove, target: "user" }] })).toMatchObject(
      refusedWith('"target"'),
    );
    expect(memory.read()).toBe("Uses zsh.");
  });

  test("a refusal lists the entries, until Hermes tells the model to stop", async () => {
    const hermes = startHermes(siteWith().sandbox);
    const miss = { action: "remove", old_text: "bash" };
    for (const [call, code] of [
      [miss, "no_match"],
      [{ action: "add", content: "x".repeat(2200) }, "memory_full"],
      [{ action: "patch", old_text: "zsh", content: "fish" }, "invalid_request"],
    ]) {
      expect(await hermes.tool("memory", call)).toMatchObject({ code, current_entries: ["Uses zsh."] });
    }
    expect(await hermes.tool("memory", miss)).toMatchObject(refusedWith("stop trying"));
    expect(await hermes.tool("memory", { target: "team", ...ADD })).toMatchObject({ success: false });
  });

  test.each([
    ["its scan", {}, { operations: [{ action: "add", new_text: "A threat." }] }, refusedWith("Hermes: blocked")],
    ["its switch", { MEMORY_OFF: "1" }, ADD, refusedWith("switched off")],
    ["its write_approval", { WRITE_APPROVAL: "1" }, ADD, { status: "pending" }],
  ])("Hermes' own check stays: %s", async (_, env, call, answer) => {
    const { sandbox, memory } = siteWith({ evolution_mode: undefined });
    expect(await startHermes(sandbox, { env }).tool("memory", call)).toMatchObject(answer);
    expect(memory.read()).toBe("Uses zsh.");
  });

  test("each profile has its own", async () => {
    const sandbox = hermesSite();
    sandbox.configure({ stores: { work: { files: ["profiles/work/memories/*.md"], evolution_mode: "confirm" } } });
    const work = startHermes(sandbox, { home: join(sandbox.root, "profiles/work") });
    expect(await work.tool("memory", { target: "user", ...ADD })).toMatchObject({ status: "pending" });
    expect(await startHermes(sandbox).tool("memory", ADD)).toEqual({ ran: "memory" });
  });
});

describe("file tools", () => {
  test("a write and a patch on top of it are one change, and the shell is turned back", async () => {
    const { sandbox, soul } = siteWith();
    const hermes = startHermes(sandbox);
    const inPatch = (...lines) => ({ mode: "patch", patch: ["*** Begin Patch", ...lines, "*** End Patch"].join("\n") });
    const update = ["*** Update File: SOUL.md", "@@", "-Be kind.", "+Be brief."];

    const { id } = await hermes.tool("write_file", { path: "SOUL.md", content: "Be calm.\n" });
    const edit = { path: "SOUL.md", old_string: "calm", new_string: "kind" };
    expect(await hermes.tool("patch", edit)).toMatchObject({ id, revision: 2 });
    expect(await hermes.tool("patch", inPatch(...update, "*** Add File: a", "+a"))).toMatchObject(refusedWith("Split"));
    expect(await hermes.tool("patch", inPatch(...update))).toMatchObject({ id, revision: 3 });
    for (const [tool, args, advice] of [
      ["patch", inPatch("*** Move File: a -> SOUL.md"), "write_file with the whole file"],
      ["write_file", { path: "SOUL.md", content: "1|# Rules" }, "line numbers"],
      ["terminal", { command: "echo hi >> SOUL.md" }, "Use write_file or patch"],
      ["terminal", { command: "echo hi >> memories/MEMORY.md" }, "Use the memory tool"],
      ["terminal", { command: "hermes memory reset --yes" }, "Use the memory tool"],
      ["terminal", { command: "hermes journey delete memory:memory:0 -y" }, "Use the memory tool"],
    ]) {
      expect(await hermes.tool(tool, args)).toMatchObject(refusedWith(advice));
    }
    expect(await hermes.tool("terminal", { command: "hermes memory reset --target user" })).toEqual({
      ran: "terminal",
    });
    expect(soul.read()).toBe(RULES);

    await (await sandbox.gateway()).apply(id, { revision: 3 });
    expect(soul.read()).toBe("Be brief.\n");
  });

  test("auto: Hermes' own tool writes, and undo covers it", async () => {
    const { sandbox, soul } = siteWith({ evolution_mode: "auto" });
    const [hermes, gateway] = [startHermes(sandbox), await sandbox.gateway()];
    expect(await hermes.tool("write_file", { path: "SOUL.md", content: "Be calm.\n" })).toEqual({ ran: "write_file" });
    const { changes } = await gateway.list({ state: "applied" });
    await gateway.undo(changes[0].id);
    expect(soul.read()).toBe(RULES);
  });

  test("a project's file is held, and listed", async () => {
    const sandbox = hermesSite({}, { projects: { under: ["code"], files: ["AGENTS.md"], evolution_mode: "confirm" } });
    fileAt(sandbox, "code/site/.git/HEAD").write("ref: refs/heads/main\n");
    const hermes = startHermes(sandbox);
    const { id } = await hermes.tool("write_file", { path: "code/site/AGENTS.md", content: RULES });
    expect(await hermes.review()).toContain(id);
  });

  test("a plugin that asks what this version does not know is denied, with the remedy", async () => {
    const { sandbox } = siteWith();
    const asked = { question: "files", skillsDir: sandbox.store, paths: ["/anywhere/notes.md"] };
    const { stdout } = await sandbox.run(["hook", "hermes"], { input: `${JSON.stringify(asked)}\n` });
    expect(JSON.parse(stdout)).toEqual({ denial: expect.stringContaining("skillgate connect hermes") });
  });
});

test("a remote gateway gets the calls for the files that the local config names", async () => {
  const { sandbox, memory, soul } = siteWith({ evolution_mode: "auto" });
  const token = "a-token-for-hermes-0123456789";
  const remote = hermesSite(
    {},
    {
      stores: { own: { files: [memory.path, soul.path], evolution_mode: "confirm" } },
      http: { listen: "127.0.0.1:0", agents: { hermes: { token, stores: ["own"] } } },
    },
  );
  const serve = remote.start(["serve"]);
  const url = await eventually(() => serve.stderr.match(/http:\/\/127\.0\.0\.1:\d+/)[0]);
  const hermes = startHermes(sandbox, { env: { SKILLGATE_URL: url, SKILLGATE_TOKEN: token } });

  await hermes.tool("memory", ADD);
  await hermes.tool("write_file", { path: "SOUL.md", content: "Be calm.\n" });

  const { changes } = await (await remote.gateway()).list();
  expect(changes.map(({ skill_name }) => skill_name)).toEqual(["MEMORY.md", "SOUL.md"]);
  expect([memory.read(), soul.read()]).toEqual(["Uses zsh.", RULES]);
});

test.each([
  ["a missing program", () => ({ command: ["/no/such/skillgate"] })],
  ["a plugin that has lost a file", () => ({ without: "bridge.py" })],
  ["a plugin that runs isolated", () => ({ env: { HERMES_PLUGIN_HOST_PROCESS: "1" } })],
  ["a broken config", (sandbox) => writeFileSync(sandbox.config, "skills: [")],
])("%s stops only the writes that were gated, even after a restart", async (_, sabotage) => {
  const { sandbox } = siteWith({ evolution_mode: "auto" });
  const first = startHermes(sandbox);
  await first.session();
  await first.stop();
  const hermes = startHermes(sandbox, sabotage(sandbox) ?? {});

  expect(await hermes.tool("memory", ADD)).toHaveProperty("error");
  expect(await hermes.tool("write_file", { path: "SOUL.md", content: "Be calm." })).toHaveProperty("error");
  expect(await hermes.tool("memory", { target: "user", ...ADD })).toEqual({ ran: "memory" });
});

test("hermes_queue takes the records about the store's own memory file, and leaves the others", async () => {
  const { sandbox, memory } = siteWith({ hermes_queue: true });
  const payloads = {
    a: { ...ADD, target: "memory", old_text: null },
    b: {
      action: "batch",
      target: "memory",
      operations: [{ action: "replace", old_text: "tea", new_text: "Likes jazz." }],
    },
    c: { ...ADD, target: "user" },
    d: { action: "patch", target: "memory", old_text: "zsh", content: "fish" },
  };
  for (const [created_at, [id, payload]] of Object.entries(payloads).entries())
    fileAt(sandbox, `pending/memory/${id}.json`).write(JSON.stringify({ subsystem: "memory", created_at, payload }));

  const { changes } = await sandbox.json(["list"]);

  expect(changes).toMatchObject([{ skill_name: "MEMORY.md", revision: 2 }]);
  expect((await sandbox.json(["list", "--state", "refused"])).total).toBe(1);
  expect(readdirSync(join(sandbox.root, "pending/memory"))).toEqual(["c.json"]);
  await (await sandbox.gateway()).apply(changes[0].id, { revision: 2 });
  expect(memory.read()).toBe(memoryOf("Uses zsh.", "Likes jazz."));
});
