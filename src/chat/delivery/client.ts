import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { messageOf } from "../../base/fault.js";
import { MINUTE_MS } from "../../base/time.js";
import type { Change } from "../../changes/change.js";
import { isOpen, isPersonalChange, linesHashOf } from "../../changes/change.js";
import type { ChannelConfig } from "../../config/config.js";
import {
  type Gate,
  type HookStatus,
  type PlatformStatus,
  type PostedCard,
  sessionWordsOf,
  votersNeeded,
} from "../../gate/index.js";
import {
  type Adapter,
  type Card,
  DeliveryError,
  type DeliveryFailure,
  type MessageId,
  type Place,
  type PostOptions,
} from "../adapter.js";
import type { Audience } from "../audience.js";
import { maySee } from "../audience.js";
import { type Drawing, fitted } from "../cards/card.js";
import { bareCard, changeCard, outdatedCard, personalCard } from "../cards/change.js";
import { isCurrent, type Shown, shownBy } from "../payload.js";
import { masking } from "./masking.js";
import { backoffMs, SendQueue } from "./send-queue.js";

export interface Log {
  info(message: string): void;
  warn(message: string): void;
  error(message: string): void;
}

export interface Destination {
  adapter: Adapter;
  channels: ChannelConfig[];
  /**
   * Whoever types here is the user who runs the process. They take cards one by one, and no message outlives the run.
   */
  local?: boolean;
}

/** Chat knows no agents, so it is handed the way to try their hooks. */
export type HookTrial = () => Promise<HookStatus[]>;

const MOST_TRIES = 6;
/** A card that is replaced this soon has hardly been read, and only clutters the chat. */
const FRESH_MS = 10 * MINUTE_MS;

export function deliveryFailureOf(error: unknown): DeliveryFailure["kind"] | undefined {
  return error instanceof DeliveryError ? error.failure.kind : undefined;
}

export function keyOf({ channel, thread }: Place): string {
  return thread ? `${channel} ${thread}` : channel;
}

export function placeOf(key: string): Place {
  const [channel = "", thread] = key.split(" ");
  return { channel, thread };
}

/** The gate's line to one platform: paced sends, and the record of which message shows which change. */
export class PlatformClient {
  readonly gate: Gate;
  readonly adapter: Adapter;
  /** Replaced as a whole when the config changes them. */
  channels: ChannelConfig[];
  readonly local: boolean;
  readonly log: Log;
  readonly signal: AbortSignal;
  readonly tryHooks: HookTrial;
  readonly #queues = new Map<string, SendQueue>();
  /** By channel. */
  readonly #isPrivate = new Map<string, boolean>();
  readonly #recordings = new Set<Promise<unknown>>();
  /** Cards that were posted while the ledger could not be written, by their key. A retry must not post them again. */
  readonly #unrecorded = new Map<string | undefined, MessageId>();
  /** When each recent card was posted that nobody has tapped or replied to. After a restart such a card just stays. */
  readonly #unanswered = new Map<MessageId, number>();
  #status: PlatformStatus = { state: "connecting", deliveryFailures: 0 };

  constructor(gate: Gate, destination: Destination, log: Log, signal: AbortSignal, tryHooks: HookTrial) {
    this.gate = gate;
    this.adapter = masking(destination.adapter);
    this.channels = destination.channels;
    this.local = destination.local ?? false;
    this.log = log;
    this.signal = signal;
    this.tryHooks = tryHooks;
  }

  get platform(): string {
    return this.adapter.platform;
  }

  /** The platform has stopped passing on taps, and will not start again by itself. */
  get hasFailed(): boolean {
    return this.#status.state === "failed";
  }

  /** Where a channel is now. A group gets a new id when it is upgraded. */
  current(channel: string): string {
    return this.#moves.get(`${this.platform} ${channel}`) ?? channel;
  }

