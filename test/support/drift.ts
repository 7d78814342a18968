import { setTimeout as sleep } from "node:timers/promises";
import { onTestFinished, vi } from "vitest";
import { checkDrift, prepareBaseline, watchedSkills } from "../../src/gate/drift/report.js";
import { DriftWatcher } from "../../src/gate/drift/watcher.js";
import { listChanges } from "../../src/gate/index.js";
import { newPause } from "../../src/gate/pause.js";
import { rebaseMoved } from "../../src/gate/rebase/rebase.js";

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
    const left = await checkDrift(gate, store, folder, { as: "later" });
    if (left === "busy" || left.news.size > 0) skills.push(folder);
  }
  return skills;
}

/** What `serve` does about outside edits, on real file events, but by a clock that the test moves on. */
export async function driftWatcher(sandbox) {
  const gate = await sandbox.gate();
  const watches = new DriftWatcher(gate);
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => {
    watches.close();
    vi.useRealTimers();
  });

  /** `each` is called at the start of every second, with its number. */
  async function pass(seconds, each = (_second) => {}) {
    for (let second = 0; second < seconds; second++) {
      each(second);
      await sleep(2);
      for (const _half of [1, 2]) {
        vi.setSystemTime(Date.now() + 500);
        await watches.look(newPause());
        await watches.announce(newPause());
      }
      await rebaseMoved(gate);
    }
  }
  await pass(1);
  return {
    gate,
    pass,
    /** The kind of each announcement so far. */
    announced: () => gate.ledger.database.values("SELECT kind FROM announcements ORDER BY seq"),
    open: () => gate.changes.list({ limit: -1 }),
    listed: async () => (await listChanges(gate, { limit: 99 })).changes,
  };
}
