import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { createDiscordAdapter } from "../../adapters/discord/adapter.js";
import { FakeGateway } from "./discord/gateway.js";
import { INTERACTION, Interactions } from "./discord/interactions.js";
import { readMarkdown } from "./discord/markdown.js";
import { FakeRest } from "./discord/rest.js";
import { createRoutes } from "./discord/routes.js";
import { BOT, BOT_ROLE, CHANNELS, THREAD, TOKEN, USERS, user, World } from "./discord/world.js";
import type { FakePlatform, SeenMessage, Sender } from "./platform.js";

/** With `spec`, and the corpus at hand, every request is also checked against Discord's OpenAPI description. */
export async function startDiscordFake(options: { spec?: boolean; origin?: string } = {}) {
  const spec = options.spec && process.env.SKILLGATE_CORPUS ? await import("./discord/spec.js") : undefined;
  const server = createServer({ keepAliveTimeout: 0 }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const origin = options.origin ?? `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const socketUrl = origin.replace("http", "ws");
  const world = new World();
  const gateway = new FakeGateway(world, server, socketUrl);
  const interactions = new Interactions(world, gateway);
  const rest = new FakeRest(world, createRoutes(world, gateway, interactions, socketUrl), spec?.specProblems);
  server.on("request", (request, response) => rest.serve(request, response));
  const settings = { token: TOKEN, api_url: `${origin}/api` };

  const userOf = (sender: Sender) => sender.user ?? USERS.owner;
  const channelOf = (sender: Sender) =>
    sender.channel === "direct"
      ? world.directChannel(userOf(sender))
      : world.channel(sender.thread ?? sender.channel ?? CHANNELS.main);

  function seen(message): SeenMessage {
    const channel = world.channel(message.channel_id);
    const parts = [message.content, ...message.embeds.flatMap(({ title, description }) => [title, description])]
      .filter(Boolean)
      .map(readMarkdown);
    return {
      id: `${channel.id}/${message.id}`,
      ...(channel.thread_metadata ? { channel: channel.parent_id, thread: channel.id } : { channel: channel.id }),
      text: parts.map(({ text }) => text).join("\n"),
      buttons: message.components
        .flatMap((row) => row.components)
        .map(({ label, custom_id }) => ({ label, payload: custom_id })),
      ...(message.file && { file: message.file }),
      edits: message.edits,
      notification: message.notification,
      ...(message.isSilent && { isSilent: true }),
      pings: message.pings,
      live: parts.flatMap(({ live }) => live).filter((part) => !message.pings.some((id) => part === `<@${id}>`)),
    };
  }

  async function tapPayload({ id }: SeenMessage, custom_id: string, sender: Sender = {}) {
    // A client can still show a card that was deleted.
    const message = world.messages.find((stored) => `${stored.channel_id}/${stored.id}` === id);
    const data = { component_type: 2, custom_id };
    await interactions.begin(INTERACTION.button, userOf(sender), world.channel(message.channel_id), data, message);
  }

  function openForm(sender: Sender) {
    const form = interactions.forms.get(userOf(sender));
    if (!form) throw new Error("This user has no form open.");
    return form;
  }

  function subcommand(name: string) {
    const all = world.commands.find((command) => command.name === "skills")?.options ?? [];
    const found = all
      .flatMap((each) => (each.type === 2 ? each.options.map((inner) => ({ ...inner, group: each.name })) : each))
      .find((each) => each.name === name);
    if (!found) throw new Error(`Discord offers no /skills ${name}.`);
    return { options: [], ...found };
  }

  /** Sends only what Discord's client would let a person send. */
  function invoke(type: number, name: string, values: Record<string, string>, sender: Sender, focused?: string) {
    const known = subcommand(name).options;
    const command = world.commands.find((registered) => registered.name === "skills");
    const channel = channelOf(sender);
    if (command.contexts?.includes(channel.guild_id ? 0 : 1) === false) throw new Error("/skills is not offered here.");
    const missing = known.find((option) => option.required && !values[option.name]);
    if (missing && !focused) throw new Error(`/skills ${name} requires ${missing.name}.`);
    const options = Object.entries(values).map(([key, value]) => {
      const option = known.find((candidate) => candidate.name === key);
      if (!option || (key === focused && !option.autocomplete)) throw new Error(`/skills ${name} offers no ${key}.`);
      return { type: 3, name: key, value, ...(key === focused && { focused: true }) };
    });
    const [{ group }, invoked] = [subcommand(name), { type: 1, name, options }];
    const path = group ? { type: 2, name: group, options: [invoked] } : invoked;
    const data = { id: command.id, type: 1, name: "skills", options: [path] };
    return interactions.begin(type, userOf(sender), channel, data);
  }

  async function write(channel, sender: Sender, fields) {
    gateway.dispatchMessage(world.addMessage(channel, { author: user(userOf(sender)), ...fields }));
  }

  function reply({ id }: SeenMessage, content: string, sender: Sender, mentions) {
    const original = world.message(id);
    const message_reference = { type: 0, channel_id: original.channel_id, message_id: original.id };
    const fields = { content, mentions, message_reference, referenced_message: original };
    return write(world.channel(original.channel_id), sender, fields);
  }

  const platform: FakePlatform = {
    platform: "discord",
    users: USERS,
    channels: CHANNELS,
    thread: THREAD,
    mention: `<@${BOT.id}>`,
    settings,
    server,
    adapter(overrides = {}) {
      const { token, api_url, proxy } = { ...settings, ...overrides };
      return createDiscordAdapter({ token, apiUrl: api_url, proxy });
    },
    connected: () => gateway.connected(),
    messages: () => world.messages.filter((m) => m.author === BOT && !m.deleted && !m.isAnswer).map(seen),
    answers: (id = USERS.owner) => world.answers.filter((answer) => answer.user === id).map(({ text }) => text),
    violations: world.violations,

    async tap(message, label, sender) {
      const button = message.buttons.find((candidate) => candidate.label === label);
      if (!button) throw new Error(`No "${label}" among ${JSON.stringify(message.buttons)}.`);
      await tapPayload(message, button.payload, sender);
    },
    tapPayload,
    async form(sender = {}) {
      const { title, components } = openForm(sender).modal;
      const [{ label, component }] = components;
      return { title, label, value: (component.value ?? "").replace(/\r\n?/g, "\n") };
    },
    async submitForm(value, sender = {}) {
      const form = openForm(sender);
      interactions.forms.delete(userOf(sender));
      const { custom_id, required = true } = form.modal.components[0].component;
      if (value.length > 4000) throw new Error("Discord's field takes 4000 characters.");
      if (required && !value) throw new Error("This form requires text.");
      const components = [{ type: 18, id: 1, component: { type: 4, id: 2, custom_id, value } }];
      const data = { custom_id: form.modal.custom_id, components };
      const channel = world.channel(form.message.channel_id);
      await interactions.begin(INTERACTION.form, userOf(sender), channel, data, form.message);
    },
    async command(text, sender = {}) {
      const [name, ...words] = text.trim().split(/\s+/);
      const { options } = subcommand(name);
      if (words.length > 0 && options.length === 0) throw new Error(`/skills ${name} takes no options.`);
      const values = options
        .map((option, at) => [option.name, at === options.length - 1 ? words.slice(at).join(" ") : words[at]])
        .filter(([, value]) => value);
      await invoke(INTERACTION.command, name, Object.fromEntries(values), sender);
    },
    reply: async (message, text, sender = {}) => reply(message, text, sender, [BOT]),
    async say(text, sender = {}) {
      const channel = channelOf(sender);
      await write(
        channel,
        sender,
        channel.guild_id ? { content: `<@${BOT.id}> ${text}`, mentions: [BOT] } : { content: text },
      );
    },

    fail(how) {
      rest.failure = how;
      if (how !== "silence") for (const response of rest.silenced.splice(0)) response.destroy();
    },
    refuseUploads() {
      for (const id of [CHANNELS.main, CHANNELS.other]) world.setPermission(id, "AttachFiles", false);
    },
    deleteMessage({ id }) {
      world.message(id).deleted = true;
    },
    setMember: (channel, member) => world.setPermission(channel, "ViewChannel", member),
    dropConnections: () => gateway.disconnect(),
    async close() {
      interactions.close();
      gateway.disconnect();
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  };

  return {
    ...platform,
    world,
    gateway,
    requests: rest.requests,
    refuseWith(refusal: FakeRest["refusal"]) {
      rest.refusal = refusal;
    },
    /** By default the role that has the bot's name. */
    mentionRole: (text: string, role = BOT_ROLE) =>
      write(channelOf({}), {}, { content: `<@&${role}> ${text}`, mention_roles: [role] }),
    /** How many commands still show "thinking…". */
    thinking: () => interactions.thinking(),
    commandWith: (name: string, values: Record<string, string>, sender: Sender = {}) =>
      invoke(INTERACTION.command, name, values, sender),
    autocomplete: (name: string, option: string, typed: string, sender: Sender = {}) =>
      invoke(INTERACTION.autocomplete, name, { [option]: typed }, sender, option),
    replyWithoutPing: (message: SeenMessage, text: string, sender: Sender = {}) => reply(message, text, sender, []),
    /** Talk in a channel that is not meant for the bot. */
    chatter: (content: string, sender: Sender = {}) => write(channelOf(sender), sender, { content }),
  };
}
