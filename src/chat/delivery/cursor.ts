import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../base/fault.js";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../base/time.js";
import type { Change } from "../../changes/change.js";
import { isOpen, waitsInStore } from "../../changes/change.js";
import type { ChannelConfig } from "../../config/config.js";
import { isAmong } from "../../config/store-lookup.js";
import {
  type Announcement,
  type AnnouncementKind,
  type AnnouncementQuery,
  type CursorState,
  expiresAt,
  MOST_CARDS_AT_ONCE,
} from "../../gate/index.js";
import type { Place } from "../adapter.js";
import { listedFor } from "../audience.js";
import type { Drawing } from "../cards/card.js";
import {
  alertCard,
  blockedCard,
  controlCard,
  dailyDigest,
  digestCard,
  expiredCard,
  reminderCard,
  suppressedCard,
} from "../cards/notices.js";
import { installerLines, isInstallersRun } from "../cards/source.js";
import { deliveryFailureOf, keyOf, type PlatformClient, withMentions } from "./client.js";

const MOST_CARDS_A_MINUTE = 20;
/** Changes that follow each other this closely are one burst, and go into the digest that is already there. */
const BURST_GAP_MS = 3000;
const SETTLING_MS = 200;
const DIGEST_REDRAW_MS = 2000;
const LOOKED_AT = 50;
/**
 * Where every post makes a sound, an agent's next revision gets its card once the agent has been quiet for this long.
 */
const REVISION_PAUSE_MS = 20_000;
/** How long after one notice the next of its kind waits. What a person did comes at a person's pace. */
const NOTICE_GAPS_MS = {
  alert: MINUTE_MS,
  blocked: MINUTE_MS,
  suppressed: MINUTE_MS,
  control: 1000,
  daily: DAY_MS,
  expired: DAY_MS,
};
type Notice = keyof typeof NOTICE_GAPS_MS;

/** What one configured channel has been told, and what it is to be told next. */
export class ChannelCursor {
  readonly place: Place;
  readonly #client: PlatformClient;
  readonly #stores: string[] | undefined;
  readonly #pings: boolean;
  readonly #state: CursorState;
  #recentCards: number[] = [];
  #digestDrawnAt = 0;

  constructor(client: PlatformClient, { id, thread, stores, mention }: ChannelConfig) {
    this.#pings = mention ?? false;
    this.place = { channel: id, thread };
    this.#client = client;
    this.#stores = stores;
    const notBefore = Date.now() - (client.local ? 0 : DAY_MS);
    this.#state = this.#states.get(this.#key) ?? { cursors: {}, notBefore, sentAt: {} };
  }

