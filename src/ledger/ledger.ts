import { join } from "node:path";
import type { Actor, Effect } from "../changes/change.js";
import type { CheckResult } from "../changes/review.js";
import type { Session, SessionWords } from "../changes/session.js";
import type { Edit } from "../skills/edit.js";
import { type FileEdit, type FileRef, versionsOf } from "../skills/edit.js";
import type { Move } from "../skills/moves.js";
import type { Announcements } from "./announcements.js";
import { Blobs } from "./blobs.js";
import type { Cards } from "./cards.js";
import { Changes } from "./changes.js";
import { ChatRecords } from "./chat-records.js";
import { Database } from "./database.js";
import { Entries } from "./entries.js";
import { FleetRecords } from "./fleet-records.js";
import { GitRecords } from "./git-records.js";
import { History } from "./history.js";
import { SourceRecords } from "./source-records.js";
import { type KnownStore, StoreNames } from "./store-names.js";

/** A decision that is durable but whose files may not all be written yet. */
export interface Intent {
  /** Its id. */
  store: string;
  /** What the change's state becomes. */
  outcome: "applied" | "undone" | "discarded" | "pending";
  /** What becomes of each skill, from the live files. Absent, it is the change's own edit. */
  edit?: Edit<FileRef> | undefined;
  /** With paths from the store's root. */
  files: FileEdit<FileRef>[];
  /** As in a change. One that a script has written meanwhile is left as it is, and stops nothing. */
  ownFiles?: FileEdit<FileRef>[] | undefined;
  by: Actor;
  reason?: string | undefined;
  archives?: Record<string, string> | undefined;
  /** These folders' permissions: as an apply found them, and as an undo puts them back. */
  folderModes?: Record<string, number> | undefined;
  /** Everyone has been told of it already, as one of many. */
  isAnnounced?: boolean | undefined;
  /** Writing failed, so all that is left is to put the old files back. */
  abandoned?: boolean | undefined;
}

/** What every way in gives back for a request. */
export type ProposalResult =
  | { success: true; status: "applied"; id: string; message: string; checks?: CheckResult[] }
  | {
      success: true;
      status: "pending";
      staged: true;
      /** It waits on a follower until its gateway can be reached, and `id` is not yet a change's. */
      queued?: true;
      id: string;
      revision: number;
      message: string;
      checks?: CheckResult[];
    }
  | { success: true; status: "suppressed"; suppressed: true; id: string; message: string }
  | { success: true; status: "unchanged"; message: string }
  | { success: false; status: "refused"; code: string; error: string; id?: string };

type FileRefs = [path: string, file: FileRef][];

/** A skill as it was last approved. */
export interface Baseline {
  files: FileRefs;
  /** The version that Hermes had on record, for a bundled or hub-installed skill. */
  supplied?: string | undefined;
}

/** Leave for a host's own tool to make a write, which is recorded afterwards. */
export interface Permit {
  /** Its id. */
  store: string;
  origin: string;
  summary: string;
  session?: Session | undefined;
  issuedAt: number;
  effects: Effect[];
  /** `paths` are the files that may be written; absent means any. */
  skills: { folder: string; files: FileRefs; paths?: string[] | undefined }[];
}

/** The one source of truth. Reading needs no transaction; every write happens inside `write`. */
export class Ledger {
  readonly database: Database;
  readonly storeNames = new StoreNames();
  readonly blobs: Blobs;
  readonly changes: Changes;
  readonly history: History;
  readonly announcements: Announcements;
  readonly cards: Cards;
  readonly chat: ChatRecords;
  readonly agents: AgentRecords;
  readonly sources: SourceRecords;
  readonly git: GitRecords;
  readonly fleet: FleetRecords;
  /** By change id. */
  readonly intents: Entries<Intent>;
  /** These two by the store's id, a slash and the skill's folder. */
  readonly pins: Entries<Actor>;
  readonly baselines: Entries<Baseline>;
  readonly permits: Entries<Permit>;
  /** By the store's id, or under "" for every store. */
  readonly freezes: Entries<{ by: Actor; since: number }>;
  /** By id. */
  readonly stores: Entries<KnownStore>;
  /** By id: the stores whose skills have been taken as approved. */
  readonly baselinedStores: Entries<string>;
  /** Keyed as `baselines`: the pinned skills that have been taken as approved, whether or not their store has. */
  readonly baselinedPins: Entries<true>;
  /** Which folder each store was when it was last seen with something in it, by its path. */
  readonly mountedFolders: Entries<string>;
  /** The answers to requests that may come again, by a key that the way in chooses. */
  readonly receipts: Entries<ProposalResult>;

