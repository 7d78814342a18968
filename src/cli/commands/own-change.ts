import { isOwnChangeResult, type OwnChangeResult, ownChangeResult } from "../../agents/caller.js";
import { type Remote, remoteFromEnv } from "../../agents/gateway/remote.js";
import { toolsAt } from "../../agents/mcp/forward.js";
import { Fault } from "../../base/fault.js";
import { Refusal } from "../../base/refusal.js";
import { ConfigError } from "../../config/error.js";
import { explain, withdraw } from "../../gate/index.js";
import { type CommonOptions, EXIT, type Exit, refuse } from "../io.js";
import { withGate } from "../with-gate.js";

interface Options extends CommonOptions {
  verb: "explain" | "withdraw";
  origin?: string;
}

export async function run([id = "", summary = ""]: string[], options: Options): Promise<Exit> {
  const { io, verb, origin = "cli" } = options;
  const remote = remoteFromEnv();
  if (remote && options.origin !== undefined)
    throw new ConfigError("With SKILLGATE_URL set, the token fixes the origin. Leave --origin out.");
  const result = remote
    ? await onGateway(remote, verb, { id, summary })
    : await withGate(options, async (gate) =>
        ownChangeResult(
          await (verb === "explain" ? explain(gate, id, summary, { origin }) : withdraw(gate, id, { origin })),
        ),
      );
  if (!result.success) return refuse(new Refusal(result.code, result.error), options);
  if (options.json) io.printJson(result);
  else io.print(result.message);
  return EXIT.done;
}

async function onGateway(
  remote: Remote,
  verb: Options["verb"],
  input: Record<string, string>,
): Promise<OwnChangeResult> {
  const result = await toolsAt(remote)(`skill_${verb}`, input);
  if (isOwnChangeResult(result)) return result;
  throw new Fault(`The gateway at ${remote.url} gave an answer that is not understood. Update skillgate there.`);
}
