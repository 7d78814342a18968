import { statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { attempt, messageOf } from "../base/fault.js";
import { valueAt } from "../base/values.js";
import { stampOf } from "../skills/read.js";
import type { Approver, ChannelConfig, HttpConfig, Platforms } from "./config.js";
import { type Config, requireVariables } from "./config.js";
import { locateConfig } from "./document.js";
import { configuredPath, DEFAULT_STORE, secretsFileOf } from "./folders.js";
import type { ConfigLoader } from "./load.js";
import { agentsOf } from "./load.js";
import type { PlatformKeys } from "./platform.js";
import { accountSchema, platformOf, platformSchema } from "./platform.js";
import { storeEntryOf } from "./projects.js";
import { agentSchema, localAccountSchema, membersSchema } from "./schema.js";
import type { Groups } from "./store.js";
import { ruleOf, ruleSchema, type StoreConfig, storeSchema } from "./store.js";
import { isAmong } from "./store-lookup.js";

/** The config, or why it is rejected and what can be read of it all the same. */
export type Reading = { config: Config } | { problem: string; values: Record<string, unknown> | undefined };

/** An editor empties a file before it fills it, and half a config could mean auto. */
const SETTLED_MS = 200;

/**
 * Returns a function that gives the config as it is now. Its answer is the same object for as long as nothing changes.
 * `given` is the file that was asked for, if any: without one, a config that is made later is found too.
 */
export function configReloader(
  loader: ConfigLoader,
  first: Config,
  { given = first.file, secrets = false } = {},
): () => Promise<Reading> {
  let last: Reading = { config: first };
  // A pipe has nothing more to give, and an empty config would mean auto.
  if (first.file && statSync(first.file, { throwIfNoEntry: false })?.isFile() === false) return async () => last;
  let file = first.file;
  // Unknown at first, since the file may have been edited while the program was starting.
  let known: string | undefined;

  function look(): string {
    // A config that has gone is a problem, and no return to the defaults.
    file = locateConfig(given) ?? file;
    return file ? [file, ...(secrets ? [secretsFileOf(file)] : [])].map(stampOfFile).join() : "";
  }

  function read(): Reading {
    try {
      const config = loader.load(file, { secrets });
      if (secrets) requireVariables(config);
      return { config };
    } catch (error) {
      return { problem: messageOf(error), values: file ? loader.readableValues(file, { secrets }) : undefined };
    }
  }

  const isAsBefore = (reading: Reading) => JSON.stringify(reading) === JSON.stringify(last);

  return async () => {
    let stamp = look();
    // A problem can be mended outside the file, as by removing a link between two stores.
    if (stamp === known && "config" in last) return last;
    if (!isAsBefore(read())) {
      for (let before: string | undefined; before !== stamp; [before, stamp] = [stamp, look()]) await sleep(SETTLED_MS);
      const reading = read();
      if (!isAsBefore(reading)) last = reading;
    }
    known = stamp;
    return last;
  };
}

type Values = Record<string, unknown>;

/**
 * The config that a running gateway goes by after an edit. Taking access away always takes effect: a file that is
 * rejected grants nothing new, but whatever it no longer grants is gone.
 */
export function configInForce({ platforms }: ConfigLoader, running: Config, reading: Reading): Config {
  if ("config" in reading) return withConnectionsOf(running, reading.config);
  const { problem, values } = reading;
  return { ...(values ? narrowed(running, values, platforms) : running), rejection: problem };
}

/** Whether a running gateway would have to open another ledger, connection or port to follow this config in full. */
export function needsRestart(running: Config, next: Config): boolean {
  const connections = ({ stateDir, platforms, http, gateway }: Config) =>
    JSON.stringify([stateDir, gateway, withChannels(platforms, () => []), http?.host, http?.port]);
  return connections(running) !== connections(next);
}

/** A platform or a port that has left the config stays connected until the next start, but lets nobody in. */
function withConnectionsOf({ stateDir, platforms, http }: Config, next: Config): Config {
  const isRemoved = (platform: string) => platform in platforms && !(platform in next.platforms);
  return {
    ...next,
    stateDir,
    approvers: withAccounts(next.approvers, (_name, platform) => !isRemoved(platform)),
    platforms: withChannels(platforms, (platform) => next.platforms[platform]?.channels ?? []),
    http: http && { ...http, agents: next.http?.agents ?? [] },
  };
}

/** Each account, channel, agent and rule is read by itself, so that a mistake costs only the entry that it is in. */
function narrowed(running: Config, values: Values, known: readonly PlatformKeys[]): Config {
  const { file, stores, projects, approvers, platforms, http } = running;
  const entryOf = (given: string) =>
    storeEntryOf(given, projects, (path) => (path && file ? configuredPath(file, path) : undefined));
  const settingsOf = ({ name }: StoreConfig) =>
    valueAt(values, "stores", name) ?? (name === DEFAULT_STORE ? (values.skills ?? {}) : undefined);
  const groups = new Map(
    Object.entries(values.groups ?? {}).map(([name, members]) => [name, membersSchema.safeParse(members).data]),
  );
  const bound = (store: StoreConfig) => boundBy(store, settingsOf(store), groups);
  const removedStores = stores.filter((store) => !settingsOf(store)).map(({ name }) => name);

  const isAccountKept = (name: string, platform: string, id: string) => {
    const descriptor = known.find((each) => each.name === platform);
    const schema = descriptor ? accountSchema(descriptor) : localAccountSchema;
    const listed = [valueAt(values, "approvers", name, platform)].flat();
    const isRemoved = platform in platforms && !values[platform];
    return !isRemoved && listed.some((entry) => schema.safeParse(entry).data?.includes(id));
  };

  const channelsKept = (platform: string, channels: ChannelConfig[]) => {
    const schema = known.filter(({ name }) => name === platform).map(platformSchema)[0]?.shape.channels;
    const entries = [valueAt(values, platform, "channels")].flat();
    const listed = platformOf({ channels: entries.flatMap((entry) => schema?.safeParse(entry).data ?? []) }, entryOf);
    return channels.flatMap((channel) => listed.channels.flatMap((other) => commonChannel(channel, other) ?? []));
  };

  const agentKept = (agent: HttpConfig["agents"][number]) => {
    const { data } = agentSchema.safeParse(valueAt(values, "http", "agents", agent.name));
    const [listed] = agentsOf(data && { [agent.name]: data }, running.defaultStore, entryOf, groups);
    const tokens = agent.tokens.filter((token) => listed?.tokens.includes(token));
    if (tokens.length === 0 || listed?.store !== agent.store || removedStores.includes(agent.store)) return [];
    return {
      ...agent,
      tokens,
      owners: [...new Set([...agent.owners, ...listed.owners])],
      stores: commonStores(agent.stores, listed.stores).filter((store) => !removedStores.includes(store)),
    };
  };

  return {
    ...running,
    stores: stores.map(bound),

    projects: projects && { ...projects, settings: boundBy(projects.settings, values.projects, groups) },
    approvers: withAccounts(approvers, isAccountKept),
    platforms: withChannels(platforms, channelsKept),
    http: http && { ...http, agents: http.agents.flatMap(agentKept) },
  };
}

/** Where the store or its mode cannot be made out, nothing goes live unreviewed. */
function boundBy(store: StoreConfig, settings: unknown, groups: Groups): StoreConfig {
  const typedMode = storeSchema.shape.evolution_mode.safeParse(valueAt(settings, "evolution_mode"));
  const mode = settings && typedMode.success ? (typedMode.data ?? "auto") : "confirm";
  const rules = [valueAt(settings, "rules")]
    .flat()
    .flatMap((rule) => ruleSchema.safeParse(rule).data ?? [])
    .map((rule) => ruleOf(rule, groups));
  return { ...store, alsoUnder: [...(store.alsoUnder ?? []), { mode, rules }] };
}

/** What both entries grant, if they are for one place. A setting that is `true` stays so only if both have it. */
function commonChannel(channel: ChannelConfig, other: ChannelConfig): ChannelConfig | undefined {
  if (channel.id !== other.id || channel.thread !== other.thread) return undefined;
  const stores =
    channel.stores && other.stores ? commonStores(channel.stores, other.stores) : (channel.stores ?? other.stores);
  if (stores?.length === 0) return undefined;
  const settings = Object.entries(channel).filter(([key, value]) => value !== true || valueAt(other, key) === true);
  return { ...Object.fromEntries(settings), id: channel.id, stores };
}

function commonStores(some: string[], others: string[]): string[] {
  return [
    ...new Set([...some.filter((entry) => isAmong(others, entry)), ...others.filter((entry) => isAmong(some, entry))]),
  ];
}

/** Somebody who loses their last account is no approver any longer, so their votes stop counting. */
function withAccounts(
  approvers: Approver[],
  isKept: (name: string, platform: string, id: string) => boolean,
): Approver[] {
  return approvers.flatMap(({ name, accounts }) => {
    const kept = Object.entries(accounts).map(
      ([platform, ids = []]) => [platform, ids.filter((id) => isKept(name, platform, id))] as const,
    );
    return kept.some(([, ids]) => ids.length > 0) ? { name, accounts: Object.fromEntries(kept) } : [];
  });
}

function withChannels(
  platforms: Platforms,
  channelsOf: (platform: string, channels: ChannelConfig[]) => ChannelConfig[],
): Platforms {
  return Object.fromEntries(
    Object.entries(platforms).map(([name, settings]) => [
      name,
      { ...settings, channels: channelsOf(name, settings.channels) },
    ]),
  );
}

function stampOfFile(file: string): string {
  return attempt(() => stampOf(statSync(file)), "gone");
}
