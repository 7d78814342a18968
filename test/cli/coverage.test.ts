import { cpSync, mkdirSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it, vi } from "vitest";
import { LivedIn, REPOSITORIES } from "../support/lived-in.js";
import { Sandbox, skillText } from "../support/sandbox.js";
import { ownerOf } from "./coverage-support.js";
import { withHome } from "./init-support.js";

const CONFIRM = { dir: "~/.claude/skills", evolution_mode: "confirm" };
const SKILL = skillText("notes");

/** Claude Code is installed, and its folder is the default store. `links` map a path in the home to its target there. */
function machine({ files = {}, links = {}, skills = {}, settings = {} } = {}) {
  const sandbox = new Sandbox({ skills: { ...CONFIRM, ...skills }, ...settings });
  const { home } = withHome(sandbox, { ".claude/skills/own/SKILL.md": skillText("own"), ...files });
  for (const [path, target] of Object.entries(links)) {
    mkdirSync(dirname(join(home, path)), { recursive: true });
    symlinkSync(join(home, target), join(home, path));
  }
  const owner = ownerOf(sandbox, home);
  return {
    sandbox,
    home,
    ...owner,
    connect: () => owner.types(`skillgate connect claude-code --config ${sandbox.config}`),
  };
}

const statuses = (places) => Object.fromEntries(Object.entries(places).map(([path, { status }]) => [path, status]));

describe("in a lived-in home", () => {
  it("init and doctor name all that stays open, and every agent's write to a gated place is held", async () => {
    const sandbox = new LivedIn();
    sandbox.addVirtualEnvironment(1);
    rmSync(sandbox.config);
    const owner = ownerOf(sandbox, sandbox.home);
    const init = await sandbox.run(["init", "--connect"]);
    expect(init).toMatchObject({ code: 0, stderr: "" });
    expect(init.stdout).toMatch(/not gated:\n +open +~\/.claude\/commands.*open +~\/.claude\/plugins.*store add/s);
    owner.trustsHookInCodex();

    const { success, coverage, checks } = await sandbox.json(["doctor"]);
    const having = (wanted) => coverage.filter(({ status }) => status === wanted).map(({ path }) => path);
    const repositories = [...REPOSITORIES, "api-hotfix"].map((name) => `code/${name}/.claude`);
    const gated = [".hermes", ".claude", ".agents", ".codex", "dotfiles", ...repositories];
    expect(success).toBe(true);
    expect(having("gated").sort()).toEqual(gated.map((folder) => sandbox.at(folder, "skills")).sort());
    expect(having("open")).toEqual([sandbox.at(".claude/commands"), sandbox.at(".claude/plugins")]);
    expect(coverage).toContainEqual({
      path: sandbox.at("dotfiles/skills"),
      agents: ["claude-code", "codex"],
      status: "gated",
    });
    expect(checks.filter(({ status }) => status !== "ok")).toEqual([
      { check: "store", status: "warning", message: expect.stringMatching(/lower-case\/skill\.md.*Run: mv/) },
    ]);

    for (const { path, status } of coverage) {
      const unstopped = await owner.agentsThatCanWrite(join(path, "planted/SKILL.md"));
      expect(unstopped, path).toEqual(status === "gated" ? [] : ["hermes", "claude-code", "codex"]);
    }
    expect(await owner.agentsThatCanWrite(sandbox.at(".claude/skills/review/SKILL.md"))).toEqual([]);
  });

  it("doctor says as little of 400 repositories as of ten", async () => {
    const sandbox = new LivedIn();
    const { doctor } = ownerOf(sandbox, sandbox.home);
    const few = await doctor();
    for (let number = 11; number < 400; number++) {
      cpSync(sandbox.at("code/web/.claude"), sandbox.at(`code/z${number}/.claude`), { recursive: true });
      sandbox.put(`code/z${number}/.git`, "");
    }
    const { stdout } = await sandbox.run(["doctor"]);

    expect(few.lines.join("\n")).toContain("11 skills folders beneath ~/code, in api, api-hotfix, billing and 8 more");
    expect(stdout).toMatch(
      /open +400 skills folders beneath ~\/code, .* and 397 more.*\n +Run: skillgate store add --projects ~\/code/,
    );
    expect(stdout.split("\n\n")[1].split("\n")).toHaveLength(few.lines.length);
    expect(stdout).toMatch(/407 places are not gated\.\n$/);
  });
});

