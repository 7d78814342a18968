import { type AnnouncementKind, Announcements } from "./announcements.js";
import { Cards } from "./cards.js";
import type { Database } from "./database.js";
import { Entries } from "./entries.js";
import type { StoreNames } from "./store-names.js";

/** What one configured channel has been told. */
export interface CursorState {
  /** The last announcement of each kind that this channel has been told of. */
  cursors: Partial<Record<AnnouncementKind, number>>;
  /** Notices from before this time are not news to it. */
  notBefore: number;
  /** When a digest, a reminder, each kind of notice, or a card that was a day late last went out. */
  sentAt: Partial<Record<AnnouncementKind | "reminder", number>>;
  /** The changes, by `seq`, whose next revision is still owed its card. */
  revised?: number[] | undefined;
  digest?:
    | {
        message: string;
        kind: "card" | "digest";
        waiting: number;
        applied: number;
        shown: string;
        /** Changes have joined it since it was last drawn. */
        hasNews?: boolean;
        lastArrival: number;
      }
    | undefined;
}

/** A message that asks for a yes or a no. Each of the two is the payload that such a reply stands for. */
export interface OpenQuestion {
  yes: string;
  no: string;
  /** Came with the approval that led to this question. */
  comment?: { by: string; text: string } | undefined;
  message: string;
  /** The message that it was posted in answer to. */
  under?: string | undefined;
  /** Only where threads are flat is a question remembered once it has been answered. */
  closedAt?: number | undefined;
}

/** Exactly what a question about several changes counted. */
export interface Batch {
  verb: "apply" | "discard" | "undo";
  seen: { id: string; revision: number }[];
  askedAt: number;
  /** It was shown as one diff, which stays true for as long as those revisions wait. */
  isCombined?: boolean | undefined;
  /** The origin whose changes it undoes, where it is a rollback. */
  rollback?: string | undefined;
}

export interface PlatformStatus {
  state: "connecting" | "connected" | "reconnecting" | "failed";
  problem?: string | undefined;
  /** Since `serve` started. */
  deliveryFailures: number;
}

export type HookState = "works" | "doubtful" | "broken" | "not_connected";

/** What chat keeps in the ledger. Each kind's name and shape are part of the stored format. */
export class ChatRecords {
  readonly cards: Cards;
  readonly announcements: Announcements;
  /** By platform, channel and stores. */
  readonly cursors: Entries<CursorState>;
  /** By platform and message. */
  readonly questions: Entries<OpenQuestion>;
  /** By the token in the confirmation's buttons. */
  readonly batches: Entries<Batch>;
  /** When a change that was put off is announced again, by its id. */
  readonly reminders: Entries<number>;
  /** A channel's new id, by platform and configured id. */
  readonly channelMoves: Entries<string>;
  /** By platform. `serve` keeps it, for the health check and the metrics. */
  readonly platformStatuses: Entries<PlatformStatus>;
  /** How each agent's hook was when `serve` last tried it, by the agent's title. */
  readonly hookStates: Entries<HookState>;

  constructor(database: Database, stores: StoreNames) {
    this.cards = new Cards(database);
    this.announcements = new Announcements(database, stores);
    this.cursors = new Entries(database, "feed");
    this.questions = new Entries(database, "question");
    this.batches = new Entries(database, "batch");
    this.reminders = new Entries(database, "reminder");
    this.channelMoves = new Entries(database, "channel-move");
    this.platformStatuses = new Entries(database, "platform-status");
    this.hookStates = new Entries(database, "hook-state");
  }
}
