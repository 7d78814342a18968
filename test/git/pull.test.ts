import { mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { apply, catchUp, controlSkill, freeze, localActor, undo, unfreeze } from "../../src/gate/index.js";
import { syncWithGit } from "../../src/gate/write/git-turns.js";
import { git } from "../support/git.js";
import { CAUTION_LINE, DANGEROUS_LINE, DEPLOY, patch, skillText } from "../support/sandbox.js";
import { repository, SKILL } from "./repository.js";

const LAST_LINE = "- A cold cache is slow.\n";
const addition = (line) => patch(LAST_LINE, `${LAST_LINE}${line}\n`);
const TESTED = DEPLOY.replace("smoke test", "full test");

/** A gate that pulls, and a colleague's clone of the same remote. */
async function shared({ push = true, skills = {} } = {}) {
  const repo = await repository({ push, pull: true, skills });
  const { gate, sandbox } = repo;
  repo.run("clone", "remote.git", "colleague");
  const clone = join(sandbox.root, "colleague");
  const colleague = (...args) => git(clone, ...args);
  onTestFinished(() => vi.useRealTimers());
  return {
    ...repo,
    colleague,
    by: { by: localActor(gate.config, "cli") },
    /** A file without a text is removed. */
    merge(files, subject = "Edit upstream") {
      colleague("pull");
      for (const [path, text] of Object.entries(files)) {
        mkdirSync(dirname(join(clone, path)), { recursive: true });
        if (text === undefined) rmSync(join(clone, path));
        else writeFileSync(join(clone, path), text);
      }
      colleague("add", "--all");
      colleague("commit", "-m", subject);
      colleague("push");
    },
    /** What `serve` does a while later. */
    async later() {
      vi.setSystemTime(Date.now() + 16 * 60_000);
      await syncWithGit(gate, { patient: true });
    },
    uncommitted: () => repo.run("status", "--porcelain", "--", "skills", "notes.txt"),
    waiting: () => gate.changes.list({ limit: -1 }),
    alerts: () => gate.chat.announcements.due({ kind: "alert", after: 0, notBefore: 0 }, 10).map(({ text }) => text),
  };
}

test("a merged commit goes live as a change that names it, and other files are checked out", async () => {
  const repo = await shared();
  repo.merge({ [SKILL]: TESTED, "notes.txt": "Theirs", "skills/fresh/SKILL.md": skillText("fresh") }, "Test fully");
  await repo.later();

  expect([repo.sandbox.read(), repo.sandbox.read("fresh/SKILL.md")]).toEqual([TESTED, skillText("fresh")]);
  expect(readFileSync(join(repo.sandbox.root, "notes.txt"), "utf8")).toBe("Theirs");
  expect([repo.log(), repo.uncommitted(), repo.waiting()]).toEqual([["Test fully", "Start"], "", []]);
  expect(repo.gate.changes.ofSkill("default", "deploy", { open: false, limit: 5 })).toMatchObject([
    { state: "applied", origin: "git", summary: expect.stringMatching(/^Test fully \(\w+ by Tester\)$/) },
  ]);
});

test("the gate's commit is rebased and pushed, though both sides added to the end of one list", async () => {
  const repo = await shared();
  repo.merge({ [SKILL]: `${DEPLOY}- Theirs.\n` });
  await repo.decide(addition("- Ours."));

  expect(repo.sandbox.read()).toBe(`${DEPLOY}- Ours.\n- Theirs.\n`);
  expect(repo.log("main", repo.remote)).toEqual(["patch deploy", "Edit upstream", "Start"]);
  expect(`${repo.remote("show", `main:${SKILL}`)}\n`).toBe(repo.sandbox.read());
  expect([repo.uncommitted(), repo.problem(), repo.alerts()]).toEqual(["", undefined, []]);
});

test("commits that come back squashed from a protected branch are dropped, and no line is doubled", async () => {
  const repo = await shared({ push: false });
  await repo.decide(addition("- One."));
  await repo.decide(addition("- Two."));
  repo.merge({ [SKILL]: repo.sandbox.read() }, "Squashed");
  repo.merge({ [SKILL]: repo.sandbox.read().replace("smoke test", "full test") });
  await repo.decide(addition("- Three."));

  expect(repo.sandbox.read()).toBe(`${TESTED}- Three.\n- Two.\n- One.\n`);
  expect([repo.log(), repo.uncommitted()]).toEqual([["patch deploy", "Edit upstream", "Squashed", "Start"], ""]);
});

test("a conflict is told once and changes nothing, and undoing the gate's change ends it", async () => {
  const repo = await shared();
  repo.merge({ [SKILL]: DEPLOY.replace("2 replicas", "9 replicas"), "notes.txt": "Theirs" });
  const id = await repo.decide();
  await repo.later();

  expect(repo.alerts()).toEqual([expect.stringContaining(`alter the same lines of ${SKILL}`)]);
  expect(repo.sandbox.read()).toContain("3 replicas");
  expect([repo.log(), repo.uncommitted()]).toEqual([["patch deploy", "Start"], ""]);

  await undo(repo.gate, id, repo.by);
  await catchUp(repo.gate);
  expect(repo.sandbox.read()).toContain("9 replicas");
  expect([repo.log(), repo.problem()]).toEqual([["Edit upstream", "Start"], undefined]);
});

test.for([
  ["readonly", { evolution_mode: "readonly" }, TESTED],
  ["a rule that names approvals", { rules: [{ skill: "deploy", approvals: 1 }] }, TESTED],
  ["a caution of the guard's", {}, `${DEPLOY}\n    ${CAUTION_LINE}\n`],
])("a pulled commit waits under %s, and Apply makes no second commit", async ([, skills, text]) => {
  const repo = await shared({ skills });
  repo.merge({ [SKILL]: text });
  await repo.later();
  expect(repo.sandbox.read()).toBe(DEPLOY);

  await apply(repo.gate, repo.waiting()[0].id, { ...repo.by, acceptCaution: true });
  await catchUp(repo.gate);
  expect([repo.sandbox.read(), repo.log(), repo.uncommitted()]).toEqual([text, ["Edit upstream", "Start"], ""]);
});

test.for([
  ["pin", ({ gate, by }, on) => controlSkill(gate, on ? "pin" : "unpin", "deploy", by)],
  ["freeze", ({ gate, by }, on) => (on ? freeze : unfreeze)(gate, undefined, by.by)],
])("under a %s, two pulled commits wait as one change", async ([, stop]) => {
  const repo = await shared();
  await stop(repo, true);
  const latest = DEPLOY.replace("smoke test", "whole test");
  for (const text of [TESTED, latest]) {
    repo.merge({ [SKILL]: text });
    await repo.later();
  }
  expect([repo.sandbox.read(), repo.waiting().length]).toEqual([DEPLOY, 1]);

  await stop(repo, false);
  await apply(repo.gate, repo.waiting()[0].id, { ...repo.by, revision: 2 });
  await catchUp(repo.gate);
  expect([repo.sandbox.read(), repo.uncommitted(), repo.alerts()]).toEqual([latest, "", []]);
});

test("what the guard or the format refuses never reaches the store, and the rest of its commit does", async () => {
  const repo = await shared();
  repo.merge({
    [SKILL]: `${DEPLOY}\n    ${DANGEROUS_LINE}\n`,
    "skills/broken/SKILL.md": "No frontmatter.\n",
    "skills/fresh/SKILL.md": skillText("fresh"),
  });
  await repo.later();

  expect(repo.sandbox.files()).toEqual({ "devops/deploy/SKILL.md": DEPLOY, "fresh/SKILL.md": skillText("fresh") });
  expect(repo.alerts()).toEqual([expect.stringContaining("The skill broken was changed upstream, but stays")]);
});

test("a skill that was moved upstream takes its own files along", async () => {
  const repo = await shared();
  repo.sandbox.write("devops/deploy/.env", "TOKEN=1\n");
  repo.merge({ [SKILL]: undefined, "skills/ops/deploy/SKILL.md": DEPLOY });
  await repo.later();
  expect(repo.sandbox.files()).toEqual({ "ops/deploy/SKILL.md": DEPLOY, "ops/deploy/.env": "TOKEN=1\n" });
});

test.for([
  ["an unpushed commit", ({ commitNotes }) => commitNotes("Mine"), "1 unpushed commit that skillgate did not make"],
  ["an uncommitted edit", ({ sandbox }) => writeFileSync(join(sandbox.root, "notes.txt"), "Mine"), "commit or stash"],
])("somebody's own work holds up the pull, and stays: %s", async ([, work, problem]) => {
  const repo = await shared();
  work(repo);
  repo.merge({ [SKILL]: TESTED, "notes.txt": "Theirs" });
  await repo.later();

  expect(repo.problem()).toContain(problem);
  expect([repo.sandbox.read(), readFileSync(join(repo.sandbox.root, "notes.txt"), "utf8")]).toEqual([DEPLOY, "Mine"]);
});

test("a pull that fails after its changes were made is finished later, and repeats none", async () => {
  const repo = await shared();
  repo.merge({ [SKILL]: `${DEPLOY}- Theirs.\n`, "notes.txt": "Theirs" });
  const lock = join(repo.sandbox.root, ".git/refs/heads/main.lock");
  writeFileSync(lock, "");
  await repo.later();
  expect(repo.problem()).toContain("main.lock");

  rmSync(lock);
  await repo.later();
  expect([repo.sandbox.read(), repo.uncommitted()]).toEqual([`${DEPLOY}- Theirs.\n`, ""]);
  expect([repo.log(), repo.problem()]).toEqual([["Edit upstream", "Start"], undefined]);
});

test("a remote that is away is told of in chat only when that lasts, and then once", async () => {
  const repo = await shared();
  repo.run("remote", "set-url", "origin", join(repo.sandbox.root, "gone.git"));
  await repo.later();
  expect([repo.problem(), repo.alerts()]).toEqual([expect.stringContaining("could not fetch"), []]);

  for (let tries = 0; tries < 10; tries++) await repo.later();
  expect(repo.alerts()).toEqual([repo.problem()]);
});

test("what an agent might load, but no change can carry, is not checked out", async () => {
  const repo = await shared();
  symlinkSync("../notes", join(repo.sandbox.root, "colleague/skills/linked"));
  repo.merge({
    "skills/lower/skill.md": skillText("lower"),
    "skills/lower/run.sh": "true",
    "skills/README.md": "Ours",
  });
  await repo.later();

  expect(readdirSync(repo.sandbox.store).sort()).toEqual(["README.md", "devops"]);
  expect(repo.alerts().map((text) => text.split(" ")[0])).toEqual(["skills/linked", "skills/lower"]);
});

test("a rule can name the origin of pulled commits", async () => {
  const repo = await shared({ skills: { rules: [{ origin: "git", approvals: 1 }] } });
  repo.merge({ [SKILL]: TESTED });
  await repo.later();
  expect(repo.waiting()).toMatchObject([{ origin: "git" }]);
});
