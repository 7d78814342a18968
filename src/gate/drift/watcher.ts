import { join } from "node:path";
import { messageOf } from "../../base/fault.js";
import { HOUR_MS } from "../../config/durations.js";
import { nameOf } from "../../skills/edit.js";
import { parentsOf } from "../../skills/paths.js";
import { readableEntryAt, unreadFile } from "../../skills/read.js";
import { FolderWatch } from "../../skills/watch.js";
import type { Gate, Store } from "../gate.js";
import type { Pause } from "../pause.js";
import { rebaseWaitingOn } from "../rebase/rebase.js";
import { isMounted, vanishedMessage } from "../write/mounted.js";
import { mendViews } from "../write/pending-folder.js";
import { couldNotCheck, preparePinned } from "./accept.js";
import { baselineOf } from "./baseline.js";
import { surveySkill } from "./compare.js";
import { type CheckOptions, checkDrift, lapseReports, prepareBaseline, watchedSkills } from "./report.js";
import { Backlog, dueAmong } from "./timing.js";

/** One save is several writes. Each skill has its own wait, so that a busy one holds up no other. */
const SETTLING_MS = 300;
const LONGEST_SETTLING_MS = 2000;
/** No event says that the store's own folder has been replaced or has come back. Single files are looked at as often. */
const ROOT_EVERY_MS = 2000;
/** Network file systems send no events. */
const SWEEP_EVERY_MS = 120_000;
const CATEGORIES = "/";
/** In place of a stamp, for a skill that the next sweep is to check whether it has changed or not. */
const UNSETTLED = "";

/** Notices writes to a store that the gate did not make: it collects drift, and merges the changes that wait. */
export class StoreWatch {
  #store: Store;
  readonly #gate: Gate;
  readonly #watch: FolderWatch;
  readonly #stamps = new Map<string, string>();
  readonly #backlogs = new Map<string, Backlog>();
  /** Skills, and entries of category folders, that an event has named. */
  readonly #touched = new Map<string, { firstAt: number; lastAt: number }>();
  #polled = new Map<string, string>();
  #sweptAt = 0;
  #root: string | undefined;
  #rootSeenAt = 0;
  #isGone = false;
  #isClosed = false;

  constructor(gate: Gate, store: Store) {
    this.#gate = gate;
    this.#store = store;
    this.#watch = new FolderWatch(store.skills.root, (problem) => gate.warn(problem));
  }

