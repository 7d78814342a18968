import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../base/fault.js";
import { moment } from "../base/time.js";
import type { Platforms } from "../config/config.js";
import type { Gate } from "../gate/index.js";
import { type Connection, DeliveryError, type Listener } from "./adapter.js";
import { Announcer } from "./delivery/announcer.js";
import type { HookTrial } from "./delivery/client.js";
import { type Destination, type Log, PlatformClient } from "./delivery/client.js";
import { backoffMs } from "./delivery/send-queue.js";
import { COMMAND_SPECS } from "./interaction/commands.js";
import { handleEvent } from "./interaction/events.js";
import { suggest } from "./interaction/suggest.js";

const LOOK_EVERY_MS = 250;
/** Combined notices, digests and reminders come due with time alone. */
const WAKE_EVERY_MS = 2000;
const LONGEST_START_PAUSE_MS = 30_000;
const GRACE_MS = 1500;

/** Runs every platform side by side, and wakes their announcers when anyone has written to the ledger. */
export class Chat {
  readonly #gate: Gate;
  readonly #log: Log;
  readonly #clients: PlatformClient[];
  readonly #announcers: Announcer[] = [];
  readonly #stopping = new AbortController();
  readonly #handling = new Set<Promise<void>>();
  #timer: NodeJS.Timeout | undefined;

  constructor(gate: Gate, destinations: readonly Destination[], log: Log, tryHooks: HookTrial) {
    this.#gate = gate;
    this.#log = log;
    setMaxListeners(0, this.#stopping.signal);
    this.#clients = destinations.map(
      (destination) => new PlatformClient(gate, destination, log, this.#stopping.signal, tryHooks),
    );
  }

  /** Returns at once. Each platform connects in its own time, so one that is down holds up no other. */
  async start(): Promise<void> {
    const gate = this.#gate;
    await gate.transaction(() => {
      const statuses = this.#gate.chat.platformStatuses;
      for (const platform of statuses.keys()) statuses.delete(platform);
      for (const client of this.#clients) if (client.local) gate.chat.cards.removeAll(client.platform);
    });
    for (const client of this.#clients) {
      await client.report({});
      void this.#connect(client);
    }

    let [stamp, wokenAt] = ["", 0];
    this.#timer = setInterval(() => {
      try {
        const latest = gate.ledgerStamp();
        if (latest === stamp && Date.now() - wokenAt < WAKE_EVERY_MS) return;
        [stamp, wokenAt] = [latest, Date.now()];
        this.#wake();
      } catch (error) {
        this.#gate.warn(messageOf(error));
      }
    }, LOOK_EVERY_MS);
  }

  /** The connections stay as they are. Taps and announcements go by the new channels from now on. */
  reconfigure(platforms: Platforms): void {
    for (const client of this.#clients) {
      const channels = platforms[client.platform]?.channels;
      if (channels && JSON.stringify(channels) !== JSON.stringify(client.channels)) client.channels = channels;
    }
  }

  #wake(): void {
    if (this.#stopping.signal.aborted) return;
    for (const announcer of this.#announcers) {
      try {
        announcer.wake();
      } catch (error) {
        this.#gate.warn(messageOf(error));
      }
    }
  }

  async #connect(client: PlatformClient): Promise<void> {
    const { signal } = this.#stopping;
    const announcer = new Announcer(client);
    const listener = this.#listenerFor(client, announcer);
    for (let failures = 1; !signal.aborted; failures++) {
      try {
        await client.adapter.start(listener);
        if (!client.hasFailed) listener.onConnection({ state: "connected" });
        this.#announcers.push(announcer);
        return this.#wake();
      } catch (error) {
        if (signal.aborted) return;
        const failure = error instanceof DeliveryError ? error.failure : undefined;
        listener.onConnection({
          state: failure?.kind === "fatal" ? "failed" : "reconnecting",
          problem: messageOf(error),
        });
        if (failure?.kind === "fatal") return;
        const pause =
          failure?.kind === "throttled" ? failure.retryAfterMs : backoffMs(failures, LONGEST_START_PAUSE_MS);
        await sleep(pause, undefined, { signal }).catch(() => {});
      }
    }
  }

  #listenerFor(client: PlatformClient, announcer: Announcer): Listener {
    let last: Connection | undefined;
    let moving = Promise.resolve();
    return {
      commands: COMMAND_SPECS,
      channels: client.channels.map(({ id }) => id),
      onMoved: (from, to) => {
        moving = moving.then(() => this.#recordMove(client, from, to));
      },
      onEvent: async (event) => {
        if (this.#stopping.signal.aborted) {
          const isForUs = event.kind !== "message";
          return isForUs ? event.acknowledge("skillgate is restarting. Try again in a moment.") : undefined;
        }
        const handling = moving.then(() => handleEvent(client, event));
        this.#handling.add(handling);
        await handling;
        this.#handling.delete(handling);
        this.#wake();
        // At a terminal the next question must come after everything that this answer changed.
        if (client.local) await announcer.settled();
      },
      suggest: (query) => {
        try {
          return suggest(client, query);
        } catch (error) {
          this.#gate.warn(messageOf(error));
          return [];
        }
      },
      onConnection: (connection) => {
        if (JSON.stringify(connection) === JSON.stringify(last) || client.local) return;
        last = connection;
        if (connection.state === "connected") this.#log.info(`Connected to ${client.platform}.`);
        else if (connection.state === "failed")
          this.#log.error(`${connection.problem} Then restart skillgate; changes wait meanwhile.`);
        else this.#log.warn(`${connection.problem} Reconnecting to ${client.platform}.`);
        void client.report({ problem: undefined, ...connection });
        if (connection.state === "failed") void this.#alertOthers(client, connection.problem);
      },
      onProblem: (problem) => this.#log.warn(problem),
    };
  }

  async #recordMove({ platform, channels }: PlatformClient, from: string, to: string): Promise<void> {
    const gate = this.#gate;
    if (!channels.some(({ id }) => id === from)) return;
    await gate
      .transaction(() => gate.chat.channelMoves.set(`${platform} ${from}`, to))
      .catch((error) => gate.warn(messageOf(error)));
  }

  /** It says when, since the failed platform's own channels are told too, after the restart. */
  async #alertOthers(failed: PlatformClient, problem: string): Promise<void> {
    if (this.#clients.every((client) => client === failed || client.hasFailed)) return;
    await this.#gate
      .alert(
        `At ${moment(Date.now(), this.#gate.config)}, skillgate gave up on ${failed.platform} until its next start. ${problem}`,
      )
      .catch((error) => this.#gate.warn(messageOf(error)));
  }

  /** Lets decisions under way finish, and a card that is on its way be recorded. */
  async stop(): Promise<void> {
    clearInterval(this.#timer);
    const within = (work: Promise<unknown>[], ms: number) =>
      Promise.race([Promise.all(work), sleep(ms, undefined, { ref: false })]);
    await within([...this.#handling], GRACE_MS / 3);
    this.#stopping.abort();
    await within([...this.#handling, ...this.#announcers.map((announcer) => announcer.settled())], GRACE_MS);
    await Promise.allSettled(this.#clients.map((client) => client.adapter.stop()));
  }
}
