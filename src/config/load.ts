import { readFileSync } from "node:fs";
import { parseEnv } from "node:util";
import * as yaml from "yaml";
import { PLATFORMS } from "../../adapters/platforms.js";
import { isAbsent, messageOf } from "../base/fault.js";
import { decodeText } from "../base/text.js";
import type { Config, HttpConfig, Platforms } from "./config.js";
import { crossCheck, overlap } from "./cross-check.js";
import { ConfigDocument, type KeyPath, locateConfig, type Variables } from "./document.js";
import { ConfigError } from "./error.js";
import { configuredPath, DEFAULT_STORE, defaultStateDir, secretsFileOf } from "./folders.js";
import { type PlatformSection, platformOf } from "./platform.js";
import { projectsOf, storeEntryOf } from "./projects.js";
import { configSchema, firstProblem, type Settings, sourcesOf } from "./schema.js";
import { fileStoreOf, storeOf } from "./store.js";

const GRANTING_ACCESS = [...PLATFORMS.map(({ name }) => name), "http", "approvers"];
const NEEDED_BY_SOME_COMMANDS = [...GRANTING_ACCESS, "guard"];

/** `secrets` also takes variables from the private file beside the config; the environment wins. */
export function loadConfig(given?: string, { secrets = false } = {}): Config {
  const file = locateConfig(given);
  if (!file) return configOf({}, undefined);
  return configIn(new ConfigDocument(yaml, file, secrets ? withSecrets(file) : process.env), secrets);
}

/** Throws what loading the file would throw, if it held this text. */
export function checkConfigText(file: string, text: string): Config {
  return configIn(new ConfigDocument(yaml, file, process.env, text), false);
}

/**
 * What can be made out in a file that does not load. Undefined for one that says nothing about access, because it is
 * empty or gone, or because its YAML breaks off before any section that grants some.
 */
export function readableValues(file: string, { secrets = false } = {}): Record<string, unknown> | undefined {
  const variables = (secrets && unlessRejected(() => withSecrets(file))) || process.env;
  const { values, syntaxError } = unlessRejected(() => new ConfigDocument(yaml, file, variables)) ?? {};
  if (!(values instanceof Object) || Array.isArray(values)) return undefined;
  return syntaxError && !GRANTING_ACCESS.some((section) => section in values) ? undefined : { ...values };
}

function unlessRejected<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof ConfigError) return undefined;
    throw error;
  }
}

function configIn(document: ConfigDocument, secrets: boolean): Config {
  const { file } = document;
  if (document.syntaxError) throw document.syntaxError;
  const problemAt = (path: KeyPath, problem: string) => document.errorAt(path, `${keyName(path)} ${problem}`);

  const unset = document.unset.map(({ name, path }) => {
    const section = String(path[0]);
    const isOptional = NEEDED_BY_SOME_COMMANDS.includes(section);
    const remedy =
      isOptional && secrets ? `Export it, or add a line ${name}=… to ${secretsFileOf(file)}.` : "Export it.";
    const error = problemAt(path, `uses the variable ${name}, which is not set. ${remedy}`);
    if (!isOptional) throw error;
    return { section, error };
  });
  const parsed = configSchema.safeParse(document.values ?? {});
  if (!parsed.success) {
    const { path, message } = firstProblem(parsed.error.issues);
    throw document.straySpace() ?? problemAt(path, message);
  }

  const config = { ...configOf(parsed.data, file), unset };
  const [problem] = crossCheck(config, parsed.data);
  if (problem) throw document.straySpace() ?? problemAt(problem.path, problem.message);
  return config;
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

function configOf(settings: Settings, file: string | undefined): Config {
  const path = (value: string | undefined) => (value && file ? configuredPath(file, value) : undefined);
  const named = Object.entries(settings.stores ?? {});
  const others = named.flatMap(([name, store]) => (store.files ? [] : storeOf(name, store, path)));
  const main = storeOf(DEFAULT_STORE, settings.skills ?? {}, path);
  // Left unconfigured, the default store must not be a second, ungated way into a configured one.
  const standIn = settings.skills
    ? undefined
    : others.find((other) => other.name === DEFAULT_STORE || overlap(other.dir, main.dir));
  const defaultStore = (standIn ?? main).name;
  const stateDir = path(settings.state_dir) ?? defaultStateDir();
  const projects = settings.projects ? projectsOf(settings.projects, stateDir, path) : undefined;
  const entryOf = (given: string) => storeEntryOf(given, projects, path);
  return {
    file,
    stateDir,
    stores: [
      ...(standIn ? [] : [main]),
      ...others,
      ...named.flatMap(([name, store]) => (store.files ? fileStoreOf(name, store, stateDir, path) : [])),
    ],
    defaultStore,
    projects,
    sources: sourcesOf(settings.sources),
    approvers: Object.entries(settings.approvers ?? {}).map(([name, accounts]) => ({ name, accounts })),
    platforms: platformsOf(settings, entryOf),
    http: settings.http === undefined ? undefined : httpOf(settings.http ?? {}, defaultStore, entryOf),
    guard: { allow: settings.guard?.allow ?? [], command: settings.guard?.command ?? undefined },
    unset: [],
  };
}

function platformsOf(settings: Record<string, unknown>, entryOf: (store: string) => string): Platforms {
  const configured = PLATFORMS.filter(({ name }) => settings[name]);
  // The schema has checked these sections, though its type cannot name them.
  return Object.fromEntries(
    configured.map(({ name }) => [name, platformOf(settings[name] as PlatformSection, entryOf)]),
  );
}

type HttpSettings = NonNullable<Settings["http"]>;

function httpOf(
  { listen = "8787", agents }: HttpSettings,
  defaultStore: string,
  entryOf: (store: string) => string,
): HttpConfig {
  const colon = listen.lastIndexOf(":");
  return {
    host: listen.slice(0, Math.max(colon, 0)).replace(/^\[|\]$/g, "") || "127.0.0.1",
    port: Number(listen.slice(colon + 1)),
    agents: agentsOf(agents, defaultStore, entryOf),
  };
}

export function agentsOf(
  agents: HttpSettings["agents"],
  defaultStore: string,
  entryOf: (store: string) => string,
): HttpConfig["agents"] {
  const resolved = (given: string) => (given === DEFAULT_STORE ? defaultStore : entryOf(given));
  return Object.entries(agents ?? {}).map(([name, { token, store = DEFAULT_STORE, stores = [] }]) => ({
    name,
    token,
    store: resolved(store),
    stores: stores.map(resolved),
  }));
}
