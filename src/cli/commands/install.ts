import { isAnswer, remoteFromEnv } from "../../agents/gateway/remote.js";
import { toolsAt } from "../../agents/mcp/forward.js";
import { ConfigError } from "../../config/error.js";
import { install } from "../../sources/install.js";
import type { Exit } from "../io.js";
import { askerOf, reportAnswers, type SourceOptions } from "../source-commands.js";
import { withGate } from "../with-gate.js";

export async function run(
  [source = ""]: string[],
  options: SourceOptions & { skill?: string[]; ref?: string },
): Promise<Exit> {
  const { skill: skills, ref, store } = options;
  const remote = remoteFromEnv();
  if (!remote) {
    return withGate(options, async (gate) => {
      const request = { source, skills, ref, store };
      return reportAnswers(gate, await install(gate, request, askerOf(gate, options)), options);
    });
  }
  if (store !== undefined && !options.asAgent)
    throw new ConfigError("With SKILLGATE_URL set, the token fixes the store. Leave --store out.");
  const result = await toolsAt(remote)("skill_install", { source, skills, ref });
  const { results, error } = Object(result);
  if (!Array.isArray(results) || !results.every(isAnswer)) throw remote.unexpected({ status: 200, body: { error } });
  return reportAnswers(undefined, results, options);
}
