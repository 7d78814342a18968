import type { SessionSource } from "../../changes/session.js";
import { ConfigError } from "../../config/error.js";
import type { StoreFolder, StoreLayout } from "../../config/store-lookup.js";
import type { Gate, ProposalResult, ProposeOptions } from "../../gate/index.js";
import type { Asker } from "../../sources/asker.js";
import type { InstallAnswer, InstallRequest } from "../../sources/install.js";
import type { OwnChangeResult } from "../caller.js";
import type { CallTool } from "../mcp/tools.js";
import type { GatedWrites } from "./file-actions.js";

/**
 * Where an agent's changes go: to the gate in this process, or to one that `skillgate serve` runs elsewhere. There, the
 * token fixes the store and the origin, so what is said of either here counts only locally.
 */
export interface Gateway {
  /** The value of `--config`. */
  readonly config: string | undefined;
  /** `sent` is the request's bytes, for one that could not be read. */
  propose(request: unknown, options: ProposeOptions & { sent?: Buffer | undefined }): Promise<ProposalResult>;
  explain(id: string, summary: string, origin: string): Promise<OwnChangeResult>;
  withdraw(id: string, origin: string): Promise<OwnChangeResult>;
  /** `report` gets the gate too, where that is here. */
  install<Result>(
    request: InstallRequest,
    askerIn: (gate: Gate) => Asker,
    report: (answers: InstallAnswer[], gate?: Gate) => Result,
  ): Promise<Result>;
  mcpTools(store: string | undefined): Promise<{ call: CallTool; close(): Promise<void> }>;
  /** For work that needs the ledger. A remote gateway gives `instead`, and without that refuses. */
  withGate<Result>(
    work: (gate: Gate) => Promise<Result>,
    instead?: (url: string) => Result | Promise<Result>,
  ): Promise<Result>;

  /** The stores whose writes it takes. `usual` are the agent's own skills folders. Throws for a broken config. */
  layout(usual: StoreFolder[]): StoreLayout;
  /** The gate's answer, or why the call makes no request, or nothing where policy leaves the write to the host. */
  submit(call: GatedCall): Promise<ProposalResult | string | undefined>;
  /** Puts what the host wrote, after `submit` left it to do so, into the history. */
  record(call: GatedCall): Promise<void>;
  /** The options with which an agent's `skillgate explain` finds a change of this origin. */
  explainOptions(origin: string): string[];
}

export interface GatedCall extends GatedWrites {
  /** The same before and after the tool has run. */
  identity: string;
  origin: string;
  summary: string | undefined;
  /** No agent made it, so nobody need hear of it. */
  isTrial: boolean;
  session: SessionSource | undefined;
}

export interface GatewayOptions {
  config?: string | undefined;
  warn?: (message: string) => void;
  /** What was given on the command line that a token would overrule. */
  store?: string | undefined;
  origin?: string | undefined;
}

/** Half a set-up counts too, so that it never falls back on the local ledger. */
export function wantsRemoteGateway(): boolean {
  return Object.values(remoteSettings()).some(Boolean);
}

function remoteSettings() {
  return { address: process.env.SKILLGATE_URL?.trim(), token: process.env.SKILLGATE_TOKEN?.trim() };
}

/** The one place that chooses. Neither gateway reads or reaches anything until it is asked to. */
export async function chooseGateway(options: GatewayOptions): Promise<Gateway> {
  const { config, warn = () => {} } = options;
  if (!wantsRemoteGateway()) return new (await import("./local.js")).LocalGateway(config, warn);
  const fixed = (["store", "origin"] as const).find((option) => options[option] !== undefined);
  if (fixed) throw new ConfigError(`With SKILLGATE_URL set, the token fixes the ${fixed}. Leave --${fixed} out.`);
  return new (await import("./remote.js")).RemoteGateway({ ...remoteSettings(), config });
}