  get #gate() {
    return this.#client.gate;
  }

  get #states() {
    return this.#gate.chat.cursors;
  }

  /** A channel that is given more stores is a new reader, and hears of what waits in them. */
  get #key(): string {
    return [this.#client.platform, keyOf(this.place), ...(this.#stores ?? [])].join(" ");
  }

  /** Makes at most one send, and says whether it did anything. */
  async advance(): Promise<boolean> {
    for (const kind of Object.keys(NOTICE_GAPS_MS) as Notice[]) if (await this.#notify(kind)) return true;
    return (
      (await this.#announce("digest")) ||
      (await this.#announce("card")) ||
      (await this.#announceRevision()) ||
      (await this.#redrawDigest()) ||
      this.#remind()
    );
  }

  #query(kind: AnnouncementKind): AnnouncementQuery {
    return { kind, after: this.#state.cursors[kind] ?? 0, notBefore: this.#state.notBefore, stores: this.#stores };
  }

  /** Moves past what is no longer news, so that it is not read again. That needs no saving. */
  #due(kind: AnnouncementKind): { due: Announcement[]; last: number } {
    const last = this.#gate.chat.announcements.last();
    const isBehind = last > (this.#state.cursors[kind] ?? 0);
    const due = isBehind
      ? this.#gate.chat.announcements.due(this.#query(kind), LOOKED_AT).filter(({ seq }) => seq <= last)
      : [];
    if (isBehind && due.length === 0) this.#state.cursors[kind] = last;
    return { due, last };
  }

  async #save(): Promise<true> {
    if (!this.#client.local) await this.#gate.transaction(() => this.#states.set(this.#key, this.#state));
    return true;
  }

  #changesOf(due: Announcement[]): Change[] {
    return [...new Set(due.map(({ change }) => change))].flatMap((seq) => (seq && this.#gate.changes.bySeq(seq)) || []);
  }

  async #listed(changes: Change[]): Promise<Change[]> {
    return listedFor(await this.#client.audienceFor(this.place, changes), changes);
  }

  async #announce(kind: "card" | "digest"): Promise<boolean> {
    const { due, last } = this.#due(kind);
    const [first] = due;
    if (!first) return false;
    // The first change of a burst looks like a lone one, unless it is given a moment.
    const age = Date.now() - first.at;
    if (age >= 0 && age < SETTLING_MS) return sleep(SETTLING_MS - age, true);
    const needsCard = (change: Change) => !this.#client.hasCard(this.place, change);
    const unseen = this.#changesOf(due).filter(needsCard);
    if (!unseen.some(({ seq }) => seq === first.change)) {
      const next = due.findIndex(({ change }) => unseen.some(({ seq }) => seq === change));
      this.#state.cursors[kind] = due.at(next < 0 ? -1 : next - 1)?.seq ?? first.seq;
      return true;
    }

    const revised = unseen.find((change) => change.seq === first.change && this.#isKnownHere(change));
    if (revised) {
      this.#state.revised = [...new Set([...(this.#state.revised ?? []), revised.seq])];
      this.#state.cursors[kind] = first.seq;
      return this.#save();
    }

    const { digest } = this.#state;
    const gap = kind === "digest" ? MINUTE_MS : BURST_GAP_MS;
    // An edit makes no sound, so news never goes into a digest that its readers have finished with.
    const isLive = digest?.kind === kind && (digest.waiting > 0 || digest.applied > 0);
    const continuesBurst = isLive && first.at - digest.lastArrival < gap;
    this.#recentCards = this.#recentCards.filter((time) => Date.now() - time < MINUTE_MS);
    const isFlood =
      unseen.filter((change) => !this.#isKnownHere(change)).length > MOST_CARDS_AT_ONCE ||
      this.#recentCards.length >= MOST_CARDS_A_MINUTE;
    if (!this.#client.local && (kind === "digest" || continuesBurst || isFlood || isInstallersRun(this.#gate, unseen)))
      return this.#digest(kind, last, continuesBurst);

    const isWanted = (change: Change) => needsCard(change) && (isOpen(change.state) || first.text !== null);
    const posting = this.#client.postCard(this.place, first.change ?? 0, {
      isWanted,
      pings: this.#pings,
      key: `${this.#key}:${first.seq}`,
    });
    if (await this.#unlessRejected(posting)) this.#recentCards.push(Date.now());
    if (age > DAY_MS) this.#state.sentAt.card = Date.now();
    this.#state.cursors[kind] = first.seq;
    return this.#save();
  }

  /**
   * An earlier revision's card has told of it. A new outside edit is news, and so is the answer that a reviewer waits
   * for.
   */
  #isKnownHere(change: Change): boolean {
    const { sendBack, seq, revision } = change;
    const cards = this.#client.cardsAt(this.place, seq).filter(({ buried }) => !buried);
    const latest = Math.max(0, ...cards.map((card) => card.revision));
    return isOpen(change.state) && !waitsInStore(change) && latest > (sendBack?.revision ?? 0) && latest < revision;
  }

  async #announceRevision(): Promise<boolean> {
    const { silentPosts: isSilent } = this.#client.adapter.traits;
    const isDue = (seq: number) => {
      const { via, at = 0 } = this.#gate.changes.bySeq(seq)?.revisions.at(-1) ?? {};
      return isSilent || via !== "agent" || Math.abs(Date.now() - at) >= REVISION_PAUSE_MS;
    };
    const seq = this.#state.revised?.find(isDue);
    if (seq === undefined) return false;
    const isWanted = (change: Change) => isOpen(change.state) && !this.#client.hasCard(this.place, change);
    await this.#unlessRejected(this.#client.postCard(this.place, seq, { isWanted, isSilent, key: this.#key }));
    this.#state.revised = this.#state.revised?.filter((each) => each !== seq);
    return this.#save();
  }

  async #digest(kind: "card" | "digest", last: number, continuesBurst: boolean): Promise<boolean> {
    const { announcements } = this.#gate.chat;
    const applied = announcements.count(this.#query(kind), last);
    const lastArrival = announcements.timeOf(last);
    const earlier = this.#state.digest;
    if (earlier && continuesBurst) {
      this.#state.digest = { ...earlier, applied: earlier.applied + applied, lastArrival, hasNews: true };
    } else {
      await this.#postDigest(kind, applied, lastArrival);
    }
    this.#state.cursors[kind] = last;
    return this.#save();
  }

  async #postDigest(kind: "card" | "digest", applied: number, lastArrival: number): Promise<void> {
    const { draw, shown, waiting } = await this.#digestOf(applied);
    const key = `${this.#key}:digest:${this.#state.cursors[kind] ?? 0}:${lastArrival}:${shown}`;
    const oldest = this.#pings ? this.#gate.changes.list({ stores: this.#stores, limit: LOOKED_AT }) : [];
    const pinging = withMentions(draw, this.#gate, this.#client.platform, oldest);
    const message = await this.#unlessRejected(this.#client.post(this.place, pinging, { key }));
    this.#state.digest = message ? { message, kind, waiting, applied, shown, lastArrival } : undefined;
    this.#state.sentAt.digest = this.#digestDrawnAt = Date.now();
  }

  async #digestOf(applied: number): Promise<{ draw: Drawing; shown: string; waiting: number }> {
    const waiting = this.#gate.changes.count({ stores: this.#stores });
    const oldest = this.#gate.changes.list({ stores: this.#stores, limit: MOST_CARDS_AT_ONCE });
    const drift = this.#gate.changes.list({ stores: this.#stores, origin: "drift", limit: LOOKED_AT });
    return {
      draw: digestCard(
        this.#gate.config,
        await this.#listed(oldest),
        waiting,
        applied,
        installerLines(this.#gate, drift),
      ),
      shown: [waiting, applied, ...oldest.map(({ seq }) => seq)].join(),
      waiting,
    };
  }

  /** The latest digest follows the count down, and is left alone once nothing waits. */
  async #redrawDigest(): Promise<boolean> {
    const { digest } = this.#state;
    if (!digest || Date.now() - this.#digestDrawnAt < DIGEST_REDRAW_MS) return false;
    // What came after its burst has cards of its own, and must not raise the count again.
    if (digest.waiting === 0 && !digest.hasNews) return false;
    const { draw, shown, waiting } = await this.#digestOf(digest.applied);
    if (shown === digest.shown) return false;
    try {
      await this.#client.update(this.place, digest.message, draw);
      this.#state.digest = { ...digest, shown, waiting, hasNews: false };
    } catch (error) {
      if (deliveryFailureOf(error) !== "message-gone" && deliveryFailureOf(error) !== "rejected") throw error;
      if (digest.hasNews) await this.#postDigest(digest.kind, digest.applied, digest.lastArrival);
      else this.#state.digest = undefined;
    }
    this.#digestDrawnAt = Date.now();
    return this.#save();
  }

  async #notify(kind: Notice): Promise<boolean> {
    if (Date.now() - (this.#state.sentAt[kind] ?? 0) < NOTICE_GAPS_MS[kind]) return false;
    const { due, last } = this.#due(kind);
    if (due.length === 0) return false;
    if (await this.#saysNothingNew(kind, due)) {
      this.#state.cursors[kind] = due.at(-1)?.seq ?? last;
      return this.#save();
    }
    const total = this.#gate.chat.announcements.count(this.#query(kind), last);
    const audience = await this.#client.audienceFor(this.place, this.#changesOf(due));
    const changes = listedFor(audience, this.#changesOf(due));
    const draw = {
      alert: () => alertCard(due.map(({ text }) => text ?? "")),
      control: () =>
        controlCard(
          due.map(({ text }) => text ?? ""),
          total,
        ),
      daily: () => dailyDigest(this.#gate, audience, this.#query(kind), last),
      expired: () => expiredCard(this.#gate, audience, this.#query(kind), last),
      blocked: () => blockedCard(this.#gate.config, changes, total),
      suppressed: () => suppressedCard(changes, total),
    }[kind]();
    await this.#unlessRejected(
      this.#client.post(this.place, draw, { key: `${this.#key}:${kind}:${due[0]?.seq}:${due[0]?.at}:${total}` }),
    );
    this.#state.cursors[kind] = last;
    this.#state.sentAt[kind] = Date.now();
    return this.#save();
  }

  async #saysNothingNew(kind: Notice, due: Announcement[]): Promise<boolean> {
    const { announcements } = this.#gate.chat;
    if (kind === "expired") return announcements.stillExpired(this.#query(kind), due.at(-1)?.seq ?? 0).length === 0;
    if (kind !== "control" || !due.every(({ change }) => change && this.#client.cardsAt(this.place, change).length > 0))
      return false;
    // A card that is drawn anew makes no sound, which matters only where there is somebody else to tell.
    return this.#gate.config.approvers.length <= 1;
  }

  async #remind(): Promise<boolean> {
    const now = Date.now();
    const { reminder = 0, digest = 0, card = 0 } = this.#state.sentAt;
    const sinceTold = now - Math.max(digest, card);
    if (this.#client.local || now - reminder < DAY_MS || sinceTold < HOUR_MS) return false;
    const { gate } = this.#client;
    const { changes } = this.#gate;
    // Of hundreds of projects, few have anything waiting.
    const waiting = new Set(
      changes.counts().flatMap(({ store, state, count }) => (isOpen(state) && count > 0 ? store : [])),
    );
    const stores = gate.stores.filter(({ name }) => waiting.has(name) && isAmong(this.#stores, name));
    // With a short time to live, a day would be too late.
    const patience = (ttlMs: number) => Math.max(HOUR_MS, Math.min(DAY_MS, ttlMs * 0.75 || DAY_MS));
    const isOverdue = ({ name, ttlMs }: (typeof stores)[number]) =>
      changes.list({ stores: [name], limit: 1 }).some(({ since }) => now - since > patience(ttlMs)) ||
      changes.agedBefore(name, now - patience(ttlMs), { open: true, limit: 1 }).length > 0;
    const justSentCards = this.#recentCards.some((time) => now - time < MINUTE_MS);
    if (justSentCards || !stores.some(isOverdue)) return false;

    const expiring = stores
      .flatMap(({ name, ttlMs }) =>
        ttlMs > 0 ? changes.agedBefore(name, now + DAY_MS - ttlMs, { open: true, limit: 10 }) : [],
      )
      .sort((a, b) => (expiresAt(gate, a) ?? 0) - (expiresAt(gate, b) ?? 0));
    // A digest does for the day's reminder, but does not say what is about to expire.
    if (sinceTold < DAY_MS && expiring.length === 0) return false;
    const draw = reminderCard(gate, this.#stores, await this.#listed(expiring));
    await this.#unlessRejected(
      this.#client.post(this.place, draw, { key: `${this.#key}:reminder:${reminder || this.#state.notBefore}` }),
    );
    this.#state.sentAt.reminder = now;
    return this.#save();
  }

  /** What a platform will never take must not hold up what comes after it. */
  async #unlessRejected<Result>(sending: Promise<Result>): Promise<Result | undefined> {
    try {
      return await sending;
    } catch (error) {
      if (deliveryFailureOf(error) !== "rejected") throw error;
      this.#client.log.error(`${messageOf(error)} The message was skipped; /skills review lists what waits.`);
      return undefined;
    }
  }
}
