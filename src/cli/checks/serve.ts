import type { Gate } from "../../gate/index.js";
import { isServing } from "../../gate/index.js";
import { failed, ok, type Result, warning } from "./check.js";

export function* checkServe(gate: Gate): Iterable<Result> {
  const { stateDir, platforms, http } = gate.config;
  const configured = Object.keys(platforms);
  if (!isServing(stateDir)) {
    return yield configured.length > 0 || http
      ? warning('The gateway is not running, so no card is sent and no tap is heard. Start "skillgate serve".')
      : ok('The gateway is not running. "skillgate review" works without it.');
  }
  yield ok("The gateway is running.");
  const statuses = gate.chat.platformStatuses.all();
  for (const platform of configured) {
    const { state, problem = "" } = statuses.get(platform) ?? {};
    if (!state) yield warning(`The gateway started before ${platform} was configured. Restart it.`);
    if (state === "failed") yield failed(`The gateway has given up on ${platform}. ${problem} Then restart it.`);
    if (state === "reconnecting") yield warning(`The gateway is reconnecting to ${platform}. ${problem}`);
  }
}
