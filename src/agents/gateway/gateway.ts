import { statSync } from "node:fs";
import { attempt } from "../../base/fault.js";
import type { SessionSource } from "../../changes/session.js";
import type { Config } from "../../config/config.js";
import { locateConfig } from "../../config/document.js";
import { ConfigError } from "../../config/error.js";
import type { StoreFolder, StoreLayout } from "../../config/store-lookup.js";
import type { Gate, ProposalResult, ProposeOptions } from "../../gate/index.js";
import { loadConfig } from "../../load-config.js";
import type { Asker } from "../../sources/asker.js";
import type { InstallAnswer, InstallRequest } from "../../sources/install.js";
import type { OwnChangeResult } from "../caller.js";
import type { CallTool } from "../mcp/tools.js";
import type { GatedWrites } from "./file-actions.js";
import type { RemoteGateway } from "./remote.js";

/**
 * Where an agent's changes go: to the gate in this process, or to one that `skillgate serve` runs elsewhere. There, the
 * token fixes the store and the origin, so what is said of either here counts only locally.
 */
export interface Gateway {
  /** The value of `--config`. */
  readonly config: string | undefined;
  /** Where there is one. */
  readonly remote?: RemoteGateway;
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
  /** This machine's own gate, if it has a say in any of these paths. */
  localFor(paths: string[]): Gateway | undefined;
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

/** The config with its secrets, if it names a gateway. One that is broken is reported by whatever needs it. */
function configWithGateway(given: string | undefined): Config | undefined {
  // A pipe can be read only once.
  const hasGateway = () => statSync(locateConfig(given) ?? "").isFile() && loadConfig(given).gateway !== undefined;
  return attempt(hasGateway, false)
    ? attempt(() => loadConfig(given, { secrets: true }), loadConfig(given))
    : undefined;
}

/** The one place that chooses. No gateway reaches anything until it is asked to. */
export async function chooseGateway(options: GatewayOptions): Promise<Gateway> {
  const { config, warn = () => {} } = options;
  const local = new (await import("./local.js")).LocalGateway(config, warn);
  const saved = configWithGateway(config);
  if (!saved && !wantsRemoteGateway()) return local;
  const fixed = !saved && (["store", "origin"] as const).find((option) => options[option] !== undefined);
  if (fixed) throw new ConfigError(`With SKILLGATE_URL set, the token fixes the ${fixed}. Leave --${fixed} out.`);
  return new (await import("./routing.js")).RoutingGateway(local, await remoteGatewayOf(saved, warn), saved, warn);
}

/** The one that the config names, or else the environment. */
export async function remoteGatewayOf(config: Config | undefined, warn: (message: string) => void) {
  const { RemoteGateway } = await import("./remote.js");
  if (!config?.gateway) return new RemoteGateway(remoteSettings());
  const { url, token, isMounted } = config.gateway;
  if (isMounted) return new RemoteGateway({ address: remoteSettings().address || url, token, savedIn: config });
  return new (await import("./following.js")).FollowedGateway(config, config.gateway, warn);
}
