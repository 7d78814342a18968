import * as z from "zod";
import type { PlatformConfig } from "./config.js";
import { flag, name, oneOrMany, section, text, token } from "./fields.js";

interface Format {
  /** Completes "must be …". */
  description: string;
  pattern: RegExp;
}

/** What the config needs to know of a platform. */
export interface PlatformKeys {
  name: string;
  tokens: readonly { key: string }[];
  ids: Record<"user" | "channel" | "thread", Format>;
}

export const API_URL: Format = {
  description: "an address that starts with http:// or https://",
  pattern: /^https?:\/\/\S+$/,
};
export const PROXY: Format = {
  description:
    "an address such as http://127.0.0.1:3128 or socks5://user:password@host:1080, with any / ? or # in the password written as %2F, %3F or %23",
  pattern: /^(?:https?|socks5h?):\/\/(?:[^\s/?#]*@)?(?:[\w.-]+|\[[\da-fA-F:.]+\])(?::\d{1,5})?\/?$/,
};

const formatted = ({ description, pattern }: Format) => text(description, pattern);

export function platformSchema({ tokens, ids }: PlatformKeys) {
  const id = formatted(ids.channel);
  const detailed = section({
    id: id.describe("The channel's id."),
    thread: formatted(ids.thread).optional().describe("Posts in this topic or thread."),
    stores: oneOrMany(name, 1)
      .optional()
      .describe("Only these stores are shown and decided there. Commands in a private chat reach all."),
    mention: flag.optional().describe("If true, a card pings the approvers whose vote it needs."),
    personal: flag.optional().describe("If true, it may show memory and *.local.md files, as a private chat does."),
  });
  const channel = z.union([id.transform((only): z.output<typeof detailed> => ({ id: only })), detailed]);
  return section({
    ...Object.fromEntries(
      tokens.map(({ key }) => [key, token.describe("Keep it in secrets.env, and name its variable here.")]),
    ),
    channels: oneOrMany(channel).nullish().describe("Where cards go. Each is an id, or a map with an id."),
    api_url: formatted(API_URL).optional().describe("Another address for the platform's API."),
    proxy: formatted(PROXY)
      .optional()
      .describe("A proxy for every connection. Without it, HTTPS_PROXY and the like apply."),
  });
}

export type PlatformSection = z.output<ReturnType<typeof platformSchema>>;

export function accountSchema({ ids: { user } }: PlatformKeys) {
  const remedy = 'not a name, since names can change. Send "/skills whoami" to the bot to see it';
  return oneOrMany(text(`${user.description}, ${remedy}`, user.pattern))
    .optional()
    .describe("Their user id there.");
}

export function platformOf(
  { channels, api_url: apiUrl, proxy, ...tokens }: PlatformSection,
  entryOf: (store: string) => string,
): PlatformConfig {
  const listed = (channels ?? []).map((each) => (each.stores ? { ...each, stores: each.stores.map(entryOf) } : each));
  return { channels: listed, apiUrl, proxy, tokens };
}
