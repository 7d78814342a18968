import type { KindRule } from "../skills/kinds.js";
import { realPathOr, spellingsOf } from "../skills/links.js";
import type { KnownLinks } from "../skills/named-files.js";
import { NamedFiles } from "../skills/named-files.js";
import { pathWithin } from "../skills/paths.js";
import { ProjectFolders, type ProjectPattern } from "./project-folders.js";

export interface StoreFolder {
  /** A guess when the config is broken. */
  name: string;
  dir: string;
  /** As in `StoreConfig`. */
  files?: string[] | undefined;
  kinds?: KindRule[] | undefined;
  project?: { dir: string } | undefined;
  /** A remote gateway keeps it. */
  isShared?: boolean | undefined;
}

/** The folder at which the paths of a store of single files start. */
export function rootOfFiles({ project }: StoreFolder): string {
  return project?.dir ?? "/";
}

/** Where the stores are. A `Config` is one. */
export interface StoreLayout {
  stores: readonly StoreFolder[];

  projects?: ProjectPattern | undefined;
  links?: KnownLinks;
}

export interface StorePath<Store = StoreFolder> {
  store: Store;
  /** Within the store, with "/" between segments; "" is the store's own folder. A single file's starts with a slash. */
  path: string;
  /** The path only passes through the store, by a link that leads out of every store. */
  leavesStore?: boolean;
}

/** The one answer to "which store holds this path?", links included. A named store comes before a project's. */
export function storePathAt(layout: StoreLayout, path: string, cwd = "/"): StorePath | undefined {
  const spellings = spellingsOf(path, cwd);
  const [end = "", ...links] = spellings;
  const holder = folderPathAt(layout, [end]) ?? singleFileAt(layout, spellings);
  const passed = holder ? undefined : folderPathAt(layout, links);
  return holder ?? (passed && { ...passed, leavesStore: true });
}

/** Those that are folders of skills. */
export function skillStoresOf<Store extends StoreFolder>({ stores }: { stores: readonly Store[] }): Store[] {
  return stores.filter(({ files }) => !files);
}

export function fileStoresOf<Store extends StoreFolder>({ stores }: { stores: readonly Store[] }): Store[] {
  return stores.filter(({ files }) => files);
}

function singleFileAt({ stores, projects, links }: StoreLayout, spellings: readonly string[]): StorePath | undefined {
  for (const store of fileStoresOf({ stores })) {
    const path =
      spellings[0] === realPathOr(store.dir) ? "" : new NamedFiles("/", store.files ?? [], links).at(spellings);
    if (path !== undefined) return { store, path };
  }
  if (!projects?.files?.length) return undefined;
  const folders = new ProjectFolders(projects);
  const store = folders.withDir(spellings[0] ?? "");
  return store ? { store, path: "" } : folders.fileAt(spellings, links);
}

function folderPathAt({ stores, projects }: StoreLayout, spellings: readonly string[]): StorePath | undefined {
  if (spellings.length === 0) return undefined;
  const configured = skillStoresOf({ stores }).map((store) => ({ store, root: realPathOr(store.dir) }));
  const folders = projects && new ProjectFolders(projects);
  for (const spelling of spellings) {
    for (const { store, root } of configured) {
      const path = pathWithin(root, spelling);
      if (path !== undefined) return { store, path };
    }
    const store = folders?.at(spelling) ?? folders?.linkedTo(spelling);
    const path = store && (pathWithin(store.dir, spelling) ?? pathWithin(realPathOr(store.dir), spelling));
    if (store && path !== undefined) return { store, path };
  }
  return undefined;
}

/** In a list of stores, stands for the skills folders of all projects. */
export const EVERY_PROJECT = "/";

/** An entry that ends in "/" covers the projects in a folder. Without a list, every store is covered. */
export function isAmong(stores: readonly string[] | undefined, name: string): boolean {
  const covers = (entry: string) =>
    entry === EVERY_PROJECT ? name.includes("/") : entry.endsWith("/") ? `${name}/`.startsWith(entry) : entry === name;
  return stores?.some(covers) ?? true;
}