describe("the command that doctor offers closes", () => {
  const repository = (path) => ({ [`${path}/.git`]: "", [`${path}/.claude/skills/notes/SKILL.md`]: SKILL });
  const hermes = (config) => ({ ".hermes/config.yaml": config, ".hermes/skills/.keep": "" });
  const openCode = (config) => ({ ".config/opencode/opencode.jsonc": config });
  const sideBySide = Object.assign({}, ...[..."abcdef"].map(repository));

  it.each([
    ["a store whose agent is not connected", "~/.claude/skills", "watched", {}],
    ["a store on auto", "~/.claude/skills", "open", { skills: { evolution_mode: "auto" } }],
    [
      "a store that another agent can write to",
      "~/.claude/skills",
      "watched",
      { files: { ".gemini/settings.json": "{}" } },
    ],
    ["a folder that does not exist yet", "~/.agents/skills", "open", { files: { ".gemini/settings.json": "{}" } }],
    ["the plugins", "~/.claude/plugins", "open", { files: { ".claude/plugins/cache/a/skills/notes/SKILL.md": SKILL } }],
    ["a repository", "~/my code/api/.claude/skills", "open", { files: repository("my code/api") }],
    ["one of many repositories in the home itself", "~/f/.claude/skills", "open", { files: sideBySide }],
    [
      "projects on auto",
      "~/code/api/.claude/skills",
      "open",
      { files: repository("code/api"), settings: { projects: { under: "~/code" } } },
    ],
    [
      "a repository's folder that is a link within it",
      "~/code/api/.claude/skills",
      "open",
      {
        files: { "code/api/.git": "", "code/api/ai/notes/SKILL.md": SKILL },
        links: { "code/api/.claude/skills": "code/api/ai" },
      },
    ],
    [
      "a folder that repositories share",
      "~/team",
      "open",
      { files: { "code/api/.git": "", "team/notes/SKILL.md": SKILL }, links: { "code/api/.claude/skills": "team" } },
    ],
    ["OpenCode's folder in the singular", "~/.config/opencode/skill", "open", { files: openCode("{}") }],
    [
      "OpenCode's folder in the home",
      "~/.opencode/skills",
      "open",
      { files: { ...openCode("{ broken"), ".opencode/skills/notes/SKILL.md": SKILL } },
    ],
    [
      "OpenCode's folder in a repository",
      "~/code/api/.opencode/skill",
      "open",
      { files: { ...openCode("{}"), "code/api/.git": "", "code/api/.opencode/skill/notes/SKILL.md": SKILL } },
    ],
    [
      "OpenCode's skills.paths",
      "~/team",
      "open",
      { files: openCode('// Mine\n{ "skills": { "paths": ["~/team",] } }') },
    ],
    [
      "Copilot's skillDirectories",
      "~/team",
      "open",
      { files: { ".copilot/settings.json": '{ "skillDirectories": ["~/team"] }' } },
    ],
    ...[".codex/plugins/cache", ".codex/memories/skills", ".cursor/plugins"].map((folder) => [
      `the folder ${folder}, which its agent fills`,
      `~/${folder}`,
      "open",
      { files: { [`${folder}/notes/SKILL.md`]: SKILL }, trusts: folder.startsWith(".codex") },
    ]),
    [
      "Codex's own folder in a repository",
      "~/code/api/.codex/skills",
      "open",
      { files: { ".codex/.keep": "", "code/api/.git": "", "code/api/.codex/skills/a/SKILL.md": SKILL }, trusts: true },
    ],
    ["Hermes' create_dir", "~/made", "open", { files: hermes("skills:\n  create_dir: ~/made\n") }],
    ["Hermes' external_dirs", "~/shared", "open", { files: hermes("skills:\n  external_dirs: [../shared]\n") }],
    [
      "a repository that Hermes trusts, in a folder that is not searched",
      "~/.work/api/.hermes/skills",
      "open",
      {
        files: {
          ...hermes("skills:\n  trusted_project_dirs: [~/.work/api]\n"),
          ".work/api/.git": "",
          ".work/api/.hermes/skills/notes/SKILL.md": SKILL,
        },
      },
    ],
    [
      "a profile of Hermes",
      "~/.hermes/profiles/work/skills",
      "open",
      { files: { ...hermes(""), ".hermes/profiles/work/config.yaml": "" } },
    ],
  ])("%s", async (_, path, status, layout) => {
    const { doctor, types, agentsThatCanWrite, trustsHookInCodex } = machine(layout);
    if (layout.trusts) trustsHookInCodex();
    const before = (await doctor()).places[path];
    expect(before.status).toBe(status);
    await types(before.command);

    const { places, failures } = await doctor();
    expect({ status: places[path].status, failures }).toEqual({ status: "gated", failures: [] });
    expect(await agentsThatCanWrite(join(realpathSync(before.path), "planted/SKILL.md"))).toEqual([]);
  });

  it("a folder of an agent that is not installed, on a machine without a config", async () => {
    const sandbox = new Sandbox();
    rmSync(sandbox.config);
    const { doctor, types } = ownerOf(sandbox, withHome(sandbox, { ".config/opencode/opencode.json": "{}" }).home);
    await types((await doctor()).places["~/.claude/skills"].command);

    expect((await doctor()).places["~/.claude/skills"]).toMatchObject({
      status: "gated",
      agents: ["claude-code", "opencode"],
    });
  });
});

