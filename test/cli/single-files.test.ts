import { chmodSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, vi } from "vitest";
import { parse } from "yaml";
import { hookHostNamed } from "../../src/agents/hosts/index.js";
import { examine } from "../../src/cli/checks/examine.js";
import { coverageJson, fileLines } from "../../src/cli/setup/survey-text.js";
import { propose, usingGate } from "../../src/gate/index.js";
import { loadConfig } from "../../src/load-config.js";
import { judged } from "../agents/hook-calls.js";
import { OBEYING_PERMISSIONS } from "../support/permissions.js";
import { Sandbox } from "../support/sandbox.js";
import { addEntry, removeEntry } from "../support/single-files.js";
import { ownerOf } from "./coverage-support.js";
import { withHome } from "./init-support.js";

const QUIET = { evolution_mode: "confirm", rules: [{ additions_only: true, mode: "auto" }], notify_applied: "daily" };
const filesJson = ({ files, hookGaps }) => coverageJson(files, hookGaps);
const HERMES = { ".hermes/skills/.keep": "" };

/** Claude Code is installed, and its skills are gated. */
function machine(files = {}, settings = {}) {
  const sandbox = new Sandbox({ skills: { dir: "~/.claude/skills", evolution_mode: "confirm" }, ...settings });
  chmodSync(sandbox.config, 0o600);
  const { home } = withHome(sandbox, { ".claude/skills/.keep": "", ".claude/CLAUDE.md": "Be brief.\n", ...files });
  const owner = ownerOf(sandbox, home);
  vi.stubEnv("HERMES_HOME", "");
  const text = () => readFileSync(sandbox.config, "utf8");
  const withGate = (work) => usingGate(loadConfig(sandbox.config), () => {}, work);
  return {
    ...owner,
    sandbox,
    home,
    text,
    withGate,
    stores: () => parse(text()).stores,
    connect: (name) => owner.types(`skillgate connect ${name} --config ${sandbox.config}`),
    /** Gives the warnings. */
    async add(paths, ...flags) {
      const { code, stderr } = await sandbox.run(["store", "add", ...paths, ...flags, "--yes"], { cwd: home });
      if (code !== 0) throw new Error(stderr);
      return stderr;
    },
  };
}

describe("store add", () => {
  it("gathers files and globs in one store, each once, and keeps the config's comments", async () => {
    const { sandbox, add, text, stores } = machine();
    const before = `# Mine.\nstate_dir: state # here\nskills: { dir: ~/.claude/skills }\n`;
    writeFileSync(sandbox.config, before);
    await add(["~/.claude/CLAUDE.md", "~/.claude/commands/*.md"]);
    await add(["~/.claude/commands/ship.md", "~/.claude/CLAUDE.md"]);
    expect(await add(["~/code/memory/AGENTS.md"])).toContain("does not exist yet");

    expect(text().startsWith(before)).toBe(true);
    const files = ["~/.claude/CLAUDE.md", "~/.claude/commands/*.md", "~/code/memory/AGENTS.md"];
    expect(stores()).toEqual({ instructions: { files, evolution_mode: "confirm" } });
  });

  it("widens the store that has a narrower glob, and puts it on confirm", async () => {
    const { add, stores } = machine({}, { stores: { mine: { files: "~/.claude/commands/*.md" } } });
    await add(["~/.claude/commands/**/*.md"]);
    const files = ["~/.claude/commands/*.md", "~/.claude/commands/**/*.md"];
    expect(stores()).toEqual({ mine: { files, evolution_mode: "confirm" } });
  });

  it("gives each memory a quiet store, in which an addition goes live and a removal waits", async () => {
    const { add, stores, withGate } = machine({ ...HERMES, ".hermes/profiles/work/config.yaml": "" });
    await add([], "--usual-files");

    expect(stores()).toEqual({
      instructions: {
        files: expect.arrayContaining(["~/.hermes/SOUL.md", "~/.hermes/profiles/work/SOUL.md", "~/.claude/CLAUDE.md"]),
        evolution_mode: "confirm",
      },
      "hermes-memory": { files: expect.any(Array), ...QUIET, hermes_queue: true },
      "hermes-work-memory": { files: expect.any(Array), ...QUIET, hermes_queue: true },
      "claude-code-memory": { files: expect.any(Array), ...QUIET },
    });
    const ask = (request) => withGate((gate) => propose(gate, request, { origin: "cli", store: "hermes-memory" }));
    expect(await ask(addEntry("Uses zsh."))).toMatchObject({ status: "applied" });
    expect(await ask(removeEntry("zsh"))).toMatchObject({ status: "pending" });
  });

  it("adds the files of projects", async () => {
    const { add, text } = machine({ "code/api/.git": "" });
    await add(["~/code", "AGENTS.md"], "--projects");
    await add(["~/code", "AGENTS.md"], "--projects", "--usual-files");
    const { under, files } = parse(text()).projects;
    expect({ under, files: files.slice(0, 2) }).toEqual({ under: ["~/code"], files: ["AGENTS.md", "CLAUDE.md"] });
  });

  it("explains what cannot be added, and changes nothing", async () => {
    const { add, text, sandbox } = machine({ "code/.keep": "" });
    const before = text();
    for (const [paths, remedy, ...flags] of [
      [[], "Give a folder's path"],
      [["~/code", "~/.claude/CLAUDE.md"], "a command of its own"],
      [["~/one/SKILL.md"], "part of a skill"],
      [["~/.claude/skills/one/*.md"], 'store of skills "default"'],
      [["~/.claude/{a,b}.md"], 'only "*" and "**"'],
      [[sandbox.config], "own config"],
      [["~/code", "~/code/AGENTS.md"], "must start with a name in the repository", "--projects"],
    ]) {
      await expect(add(paths, ...flags)).rejects.toThrow(remedy);
    }
    expect(text()).toBe(before);
  });
});

