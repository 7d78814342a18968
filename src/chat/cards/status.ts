import { counted } from "../../base/text.js";
import { moment, type Zone } from "../../base/time.js";
import { isAmong } from "../../config/store-lookup.js";
import { machinesBehind } from "../../fleet/machines.js";
import { freezesOn, type Gate, type HookStatus, type Scope, vanishedStores } from "../../gate/index.js";
import type { Line } from "../adapter.js";
import { literal, sentence } from "../text.js";
import { capitalised } from "../wording.js";
import { card, type Drawing, list } from "./card.js";

type Status = ReturnType<typeof gateStatus>;

/** Whether the gate works, as `status --json` prints it. It tells of no store beyond `stores`. */
export function gateStatus(gate: Gate, isServing: boolean, hooks: HookStatus[], stores?: Scope["stores"]) {
  const [oldest] = gate.changes.list({ stores, limit: 1 });
  const platforms = Object.keys(gate.config.platforms).map((name) => {
    // What a gateway that has stopped left in the ledger is no longer true.
    const known = isServing ? gate.chat.platformStatuses.get(name) : undefined;
    return { name, state: known?.state ?? ("stopped" as const), problem: known?.problem };
  });
  const vanished = vanishedStores(gate).flatMap(({ name }) => (isAmong(stores, name) ? name : []));
  const isRejected = gate.config.rejection !== undefined;
  const needsServe = platforms.length > 0 || gate.config.http !== undefined;
  return {
    success:
      (isServing || !needsServe) &&
      vanished.length === 0 &&
      !isRejected &&
      platforms.every(({ state }) => state === "connected") &&
      hooks.every(({ state }) => state === "works"),
    waiting: gate.changes.count({ stores }),
    waiting_since: oldest && new Date(oldest.createdAt).toISOString(),
    serve: isServing ? ("running" as const) : needsServe ? ("stopped" as const) : ("not_needed" as const),
    platforms,
    hooks,
    vanished_stores: vanished,
    config_rejected: isRejected,
    machines_behind: machinesBehind(gate)
      .filter(({ store }) => isAmong(stores, store))
      .map(({ name, store, behindSince }) => ({ name, store, since: new Date(behindSince).toISOString() })),
    freezes: freezesOn(gate)
      .filter(({ store }) => store === undefined || isAmong(stores, store))
      .map(({ store, by, since }) => ({ store, by: by.name, since: new Date(since).toISOString() })),
  };
}

const SERVE: Record<Status["serve"], string> = {
  running: "✓ The gateway is running",
  stopped: '❌ The gateway is not running, so no card is sent and no tap is heard. Start "skillgate serve".',
  not_needed: '• The gateway is not running. "skillgate review" works without it.',
};

const PLATFORM: Record<Status["platforms"][number]["state"], string> = {
  connected: "is connected",
  connecting: "is connecting.",
  reconnecting: "is reconnecting.",
  failed: "has failed, and needs a restart of the gateway.",
  stopped: "was configured after the gateway started. Restart it.",
};

export function statusCard(zone: Zone, status: Status): Drawing {
  const { success, waiting, waiting_since: oldest, serve, platforms, hooks, freezes } = status;
  return card(success ? "✅ The gate is working" : "⚠️ The gate needs attention", {
    tone: success ? "done" : "warning",
    lines: [
      [oldest ? `💾 ${counted(waiting, "change")} waiting, since ${moment(oldest, zone)}` : "💾 No change is waiting"],
      ...freezes.map(
        ({ store, by, since }): Line => [
          ...["🧊 ", literal(by, 40), " froze ", store ? literal(store, 64) : "every store"],
          ` at ${moment(since, zone)}`,
        ],
      ),
      [SERVE[serve]],
      ...status.vanished_stores.map(
        (name): Line => ["❌ The folder of the store ", literal(name, 64), " is missing. Mount it or put it back."],
      ),
      status.config_rejected && [
        '❌ The config\'s latest edit has an error, and is not in force. "skillgate doctor" names it.',
      ],
      ...(serve === "running" ? platforms : []).map(
        ({ name, state, problem }): Line => [
          `${state === "connected" ? "✓" : "❌"} ${capitalised(name)} ${PLATFORM[state]}`,
          ...(problem ? [" ", ...sentence(problem, 300)] : []),
        ],
      ),
      ...hooks.map(
        ({ title, state, problem = "" }): Line =>
          state === "works"
            ? ["✓ The hook in ", literal(title, 60), " works"]
            : [state === "broken" ? "❌ " : "⚠️ ", ...sentence(problem, 500)],
      ),
      list(status.machines_behind, { most: 5 }, (shown) =>
        shown.map(({ name, since }) => ["⚠️ ", literal(name, 60), ` is behind, since ${moment(since, zone)}`]),
      ),
    ],
  });
}