it.each([
  ["GEMINI_CLI_HOME", "moved/.gemini", "~/moved/.agents/skills"],
  ["OPENCODE_CONFIG_DIR", ".config/opencode", "~/moved/skills"],
  ["COPILOT_SKILLS_DIRS", ".copilot", "~/moved"],
])("doctor lists the folder that %s adds", async (variable, agentsHome, path) => {
  const { doctor, home } = machine({ files: { [`${agentsHome}/.keep`]: "" } });
  vi.stubEnv(variable, join(home, "moved"));
  expect((await doctor()).places[path]?.status).toBe("open");
});

describe("a link out of a gated store", () => {
  it.each([
    ["a skill", ".claude/skills/notes", "dotfiles/skills/writing/notes", "~/dotfiles/skills"],
    ["a skill among others", ".claude/skills/notes", "ai/notes", "~/ai"],
    ["a category", ".claude/skills/writing", "ai", "~/ai"],
    ["one file of a skill", ".claude/skills/notes/SKILL.md", "ai/notes/SKILL.md", "~/ai"],
  ])("to %s fails doctor until its remedy is run", async (_, link, target, folder) => {
    const files = { "dotfiles/skills/writing/notes/SKILL.md": SKILL, "ai/notes/SKILL.md": SKILL, "ai/README.md": "" };
    const { doctor, types } = machine({ files, links: { [link]: target } });
    const { failures } = await doctor();
    expect(failures).toEqual([expect.stringContaining(`~/${link} leads out of a gated store to ${folder},`)]);
    await types(failures[0].split("Run: ")[1]);

    expect((await doctor()).failures).toEqual([]);
  });

  it("fails doctor when it is a gated project's whole skills folder", async () => {
    const { doctor } = machine({
      files: { "code/api/.git": "", "team/notes/SKILL.md": SKILL },
      links: { "code/api/.claude/skills": "team" },
      settings: { projects: { under: "~/code", evolution_mode: "confirm" } },
    });

    expect((await doctor()).failures).toEqual([
      expect.stringMatching(/api\/.claude\/skills leads .*store add ~\/team/),
    ]);
  });

  it("is followed on from its target, and not in circles", async () => {
    const { doctor } = machine({
      files: { "a/skills/notes/SKILL.md": SKILL, "b/guide.md": "", "b/zshrc": "" },
      links: {
        ".claude/skills/notes": "a/skills/notes",
        "a/skills/notes/guide.md": "b/guide.md",
        "a/skills/notes/back": ".claude/skills",
        ".claude/skills/loop": ".claude/skills/loop",
      },
    });

    expect(statuses((await doctor()).places)).toMatchObject({ "~/a/skills": "open", "~/b/guide.md": "open" });
  });

  it("gets no command that would make a store of other things, and only a live one fails", async () => {
    const { doctor, connect } = machine({
      files: { "code/notes/SKILL.md": SKILL, "code/notes/.git": "" },
      links: { ".claude/skills/notes": "code/notes", ".claude/skills/gone": "removed/gone" },
    });
    await connect();
    const { places, failures } = await doctor();

    expect(failures).toEqual([expect.stringMatching(/to ~\/code\/notes, .*Move it/)]);
    for (const path of ["~/code/notes", "~/removed/gone"]) {
      expect(places[path]).toMatchObject({ status: "open", command: undefined });
    }
  });

  it("is named by an init that was given the store alone", async () => {
    const sandbox = new LivedIn();
    const { stdout } = await sandbox.run(["init", "--force", "--dir", sandbox.store]);

    expect(stdout).toMatch(/open +~\/dotfiles\/skills, through .*\n +Run: skillgate store add ~\/dotfiles\/skills/);
  });
});

