import type { Gateway, GatewayOptions } from "../agents/gateway/gateway.js";
import { chooseGateway } from "../agents/gateway/gateway.js";
import type { Gate } from "../gate/index.js";
import type { CommonOptions } from "./io.js";

/** With `store` or `origin` among the options, a remote gateway is refused. */
export function gatewayFor(options: CommonOptions & Pick<GatewayOptions, "store" | "origin">): Promise<Gateway> {
  return chooseGateway({ ...options, warn: options.io.warn });
}

/** Opens the gate for one command, which a remote gateway does not offer. */
export async function withGate<Result>(
  { io, config }: CommonOptions,
  work: (gate: Gate) => Promise<Result>,
): Promise<Result> {
  return (await chooseGateway({ config, warn: io.warn })).withGate(work);
}