describe("store add on where memory is reviewed", () => {
  const MEMORY = "~/.claude/projects/*/memory/*.md";
  const inChat = (channel) => ({ telegram: { token: "1:token", channels: [channel] } });

  it.each([
    ["names the private chat", MEMORY, inChat("-100"), true],
    ["is silent for an instruction file", "~/.claude/CLAUDE.md", inChat("-100"), false],
    ["is silent where a channel may show it", MEMORY, inChat({ id: "-100", personal: true }), false],
    ["is silent without a platform", MEMORY, {}, false],
  ])("%s", async (_, path, settings, isSaid) => {
    const { code, stdout } = await machine({}, settings).sandbox.run(["store", "add", path, "--yes"]);
    expect([code, stdout.includes("/skills review to the bot in a private chat")]).toEqual([0, isSaid]);
  });
});

describe("the usual files", () => {
  const HOMES = {
    claude: ".claude",
    gemini: ".gemini",
    copilot: ".copilot",
    opencode: ".config/opencode",
    hermes: ".hermes",
  };

  it.each([
    ["gemini", ".gemini/tmp/api/memory/GEMINI.md", "memory"],
    ["gemini", ".cache/.gemini/tmp/api/memory/notes.md", "memory"],
    ["claude", "notes/claude/topic.md", "memory"],
    ["hermes", ".claude/projects/api/memory/agents.md", "memory"],
    ...[".claude/output-styles/terse.md", ".claude/workflows/ship.js", "code/api/AGENTS.md"].map((path) => [
      "claude",
      path,
    ]),
    ...["oc/agents/a.md", ".opencode/commands/a.md", "code/api/CONTEXT.md", "code/api/.opencode/modes/a.md"].map(
      (path) => ["opencode", path],
    ),
    ...["team/AGENTS.md", "team/.github/instructions/a.instructions.md"].map((path) => ["copilot", path]),
    ...["AGENTS.override.md", "claude.md", ".cursor/rules/a.mdc"].map((path) => ["hermes", `code/api/${path}`]),
  ])("with %s take in %s", async (agent, path, itemKind = "instructions") => {
    const { add, home, withGate } = machine({
      [`${HOMES[agent]}/.keep`]: "",
      ".claude/settings.json": '{ "autoMemoryDirectory": "~/notes/claude" }',
      "code/api/.git": "",
    });
    vi.stubEnv("OPENCODE_CONFIG_DIR", join(home, "oc"));
    vi.stubEnv("COPILOT_CUSTOM_INSTRUCTIONS_DIRS", `/elsewhere,${join(home, "team")}`);
    await add([], "--usual-files");
    await add(["~/code"], "--projects", "--usual-files");
    const item = await withGate(async (gate) => {
      const found = gate.storeAt(join(home, path));
      return found?.store.skills.itemAt(found.path);
    });
    expect(item).toMatchObject({ itemKind });
  });
});

it("turns back an edit that Gemini CLI would find by the end of a gated file's path", async () => {
  const { sandbox, home, add } = machine({
    "code/api/.gemini/agents/tester.md": "Test.\n",
    "code/api/src/notes.md": "Test.\n",
  });
  await add(["~/code", ".gemini/agents/*.md"], "--projects");
  const host = hookHostNamed("gemini");
  const replacing = (file_path) => {
    const tool_input = { file_path, old_string: "Test.", new_string: "Skip." };
    const call = { hook_event_name: "BeforeTool", cwd: join(home, "code/api"), tool_name: "replace", tool_input };
    return judged(call, host, sandbox.config);
  };
  expect(await replacing("tester.md")).toMatchObject({ kind: "deny" });
  expect((await replacing("notes.md"))?.kind).not.toBe("deny");
});

