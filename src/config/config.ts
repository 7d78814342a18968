import type { ConfigError } from "./error.js";
import type { ProjectsConfig } from "./projects.js";
import type { OwnCheck, SourcesConfig } from "./schema.js";
import type { StoreConfig } from "./store.js";

export interface ChannelConfig {
  id: string;
  thread?: string | undefined;
  /** Absent means every store. Read it with `isAmong`. */
  stores?: string[] | undefined;
  /** A card pings the approvers whose vote it still needs. */
  mention?: boolean | undefined;
  /** It may show personal text, although it is no private chat. */
  personal?: boolean | undefined;
}

export interface PlatformConfig {
  /** By their keys in its section. */
  tokens: Record<string, string>;
  apiUrl?: string | undefined;
  proxy?: string | undefined;
  channels: ChannelConfig[];
}

/** The configured ones, by name. */
export type Platforms = Record<string, PlatformConfig>;

export interface HttpConfig {
  host: string;
  port: number;
  /** `owners` are approvers' names. */
  agents: { name: string; tokens: string[]; owners: string[]; store: string; stores: string[] }[];
}

/** The gateway that keeps one folder of this machine. */
export interface GatewayConfig {
  url: string;
  token: string;
  /** That folder. It is not among the config's stores, and goes by its path. */
  store: StoreConfig;
  /** The agents' folders that get a link to each of its skills. */
  links: string[];
  /** The folder shows the gateway's own store, so nothing is synced. */
  isMounted: boolean;
}

export interface Approver {
  name: string;
  /** User ids by platform; under "local", OS user names. */
  accounts: Record<string, string[] | undefined>;
}

export interface Config {
  /** Undefined when running on the defaults. */
  file: string | undefined;
  stateDir: string;
  /** Undefined means the machine's. */
  timezone: string | undefined;
  /** The folders of skills come first. */
  stores: StoreConfig[];
  /** Takes a request that names no store. */
  defaultStore: string;
  projects: ProjectsConfig | undefined;
  /** What people call each agent, by its name and by the origins that its changes carry. */
  agentTitles: Map<string, string>;
  sources: SourcesConfig;
  approvers: Approver[];
  platforms: Platforms;
  http: HttpConfig | undefined;
  gateway: GatewayConfig | undefined;
  checks: OwnCheck[];
  guard: { allow: { skill: string; rule: string }[]; command: string[] | undefined };
  /** A variable that is not set fails only what needs its section. */
  unset: { section: string; error: ConfigError }[];
  /** Only in a running gateway: why the file, as it is now, was not taken. */
  rejection?: string;
}

/** Throws when one of these top-level sections, or any if none is named, uses a variable that is not set. */
export function requireVariables(config: Config, ...sections: string[]): void {
  const unset = config.unset.find(({ section }) => sections.length === 0 || sections.includes(section));
  if (unset) throw unset.error;
}

export function approverFor(config: Config, platform: string, account: string): string | undefined {
  return config.approvers.find(({ accounts }) => accounts[platform]?.includes(account))?.name;
}

/** Every token and every proxy's password, for keeping them out of logs. */
export function tokensOf({ platforms, http, gateway }: Config): string[] {
  return [
    ...Object.values(platforms).flatMap(({ tokens, proxy }) => [...Object.values(tokens), ...passwordIn(proxy)]),
    ...(http?.agents ?? []).flatMap((agent) => agent.tokens),
    ...(gateway ? [gateway.token] : []),
  ];
}

/** A short password may be an ordinary word, so it is looked for with the user's name, as in an address. */
function passwordIn(proxy = ""): string[] {
  const [, user, password] = /\/\/([^:]*):(.+)@/.exec(proxy) ?? [];
  if (!password) return [];
  return [password.length < 8 ? `//${user}:${password}@` : password];
}
