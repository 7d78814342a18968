import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Fault, messageOf } from "../base/fault.js";
import { counted } from "../base/text.js";
import { MINUTE_MS } from "../base/time.js";
import type { GatewayConfig } from "../config/config.js";
import type { Outgoing } from "../gate/index.js";
import { type Gate, type ProposalResult, takeLock } from "../gate/index.js";
import { filesAsBase, foldersNamedIn } from "./base.js";
import type { Client } from "./client.js";
import { FollowedFolder, HALF_WRITTEN, isUnused } from "./followed-folder.js";
import { HandEdits } from "./hand-edits.js";
import { linkSkills } from "./links.js";
import { Outbox } from "./outbox.js";
import { REPOSITORIES, Repository } from "./repository.js";
import { sameVersion } from "./versions.js";

const RETRY_MS = 2000;
/** A busy gateway may always have something newer. */
const MOST_FETCHES = 5;

export interface Synced {
  commit: string;
  /** The skills that were written or removed. */
  written: string[];
  /** The skills that lack their approved version, or hold a hand edit. */
  unsettled: string[];
  /** What became of hand edits. */
  notices: string[];
  /** Of requests whose agents were told that they wait. */
  refusals: string[];
  unsent: number;
}

interface SyncOptions {
  /** Which hand edits to look for. Looking costs one `stat` a file. */
  edits?: "all" | "at rest" | "none";
  signal?: AbortSignal | undefined;
  /** Nobody reads the result, so a refusal is kept for the next sync that somebody does. */
  isUnattended?: boolean;
}

/** Keeps one folder equal to what a gateway has approved. Trouble with one skill goes to the gate's warnings. */
export class Follower {
  readonly #outbox: Outbox;
  readonly #gate: Gate;
  readonly #client: Client;
  readonly #config: GatewayConfig;
  readonly #repository: Repository;

  constructor(gate: Gate, config: GatewayConfig, client: Client) {
    this.#outbox = new Outbox(gate, client);
    this.#gate = gate;
    this.#client = client;
    this.#config = config;
    this.#repository = new Repository(join(gate.config.stateDir, REPOSITORIES.followed));
  }

  /** Sends a request that was made from the folder as it is now, or keeps it until the gateway can be reached. */
  propose({ request, headers }: Outgoing, key: string = randomUUID()): Promise<ProposalResult> {
    const { store } = this.#folder();
    const { following, unsettled } = this.#gate.fleet;
    const isAtCommit = foldersNamedIn(store, request).every((folder) => !unsettled.get(folder));
    const base = (isAtCommit && following.get("")?.commit) || filesAsBase(store, request);
    return this.#outbox.propose(key, { request: { base, ...request }, headers });
  }

