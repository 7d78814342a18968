import type { Database } from "./database.js";
import { Entries } from "./entries.js";
import type { ProposalResult } from "./ledger.js";

/** A skill's files, each with its mode and its id as git lists them. Without files, there is no such skill. */
export type Version = [path: string, entry: string][];

/** A follower, as its gateway last heard of it. */
export interface Machine {
  commit: string;
  behindSince?: number | undefined;
}

export interface Following {
  dir: string;
  /** The latest that was fetched. */
  commit: string;
  /** Differs whenever the gateway has been started anew. */
  run: string;
  /** The store's `ignore` list. */
  ignore: string[];
}

export interface FollowedSkill {
  /** What may be replaced in the folder: the version that was written there, or a hand edit that has been decided. */
  held: Version;
  /** The approved version, while it is still to be written. `base` is the commit that `held` goes back to. */
  next?: { version: Version; base: string; movedFrom?: string } | undefined;
  /** Of its files, when they were last seen to be as `held`. */
  stamp?: string | undefined;
  /** A hand edit. `key` is its request's in the outbox, and `revisions` counts those of its change that it made. */
  edit?: { version: Version; key: string; revisions: number } | undefined;
}

export interface Outgoing {
  request: object;
  headers?: object | undefined;
  /** The gateway that answered, its `run` then, and when it first did. */
  reply?: { answer: ProposalResult; url: string; run: string; at: number } | undefined;
  /** Its agent was told that it waits here, and so has not heard the answer. */
  wasQueued?: true | undefined;
}

/** What a gateway knows of its followers, and what a follower keeps. Each kind is part of the stored format. */
export class FleetRecords {
  /** By the store's id, a slash and the agent's name. */
  readonly machines: Entries<Machine>;
  /** Under the key "". */
  readonly following: Entries<Following>;
  /** By folder. */
  readonly skills: Entries<FollowedSkill>;
  /** The folders of the skills that have a `next` or an `edit`, so that a sync need not read the others. */
  readonly unsettled: Entries<true>;
  /** By idempotency key, oldest first. */
  readonly outbox: Entries<Outgoing>;

  constructor(database: Database) {
    this.machines = new Entries(database, "machine");
    this.following = new Entries(database, "following");
    this.skills = new Entries(database, "followed-skill");
    this.unsettled = new Entries(database, "followed-unsettled");
    this.outbox = new Entries(database, "outbox");
  }

  /** How many requests have had no answer yet. */
  unsent(): number {
    return [...this.outbox.all().values()].filter(({ reply }) => !reply).length;
  }
}
