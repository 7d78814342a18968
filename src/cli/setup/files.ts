import { readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { parseEnv } from "node:util";
import * as yaml from "yaml";
import { shellWord } from "../../base/shell/syntax.js";
import { decodeText } from "../../base/text.js";
import { valueAt } from "../../base/values.js";
import { ConfigDocument, type Variables } from "../../config/document.js";
import { configuredPath, defaultStateDir, secretsFileOf } from "../../config/folders.js";
import { PLAIN_MODE, PRIVATE_MODE } from "../../skills/files.js";
import { realPathOr } from "../../skills/links.js";
import { pathWithin } from "../../skills/paths.js";
import { entryAt, unlessAbsent } from "../../skills/read.js";
import { saveFile } from "../../skills/write.js";
import type { Tokens } from "./bot.js";

/** A path as it is typed in a shell, where a tilde counts only outside quotes. */
export function typedPath(path: string): string {
  const within = pathWithin(homedir(), path);
  return within ? `~/${shellWord(within)}` : shellWord(path);
}

/** A value of the config that is being replaced. A broken config is read as far as it goes. */
export function earlierSetting(configFile: string, keys: string[], variables?: Variables): string | undefined {
  const document = unlessAbsent(() => statSync(configFile)) && new ConfigDocument(yaml, configFile, variables);
  const value = valueAt(document?.values, ...keys);
  return typeof value === "string" && value && !value.includes("${") ? value : undefined;
}

/** A new config keeps the old one's ledger, with its history and what waits. */
export function stateDirOf(configFile: string): string {
  const given = earlierSetting(configFile, ["state_dir"]);
  return given ? configuredPath(configFile, given) : defaultStateDir();
}

export const SECRETS_HEADING = "# skillgate's tokens, as NAME=value. Keep this file private.";

/** The name that this line of secrets.env sets, or nothing. */
export function variableIn(line: string): string {
  return /^\s*(?:export\s+)?(\w+)\s*=/.exec(line)?.[1] ?? "";
}

function secretsText(configFile: string): string {
  const bytes = unlessAbsent(() => readFileSync(secretsFileOf(configFile)));
  return (bytes && decodeText(bytes)) ?? "";
}

export function savedSecrets(configFile: string): Variables {
  return parseEnv(secretsText(configFile)) as Variables;
}

/** Keeps the file's other lines. Returns the path of the copy, if a token was replaced. */
export function saveTokens(configFile: string, tokens: Tokens): string | undefined {
  const file = secretsFileOf(configFile);
  const saved = savedSecrets(configFile);
  const entries = Object.entries(tokens);
  const copy = entries.some(([name, token]) => saved[name] && saved[name] !== token) ? keepCopy(file) : undefined;
  const earlier = secretsText(configFile) || SECRETS_HEADING;
  const isReplaced = (line: string) => Object.hasOwn(tokens, variableIn(line));
  const kept = earlier
    .trimEnd()
    .split(/\r?\n/)
    .filter((line) => !isReplaced(line));
  const text = [...kept, ...entries.map(([name, token]) => `${name}=${token}`), ""].join("\n");
  saveFile(realPathOr(file), { bytes: Buffer.from(text), mode: PRIVATE_MODE });
  return copy;
}

/** Returns the path of the copy, if there was a config before. A link, as into a dotfiles folder, stays a link. */
export function saveConfig(file: string, text: string): string | undefined {
  const copy = keepCopy(file);
  saveFile(realPathOr(file), { bytes: Buffer.from(text), mode: PLAIN_MODE });
  return copy;
}

/** Private, since a config written by hand may hold tokens. */
function keepCopy(file: string): string | undefined {
  const bytes = unlessAbsent(() => readFileSync(file));
  if (!bytes) return undefined;
  let copy = `${file}.bak`;
  for (let number = 2; entryAt(copy); number++) copy = `${file}.bak${number}`;
  saveFile(copy, { bytes, mode: PRIVATE_MODE });
  return copy;
}
