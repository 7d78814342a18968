import * as z from "zod";
import { Fault } from "../base/fault.js";
import type { ChangeSummary } from "../changes/summary.js";
import type { Outgoing, ProposalResult } from "../gate/index.js";
import { COMMIT_ID } from "./repository.js";

/** Below the time after which proxies give up on a request. */
export const HEAD_WAIT_MS = 10_000;

/** Names the change that a request became, when it is sent again to a gateway that may have lost it. */
export const RESENDS_HEADER = "Skillgate-Resends";

export const headSchema = z.object({
  commit: z.string().regex(COMMIT_ID).describe("The latest commit of /v1/store.git."),
  run: z.string().describe("Differs whenever the gateway has been started anew."),
  ignore: z.array(z.string()).describe("The store's globs for more of a skill's own files."),
});

export type Head = z.infer<typeof headSchema>;

/** No answer came, so the gateway may or may not have acted. */
export class Unreachable extends Fault {}

/** What a follower needs of its gateway. */
export interface Client {
  readonly url: string;
  readonly token: string;
  /** `have` tells the gateway what this machine holds. With `after`, it waits a while for another head than that. */
  head(query: { have?: string | undefined; after?: string | undefined }): Promise<Head>;
  send(request: object, options: { receipt: string } & Pick<Outgoing, "headers">): Promise<ProposalResult>;
  /** Undefined when the gateway knows of no such change. */
  change(id: string): Promise<(Pick<ChangeSummary, "state"> & Partial<ChangeSummary>) | undefined>;
  withdraw(id: string): Promise<unknown>;
}
