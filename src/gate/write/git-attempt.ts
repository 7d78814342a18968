import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../base/fault.js";
import { Refusal } from "../../base/refusal.js";
import { DAY_MS } from "../../base/time.js";
import { commitEdit, restoringFiles } from "../../git/commit.js";
import { branchAt, headAt } from "../../git/head.js";
import { hasUnpushed, push, RemoteError } from "../../git/push.js";
import { currentBranch } from "../../git/run.js";
import { maskSecrets } from "../../guard/mask.js";
import type { GitJob, GitProblem, GitRecords, GitState, PendingPush } from "../../ledger/git-records.js";
import { mapFiles } from "../../skills/edit.js";
import { confidentialUnder, touchesOwn } from "../../skills/own-files.js";
import { isStandIn } from "../../skills/stand-in.js";
import type { Gate, Store } from "../gate.js";
import { pullStore } from "../propose/pulled.js";
import { isMounted } from "./mounted.js";

const QUICK_RETRIES_MS = [300, 1500];
const FIRST_PAUSE_MS = 5000;
const LONGEST_PAUSE_MS = 15 * 60_000;
const DAYS_OF_TRYING = 7;
/** About ten minutes' worth. A laptop that wakes up has no network for a moment, which is no news. */
const QUIET_FETCH_FAILURES = 7;

type Jobs = [key: string, job: GitJob][];

const changeIdOf = (jobKey: string) => jobKey.slice(0, jobKey.lastIndexOf(":"));
const isOverdue = (since: number) => Date.now() - since > DAYS_OF_TRYING * DAY_MS;

/** One try at all that a store has left to commit, pull and push, holding the git lock. No branch holds up another. */
export class GitAttempt {
  readonly #gate: Gate;
  readonly #store: Store;
  readonly #records: GitRecords;
  readonly #last: GitState;
  readonly #head: string;
  readonly #problems: GitProblem[] = [];
  #pushes: PendingPush[];

  constructor(gate: Gate, store: Store, head: string) {
    this.#gate = gate;
    this.#store = store;
    this.#records = gate.ledger.git;
    this.#head = head;
    this.#last = this.#records.states.get(store.id) ?? { unpushed: false, failures: 0, retryAt: 0 };
    const branch = this.#last.unpushed && branchAt(store.dir);
    this.#pushes = this.#last.pushes ?? (branch ? [{ branch, changes: [], committedAt: Date.now() }] : []);
  }

  async run(): Promise<void> {
    const jobs = await this.#startJobs();
    const placeOf = ([, { dir, branch }]: Jobs[number]) => JSON.stringify([dir, branch]);
    for (const place of new Set(jobs.map(placeOf))) await this.#commitAll(jobs.filter((job) => placeOf(job) === place));
    if (this.#store.git.pull) await this.#pull();
    // A branch that could not be rebased cannot be pushed either, and one message says why.
    if (this.#problems.every(({ step }) => step !== "pull")) {
      const due = this.#store.git.push ? this.#pushes : [];
      this.#pushes = [];
      for (const pending of due) await this.#push(pending);
    }
    await this.#gate.ledger.write(() => this.#recordResult());
  }

  /** The store's jobs, each now tied to a branch if one is out. */
  async #startJobs(): Promise<Jobs> {
    const started: Jobs = [];
    for (const [key, job] of this.#records.jobs.all()) {
      if (job.store !== this.#store.id) continue;
      const dir = this.#dirOf(job);
      const head = headAt(dir);
      const branch = job.branch === undefined ? (head?.branch ?? (await currentBranch(dir))) : job.branch;
      const metStoppedCommand = job.metStoppedCommand || head?.stopped !== undefined;
      started.push([
        key,
        { ...job, branch, metStoppedCommand, tried: true, firstTriedAt: job.firstTriedAt ?? Date.now() },
      ]);
    }
    return started;
  }

  #dirOf(work: GitJob | PendingPush | undefined): string {
    return work?.dir ?? this.#store.dir;
  }

