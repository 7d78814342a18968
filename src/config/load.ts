import { readFileSync } from "node:fs";
import { parseEnv } from "node:util";
import * as yaml from "yaml";
import { isAbsent, messageOf } from "../base/fault.js";
import { decodeText } from "../base/text.js";
import { valueAt } from "../base/values.js";
import type { Config, HttpConfig } from "./config.js";
import { crossCheck, overlap } from "./cross-check.js";
import { ConfigDocument, type KeyPath, locateConfig, type Variables } from "./document.js";
import { ConfigError, unlessRejected } from "./error.js";
import { configuredPath, DEFAULT_STORE, defaultStateDir, secretsFileOf } from "./folders.js";
import type { PlatformKeys } from "./platform.js";
import { type PlatformSection, platformOf } from "./platform.js";
import { projectsOf, storeEntryOf } from "./projects.js";
import { checksOf, configSchema, firstProblem, type Settings, sourcesOf } from "./schema.js";
import type { Groups, HostFacts, SectionContext } from "./store.js";
import { fileStoreOf, peopleIn, storeOf } from "./store.js";

/** Reads configs for these platforms and agents. The agents' folders follow the environment, so they are asked anew. */
export class ConfigLoader {
  readonly platforms: readonly PlatformKeys[];
  readonly schema: ReturnType<typeof configSchema>;
  readonly #hostFacts: () => HostFacts;
  readonly #grantingAccess: string[];

  constructor(platforms: readonly PlatformKeys[], hostFacts: () => HostFacts) {
    this.platforms = platforms;
    this.schema = configSchema(platforms);
    this.#hostFacts = hostFacts;
    this.#grantingAccess = [...platforms.map(({ name }) => name), "http", "approvers", "groups"];
  }