  async sync({ edits = "all", signal, isUnattended }: SyncOptions = {}): Promise<Synced> {
    const unlock = await this.#lock(signal);
    try {
      await this.#startAfreshIfEmpty();
      const written = await this.#catchUp(signal);
      const folder = this.#folder();
      const handEdits = new HandEdits(this.#gate, folder, this.#client);
      // An edit follows on the one before it, so that one's answer comes first.
      const hadWaiting = await this.#outbox.flush();
      if (edits !== "none") await handEdits.propose(edits === "at rest");
      const hasSent = (await this.#outbox.flush()) || hadWaiting;
      const verdicts = await handEdits.verdicts();
      if (hasSent || verdicts.length > 0) written.push(...(await this.#catchUp(signal)));
      await handEdits.release(verdicts);
      if (verdicts.length > 0) written.push(...(await this.#catchUp(signal)));

      for (const into of edits === "none" && written.length === 0 ? [] : this.#config.links)
        linkSkills(folder.store.root, folder.store.index.all(), into, (message) => this.#gate.warn(message));
      await this.#repository.pack();
      const { following, unsettled } = this.#gate.fleet;
      const { notices } = handEdits;
      return {
        commit: following.get("")?.commit ?? "",
        written: [...new Set(written)],
        unsettled: unsettled.keys(),
        notices,
        refusals: isUnattended ? [] : await this.#outbox.lateRefusals(),
        unsent: this.#gate.fleet.unsent(),
      };
    } catch (error) {
      throw signal?.aborted
        ? new Fault('The sync took too long for a session\'s start. "skillgate sync" has no such limit.')
        : await this.#repository.faultOf(`fetch the skills from ${this.#client.url}`, error);
    } finally {
      unlock();
    }
  }

  /** Syncs as changes happen, until the signal. */
  async follow(signal: AbortSignal, log: (message: string) => void): Promise<void> {
    let [lookedAt, hasNews] = [0, false];
    while (!signal.aborted) {
      try {
        // A new version does not wait for a look at every file, unless there has been none for a while.
        const isLookDue: boolean = !hasNews || performance.now() - lookedAt > MINUTE_MS;
        if (isLookDue) lookedAt = performance.now();
        const { commit, written, notices } = await this.sync({
          edits: isLookDue ? "at rest" : "none",
          signal,
          isUnattended: true,
        });
        if (written.length > 0) log(`Synced ${counted(written.length, "skill")}, up to ${commit}.`);
        for (const notice of notices) log(notice);
        hasNews = (await this.#client.head({ have: this.#have(), after: commit })).commit !== commit;
      } catch (error) {
        if (!signal.aborted) this.#gate.warn(messageOf(error));
        await sleep(RETRY_MS * (1 + Math.random()), undefined, { signal }).catch(() => {});
      }
    }
  }

  #folder(): FollowedFolder {
    return new FollowedFolder(this.#gate, this.#config.store.dir, this.#repository);
  }

  /** Writes and fetches until the gateway has nothing newer, which also tells it what this machine holds. */
  async #catchUp(signal: AbortSignal | undefined): Promise<string[]> {
    const { following } = this.#gate.fleet;
    const written: string[] = [];
    for (let fetches = 0; ; fetches++) {
      const folder = this.#folder();
      // What a killed sync had begun is finished before another version can take its place.
      if (this.#repository.head()) await folder.write();
      written.push(...folder.written);
      if (fetches === MOST_FETCHES) return written;
      const known = following.get("");
      const head = { ...(await this.#client.head({ have: this.#have() })), dir: folder.store.root };
      if (head.commit === known?.commit && head.commit === this.#repository.head()) {
        if (JSON.stringify(head) !== JSON.stringify(known)) await this.#gate.transaction(() => following.set("", head));
        return written;
      }

      await this.#repository.fetch(`${this.#client.url}/v1/store.git`, this.#client.token, signal);
      const commit = this.#repository.head() ?? "";
      const versions = await folder.versionsAt(commit, known?.commit);
      await this.#gate.transaction(() => {
        for (const [name, version] of versions) {
          const skill = folder.skill(name);
          const base = skill.next?.base ?? known?.commit ?? commit;
          const next = sameVersion(skill.held, version) && base !== HALF_WRITTEN ? undefined : { version, base };
          if (next || skill.next) folder.save(name, { ...skill, next });
        }
        following.set("", { ...head, commit });
      });
    }
  }

  /** A machine is behind for as long as any of its skills is. */
  #have(): string {
    const waiting = this.#folder()
      .unsettled()
      .find(([, { next }]) => next);
    return waiting?.[1].next?.base ?? this.#gate.fleet.following.get("")?.commit ?? "";
  }

  /** A folder that is gone or empty is filled again, and is not taken for the removal of every skill. */
  async #startAfreshIfEmpty(): Promise<void> {
    const { following, skills, unsettled } = this.#gate.fleet;
    const { dir } = this.#config.store;
    const known = following.get("");
    if (!isUnused(dir)) {
      if (known?.dir === dir) return;
      throw new Fault(`${dir} holds files that did not come from the gateway. Move them away, and sync again.`);
    }
    if (known?.dir === dir && skills.keys().length === 0) return;
    await this.#gate.transaction(() => {
      for (const entries of [following, skills, unsettled]) for (const key of entries.keys()) entries.delete(key);
    });
  }

  async #lock(signal: AbortSignal | undefined): Promise<() => void> {
    for (; !signal?.aborted; await sleep(20)) {
      const unlock = takeLock(this.#gate.config.stateDir, "sync", 0);
      if (unlock) return unlock;
    }
    throw new Fault("Another sync is still running.");
  }
}
