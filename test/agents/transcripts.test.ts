import { execFileSync } from "node:child_process";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import Sqlite from "better-sqlite3";
import { describe, expect, test } from "vitest";
import { hookHostNamed } from "../../src/agents/hosts/index.js";
import { Sandbox } from "../support/sandbox.js";
import { hermesSite, startHermes } from "./hermes-driver.js";
import { judged } from "./hook-calls.js";
import { loadedPlugin } from "./openclaw-driver.js";
import { hookPayload, RELEASE, RESULTS, SESSION, TRANSCRIPTS, writeTranscript } from "./transcripts.js";

const QUOTING = { quote_sessions: true };
const WORDS = { user_said: SESSION.userSaid, agent_said: SESSION.agentSaid };
const THOSE_THAT_RAN = RESULTS.slice(0, 2);

async function sessionIn(sandbox, state = "pending") {
  const { changes } = await sandbox.json(["list", "--state", state]);
  expect(changes).toHaveLength(1);
  return (await sandbox.json(["show", changes[0].id, "--quotes"])).session;
}

function agentAt(agent, session = {}, skills = {}) {
  const sandbox = new Sandbox({ skills: { ...QUOTING, ...skills } });
  const payload = hookPayload(agent, sandbox.root, join(sandbox.store, "release/SKILL.md"), session);
  const send = async (more = {}) => (await sandbox.run(["hook", agent], { input: { ...payload, ...more } })).stdout;
  const read = async (more?) => {
    expect(await send(more)).toContain("Not saved yet");
    return sessionIn(sandbox);
  };
  return { sandbox, payload, file: payload.transcript_path, send, read };
}

describe.each(Object.keys(TRANSCRIPTS))("a write from %s", (agent) => {
  test("has the person's and the agent's words, and how each command that it adds ended", async () => {
    expect(await agentAt(agent).read()).toEqual({ agent, id: "s1", project: "shop", commands: RESULTS, ...WORDS });
  });

  test("counts a blocked command as not run, and one in the background or timed out as run", async () => {
    const commands = [
      ["make build", "background"],
      ["make publish-site", 124],
      ["wrangler deploy --minify", "blocked"],
    ];
    const session = await agentAt(agent, { commands }).read();
    expect(session.commands.map(({ result }) => result)).toEqual(["ran", "ran", "not_run"]);
  });

  test.each([
    ["was compacted", TRANSCRIPTS[agent].compaction],
    ["has a torn line", ['{"type":"assistant","mess']],
    ["handed work to a subagent", TRANSCRIPTS[agent].delegation],
  ])("calls nothing not run if the session %s", async (_, between) => {
    expect(await agentAt(agent, { between }).read()).toMatchObject({ commands: THOSE_THAT_RAN, ...WORDS });
  });

  test("is judged by the end of a long transcript alone", async () => {
    const { start, command } = TRANSCRIPTS[agent];
    const filler = { type: "other", text: "x".repeat(5_000_000) };
    const between = [filler, ...start("go on").slice(-3), ...command("again", "make build", 1, "No.")];
    const { commands } = await agentAt(agent, { between }).read();
    expect(commands).toEqual([{ command: "make build", result: "failed" }]);
  });

  test.each([
    ["missing", () => {}],
    ["of an unknown format", (file) => writeFileSync(file, '{"role":"user","text":"hello"}\n')],
    ["a pipe that nobody writes to", (file) => execFileSync("mkfifo", [file])],
  ])("is held, claims nothing and invites an explanation if the transcript is %s", async (_, replace) => {
    const { sandbox, file, send } = agentAt(agent);
    rmSync(file);
    replace(file);
    expect(await send()).toMatch(/Not saved yet.*skillgate explain/);
    expect(await sessionIn(sandbox)).toEqual({ agent, id: "s1", project: "shop", commands: [] });
  });

  test("is not invited to explain itself once the session was read", async () => {
    expect(await agentAt(agent).send()).toMatch(/^(?!.*explain).*Not saved yet/);
  });
});

test("a write that Claude Code makes itself in auto mode is recorded with its session", async () => {
  const { sandbox, send } = agentAt("claude-code", {}, { evolution_mode: "auto" });
  expect(await send()).toBe("");
  sandbox.write("release/SKILL.md", RELEASE);
  await send({ hook_event_name: "PostToolUse" });
  expect(await sessionIn(sandbox, "applied")).toMatchObject({ commands: RESULTS, ...WORDS });
});

test("a subagent of Claude Code has its own words and the person's, and not its task's", async () => {
  const between = TRANSCRIPTS["claude-code"].delegation;
  const { file, read } = agentAt("claude-code", { commands: SESSION.commands.slice(0, 1), between });
  const own = { userSaid: "The task.", agentSaid: "Done as asked.", commands: SESSION.commands.slice(1) };
  writeTranscript("claude-code", file.replace(".jsonl", "/subagents/agent-a1.jsonl"), own);
  expect(await read({ agent_id: "a1" })).toMatchObject({ ...WORDS, agent_said: own.agentSaid, commands: RESULTS });
});

