import { posix } from "node:path";
import { HOUR_MS, MINUTE_MS } from "../../config/durations.js";
import type { Change } from "../../ledger/change.js";
import { indexKeyOf } from "../../skills/kinds.js";
import { canBeLoaded } from "../../skills/own-files.js";
import type { Gate, Store } from "../gate.js";
import type { Survey } from "./compare.js";
import type { Unreported } from "./report.js";

/** An editor's saves and a `git pull` are many writes, and are reported once they have stopped. */
const QUIET_MS = 5000;
const LONGEST_WAIT_MS = 30_000;
/** The wait for a report's second revision. Each further one waits four times as long, up to an hour. */
const FIRST_REVISION_GAP_MS = 15_000;
/** Skills that were last written this close together were written by one command. */
const TOGETHER_MS = 2000;
const RESTLESS = { changes: 3, overMs: 10_000 };

/** The drift of one skill that nobody has been told of yet, and when they are to be. */
export class Backlog {
  #news = new Map<string, string>();
  /** By path, and by the pattern of files that keep appearing. */
  readonly #changes = new Map<string, { count: number; firstAt: number; lastAt: number }>();
  #since = 0;
  #notBefore = 0;
  #isRevision = false;

  /** Takes the result of each check of the skill. */
  note({ news, report }: Unreported, now = Date.now()): void {
    const changed = [...news].filter(([path, mark]) => this.#news.get(path) !== mark).map(([path]) => path);
    for (const [key, { lastAt }] of this.#changes)
      if (now - lastAt > HOUR_MS && !news.has(key)) this.#changes.delete(key);
    const appeared = changed.filter((path) => !this.#changes.has(path));
    for (const key of new Set([...changed, ...appeared.map(patternOf)])) {
      const { count = 0, firstAt = now } = this.#changes.get(key) ?? {};
      this.#changes.set(key, { count: count + 1, firstAt, lastAt: now });
    }
    if (this.#news.size === 0) this.#since = now;
    this.#news = news;
    this.#isRevision = report !== undefined;
    const gap = Math.min(HOUR_MS, FIRST_REVISION_GAP_MS * 4 ** ((report?.revision ?? 1) - 1));
    this.#notBefore = report ? (report.revisions.at(-1)?.at ?? 0) + gap : 0;
  }

  /** After a try that failed. */
  postpone(ms: number): void {
    this.#notBefore = Date.now() + ms;
  }

  get hasNews(): boolean {
    return this.#news.size > 0;
  }

  /** Nothing waits, and nothing has changed for so long that it no longer counts. */
  isSpent(now: number): boolean {
    return !this.hasNews && [...this.#changes.values()].every(({ lastAt }) => now - lastAt > HOUR_MS);
  }

  get restless(): string[] {
    return [...this.#changes]
      .filter(([, { count, firstAt, lastAt }]) => count >= RESTLESS.changes && lastAt - firstAt >= RESTLESS.overMs)
      .map(([key]) => key);
  }

  /** When the news last changed, leaving restless files aside. Undefined when it is all about those. */
  get editedAt(): number | undefined {
    const { restless } = this;
    return this.#lastChangeOf([...this.#news.keys()].filter((path) => !isAmong(restless, path)));
  }

  isDue(now: number): boolean {
    if (!this.hasNews || now < this.#notBefore) return false;
    const { editedAt } = this;
    const quietFor = now - (editedAt ?? this.#lastChangeOf([...this.#news.keys()]) ?? 0);
    // A card has said already that these files have changed, so more of the same is in no hurry.
    if (editedAt === undefined && this.#isRevision) return quietFor >= LONGEST_WAIT_MS || now - this.#since >= HOUR_MS;
    return quietFor >= QUIET_MS || this.isOverdue(now);
  }

  isOverdue(now: number): boolean {
    return now - this.#since >= LONGEST_WAIT_MS;
  }

  #lastChangeOf(paths: string[]): number | undefined {
    const times = paths.map((path) => this.#changes.get(path)?.lastAt ?? 0);
    return times.length > 0 ? times.reduce((a, b) => Math.max(a, b)) : undefined;
  }
}

/** Those that are due, with whatever was written by the same command: all of `together` belongs in one message. */
export function dueAmong<Skill extends { backlog: Backlog }>(skills: Skill[], now: number) {
  const due = new Set(skills.filter(({ backlog }) => backlog.isDue(now)));
  const times = [...due].flatMap(({ backlog }) => backlog.editedAt ?? []).sort((a, b) => a - b);
  const [from, to] = [(times[0] ?? Number.NaN) - TOGETHER_MS, (times.at(-1) ?? Number.NaN) + TOGETHER_MS];
  const isAlongside = ({ backlog: { editedAt } }: Skill) =>
    editedAt !== undefined && editedAt >= from && editedAt <= to;
  return {
    together: due.size > 0 ? skills.filter(isAlongside) : [],
    alone: [...due].filter(({ backlog }) => backlog.editedAt === undefined),
  };
}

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
