import { existsSync, mkdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { hermesCall } from "../../src/agents/hosts/hermes/calls.js";
import { apply, controlSkill, discard, listChanges, propose, startUpkeep } from "../../src/gate/index.js";
import { afterwards, answerInProcess, applyOnly, callsAt, denialOf } from "../agents/hook-calls.js";
import { messagesWith, startChat } from "../chat/in-process.js";
import { fastClock } from "../support/drift.js";
import { git } from "../support/git.js";
import { LivedIn, REPOSITORIES } from "../support/lived-in.js";
import { create, DEPLOY, eventually, REPLICAS, skillText } from "../support/sandbox.js";

const PROJECTS = { under: ["~/code"], evolution_mode: "confirm" };
const OWNER = { by: { name: "owner", via: "cli" } };
const API = "code/api/.claude/skills";

const write = (home, path, content) => callsAt(home).call("Write", { file_path: home.at(path), content });
const proposeIn = (gate, store, request = REPLICAS, origin = "claude-code") =>
  propose(gate, request, { origin, store });
const projectStores = (gate) => gate.stores.filter(({ project }) => project).map(({ name }) => name);

test.each([
  ["a repository", "code/web", ".claude/skills"],
  ["a worktree", "code/api-hotfix", ".claude/skills"],
  ["a skills folder that does not exist yet", "code/web", ".agents/skills"],
])("a write to %s is held, and leaves git's status clean until it is applied", async (_, repository, skillsDir) => {
  const home = new LivedIn({ projects: PROJECTS });
  const path = `${repository}/${skillsDir}/notes/SKILL.md`;

  expect(await denialOf(home, "claude-code", write(home, path, skillText("notes")))).toContain("waiting");
  expect(git(home.at(repository), "status", "--porcelain", "--ignored")).toBe("");

  expect(await applyOnly(home)).toMatchObject({ store: `${repository}/${skillsDir}` });
  expect(git(home.at(repository), "status", "--porcelain", "--ignored", "-uall")).toBe(
    `?? ${skillsDir}/notes/SKILL.md`,
  );
});

test("other files of a repository, and repositories elsewhere, are left alone", async () => {
  const home = new LivedIn({ projects: PROJECTS });
  for (const path of ["code/api/skills/notes/SKILL.md", "code-old/api/.claude/skills/notes/SKILL.md"]) {
    expect(await denialOf(home, "claude-code", write(home, path, skillText("notes")))).toBeUndefined();
  }
});

test("Hermes' file tools are held at a repository that nobody has seen yet", async () => {
  const home = new LivedIn({ projects: PROJECTS });
  const args = { path: home.at(API, "deploy/SKILL.md"), content: DEPLOY.replace("slow", "dear") };

  const { answer } = await answerInProcess("hermes", hermesCall({ home: home.root }, "write_file", args), home.config);

  expect(answer).toMatchObject({ status: "pending" });
  expect(await applyOnly(home)).toMatchObject({ store: API, skill_name: "deploy" });
});

test("in auto mode the host's own write is recorded for its repository", async () => {
  const home = new LivedIn({ projects: { under: "~/code" } });
  const call = write(home, `${API}/notes/SKILL.md`, skillText("notes"));
  expect(await denialOf(home, "claude-code", call)).toBeUndefined();
  home.put(`${API}/notes/SKILL.md`, skillText("notes"));
  await denialOf(home, "claude-code", afterwards(call));

  const { changes } = await (await home.gateway()).list({ state: "applied" });
  expect(changes).toMatchObject([{ store: API, skill_name: "notes" }]);
});

test("skills of one name in two repositories are two skills, and lists say which is which", async () => {
  const home = new LivedIn({ projects: PROJECTS });
  const gate = await home.gate();
  const inApi = await proposeIn(gate, API);
  const inWeb = await proposeIn(gate, "~/code/web/.claude/skills");

  const { stdout } = await home.run(["list"]);
  expect(stdout).toContain(`${inApi.id}  [patch] deploy in code/api —`);
  expect(stdout).toContain(`${inWeb.id}  [patch] deploy in code/web —`);
  await apply(gate, inWeb.id, OWNER);
  expect(readFileSync(home.at(API, "deploy/SKILL.md"), "utf8")).toBe(DEPLOY);
  expect(gate.changes.byId(inApi.id).state).toBe("pending");
});

test("an agent is briefed on the repository that it works in, and on its own skills", async () => {
  const home = new LivedIn({ projects: PROJECTS });
  const gate = await home.gate();
  const inApi = await proposeIn(gate, API);
  const own = await proposeIn(gate, "default", create("notes"));
  await proposeIn(gate, "code/web/.claude/skills");
  git(home.at("code/api"), "worktree", "add", "-q", ".claude/worktrees/spike");
  await proposeIn(gate, "code/api/.claude/worktrees/spike/.claude/skills");
  mkdirSync(home.at("code/api/src"));

  const input = { hook_event_name: "SessionStart", cwd: home.at("code/api/src") };
  const { hookSpecificOutput } = JSON.parse((await home.run(["hook", "claude-code"], { input })).stdout);
  expect(hookSpecificOutput.additionalContext.split("\n").filter((line) => line.startsWith("- "))).toEqual([
    `- ${inApi.id} [patch] deploy in code/api: pending`,
    `- ${own.id} [create] notes: pending`,
  ]);
});

test("the search finds repositories and worktrees, and stays out of what is inside them", async () => {
  const home = new LivedIn({ projects: PROJECTS });
  git(home.at("code/web"), "worktree", "add", "-q", ".claude/worktrees/spike");
  home.put("code/clients/acme/.agents/skills/notes/SKILL.md", skillText("notes"));
  home.put("code/web/vendor/library/.claude/skills/notes/SKILL.md", skillText("notes"));
  home.link("code/loop", ".");
  await (await home.gate()).findProjects();

  const repositories = [...REPOSITORIES, "api-hotfix", "web/.claude/worktrees/spike"];
  expect(projectStores(await home.gate()).sort()).toEqual(
    [...repositories.map((name) => `code/${name}/.claude/skills`), "code/clients/acme/.agents/skills"].sort(),
  );
});

test("a skills folder that is a link is one store with its target", async () => {
  const home = new LivedIn({ projects: PROJECTS });
  const gate = await home.gate();
  await gate.findProjects();
  for (const [repository, target] of [
    ["api", ".agents/skills"],
    ["web", "skills"],
  ]) {
    mkdirSync(home.at("code", repository, ".agents"));
    renameSync(home.at("code", repository, ".claude/skills"), home.at("code", repository, target));
    home.link(`code/${repository}/.claude/skills`, `../${target}`);
  }
  await gate.findProjects();

  expect(gate.store(API).name).toBe("code/api/.agents/skills");
  expect(projectStores(gate)).not.toContain(API);
  expect(gate.storeAt(home.at("code/web/skills/deploy/SKILL.md"))).toMatchObject({
    store: { name: "code/web/.claude/skills" },
    path: "deploy/SKILL.md",
  });
});

test("a repository keeps its changes when it gets a store of its own, and when it loses it", async () => {
  const home = new LivedIn({ projects: PROJECTS });
  const { id } = await proposeIn(await home.gate(), API);
  home.configure({ projects: PROJECTS, stores: { api: { dir: `~/${API}`, evolution_mode: "readonly" } } });
  const configured = await home.gate();
  expect(configured.changes.byId(id).store).toBe("api");
  expect(configured.store(API).mode).toBe("readonly");

  home.configure({ projects: PROJECTS });
  expect(await applyOnly(home)).toMatchObject({ id, store: API });
});

test("waiting changes and pins move with their repository", async () => {
  const home = new LivedIn({ projects: PROJECTS });
  const gate = await home.gate();
  const { id } = await proposeIn(gate, API, create("notes"));
  await controlSkill(gate, "pin", `${API}:deploy`, OWNER);
  renameSync(home.at("code/api"), home.at("code/backend"));
  await (await home.gate()).findProjects();

  expect(await apply(gate, id, OWNER)).toMatchObject({ success: true });
  expect(existsSync(home.at("code/backend/.claude/skills/notes/SKILL.md"))).toBe(true);
  expect(await proposeIn(gate, "code/backend/.claude/skills")).toMatchObject({ code: "pinned" });
});

test("a deleted repository raises no alert, closes its reports, and is not made again by an apply", async () => {
  const home = new LivedIn({ projects: PROJECTS });
  const gate = await home.gate();
  const waiting = await proposeIn(gate, API, create("notes"));
  onTestFinished(startUpkeep(gate, [], fastClock()));
  await eventually(() =>
    expect(gate.ledger.baselinedStores.get(gate.store("code/web/.claude/skills").id)).toBeDefined(),
  );
  home.put(`${API}/deploy/SKILL.md`, DEPLOY.replace("slow", "dear"));
  const reports = () => gate.changes.list({ origin: "drift", limit: -1 });
  await eventually(() => expect(reports()).toMatchObject([{ store: API }]));

  for (const name of ["web", "api"]) rmSync(home.at("code", name), { recursive: true });
  await eventually(() => expect(reports()).toEqual([]));

  expect(gate.chat.announcements.due({ kind: "alert", after: 0, notBefore: 0 }, 10)).toEqual([]);
  await expect(apply(gate, waiting.id, OWNER)).rejects.toThrow("is gone");
  expect(existsSync(home.at("code/api"))).toBe(false);
  expect(await discard(gate, waiting.id, OWNER)).toMatchObject({ success: true });
});

test("a branch without a skills folder still takes a new skill", async () => {
  const home = new LivedIn({ projects: PROJECTS });
  const gate = await home.gate();
  await proposeIn(gate, API);
  git(home.at("code/api"), "switch", "-q", "--orphan", "pages");
  expect(await proposeIn(gate, API, create("notes"))).toMatchObject({ status: "pending" });
});

test("a list of stores covers all projects or a folder of them, those that another process has just found too", async () => {
  const channels = ["projects", "~/code/api", "code/web"].map((stores, n) => ({ id: -100 - n, stores }));
  const home = new LivedIn({ projects: PROJECTS, telegram: { token: "1:test", channels } });
  const [serving, proposing] = [await home.gate(), await home.gate()];
  for (const name of ["api", "api-hotfix", "web"]) await proposeIn(proposing, `code/${name}/.claude/skills`);
  await proposeIn(proposing, "default", create("notes"));

  const covered = [];
  for (const { stores } of serving.config.platforms.telegram.channels) {
    const { changes } = await listChanges(serving, { stores, limit: 10 });
    covered.push(changes.map(({ store }) => store.split("/")[1]));
  }
  expect(covered).toEqual([["api", "api-hotfix", "web"], ["api"], ["web"]]);
});

test("a running gateway announces a new repository's change in the projects' channel only, and applies it", async () => {
  const { fake, sandbox, seen } = await startChat("telegram", ({ settings, channels: { main, other } }) => ({
    projects: { under: "code", evolution_mode: "confirm" },
    telegram: {
      ...settings,
      channels: [
        { id: main, stores: "default" },
        { id: other, stores: "projects" },
      ],
    },
  }));
  const skillsDir = join(sandbox.root, "code/fresh/.claude/skills");
  mkdirSync(join(sandbox.root, "code/fresh"), { recursive: true });
  const { id } = await proposeIn(await sandbox.gate(), skillsDir, create("notes"));

  await fake.tap(await seen(id, "notes in code/fresh"), "Apply", { channel: fake.channels.other });
  await seen(id, "Applied");
  expect(readFileSync(join(skillsDir, "notes/SKILL.md"), "utf8")).toBe(skillText("notes"));
  expect(messagesWith(fake, id).map(({ channel }) => channel)).toEqual([fake.channels.other]);
});

test("a deleted repository does not stop the audit of the other skills", async () => {
  const home = new LivedIn({ projects: PROJECTS });
  await home.propose(REPLICAS, "--store", "code/web/.claude/skills");
  rmSync(home.at("code/web"), { recursive: true });
  const stores = (await home.json(["audit"])).map(({ store }) => store);
  expect(stores).toContain("default");
  expect(stores).not.toContain("code/web/.claude/skills");
});
