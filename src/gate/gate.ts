import { resolve } from "node:path";
import { expandHome } from "../base/home.js";
import { quoted, Refusal } from "../base/refusal.js";
import type { Change } from "../changes/change.js";
import type { Config } from "../config/config.js";
import { findProjectFolders } from "../config/find-projects.js";
import { DEFAULT_STORE } from "../config/folders.js";
import { skillStoreOf } from "../config/open-store.js";
import type { StoreConfig } from "../config/store.js";
import { type StorePath, storePathAt } from "../config/store-lookup.js";
import type { ChangeReader } from "../ledger/changes.js";
import type { ChatRecords } from "../ledger/chat-records.js";
import type { FleetRecords } from "../ledger/fleet-records.js";
import type { History } from "../ledger/history.js";
import type { AgentRecords, Ledger } from "../ledger/ledger.js";
import type { SourceRecords } from "../ledger/source-records.js";
import type { KnownStore } from "../ledger/store-names.js";
import { realPathOr } from "../skills/links.js";
import type { SkillStore } from "../skills/store.js";
import { ProjectStores } from "./project-stores.js";
import { identifyStores, storeNames } from "./store-identity.js";

export interface Store extends StoreConfig {
  /** What the ledger knows it by, whatever the config calls it. */
  id: string;
  skills: SkillStore;
}

const WARNING_PAUSE_MS = 10 * 60_000;

function openStore(config: StoreConfig, id: string): Store {
  return { ...config, id, skills: skillStoreOf(config) };
}

/** What every step of a change's life works with. The steps are the functions beside this file. */
export class Gate {
  /** For the gate's own steps. The linter keeps all other code to the views below. */
  readonly ledger: Ledger;
  readonly changes: ChangeReader;
  readonly history: Pick<History, "read" | "mark">;
  readonly chat: ChatRecords;
  readonly agents: AgentRecords;
  readonly fleet: FleetRecords;
  readonly sources: Omit<SourceRecords, "follow" | "move">;
  readonly #onWarning: (message: string) => void;
  readonly #warnedAt = new Map<string, number>();
  #config: Config;
  #stores = new Map<string, Store>();
  #projects: ProjectStores<Store> | undefined;
  /** Projects' folders that have become links to other stores. */
  readonly #aliases = new Set<string>();

  constructor(config: Config, ledger: Ledger, onWarning: (message: string) => void) {
    this.ledger = ledger;
    this.changes = ledger.changes;
    this.history = ledger.history;
    this.chat = ledger.chat;
    this.agents = ledger.agents;
    this.fleet = ledger.fleet;
    this.sources = ledger.sources;
    this.#onWarning = onWarning;
    this.#config = config;
  }

  get config(): Config {
    return this.#config;
  }

