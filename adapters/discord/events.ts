import {
  type APIInteraction,
  type APIModalSubmitInteraction,
  ChannelType,
  ComponentType,
  type GatewayMessageCreateDispatchData,
  InteractionType,
  MessageType,
  Routes,
} from "discord.js";
import type { Line, Listener, Place } from "../../src/chat/adapter.js";
import type { Api } from "./api.js";
import { readInvocation } from "./commands.js";
import { toDeliveryError } from "./errors.js";
import { type ChannelFacts, placeOf, toMessageId } from "./places.js";
import { renderAnswer } from "./render.js";
import { Responder } from "./responder.js";

const REMEMBERED_PLACES = 500;

/** Turns what the gateway dispatches into the core's events. */
export class Inbox {
  readonly #api: Api;
  readonly #listener: Listener;
  /** A message does not say whether its channel is a thread, and that never changes. */
  readonly #places = new Map<string, Promise<Place>>();

  constructor(api: Api, listener: Listener) {
    this.#api = api;
    this.#listener = listener;
  }

  async onInteraction(interaction: APIInteraction): Promise<void> {
    const listener = this.#listener;
    const author = interaction.member?.user ?? interaction.user;
    const channel = interaction.channel ?? (interaction.channel_id ? { id: interaction.channel_id } : undefined);
    if (!author || !channel) return;
    const responder = new Responder(this.#api, interaction, (problem) => listener.onProblem(problem));
    const incoming = {
      user: { id: author.id, name: author.username },
      place: placeOf(channel),
      direct: !interaction.guild_id && interaction.channel?.type !== ChannelType.GroupDM,
      acknowledge: (note?: string) => responder.acknowledge(note),
      answer: (line: Line) => responder.answer(line),
    };

    switch (interaction.type) {
      case InteractionType.MessageComponent:
      case InteractionType.ModalSubmit: {
        if (!interaction.message) return;
        await listener.onEvent({
          ...incoming,
          kind: "tap",
          message: toMessageId(channel.id, interaction.message.id),
          payload: interaction.data.custom_id,
          // A form cannot be answered with another form.
          ...(interaction.type === InteractionType.ModalSubmit
            ? { text: formText(interaction) }
            : { ask: (question) => responder.ask(question) }),
        });
        return responder.finish();
      }
      case InteractionType.ApplicationCommand: {
        const invocation = readInvocation(interaction.data, listener.commands);
        if (!invocation) return;
        if (invocation.skipped) return responder.answer([`Fill in "${invocation.skipped}" as well.`]);
        await listener.onEvent({ ...incoming, kind: "command", text: invocation.text });
        return responder.finish();
      }
      case InteractionType.ApplicationCommandAutocomplete: {
        const invocation = readInvocation(interaction.data, listener.commands);
        if (!invocation) return;
        const { command, suggests, typed } = invocation;
        const { place, direct } = incoming;
        return responder.suggest(
          suggests ? listener.suggest({ userId: author.id, place, direct, command, suggests, typed }) : [],
        );
      }
    }
  }

  async onMessage(message: GatewayMessageCreateDispatchData, botId: string): Promise<void> {
    if (message.author.bot || message.webhook_id) return;
    if (message.type !== MessageType.Default && message.type !== MessageType.Reply) return;
    const direct = !message.guild_id;
    const mentioned = message.mentions.some((user) => user.id === botId);
    if (!direct && !mentioned && message.referenced_message?.author.id !== botId) return;

    const channel = message.channel_id;
    // A forwarded message has a reference too, but answers nothing.
    const repliedTo = message.type === MessageType.Reply ? message.message_reference?.message_id : undefined;
    const answer = (line: Line) => this.#reply(channel, message.id, line);
    await this.#listener.onEvent({
      kind: "message",
      user: { id: message.author.id, name: message.author.username },
      place: direct ? { channel } : await this.#placeOf(channel),
      direct,
      text: message.content.replace(new RegExp(`<@!?${botId}>\\s*`, "g"), "").trim(),
      replyTo: repliedTo ? toMessageId(channel, repliedTo) : undefined,
      acknowledge: async (note) => (note ? answer([note]) : undefined),
      answer,
    });
  }

  /** Only interactions can be answered in private. */
  async #reply(channel: string, message_id: string, line: Line): Promise<void> {
    const subject = `channel ${channel}`;
    const body = { ...renderAnswer(line), message_reference: { message_id, fail_if_not_exists: false } };
    await this.#api.request("Post", Routes.channelMessages(channel), subject, { body }).catch((error) => {
      this.#listener.onProblem(`A message got no answer. ${toDeliveryError(error, subject).message}`);
    });
  }

  /** When Discord does not say, the channel stands for itself: right for all but threads, and never wider. */
  #placeOf(channel: string): Promise<Place> {
    const known = this.#places.get(channel);
    if (known) return known;
    if (this.#places.size >= REMEMBERED_PLACES) this.#places.clear();
    const place = this.#api
      .request<ChannelFacts>("Get", Routes.channel(channel), `channel ${channel}`)
      .then(placeOf, () => {
        this.#places.delete(channel);
        return { channel };
      });
    this.#places.set(channel, place);
    return place;
  }
}

function formText({ data }: APIModalSubmitInteraction): string {
  const fields = data.components.map((part) => (part.type === ComponentType.Label ? part.component : undefined));
  return fields.find((field) => field?.type === ComponentType.TextInput)?.value ?? "";
}
