import { existsSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import { expandHome, withTilde } from "../../base/home.js";
import { quoted } from "../../base/refusal.js";
import type { Config } from "../../config/config.js";
import { ConfigError } from "../../config/error.js";
import {
  fileStoresOf,
  type StoreFolder,
  type StoreLayout,
  skillStoresOf,
  storePathAt,
} from "../../config/store-lookup.js";
import { loadConfig } from "../../load-config.js";
import { realPathOr } from "../../skills/links.js";
import type { GatedCall, Gateway } from "./gateway.js";
import type { LocalGateway } from "./local.js";
import type { RemoteGateway } from "./remote.js";

/**
 * Sends the shared store's changes to a remote gateway, and no others. Those go to this machine's own gate if one of
 * its stores has them, and otherwise pass.
 */
export class RoutingGateway implements Gateway {
  readonly config: string | undefined;
  readonly remote: RemoteGateway;
  readonly #local: LocalGateway;
  /** Undefined where only the environment names the gateway. */
  readonly #saved: Config | undefined;
  readonly #warn: (message: string) => void;

  constructor(local: LocalGateway, remote: RemoteGateway, saved: Config | undefined, warn: (message: string) => void) {
    this.config = local.config;
    this.remote = remote;
    this.#local = local;
    this.#saved = saved;
    this.#warn = warn;
  }

  layout(usual: StoreFolder[]): StoreLayout {
    const config = this.#saved ?? loadConfig(this.config);
    const isMounted = config.gateway?.isMounted ?? true;
    const folders = config.gateway ? [config.gateway.store] : mountedAmong(config.file ? skillStoresOf(config) : usual);
    // A single file goes by its whole path, so the gateway cannot take it for another.
    const shared = [
      ...folders.map((store) => ({ ...store, name: store.dir })),
      ...(isMounted ? fileStoresOf(config) : []),
    ];
    const own = config.file ? config.stores.filter(({ dir }) => shared.every((store) => store.dir !== dir)) : [];
    return { stores: [...shared.map((store) => ({ ...store, isShared: true })), ...own], projects: config.projects };
  }

  localFor(paths: string[]) {
    const layout = this.layout([]);
    const isOwn = (path: string) => {
      const found = storePathAt(layout, path);
      return found && !found.store.isShared;
    };
    return paths.some(isOwn) ? this.#local : undefined;
  }

  async submit(call: GatedCall) {
    const shared = call.parts.find(({ store }) => store.isShared);
    if (shared) return this.remote.submit({ ...call, parts: [shared] });
    const own = this.#ownPartOf(call);
    return own && this.#local.submit(own);
  }

  async record(call: GatedCall) {
    const own = this.#ownPartOf(call);
    if (own) await this.#local.record(own);
  }

  #ownPartOf(call: GatedCall): GatedCall | undefined {
    const [first, ...rest] = call.parts.filter(({ store }) => this.localFor([store.dir]));
    return first && { ...call, parts: [first, ...rest] };
  }

  propose: Gateway["propose"] = async (request, options) => {
    const store = options.store ?? this.#saved?.gateway?.store.dir;
    const gateway = this.#forStore(options.store);
    return gateway.propose(request, gateway === this.remote ? { ...options, store } : options);
  };

  install: Gateway["install"] = async (request, askerIn, report) =>
    (this.#saved ? this.#forStore(request.store) : this.remote).install(request, askerIn, report);

  async mcpTools(store: string | undefined) {
    return this.#forStore(store).mcpTools(store);
  }

  async explain(id: string, summary: string, origin: string) {
    return (await this.#forChange(id)).explain(id, summary, origin);
  }

  async withdraw(id: string, origin: string) {
    return (await this.#forChange(id)).withdraw(id, origin);
  }

  explainOptions(origin: string) {
    return this.#saved ? this.#local.explainOptions(origin) : [];
  }

  withGate: Gateway["withGate"] = async (work, instead) => {
    if (!this.#hasOwnGate()) return this.remote.withGate(work, instead);
    const dir = withTilde(this.#saved?.gateway?.store.dir ?? "");
    if (!instead) this.#warn(`This covers only this machine's own stores. ${dir} is kept by ${this.remote.url}.`);
    return this.#local.withGate(work);
  };

  #hasOwnGate(): boolean {
    const { stores, projects } = this.#saved ? this.layout([]) : { stores: [], projects: undefined };
    return projects !== undefined || stores.some(({ isShared }) => !isShared);
  }

  /** The shared store goes by its folder's path. Where this machine has a gate of its own, it is never the default. */
  #forStore(name: string | undefined): LocalGateway | RemoteGateway {
    if (name === undefined) return this.#hasOwnGate() && !this.#saved?.gateway?.isMounted ? this.#local : this.remote;
    const path = resolve(expandHome(name));
    const { stores, projects } = this.layout(isAbsolute(name) ? [{ name, dir: name }] : []);
    const named = stores.find((store) => store.name === name || realPathOr(store.dir) === realPathOr(path));
    if (named?.isShared) return this.remote;
    if (projects || stores.some(({ isShared }) => !isShared)) return this.#local;
    throw new ConfigError(`This machine has no store ${quoted(name)}. Leave --store out to use the gateway's.`);
  }

  async #forChange(id: string): Promise<LocalGateway | RemoteGateway> {
    const isOwn = this.#hasOwnGate() && (await this.#local.withGate(async (gate) => gate.changes.byId(id)));
    return isOwn ? this.#local : this.remote;
  }
}

/** The folder that shows the gateway's store, where nothing names it. Of several, none is guessed. */
export function mountedAmong(stores: StoreFolder[]): StoreFolder[] {
  const existing = [
    ...new Map(stores.filter(({ dir }) => existsSync(dir)).map((store) => [realPathOr(store.dir), store])).values(),
  ];
  if (existing.length < 2) return existing.length === 0 ? stores : existing;
  throw new ConfigError(
    `SKILLGATE_URL does not say which of ${existing.map(({ dir }) => withTilde(dir)).join(" and ")} shows the gateway's store. Name it in the config, as gateway: { url: "\${SKILLGATE_URL}", token: "\${SKILLGATE_TOKEN}", dir: FOLDER, mounted: true }.`,
  );
}
