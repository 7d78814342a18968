import { serveOverStdio } from "../../agents/mcp/server.js";
import { EXIT, type Handler } from "../io.js";
import { gatewayFor } from "../with-gate.js";

export const run: Handler<"mcp"> = async (_, options) => {
  const tools = await (await gatewayFor(options)).mcpTools(options.store);
  await serveOverStdio(tools.call, options.io, options.io.warn);
  await tools.close();
  return EXIT.done;
};
