import { posix } from "node:path";
import { MINUTE_MS } from "../../config/durations.js";
import type { Change } from "../../ledger/change.js";
import { indexKeyOf } from "../../skills/kinds.js";
import { canBeLoaded } from "../../skills/own-files.js";
import type { Gate, Store } from "../gate.js";
import type { Survey } from "./survey.js";

/*
 * A restless file keeps changing, as a script's own state does. One card says so, and how to ignore it. From then on
 * its changes are no news until it holds still. Instructions and scripts are never left unreported in this way.
 */

/** For someone who is deciding. Any longer, and a file that was only saved a few times could not be reverted. */
export const STILL_ENOUGH_MS = MINUTE_MS;

/** What stands for a file and its like, where a script keeps making new ones. */
export function patternOf(path: string): string {
  return posix.join(posix.dirname(path), `*${posix.extname(path)}`);
}

/** `restless` holds paths and patterns. */
export function isAmong(restless: readonly string[], path: string): boolean {
  return restless.includes(path) || restless.includes(patternOf(path));
}

/** What the skill's latest report has called restless, whether it is still open or not. */
export function knownAsRestless(gate: Gate, store: Store, folder: string, report: Change | undefined): string[] {
  const closed = () =>
    gate.changes.ofSkill(store.name, indexKeyOf(store.skills.itemAt(folder)), {
      open: false,
      limit: 20,
      origin: "drift",
    });
  const latest = report ?? closed().find(({ effects }) => effects[0]?.folder === folder);
  return latest?.review.restless ?? [];
}

export function isStillMoving({ found }: Survey, path: string, stillMs: number): boolean {
  const entry = found.get(path);
  if (typeof entry !== "object" || !entry.isFile() || canBeLoaded(path, entry)) return false;
  return Date.now() - entry.ctimeMs < stillMs;
}