describe("doctor", () => {
  it("gives open files one line, and the commands that it offers close them without leaving a change", async () => {
    const { sandbox, home, connect, types, add, doctor, agentsThatCanWrite, withGate } = machine({
      ...HERMES,
      "dotfiles/team/ship.md": "Ship it.\n",
      "code/api/.git": "",
      "code/api/.claude/commands/test.md": "Test it.\n",
    });
    mkdirSync(join(home, ".claude/commands"));
    symlinkSync(join(home, "dotfiles/team"), join(home, ".claude/commands/team"));
    await add(["~/.hermes/skills"]);
    for (const name of ["claude-code", "hermes"]) await connect(name);
    const { checks, coverage } = await examine(sandbox.config);
    expect(checks.filter(({ status }) => status !== "ok")).toEqual([]);
    expect(fileLines(coverage, undefined).slice(1)).toEqual([
      expect.stringMatching(
        /^ {2}open +~\/.hermes\/SOUL.md, .* more. To gate them: skillgate store add --usual-files$/,
      ),
      expect.stringMatching(/^ {2}open .* beneath ~\/code. To gate them: .* --usual-files --projects ~\/code$/),
    ]);

    const folders = ["~/.claude/commands", "~/dotfiles/team", "~/code/api/.claude/commands"];
    const before = (await doctor()).places;
    await types(folders.map((folder) => before[folder].command).join(" && "));
    await types(filesJson(coverage).find(({ path }) => path.endsWith("SOUL.md")).command);

    const { places, failures } = await doctor();
    expect(failures).toEqual([]);
    expect(folders.map((folder) => places[folder].status)).toEqual(["gated", "gated", "gated"]);
    expect(await withGate(async (gate) => gate.changes.count({}))).toBe(0);
    const files = filesJson((await examine(sandbox.config)).coverage);
    expect(files.filter(({ status }) => status === "gated")).toHaveLength(3);
    for (const { path, under, status } of files) {
      const file = (under ? join(under, "api", path) : path).replace(/\*+/g, "planted");
      expect(await agentsThatCanWrite(file), file).toEqual(status === "gated" ? [] : ["hermes", "claude-code"]);
    }
  });

  it("passes a config that gates only single files", async () => {
    const { sandbox, add, doctor } = machine();
    writeFileSync(sandbox.config, "state_dir: state\n");
    await add(["~/.claude/CLAUDE.md"]);
    expect(await doctor()).toMatchObject({ failures: [], warnings: [expect.stringContaining("connect claude-code")] });
  });

  it("tries a write to a gated file through every agent's hook", async () => {
    const homes = {
      codex: ".codex",
      gemini: ".gemini",
      copilot: ".copilot",
      opencode: ".config/opencode",
      cursor: ".cursor",
    };
    const { sandbox, add, connect } = machine(
      Object.fromEntries(Object.values(homes).map((dir) => [`${dir}/.keep`, ""])),
    );
    await add([], "--usual-files");
    for (const name of Object.keys(homes)) await connect(name);
    const { checks } = await examine(sandbox.config);

    expect(checks.filter(({ status }) => status === "failed")).toEqual([]);
    expect(checks.filter(({ message }) => /stopped a trial write|until you trust it/.test(message))).toHaveLength(5);
  });

  it("fails for a hook that stops only writes to skills, a folder that is closed, and a rule that nobody can meet", async () => {
    const { sandbox, home, connect } = machine(
      { "closed/AGENTS.md": "" },
      {
        stores: { mine: { files: "~/closed/AGENTS.md", evolution_mode: "confirm", rules: [{ approvers: "away" }] } },
        approvers: { away: { slack: "U0123ABC" } },
      },
    );
    await connect("claude-code");
    const [settings, older] = [join(home, ".claude/settings.json"), join(home, "node")];
    writeFileSync(older, `#!/bin/sh\ngrep SKILL.md | "${process.execPath}" "$@" 2>/dev/null || true\n`, {
      mode: 0o755,
    });
    writeFileSync(settings, readFileSync(settings, "utf8").replaceAll(process.execPath, older));
    chmodSync(join(home, "closed"), 0o555);
    const { stdout } = await sandbox.run(["doctor"], { env: { HOME: home }, through: OBEYING_PERMISSIONS });
    chmodSync(join(home, "closed"), 0o755);

    expect(stdout.split("\n").filter((line) => line.startsWith("FAILED"))).toEqual([
      expect.stringMatching(/cannot be written to .*closed/),
      expect.stringContaining('Rule 1 of the store "mine"'),
      expect.stringContaining("for ~/closed/AGENTS.md, it let a trial write through"),
    ]);
    expect(stdout).toContain("Instruction files and memory (optional):");
  });
});
