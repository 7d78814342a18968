import { serveOverStdio } from "../../agents/mcp/stdio.js";
import { type CommonOptions, EXIT, type Exit } from "../io.js";
import { gatewayFor } from "../with-gate.js";

export async function run(_: string[], options: CommonOptions & { store?: string }): Promise<Exit> {
  const tools = await (await gatewayFor(options)).mcpTools(options.store);
  await serveOverStdio(tools.call, options.io, options.io.warn);
  await tools.close();
  return EXIT.done;
}
