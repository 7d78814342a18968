import { readFileSync } from "node:fs";
import type { PlatformDescriptor } from "../../../adapters/descriptor.js";
import { PLATFORMS } from "../../../adapters/platforms.js";
import { readSettingsIfSound } from "../../agents/connect/settings-files.js";
import type { Host } from "../../agents/hosts/host.js";
import { messageOf } from "../../base/fault.js";
import { Refusal } from "../../base/refusal.js";
import { decodeText } from "../../base/text.js";
import { type Adapter, DeliveryError, type Inspection, type Place } from "../../chat/adapter.js";
import { visible } from "../../chat/text.js";
import type { Config } from "../../config/config.js";
import { ConfigError } from "../../config/error.js";
import { API_URL, PROXY } from "../../config/platform.js";
import { installedHosts } from "./installed-agents.js";
import { CODE_MINUTES } from "./pairing.js";

/** By the name of the variable that holds each. */
export type Tokens = Record<string, string>;

/** A bot that the platform has vouched for, and that is safe to listen with. */
export interface Bot {
  platform: PlatformDescriptor;
  tokens: Tokens;
  apiUrl: string | undefined;
  proxy: string | undefined;
  adapter: Adapter;
  identity: Inspection["bot"];
}

/** `earlierProxy` is the one in the config that is being replaced. */
export async function checkBot(
  platform: PlatformDescriptor,
  tokens: Tokens,
  earlierProxy?: string,
): Promise<Bot | Refusal> {
  const { title } = platform;
  const stray = platform.tokens.find(({ variable }) => !/^[\w.:-]+$/.test(tokens[variable] ?? ""));
  if (stray) return new Refusal("bad_token", `That is no ${title} ${stray.label}. Copy it again, and it alone.`);
  // Listening with the agent's bot would take the agent's messages.
  const shared = sharedTokenProblem(title, Object.values(tokens));
  if (shared) return new Refusal("shared_token", shared);

  const apiUrl = exported(variableFor(platform, "api_url"), API_URL);
  const proxy = exported(variableFor(platform, "proxy"), PROXY) ?? earlierProxy;
  const byKey = Object.fromEntries(platform.tokens.map(({ key, variable }) => [key, tokens[variable] ?? ""]));
  const adapter = await platform.createAdapter({ tokens: byKey, apiUrl, proxy });
  const inspection = await inspectBot(adapter, []);
  if (inspection instanceof Refusal) return inspection;
  if (inspection.problems.length > 0) return new Refusal("bad_bot", inspection.problems.join("\n"));
  return { platform, tokens, apiUrl, proxy, adapter, identity: inspection.bot };
}

export async function inspectBot(adapter: Adapter, places: Place[]): Promise<Inspection | Refusal> {
  try {
    const inspection = await adapter.inspect(places);
    return inspection.bot.id && inspection.bot.name ? inspection : unreadableAnswer("it names no bot");
  } catch (error) {
    if (error instanceof DeliveryError) return new Refusal(error.failure.kind, error.message);
    return unreadableAnswer(messageOf(error));
  }
}

function unreadableAnswer(cause: string): Refusal {
  const remedy = "If this lasts, check its api_url and any proxy.";
  return new Refusal("unreachable", `The platform's answer could not be read (${visible(cause, 200)}). ${remedy}`);
}

function variableFor({ name }: PlatformDescriptor, key: string): string {
  return `SKILLGATE_${name}_${key}`.toUpperCase();
}

function exported(variable: string, { description, pattern }: typeof PROXY): string | undefined {
  const value = process.env[variable] || undefined;
  if (value === undefined || pattern.test(value)) return value;
  throw new ConfigError(`${variable} must be ${description}. Correct it, or unset it.`);
}

/** What the config names by a variable, and the private file holds. */
export function secretsOf({ platform, tokens, proxy }: Bot): { key: string; variable: string; value: string }[] {
  return [
    ...platform.tokens.map(({ key, variable }) => ({ key, variable, value: tokens[variable] ?? "" })),
    ...(proxy?.includes("@") ? [{ key: "proxy", variable: variableFor(platform, "proxy"), value: proxy }] : []),
  ];
}

export function pairingInstructions({ platform, identity }: Bot, code: string): string {
  return [
    `Your pairing code is ${code}`,
    "Send it from where the cards should arrive. Whoever sends it becomes the approver.",
    ...platform.setUp.sendCode(identity, code).map((line) => `  ${line}`),
    `Waiting for it, ${CODE_MINUTES} minutes at most. Ctrl-C stops.`,
  ].join("\n");
}

/** Names the file in which an agent keeps one of these tokens, and never the token. */
export function sharedTokenProblem(
  platformTitle: string,
  tokens: readonly string[],
  agents = installedHosts(),
): string | undefined {
  for (const { title, botSettingsFiles } of agents) {
    const file = botSettingsFiles?.(readSettingsIfSound).find((each) =>
      wordsIn(each).some((word) => tokens.includes(word)),
    );
    if (file)
      return `The ${platformTitle} bot is the agent's own, in ${title}: ${file} holds the same token. The two would take each other's messages, and the agent could forge cards. Make a new bot for skillgate, and give it that token.`;
  }
  return undefined;
}

/** The files are dotenv, YAML and JSON5, and keep tokens under many keys. Reading them as words covers all. */
function wordsIn(file: string): string[] {
  try {
    const text = decodeText(readFileSync(file)) ?? "";
    return text.replace(/^\s*(?:#|\/\/).*/gm, "").match(/[\w.:-]+/g) ?? [];
  } catch {
    // Most are absent, and an agent that runs as another user keeps its own private.
    return [];
  }
}

/** An agent that listens with the gate's bot would take its taps. */
export function requireOwnBots(config: Config, host: Host): void {
  for (const { name, title } of PLATFORMS) {
    const shared = sharedTokenProblem(title, Object.values(config.platforms[name]?.tokens ?? {}), [host]);
    if (shared) throw new ConfigError(`${host.title} was not connected. ${shared}`);
  }
}
