import { existsSync, mkdirSync, rmSync } from "node:fs";
import { delimiter, dirname, isAbsolute, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseEnv } from "node:util";
import * as yaml from "yaml";
import { commandFor, RUNS_FROM_CACHE, runsFromCache } from "../../agents/connect/command.js";
import { readText } from "../../agents/connect/settings-files.js";
import { hosts } from "../../agents/hosts/index.js";
import { Fault } from "../../base/fault.js";
import { expandHome, withTilde } from "../../base/home.js";
import { Refusal } from "../../base/refusal.js";
import { requireVariables } from "../../config/config.js";
import { ConfigDocument } from "../../config/document.js";
import { ConfigError } from "../../config/error.js";
import { defaultStateDir, secretsFileOf } from "../../config/folders.js";
import { isServing } from "../../gate/index.js";
import { loadConfig } from "../../load-config.js";
import { PRIVATE_MODE } from "../../skills/files.js";
import { saveFile } from "../../skills/write.js";
import type { Dialogue } from "../setup/dialogue.js";
import { Cancelled } from "../setup/dialogue.js";
import { savedSecrets, saveTokens } from "../setup/files.js";
import { launchd } from "./launchd.js";
import { type Service, type ServiceManager, SIGNATURE } from "./manager.js";
import { systemd } from "./systemd.js";
import { unsupportedSystem } from "./windows.js";

const START_PATIENCE_MS = 30_000;
/** launchd may take a moment before it calls a job running. */
const START_GRACE_MS = 1000;

export function serviceManager(): ServiceManager | Refusal {
  if (process.platform === "linux") return systemd();
  if (process.platform === "darwin") return launchd();
  const elsewhere = `There is no service for ${process.platform}. Have the system's own supervisor run "skillgate serve".`;
  return new Refusal("unsupported", unsupportedSystem() ?? elsewhere);
}

export function serviceFor(configFile: string, { plain, proxies }: Environment = environmentFor(configFile)): Service {
  const [node = "", ...args] = commandFor(configFile);
  const options = Object.keys(proxies).length > 0 ? [`--env-file=${proxiesFile()}`] : [];
  return { command: [node, ...options, ...args, "serve"], variables: plain };
}

/** What keeps skillgate from installing or removing the service. */
function obstacleTo({ file, problem }: ServiceManager): Refusal | undefined {
  if (readText(file)?.includes(SIGNATURE) === false) {
    return new Refusal(
      "exists",
      `${file} was not written by skillgate, so it is left alone. Move it away, and try again.`,
    );
  }
  const unusable = problem();
  return unusable ? new Refusal("no_service_manager", unusable) : undefined;
}

export async function installService(
  manager: ServiceManager,
  configFile: string,
  { say, warn }: Dialogue,
): Promise<Refusal | undefined> {
  const config = loadConfig(configFile, { secrets: true });
  requireVariables(config);
  const environment = environmentFor(configFile);
  const service = serviceFor(configFile, environment);
  const obstacle = obstacleTo(manager);
  if (obstacle) return obstacle;
  if (runsFromCache()) return new Refusal("not_installed", `${RUNS_FROM_CACHE}, and try again.`);
  if (isServing(config.stateDir) && !manager.isRunning()) {
    return new Refusal("serving", `A "skillgate serve" already runs on ${config.stateDir}. Stop it, and try again.`);
  }

  saveVariables(configFile, environment, { say, warn });
  saveFile(manager.file, { bytes: Buffer.from(manager.definition(service)), mode: PRIVATE_MODE });
  say(`Wrote ${withTilde(manager.file)}, which runs the gateway with ${withTilde(configFile)}.`);
  manager.keepAfterLogout?.();
  await manager.start();
  if (!(await comesUp(manager, config.stateDir))) {
    const error = `The service is installed and will keep trying, but the gateway has not started. Its log says why: ${manager.logCommand}`;
    return new Refusal("not_running", error);
  }
  say(`The gateway is running, and is started again whenever it stops. Its log: ${manager.logCommand}`);
  const limit = manager.limit();
  if (limit) say(limit);
  return undefined;
}

/** The config and secrets.env stay, and so does the user's lingering, which other services may need. */
export async function removeService(manager: ServiceManager): Promise<Refusal | undefined> {
  const obstacle = obstacleTo(manager);
  if (obstacle) return obstacle;
  await manager.stop();
  for (const file of [manager.file, proxiesFile()]) rmSync(file, { force: true });
  return undefined;
}

