import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { apply, catchUp, localActor, propose } from "../../src/gate/index.js";
import { gitProblemOf } from "../../src/gate/write/git-queue.js";
import { git } from "../support/git.js";
import { REPLICAS, Sandbox } from "../support/sandbox.js";

export const SKILL = "skills/devops/deploy/SKILL.md";

/** A gate on a store within a repository. With `push` or `pull`, its branch "main" tracks a bare repository. */
export async function repository({ push = false, pull = false, skills = {} } = {}) {
  const sandbox = new Sandbox({ skills: { git: { commit: true, push, pull }, ...skills } });
  const run = (...args) => git(sandbox.root, ...args);
  const remote = (...args) => git(join(sandbox.root, "remote.git"), ...args);
  const commitNotes = (text) => {
    writeFileSync(join(sandbox.root, "notes.txt"), text);
    run("add", "notes.txt");
    run("commit", "-m", text);
  };
  run("init");
  run("add", "skills");
  commitNotes("Start");
  if (push || pull) {
    run("init", "--bare", "remote.git");
    run("remote", "add", "origin", join(sandbox.root, "remote.git"));
    run("push", "-u", "origin", "main");
  }
  const gate = await sandbox.gate();
  const applyOnly = async (request = REPLICAS) => {
    const { id } = await propose(gate, request, { origin: "cli" });
    await apply(gate, id, { by: localActor(gate.config, "cli") });
    return id;
  };
  return {
    sandbox,
    gate,
    run,
    remote,
    commitNotes,
    applyOnly,
    /** Applies it and does what follows, as one command would. */
    async decide(request = REPLICAS) {
      const id = await applyOnly(request);
      await catchUp(gate);
      return id;
    },
    retry: () => catchUp(gate),
    problem: () => gitProblemOf(gate, gate.stores[0])?.message,
    /** The subjects on a branch, newest first, without the changes' ids. */
    log: (branch = "HEAD", at = run) =>
      at("log", "--format=%s", branch)
        .replace(/ \(.*\)/g, "")
        .split("\n"),
  };
}

/** Leaves a command stopped halfway on "main". */
export function stop({ run, commitNotes }, command) {
  run("switch", "-c", "other");
  commitNotes("Theirs");
  run("switch", "main");
  commitNotes("Ours");
  if (command === "bisect") {
    commitNotes("Later");
    return run("bisect", "start", "HEAD", "HEAD~2");
  }
  try {
    run(command, "other");
  } catch (error) {
    if (!`${error.stdout}`.includes("CONFLICT")) throw error;
  }
}