  load(given?: string, { secrets = false } = {}): Config {
    const file = locateConfig(given);
    if (!file) return configOf({}, undefined, this.platforms, this.#hostFacts());
    return this.#configIn(new ConfigDocument(yaml, file, secrets ? withSecrets(file) : process.env), secrets);
  }

  /** Gives or throws what loading the file would, if it held this text. */
  loadText(file: string, text: string): Config {
    return this.#configIn(new ConfigDocument(yaml, file, process.env, text), false);
  }

  /**
   * What can be made out in a file that does not load. Undefined for one that says nothing about access, because it is
   * empty or gone, or because its YAML breaks off before any section that grants some.
   */
  readableValues(file: string, { secrets = false } = {}): Record<string, unknown> | undefined {
    const variables = (secrets && unlessRejected(() => withSecrets(file))) || process.env;
    const { values, syntaxError } = unlessRejected(() => new ConfigDocument(yaml, file, variables)) ?? {};
    if (!(values instanceof Object) || Array.isArray(values)) return undefined;
    return syntaxError && !this.#grantingAccess.some((section) => section in values) ? undefined : { ...values };
  }

  #configIn(document: ConfigDocument, secrets: boolean): Config {
    const { file } = document;
    if (document.syntaxError) throw document.syntaxError;
    const problemAt = (path: KeyPath, problem: string) => document.errorAt(path, `${keyName(path)} ${problem}`);

    const unset = document.unset.map(({ name, path }) => {
      const section = String(path[0]);
      const isOptional =
        [...this.#grantingAccess, "guard"].includes(section) || (section === "gateway" && path[1] !== "dir");
      const remedy =
        isOptional && secrets ? `Export it, or add a line ${name}=… to ${secretsFileOf(file)}.` : "Export it.";
      const error = problemAt(path, `uses the variable ${name}, which is not set. ${remedy}`);
      if (!isOptional) throw error;
      return { section, error };
    });
    const parsed = this.schema.safeParse(document.values ?? {});
    if (!parsed.success) {
      const { path, message } = firstProblem(parsed.error.issues);
      throw document.straySpace() ?? problemAt(path, message);
    }

    const facts = this.#hostFacts();
    const config = { ...configOf(parsed.data, file, this.platforms, facts), unset };
    const [problem] = crossCheck(config, parsed.data, facts.origins);
    if (problem) throw document.straySpace() ?? problemAt(problem.path, problem.message);
    return config;
  }
}

function keyName(path: KeyPath): string {
  return path.filter((key) => typeof key === "string").join(".") || "The config";
}

function withSecrets(configFile: string): Variables {
  const file = secretsFileOf(configFile);
  try {
    const exported = Object.entries(process.env).filter(([, value]) => value);
    return { ...parseEnv(decodeText(readFileSync(file)) ?? ""), ...Object.fromEntries(exported) };
  } catch (error) {
    if (isAbsent(error)) return process.env;
    throw new ConfigError(`Could not read ${file} (${messageOf(error)}). Let this user read it.`);
  }
}

function configOf(
  settings: Settings,
  file: string | undefined,
  platforms: readonly PlatformKeys[],
  facts: HostFacts,
): Config {
  const path = (value: string | undefined) => (value && file ? configuredPath(file, value) : undefined);
  const groups = new Map(Object.entries(settings.groups ?? {}));
  const context = { ...facts, path, groups };
  // The schema has checked the platforms' sections, though its type cannot name them.
  const sections = platforms.map(({ name }) => [name, valueAt(settings, name) as PlatformSection | undefined] as const);
  const named = Object.entries(settings.stores ?? {});
  const others = named.flatMap(([name, store]) => (store.files ? [] : storeOf(name, store, context)));
  const main = storeOf(DEFAULT_STORE, settings.skills ?? {}, context);
  // Left unconfigured, the default store must not be a second, ungated way into a configured one.
  const standIn = settings.skills
    ? undefined
    : others.find((other) => other.name === DEFAULT_STORE || overlap(other.dir, main.dir));
  const defaultStore = (standIn ?? main).name;
  const stateDir = path(settings.state_dir) ?? defaultStateDir();
  const projects = settings.projects ? projectsOf(settings.projects, stateDir, context) : undefined;
  const entryOf = (given: string) => storeEntryOf(given, projects, path);
  // A machine that only follows a gateway has no gate of its own.
  const ownSections = [
    settings.skills,
    settings.stores,
    settings.projects,
    settings.http,
    ...sections.map(([, section]) => section),
  ];
  const onlyFollows = settings.gateway && ownSections.every((section) => section === undefined);
  return {
    file,
    stateDir,
    timezone: settings.timezone,
    stores: [
      ...(standIn || onlyFollows ? [] : [main]),
      ...others,
      ...named.flatMap(([name, store]) => (store.files ? fileStoreOf(name, store, stateDir, context) : [])),
    ],
    defaultStore,
    projects,
    agentTitles: facts.titles,
    sources: sourcesOf(settings.sources),
    approvers: Object.entries(settings.approvers ?? {}).map(([name, accounts]) => ({ name, accounts })),
    platforms: Object.fromEntries(
      sections.flatMap(([name, keys]) => (keys ? [[name, platformOf(keys, entryOf)]] : [])),
    ),
    http: settings.http === undefined ? undefined : httpOf(settings.http ?? {}, defaultStore, entryOf, groups),
    gateway: settings.gateway ? gatewayOf(settings.gateway, context) : undefined,
    checks: checksOf(settings.checks, path),
    guard: { allow: settings.guard?.allow ?? [], command: settings.guard?.command ?? undefined },
    unset: [],
  };
}

function gatewayOf({ url, token, dir, link, mounted }: NonNullable<Settings["gateway"]>, context: SectionContext) {
  const store = storeOf(context.path(dir) ?? dir, { dir, host: "generic", evolution_mode: "confirm" }, context);
  const links = (link ?? []).flatMap((folder) => context.path(folder) ?? []);
  return { url, token, store, links, isMounted: mounted ?? false };
}

type HttpSettings = NonNullable<Settings["http"]>;

function httpOf(
  { listen = "8787", agents }: HttpSettings,
  defaultStore: string,
  entryOf: (store: string) => string,
  groups: Groups,
): HttpConfig {
  const colon = listen.lastIndexOf(":");
  return {
    host: listen.slice(0, Math.max(colon, 0)).replace(/^\[|\]$/g, "") || "127.0.0.1",
    port: Number(listen.slice(colon + 1)),
    agents: agentsOf(agents, defaultStore, entryOf, groups),
  };
}

export function agentsOf(
  agents: HttpSettings["agents"],
  defaultStore: string,
  entryOf: (store: string) => string,
  groups: Groups,
): HttpConfig["agents"] {
  const resolved = (given: string) => (given === DEFAULT_STORE ? defaultStore : entryOf(given));
  return Object.entries(agents ?? {}).map(([name, { token, owner, store = DEFAULT_STORE, stores = [] }]) => ({
    name,
    tokens: token,
    owners: peopleIn(groups, owner ? [owner] : []),
    store: resolved(store),
    stores: stores.map(resolved),
  }));
}
