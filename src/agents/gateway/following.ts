import { messageOf } from "../../base/fault.js";
import { Refusal } from "../../base/refusal.js";
import { counted, shortened } from "../../base/text.js";
import { listOf } from "../../briefing.js";
import { isFields } from "../../changes/normalize.js";
import type { Config, GatewayConfig } from "../../config/config.js";
import { skillStoreOf } from "../../config/open-store.js";
import type { StoreConfig } from "../../config/store.js";
import { Follower, type Synced } from "../../fleet/follower.js";
import type { Gate } from "../../gate/index.js";
import { usingGate } from "../../gate/index.js";
import { AT_SESSION_START, RemoteGateway, type SendOptions, type SessionNews } from "./remote.js";
import { sessionHeaders } from "./session-header.js";

/** For a gateway that does answer. */
const SESSION_SYNC_MS = 10_000;
const MOST_NAMED = 10;

/** The gateway that this machine has joined. A request goes by way of the outbox, with the folder's version. */
export class FollowedGateway extends RemoteGateway {
  readonly #config: Config;
  readonly #gateway: GatewayConfig;
  readonly #warn: (message: string) => void;

  constructor(config: Config, gateway: GatewayConfig, warn: (message: string) => void) {
    super({ address: gateway.url, token: gateway.token, savedIn: config });
    this.#config = config;
    this.#gateway = gateway;
    this.#warn = warn;
  }

  override async propose(request: unknown, options: SendOptions = {}) {
    if (!isFields(request) || request instanceof Refusal) return this.send(request, options);
    const headers = await sessionHeaders(options.session, request, skillStoreOf(this.#gateway.store));
    return this.#withFollower(this, (follower) => follower.propose({ request, headers }, options.receipt));
  }

  sync(): Promise<Synced> {
    return this.#withFollower(this, (follower) => follower.sync());
  }

  /** It syncs first. */
  override startSession(): Promise<SessionNews> {
    const signal = AbortSignal.timeout(SESSION_SYNC_MS);
    const client = this.limitedBy({ ...AT_SESSION_START, signal });
    const { store } = this.#gateway;
    return this.#withFollower(client, async (follower, gate) => {
      try {
        const { written, notices, refusals } = await follower.sync({ signal });
        const lines = [
          await client.briefing(),
          ...arrivals(store, written),
          ...refusals.slice(-MOST_NAMED),
          ...notices,
        ];
        return { text: lines.filter(Boolean).join("\n"), hasNewSkills: written.length > 0 };
      } catch (error) {
        const unsent = gate.fleet.unsent();
        const waiting = unsent > 0 ? ` ${counted(unsent, "change")} to them will be sent later, so repeat none.` : "";
        return { text: `The shared skills in ${store.dir} may be out of date.${waiting} ${messageOf(error)}` };
      }
    });
  }

  #withFollower<Result>(
    client: RemoteGateway,
    work: (follower: Follower, gate: Gate) => Promise<Result>,
  ): Promise<Result> {
    return usingGate(this.#config, this.#warn, (gate) => work(new Follower(gate, this.#gateway, client), gate));
  }
}

/** Most agents have listed their skills before the session's hook runs. */
function arrivals(store: StoreConfig, written: string[]): string[] {
  const skills = skillStoreOf(store);
  const lines = written.slice(0, MOST_NAMED).map((folder) => {
    const what = skills.index.holds(folder) ? (skills.headingOf(folder).description ?? "") : "Removed. Do not use it.";
    return `${folder}: ${shortened(what, 300)}`;
  });
  const heading = `These skills in ${store.dir} have only just changed, so your list of skills may not show it:`;
  return written.length > 0 ? [heading, ...listOf(lines, written.length)] : [];
}
