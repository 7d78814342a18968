import { Refusal } from "../../base/refusal.js";
import { type CommonOptions, EXIT, type Exit, refuse } from "../io.js";
import { gatewayFor } from "../with-gate.js";

interface Options extends CommonOptions {
  verb: "explain" | "withdraw";
  origin?: string;
}

export async function run([id = "", summary = ""]: string[], options: Options): Promise<Exit> {
  const { io, verb, origin = "cli" } = options;
  const gateway = await gatewayFor(options);
  const result = await (verb === "explain" ? gateway.explain(id, summary, origin) : gateway.withdraw(id, origin));
  if (!result.success) return refuse(new Refusal(result.code, result.error), options);
  if (options.json) io.printJson(result);
  else io.print(result.message);
  return EXIT.done;
}
