import {
  type APIInteraction,
  type APIModalSubmitInteraction,
  type APIRole,
  ChannelType,
  ComponentType,
  type GatewayMessageCreateDispatchData,
  InteractionType,
  MessageType,
  Routes,
} from "discord.js";
import type { Line, Listener, Place } from "../../src/chat/adapter.js";
import { withoutMention } from "../descriptor.js";
import type { Api } from "./api.js";
import { readInvocation } from "./commands.js";
import { toDeliveryError } from "./errors.js";
import { type ChannelFacts, placeOf, toMessageId } from "./places.js";
import { renderAnswer } from "./render.js";
import { Responder } from "./responder.js";

const REMEMBERED_PLACES = 500;
const ROLE_MENTIONED =
  "That mentioned the role with the bot's name, so Discord hid your words from the bot. Send them again, and pick the bot itself from the list.";

/** Turns what the gateway dispatches into the core's events. */
export class Inbox {
  readonly #api: Api;
  readonly #listener: Listener;
  /** A message does not say whether its channel is a thread, and that never changes. */
  readonly #places = new Map<string, Promise<Place>>();
  /** Whether Discord made a role for the bot, which never changes either. */
  readonly #ownRoles = new Map<string, boolean>();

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
    const role = await this.#ownRoleIn(message, botId);
    if (!direct && !mentioned && !role && message.referenced_message?.author.id !== botId) return;

    const channel = message.channel_id;
    // A forwarded message has a reference too, but answers nothing.
    const repliedTo = message.type === MessageType.Reply ? message.message_reference?.message_id : undefined;
    const answer = (line: Line) => this.#reply(channel, message.id, line);
    if (role && !message.content) return answer([ROLE_MENTIONED]);
    await this.#listener.onEvent({
      kind: "message",
      user: { id: message.author.id, name: message.author.username },
      place: direct ? { channel } : await this.#placeOf(channel),
      direct,
      text: withoutMention(message.content, `<@!?${botId}>${role ? `|<@&${role}>` : ""}`),
      replyTo: repliedTo ? toMessageId(channel, repliedTo) : undefined,
      acknowledge: async (note) => (note ? answer([note]) : undefined),
      answer,
    });
  }

  /** A server gives the bot a role with its name, and the list of mentions offers both. */
  async #ownRoleIn(message: GatewayMessageCreateDispatchData, botId: string): Promise<string | undefined> {
    const { guild_id: server, mention_roles: mentioned } = message;
    if (server && mentioned.some((id) => !this.#ownRoles.has(id))) {
      const roles = await this.#api.request<APIRole[]>("Get", Routes.guildRoles(server), "roles").catch(() => []);
      for (const { id, tags } of roles) this.#ownRoles.set(id, tags?.bot_id === botId);
    }
    return mentioned.find((id) => this.#ownRoles.get(id));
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
