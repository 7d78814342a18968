import { Refusal } from "../base/refusal.js";
import type { Gate, Store } from "../gate/index.js";

export interface MachineStatus {
  /** Its name under `http.agents`. */
  name: string;
  store: string;
  /** Since when it has lacked an approved version. Undefined while it has them all. */
  behindSince: number | undefined;
}

/** The agents that have synced, and still have a token. */
export function machinesOf(gate: Gate): MachineStatus[] {
  return (gate.config.http?.agents ?? []).flatMap(({ name, store: storeName }) => {
    const store = gate.store(storeName);
    const machine = store instanceof Refusal ? undefined : gate.fleet.machines.get(`${store.id}/${name}`);
    return machine ? { name, store: storeName, behindSince: machine.behindSince } : [];
  });
}

/** The longest behind first. It reads only the ledger, so it needs no running gateway. */
export function machinesBehind(gate: Gate): (MachineStatus & { behindSince: number })[] {
  return machinesOf(gate)
    .flatMap(({ behindSince, ...rest }) => (behindSince === undefined ? [] : { ...rest, behindSince }))
    .sort((a, b) => a.behindSince - b.behindSince);
}

/** `reported` has the commit that each agent has said it has, since the last call. */
export function recordMachines(gate: Gate, store: Store, head: string, reported: Map<string, string>): Promise<void> {
  const { machines } = gate.fleet;
  const prefix = `${store.id}/`;
  return gate.transaction(() => {
    const known = machines.all(prefix);
    for (const key of new Set([...known.keys(), ...[...reported.keys()].map((name) => prefix + name)])) {
      const before = known.get(key);
      const commit = reported.get(key.slice(prefix.length)) ?? before?.commit ?? "";
      const behindSince = commit === head ? undefined : (before?.behindSince ?? Date.now());
      if (commit !== before?.commit || behindSince !== before.behindSince) machines.set(key, { commit, behindSince });
    }
  });
}
