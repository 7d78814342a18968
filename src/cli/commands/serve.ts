import { remoteGatewayOf } from "../../agents/gateway/gateway.js";
import type { HttpThread } from "../../agents/http/thread.js";
import { messageOf } from "../../base/fault.js";
import { counted } from "../../base/text.js";
import type { Log } from "../../chat/delivery/client.js";
import { type Config, requireVariables, tokensOf } from "../../config/config.js";
import type { StoreConfig } from "../../config/store.js";
import type { Gate } from "../../gate/index.js";
import { isAllAuto, isServing, openGate, takeLock } from "../../gate/index.js";
import { scanInThreadFromNowOn } from "../../guard/scanner.js";
import { loadConfig } from "../../load-config.js";
import {
  createLog,
  destinationsFor,
  startGateway,
  terminalDestination,
  untilLedgerIsGone,
  untilSignalled,
} from "../gateway.js";
import { type CommonOptions, EXIT, type Exit } from "../io.js";

const LOCK_PATIENCE_MS = 500;

export async function run(_: string[], options: CommonOptions): Promise<Exit> {
  const { io } = options;
  const signalled = untilSignalled();
  const config = loadConfig(options.config, { secrets: true });
  requireVariables(config);
  const tokens = new Set(tokensOf(config));
  const log = createLog(tokens, io.stderr);
  // Left to Node, an SDK's stray error would be printed whole, token and all.
  process.on("unhandledRejection", (error) => log.error(`Unexpected: ${messageOf(error)}`));
  process.on("uncaughtException", (error) => {
    log.error(`Unexpected: ${error.stack}`);
    process.exit(EXIT.fault);
  });

  // The ledger is migrated only while nobody holds the lock, so it is opened before the lock is taken.
  const gate = isServing(config.stateDir, LOCK_PATIENCE_MS) ? undefined : await openGate(config, log.warn);
  const unlock = gate && takeLock(config.stateDir, "serve", LOCK_PATIENCE_MS);
  if (!unlock) {
    gate?.close();
    io.warn(
      `Another "skillgate serve" is already running on ${config.stateDir}. Stop it first, or give this one its own state_dir.`,
    );
    return EXIT.refused;
  }

  scanInThreadFromNowOn();
  const platforms = await destinationsFor(config.platforms);
  introduce(config, log);
  const destinations = platforms.length > 0 || config.stores.length === 0 ? platforms : [await terminalDestination(io)];
  const stopFollowing = await startFollowing(gate, log);
  let inForce = config;
  let api: HttpThread | undefined;
  const stop = await startGateway(gate, destinations, log, (next) => {
    inForce = next;
    for (const token of tokensOf(next)) tokens.add(token);
    api?.reconfigure(next);
  });
  if (config.http) api = (await import("../../agents/http/thread.js")).startHttpThread(inForce, log);
  const failure = await Promise.race([signalled, untilLedgerIsGone(gate), ...(api ? [api.failure] : [])]);
  await Promise.all([stop(), api?.stop(), stopFollowing()]);
  gate.close();
  unlock();
  log.info("Stopped.");
  // An SDK's socket, or a slow `git push`, must not keep a stopped gateway alive.
  setTimeout(() => process.exit(), 200).unref();
  if (failure) throw failure;
  return EXIT.done;
}

/** Keeps the followed folder up to date, if there is one. Returns its stop. */
async function startFollowing(gate: Gate, log: Log): Promise<() => Promise<void>> {
  const { gateway } = gate.config;
  if (!gateway || gateway.isMounted) return async () => {};
  const stopping = new AbortController();
  const client = (await remoteGatewayOf(gate.config, log.warn)).limitedBy({ signal: stopping.signal });
  log.info(`Following ${client.url} in ${gateway.store.dir}.`);
  const { Follower } = await import("../../fleet/follower.js");
  const following = new Follower(gate, gateway, client).follow(stopping.signal, log.info);
  return () => {
    stopping.abort();
    return following;
  };
}

function introduce({ file, stores, projects, platforms, approvers }: Config, log: Log): void {
  log.info(
    file ? `Using the config ${file}.` : 'There is no config, so the defaults apply. "skillgate init" makes one.',
  );
  const policyOf = ({ mode, rules }: StoreConfig) =>
    `${mode}${rules.length > 0 ? `, with ${counted(rules.length, "rule")}` : ""}`;

  for (const store of stores)
    log.info(`Gating the store "${store.name}" (${store.files?.join(", ") ?? store.dir}): ${policyOf(store)}.`);
  if (projects) log.info(`Gating the projects under ${projects.under.join(", ")}: ${policyOf(projects.settings)}.`);
  const names = Object.keys(platforms);
  if (names.length === 0 && stores.length > 0)
    log.info("No platform is configured, so changes are reviewed here, by whoever can type in this terminal.");
  for (const [platform, { channels }] of Object.entries(platforms)) {
    const people = approvers.filter(({ accounts }) => accounts[platform]?.length).map(({ name }) => name);
    if (people.length > 0) log.info(`On ${platform}, these may approve: ${people.join(", ")}.`);
    else
      log.warn(`Nobody may approve on ${platform}. Send "/skills whoami" to the bot, and add that id under approvers.`);
    if (channels.length === 0)
      log.warn(`No card will be posted on ${platform}. Add a channel under ${platform}.channels.`);
  }
  if (names.length > 0 && stores.every(isAllAuto) && (!projects || isAllAuto(projects.settings))) {
    log.warn(
      'Chat is configured, but every store is on "auto", so agents\' changes go live unreviewed. Set "evolution_mode: confirm" to hold them.',
    );
  }
}
