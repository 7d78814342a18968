import { isAbsolute } from "node:path";
import { withTilde } from "../base/home.js";
import { quoted, Refusal } from "../base/refusal.js";
import { nearestSpelling } from "../base/text.js";
import { type Edit, editBetween, nameOf, withEdit } from "../skills/edit.js";
import { SKILL_FILE, type SkillFiles } from "../skills/files.js";
import { headingIn } from "../skills/frontmatter.js";
import { mainFileOf } from "../skills/kinds.js";
import type { Move } from "../skills/moves.js";
import { movesIn, withMoves } from "../skills/moves.js";
import type { SkillFolder } from "../skills/read.js";
import type { SkillStore } from "../skills/store.js";

/** A store as it would be after some operations. Each skill is read once, and nothing is written. */
export class Draft {
  readonly store: SkillStore;
  readonly #live = new Map<string, SkillFolder>();
  readonly #drafted = new Map<string, SkillFiles>();

  readonly #waiting = new Map<string, SkillFiles>();
  readonly #waitingMoves: Move[];

  /** `waiting` is a change to build on, already carried over to the live files. */
  constructor(store: SkillStore, waiting: Edit = []) {
    this.store = store;
    this.#waitingMoves = movesIn(waiting);
    for (const { folder, files } of waiting) {
      this.set(folder, withEdit(this.live(folder).files, files));
      this.#waiting.set(folder, this.files(folder));
    }
  }

  live(folder: string): SkillFolder {
    const skill = this.#live.get(folder) ?? this.store.read(folder);
    this.#live.set(folder, skill);
    return skill;
  }

  files(folder: string): SkillFiles {
    return this.#drafted.get(folder) ?? this.live(folder).files;
  }

  set(folder: string, files: SkillFiles): void {
    this.#drafted.set(folder, files);
  }

  /** A skill that only the waiting change has, and that this request has not touched. */
  isFirstTry(folder: string): boolean {
    return this.#waiting.get(folder) === this.files(folder) && !this.store.index.holds(folder);
  }

  folders(): string[] {
    return [...this.#drafted.keys()];
  }

  /** The skills that a name could mean. */
  candidates(name: string, { nested }: { nested: boolean }): string[] | Refusal {
    const path = this.store.checkName(name);
    if (path instanceof Refusal) return path;
    const fits = (folder: string) => folder === path || (!isExact(name) && folder.endsWith(`/${path}`));
    const drafted = this.folders().filter(fits);
    const stored = isExact(name)
      ? [path].filter((folder) => this.store.index.holds(folder))
      : this.store.candidates(path, { nested: nested && drafted.length === 0 });
    return [...new Set([...stored, ...drafted])].filter(
      (folder) => this.#drafted.get(folder)?.has(mainFileOf(this.store.itemAt(folder))) ?? true,
    );
  }

  /** The folder of the one skill with this name: its folder's or, failing that, the one in its frontmatter. */
  find(name: string): string | Refusal {
    const folder = this.locate(name);
    return folder instanceof Refusal ? folder : this.store.realPathOf(folder);
  }

  /** As `find`, but no link is followed. */
  locate(name: string): string | Refusal {
    const byFolder = this.candidates(name, { nested: true });
    const titled = (Array.isArray(byFolder) && byFolder.length > 0) || isExact(name) ? [] : this.#titled(name);
    const found = titled.length > 0 ? titled : byFolder;
    if (found instanceof Refusal) return found;
    const [folder] = found;
    if (found.length > 1) return severalSkills(name, found);
    if (folder !== undefined) return folder;
    if (this.store.unit === "file") {
      const path = isAbsolute(name) ? this.store.shownName(name) : name;
      return new Refusal("skill_not_found", `There is no gated file ${quoted(path, 300)}.`);
    }
    const isAboutAsLong = (other: string) => Math.abs(other.length - nameOf(name).length) <= 2;
    const near = nearestSpelling(nameOf(name), this.store.index.all().map(nameOf).filter(isAboutAsLong), 0.6);
    const remedy = near && near !== name ? `Did you mean ${quoted(near)}?` : "List the skills to see their names.";
    return new Refusal("skill_not_found", `The store has no skill ${quoted(name)}. ${remedy}`);
  }

  #titled(name: string): string[] {
    const drafted = [...this.#drafted].filter(([, files]) => {
      const file = files.get(SKILL_FILE);
      return file && headingIn(file.bytes).name === name;
    });
    const stored = this.store.titled(name).filter((folder) => !this.#drafted.has(folder));
    return [...stored, ...drafted.map(([folder]) => folder)];
  }

  /** `named` are the moves that were asked for as such. */
  edit(named: readonly Move[] = []): Edit {
    const edit = [...this.#drafted].flatMap(([folder, files]) =>
      editBetween(this.store.itemAt(folder), this.live(folder).files, files),
    );
    // What comes out of a backup or a trash folder has never been reviewed, and is shown whole.
    return withMoves(edit, [...this.#waitingMoves, ...named], (folder) => this.store.isLive(folder));
  }
}

/**
 * A name that starts with "./" is a path from the store's root. Neither it nor its files' paths are read another way.
 */
export function isExact(name: string): boolean {
  return name.startsWith("./");
}

export function severalSkills(name: string, folders: string[]): Refusal {
  if (folders.every((folder) => isAbsolute(folder))) {
    const files = folders.map((folder) => quoted(withTilde(folder), 300)).join(", ");
    return new Refusal("ambiguous_name", `${quoted(name)} fits several files: ${files}. Use one of these as the name.`);
  }
  const paths = folders.map((folder) => quoted(folder.includes("/") ? folder : `./${folder}`)).join(", ");
  return new Refusal("ambiguous_name", `${quoted(name)} fits several skills: ${paths}. Use one of these as the name.`);
}