  get #moves() {
    return this.gate.chat.channelMoves;
  }

  /** The entries of the config that speak for this place: its thread's if there are any, else its channel's. */
  entriesAt(place: Place): ChannelConfig[] {
    const here = this.channels.filter(
      ({ id }) => [id, this.current(id)].includes(place.channel) || id === place.thread,
    );
    const inThread = here.filter(({ id, thread }) => place.thread !== undefined && [id, thread].includes(place.thread));
    const whole = here.filter(({ thread }) => thread === undefined);
    return [inThread, whole].find((each) => each.length > 0) ?? here;
  }

  /** Spares asking the platform about a chat that an event has come from. */
  notePrivate(channel: string): void {
    this.#isPrivate.set(channel, true);
  }

  isMarkedPersonal(place: Place): boolean {
    const entries = this.entriesAt(place);
    return (
      entries.length > 0 &&
      entries.every(({ personal, thread }) => personal && (thread ?? place.thread) === place.thread)
    );
  }

  async #audienceAt(place: Place): Promise<Audience> {
    if (this.isMarkedPersonal(place)) return { seesPersonal: true };
    const { channel } = place;
    const asking = () =>
      this.adapter.isPrivate(channel).catch((error) => {
        if (deliveryFailureOf(error) === "no-access" || deliveryFailureOf(error) === "rejected") return false;
        throw error;
      });
    const seesPersonal = this.#isPrivate.get(channel) ?? (await asking());
    this.#isPrivate.set(channel, seesPersonal);
    return { seesPersonal };
  }

  /** Only a personal change, or one with quotes, is worth asking the platform about. */
  async audienceFor(place: Place, changes: readonly (Change | undefined)[]): Promise<Audience> {
    return changes.some((change) => change && (isPersonalChange(change) || sessionWordsOf(this.gate, change)))
      ? this.#audienceAt(place)
      : { seesPersonal: false };
  }

  async report(status: Partial<PlatformStatus>): Promise<void> {
    this.#status = { ...this.#status, ...status };
    if (this.local || this.signal.aborted) return;
    const save = () => this.gate.chat.platformStatuses.set(this.platform, this.#status);
    await this.gate.transaction(save).catch((error) => this.gate.warn(messageOf(error)));
  }

  /** One try, in its turn. */
  async send<Result>(
    to: Place,
    prepare: (place: Place) => (() => Promise<Result>) | undefined,
  ): Promise<Result | undefined> {
    const place = { ...to, channel: this.current(to.channel) };
    const queue = this.#queues.get(place.channel) ?? new SendQueue(this.adapter.pace(place), this.signal);
    this.#queues.set(place.channel, queue);
    const { channels } = this;
    try {
      return await queue.send(() => {
        if (channels === this.channels) return prepare(place);
        throw new DeliveryError({ kind: "throttled", retryAfterMs: 0 }, "The channels changed while a message waited.");
      });
    } catch (error) {
      if (!(error instanceof DeliveryError) || this.signal.aborted) throw error;
      const { failure } = error;
      if (failure.kind !== "moved" || failure.channel === place.channel) {
        await this.report({ deliveryFailures: this.#status.deliveryFailures + 1 });
        throw error;
      }
      this.log.warn(error.message);
      await this.gate.transaction(() => this.#moves.set(`${this.platform} ${to.channel}`, failure.channel));
      return this.send(to, prepare);
    }
  }

  /** For what a person just asked for: worth a few tries, but not worth keeping across a restart. */
  async persist<Result>(attempt: () => Promise<Result>): Promise<Result> {
    for (let tries = 1; ; tries++) {
      try {
        return await attempt();
      } catch (error) {
        const kind = deliveryFailureOf(error);
        if (tries === MOST_TRIES || (kind !== "throttled" && kind !== "unreachable")) throw error;
        if (kind === "unreachable") await sleep(backoffMs(tries, 10_000), undefined, { signal: this.signal });
      }
    }
  }

  post(to: Place, draw: Drawing, options?: PostOptions): Promise<MessageId | undefined> {
    return this.send(to, (place) => () => this.adapter.post(place, fitted(this.adapter, draw), options));
  }

  async update(at: Place, message: MessageId, draw: Drawing): Promise<void> {
    await this.send(at, () => () => this.adapter.update(message, fitted(this.adapter, draw)));
  }

  /**
   * Posts the change as it is when its turn comes, unless `isWanted` then says no, and keeps that message up to date.
   */
  async postCard(
    to: Place,
    seq: number,
    options: PostOptions & { isWanted?: (change: Change) => boolean; pings?: boolean | undefined } = {},
  ): Promise<boolean> {
    const { isWanted, key, replyTo, pings, isSilent } = options;
    const { gate } = this;
    const audience = await this.audienceFor(to, [gate.changes.bySeq(seq)]);
    const posted = await this.send(to, (place) => {
      const change = gate.changes.bySeq(seq);
      if (!change || isWanted?.(change) === false) return undefined;
      const shown = { revision: change.revision, lines: linesHashOf(change) };
      const once = { replyTo, isSilent, key: key && `${key}:${change.id}:${change.revision}:${shown.lines}` };
      const post = async () => {
        // A closed change is posted only for somebody who asks why it was made.
        const drawing = () => this.#drawing(audience, change, shown, { withSession: true });
        const draw = drawing();
        const earlier = this.#unrecorded.get(once.key);
        const pinging = pings ? withMentions(draw, gate, this.platform, [change]) : draw;
        const message =
          earlier ?? (await this.#deliver(change, pinging, (card) => this.adapter.post(place, card, once)));
        if (once.key) this.#unrecorded.set(once.key, message);
        // A pin or a new rule alters a card but not its change, and cannot mark a card that is still on its way.
        const isOutdated = () => !gate.changes.isCurrent(change) || !isDeepStrictEqual(draw(1), drawing()(1));
        await this.adopt(to, message, change, shown, earlier ? () => true : isOutdated);
        this.#unrecorded.delete(once.key);
        this.#unanswered.set(message, Date.now());
        return true;
      };
      return () => this.recording(post());
    });
    if (posted) await this.#removeReplaced(to, seq);
    return posted ?? false;
  }

  noteAnswer(message: MessageId): void {
    this.#unanswered.delete(message);
  }

  /** A card that cannot be deleted stays, and says that it is outdated. */
  async #removeReplaced(place: Place, seq: number): Promise<void> {
    const { gate, adapter } = this;
    for (const [message, postedAt] of this.#unanswered)
      if (Date.now() - postedAt > FRESH_MS) this.#unanswered.delete(message);
    const cards = this.cardsAt(place, seq);
    const latest = Math.max(...cards.map(({ revision }) => revision));
    for (const { message } of adapter.remove ? cards.filter(({ revision }) => revision < latest) : []) {
      const remove = async () => {
        await adapter.remove?.(message);
        await gate.transaction(() => gate.chat.cards.remove(this.platform, message));
      };
      if (!this.#unanswered.has(message)) continue;
      await this.send(place, () => (this.#unanswered.delete(message) ? remove : undefined)).catch((error) => {
        if (!deliveryFailureOf(error)) throw error;
      });
    }
  }

  /**
   * A message can be answered before the ledger knows it. `work` posts one and records it, and `recorded` waits for
   * that.
   */
  recording<Result>(work: Promise<Result>): Promise<Result> {
    this.#recordings.add(work);
    return work.finally(() => this.#recordings.delete(work));
  }

  async recorded(): Promise<void> {
    await Promise.allSettled(this.#recordings);
  }

  adopt(place: Place, message: MessageId, change: Change, shown: Shown, isOutdated: () => boolean): Promise<void> {
    const card = {
      platform: this.platform,
      message,
      channel: keyOf(place),
      change: change.seq,
      ...shownBy(shown, change),
    };
    return this.gate.transaction(() => this.gate.chat.cards.add({ ...card, outdated: Number(isOutdated()) }));
  }

  /** Draws a card from the ledger, if it is behind. A waiting change whose card was deleted gets a new one. */
  async redraw(posted: PostedCard): Promise<void> {
    const { message, channel, change: seq } = posted;
    const { gate } = this;
    const place = placeOf(channel);
    const recorded = () => gate.chat.cards.at(this.platform, message);
    try {
      const audience = await this.audienceFor(place, [gate.changes.bySeq(seq)]);
      await this.send(place, () => {
        const [card, change] = [recorded(), gate.changes.bySeq(seq)];
        if (!card?.outdated || !change) return undefined;
        return async () => {
          await this.#deliver(change, this.#drawing(audience, change, posted), (drawn) =>
            this.adapter.update(message, drawn),
          );
          await gate.transaction(() => gate.chat.cards.markDrawn(card));
        };
      });
    } catch (error) {
      const kind = deliveryFailureOf(error);
      if (kind !== "message-gone" && kind !== "rejected") throw error;
      this.log.warn(messageOf(error));
      const isWanted = (change: Change) =>
        kind === "message-gone" &&
        isOpen(change.state) &&
        isCurrent(posted, change) &&
        !this.hasCard(place, change, message);
      await this.postCard(place, seq, { isWanted, key: message });
      await gate.transaction(() => gate.chat.cards.remove(this.platform, message));
    }
  }

  /** Shows or hides the buttons behind More, until the card is next redrawn. */
  async expand(place: Place, message: MessageId, seq: number, shown: Shown, expanded: boolean): Promise<void> {
    const audience = await this.audienceFor(place, [this.gate.changes.bySeq(seq)]);
    await this.send(place, () => {
      const change = this.gate.changes.bySeq(seq);
      const update = (card: Card) => this.adapter.update(message, card);
      return change && (() => this.#deliver(change, this.#drawing(audience, change, shown, { expanded }), update));
    });
  }

  cardsAt(place: Place, seq: number): PostedCard[] {
    return this.gate.chat.cards
      .of(seq)
      .filter(({ platform, channel }) => platform === this.platform && channel === keyOf(place));
  }

  hasCard(place: Place, change: Change, except?: MessageId): boolean {
    return this.cardsAt(place, change.seq).some(
      (card) => isCurrent(card, change) && !card.buried && card.message !== except,
    );
  }

  #drawing(
    audience: Audience,
    change: Change,
    shown: Shown,
    options: { expanded?: boolean; withSession?: boolean } = {},
  ): Drawing {
    if (!isCurrent(shown, change)) return outdatedCard(change, shown.revision);
    if (!maySee(audience, change)) return personalCard(change);
    return changeCard(this.gate, change, {
      ...options,
      forms: this.adapter.traits.forms,
      audience,
      inTerminal: this.local,
    });
  }

  async #deliver<Result>(change: Change, draw: Drawing, deliver: (card: Card) => Promise<Result>): Promise<Result> {
    try {
      return await deliver(fitted(this.adapter, draw));
    } catch (error) {
      if (deliveryFailureOf(error) !== "rejected") throw error;
      this.log.warn(messageOf(error));
      return deliver(bareCard(change));
    }
  }
}

/** The same card, pinging each approver whose vote one of these changes can still use. */
export function withMentions(draw: Drawing, gate: Gate, platform: string, changes: readonly Change[]): Drawing {
  const { approvers } = gate.config;
  const names = new Set(changes.flatMap((change) => votersNeeded(gate, change)));
  const mentions = approvers
    .filter(({ name }) => names.has(name))
    .flatMap(({ accounts }) => accounts[platform]?.[0] ?? []);
  return (room) => ({ ...draw(room), mentions });
}
