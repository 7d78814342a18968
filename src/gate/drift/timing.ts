import { posix } from "node:path";
import { DAY_MS, MINUTE_MS } from "../../base/time.js";
import type { Announced } from "../../changes/change.js";
import type { FileEdit } from "../../skills/edit.js";
import { type Item, mainFileOf } from "../../skills/kinds.js";
import { type ClassedFile, canBeLoaded } from "../../skills/own-files.js";

/*
 * Two rules say when people are told of drift. A skill is looked at once it has been still for the quiet period, so
 * that an editor's saves or a `git pull` are one report. And each time a file is announced, its next announcement has
 * to wait longer: that is the back-off. A report stores how often its files have been announced, so a restart resets
 * nothing.
 */

export type Clock = () => number;

export const QUIET_MS = 5000;

/** The wait that follows a file's nth announcement: a minute, ten minutes, and so on up to a day. */
export function backOffMs(times: number): number {
  return Math.min(DAY_MS, MINUTE_MS * 10 ** (times - 1));
}

/** When a skill's files began to change, and when they last did. */
interface Writes {
  firstAt: number;
  lastAt: number;
}

export interface Timed {
  /** Those that have not been looked at. */
  writes?: Writes | undefined;
  /** When the back-off ends that holds a change to one of its files. */
  heldUntil?: number | undefined;
}

/** The skills to look at now. */
export function dueAmong<Skill extends Timed>(skills: readonly Skill[], now: number): Skill[] {
  // The clock may have been set back.
  const since = (time: number) => Math.abs(now - time);
  const stillFor = skills.flatMap(({ writes }) => (writes ? since(writes.lastAt) : []));
  // One command can write several skills, which belong in one digest. So the first waits a little for the others.
  const areAllStill = stillFor.every((ms) => ms >= QUIET_MS) || stillFor.some((ms) => ms >= 2 * QUIET_MS);
  return skills.filter(({ writes, heldUntil = Number.POSITIVE_INFINITY }) => {
    if (!writes) return now >= heldUntil;
    return (areAllStill && since(writes.lastAt) >= QUIET_MS) || since(writes.firstAt) >= backOffMs(1);
  });
}

/** A script may make a new file on every run. Those count together, as the new files of their type in their folder. */
function patternOf(path: string): string {
  return posix.join(posix.dirname(path), `*${posix.extname(path)}`);
}

function keyOf(announced: Announced, { path, before }: FileEdit<unknown>): string {
  return before || Object.hasOwn(announced, path) ? path : patternOf(path);
}

function recordOf(announced: Announced, key: string): Announced[string] {
  return (Object.hasOwn(announced, key) && announced[key]) || { times: 0, at: 0 };
}

/** The time before which another change to this file is not announced. */
export function backOffEnd(announced: Announced, file: FileEdit<unknown>, now: number): number {
  const { times, at } = recordOf(announced, keyOf(announced, file));
  return times === 0 || at > now ? now : at + backOffMs(times);
}

/** Counts one more announcement of these files. */
export function withAnnounced(announced: Announced, files: readonly FileEdit<unknown>[], now: number): Announced {
  const keys = new Set(files.flatMap((file) => [file.path, keyOf(announced, file)]));
  const counted = [...keys].map((key) => [key, { times: recordOf(announced, key).times + 1, at: now }]);
  return { ...announced, ...Object.fromEntries(counted) };
}

/** A file that has gone unannounced for a day beyond its wait starts afresh. */
export function recentOf(announced: Announced, now: number): Announced {
  return Object.fromEntries(
    Object.entries(announced).filter(([, { times, at }]) => now < at + backOffMs(times) + DAY_MS),
  );
}

/** No host loads it, and no agent follows or runs it. Only such a file can be left out of a decision. */
export function isData(item: Item, path: string, file: ClassedFile = { mode: 0 }): boolean {
  return path !== mainFileOf(item) && !canBeLoaded(path, file);
}

/** The paths and patterns that have been announced more than once. */
export function repeatedIn(announced: Announced, files: readonly FileEdit<unknown>[]): string[] {
  const keys = files.flatMap(({ path, before }) => (before ? path : [path, patternOf(path)]));
  return [...new Set(keys)].filter((key) => recordOf(announced, key).times > 1);
}

export function keepsChanging(announced: Announced, file: FileEdit<unknown>): boolean {
  return repeatedIn(announced, [file]).length > 0;
}