test("a transcript that lags behind Claude Code's call gives no 'not run', and no words of the agent", async () => {
  const session = await agentAt("claude-code").read({ tool_use_id: "later" });
  expect([session.commands, session.user_said, session.agent_said]).toEqual([
    THOSE_THAT_RAN,
    SESSION.userSaid,
    undefined,
  ]);
});

test("what started a subagent of Codex is not quoted as the person's", async () => {
  const { file, read } = agentAt("codex");
  writeFileSync(file, readFileSync(file, "utf8").replace('"source":"exec"', '"source":{"subagent":{}}'));
  expect(await read()).not.toHaveProperty("user_said");
});

test.each([
  ["held", "confirm", "release/SKILL.md", 1],
  ["permitted", "auto", "release/SKILL.md", 0],
  ["suppressed", "readonly", "release/SKILL.md", 0],
  ["unrelated", "confirm", "../shop/notes.md", 0],
])("the reader of a write that is %s (%s, %s) is called %i times", async (_, mode, path, times) => {
  const sandbox = new Sandbox({ skills: { evolution_mode: mode } });
  const host = hookHostNamed("claude-code");
  let calls = 0;
  const hook = { ...host.hook, transcript: async () => void calls++ };
  await judged(hookPayload("claude-code", sandbox.root, join(sandbox.store, path)), { ...host, hook }, sandbox.config);
  expect(calls).toBe(times);
});

test("a reader that never answers does not keep a write from being held", async () => {
  const { sandbox, payload } = agentAt("claude-code");
  const host = hookHostNamed("claude-code");
  const hook = { ...host.hook, transcript: () => new Promise(() => {}) };
  expect((await judged(payload, { ...host, hook }, sandbox.config)).result.status).toBe("pending");
});

describe("Hermes", () => {
  function storeConversation(sandbox, { parent = null, compacted = 0 } = {}) {
    const database = new Sqlite(join(sandbox.root, "state.db"));
    database.exec(`CREATE TABLE sessions (id, parent_session_id);
      CREATE TABLE messages (id INTEGER PRIMARY KEY, session_id, content, tool_calls, tool_call_id, tool_name, compacted)`);
    database.prepare("INSERT INTO sessions VALUES ('one', ?)").run(parent);
    const add = database.prepare("INSERT INTO messages VALUES (NULL, 'one', ?, ?, ?, ?, ?)");
    for (const [command, status] of [...SESSION.commands, ["wrangler deploy --minify", undefined]]) {
      const call = { id: "call_0", function: { name: "terminal", arguments: JSON.stringify({ command }) } };
      const answer = status === undefined ? '"status": "refused"' : `"output": "", "exit_code": ${status}`;
      add.run("", JSON.stringify([call]), null, null, compacted);
      add.run(`{${answer}}\n\nA hint.`, null, "call_0", "terminal", compacted);
    }
    database.close();
  }

  async function converse(settings = {}, stored = {}) {
    const sandbox = hermesSite({ ...QUOTING, ...settings.skills }, settings.rest);
    const hermes = startHermes(sandbox);
    storeConversation(sandbox, stored);
    await hermes.prompt(SESSION.userSaid);
    await hermes.prompt("[A notice of Hermes' own]");
    await hermes.reply(SESSION.agentSaid);
    return { sandbox, hermes };
  }
  const create = { action: "create", name: "release", content: RELEASE };

  test("gives a background review its own words, and the person's and the commands of the conversation", async () => {
    const { sandbox, hermes } = await converse();
    await hermes.prompt("A prompt to review the conversation.", "one");
    await hermes.reply("That is worth a skill.");
    await hermes.background(create);
    const expected = { agent: "hermes", id: "one", commands: RESULTS, ...WORDS, agent_said: "That is worth a skill." };
    expect(await sessionIn(sandbox)).toMatchObject(expected);
  });

  test("has the session behind a file tool's write", async () => {
    const { sandbox, hermes } = await converse();
    await hermes.tool("write_file", { path: join(sandbox.store, "release/SKILL.md"), content: RELEASE });
    expect(await sessionIn(sandbox)).toMatchObject({ id: "one", commands: RESULTS, ...WORDS });
  });

  test("has the session behind a memory", async () => {
    const stores = { memory: { files: ["memories/MEMORY.md"], evolution_mode: "confirm", ...QUOTING } };
    const { sandbox, hermes } = await converse({ rest: { stores } });
    await hermes.tool("memory", { action: "add", content: "Publish with `make publish-site`." });
    expect(await sessionIn(sandbox)).toMatchObject({ id: "one", commands: [RESULTS[1]], ...WORDS });
  });

  test("has the session behind what it writes itself in auto mode", async () => {
    const { sandbox, hermes } = await converse({ skills: { evolution_mode: "auto" } });
    await hermes.foreground(create);
    expect(await sessionIn(sandbox, "applied")).toMatchObject({ id: "one", commands: RESULTS, ...WORDS });
  });

  test.each([{ parent: "earlier" }, { compacted: 1 }])("calls nothing not run in a session with %o", async (stored) => {
    const { sandbox, hermes } = await converse({}, stored);
    await hermes.foreground(create);
    expect((await sessionIn(sandbox)).commands).toEqual(THOSE_THAT_RAN);
  });
});