describe("a store is not called gated", () => {
  it("while a rule lets all of an agent's changes through, though it is with a narrower one", async () => {
    const { sandbox, doctor, connect } = machine();
    await connect();
    const statusWith = async (rule) => {
      sandbox.configure({ skills: { ...CONFIRM, rules: [{ ...rule, mode: "auto" }] } });
      return (await doctor()).lines.find((line) => line.includes("~/.claude/skills"));
    };

    expect(await statusWith({ origin: "claude-code" })).toMatch(/^ +watched/);
    expect(await statusWith({ skill: "draft-*" })).toMatch(/^ +gated .*except for what its rules let through/);
  });

  it("while a rule lets through every origin that Hermes has", async () => {
    const rules = [{ origin: ["assistant_tool", "background_review"], mode: "auto" }];
    const { doctor } = machine({ files: { ".hermes/skills/.keep": "" }, skills: { rules } });
    expect((await doctor()).lines.join("\n")).toContain("lets all of an agent's changes through");
  });

  const OFF = '{ "disableAllHooks": true }';
  it.each([
    ["Codex", ".codex/config.toml", "[features]\nhooks = false\n"],
    ["Codex", "code/api/.codex/config.toml", "features.hooks = false\n"],
    ["Claude Code", "code/api/.claude/settings.local.json", OFF],
    ["Copilot CLI", "code/api/.github/copilot/settings.json", OFF],
    ["Copilot CLI", "code/api/.claude/settings.json", OFF],
  ])("while the hooks of %s are switched off in %s", async (agent, file, text) => {
    const { doctor, types, trustsHookInCodex, home } = machine({
      files: { ".codex/.keep": "", ".copilot/.keep": "", "code/api/.git": "" },
    });
    await types((await doctor()).places["~/.claude/skills"].command);
    trustsHookInCodex();
    expect((await doctor()).places["~/.claude/skills"].status).toBe("gated");

    mkdirSync(dirname(join(home, file)), { recursive: true });
    writeFileSync(join(home, file), text);
    const { places, failures } = await doctor();
    expect(places["~/.claude/skills"]).toMatchObject({ status: "watched", command: undefined });
    expect(failures).toContainEqual(expect.stringMatching(`${agent} runs no hook .*${file}`));
  });

  it("while Codex has not been told to trust the hook", async () => {
    const { doctor, types, trustsHookInCodex } = machine({
      files: { ".codex/config.toml": "" },
      skills: { drift: "off" },
    });
    await types((await doctor()).places["~/.claude/skills"].command);
    expect((await doctor()).places["~/.claude/skills"]).toMatchObject({ status: "open", command: undefined });

    trustsHookInCodex();
    expect((await doctor()).places["~/.claude/skills"].status).toBe("gated");
  });
});

it("the command that doctor gives for a lower-case skill.md makes it a skill", async () => {
  const { doctor, types, sandbox } = machine({ files: { ".claude/skills/my notes/skill.md": SKILL } });
  const advice = async () => (await doctor()).warnings.filter((message) => message.includes("skill.md"));
  await types((await advice())[0].split("Run: ")[1]);

  expect(await advice()).toEqual([]);
  expect((await sandbox.gate()).stores[0].skills.index.all()).toContain("my notes");
});
