import type { Database } from "./database.js";

/** A message that shows one revision of one change. */
export interface PostedCard {
  platform: string;
  message: string;
  /** The key of the channel whose pace it is redrawn at. */
  channel: string;
  change: number;
  revision: number;
  /** The hash of the lines that it shows. */
  lines: string;
  outdated: number;
  /** 1 once the change has asked for a fresh card, further down the chat. */
  buried?: number;
}

export class Cards {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  add(card: PostedCard): void {
    this.#database.run(
      "INSERT OR REPLACE INTO cards VALUES (:platform, :message, :channel, :change, :revision, :outdated, :lines, 0)",
      { ...card },
    );
  }

  at(platform: string, message: string): PostedCard | undefined {
    return this.#database.get("SELECT * FROM cards WHERE platform = ? AND message = ?", platform, message);
  }

  of(change: number): PostedCard[] {
    return this.#database.all("SELECT * FROM cards WHERE change = ?", change);
  }

  /** The newest first, since that is what people are looking at. */
  nextOutdated(platform: string, channel: string): PostedCard | undefined {
    return this.#database.get(
      `SELECT * FROM cards INDEXED BY cards_outdated WHERE platform = ? AND channel = ? AND outdated > 0
        ORDER BY change DESC LIMIT 1`,
      platform,
      channel,
    );
  }

  channelsWithOutdated(platform: string): string[] {
    const sql = "SELECT DISTINCT channel FROM cards INDEXED BY cards_outdated WHERE platform = ? AND outdated > 0";
    return this.#database.values(sql, platform);
  }

  /** Does nothing if the change moved on while the card was being drawn. */
  markDrawn({ platform, message, outdated }: PostedCard): void {
    const sql = "UPDATE cards SET outdated = 0 WHERE platform = ? AND message = ? AND outdated = ?";
    this.#database.run(sql, platform, message, outdated);
  }

  /** Its cards go on working, but no longer keep a channel from getting a new one. */
  supersede(change: number): void {
    this.#database.run("UPDATE cards SET buried = 1 WHERE change = ?", change);
  }

  remove(platform: string, message: string): void {
    this.#database.run("DELETE FROM cards WHERE platform = ? AND message = ?", platform, message);
  }

  removeAll(platform: string): void {
    this.#database.run("DELETE FROM cards WHERE platform = ?", platform);
  }

  /** For when the config has changed what open cards say. */
  outdateOpen(): void {
    this.#database.run(
      "UPDATE cards SET outdated = outdated + 1 WHERE (change, revision) IN (SELECT seq, revision FROM changes WHERE open)",
    );
  }
}
