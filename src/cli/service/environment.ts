import { delimiter, isAbsolute, join, resolve } from "node:path";
import { parseEnv } from "node:util";
import * as yaml from "yaml";
import { hosts } from "../../agents/hosts/index.js";
import { expandHome } from "../../base/home.js";
import { ConfigDocument } from "../../config/document.js";
import { ConfigError } from "../../config/error.js";
import { defaultStateDir } from "../../config/folders.js";
import { savedSecrets } from "../setup/files.js";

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

export function proxiesFile(): string {
  return join(defaultStateDir(), "service.env");
}

function exported(isWanted: (name: string) => boolean): [string, string][] {
  return Object.entries(process.env).flatMap(([name, value]): [string, string][] =>
    value && isWanted(name) ? [[name, value]] : [],
  );
}

export function environmentFor(configFile: string): Environment {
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
export function asWritten(variables: Variables): Variables {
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
