import { readFileSync, statSync } from "node:fs";
import { type Config, tokensOf } from "../../config/config.js";
import { secretsFileOf } from "../../config/folders.js";
import { unlessAbsent } from "../../skills/read.js";
import { savedSecrets } from "../setup/files.js";
import { failed, ok, type Result, warning } from "./check.js";

export function checkConfig({ file, unset }: Config): Result[] {
  if (!file) return [warning('There is no config, so the defaults apply. "skillgate init" makes one.')];
  return unset.length > 0 ? unset.map(({ error }) => failed(error.message)) : [ok(`${file} is valid.`)];
}

export function* checkSecrets(config: Config): Iterable<Result> {
  const { file } = config;
  if (!file) return;
  const text = readFileSync(file, "utf8");
  const secrets = secretsFileOf(file);
  if (tokensOf(config).some((token) => !token.includes("${") && text.includes(token)) && isShared(file)) {
    yield warning(
      `${file} holds a token, and other users can read it. Move the token to a line NAME=… in ${secrets}, and write \${NAME} in its place.`,
    );
  }
  if (!unlessAbsent(() => statSync(secrets))) return;
  yield isShared(secrets)
    ? failed(`Other users can read or change ${secrets}. Run: chmod 600 ${secrets}`)
    : ok(`${secrets} is private.`);
  for (const [name, saved] of Object.entries(savedSecrets(file))) {
    const exported = process.env[name];
    if (!exported || exported === saved || !text.includes(`\${${name}}`)) continue;
    yield warning(`${name} in the environment overrides a different value in ${secrets}. Remove the stale one.`);
  }
}

/** Windows has no such bits. */
function isShared(file: string): boolean {
  return process.platform !== "win32" && (statSync(file).mode & 0o066) !== 0;
}