  /** The configured ones, then the projects' that are known so far. `findProjects` looks for more. */
  get stores(): Store[] {
    const ofProjects = this.#projects?.all().filter(({ dir }) => !this.#aliases.has(dir)) ?? [];
    return [...this.#stores.values(), ...ofProjects];
  }

  /** Also when the gate opens. It writes only when a store is new to the ledger, or has a new name or folder. */
  async reconfigure(config: Config): Promise<void> {
    const { stores, storeNames: names } = this.ledger;
    const isKnown = ([id, store]: [string, KnownStore]) => JSON.stringify(known.get(id)) === JSON.stringify(store);
    const configured = config.stores;
    let known = stores.all();
    let identified = identifyStores(configured, known);
    try {
      if (identified.every(isKnown)) return;
      await this.ledger.write(() => {
        known = stores.all();
        identified = identifyStores(configured, known);
        for (const [id, store] of identified) stores.set(id, store);
      });
    } finally {
      // On a full disk the ledger can still be read.
      this.#config = config;
      names.reset(storeNames(identified, known), () => this.#projects?.refresh());
      this.#stores = new Map(configured.map((store) => [store.name, openStore(store, names.idOf(store.name))]));
      const configuredIds = identified.map(([id]) => id);
      this.#projects = config.projects && new ProjectStores(config.projects, this.ledger, configuredIds, openStore);
      this.#projects?.refresh();
    }
  }

  storeOf({ storeId }: Pick<Change, "storeId">): Store | Refusal {
    const ofProject = this.#projects?.withId(storeId);
    if (ofProject) return ofProject;
    const name = this.ledger.storeNames.nameOf(storeId);
    const store = this.#stores.get(name);
    if (store?.id === storeId) return store;
    if (!store && name !== DEFAULT_STORE) return this.#noStore(name);
    return new Refusal("unknown_store", `The config no longer has the store that was called ${quoted(name)}.`);
  }

  /** By its name or, failing that, by its folder's path. */
  store(name = DEFAULT_STORE): Store | Refusal {
    const configured = this.#stores.get(name === DEFAULT_STORE ? this.#config.defaultStore : name);
    if (configured) return configured;
    const folder = this.#projects?.folders.named(name);
    const dir = folder?.dir ?? (/[\\/]/.test(name) ? resolve(expandHome(name)) : undefined);
    const found = dir === undefined ? undefined : this.storeAt(dir);
    return found?.path === "" ? found.store : this.#noStore(name);
  }

  #noStore(name: string): Refusal {
    const roots = this.#config.projects?.under.map((dir) => `the skills folders of the projects under ${dir}`) ?? [];
    const names = [...this.#stores.keys(), ...roots].join(", ");
    return new Refusal("unknown_store", `The config has no store ${quoted(name)}. Its stores are: ${names}.`);
  }

  /** As `storePathAt`. */
  storeAt(path: string, cwd?: string): StorePath<Store> | undefined {
    const found = storePathAt(this.#config, path, cwd);
    if (!found) return undefined;
    const folder = this.#projects?.folders.named(found.store.name);
    const store = folder ? this.#projects?.at(folder) : this.#stores.get(found.store.name);
    return store && { ...found, store };
  }

  /** As `storeAt`, but only where the path ends. */
  storeHolding(path: string): StorePath<Store> | undefined {
    const found = this.storeAt(path);
    return found?.leavesStore ? undefined : found;
  }

  /** Looks through the folders under `projects`, which only what lists or watches every store has to do. */
  async findProjects(pause?: () => Promise<void>): Promise<void> {
    const projects = this.#projects;
    if (!projects) return;
    for (const folders of findProjectFolders(projects.folders, undefined, { withFiles: true })) {
      for (const { dir } of folders) {
        const realDir = realPathOr(dir);
        const isAsKnown = realDir === dir && projects.seenAt(dir) !== undefined;
        if (isAsKnown || this.storeAt(dir)?.store.dir === dir) this.#aliases.delete(dir);
        else this.#aliases.add(dir);
      }
      await pause?.();
    }
    if (projects.hasUnsaved) await this.ledger.write(() => projects.save());
  }

  /** Within a transaction, before anything else is recorded of this store. */
  remember(store: Store): void {
    this.#projects?.save(store);
  }

  /** Writes to `chat`, `agents`, `fleet` and `sources` go inside one. */
  transaction<Result>(work: () => Result): Promise<Result> {
    return this.ledger.write(work);
  }

  get ledgerFile(): string {
    return this.ledger.database.file;
  }

  /** Throws once the ledger has been deleted or replaced under this process. */
  requireLedger(): void {
    this.ledger.database.requireInPlace();
  }

  /** Differs from the last call's whenever anyone has written to the ledger since. */
  ledgerStamp(): string {
    return this.ledger.database.stamp();
  }

  /** Tells the channels of trouble that needs a person: all of them, or those that review `store`. */
  alert(problem: string, store?: Store): Promise<void> {
    return this.ledger.write(() => this.ledger.announcements.add("alert", undefined, problem, store?.name));
  }

  /** At once. `closeGate` first does the work that follows a decision. */
  close(): void {
    this.ledger.database.close();
  }

  /** For trouble that fails nothing. A warning that keeps coming is given once in ten minutes. */
  warn(message: string): void {
    const now = Date.now();
    for (const [earlier, at] of this.#warnedAt) if (now - at > WARNING_PAUSE_MS) this.#warnedAt.delete(earlier);
    if (this.#warnedAt.has(message)) return;
    this.#warnedAt.set(message, now);
    this.#onWarning(message);
  }
}