function saveVariables(
  configFile: string,
  environment: Environment,
  { say, warn }: Pick<Dialogue, "say" | "warn">,
): void {
  const [unsaved, proxies] = [asWritten(environment.unsaved), asWritten(environment.proxies)];
  const secrets = withTilde(secretsFileOf(configFile));
  const tell = (variables: object, file: string) =>
    say(`Saved ${Object.keys(variables).join(", ")} from this shell in ${file}, for you alone to read.`);
  if (Object.keys(unsaved).length > 0) {
    saveTokens(configFile, unsaved);
    tell(unsaved, secrets);
  }
  for (const name of environment.differing) {
    warn(
      `The service will use the ${name} in ${secrets}, which differs from this shell's. If that one is stale, change it there.`,
    );
  }
  const lines = Object.entries(proxies).map(([name, value]) => `${name}=${value}\n`);
  if (lines.length > 0) {
    mkdirSync(dirname(proxiesFile()), { recursive: true, mode: 0o700 });
    saveFile(proxiesFile(), { bytes: Buffer.from(lines.join("")), mode: PRIVATE_MODE });
    tell(proxies, withTilde(proxiesFile()));
  } else if (existsSync(proxiesFile())) {
    rmSync(proxiesFile());
    warn("This shell has no proxy variable, so the service no longer uses the ones that it had.");
  }
}

async function comesUp(manager: ServiceManager, stateDir: string): Promise<boolean> {
  for (const started = Date.now(); Date.now() - started < START_PATIENCE_MS; await sleep(200)) {
    if (isServing(stateDir)) return true;
    if (Date.now() - started > START_GRACE_MS && !manager.isRunning()) return false;
  }
  return false;
}

/** For init: asks, where somebody can answer and the system can run a service. Tells whether the gateway now runs. */
export async function offerService(dialogue: Dialogue, configFile: string): Promise<boolean> {
  const manager = serviceManager();
  if (!dialogue.ask || manager instanceof Refusal) return false;
  try {
    if (obstacleTo(manager)) return false;
    if (!(await dialogue.ask.confirm("Start the gateway now, and keep it running as a service?", true))) return false;
    const refusal = await installService(manager, configFile, dialogue);
    if (refusal) dialogue.warn(refusal.error);
    return !refusal;
  } catch (error) {
    if (error instanceof ConfigError || error instanceof Fault) dialogue.warn(error.message);
    else if (!(error instanceof Cancelled)) throw error;
    return false;
  }
}

/** Each names a folder or a file. */
const PATH_VARIABLES = [
  ...["XDG_CONFIG_HOME", "XDG_STATE_HOME", "NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "GIT_SSL_CAINFO"],
  ...hosts().flatMap(({ homeVariable }) => homeVariable ?? []),
];
const PROXY_VARIABLE = /^(?:https?|all|no)_proxy$/i;
const SET_BY_THE_MANAGER = ["HOME", "USER", "LOGNAME"];

type Variables = Record<string, string>;

/** A service inherits nothing from the shell. This is what it needs of the shell's variables, by where each is kept. */
export interface Environment {
  /** For the service's definition. */
  plain: Variables;
  /** For the private file that Node reads at the start, since a proxy's address may hold a password. */
  proxies: Variables;
  /** What the config uses and secrets.env lacks. */
  unsaved: Variables;
  /** Names whose value in secrets.env, which the service will use, is not the shell's. */
  differing: string[];
}

function proxiesFile(): string {
  return join(defaultStateDir(), "service.env");
}

function exported(isWanted: (name: string) => boolean): [string, string][] {
  return Object.entries(process.env).flatMap(([name, value]): [string, string][] =>
    value && isWanted(name) ? [[name, value]] : [],
  );
}

function environmentFor(configFile: string): Environment {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const plain: Variables = {
    // For git and guard.command. A project's own programs are on it only while npm runs a script there.
    PATH: [...new Set(folders)].filter((path) => isAbsolute(path) && !path.includes("/node_modules/")).join(delimiter),
  };
  for (const [name, path] of exported((name) => PATH_VARIABLES.includes(name))) {
    // A relative XDG folder is ignored, and must not come to count by being made absolute.
    if (isAbsolute(path) || !name.startsWith("XDG_")) plain[name] = resolve(expandHome(path));
  }

  const saved = savedSecrets(configFile);
  const inConfig = new ConfigDocument(yaml, configFile, {}).unset.map(({ name }) => name);
  const used = exported(
    (name) =>
      inConfig.includes(name) && !(name in plain) && !SET_BY_THE_MANAGER.includes(name) && !PROXY_VARIABLE.test(name),
  );
  return {
    plain,
    proxies: Object.fromEntries(exported((name) => PROXY_VARIABLE.test(name))),
    unsaved: Object.fromEntries(used.filter(([name]) => !saved[name])),
    differing: used.filter(([name, value]) => saved[name] && saved[name] !== value).map(([name]) => name),
  };
}

/** Each value as it must stand after "NAME=" to be read back whole. The format has quotes, but no escapes. */
function asWritten(variables: Variables): Variables {
  const written = ([name, value]: [string, string]) => {
    const forms = ["", "'", '"', "`"].map((quote) => quote + value + quote);
    const form = forms.find((each) => (parseEnv(`NAME=${each}\n`) as Variables).NAME === value);
    if (form !== undefined) return [name, form];
    throw new ConfigError(
      `The value of ${name} has quotes that a file of variables cannot hold. Give it a simpler one.`,
    );
  };
  return Object.fromEntries(Object.entries(variables).map(written));
}
