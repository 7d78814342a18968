import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { type ProjectFolder, ProjectFolders } from "../config/project-folders.js";
import type { ProjectsConfig } from "../config/projects.js";
import type { StoreConfig } from "../config/store.js";
import type { Ledger } from "../ledger/ledger.js";
import type { KnownStore } from "../ledger/store-names.js";
import { hashOf } from "../skills/files.js";
import { realPathOr } from "../skills/links.js";
import { identifyProjectStore } from "./store-identity.js";

/**
 * The stores that `projects` stands for. The disk is not searched for them: they are those that the ledger knows,
 * from whichever process, and those that this one has been asked about.
 */
export class ProjectStores<Store extends StoreConfig & { id: string }> {
  readonly folders: ProjectFolders;
  readonly #settings: StoreConfig;
  readonly #ledger: Ledger;
  readonly #configuredIds: Set<string>;
  readonly #open: (config: StoreConfig, id: string) => Store;
  /** Both by the store's folder. */
  #saved = new Map<string, Store>();
  readonly #unsaved = new Map<string, Store>();
  #savedById = new Map<string, Store>();
  /** Two projects may link to one folder, which is one store. */
  readonly #dirsByRealDir = new Map<string, string>();
  #known = new Map<string, KnownStore>();
  #stamp: string | undefined;

  constructor(
    projects: ProjectsConfig,
    ledger: Ledger,
    configuredIds: string[],
    open: (config: StoreConfig, id: string) => Store,
  ) {
    this.folders = new ProjectFolders(projects);
    this.#settings = projects.settings;
    this.#ledger = ledger;
    this.#configuredIds = new Set(configuredIds);
    this.#open = open;
  }

  all(): Store[] {
    this.refresh();
    const moved = new Set([...this.#unsaved.values()].map(({ id }) => id));
    return [...[...this.#saved.values()].filter(({ id }) => !moved.has(id)), ...this.#unsaved.values()];
  }

  /** Only one that has been seen before, by this process or in the ledger. */
  seenAt(dir: string): Store | undefined {
    return this.#saved.get(dir) ?? this.#unsaved.get(dir);
  }

  withId(id: string): Store | undefined {
    const unsaved = [...this.#unsaved.values()].find((store) => store.id === id);
    if (unsaved || this.#configuredIds.has(id)) return unsaved;
    const saved = () => this.#savedById.get(id);
    // Another process may have found it, or found where it has been moved to.
    if (!existsSync(saved()?.project?.dir ?? "")) this.refresh();
    return saved();
  }

  at(folder: ProjectFolder): Store {
    this.refresh();
    const seen = this.seenAt(folder.dir);
    if (seen) return seen;
    const recorded = recordOf(folder);
    const twin = this.seenAt(this.#dirsByRealDir.get(recorded.realDir) ?? "");
    if (twin) return twin;
    const store = this.#storeOf(folder, identifyProjectStore(recorded, this.#known, this.#configuredIds));
    this.#dirsByRealDir.set(recorded.realDir, folder.dir);
    this.#unsaved.set(folder.dir, store);
    return store;
  }

  get hasUnsaved(): boolean {
    return this.#unsaved.size > 0;
  }

  /** Within a transaction: records the stores that are new to the ledger, and `store` as it is now. */
  save(store?: Store): void {
    for (const { id, name, dir, project } of [...this.#unsaved.values(), ...(store ? [store] : [])]) {
      const [known, now] = [this.#ledger.stores.get(id), project && recordOf({ name, dir, project })];
      // A project that is gone may turn up elsewhere.
      const record = now && { ...now, inode: now.inode ?? known?.inode };
      if (record && JSON.stringify(record) !== JSON.stringify(known)) this.#ledger.stores.set(id, record);
    }
  }

  refresh(): void {
    const stamp = this.#ledger.stores.stamp();
    if (stamp === this.#stamp) return;
    this.#stamp = stamp;
    this.#known = this.#ledger.stores.all();
    const saved = new Map<string, Store>();
    for (const [id, { dir, realDir = dir }] of this.#known) {
      if (this.#configuredIds.has(id)) continue;
      const folder = this.folders.withDir(dir) ?? this.folders.withDir(realDir);
      if (!folder) continue;
      const seen = this.seenAt(folder.dir);
      saved.set(folder.dir, seen?.id === id ? seen : this.#storeOf(folder, id));
      this.#dirsByRealDir.set(realDir, folder.dir);
      this.#unsaved.delete(folder.dir);
    }
    this.#saved = saved;
    this.#savedById = new Map([...saved.values()].map((store) => [store.id, store]));
  }

  #storeOf(folder: ProjectFolder, id: string): Store {
    const pendingDir = join(this.#settings.pendingDir, hashOf(id).slice(0, 12));
    this.#ledger.storeNames.add(id, folder.name);
    return this.#open({ ...this.#settings, ...folder, pendingDir }, id);
  }
}

function recordOf({ name, dir, project }: ProjectFolder) {
  return { name, dir, realDir: realPathOr(dir), inode: inodeOf(project.dir, name.slice(project.name.length)) };
}

/** Without a time of birth, a number that the system has used again could not be told from a move. */
function inodeOf(projectDir: string, skillsDir: string): string | undefined {
  try {
    const { dev, ino, birthtimeMs } = statSync(projectDir);
    return birthtimeMs > 0 ? `${dev}:${ino}:${birthtimeMs}${skillsDir}` : undefined;
  } catch {
    return undefined;
  }
}
