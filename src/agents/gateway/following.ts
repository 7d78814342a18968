import { messageOf } from "../../base/fault.js";
import { Refusal } from "../../base/refusal.js";
import { counted } from "../../base/text.js";
import { isFields } from "../../changes/normalize.js";
import type { Config, GatewayConfig } from "../../config/config.js";
import { Follower, type Synced } from "../../fleet/follower.js";
import { usingGate } from "../../gate/index.js";
import { AT_SESSION_START, RemoteGateway, type SendOptions } from "./remote.js";

/** For a gateway that does answer. */
const SESSION_SYNC_MS = 10_000;
const MOST_NAMED = 10;

/** The gateway that this machine has joined. A request goes by way of the outbox, with the version that the folder holds. */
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
    return this.#withFollower(this, (follower) => follower.propose(request, options));
  }

  sync(): Promise<Synced> {
    return this.#withFollower(this, (follower) => follower.sync());
  }

  /** It syncs first. */
  override startSession(): Promise<string> {
    const client = this.limitedBy(AT_SESSION_START);
    return this.#withFollower(client, async (follower) => {
      try {
        const { written, notices, refusals } = await follower.sync({ signal: AbortSignal.timeout(SESSION_SYNC_MS) });
        // Most agents have listed their skills by now.
        const news = `These shared skills in ${this.#gateway.store.dir} were added, changed or removed just now, so your list of skills may be out of date: ${written.slice(0, MOST_NAMED).join(", ")}.`;
        return [await client.briefing(), written.length > 0 && news, ...refusals.slice(-MOST_NAMED), ...notices]
          .filter(Boolean)
          .join("\n");
      } catch (error) {
        const unsent = follower.outbox.unsent();
        const waiting =
          unsent > 0 ? ` ${counted(unsent, "change")} to them will be sent later, so do not repeat any.` : "";
        return `The shared skills in ${this.#gateway.store.dir} may be out of date.${waiting} ${messageOf(error)}`;
      }
    });
  }

  #withFollower<Result>(client: RemoteGateway, work: (follower: Follower) => Promise<Result>): Promise<Result> {
    return usingGate(this.#config, this.#warn, (gate) => work(new Follower(gate, this.#gateway, client)));
  }
}
