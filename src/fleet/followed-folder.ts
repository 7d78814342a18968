import { existsSync } from "node:fs";
import { join } from "node:path";
import { Fault, isSystemError, messageOf } from "../base/fault.js";
import type { FollowedSkill, Gate, Version } from "../gate/index.js";
import { editBetween } from "../skills/edit.js";
import { hashOf, SKILL_FILE, type SkillFiles } from "../skills/files.js";
import { FolderStore } from "../skills/folder-store.js";
import { skillAt } from "../skills/kinds.js";
import { movesIn, withMoves } from "../skills/moves.js";
import { byClass, confidentialUnder } from "../skills/own-files.js";
import { parentsOf } from "../skills/paths.js";
import { entryAt, listFolder, stampOf } from "../skills/read.js";
import { skillsInTree } from "../skills/tree.js";
import { makeFolders, moveRemains } from "../skills/write.js";
import { sharedFilesOf } from "./base.js";
import type { Repository } from "./repository.js";
import { entryOf, sameVersion, versionOf } from "./versions.js";

/** The base of a skill while it is written. An edit after a kill may be of either version, so it gets a warning. */
export const HALF_WRITTEN = "0".repeat(40);
const TAG = "sync";
const SKILLS_AT_ONCE = 50;
/** File times tick coarsely, so a file that was written this recently could be written again without a sign. */
const CLOCK_TICK_MS = 2000;

/** Whether a folder holds nothing, or nothing but what hosts and tools keep there. */
export function isUnused(dir: string): boolean {
  return listFolder(dir).every(({ name }) => name.startsWith("."));
}

/**
 * The followed folder, and the record of what each of its skills holds. A version is recorded as `next` before any of
 * it is written, so after a kill a file of either version is known to be nobody's edit.
 */
export class FollowedFolder {
  readonly store: FolderStore;
  /** The skills that this object has written or removed. */
  readonly written = new Set<string>();
  readonly #gate: Gate;
  readonly #repository: Repository;

  constructor(gate: Gate, dir: string, repository: Repository) {
    this.store = new FolderStore(dir, join(dir, ".pending"), "generic", gate.fleet.following.get("")?.ignore);
    this.#gate = gate;
    this.#repository = repository;
  }

  /** Those with a version to write, or with a hand edit. */
  unsettled(): [string, FollowedSkill][] {
    return this.#gate.fleet.unsettled.keys().map((folder) => [folder, this.skill(folder)]);
  }

  skill(folder: string): FollowedSkill {
    return this.#gate.fleet.skills.get(folder) ?? { held: [] };
  }

  /** Within a transaction. */
  save(folder: string, skill: FollowedSkill): void {
    const { skills, unsettled } = this.#gate.fleet;
    if (skill.next || skill.edit) unsettled.set(folder, true);
    else unsettled.delete(folder);
    if (skill.next || skill.edit || skill.held.length > 0) skills.set(folder, skill);
    else skills.delete(folder);
  }

