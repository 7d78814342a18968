import {
  type APIApplication,
  type APIGuild,
  type APIGuildMember,
  type APIOverwrite,
  type APIUser,
  ChannelType,
  PermissionFlagsBits as Permission,
  Routes,
} from "discord.js";
import { DeliveryError, type Inspection, type Place } from "../../src/chat/adapter.js";
import type { Api } from "./api.js";
import { type ChannelFacts, channelOf, placeOf } from "./places.js";

/** By the names that Discord's settings show. */
const EVERYWHERE = {
  "View Channel": Permission.ViewChannel,
  "Embed Links": Permission.EmbedLinks,
  "Attach Files": Permission.AttachFiles,
  "Read Message History": Permission.ReadMessageHistory,
};
const IN_CHANNELS = { ...EVERYWHERE, "Send Messages": Permission.SendMessages };
const IN_THREADS = { ...EVERYWHERE, "Send Messages in Threads": Permission.SendMessagesInThreads };
const WITHOUT_MESSAGES = new Set([ChannelType.GuildCategory, ChannelType.GuildForum, ChannelType.GuildMedia]);

interface Channel extends ChannelFacts {
  type: ChannelType;
  guild_id?: string;
  permission_overwrites?: APIOverwrite[];
  thread_metadata?: { locked?: boolean };
}

export async function inspect(api: Api, places: Place[]): Promise<Inspection> {
  const bot = await api.request<APIUser>("Get", Routes.user(), "bot");
  const application = await api.request<APIApplication>("Get", Routes.currentApplication(), "application");
  const problems = application.interactions_endpoint_url
    ? ["Discord sends this bot's taps to its Interactions Endpoint URL. Clear that in the Developer Portal."]
    : [];
  const check = async (place: Place) => problemIn(api, place, await fetchChannel(api, place), bot.id);
  for (const place of places) {
    const problem = await check(place).catch((error) => {
      if (!(error instanceof DeliveryError)) {
        const remedy = "If this lasts, check discord.api_url and any proxy.";
        return `Discord's answer about channel ${channelOf(place)} could not be read. ${remedy}`;
      }
      if (["no-access", "rejected"].includes(error.failure.kind)) return error.message;
      throw error;
    });
    if (problem) problems.push(problem);
  }
  return {
    bot: { id: bot.id, name: bot.username, link: inviteLink(application.id) },
    problems,
  };
}

export async function isPrivate(api: Api, channel: string): Promise<boolean> {
  return (await fetchChannel(api, { channel })).type === ChannelType.DM;
}

function fetchChannel(api: Api, place: Place): Promise<Channel> {
  return api.request<Channel>("Get", Routes.channel(channelOf(place)), `channel ${channelOf(place)}`);
}

function inviteLink(applicationId: string): string {
  const permissions = union(Object.values({ ...IN_CHANNELS, ...IN_THREADS }));
  const query = { client_id: applicationId, scope: "bot applications.commands", permissions: String(permissions) };
  return `https://discord.com/oauth2/authorize?${new URLSearchParams(query)}`;
}

async function problemIn(api: Api, place: Place, channel: Channel, botId: string): Promise<string | undefined> {
  const id = channelOf(place);
  const subject = `channel ${id}`;
  if (channel.type === ChannelType.DM || channel.type === ChannelType.GroupDM) return undefined;
  if (!channel.guild_id) throw new TypeError("a channel without a server");
  if (WITHOUT_MESSAGES.has(channel.type)) {
    return `Discord ${subject} is a category or a forum. Name a text channel or a thread in discord.channels.`;
  }
  const actual = placeOf(channel);
  if (place.thread && actual.channel !== place.channel) {
    return `Discord ${subject} is not a thread of channel ${place.channel}. Correct discord.channels.`;
  }
  if (channel.thread_metadata?.locked) return `Discord thread ${id} is locked. Unlock it.`;

  const [guild, member, parent] = await Promise.all([
    api.request<APIGuild>("Get", Routes.guild(channel.guild_id), subject),
    api.request<APIGuildMember>("Get", Routes.guildMember(channel.guild_id, botId), subject),
    actual.thread ? api.request<Channel>("Get", Routes.channel(actual.channel), subject) : channel,
  ]);
  const granted = permissionsOf(botId, member.roles, guild, parent.permission_overwrites ?? []);
  const missing = Object.entries(actual.thread ? IN_THREADS : IN_CHANNELS)
    .filter(([, bit]) => !(granted & (bit | Permission.Administrator)))
    .map(([name]) => name);
  if (missing.length === 0) return undefined;
  return `The bot lacks ${missing.join(", ")} in Discord ${subject}. Allow that under Edit Channel > Permissions.`;
}

/** Discord's order: the server's roles, then the overwrites for everyone, for roles and for the member. */
function permissionsOf(botId: string, roles: string[], guild: APIGuild, overwrites: APIOverwrite[]): bigint {
  const held = guild.roles.filter(({ id }) => id === guild.id || roles.includes(id));
  let granted = union(held.map((role) => role.permissions));
  if (granted & Permission.Administrator) return granted;
  for (const ids of [[guild.id], roles, [botId]]) {
    const layer = overwrites.filter(({ id }) => ids.includes(id));
    granted = (granted & ~union(layer.map(({ deny }) => deny))) | union(layer.map(({ allow }) => allow));
  }
  return granted;
}

function union(bits: (string | bigint)[]): bigint {
  return bits.reduce<bigint>((all, bit) => all | BigInt(bit), 0n);
}
