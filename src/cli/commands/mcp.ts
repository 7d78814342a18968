import { remoteFromEnv } from "../../agents/gateway/remote.js";
import { toolsAt } from "../../agents/mcp/forward.js";
import { serveOverStdio } from "../../agents/mcp/stdio.js";
import { ConfigError } from "../../config/error.js";
import { type CommonOptions, EXIT, type Exit } from "../io.js";

export async function run(_: string[], options: CommonOptions & { store?: string }): Promise<Exit> {
  const { io } = options;
  const remote = remoteFromEnv();
  if (remote) {
    if (options.store) throw new ConfigError("With SKILLGATE_URL set, the token fixes the store. Leave --store out.");
    await serveOverStdio(toolsAt(remote), io, io.warn);
    return EXIT.done;
  }
  const { openLocalTools } = await import("../../agents/mcp/local.js");
  const tools = await openLocalTools(options, io.warn);
  await serveOverStdio(tools.call, io, io.warn);
  await tools.close();
  return EXIT.done;
}