  /** What a commit has of each skill that may differ from the record, which is at the commit `from`. */
  async versionsAt(commit: string, from: string | undefined): Promise<Map<string, Version>> {
    const { skills } = this.#gate.fleet;
    const paths = from ? await this.#repository.changedPaths(from, commit).catch(() => undefined) : undefined;
    const outermost = (path: string) =>
      parentsOf(path).findLast((parent) => skills.get(parent) || paths?.includes(`${parent}/SKILL.md`));
    const folders =
      paths && paths.length <= 20 * SKILLS_AT_ONCE
        ? [...new Set(paths.flatMap((path) => outermost(path) ?? []))]
        : undefined;
    if (folders?.length === 0) return new Map();
    const known = folders?.flatMap((folder) => [folder, ...skills.keys(`${folder}/`)]) ?? skills.keys();
    const removed = known.map((folder): [string, Version] => [folder, []]);
    return new Map([...removed, ...skillsInTree(await this.#repository.tree(commit, folders))]);
  }

  /** Writes each version that waits, except over a hand edit. */
  async write(): Promise<void> {
    await this.#noteMoves();
    const ready = this.unsettled().filter(([folder, skill]) =>
      this.#guarded(folder, () => skill.next && !isEdited(skill, versionOf(this.filesOf(folder)))),
    );
    // A skill that goes may be making room for another.
    ready.sort(([, a], [, b]) => (a.next?.version.length ?? 0) - (b.next?.version.length ?? 0));
    const pathsOf = ([folder, { held, next }]: (typeof ready)[number]) =>
      [...held, ...(next?.version ?? [])].map(([path]) => `${folder}/${path}`);
    if (ready.length > 0)
      this.store.sweep(
        TAG,
        ready.flatMap(pathsOf).filter((path) => !this.store.isBehindLink(path)),
      );

    for (let start = 0; start < ready.length; start += SKILLS_AT_ONCE) {
      const batch = ready.slice(start, start + SKILLS_AT_ONCE);
      const contents = await this.#repository.read(batch.map(([, { next }]) => next?.version ?? []));
      await this.#gate.transaction(() => {
        for (const [folder, skill] of batch)
          this.save(folder, { ...skill, next: skill.next && { ...skill.next, base: HALF_WRITTEN } });
      });
      const written = batch.map(([folder, skill], index) => ({
        folder,
        held: this.#guarded(folder, () => this.#replace(folder, skill, contents[index] ?? new Map())),
      }));
      await this.#gate.transaction(() => {
        for (const { folder, held } of written) if (held) this.save(folder, { held, edit: this.skill(folder).edit });
      });
    }
  }

  /**
   * Git knows no moves, and a skill's own files have to follow it. It is noted first, so that a kill does not lose it.
   */
  async #noteMoves(): Promise<void> {
    const unsettled = this.unsettled();
    const gone = unsettled.filter(([, { next, edit }]) => next?.version.length === 0 && !edit);
    const added = unsettled.filter(([, { held, next }]) => held.length === 0 && next && !next.movedFrom);
    if (gone.length === 0 || added.length === 0) return;
    const contents = await this.#repository.read(added.map(([, { next }]) => next?.version ?? []));
    const edit = [
      ...gone.flatMap(
        ([folder]) => this.#guarded(folder, () => editBetween(skillAt(folder), this.filesOf(folder), new Map())) ?? [],
      ),
      ...added.flatMap(([folder], index) => editBetween(skillAt(folder), new Map(), contents[index] ?? new Map())),
    ];
    // A folder that becomes a category keeps what is in it.
    const moves = movesIn(withMoves(edit, [], (folder) => this.#gate.fleet.skills.keys(`${folder}/`).length === 0));
    await this.#gate.transaction(() => {
      for (const { from, to } of moves) {
        const { next, ...skill } = this.skill(to);
        this.save(to, { ...skill, next: next && { ...next, movedFrom: from } });
      }
    });
  }

  #replace(folder: string, skill: FollowedSkill, fetched: SkillFiles): Version | undefined {
    const live = this.filesOf(folder);
    if (isEdited(skill, versionOf(live))) return undefined;
    const files = byClass(confidentialUnder(this.store.isOwn), fetched).parts;
    const writes = [...new Set([...live.keys(), ...files.keys()])].flatMap((path) => {
      const [replaces, file] = [live.get(path), files.get(path)];
      return replaces && file && entryOf(replaces) === entryOf(file)
        ? []
        : { path: `${folder}/${path}`, file, replaces };
    });
    const blocked = writes.find(({ path }) => this.store.readFile(path) === "blocked");
    if (blocked) throw new Fault(`${blocked.path} is a link or lies behind one. Remove the link.`);
    makeFolders(this.store.root);
    this.store.write(TAG, writes);
    const { movedFrom } = skill.next ?? {};
    // One that was edited by hand has stayed, and still needs them.
    if (movedFrom && !existsSync(join(this.store.root, movedFrom, SKILL_FILE)))
      moveRemains(this.store.root, movedFrom, folder);
    if (writes.length > 0) this.written.add(folder);
    return versionOf(files);
  }

  /** For a skill that is settled: what was written there. */
  async filesHeld(folder: string): Promise<SkillFiles> {
    const { held } = this.skill(folder);
    const [files = new Map()] = await this.#repository.read([held]);
    return files;
  }

  /** Without its SKILL.md a folder may be a category, whose files are those of other skills. */
  filesOf(folder: string): SkillFiles {
    if (this.store.isBehindLink(`${folder}/SKILL.md`)) throw new Fault("Its folder is a link. Remove the link.");
    const { held, next } = this.skill(folder);
    const known = new Set([...held, ...(next?.version ?? [])].map(([path]) => path));
    const isSkill = existsSync(join(this.store.root, folder, "SKILL.md"));
    return new Map([...sharedFilesOf(this.store, folder)].filter(([path]) => isSkill || known.has(path)));
  }

  /**
   * The skills that may have been edited by hand, or whose edit may have changed or gone, with their files. The others
   * cost one `stat` a file. With `atRest`, it passes over those that are being saved.
   */
  async *touched(atRest: boolean): AsyncIterable<[folder: string, files: SkillFiles]> {
    const recorded = this.#gate.fleet.skills.all();
    const added = this.store.index
      .all()
      .filter((folder) => !recorded.has(folder) && !this.store.isBehindLink(`${folder}/SKILL.md`));
    const stamps = new Map<string, string>();
    for (const folder of [...recorded.keys(), ...added]) {
      const skill = recorded.get(folder) ?? { held: [] };
      const files = this.#guarded(folder, () => {
        const entries = ["", ...this.store.list(folder).files.filter((path) => !this.store.isOwn(path))].flatMap(
          (path) => entryAt(join(this.store.root, folder, path)) ?? [],
        );
        const stamp = hashOf(entries.map(stampOf).join());
        const isAtRest = entries.every(({ ctimeMs }) => Math.abs(Date.now() - ctimeMs) > CLOCK_TICK_MS);
        if ((stamp === skill.stamp && !skill.edit) || (atRest && !isAtRest)) return undefined;
        const found = this.filesOf(folder);
        if (skill.edit || !sameVersion(versionOf(found), skill.held)) return found;
        if (isAtRest) stamps.set(folder, stamp);
        return undefined;
      });
      if (files) yield [folder, files];
    }
    if (stamps.size === 0) return;
    await this.#gate.transaction(() => {
      for (const [folder, stamp] of stamps) this.save(folder, { ...this.skill(folder), stamp });
    });
  }

  /** One skill that cannot be read or written holds up no other. */
  #guarded<Result>(folder: string, work: () => Result): Result | undefined {
    try {
      return work();
    } catch (error) {
      if (!(error instanceof Fault) && !isSystemError(error)) throw error;
      this.#gate.warn(`Could not sync the skill ${folder}: ${messageOf(error)}`);
      return undefined;
    }
  }
}

/** Whether any file is as neither of the skill's versions has it. */
export function isEdited({ held, next }: FollowedSkill, found: Version): boolean {
  const [before, after, live] = [new Map(held), new Map(next?.version ?? held), new Map(found)];
  return [...before.keys(), ...live.keys()].some(
    (path) => ![before.get(path), after.get(path)].includes(live.get(path)),
  );
}
