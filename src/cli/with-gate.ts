import { loadConfig } from "../config/load.js";
import { type Gate, usingGate } from "../gate/index.js";
import type { CommonOptions } from "./io.js";

/** Opens the gate for one command. */
export async function withGate<Result>(
  { io, config }: CommonOptions,
  work: (gate: Gate) => Promise<Result>,
): Promise<Result> {
  return usingGate(loadConfig(config), io.warn, work);
}
