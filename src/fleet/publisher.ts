import { EventEmitter, once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { Fault, isSystemError, messageOf } from "../base/fault.js";
import { quoted, Refusal } from "../base/refusal.js";
import { MINUTE_MS } from "../base/time.js";
import { approvedSkill, type Gate, requireMounted, type Store, watchedSkills, writtenBetween } from "../gate/index.js";
import { hashOf, type SkillFile } from "../skills/files.js";
import { parentsOf } from "../skills/paths.js";
import { isPlainPath } from "../skills/tree.js";
import { recordMachines } from "./machines.js";
import { REPOSITORIES, Repository } from "./repository.js";
import { entryOf, type Tree } from "./versions.js";

const LOOK_EVERY_MS = 200;
/** A hand edit in a store that is not watched counts as approved, and leaves no event. */
const COMPARE_ALL_EVERY_MS = 2 * MINUTE_MS;
const RETRY_MS = 5000;

export function publishedRepository({ config }: Gate, store: Store): Repository {
  return new Repository(join(config.stateDir, REPOSITORIES.published, `${hashOf(store.id).slice(0, 16)}.git`));
}

/** The publishers of a running gateway. A store has one from the time that it is first fetched. */
export class Publishers {
  readonly #gate: Gate;
  readonly #byStore = new Map<string, Publisher>();

  constructor(gate: Gate) {
    this.#gate = gate;
    for (const agent of gate.config.http?.agents ?? []) {
      const store = gate.store(agent.store);
      if (!(store instanceof Refusal) && publishedRepository(gate, store).exists()) this.of(agent.store);
    }
  }

  of(name: string): Publisher | Refusal {
    const store = this.#gate.store(name);
    if (store instanceof Refusal) return store;
    if (store.files) {
      const error =
        "This token's store holds instruction files or memory, which are never shared. Use a token for a store of skills.";
      return new Refusal("not_shared", error);
    }
    const publisher = this.#byStore.get(store.id) ?? new Publisher(this.#gate, store);
    this.#byStore.set(store.id, publisher);
    return publisher;
  }

  close(): void {
    for (const publisher of this.#byStore.values()) publisher.close();
  }
}

interface Published {
  commit: string;
  tree: Tree;
  /** The history up to here is in it. */
  mark: number;
  /** When all of it was last compared with what is approved, and under which settings. */
  compared: { at: number; store: Store };
}

/**
 * Keeps a store's repository equal to what is approved. It starts by comparing the two in full, so a repository that is
 * missing, or that a restore has left out of step, needs no other repair.
 */
export class Publisher {
  readonly repository: Repository;
  readonly #gate: Gate;
  readonly #storeId: string;
  readonly #commits = new EventEmitter().setMaxListeners(0);
  #published: Published | undefined;
  #advancing: Promise<Published> | undefined;
  #reported = new Map<string, string>();
  #recordedHead: string | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(gate: Gate, store: Store) {
    this.repository = publishedRepository(gate, store);
    this.#gate = gate;
    this.#storeId = store.id;
    this.#lookIn(0);
  }

  get store(): Store {
    const store = this.#gate.storeOf({ storeId: this.#storeId });
    if (store instanceof Refusal) throw new Fault(store.error);
    return store;
  }

  /** A commit with all that was approved before the call. With nothing new, it starts no process. */
  async head(): Promise<string> {
    const mark = this.#gate.history.mark();
    let published = this.#published?.commit === this.repository.head() ? this.#published : undefined;
    while (!published || published.mark < mark) published = await this.#advance();
    return published.commit;
  }

  /** Resolves once the head is another than `commit`, or after `waitMs`. */
  async headAfter(commit: string | undefined, waitMs: number): Promise<string> {
    if ((await this.head()) === commit)
      await once(this.#commits, "commit", { signal: AbortSignal.timeout(waitMs) }).catch(() => {});
    return this.head();
  }

  /** It reaches the ledger a moment later, together with what other machines have said. */
  report(agent: string, commit: string): void {
    const recorded = this.#gate.fleet.machines.get(`${this.#storeId}/${agent}`)?.commit;
    if (commit !== recorded || this.#reported.has(agent)) this.#reported.set(agent, commit);
  }

  close(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }

  #lookIn(ms: number): void {
    this.#timer = setTimeout(async () => {
      let pause = LOOK_EVERY_MS;
      try {
        await this.#look();
      } catch (error) {
        if (this.#timer) this.#gate.warn(messageOf(error));
        pause = RETRY_MS;
      }
      if (this.#timer) this.#lookIn(pause);
    }, ms);
  }

  async #look(): Promise<void> {
    if (this.#published && this.#isComparisonDue(this.#published)) await this.#advance();
    const head = await this.head();
    if (head === this.#recordedHead && this.#reported.size === 0) return;
    const reported = this.#reported;
    this.#reported = new Map();
    await recordMachines(this.#gate, this.store, head, reported);
    this.#recordedHead = head;
  }

  #isComparisonDue({ compared }: Published): boolean {
    return compared.store !== this.store || Math.abs(Date.now() - compared.at) > COMPARE_ALL_EVERY_MS;
  }

  /** One at a time, however many ask. */
  #advance(): Promise<Published> {
    this.#advancing ??= this.#publish()
      .catch(async (error) => {
        this.#published = undefined;
        throw await this.repository.faultOf("publish the approved skills", error);
      })
      .finally(() => {
        this.#advancing = undefined;
      });
    return this.#advancing;
  }

  async #publish(): Promise<Published> {
    const [gate, store, repository] = [this.#gate, this.store, this.repository];
    requireMounted(gate, store);
    // A mistyped folder would be published as the removal of every skill.
    if (!existsSync(store.dir))
      throw new Fault(
        `The gateway's store ${quoted(store.name)} has no folder, so nothing is shared. Mend its dir, or make the folder.`,
      );
    const [mark, parent] = [gate.history.mark(), repository.head()];
    const last = this.#published?.commit === parent ? this.#published : undefined;
    const tree = last?.tree ?? (parent ? await repository.tree(parent) : new Map());
    const { ids, folders } = writtenBetween(gate, store, last?.mark ?? mark, mark);
    const compared = last && !this.#isComparisonDue(last) ? last.compared : undefined;
    const files = await this.#differences(store, tree, compared && new Set(folders));

    if (files.size > 0 || !parent) await repository.commit(ids.join("\n") || "Approved skills", files);
    for (const [path, file] of files) {
      if (file) tree.set(path, entryOf(file));
      else tree.delete(path);
    }
    const commit = repository.head() ?? "";
    this.#published = { commit, tree, mark, compared: compared ?? { at: Date.now(), store } };
    if (commit !== last?.commit) this.#commits.emit("commit");
    if (commit !== parent) repository.pack().catch((error) => gate.warn(messageOf(error)));
    return this.#published;
  }

  /** What makes the tree equal to the approved skills: those in or around the `changed` folders, or else all. */
  async #differences(store: Store, tree: Tree, changed: Set<string> | undefined) {
    const files = new Map<string, SkillFile | undefined>();
    if (changed?.size === 0) return files;
    const isChanged = (path: string) => !changed || [path, ...parentsOf(path)].some((each) => changed.has(each));
    const around = new Set([...(changed ?? [])].flatMap(parentsOf));
    for (const path of tree.keys()) if (isChanged(path)) files.set(path, undefined);

    for (const folder of watchedSkills(this.#gate, store).filter((each) => isChanged(each) || around.has(each))) {
      await nextTurn();
      try {
        for (const [path, file] of await approvedSkill(this.#gate, store, folder)) {
          if (tree.get(`${folder}/${path}`) === entryOf(file)) files.delete(`${folder}/${path}`);
          else if (isPlainPath(folder, path)) files.set(`${folder}/${path}`, file);
        }
      } catch (error) {
        // One skill that cannot be read stays as it was, and holds up no other.
        if (!isSystemError(error)) throw error;
        for (const path of files.keys()) if (path.startsWith(`${folder}/`)) files.delete(path);
        this.#gate.warn(`Could not publish the skill ${folder}: ${messageOf(error)}`);
      }
    }
    return files;
  }
}
