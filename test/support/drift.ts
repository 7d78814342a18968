import { setImmediate as nextTurn } from "node:timers/promises";
import { onTestFinished } from "vitest";
import { watchedSkills } from "../../src/gate/baseline.js";
import { prepareBaseline } from "../../src/gate/drift/accept.js";
import { checkDrift } from "../../src/gate/drift/report.js";
import { listChanges } from "../../src/gate/index.js";
import { newPause } from "../../src/gate/pause.js";
import { rebaseMoved } from "../../src/gate/rebase/rebase.js";
import { DriftWatcher } from "../../src/gate/watcher.js";

/** Opens the gate and looks at its stores once, as `serve` does when it starts. `reports` looks again. */
export async function driftChecks(sandbox) {
  const gate = await sandbox.gate();
  const reports = async () => {
    for (const store of gate.stores) {
      await prepareBaseline(gate, store);
      for (const folder of watchedSkills(gate, store)) await checkDrift(gate, store, folder);
    }
    return (await listChanges(gate, { limit: 99 })).changes.filter(({ kind }) => kind === "drift");
  };
  await reports();
  return { gate, reports, state: (id) => gate.changes.byId(id).state };
}

/** The skills that differ from what was approved in a way that no report shows. */
export async function unreportedDrift(gate, store) {
  const skills = [];
  for (const folder of watchedSkills(gate, store)) {
    const left = await checkDrift(gate, store, folder, { as: "question" });
    if (left === "busy" || left.hasNews || left.heldUntil) skills.push(folder);
  }
  return skills;
}

/** What `serve` does about outside edits, on real file events, but by a clock that the test moves on. */
export async function driftWatcher(sandbox, start = Date.now()) {
  const gate = await sandbox.gate();
  let now = start;
  const watcher = new DriftWatcher(gate, () => now);
  onTestFinished(() => watcher.close());

  /** `each` is called at the start of every second, with its number. */
  async function pass(seconds, each = (_second) => {}) {
    for (let second = 0; second < seconds; second++) {
      each(second);
      // File events arrive in the next turn of the event loop.
      await nextTurn();
      await nextTurn();
      now += 1000;
      await watcher.look(newPause());
      await rebaseMoved(gate);
    }
  }
  await pass(6);
  return {
    gate,
    pass,
    now: () => now,
    /** Lets time go by in which nothing is written. */
    async skip(minutes) {
      now += minutes * 60_000;
      await pass(1);
    },
    /** The kind of each announcement so far. */
    announced: () => gate.ledger.database.values("SELECT kind FROM announcements ORDER BY seq"),
    open: () => gate.changes.list({ limit: -1 }),
    listed: async () => (await listChanges(gate, { limit: 99 })).changes,
  };
}

/** For a running gate. It goes so fast that a quiet period passes between any two looks. */
export function fastClock() {
  const start = Date.now();
  return () => start + (Date.now() - start) * 20;
}
