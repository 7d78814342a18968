import { execFileSync } from "node:child_process";
import { readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { catchUp } from "../../src/gate/index.js";
import { gitProblemOf } from "../../src/gate/write/git-queue.js";
import { syncWithGit } from "../../src/gate/write/git-turns.js";
import { branchAt } from "../../src/git/head.js";
import { create, DEPLOY, skillText } from "../support/sandbox.js";
import { repository, SKILL, stop } from "./repository.js";

const APPROVED = DEPLOY.replace("2 replicas", "3 replicas");

function lockIndex({ sandbox }) {
  const lock = join(sandbox.root, ".git/index.lock");
  writeFileSync(lock, "");
  return () => rmSync(lock);
}

test("commit.gpgSign signs the commit, and none is made while signing fails", async () => {
  const { sandbox, run, decide, retry, problem, log } = await repository();
  const [key, signers] = [join(sandbox.root, "key"), join(sandbox.root, "signers")];
  run("config", "commit.gpgSign", "yes");
  run("config", "gpg.format", "ssh");
  run("config", "user.signingKey", key);
  await decide();
  expect(problem()).toContain("could not commit");
  expect(log()).toEqual(["Start"]);

  execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", key]);
  writeFileSync(signers, `tester@example.com ${readFileSync(`${key}.pub`)}`);
  await retry();
  expect(run("-c", `gpg.ssh.allowedSignersFile=${signers}`, "log", "--format=%G?")).toBe("G\nN");
  expect(problem()).toBeUndefined();
});

test.for([
  ["rebase", "--abort"],
  ["merge", "--abort"],
  ["cherry-pick", "--abort"],
  ["bisect", "reset"],
])("a commit waits for a stopped %s, and the approved files outlast its end", async ([command, ending]) => {
  const repo = await repository();
  const { sandbox, gate, run, decide, problem, log } = repo;
  stop(repo, command);
  const head = run("rev-parse", "HEAD");
  await decide();
  await decide(create("fresh"));
  expect(problem()).toContain(`a git ${command} is under way`);
  expect(run("rev-parse", "HEAD")).toBe(head);
  expect(branchAt(sandbox.store)).toBe("main");

  run(command, ending);
  await syncWithGit(gate, { patient: true });
  expect(log("main").slice(0, 2)).toEqual(["create fresh", "patch deploy"]);
  expect([sandbox.read(), sandbox.read("fresh/SKILL.md")]).toEqual([APPROVED, skillText("fresh")]);
  expect(run("status", "--short", "skills")).toBe("");
  expect(problem()).toBeUndefined();
});

test("an edit made after an aborted rebase is not written over", async () => {
  const repo = await repository();
  stop(repo, "rebase");
  await repo.decide();
  repo.run("rebase", "--abort");
  repo.sandbox.write("devops/deploy/SKILL.md", `${DEPLOY}Mine.\n`);
  await repo.retry();

  expect(repo.run("show", `HEAD:${SKILL}`)).toBe(APPROVED.trimEnd());
  expect(repo.sandbox.read()).toBe(`${DEPLOY}Mine.\n`);
});

test("a retried commit waits for its own branch, and holds up no other", async () => {
  const repo = await repository();
  const { run, decide, retry, problem, log } = repo;
  const unlock = lockIndex(repo);
  await decide();
  unlock();
  run("switch", "-c", "other");
  await decide(create("fresh"));
  expect([log("main"), log("other")]).toEqual([["Start"], ["create fresh", "Start"]]);
  expect(problem()).toContain('the branch "main" is not checked out');

  run("switch", "main");
  await retry();
  expect(log("main")).toEqual(["patch deploy", "Start"]);
  expect(problem()).toBeUndefined();
});

test("a commit goes on the branch that the change was applied on, not the one that is out at its first try", async () => {
  const { run, applyOnly, retry, log } = await repository();
  await applyOnly();
  run("switch", "-c", "topic");
  await retry();
  run("switch", "main");
  await retry();

  expect([log("main"), log("topic")]).toEqual([["patch deploy", "Start"], ["Start"]]);
});

test("a waiting commit follows its store to a new name, and is not taken over with the old one", async () => {
  const repo = await repository();
  const unlock = lockIndex(repo);
  await repo.decide();
  const git = { commit: true };
  repo.sandbox.write("../other/.keep", "");
  repo.sandbox.configure({ skills: { dir: "other", git }, stores: { team: { dir: "skills", git } } });
  const gate = await repo.sandbox.gate();
  expect(gate.stores.filter((store) => gitProblemOf(gate, store))).toMatchObject([{ name: "team" }]);

  unlock();
  await catchUp(gate);
  expect(repo.run("show", "--name-only", "--format=")).toBe(SKILL);
});

test("a commit whose branch is deleted is left for a person", async () => {
  const repo = await repository();
  const unlock = lockIndex(repo);
  await repo.decide();
  unlock();
  repo.run("switch", "-c", "other");
  repo.run("branch", "-D", "main");
  await repo.retry();

  expect(repo.sandbox.warnings.at(-1)).toContain('The branch "main" is gone');
  expect([repo.log(), repo.problem()]).toEqual([["Start"], undefined]);
});

test("a commit that has failed for a week is given up, and the change stays live", async () => {
  const repo = await repository();
  const unlock = lockIndex(repo);
  await repo.decide();
  vi.setSystemTime(Date.now() + 8 * 24 * 3600_000);
  onTestFinished(() => void vi.useRealTimers());
  await repo.retry();
  unlock();
  await repo.retry();

  expect(repo.sandbox.warnings.join()).toContain("It failed for 7 days");
  expect([repo.log(), repo.problem(), repo.sandbox.read()]).toEqual([["Start"], undefined, APPROVED]);
});

test("a job and a state as version 0.1.0 stored them are committed and pushed", async () => {
  const { gate, applyOnly, retry, log, remote } = await repository({ push: true });
  await applyOnly();
  const { jobs, states } = gate.ledger.git;
  const [[key, { store, message, files }]] = jobs.all();
  await gate.ledger.write(() => {
    jobs.set(key, { store, message, files, tried: true });
    states.set(store, { unpushed: true, failures: 3, retryAt: 0 });
  });
  await retry();

  expect(log("main", remote)).toEqual(["patch deploy", "Start"]);
});

test("branchAt reads a repository, a linked worktree and a link into one", async () => {
  const { sandbox, run } = await repository();
  run("worktree", "add", "-b", "feature/x", "linked");
  symlinkSync(join(sandbox.root, "linked/skills"), join(sandbox.root, "link"));
  const at = (path) => branchAt(join(sandbox.root, path));

  expect(["skills", "skills/absent", "linked/skills", "link"].map(at)).toEqual([
    "main",
    "main",
    "feature/x",
    "feature/x",
  ]);
  run("switch", "--detach");
  expect(at("skills")).toBeUndefined();
  expect(at("..")).toBeUndefined();
});
