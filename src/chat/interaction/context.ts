import { messageOf } from "../../base/fault.js";
import { Refusal } from "../../base/refusal.js";
import type { Actor, Change } from "../../changes/change.js";
import { approverFor } from "../../config/config.js";
import { isAmong } from "../../config/store-lookup.js";
import type { SkillVersion } from "../../gate/index.js";
import { findChange, localActor, readSkill, type Store } from "../../gate/index.js";
import type { Attachment, ChatEvent, MessageId, Place } from "../adapter.js";
import type { Audience } from "../audience.js";
import { maySee, ONLY_IN_PRIVATE } from "../audience.js";
import type { Drawing } from "../cards/card.js";
import { deliveryFailureOf, type PlatformClient, placeOf } from "../delivery/client.js";
import { sentence } from "../text.js";

export interface Clearance extends Audience {
  by: Actor;
  /** The stores that may be seen and decided from here. Absent means all. */
  stores: string[] | undefined;
}

/** Closed by default: only a named approver, and only in a configured channel or in private. */
export function clearanceFor(
  client: PlatformClient,
  userId: string,
  place: Place,
  direct: boolean,
): Clearance | Refusal {
  const { config } = client.gate;
  if (client.local) return { by: localActor(config, client.platform), stores: undefined, seesPersonal: true };
  const ids = [userId, ...(client.adapter.aliasesOf?.(userId) ?? [])];
  const id = ids.find((each) => approverFor(config, client.platform, each));
  const name = id && approverFor(config, client.platform, id);
  if (!name) {
    return new Refusal(
      "stranger",
      `You are not an approver, so nothing was changed. To become one, have your id ${userId} added under approvers.`,
    );
  }
  const by = { name, via: client.platform, account: `${client.platform}:${id}` };

  if (direct) return { by, stores: undefined, seesPersonal: true };
  const entries = client.entriesAt(place);
  if (entries.length === 0) {
    return new Refusal(
      "wrong_place",
      `This channel (${place.channel}) is not in skillgate's config. Use a configured channel, or write to the bot in private.`,
    );
  }
  return {
    by,
    stores: entries.every(({ stores }) => stores) ? entries.flatMap(({ stores }) => stores ?? []) : undefined,
    seesPersonal: client.isMarkedPersonal(place),
  };
}

/** One event from an approver, with the ways to answer it. */
export class Context implements Clearance {
  readonly client: PlatformClient;
  readonly event: ChatEvent;
  readonly by: Actor;
  readonly stores: string[] | undefined;
  readonly seesPersonal: boolean;

  constructor(client: PlatformClient, event: ChatEvent, { by, stores, seesPersonal }: Clearance) {
    this.seesPersonal = seesPersonal;
    this.client = client;
    this.event = event;
    this.by = by;
    this.stores = stores;
  }

  get gate() {
    return this.client.gate;
  }

  /** The message that was tapped or replied to. */
  get message(): MessageId | undefined {
    return this.event.kind === "tap"
      ? this.event.message
      : this.event.kind === "message"
        ? this.event.replyTo
        : undefined;
  }

  get storesInReach(): Store[] {
    return this.gate.stores.filter(({ name }) => isAmong(this.stores, name));
  }

  /** By its id or the end of it, if it may be seen and decided from here. */
  findChange(id: string): Change | Refusal {
    const change = findChange(this.gate, id, this.stores);
    return change instanceof Refusal || maySee(this, change) ? change : ONLY_IN_PRIVATE;
  }

  readSkill(name: string, at?: number): SkillVersion | Refusal {
    const skill = readSkill(this.gate, name, { at, stores: this.stores });
    return skill instanceof Refusal || maySee(this, skill) ? skill : ONLY_IN_PRIVATE;
  }

  tell(text: string): Promise<void> {
    return this.event.answer(sentence(text));
  }

  post(draw: Drawing, replyTo?: MessageId, place = this.event.place): Promise<MessageId | undefined> {
    const options = { replyTo, beside: this.event.kind === "tap", key: crypto.randomUUID() };
    return this.client.persist(() => this.client.post(place, draw, options));
  }

  async postCard(seq: number, place = this.event.place): Promise<void> {
    const key = crypto.randomUUID();
    await this.client.persist(() => this.client.postCard(place, seq, { key }));
  }

  /** Posts a new revision's card where its last one was read, unless the announcer gets there first. */
  async ensureCard({ seq }: Change): Promise<void> {
    const { client, message } = this;
    const earlier = message === undefined ? undefined : this.gate.chat.cards.at(client.platform, message);
    const place = earlier ? placeOf(earlier.channel) : this.event.place;
    const isWanted = (change: Change) => !client.hasCard(place, change);
    // In a terminal an answer to the current card comes before the rest of the queue.
    const options = { isWanted, key: crypto.randomUUID(), replyTo: client.local ? message : undefined };
    await client.persist(() => client.postCard(place, seq, options));
  }

  /** If the message was deleted meanwhile, what it was to say is posted anew. */
  async replace(message: MessageId, draw: Drawing): Promise<void> {
    try {
      await this.client.persist(() => this.client.update(this.event.place, message, draw));
    } catch (error) {
      if (deliveryFailureOf(error) !== "message-gone") throw error;
      await this.post(draw);
    }
  }

  /** Whether the file arrived. If not, the log says why. */
  async upload(file: Attachment): Promise<boolean> {
    const { client, event } = this;
    const options = { replyTo: this.message, key: crypto.randomUUID() };
    try {
      await client.persist(() =>
        client.send(event.place, (place) => () => client.adapter.upload(place, file, options)),
      );
      return true;
    } catch (error) {
      if (!deliveryFailureOf(error)) throw error;
      client.log.warn(messageOf(error));
      return false;
    }
  }
}
