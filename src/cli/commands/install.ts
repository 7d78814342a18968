import type { Gate } from "../../gate/index.js";
import type { InstallAnswer } from "../../sources/install.js";
import type { Exit } from "../io.js";
import { askerOf, reportAnswers, type SourceOptions } from "../source-commands.js";
import { gatewayFor } from "../with-gate.js";

export async function run(
  [source = ""]: string[],
  options: SourceOptions & { skill?: string[]; ref?: string },
): Promise<Exit> {
  const { skill: skills, ref, store } = options;
  // A hook's advice names a store, which an agent repeats wherever its changes go.
  const gateway = await gatewayFor({ ...options, store: options.asAgent ? undefined : store });
  const report = (answers: InstallAnswer[], gate?: Gate) => reportAnswers(gate, answers, options);
  return gateway.install({ source, skills, ref, store }, (gate) => askerOf(gate, options), report);
}
