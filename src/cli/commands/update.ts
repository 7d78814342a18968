import { update } from "../../sources/update.js";
import type { Exit } from "../io.js";
import { askerOf, reportAnswers, type SourceOptions, storesOf } from "../source-commands.js";
import { withGate } from "../with-gate.js";

export function run(skills: string[], options: SourceOptions & { now?: boolean }): Promise<Exit> {
  return withGate(options, async (gate) => {
    const wanted = { stores: await storesOf(gate, options), skills, now: options.now };
    return reportAnswers(gate, await update(gate, wanted, askerOf(gate, options)), options);
  });
}
