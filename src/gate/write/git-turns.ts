import { MINUTE_MS } from "../../base/time.js";
import { headAt } from "../../git/head.js";
import { takeLock } from "../../ledger/process-lock.js";
import type { Gate, Store } from "../gate.js";

const PULL_EVERY_MS = MINUTE_MS;

const triedAt = new WeakMap<Store, number>();

/**
 * Commits each apply and undo that is not in git yet, in order, then pulls and pushes. A failure is reported and
 * tried again later, by any command; the decision stands either way.
 */
export async function syncWithGit(gate: Gate, { patient }: { patient: boolean }): Promise<void> {
  const records = gate.ledger.git;
  const checkedOut = (store: Store) => JSON.stringify(headAt(store.dir) ?? null);
  const tried = new Set<Store>();
  const dueStores = () => {
    const [jobs, states] = [[...records.jobs.all().values()], records.states.all()];
    return gate.stores.filter((store) => {
      if (!store.git.commit) return false;
      const own = jobs.filter((job) => job.store === store.id);
      const state = states.get(store.id);
      // A new decision is worth a try at once, however the last one went.
      if (own.some((job) => !job.tried)) return true;
      if (tried.has(store)) return false;
      if (own.length === 0 && !state)
        return patient && store.git.pull && Math.abs(Date.now() - (triedAt.get(store) ?? 0)) >= PULL_EVERY_MS;
      // A command is a person at work, who may just have mended the repository. Only `serve` waits out the pauses.
      return !patient || !state || state.retryAt <= Date.now() || state.head !== checkedOut(store);
    });
  };
  // Looked at again after the lock is let go, since whoever found it taken has left their work to us.
  for (let due = dueStores(); due.length > 0; due = dueStores()) {
    const { GitAttempt } = await import("./git-attempt.js");
    const release = takeLock(gate.config.stateDir, "git", 0);
    if (!release) return;
    try {
      for (const store of due) {
        tried.add(store);
        triedAt.set(store, Date.now());
        await new GitAttempt(gate, store, checkedOut(store)).run();
      }
    } finally {
      release();
    }
  }
}