  /** Goes on with the same folder under a reloaded config. Only new settings make it look at every skill again. */
  follow(store: Store): void {
    if (store === this.#store) return;
    const settingsOf = ({ skills: _, ...settings }: Store) => JSON.stringify(settings);
    if (settingsOf(store) !== settingsOf(this.#store)) this.#forgetStamps();
    this.#store = store;
  }

  #forgetStamps(): void {
    for (const skill of this.#stamps.keys()) this.#stamps.set(skill, UNSETTLED);
    this.#sweptAt = 0;
  }

  /** Call it often: it costs next to nothing when nothing has happened. */
  async look(pause: Pause): Promise<void> {
    const now = Date.now();
    const sweeps = this.#isSweepDue(now);
    const touched = this.#takeSettled(now);
    if (!sweeps && touched.size === 0) return;
    if (!(await this.#isThere())) return;
    if (sweeps) this.#sweptAt = now;

    const [gate, store] = [this.#gate, this.#store];
    const { index, format } = store.skills;
    if (sweeps) await prepareBaseline(gate, store, pause);
    // A host keeps its own pins in a file at the store's root.
    else if ([...touched].some((path) => path.startsWith("."))) await preparePinned(gate, store, pause);
    if (sweeps || [...touched].some((path) => nameOf(path) === nameOf(store.pendingDir)))
      await mendViews(gate, store, pause);
    if (sweeps) index.forget();
    for (const path of touched) if (this.#stamps.has(path) && !index.holds(path)) index.forget(path);
    this.#watchFolders(CATEGORIES, index.categories(), (path) => this.#touch(path));

    // The host's records at the store's root say which writes are its own.
    const looksAtAll = sweeps || format.records.files.some((path) => touched.has(path));
    const named = new Set([...touched].flatMap((path) => [path, ...parentsOf(path)]));
    const isAffected = (skill: string) =>
      named.has(skill) || !this.#stamps.has(skill) || parentsOf(skill).some((parent) => touched.has(parent));
    for (const skill of new Set([...(sweeps ? watchedSkills(gate, store) : index.all()), ...this.#stamps.keys()])) {
      const isDue = (looksAtAll || isAffected(skill)) && !this.#touched.has(skill);
      if (isDue) await this.#guarded(skill, pause, () => this.#examine(skill, pause));
    }
    if (sweeps) for (const [skill, backlog] of this.#backlogs) if (backlog.isSpent(now)) this.#backlogs.delete(skill);
  }

  /** The skills with drift that nobody has been told of. */
  unreported(): { backlog: Backlog; announce(as: "card" | "digest", pause: Pause): Promise<void> }[] {
    return [...(this.#isGone ? [] : this.#backlogs)]
      .filter(([skill, backlog]) => backlog.hasNews && !this.#isAboutToChange(skill, backlog))
      .map(([skill, backlog]) => ({
        backlog,
        announce: (as, pause) =>
          this.#guarded(skill, pause, () => {
            // Stands if the check fails.
            backlog.postpone(SWEEP_EVERY_MS);
            return this.#check(skill, { as, pause });
          }),
      }));
  }

  /** A save that has not been looked at yet ends the quiet, unless the skill is never without one. */
  #isAboutToChange(skill: string, backlog: Backlog): boolean {
    return this.#touched.has(skill) && !backlog.isOverdue(Date.now());
  }

  #isSweepDue(now: number): boolean {
    if (Math.abs(now - this.#rootSeenAt) >= ROOT_EVERY_MS) {
      this.#rootSeenAt = now;
      this.#poll();
      const entry = readableEntryAt(this.#store.skills.root);
      const root = typeof entry === "object" ? `${entry.dev}:${entry.ino}` : entry;
      if (root !== this.#root || this.#isGone) this.#sweptAt = 0;
      this.#root = root;
    }
    return Math.abs(now - this.#sweptAt) > SWEEP_EVERY_MS;
  }

  #poll(): void {
    const [earlier, now] = [this.#polled, this.#store.skills.poll?.()];
    if (!now) return;
    this.#polled = now;
    for (const skill of new Set([...earlier.keys(), ...now.keys()])) {
      if (earlier.get(skill) !== now.get(skill) && this.#sweptAt > 0) this.#touch(skill);
    }
  }

  #touch(path: string): void {
    const now = Date.now();
    this.#touched.set(path, { firstAt: this.#touched.get(path)?.firstAt ?? now, lastAt: now });
  }

  #takeSettled(now: number): Set<string> {
    const settled = new Set<string>();
    for (const [path, { firstAt, lastAt }] of this.#touched) {
      if (now - lastAt <= SETTLING_MS && now - firstAt <= LONGEST_SETTLING_MS) continue;
      settled.add(path);
      this.#touched.delete(path);
    }
    return settled;
  }

  async #isThere(): Promise<boolean> {
    const wasGone = this.#isGone;
    this.#isGone = !isMounted(this.#gate, this.#store);
    if (wasGone && !this.#isGone) this.#forgetStamps();
    if (this.#isGone) this.#sweptAt = Date.now();
    // People delete and move repositories all the time.
    if (this.#isGone && !wasGone && this.#store.project) await lapseReports(this.#gate, this.#store);
    else if (this.#isGone && !wasGone) {
      const problem = vanishedMessage(this.#store);
      this.#gate.warn(problem);
      await this.#gate.alert(problem, this.#store);
    }
    return !this.#isGone;
  }

  async #examine(skill: string, pause: Pause): Promise<void> {
    const [gate, store] = [this.#gate, this.#store];
    const known = this.#stamps.get(skill);
    this.#stamps.set(skill, UNSETTLED);
    const survey = () => surveySkill(store, skill, baselineOf(gate, store, skill), pause);
    const { folders, stamp: files } = await survey();
    const watched = folders.filter((folder) => !store.skills.isOwn(`${folder}/*.md`));
    const hasNewFolders = this.#watchFolders(
      skill,
      store.skills.poll ? [] : [skill, ...watched.map((folder) => `${skill}/${folder}`)],
      (path) => {
        if (!this.#isIgnoredEvent(skill, path)) this.#touch(skill);
      },
    );
    const stamp = files + (store.skills.format.records.supplierOf(nameOf(skill))?.version ?? "");
    // What was written between the listing and the watching has sent no event.
    if (hasNewFolders && known !== undefined) this.#touch(skill);
    if (known !== stamp) {
      const isSettled = await this.#check(skill, { as: "later", pause });
      await rebaseWaitingOn(gate, store.name, nameOf(skill), pause);
      if (!isSettled) return;
    }
    if (store.skills.index.holds(skill)) this.#stamps.set(skill, stamp);
    else this.#stamps.delete(skill);
  }

  /** Whether nothing is left to do until a file changes or the backlog is due. */
  async #check(skill: string, options: CheckOptions): Promise<boolean> {
    const backlog = this.#backlogs.get(skill) ?? new Backlog();
    const { restless } = backlog;
    const left = await checkDrift(this.#gate, this.#store, skill, { ...options, restless, stillMs: HOUR_MS });
    if (left === "busy") this.#touch(skill);
    else backlog.note(left);
    if (backlog.hasNews) this.#backlogs.set(skill, backlog);
    const isSettled = left !== "busy" && !left.isPostponed;
    if (!isSettled) this.#stamps.set(skill, UNSETTLED);
    return isSettled;
  }

  /** A log that grows every second then costs one `stat` a write. */
  #isIgnoredEvent(skill: string, path: string): boolean {
    const inSkill = path.slice(skill.length + 1);
    const { isOwn } = this.#store.skills;
    if (!isOwn(inSkill)) return false;
    try {
      const file = join(this.#store.dir, path);
      const entry = readableEntryAt(file);
      return typeof entry !== "object" || (entry.isFile() && isOwn(inSkill, unreadFile(file, entry)));
    } catch {
      return false;
    }
  }

  #watchFolders(group: string, folders: string[], onChange: (path: string) => void): boolean {
    return !this.#isClosed && this.#watch.set(group, folders, onChange);
  }

  /** One skill that cannot be read must not hide what happens to the others. */
  async #guarded(skill: string, pause: Pause, work: () => unknown): Promise<void> {
    await pause();
    try {
      if (!this.#isClosed) await work();
    } catch (error) {
      await pause();
      this.#gate.warn(couldNotCheck(this.#store, skill, error));
    }
  }

  close(): void {
    this.#isClosed = true;
    this.#watch.close();
  }
}

/** A skill that follows a digest this closely is the end of the same `git pull`. */
const STRAGGLING_MS = 3000;

/** A watch on each store, for as long as the gate has that store. */
export class DriftWatcher {
  readonly #gate: Gate;
  #watches = new Map<string, StoreWatch>();
  #digestedAt = 0;

  constructor(gate: Gate) {
    this.#gate = gate;
  }

  async look(pause: Pause): Promise<void> {
    const earlier = this.#watches;
    this.#watches = new Map();
    for (const store of this.#gate.stores) {
      const key = `${store.id}\0${store.dir}`;
      const watch = earlier.get(key) ?? new StoreWatch(this.#gate, store);
      earlier.delete(key);
      watch.follow(store);
      this.#watches.set(key, watch);
    }
    for (const watch of earlier.values()) watch.close();

    for (const watch of this.#watches.values()) {
      await pause();
      await watch.look(pause).catch(async (error) => {
        await pause();
        this.#gate.warn(messageOf(error));
      });
    }
  }

  /** Reports the drift that has come to rest. Skills that changed together, in whichever stores, are one digest. */
  async announce(pause: Pause): Promise<void> {
    const now = Date.now();
    const unreported = [...this.#watches.values()].flatMap((watch) => watch.unreported());
    const { together, alone } = dueAmong(unreported, now);
    const areMany = together.length > 1 || now - this.#digestedAt < STRAGGLING_MS;
    for (const skill of together) await skill.announce(areMany ? "digest" : "card", pause);
    if (together.length > 1) this.#digestedAt = Date.now();
    for (const skill of alone) await skill.announce("card", pause);
  }

  close(): void {
    for (const watch of this.#watches.values()) watch.close();
  }
}
