import type { Change } from "../changes/change.js";
import { contentOfSource, mapSource, type Source } from "../changes/source.js";
import type { SkillFile } from "../skills/files.js";
import type { Move } from "../skills/moves.js";
import { partnerOf } from "../skills/moves.js";
import type { Blobs } from "./blobs.js";
import type { Changes } from "./changes.js";
import type { Database } from "./database.js";
import { Entries } from "./entries.js";

interface Lineage {
  /** What another installer put there. */
  adopted?: Source | undefined;
  /** The applied changes since then that say where the skill is from, oldest first. The last one counts. */
  changes: number[];
}

/** A version of a skill that upstream was seen to have. */
export interface Sighting {
  /** Empty when the skill has vanished there. */
  tree: string;
  firstSeen: number;
  /** The id of the change that offered it. */
  offered?: string | undefined;
  /** The channels have been told that it vanished. */
  isTold?: boolean | undefined;
}

/** Where each skill came from. Keys are a store's id, a slash and the skill's folder. */
export class SourceRecords {
  readonly sightings: Entries<Sighting>;
  /** When a person first installed or updated, and when `serve` last looked upstream. */
  readonly times: Entries<number>;
  readonly #lineages: Entries<Lineage>;
  readonly #changes: Changes;
  readonly #blobs: Blobs;

  constructor(database: Database, changes: Changes, blobs: Blobs) {
    this.sightings = new Entries(database, "source-sighting");
    this.times = new Entries(database, "source-time");
    this.#lineages = new Entries(database, "source", ({ adopted }) => contentOfSource(adopted));
    this.#changes = changes;
    this.#blobs = blobs;
  }

  of(store: { id: string }, folder: string): Source | undefined {
    const { adopted, changes = [] } = this.#lineages.get(`${store.id}/${folder}`) ?? {};
    const last = changes.at(-1);
    return last === undefined ? adopted : this.#changes.bySeq(last)?.source;
  }

  withContent(source: Source): Source<SkillFile> {
    return mapSource(source, this.#blobs.get);
  }

  adopt(store: { id: string }, folder: string, source: Source<SkillFile>): void {
    this.#lineages.set(`${store.id}/${folder}`, { adopted: mapSource(source, this.#blobs.put), changes: [] });
  }

  /** In the transaction that moves a skill. */
  move(store: { id: string }, { from, to }: Move): void {
    const lineage = this.#lineages.get(`${store.id}/${from}`);
    if (lineage) this.#lineages.set(`${store.id}/${to}`, lineage);
    else this.#lineages.delete(`${store.id}/${to}`);
    this.#lineages.delete(`${store.id}/${from}`);
  }

  /** In the transaction that applies a change or undoes it. A new skill without a source ends that of its namesake. */
  follow({ seq, storeId, kind, state, source, effects, edit }: Change): void {
    if (kind === "control" || (state !== "applied" && state !== "undone")) return;
    for (const { folder } of source
      ? effects.slice(0, 1)
      : edit.filter((skill) => skill.kind === "create" && !partnerOf(edit, skill))) {
      const key = `${storeId}/${folder}`;
      const lineage = this.#lineages.get(key) ?? (source && { changes: [] });
      const others = lineage?.changes.filter((other) => other !== seq) ?? [];
      if (lineage) this.#lineages.set(key, { ...lineage, changes: state === "applied" ? [...others, seq] : others });
    }
  }
}