  /** One branch's jobs, in order. The first to fail holds up the rest. */
  async #commitAll(jobs: Jobs): Promise<void> {
    const left = new Map(jobs);
    const atRisk = jobs.flatMap(([, job]) => (job.metStoppedCommand ? job.files.map(({ path }) => path) : []));
    try {
      this.#requireMounted();
      await restoringFiles(this.#dirOf(jobs[0]?.[1]), atRisk, async () => {
        for (const [key, job] of jobs) {
          await this.#closeJob(key, job, await this.#commit(key, job));
          left.delete(key);
        }
      });
    } catch (error) {
      const overdue = `It failed for ${DAYS_OF_TRYING} days (${messageOf(error)}). Commit it by hand.`;
      for (const [key, job] of left) {
        if (!isOverdue(job.firstTriedAt ?? 0)) continue;
        await this.#closeJob(key, job, new Refusal("overdue", overdue));
        left.delete(key);
      }
      if (left.size === 0) return this.#gate.warn(messageOf(error));
      await this.#gate.ledger.write(() => {
        for (const [key, job] of left) this.#records.jobs.set(key, job);
      });
      this.#report("commit", error, [...left.keys()].map(changeIdOf), "skillgate will try again");
    }
  }

  async #commit(key: string, job: GitJob): Promise<string | Refusal> {
    const { branch, message, isRevert } = job;
    const { changes, blobs } = this.#gate.ledger;
    const folders = changes.byId(changeIdOf(key))?.edit.map(({ folder }) => `${folder}/`) ?? [];
    const inSkill = (path: string) => path.slice(folders.find((folder) => path.startsWith(folder))?.length);
    // A kept link, or a file whose content the ledger does not hold, is left for the user to commit.
    const held = job.files.filter(({ before, after }) => !isStandIn(before) && !isStandIn(after));
    // Only the removal of an own file is committed, which tells nothing of it.
    const files = mapFiles(held, blobs.get).filter(
      (file) =>
        !file.after || !touchesOwn(confidentialUnder(this.#store.skills.isOwn), { ...file, path: inSkill(file.path) }),
    );
    if (branch !== null)
      return commitEdit(this.#dirOf(job), files, maskSecrets(message), { branch, addsUntracked: !isRevert });
    return new Refusal("detached", "HEAD was detached, where a commit is easily lost. Commit it on a branch by hand.");
  }

  #closeJob(key: string, job: GitJob, branch: string | Refusal): Promise<void> {
    if (typeof branch === "string" && this.#store.git.push) {
      const earlier = this.#pushes.find((pending) => pending.branch === branch && pending.dir === job.dir);
      const changes = [...(earlier?.changes ?? []), changeIdOf(key)];
      this.#pushes = [
        ...this.#pushes.filter((each) => each !== earlier),
        { dir: job.dir, branch, changes, committedAt: Date.now() },
      ];
    }
    return this.#gate.ledger.write(() => {
      if (branch instanceof Refusal) {
        const problem = `Change ${changeIdOf(key)} stands, but was not committed. ${branch.error}`;
        this.#gate.warn(problem);
        this.#alert(problem);
      }
      this.#records.jobs.delete(key);
      this.#save({ ...this.#last, retryAt: 0 });
    });
  }

  async #pull(): Promise<void> {
    try {
      this.#requireMounted();
      await pullStore(this.#gate, this.#store);
    } catch (error) {
      const heldUp = this.#pushes.flatMap(({ changes }) => changes);
      if (error instanceof RemoteError) this.#report("fetch", error, [], "skillgate will try again");
      else this.#report("pull", error, heldUp, "skillgate will try again");
    }
  }

  async #push(pending: PendingPush): Promise<void> {
    const { branch, changes, committedAt, abandoned } = pending;
    try {
      this.#requireMounted();
      // A person may have pushed by hand, which ends an abandoned push too.
      if (!(await hasUnpushed(this.#dirOf(pending), branch))) return;
      if (abandoned) throw new Error(`it failed for ${DAYS_OF_TRYING} days; push "${branch}" by hand`);
      await pushWithRetries(this.#dirOf(pending), branch, this.#last.failures === 0 ? QUICK_RETRIES_MS : []);
    } catch (error) {
      const isLast = isOverdue(committedAt);
      this.#pushes.push({ ...pending, abandoned: isLast });
      this.#report("push", error, changes, isLast ? "skillgate has stopped trying" : "skillgate will try again");
    }
  }

  #requireMounted(): void {
    if (!isMounted(this.#gate, this.#store)) throw new Error("its folder has vanished");
  }

  #report(step: GitProblem["step"], error: unknown, changes: string[], next: string): void {
    const message = `git could not ${step} the store "${this.#store.name}" (${messageOf(error)}). The decisions stand, and ${next}.`;
    this.#gate.warn(message);
    const isUntold = (step === "fetch" && this.#last.failures < QUIET_FETCH_FAILURES) || undefined;
    this.#problems.push({ step, message, changes, isUntold });
  }

  #recordResult(): void {
    const [before, now] = [this.#last.problems ?? [], this.#problems];
    const shownFor = (id: string, problems: GitProblem[]) =>
      problems.find(({ changes }) => changes.includes(id))?.message;
    for (const id of new Set([...before, ...now].flatMap(({ changes }) => changes))) {
      if (shownFor(id, before) !== shownFor(id, now)) this.#records.redrawCardsOf(id);
    }
    for (const { step, changes, message, isUntold } of now) {
      const isKnown = before.some((known) => !known.isUntold && known.step === step && known.changes[0] === changes[0]);
      if (!isKnown && !isUntold) this.#alert(message);
    }
    if (now.length === 0) return void this.#records.states.delete(this.#store.id);

    const { failures } = this.#last;
    const pause = Math.min(LONGEST_PAUSE_MS, FIRST_PAUSE_MS * 2 ** failures);
    this.#save({ problems: now, failures: failures + 1, retryAt: Date.now() + pause, head: this.#head });
  }

  #save(state: Omit<GitState, "unpushed">): void {
    this.#records.states.set(this.#store.id, { ...state, unpushed: this.#pushes.length > 0, pushes: this.#pushes });
  }

  #alert(problem: string): void {
    this.#gate.ledger.announcements.add("alert", undefined, problem, this.#store.name);
  }
}

async function pushWithRetries(dir: string, branch: string, pauses: readonly number[]): Promise<void> {
  for (const pause of pauses) {
    try {
      return await push(dir, branch);
    } catch (error) {
      if (!(error instanceof RemoteError)) throw error;
      await sleep(pause);
    }
  }
  await push(dir, branch);
}
