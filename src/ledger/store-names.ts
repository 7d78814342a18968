import { isAmong } from "../config/store-lookup.js";

/** A store as the ledger last saw it. */
export interface KnownStore {
  name: string;
  dir: string;
  /** `dir` with its links followed. Absent while that folder has never been seen to exist. */
  realDir?: string | undefined;
  /** For a store of single files. */
  files?: string[] | undefined;
  /** For a project's store: what it is known by when the project has been moved. */
  inode?: string | undefined;
  /** From schema 1, which knew a store by its name and kept its folder only for drift. */
  isGuess?: boolean | undefined;
}

/** Rows hold a store's id, which outlasts its name. This translates for the config that one process has. */
export class StoreNames {
  readonly #names = new Map<string, string>();
  readonly #ids = new Map<string, string>();
  #refresh = () => {};

  /** Takes names by id. `refresh` adds the stores that other processes have recorded since. */
  reset(names: Iterable<[string, string]>, refresh: () => void): void {
    this.#refresh = refresh;
    this.#names.clear();
    this.#ids.clear();
    for (const [id, name] of names) this.add(id, name);
  }

  add(id: string, name: string): void {
    this.#names.set(id, name);
    this.#ids.set(name, id);
  }

  nameOf(id: string): string {
    if (!this.#names.has(id)) this.#refresh();
    return this.#names.get(id) ?? id;
  }

  /** A name that no store has any longer gives an id that no row holds. */
  idOf(name: string): string {
    return this.#ids.get(name) ?? (this.#names.has(name) ? "" : name);
  }

  /** As the JSON list that queries take, or null for every store. */
  idList(names: readonly string[] | undefined): string | null {
    if (!names) return null;
    const groups = names.filter((name) => name.endsWith("/"));
    if (groups.length > 0 || names.some((name) => !this.#ids.has(name))) this.#refresh();
    const members = groups.length > 0 ? [...this.#names].filter(([, name]) => isAmong(groups, name)) : [];
    return JSON.stringify([...names.map((name) => this.idOf(name)), ...members.map(([id]) => id)]);
  }
}
