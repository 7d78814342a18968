import { loadConfig } from "../config/load.js";
import type { Gate } from "../gate/gate.js";
import { closeGate, openGate } from "../gate/open.js";
import type { CommonOptions } from "./exit.js";
import { warn } from "./output.js";

/** Opens the gate for one command. */
export async function withGate<Result>(
  { config }: CommonOptions,
  work: (gate: Gate) => Promise<Result>,
): Promise<Result> {
  const gate = await openGate(loadConfig(config), warn);
  try {
    return await work(gate);
  } finally {
    await closeGate(gate);
  }
}
