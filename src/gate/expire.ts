import { Refusal } from "../base/refusal.js";
import { DAY_MS } from "../base/time.js";
import type { Change } from "../changes/change.js";
import { GATE_ITSELF, isOpen } from "../changes/change.js";
import type { Gate } from "./gate.js";
import { allows, amend, reread, transition } from "./lifecycle.js";
import { exclusive } from "./write/journal.js";

/** How long the content of a change that was never applied is kept once it has closed. */
export const CONTENT_KEPT_DAYS = 30;
const CONTENT_KEPT_MS = CONTENT_KEPT_DAYS * DAY_MS;
const BATCH = 100;

export function expiresAt(gate: Gate, change: Change): number | undefined {
  const store = gate.storeOf(change);
  const expires = allows(change, "expire") && !(store instanceof Refusal) && store.ttlMs > 0;
  return expires ? change.since + store.ttlMs : undefined;
}

function isDue(gate: Gate, change: Change): boolean {
  return (expiresAt(gate, change) ?? Number.POSITIVE_INFINITY) < Date.now() && !gate.ledger.intents.get(change.id);
}

function expire(gate: Gate, change: Change): Change {
  if (!isDue(gate, change)) return change;
  const expired = transition(gate, change, "expire", { by: GATE_ITSELF });
  gate.ledger.announcements.add("expired", expired, expired.skillName);
  return expired;
}

export async function expireIfDue(gate: Gate, change: Change): Promise<Change> {
  return isDue(gate, change) ? exclusive(gate, () => expire(gate, reread(gate, change))) : change;
}

export async function expireAll(gate: Gate, pause?: () => Promise<void>): Promise<void> {
  const { stores, projects } = gate.config;
  const ttls = [...stores, ...(projects ? [projects.settings] : [])].map(
    ({ ttlMs }) => ttlMs || Number.MAX_SAFE_INTEGER,
  );
  for (const name of gate.ledger.changes.storesWithAged(Date.now() - Math.min(...ttls), { open: true })) {
    const ttlMs = gate.stores.find((store) => store.name === name)?.ttlMs;
    if (!ttlMs) continue;
    const due = () =>
      gate.ledger.changes
        .agedBefore(name, Date.now() - ttlMs, { open: true, limit: BATCH })
        .filter((each) => isDue(gate, each));
    while (due().length > 0) {
      await exclusive(gate, () => due().map((change) => expire(gate, change)));
      await pause?.();
    }
  }
}

/** Drops content that was never live, and what was said in sessions. The changes and their history stay. */
export async function dropOldContent(gate: Gate, pause?: () => Promise<void>): Promise<void> {
  const { ledger } = gate;
  const due = Date.now() - CONTENT_KEPT_MS;
  const isAnyDue = ledger.changes.storesWithAged(due, { open: false }).length + oldWords(gate, due).length > 0;
  const cutoff = (await confirmedTime(gate, isAnyDue)) - CONTENT_KEPT_MS;
  const quoted = isAnyDue ? oldWords(gate, cutoff) : [];
  if (quoted.length > 0) await ledger.write(() => quoted.map((id) => ledger.sessionWords.delete(id)));
  for (const store of ledger.changes.storesWithAged(cutoff, { open: false })) {
    const old = () => ledger.changes.agedBefore(store, cutoff, { open: false, limit: BATCH });
    while (old().length > 0) {
      await ledger.write(() => {
        for (const change of old()) {
          const review = { ...change.review, quotes: undefined };
          amend(gate, change, { review, proposed: undefined, contentDropped: true });
        }
        ledger.announcements.deleteOlderThan(cutoff);
      });
      await pause?.();
    }
  }
}

/** The ids of the changes that closed before this time, and whose sessions' words are still kept. */
function oldWords({ ledger }: Gate, time: number): string[] {
  return ledger.sessionWords.keysOlderThan(time).filter((id) => {
    const change = ledger.changes.byId(id);
    return !change || (!isOpen(change.state) && change.since < time);
  });
}

/**
 * A time that has surely come: one that the clock showed a day ago or more, and has not gone back behind since. What
 * cannot be taken back waits for it, since a clock may be far ahead for a while. With `isNeeded`, today's is noted.
 */
export async function confirmedTime({ ledger }: Gate, isNeeded: boolean): Promise<number> {
  const now = Date.now();
  const { seen = 0, confirmed = 0 } = ledger.clock.get("") ?? {};
  if (now >= seen && !(isNeeded && now - seen >= DAY_MS)) return confirmed;
  const next = { seen: now, confirmed: now < seen ? Math.min(confirmed, now) : seen };
  await ledger.write(() => ledger.clock.set("", next));
  return next.confirmed;
}
