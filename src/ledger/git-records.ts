import { type FileEdit, type FileRef, versionsOf } from "../skills/edit.js";
import type { Database } from "./database.js";
import { Entries } from "./entries.js";

/** An apply or an undo that is not committed yet. */
export interface GitJob {
  /** The store's id. */
  store: string;
  /** Where git runs, and where the paths of the files start. If absent, the store's folder. */
  dir?: string | undefined;
  message: string;
  files: FileEdit<FileRef>[];
  /** It takes back an outside edit, and adds no file that git never had. */
  isRevert?: boolean | undefined;
  /** The branch that was out, or null for a detached HEAD. If absent, the first try settles it. */
  branch?: string | null | undefined;
  /** It met a stopped rebase or the like, whose abort may take the files out of the work tree. */
  metStoppedCommand?: boolean | undefined;
  tried?: boolean | undefined;
  firstTriedAt?: number | undefined;
}

/** A branch with commits that are not pushed yet. */
export interface PendingPush {
  /** As in its jobs. */
  dir?: string | undefined;
  branch: string;
  /** Their ids. */
  changes: string[];
  committedAt: number;
  /** It failed for too long, and is left for a person. */
  abandoned?: boolean | undefined;
}

export interface GitProblem {
  step: "commit" | "fetch" | "pull" | "push";
  /** Nobody has been told in chat yet. */
  isUntold?: boolean | undefined;
  /** Names the cause and the remedy. */
  message: string;
  /** The ids of the changes that it holds up. */
  changes: string[];
}

export interface GitState {
  /** Without `pushes`, this stands for the branch that is out. */
  unpushed: boolean;
  pushes?: PendingPush[];
  /** What the last try ran into. */
  problems?: GitProblem[];
  failures: number;
  retryAt: number;
  /** What was checked out at the last try. */
  head?: string;
}

/** What committing and pushing keep in the ledger. Each kind's name and shape are part of the stored format. */
export class GitRecords {
  /** By the change's id and version, as `id:version`, with `.1` and so on for its further folders. */
  readonly jobs: Entries<GitJob>;
  /** By the store's id. A store with nothing left to do has none. */
  readonly states: Entries<GitState>;
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
    this.jobs = new Entries(database, "git-job", ({ files }) => versionsOf(files));
    this.states = new Entries(database, "git-state");
  }

  /** A card shows its change's problem, though the change itself is closed and stays as it is. */
  redrawCardsOf(changeId: string): void {
    const sql = "UPDATE cards SET outdated = outdated + 1 WHERE change = (SELECT seq FROM changes WHERE id = ?)";
    this.#database.run(sql, changeId);
  }
}