describe("OpenClaw", () => {
  async function converse({ trigger = "user", messages = [], senderIsOwner = true } = {}) {
    const plugin = await loadedPlugin({ skills: QUOTING });
    const emit = (event, payload) => plugin.emit(event, payload, { sessionId: "s1", runId: "r1", trigger });
    const say = (message) => plugin.emit("before_message_write", { message });
    await say({ role: "user", content: SESSION.userSaid, __openclaw: { senderIsOwner } });
    await emit("before_prompt_build", { messages });
    const endings = SESSION.commands.map(([command, exitCode]) => [command, { status: "completed", exitCode }]);
    for (const [command, details] of [...endings, ["wrangler deploy --minify", { status: "blocked" }]])
      await emit("after_tool_call", { toolName: "exec", params: { command }, result: { details } });
    await say({ role: "assistant", content: [{ type: "text", text: SESSION.agentSaid }] });
    const write = async () => {
      await emit("before_tool_call", {
        toolName: "write",
        params: { path: "skills/release/SKILL.md", content: RELEASE },
      });
      return sessionIn(plugin.sandbox);
    };
    return { plugin, emit, write };
  }

  test("has the words and the commands that its plugin has heard", async () => {
    expect(await (await converse()).write()).toEqual({ agent: "openclaw", id: "s1", commands: RESULTS, ...WORDS });
  });

  test("calls nothing not run in a session that began before the plugin heard of it", async () => {
    expect((await (await converse({ messages: [{}] })).write()).commands).toEqual(THOSE_THAT_RAN);
  });

  test.each([{ trigger: "heartbeat" }, { senderIsOwner: false }])("does not quote a prompt with %o", async (run) => {
    expect(await (await converse(run)).write()).not.toHaveProperty("user_said");
  });

  test("quotes a Workshop proposal's evidence as the agent's words", async () => {
    const { plugin, emit } = await converse();
    await emit("before_tool_call", { toolName: "skill_workshop", params: { action: "create" } });
    const { record, ...rest } = plugin.proposal();
    const content = RELEASE.replace("release", "weekly");
    const proposal = { ...rest, content, record: { ...record, origin: { runId: "r1" }, evidence: "It built." } };
    plugin.stage(proposal);
    await plugin.settle("skill_proposal_changed", { action: "created", proposal: proposal.record });
    const expected = { agent: "openclaw", id: "s1", commands: RESULTS, ...WORDS, agent_said: "It built." };
    expect(await sessionIn(plugin.sandbox)).toEqual(expected);
  });
});

test("OpenCode has the agent's words and the commands that its plugin has seen end", async () => {
  const sandbox = new Sandbox({ skills: QUOTING });
  const env = { HOME: sandbox.root, XDG_CONFIG_HOME: join(sandbox.root, ".config") };
  await sandbox.run(["connect", "opencode", "--yes"], { env });
  const { Skillgate } = await import(pathToFileURL(join(env.XDG_CONFIG_HOME, "opencode/plugins/skillgate.js")).href);
  const plugin = await Skillgate({ directory: sandbox.root });
  const use = { sessionID: "s1", callID: "c1" };
  for (const [command, exit] of SESSION.commands)
    await plugin["tool.execute.after"]({ ...use, tool: "bash", args: { command } }, { metadata: { exit } });
  const emit = (type, properties) => plugin.event({ event: { type: `message.part.${type}`, properties } });
  for (const [type, text] of Object.entries({ text: SESSION.agentSaid, reasoning: "Let me think." })) {
    await emit("updated", { part: { ...use, id: type, type } });
    for (const delta of text.split(/(?= )/)) await emit("delta", { ...use, partID: type, delta });
  }
  const args = { filePath: join(sandbox.store, "release/SKILL.md"), content: RELEASE };
  await expect(plugin["tool.execute.before"]({ ...use, tool: "write" }, { args })).rejects.toThrow("Not saved yet");
  const expected = { agent: "opencode", id: "s1", commands: THOSE_THAT_RAN, agent_said: SESSION.agentSaid };
  expect(await sessionIn(sandbox)).toEqual(expected);
});

test("a transcript of Claude Code's that has lost its start calls nothing not run", async () => {
  const { file, read } = agentAt("claude-code");
  writeFileSync(file, `{"type":"system","uuid":"b","parentUuid":"a"}\n${readFileSync(file, "utf8")}`);
  expect((await read()).commands).toEqual(THOSE_THAT_RAN);
});
