import { type Dirent, existsSync, readdirSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { isAbsent, isDenied } from "../base/fault.js";
import { PLUGIN_FOLDER, SKILL_FILE } from "./files.js";
import { resolveLinks } from "./links.js";
import { parentsOf, pathWithin, UNLOADED_FOLDERS } from "./paths.js";
import { listReadable } from "./read.js";

interface Listing {
  changedAt: number;
  /** File times tick coarsely, so a listing made just after a write may have missed a second one. */
  trusted: boolean;
  isSkill: boolean;
  /** It is watched as a skill is, and is a category too, since the skills in it stand for themselves. */
  isPlugin?: boolean;
  skills: Set<string>;
  categories: string[];
}

const CLOCK_TICK_MS = 20;
const COARSE_CLOCK_TICK_MS = 2000;
const MAX_DEPTH = 32;

/**
 * Finds skills in category folders at any depth. A category is listed again only when its folder
 * has changed, so a look-up costs one `stat` a category, however many skills there are.
 */
export class SkillIndex {
  readonly #root: string;
  readonly #hidden: string;
  readonly #listings = new Map<string, Listing>();

  /** `hidden` is a folder never to look in. */
  constructor(root: string, hidden: string) {
    this.#root = root;
    this.#hidden = hidden;
  }

  /** Paths within the store. A skill inside another counts as files of the outer one. */
  all(): string[] {
    return this.#collect(
      (listing) => listing.skills,
      () => true,
    ).sort();
  }

  /** The folders that hold skills without being one, the store's own ("") first. */
  categories(): string[] {
    const folders: string[] = [];
    this.#walk("", (folder) => folders.push(folder));
    return folders;
  }

  named(name: string): string[] {
    return this.#collect(
      (listing) => (listing.skills.has(name) ? [name] : []),
      (plugin) => basename(plugin) === name,
    ).filter((path) => this.holds(path));
  }

  /** Also looks inside skills, which takes a walk of the whole store. */
  nestedNamed(name: string): string[] {
    const found: string[] = [];
    const visit = (folder: string) => {
      for (const entry of listReadable(join(this.#root, folder))) {
        if (!entry.isDirectory() || !this.#isSearched(folder, entry)) continue;
        const path = below(folder, entry.name);
        if (entry.name === name && this.holds(path)) found.push(path);
        visit(path);
      }
    };
    visit("");
    return found;
  }

  holds(path: string): boolean {
    return this.#isSkill(path) || (path !== "" && existsSync(join(this.#root, path, PLUGIN_FOLDER)));
  }

  #isSkill(path: string): boolean {
    return existsSync(join(this.#root, path, SKILL_FILE));
  }

  /** Has one skill, or without a path every skill, looked at anew: it may have become a category. */
  forget(path?: string): void {
    if (path === undefined) this.#listings.clear();
    const listing = path && this.#listings.get(parentsOf(path)[0] ?? "");
    if (!listing) return;
    listing.skills.delete(basename(path));
    listing.trusted = false;
  }

  #collect(namesIn: (listing: Listing) => Iterable<string>, takesPlugin: (path: string) => boolean): string[] {
    const paths: string[] = [];
    this.#walk("", (folder, listing) => {
      if (listing.isPlugin && takesPlugin(folder)) paths.push(folder);
      for (const name of namesIn(listing)) paths.push(below(folder, name));
    });
    return paths;
  }

  #walk(folder: string, visit: (folder: string, listing: Listing) => void, depth = 0): void {
    const listing = this.#listing(folder);
    if (!listing || depth > MAX_DEPTH) return;
    for (const name of [...listing.categories]) {
      // A workspace is known by what it holds, which comes after the folder itself.
      if (isHousekeepingFolder(this.#root, below(folder, name))) {
        listing.categories = listing.categories.filter((category) => category !== name);
      } else if (this.#listing(below(folder, name))?.isSkill) {
        listing.categories = listing.categories.filter((category) => category !== name);
        listing.skills.add(name);
      }
    }
    visit(folder, listing);
    for (const name of listing.categories) this.#walk(below(folder, name), visit, depth + 1);
  }

  #listing(folder: string): Listing | undefined {
    const absolute = join(this.#root, folder);
    const changedAt = changeTimeOf(absolute);
    if (changedAt === undefined) return undefined;
    const known = this.#listings.get(folder);
    if (known?.trusted && known.changedAt === changedAt) return known;

    const tick = changedAt % 1000 === 0 ? COARSE_CLOCK_TICK_MS : CLOCK_TICK_MS;
    const trusted = Date.now() - changedAt > tick;
    const listing: Listing = { changedAt, trusted, isSkill: false, skills: new Set(), categories: [] };
    for (const entry of listReadable(absolute)) {
      if (known?.skills.has(entry.name)) listing.skills.add(entry.name);
      else if (entry.name === SKILL_FILE) listing.isSkill = true;
      else if (entry.name === PLUGIN_FOLDER) listing.isPlugin = folder !== "";
      else if (entry.isFile() || !this.#isSearched(folder, entry)) continue;
      else if (this.#isSkill(below(folder, entry.name))) listing.skills.add(entry.name);
      else if (entry.isDirectory() || this.#isLinkedCategory(folder, entry)) listing.categories.push(entry.name);
    }
    this.#listings.set(folder, listing);
    return listing;
  }

  #isSearched(folder: string, entry: Dirent): boolean {
    if (UNLOADED_FOLDERS.has(entry.name) || isHousekeepingFolder(this.#root, below(folder, entry.name))) return false;
    return entry.name !== basename(this.#hidden) || join(this.#root, folder, entry.name) !== this.#hidden;
  }

  /** One link out of the store is followed, so that its skills are known. More could run in circles. */
  #isLinkedCategory(folder: string, entry: Dirent): boolean {
    const link = join(this.#root, folder, entry.name);
    if (!existsSync(link) || !statSync(link).isDirectory()) return false;
    const [root, target] = [resolveLinks(this.#root), resolveLinks(link)];
    const startsInside = pathWithin(root, resolveLinks(join(this.#root, folder))) !== undefined;
    return startsInside && pathWithin(root, target) === undefined && pathWithin(target, root) === undefined;
  }
}

/** Unlike the time of modification, it also moves when a folder becomes readable. */
function changeTimeOf(folder: string): number | undefined {
  try {
    return statSync(folder, { throwIfNoEntry: false })?.ctimeMs;
  } catch (error) {
    if (isAbsent(error) || isDenied(error)) return undefined;
    throw error;
  }
}

function below(folder: string, name: string): string {
  return folder ? `${folder}/${name}` : name;
}

/** The path of this folder's SKILL.md, if that is spelt in another case. Some agents load it so, and others do not. */
export function misnamedSkillFileIn(folder: string): string | undefined {
  try {
    const names = readdirSync(folder).filter((name) => name.toUpperCase() === SKILL_FILE.toUpperCase());
    return names[0] && !names.includes(SKILL_FILE) ? join(folder, names[0]) : undefined;
  } catch {
    // A folder that is absent or closed to this user shows no such file.
    return undefined;
  }
}

const TRASH = /^\.trash(?:es|-\d+)?$|^\$recycle\.bin$|^#recycle$|^lost\+found$/i;
const BACKUPS = /^\.(?:[a-z]+[-_])*(?:bak|backups?|snapshots?)(?:$|[-_.])/i;
const SYNC_HISTORY = /^\.(?:stversions|stfolder|sync|history|dropbox\.cache)$/i;
const BACKUP_OF = /^(.+)\.(?:bak|backup)(?:[-_.][^/]*)?$/i;
const TEST_RESULTS = /^(?:iteration-\d+|skill-snapshot)$/;

/**
 * Whether a host or a tool keeps this folder of a store for itself. The copies of skills in it take no name and are not
 * watched. Some hosts load them all the same, so a write there is gated like any other.
 */
function isHousekeepingFolder(root: string, folder: string): boolean {
  const name = folder.slice(folder.lastIndexOf("/") + 1);
  const isSkill = (path: string) => existsSync(join(root, path, SKILL_FILE));
  const isPlugin = () => existsSync(join(root, folder, PLUGIN_FOLDER));
  const original = BACKUP_OF.exec(folder)?.[1];
  if (original && isSkill(original)) return !isPlugin();
  const isKept =
    // Codex's own skills, and those that Claude Code fetches from an account.
    folder === ".system" ||
    folder === "synced" ||
    [TRASH, BACKUPS, SYNC_HISTORY].some((pattern) => pattern.test(name)) ||
    (name.endsWith("-workspace") && listReadable(join(root, folder)).some((entry) => TEST_RESULTS.test(entry.name)));
  // With a SKILL.md of its own it is a skill that every host loads, whatever it is called.
  return isKept && !isSkill(folder) && !isPlugin();
}

export function liesInHousekeeping(root: string, path: string): boolean {
  return [path, ...parentsOf(path)].some((folder) => isHousekeepingFolder(root, folder));
}
