import { join } from "node:path";
import { attempt, messageOf } from "../base/fault.js";
import { MINUTE_MS } from "../base/time.js";
import { nameOf } from "../skills/edit.js";
import { parentsOf } from "../skills/paths.js";
import { readableEntryAt, unreadFile } from "../skills/read.js";
import { FolderWatch } from "../skills/watch.js";
import { baselineOf, watchedSkills } from "./baseline.js";
import { couldNotCheck, prepareBaseline, preparePinned } from "./drift/accept.js";
import { surveySkill } from "./drift/compare.js";
import { checkDrift, lapseReports } from "./drift/report.js";
import { type Clock, dueAmong, QUIET_MS, type Timed } from "./drift/timing.js";
import type { Gate, Store } from "./gate.js";
import type { Pause } from "./pause.js";
import { rebaseWaitingOn } from "./rebase/rebase.js";
import { isMounted, vanishedMessage } from "./write/mounted.js";
import { mendViews } from "./write/pending-folder.js";

/** Network file systems send no events. */
const SWEEP_EVERY_MS = 2 * MINUTE_MS;
/** Names the group of watched folders that belongs to no skill. */
const PARENT_FOLDERS = "/";

/** Notices writes that the gate did not make, in all its stores. It reports them, and merges the changes that wait. */
export class DriftWatcher {
  readonly #gate: Gate;
  readonly #clock: Clock;
  #stores = new Map<string, StoreWatcher>();

  constructor(gate: Gate, clock: Clock) {
    this.#gate = gate;
    this.#clock = clock;
  }

