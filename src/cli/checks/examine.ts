import { PLATFORMS } from "../../../adapters/platforms.js";
import { wantsRemoteGateway } from "../../agents/gateway/gateway.js";
import type { Host } from "../../agents/hosts/host.js";
import { codeOf, Fault, messageOf } from "../../base/fault.js";
import { type Config, tokensOf } from "../../config/config.js";
import { ConfigError } from "../../config/error.js";
import { DEFAULT_STORE } from "../../config/folders.js";
import { fileStoresOf } from "../../config/store-lookup.js";
import { freezesOn, reportOnLibrary } from "../../gate/index.js";
import { maskSecrets } from "../../guard/mask.js";
import { loadConfig } from "../../load-config.js";
import { failed, type Result, warning, withRemedy } from "../check-result.js";
import { installedHosts } from "../setup/installed-agents.js";
import type { Coverage } from "../setup/survey.js";
import { storesInUse, surveyCoverage } from "../setup/survey.js";
import { openLinkProblems } from "../setup/survey-text.js";
import { checkHook } from "./hooks.js";
import {
  checkConfig,
  checkGateway,
  checkGit,
  checkLedger,
  checkPlatform,
  checkSecrets,
  checkServe,
  openIfSound,
} from "./installation.js";
import { checkApprovers, checkGuard, checkRules } from "./policy.js";
import { checkFileStore, checkSkillFileNames, checkStore } from "./stores.js";

/** Shorter ones are placeholders, and would match ordinary words. */
const SHORTEST_TOKEN = 8;

class Report {
  readonly checks: ({ check: string } & Result)[] = [];
  tokens: string[] = [];

  add(check: string, result: Result): void {
    const scrubbed = this.tokens.reduce((text, token) => text.replaceAll(token, "[token]"), withRemedy(result));
    this.checks.push({ check, status: result.status, message: maskSecrets(scrubbed) });
  }

  /** Whatever stops a check is a finding, and the other checks go on. */
  async attempt<Value>(check: string, work: () => Value | Promise<Value>): Promise<Value | undefined> {
    try {
      return await work();
    } catch (error) {
      this.add(check, failed(explained(error)));
      return undefined;
    }
  }

  async run(check: string, work: () => Iterable<Result> | Promise<Iterable<Result>>): Promise<void> {
    await this.attempt(check, async () => {
      for (const result of await work()) this.add(check, result);
    });
  }
}

function explained(error: unknown): string {
  if (error instanceof ConfigError || error instanceof Fault) return error.message;
  if (/^E[A-Z]+$/.test(codeOf(error) ?? "")) return `${messageOf(error)}. Check that path and its permissions.`;
  return `This check could not finish (${messageOf(error)}). If that happens again, report it as a bug.`;
}

export async function examine(configFile: string | undefined) {
  const report = new Report();
  const { checks } = report;
  const config = await report.attempt("config", () => loadConfig(configFile, { secrets: true }));
  if (!config) return { checks, coverage: undefined, library: undefined, defaultStore: DEFAULT_STORE };
  report.tokens = tokensOf(config).filter((token) => token.length >= SHORTEST_TOKEN && !token.includes("${"));
  await report.run("config", () => checkConfig(config));
  await report.run("secrets", () => checkSecrets(config));

  const gate = await report.attempt("ledger", () => openIfSound(config, (result) => report.add("ledger", result)));
  try {
    await report.attempt("store", () => gate?.findProjects());
    if (gate) await report.run("ledger", () => checkLedger(gate));
    const stores = (await report.attempt("store", () => storesInUse(config))) ?? [];
    for (const store of stores) await report.run("store", () => checkStore(store, gate));
    for (const store of fileStoresOf(config)) await report.run("store", () => checkFileStore(store));
    if (gate) await report.run("git", () => checkGit(gate));
    for (const platform of PLATFORMS) await report.run(platform.name, () => checkPlatform(config, platform));
    await report.run("approvers", () => checkApprovers(config, [...stores, ...fileStoresOf(config)]));
    if (gate) await report.run("rules", () => checkRules(gate));
    await report.run("guard", () => checkGuard(config));
    await report.run("gateway", () => checkGateway(config, gate));
    // To the agents, the shared folder is one more store that holds their changes.
    const shared = config.gateway ? [config.gateway.store] : [];
    const coverage = await examineAgents(report, { ...config, stores: [...shared, ...config.stores] });
    const projects = coverage?.places.flatMap(({ place, gap }) => (place.kind === "project" && !gap ? place.path : []));
    await report.run("store", () => checkSkillFileNames([...stores.map(({ dir }) => dir), ...(projects ?? [])]));
    for (const { store, by } of gate ? freezesOn(gate) : [])
      report.add(
        "store",
        warning(`${by.name} has frozen ${store ? `"${store}"` : "every store"}, so nothing new goes live.`),
      );
    if (gate) await report.run("serve", () => checkServe(gate));
    const library = await report.attempt("store", () => reportOnLibrary(stores));
    return { checks, coverage, library, defaultStore: config.defaultStore };
  } finally {
    gate?.close();
  }
}

async function examineAgents(report: Report, config: Config): Promise<Coverage | undefined> {
  const hookChecks = new Map<Host, Result[]>();
  for (const host of (await report.attempt("hook", installedHosts)) ?? []) {
    const results = await report.attempt("hook", () => checkHook(config, host));
    for (const result of results ?? []) report.add("hook", result);
    hookChecks.set(host, results ?? [failed("Its settings cannot be read.")]);
  }
  if (wantsRemoteGateway() && !config.gateway) {
    const why = "Changes go to the gateway at SKILLGATE_URL, whose policy cannot be seen from here";
    report.add("coverage", warning(`${why}, so no place is listed as gated or open. Check its config.`));
    return undefined;
  }
  const coverage = await report.attempt("coverage", () => surveyCoverage(config, hookChecks));
  if (coverage) await report.run("coverage", () => [...openLinkProblems(coverage)].map(failed));
  return coverage;
}
