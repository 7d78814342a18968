import { getEnvironmentData, setEnvironmentData } from "node:worker_threads";
import { machinesOf } from "../../fleet/machines.js";
import { type Gate, gitProblemOf, isLedgerNewer, type PlatformStatus, vanishedStores } from "../../gate/index.js";

// All of this is served without a token, so it holds no skill's name, no reason and no platform's error.

export interface Health {
  status: "ok" | "degraded";
  platforms: Record<string, PlatformStatus["state"]>;
  /** The gateway has handled nothing for a while, so taps go unanswered. */
  stalled?: true | undefined;
  /** A later release has migrated the ledger, so this one can take no proposal and no decision. */
  ledger_newer?: true | undefined;
  store_vanished?: true | undefined;
  config_rejected?: true | undefined;
}

type Sample = [labels: Record<string, string>, value: number];

function statusesOf(gate: Gate): [string, PlatformStatus][] {
  const reported = gate.chat.platformStatuses.all();
  return Object.keys(gate.config.platforms).map((platform) => [
    platform,
    reported.get(platform) ?? { state: "connecting", deliveryFailures: 0 },
  ]);
}

export function healthOf(gate: Gate): Health {
  // Nothing that is read from such a ledger can be relied on.
  if (isLedgerNewer(gate)) return { status: "degraded", platforms: {}, ledger_newer: true };
  const platforms = Object.fromEntries(statusesOf(gate).map(([platform, { state }]) => [platform, state]));
  const flags: Partial<Health> = {
    ...(isGatewayStalled() && { stalled: true }),
    ...(vanishedStores(gate).length > 0 && { store_vanished: true }),
    ...(gate.config.rejection !== undefined && { config_rejected: true }),
  };
  const isWell = Object.keys(flags).length === 0 && Object.values(platforms).every((state) => state === "connected");
  return { status: isWell ? "ok" : "degraded", platforms, ...flags };
}

export function metricsOf(gate: Gate): string {
  const isNewer = isLedgerNewer(gate);
  return [
    metric("config_rejected", "1 while the config's latest edit is not taken.", [
      [{}, Number(gate.config.rejection !== undefined)],
    ]),
    metric("ledger_newer", "1 once a later release has migrated the ledger.", [[{}, Number(isNewer)]]),
    ...(isNewer ? [] : ledgerMetrics(gate)),
  ].join("");
}

function ledgerMetrics(gate: Gate): string[] {
  const { changes } = gate;
  const counts = changes.counts();
  // Hundreds of projects that never had a change would be thousands of empty series.
  const inUse = new Set(counts.map(({ store }) => store));
  const stores = gate.stores.filter(({ name, project }) => !project || inUse.has(name)).map(({ name }) => name);
  const byState = (...states: string[]) =>
    stores.flatMap((store) =>
      states.map((state): Sample => {
        return [{ store, state }, counts.find((row) => row.store === store && row.state === state)?.count ?? 0];
      }),
    );
  const oldestAge = (store: string): Sample => {
    const [oldest] = changes.list({ stores: [store], limit: 1 });
    return [{ store }, oldest ? Math.max(0, Date.now() - oldest.createdAt) / 1000 : 0];
  };
  const statuses = statusesOf(gate);
  const byPlatform = (valueIn: (status: PlatformStatus) => number) =>
    statuses.map(([platform, status]): Sample => [{ platform }, valueIn(status)]);

  return [
    metric("stores_vanished", "Stores whose folder is missing.", [[{}, vanishedStores(gate).length]]),
    metric("changes_waiting", "Changes that wait for a person.", byState("pending", "conflict")),
    metric("oldest_waiting_seconds", "The age of the oldest waiting change, or 0.", stores.map(oldestAge)),
    metric(
      "changes_decided",
      "Changes by how they were decided. An undo moves one to another state.",
      byState("applied", "discarded", "expired", "suppressed", "refused", "undone"),
    ),
    metric(
      "git_failing",
      "1 while a commit or a push keeps failing.",
      gate.stores
        .filter(({ name, git }) => git.commit && stores.includes(name))
        .map((store): Sample => [{ store: store.name }, gitProblemOf(gate, store) ? 1 : 0]),
    ),
    metric(
      "machine_behind_seconds",
      "How long a follower has lacked an approved version, or 0.",
      machinesOf(gate).map(
        ({ name, store, behindSince = Date.now() }): Sample => [
          { store, machine: name },
          Math.max(0, Date.now() - behindSince) / 1000,
        ],
      ),
    ),
    metric(
      "platform_connected",
      "1 while the chat platform is connected.",
      byPlatform(({ state }) => Number(state === "connected")),
    ),
    metric(
      "delivery_failures_total",
      "Failed tries to post or update a message, since the start.",
      byPlatform(({ deliveryFailures }) => deliveryFailures),
    ),
  ];
}

/** A project's store is named after its folder, which may hold any character. */
function escaped(label: string): string {
  return label.replace(/[\\"]/g, "\\$&").replaceAll("\n", "\\n");
}

function metric(name: string, help: string, samples: Sample[]): string {
  const lines = samples.map(([labels, value]) => {
    const pairs = Object.entries(labels).map(([label, text]) => `${label}="${escaped(text)}"`);
    return `skillgate_${name}${pairs.length > 0 ? `{${pairs.join(",")}}` : ""} ${value}\n`;
  });
  const type = name.endsWith("_total") ? "counter" : "gauge";
  return `# HELP skillgate_${name} ${help}\n# TYPE skillgate_${name} ${type}\n${lines.join("")}`;
}

// HTTP has a thread of its own, so it goes on answering while the thread that handles taps is stuck.

const KEY = "skillgate:heartbeat";
const BEAT_EVERY_MS = 1000;
const STALLED_AFTER_NS = 5_000_000_000n;

/** In the gateway's main thread, before it starts the HTTP thread. Returns its stop. */
export function startHeartbeat(): () => void {
  const lastBeat = new BigInt64Array(new SharedArrayBuffer(8));
  const beat = () => Atomics.store(lastBeat, 0, process.hrtime.bigint());
  beat();
  setEnvironmentData(KEY, lastBeat);
  const timer = setInterval(beat, BEAT_EVERY_MS).unref();
  return () => clearInterval(timer);
}

function isGatewayStalled(): boolean {
  const lastBeat = getEnvironmentData(KEY);
  return lastBeat instanceof BigInt64Array && process.hrtime.bigint() - Atomics.load(lastBeat, 0) > STALLED_AFTER_NS;
}
