import { existsSync, readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import type * as Yaml from "yaml";
import { messageOf } from "../base/fault.js";
import { expandHome } from "../base/home.js";
import { decodeText, findStraySpace } from "../base/text.js";
import { entryAt } from "../skills/read.js";
import { ConfigError } from "./error.js";

export type KeyPath = readonly PropertyKey[];
export type Variables = Record<string, string | undefined>;

export interface UnsetVariable {
  name: string;
  path: KeyPath;
}

// The YAML parser takes a minute over a few megabytes of some texts.
const MAX_BYTES = 1024 * 1024;

export function defaultConfigFile(): string {
  return join(xdgFolder("XDG_CONFIG_HOME", ".config"), "skillgate", "config.yaml");
}

/** A relative value would start at the working folder, which an agent controls; the XDG standard ignores it too. */
export function xdgFolder(variable: string, fallback: string): string {
  const value = process.env[variable];
  return value && resolve(value) === resolve("/", value) ? value : join(homedir(), fallback);
}

/** Undefined when no file was named and the default one does not exist. */
export function locateConfig(given?: string): string | undefined {
  const named = given || process.env.SKILLGATE_CONFIG;
  if (named) return resolve(expandHome(named));
  const file = defaultConfigFile();
  const misspelt = file.replace(/yaml$/, "yml");
  // Behind a broken link there may be a config, and going on without it would mean auto.
  const isBehindBrokenLink = () => entryAt(dirname(file)) && !existsSync(dirname(file));
  return entryAt(file) || isBehindBrokenLink() ? file : entryAt(misspelt) && misspelt;
}

/** The config as plain values, before any schema has judged it. */
export class ConfigDocument {
  readonly file: string;
  /** What is wrong with the YAML itself. `values` is then a best guess. */
  readonly syntaxError: ConfigError | undefined;
  /** Numbers are the strings that were typed, so that an id keeps all its digits. */
  readonly values: unknown;
  /** Their `${…}` is left in place. */
  readonly unset: UnsetVariable[] = [];
  readonly #text: string;
  readonly #document: Yaml.Document;
  readonly #lines: Yaml.LineCounter;
  readonly #yaml: typeof Yaml;

  /** The parser is handed in: loading it takes as long as starting Node, and most calls of a hook do without. */
  constructor(yaml: typeof Yaml, file: string, variables: Variables = process.env, text = readText(file)) {
    const { parseDocument, visit, LineCounter } = yaml;
    this.#yaml = yaml;
    this.#lines = new LineCounter();
    this.file = file;
    this.#text = text;
    this.#document = parseDocument(this.#text, {
      lineCounter: this.#lines,
      prettyErrors: false,
      merge: true,
      logLevel: "error",
    });
    visit(this.#document, {
      Scalar(_, scalar) {
        if (typeof scalar.value === "number") scalar.value = scalar.source;
      },
    });
    const [error] = this.#document.errors;
    if (error) {
      const remedy = 'Indent with spaces, give each key once, and quote a value that holds ":", "{" or "*".';
      this.syntaxError =
        this.#codeFence() ??
        this.straySpace() ??
        new ConfigError(`${file}, line ${this.#lines.linePos(error.pos[0]).line}: ${error.message}. ${remedy}`);
    }
    try {
      this.values = this.#expanded(this.#document.toJS({ maxAliasCount: 100 }), [], variables);
    } catch (failure) {
      this.syntaxError ??= new ConfigError(`${file}: ${messageOf(failure)}. Quote a value that starts with "*".`);
    }
  }

  /** Asked once something is wrong, since such a character explains it better than its effect does. */
  straySpace(): ConfigError | undefined {
    const found = findStraySpace(this.#text);
    return found && new ConfigError(`${this.file}, line ${found.line}: ${found.problem}`);
  }

  #codeFence(): ConfigError | undefined {
    const offset = this.#text.search(/^```/m);
    if (offset < 0) return undefined;
    const problem = "this is a Markdown code fence, which was copied with the config. Delete each line of backticks.";
    return new ConfigError(`${this.file}, line ${this.#lines.linePos(offset).line}: ${problem}`);
  }

  /** An error that names the line of this key, or of the nearest one above it. */
  errorAt(path: KeyPath, problem: string): ConfigError {
    const { isMap, isNode, isScalar, isSeq } = this.#yaml;
    let node: unknown = this.#document.contents;
    let offset = 0;
    for (const key of path) {
      const pair = isMap(node) ? node.items.find((item) => isScalar(item.key) && item.key.value === key) : undefined;
      const item = isSeq(node) ? node.items[Number(key)] : undefined;
      const marker = pair?.key ?? item;
      if (!isNode(marker)) continue;
      offset = marker.range?.[0] ?? offset;
      node = pair ? pair.value : item;
    }
    return new ConfigError(`${this.file}, line ${this.#lines.linePos(offset).line}: ${problem}`);
  }

  #expanded(value: unknown, path: KeyPath, variables: Variables): unknown {
    if (typeof value === "string") {
      return value.replace(/\$\{(\w+)\}/g, (typed, name: string) => {
        if (!variables[name]) this.unset.push({ name, path });
        return variables[name] || typed;
      });
    }
    if (Array.isArray(value)) return value.map((item, index) => this.#expanded(item, [...path, index], variables));
    if (typeof value !== "object" || value === null) return value;
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [key, this.#expanded(item, [...path, key], variables)]),
    );
  }
}

function readText(file: string): string {
  let bytes: Buffer;
  try {
    bytes = readFileSync(file);
  } catch (error) {
    throw new ConfigError(
      `Could not read the config ${file} (${messageOf(error)}). Check --config and SKILLGATE_CONFIG, or make one with "skillgate init".`,
    );
  }
  if (bytes.length > MAX_BYTES)
    throw new ConfigError(`${file} is larger than 1 MiB, which no config is. Check --config and SKILLGATE_CONFIG.`);
  // An editor, or a full disk, leaves a file empty, and that must not be read as "everything on auto".
  if (bytes.length === 0 && statSync(file).isFile()) {
    throw new ConfigError(`${file} is empty. Put the config back, or write a comment in it to run on the defaults.`);
  }
  const text = decodeText(bytes);
  if (text === undefined) throw new ConfigError(`${file} is not UTF-8 text. Save it as UTF-8.`);
  // The parser takes no lone CR for a line end, so a first comment would swallow the whole config.
  return text.replace(/\r(?!\n)/g, "\n");
}
