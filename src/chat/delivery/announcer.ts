import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../base/fault.js";
import type { ChannelConfig } from "../../config/config.js";
import { isAmong } from "../../config/store-lookup.js";
import type { PostedCard } from "../../gate/index.js";
import { deliveryFailureOf, keyOf, type PlatformClient, placeOf } from "./client.js";
import { ChannelCursor } from "./cursor.js";
import { backoffMs } from "./send-queue.js";

const LONGEST_OUTAGE_PAUSE_MS = 15_000;
const LONGEST_NO_ACCESS_PAUSE_MS = 60_000;

/** Brings each channel of one platform to what the ledger says it should show. No channel waits for another. */
export class Announcer {
  readonly #client: PlatformClient;
  readonly #cursors = new WeakMap<ChannelConfig, ChannelCursor>();
  readonly #running = new Map<string, { done: Promise<void>; again: boolean }>();

  constructor(client: PlatformClient) {
    this.#client = client;
  }

  /** Cheap when there is nothing to do. */
  wake(): void {
    const { gate, platform, channels } = this.#client;
    const configured = channels.map(keyOfChannel);
    // A card that was opened in a private chat is redrawn too.
    for (const key of new Set([...configured, ...gate.chat.cards.channelsWithOutdated(platform)])) {
      const running = this.#running.get(key);
      if (running) running.again = true;
      else this.#start(key);
    }
  }

  /** Resolves when the channels have caught up, which in an outage is not soon. */
  async settled(): Promise<void> {
    await Promise.all([...this.#running.values()].map(({ done }) => done));
  }

  #start(key: string): void {
    const run = { again: true, done: Promise.resolve() };
    this.#running.set(key, run);
    run.done = this.#catchUp(key, run).finally(() => this.#running.delete(key));
  }

  async #catchUp(key: string, run: { again: boolean }): Promise<void> {
    const { signal, log, platform } = this.#client;
    let failures = 0;
    let lastProblem: string | undefined;
    // A card whose buttons reach nobody would count as announced. It waits for the next start instead.
    while (run.again && !signal.aborted && !this.#client.hasFailed) {
      run.again = false;
      try {
        if (await this.#step(key)) run.again = true;
        if (lastProblem) log.info(`Delivery to ${platform} channel ${key} works again.`);
        [failures, lastProblem] = [0, undefined];
        if (run.again) await nextTurn();
      } catch (error) {
        if (signal.aborted) return;
        const [kind, problem] = [deliveryFailureOf(error), messageOf(error)];
        if (problem !== lastProblem) log.warn(`${problem} Delivery to ${platform} channel ${key} will be tried again.`);
        [run.again, lastProblem] = [true, problem];
        // The queue itself waits out a pause that the platform asked for.
        if (kind === "throttled") continue;
        const longest = kind === "unreachable" ? LONGEST_OUTAGE_PAUSE_MS : LONGEST_NO_ACCESS_PAUSE_MS;
        await sleep(backoffMs(++failures, longest), undefined, { signal }).catch(() => {});
      }
    }
  }

  /** One redraw and one piece of news, so that a long run of either does not starve the other. */
  async #step(key: string): Promise<boolean> {
    const { gate, platform } = this.#client;
    const outdated = gate.chat.cards.nextOutdated(platform, key);
    const channels = this.#client.channels.filter((channel) => keyOfChannel(channel) === key);
    let busy = outdated !== undefined;
    let failure: unknown;
    try {
      if (outdated && (await this.#mayShow(outdated))) await this.#client.redraw(outdated);
      else if (outdated) await gate.transaction(() => gate.chat.cards.markDrawn(outdated));
    } catch (error) {
      if (deliveryFailureOf(error) !== "no-access") throw error;
      // A channel that is no longer configured may never let the bot in again.
      if (outdated && channels.length === 0)
        await gate.transaction(() => gate.chat.cards.remove(platform, outdated.message));
      else failure = error;
    }
    // The config may change during any send.
    for (const channel of channels) {
      if (this.#client.channels.includes(channel)) busy = (await this.#cursorOf(channel).advance()) || busy;
    }
    if (failure) throw failure;
    return busy;
  }

  /** Made when it is first needed, so that it starts from all that the channel's previous cursor has saved. */
  #cursorOf(channel: ChannelConfig): ChannelCursor {
    const cursor = this.#cursors.get(channel) ?? new ChannelCursor(this.#client, channel);
    this.#cursors.set(channel, cursor);
    return cursor;
  }

  /** A group that has left the config, or has lost the change's store, learns nothing more from its old cards. */
  async #mayShow(card: PostedCard): Promise<boolean> {
    const client = this.#client;
    const { channel, thread } = placeOf(card.channel);
    const store = client.gate.changes.bySeq(card.change)?.store ?? "";
    const isHere = (id: string) => client.current(id) === client.current(channel) || id === thread;
    return (
      client.channels.some(({ id, stores }) => isHere(id) && isAmong(stores, store)) ||
      client.adapter.isPrivate(channel)
    );
  }
}

function keyOfChannel({ id, thread }: ChannelConfig): string {
  return keyOf({ channel: id, thread });
}
