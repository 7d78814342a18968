import { readFileSync, statSync } from "node:fs";
import type { PlatformDescriptor } from "../../../adapters/descriptor.js";
import { remoteGatewayOf, wantsRemoteGateway } from "../../agents/gateway/gateway.js";
import { Refusal } from "../../base/refusal.js";
import { counted } from "../../base/text.js";
import { visible } from "../../chat/text.js";
import { type Config, tokensOf } from "../../config/config.js";
import { secretsFileOf } from "../../config/folders.js";
import { type Gate, gitProblemOf, isServing, openGate, requireSoundLedger, stuckWrites } from "../../gate/index.js";
import { unlessAbsent } from "../../skills/read.js";
import { failed, ok, orElseOk, type Result, some, warning } from "../check-result.js";
import { inspectBot, sharedTokenProblem } from "../setup/bot.js";
import { savedSecrets } from "../setup/files.js";
import { commandLine } from "../setup/installed-agents.js";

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

/** Opening a gate writes, so the file is examined first. */
export async function openIfSound(config: Config, onWarning: (result: Result) => void): Promise<Gate> {
  await requireSoundLedger(config);
  return openGate(config, (message) => onWarning(warning(message)));
}

export async function checkLedger(gate: Gate): Promise<Result[]> {
  return orElseOk(
    (await stuckWrites(gate)).map(({ id, store }) =>
      failed(
        `The write of change ${id} is unfinished. Put the store "${store}" back and make it writable; the next command finishes it.`,
      ),
    ),
    `${gate.ledgerFile} is sound, with ${counted(gate.changes.count(), "change")} waiting.`,
  );
}

/** Reports the last try, and makes none: a check must not push. */
export function checkGit(gate: Gate): Result[] {
  return gate.stores
    .filter(({ git }) => git.commit)
    .flatMap((store) => {
      const problem = gitProblemOf(gate, store);
      if (!problem && store.project) return [];
      if (!problem) return ok(`No commit, pull or push of "${store.name}" is failing.`);
      return failed(`${visible(problem.message, 1000)} Once it is mended, "skillgate list" clears this.`);
    });
}

/** Tries the token at the gateway that keeps this machine's shared skills, if there is one. */
export async function checkGateway(config: Config, gate: Gate | undefined): Promise<Result[]> {
  if (!config.gateway && !wantsRemoteGateway()) return [];
  const remote = await remoteGatewayOf(config, () => {});
  const accepted = ok(`The gateway at ${remote.url} takes this machine's token.`);
  if (config.gateway?.isMounted !== false) return remote.briefing().then(() => [accepted]);
  const { commit } = await remote.head({});
  const { following, unsettled } = gate?.fleet ?? {};
  const edited = unsettled?.keys() ?? [];
  const problems = [
    following?.get("")?.commit !== commit && `${config.gateway.store.dir} is behind it.`,
    edited.length > 0 && `These are not as approved, or hold an edit that is undecided: ${some(edited)}.`,
    Boolean(gate?.fleet.unsent()) && "Changes wait on this machine to be sent.",
  ];
  const command = commandLine("sync", config.file);
  return [accepted, ...problems.flatMap((problem) => (problem ? { ...warning(problem), command } : []))];
}

export function* checkServe(gate: Gate): Iterable<Result> {
  const { stateDir, platforms, http, stores } = gate.config;
  const configured = Object.keys(platforms);
  if (stores.length === 0)
    return yield ok(`This machine syncs ${isServing(stateDir) ? "as changes happen" : "as each session starts"}.`);
  if (!isServing(stateDir)) {
    return yield configured.length > 0 || http
      ? warning('The gateway is not running, so no card is sent and no tap is heard. Start "skillgate serve".')
      : ok('The gateway is not running. "skillgate review" works without it.');
  }
  yield ok("The gateway is running.");
  const statuses = gate.chat.platformStatuses.all();
  for (const platform of configured) {
    const { state, problem = "" } = statuses.get(platform) ?? {};
    if (!state) yield warning(`The gateway started before ${platform} was configured. Restart it.`);
    if (state === "failed") yield failed(`The gateway has given up on ${platform}. ${problem} Then restart it.`);
    if (state === "reconnecting") yield warning(`The gateway is reconnecting to ${platform}. ${problem}`);
  }
}

/** Neither listens nor posts, so a running gateway loses nothing. */
export async function checkPlatform(config: Config, platform: PlatformDescriptor): Promise<Result[]> {
  const settings = config.platforms[platform.name];
  // The config's check names a variable that is not set.
  const isUnset = config.unset.some(({ section }) => section === platform.name);
  if (!settings || isUnset) return [];

  const adapter = await platform.createAdapter(settings);
  const places = settings.channels.map(({ id, thread }) => ({ channel: id, thread }));
  const inspection = await inspectBot(adapter, places).finally(() => adapter.stop());
  const problems = [
    sharedTokenProblem(platform.title, Object.values(settings.tokens)),
    ...(inspection instanceof Refusal ? [inspection.error] : inspection.problems),
    places.length === 0 &&
      `No card will be posted. Send "/skills whoami" where they should go, and add that id under ${platform.name}.channels.`,
  ].flatMap((problem) => (problem ? failed(problem) : []));
  if (inspection instanceof Refusal) return problems;
  return orElseOk(
    problems,
    `The bot ${visible(inspection.bot.name, 60)} can post in ${counted(places.length, "channel")}.`,
  );
}