  /** Call it often: it costs next to nothing when nothing has happened. */
  async look(pause: Pause): Promise<void> {
    const stores = this.#followStores();
    for (const store of stores) {
      await pause();
      await store.notice(pause).catch(async (error) => {
        await pause();
        this.#gate.warn(messageOf(error));
      });
    }
    const waiting = stores.flatMap((store) => [...store.waiting.values()]);
    const withNews: WaitingSkill[] = [];
    for (const skill of dueAmong(waiting, this.#clock()))
      if (await skill.check("question", pause)) withNews.push(skill);
    for (const skill of withNews) await skill.check(withNews.length > 1 ? "digest" : "card", pause);
  }

  #followStores(): StoreWatcher[] {
    const earlier = this.#stores;
    this.#stores = new Map();
    for (const store of this.#gate.stores) {
      const key = `${store.id}\0${store.dir}`;
      const watcher = earlier.get(key) ?? new StoreWatcher(this.#gate, store, this.#clock);
      earlier.delete(key);
      watcher.follow(store);
      this.#stores.set(key, watcher);
    }
    for (const watcher of earlier.values()) watcher.close();
    return [...this.#stores.values()];
  }

  close(): void {
    for (const watcher of this.#stores.values()) watcher.close();
  }
}

/** A skill that is to be compared with what was approved, when its time comes. */
interface WaitingSkill extends Timed {
  /** True when it has news that is still to be announced. */
  check(as: "question" | "card" | "digest", pause: Pause): Promise<boolean>;
}

/** Finds out which skills of one store have changed, from file events and `stat` alone. */
class StoreWatcher {
  readonly waiting = new Map<string, WaitingSkill>();
  #store: Store;
  readonly #gate: Gate;
  readonly #clock: Clock;
  readonly #folders: FolderWatch;
  /** Each skill that is known. One without a stamp counts as changed at the next sweep. */
  readonly #stamps = new Map<string, string | undefined>();
  /** Skills, and entries of their parent folders, that an event has named. */
  #touched = new Set<string>();
  #sweptAt = 0;
  #root = { identity: "", seenAt: 0 };
  #isGone = false;
  #isClosed = false;

  constructor(gate: Gate, store: Store, clock: Clock) {
    this.#gate = gate;
    this.#store = store;
    this.#clock = clock;
    this.#folders = new FolderWatch(store.skills.root, (problem) => gate.warn(problem));
  }

  /** Goes on with the same folder under a reloaded config. Only new settings make it look at every skill again. */
  follow(store: Store): void {
    if (store === this.#store) return;
    const settingsOf = ({ skills: _, ...settings }: Store) => JSON.stringify(settings);
    if (settingsOf(store) !== settingsOf(this.#store)) this.#forgetStamps();
    this.#store = store;
  }

  #forgetStamps(): void {
    for (const skill of this.#stamps.keys()) this.#stamps.set(skill, undefined);
    this.#sweptAt = 0;
  }

  async notice(pause: Pause): Promise<void> {
    const touched = this.#touched;
    if (!this.#isSweepDue() && touched.size === 0) return;
    this.#touched = new Set();
    if (!(await this.#isThere())) return;
    const isSweep = this.#isSweepDue();
    const skills = await (isSweep ? this.#sweep(pause) : this.#affectedBy(touched, pause));
    for (const skill of skills) await this.#guarded(skill, pause, () => this.#survey(skill, isSweep, pause));
  }

  #isSweepDue(): boolean {
    const now = this.#clock();
    // No event says that the store's own folder has been replaced or has come back.
    if (Math.abs(now - this.#root.seenAt) >= QUIET_MS) {
      const entry = readableEntryAt(this.#store.skills.root);
      const identity = typeof entry === "object" ? `${entry.dev}:${entry.ino}` : String(entry);
      if (identity !== this.#root.identity || this.#isGone) this.#sweptAt = 0;
      this.#root = { identity, seenAt: now };
    }
    return Math.abs(now - this.#sweptAt) >= SWEEP_EVERY_MS;
  }

  async #isThere(): Promise<boolean> {
    const [gate, store, wasGone] = [this.#gate, this.#store, this.#isGone];
    this.#isGone = !isMounted(gate, store);
    if (!this.#isGone) {
      if (wasGone) this.#forgetStamps();
      return true;
    }
    this.#sweptAt = this.#clock();
    if (wasGone) return false;
    // People delete and move repositories all the time.
    if (store.project) await lapseReports(gate, store);
    else {
      gate.warn(vanishedMessage(store));
      await gate.alert(vanishedMessage(store), store);
    }
    return false;
  }

  /** Gives every skill. */
  async #sweep(pause: Pause): Promise<Set<string>> {
    const [gate, store] = [this.#gate, this.#store];
    this.#sweptAt = this.#clock();
    await prepareBaseline(gate, store, pause);
    await mendViews(gate, store, pause);
    store.skills.index.forget();
    this.#watchParentFolders();
    return new Set([...watchedSkills(gate, store), ...this.#stamps.keys()]);
  }

  async #affectedBy(touched: Set<string>, pause: Pause): Promise<Set<string>> {
    const [gate, store, paths] = [this.#gate, this.#store, [...touched]];
    const { index, format } = store.skills;
    const others = paths.filter((path) => !this.#stamps.has(path) || !index.holds(path));
    if (others.length === 0) return touched;

    // A host keeps its own pins in a file at the store's root.
    if (others.some((path) => path.startsWith("."))) await preparePinned(gate, store, pause);
    if (others.some((path) => nameOf(path) === nameOf(store.pendingDir))) await mendViews(gate, store, pause);
    for (const path of others) if (this.#stamps.has(path)) index.forget(path);
    this.#watchParentFolders();
    // The host's records there say which writes are its own.
    const affectsAll = format.records.files.some((path) => touched.has(path));
    const named = new Set(paths.flatMap((path) => [path, ...parentsOf(path)]));
    const isAffected = (skill: string) =>
      affectsAll || named.has(skill) || !this.#stamps.has(skill) || parentsOf(skill).some((path) => touched.has(path));
    return new Set([...index.all(), ...this.#stamps.keys()].filter(isAffected));
  }

  #watchParentFolders(): void {
    this.#watch(PARENT_FOLDERS, this.#store.skills.parentFolders(), (path) => {
      if (this.#store.skills.mayHold(path)) this.#touched.add(path);
    });
  }

  async #survey(skill: string, isSweep: boolean, pause: Pause): Promise<void> {
    const [gate, store] = [this.#gate, this.#store];
    const known = this.#stamps.get(skill);
    const survey = await surveySkill(store, skill, baselineOf(gate, store, skill), pause);
    const inside = survey.folders.filter((folder) => !store.skills.isOwn(`${folder}/*.md`));
    const hasNewFolders = this.#watch(skill, [skill, ...inside.map((folder) => `${skill}/${folder}`)], (path) => {
      if (!this.#isOwnFile(skill, path)) this.#touched.add(skill);
    });
    // What was written between the listing and the watching has sent no event.
    if (hasNewFolders && !isSweep) this.#touched.add(skill);
    const stamp = survey.stamp + (store.skills.format.records.supplierOf(nameOf(skill))?.version ?? "");
    this.#stamps.set(skill, stamp);
    if (stamp !== known) this.#noteWrite(skill);
  }

  #noteWrite(skill: string): void {
    const now = this.#clock();
    this.#wait(skill, { writes: { firstAt: this.waiting.get(skill)?.writes?.firstAt ?? now, lastAt: now } });
  }

  #wait(skill: string, timed: Timed): void {
    const check: WaitingSkill["check"] = async (as, pause) =>
      (await this.#guarded(skill, pause, () => this.#check(skill, as, pause))) ?? false;
    this.waiting.set(skill, { ...timed, check });
  }

  async #check(skill: string, as: "question" | "card" | "digest", pause: Pause): Promise<boolean> {
    const [gate, store] = [this.#gate, this.#store];
    this.waiting.delete(skill);
    const checked = await checkDrift(gate, store, skill, { as, now: this.#clock(), pause });
    if (checked === "busy") this.#noteWrite(skill);
    else if (checked.heldUntil !== undefined) this.#wait(skill, { heldUntil: checked.heldUntil });
    else if (!store.skills.index.holds(skill)) this.#stamps.delete(skill);
    if (as === "question") await rebaseWaitingOn(gate, store.name, nameOf(skill), pause);
    return checked !== "busy" && checked.hasNews;
  }

  /** A log that grows every second then costs one `stat` a write. */
  #isOwnFile(skill: string, path: string): boolean {
    const inSkill = path.slice(skill.length + 1);
    const { skills } = this.#store;
    const isOwnStill = () => {
      const file = join(skills.root, path);
      const entry = readableEntryAt(file);
      return typeof entry !== "object" || (entry.isFile() && skills.isOwn(inSkill, unreadFile(file, entry)));
    };
    return skills.isOwn(inSkill) && attempt(isOwnStill, false);
  }

  #watch(group: string, folders: string[], onChange: (path: string) => void): boolean {
    return !this.#isClosed && this.#folders.set(group, folders, onChange);
  }

  /** One skill that cannot be read must not hide what happens to the others. The next sweep tries it again. */
  async #guarded<Result>(skill: string, pause: Pause, work: () => Promise<Result>): Promise<Result | undefined> {
    await pause();
    try {
      return this.#isClosed ? undefined : await work();
    } catch (error) {
      await pause();
      this.#stamps.set(skill, undefined);
      this.#gate.warn(couldNotCheck(this.#store, skill, error));
      return undefined;
    }
  }

  close(): void {
    this.#isClosed = true;
    this.#folders.close();
  }
}
