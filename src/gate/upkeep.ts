import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../base/fault.js";
import { DAY_MS, HOUR_MS } from "../base/time.js";
import type { Clock } from "./drift/timing.js";
import { confirmedTime, dropOldContent, expireAll } from "./expire.js";
import type { Gate } from "./gate.js";
import { OwnChecks } from "./own-checks.js";
import { newPause, type Pause } from "./pause.js";
import { rebaseMoved } from "./rebase/rebase.js";
import { reconcile } from "./reconcile.js";
import { DriftWatcher } from "./watcher.js";
import { syncWithGit } from "./write/git-turns.js";
import { exclusive } from "./write/journal.js";

export type Chore = { everyMs: number; run: (pause: Pause) => unknown };

const RECEIPT_KEPT_MS = 30 * DAY_MS;
const FIND_PROJECTS_EVERY_MS = 10_000;
const GRACE_MS = 1500;

/**
 * What a long-running gate does by itself. Each chore has its own loop, so a slow push holds up nothing. Returns its
 * stop.
 */
export function startUpkeep(gate: Gate, more: readonly Chore[], clock: Clock = Date.now): () => Promise<void> {
  const stopping = new AbortController();
  const { signal } = stopping;
  setMaxListeners(0, signal);
  const drift = new DriftWatcher(gate, clock);

  const ownChecks = new OwnChecks(gate, signal);
  const keepLedger = async (pause: Pause) => {
    if (gate.ledger.intents.keys().length > 0) await exclusive(gate, () => {});
    await reconcile(gate);
    await expireAll(gate, pause);
    await rebaseMoved(gate, pause);
    ownChecks.startDue();
  };
  const prune = async (pause: Pause) => {
    await dropOldContent(gate, pause);
    const now = await confirmedTime(gate, true);
    await gate.ledger.write(() => gate.ledger.receipts.deleteOlderThan(now - RECEIPT_KEPT_MS));
  };

  async function attempt(work: () => unknown): Promise<void> {
    try {
      await work();
    } catch (error) {
      if (!signal.aborted) gate.warn(messageOf(error));
    }
  }

  async function repeat({ everyMs, run }: Chore): Promise<void> {
    while (!signal.aborted) {
      await attempt(() => run(newPause(signal)));
      // On the same beat as the others, since at rest it is waking up that costs.
      await sleep(everyMs - (Date.now() % everyMs), undefined, { signal }).catch(() => {});
    }
  }

  const chores: Chore[] = [
    { everyMs: 500, run: (pause) => drift.look(pause) },
    { everyMs: 1000, run: keepLedger },
    { everyMs: 1000, run: () => gate.stores.some(({ git }) => git.commit) && syncWithGit(gate, { patient: true }) },
    { everyMs: FIND_PROJECTS_EVERY_MS, run: (pause) => gate.findProjects(pause) },
    { everyMs: HOUR_MS, run: prune },
    ...more,
  ];
  const loops = Promise.all(chores.map(repeat));
  return async () => {
    stopping.abort();
    await Promise.race([loops, sleep(GRACE_MS, undefined, { ref: false })]);
    drift.close();
  };
}