  /** Under the key "": the latest time that the clock was seen to show, and the one before it. */
  readonly clock: Entries<{ seen: number; confirmed: number }>;
  /** Under the key "": the stores' `ignore` lists, as they were when cards and views were last cleared of own files. */
  readonly classedUnder: Entries<string>;
  /** By id: the open changes whose votes are from schema 2, and name no account yet. */
  readonly votesByName: Entries<true>;
  /** By id: the pending changes with one of the user's own checks still to run. */
  readonly checksDue: Entries<true>;
  /** By the store's id: each move of a skill that was approved there, oldest first. */
  readonly moves: Entries<(Move & { at: number; change: number })[]>;
  /** By change id. They are kept apart from the change, so that nothing that is made from one can hold them. */
  readonly sessionWords: Entries<SessionWords>;
  /** Under the key "": the stores that had `quote_sessions`, when the words of the others were last dropped. */
  readonly quotedUnder: Entries<string>;

  private constructor(database: Database) {
    this.database = database;
    this.blobs = new Blobs(database);
    this.changes = new Changes(database, this.blobs, this.storeNames);
    this.history = new History(database, this.storeNames);
    this.chat = new ChatRecords(database, this.storeNames);
    this.agents = new AgentRecords(database);
    this.sources = new SourceRecords(database, this.changes, this.blobs);
    this.git = new GitRecords(database);
    this.fleet = new FleetRecords(database);
    this.announcements = this.chat.announcements;
    this.cards = this.chat.cards;
    const refsIn = (files: FileRefs) => files.map(([, file]) => file);
    this.intents = new Entries(database, "intent", ({ files, ownFiles = [] }) => versionsOf([...files, ...ownFiles]));
    this.stores = new Entries(database, "store");
    this.baselinedStores = new Entries(database, "baselined-store");
    this.baselinedPins = new Entries(database, "baselined-pin");
    this.mountedFolders = new Entries(database, "store-identity");
    this.receipts = new Entries(database, "receipt");
    this.clock = new Entries(database, "clock");
    this.classedUnder = new Entries(database, "classed-under");
    this.votesByName = new Entries(database, "votes-by-name");
    this.checksDue = new Entries(database, "checks-due");
    this.moves = new Entries(database, "moves");
    this.freezes = new Entries(database, "freeze");
    this.sessionWords = new Entries(database, "session-words");
    this.quotedUnder = new Entries(database, "quoted-under");
    this.pins = new Entries(database, "pin");
    this.baselines = new Entries(database, "baseline", ({ files }) => refsIn(files));
    this.permits = new Entries(database, "permit", ({ skills }) => skills.flatMap(({ files }) => refsIn(files)));
  }

  static async open(stateDir: string): Promise<Ledger> {
    return new Ledger(await Database.open(join(stateDir, "ledger.sqlite")));
  }

  write<Result>(work: () => Result): Promise<Result> {
    return this.database.write(work);
  }

  /** For a part of the program that keeps values of its own. Their kind and shape are part of the stored format. */
  entries<Value>(kind: string): Entries<Value> {
    return new Entries(this.database, kind);
  }
}

/** What the ways in for agents keep in the ledger. Each kind's name and shape are part of the stored format. */
export class AgentRecords {
  /** Others' changes whose ids an agent was given, because it proposed the very same. By origin and id. */
  readonly repeatedBy: Entries<true>;
  /** By queue folder: the records that were there at the first start and have not been taken yet. */
  readonly hermesBacklogs: Entries<string[]>;
  /** By the store's id: how many events of the history a Hermes has noted. */
  readonly hermesNoted: Entries<number>;
  /** By the store's id: the time of the latest decision that a Hermes user was told of. */
  readonly hermesTold: Entries<number>;

  constructor(database: Database) {
    this.repeatedBy = new Entries(database, "repeated-by");
    this.hermesBacklogs = new Entries(database, "hermes-backlog");
    this.hermesNoted = new Entries(database, "hermes-noted");
    this.hermesTold = new Entries(database, "hermes-told");
  }
}
