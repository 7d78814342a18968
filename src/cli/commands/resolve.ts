import { ConfigError } from "../../config/error.js";
import { localActor, orFault, resolveConflict } from "../../gate/index.js";
import type { CommonOptions, Exit } from "../io.js";
import { reportOutcomes } from "../outcomes.js";
import { withGate } from "../with-gate.js";

export function run(
  [id = ""]: string[],
  options: CommonOptions & { mine?: boolean; upstream?: boolean; revision?: number },
): Promise<Exit> {
  if (!options.mine && !options.upstream) throw new ConfigError("Say whose lines stand: give --mine or --upstream.");
  return withGate(options, async (gate) => {
    const decision = { by: localActor(gate.config, "cli"), revision: options.revision };
    const resolve = () => resolveConflict(gate, id, options.mine ? "mine" : "upstream", decision);
    return reportOutcomes(gate, [await orFault(gate, id, resolve)], options);
  });
}
