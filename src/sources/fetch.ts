import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, utimesSync } from "node:fs";
import { dirname, join } from "node:path";
import { quoted, Refusal } from "../base/refusal.js";
import { shortened } from "../base/text.js";
import { DAY_MS } from "../base/time.js";
import type { Config } from "../config/config.js";
import { GitError } from "../git/spawn.js";
import { hashOf } from "../skills/files.js";
import { entryAt, listFolder } from "../skills/read.js";
import { allowRefusal, isLocal, parseAddress, repositoryKey } from "./address.js";
import { isRepository, snapshotOf } from "./folder.js";
import { untrustedGit } from "./git.js";

const MIB = 1024 * 1024;
const LIMITS = { timeMs: 120_000, bytes: 256 * MIB };
const MOST_REDIRECTS = 3;
const SIZE_CHECK_MS = 200;
const CACHE_KEPT_MS = 30 * DAY_MS;

export interface Fetch {
  url: string;
  /** Undefined stands for the default branch. */
  refs: readonly (string | undefined)[];
  /** `sources.allow` does not bind it. */
  isUnrestricted: boolean;
  credentials?: string | undefined;
  limits?: typeof LIMITS;
}

/** The bare repository that holds what was fetched from `url`. Deleting it loses nothing. */
export function cacheOf({ stateDir }: Config, url: string): string {
  return join(stateDir, "sources", hashOf(repositoryKey(url)).slice(0, 32));
}

/** What a fetched ref is called in its cache. */
export function fetchedRef(ref: string | undefined): string {
  return `refs/fetched/${hashOf(ref ?? "").slice(0, 32)}`;
}

const latestFetches = new Map<string, Promise<unknown>>();

/** Brings these refs into the cache in one fetch, or says why not. Fetches into one cache take turns. */
export function fetchSource(config: Config, request: Fetch): Promise<Refusal | undefined> {
  const refusal = request.isUnrestricted ? undefined : allowRefusal(config.sources.allow, request.url);
  if (refusal) return Promise.resolve(refusal);
  const cache = cacheOf(config, request.url);
  const fetching = (latestFetches.get(cache) ?? Promise.resolve()).then(() => fetchInto(cache, config, request));
  const ended: Promise<unknown> = fetching
    .catch(() => {})
    .then(() => latestFetches.get(cache) === ended && latestFetches.delete(cache));
  latestFetches.set(cache, ended);
  return fetching;
}

async function fetchInto(cache: string, config: Config, request: Fetch): Promise<Refusal | undefined> {
  const { url, refs, limits = LIMITS } = request;
  try {
    await prepare(cache);
    if (!isLocal(url) || isRepository(url)) return await followingRedirects(cache, config, request);
    const snapshot = await snapshotOf(url, cache, refs, fetchedRef(undefined), limits.bytes);
    if (snapshot instanceof Refusal) return snapshot;
    await untrustedGit(cache, ["fast-import", "--quiet", "--force"], { input: snapshot });
    return undefined;
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    const missing = /(?:couldn't find remote ref|not our ref|unadvertised object) (\S+)/.exec(error.message)?.[1];
    if (missing === undefined) return unreachable(url, error);
    const lack = missing === "HEAD" ? "default branch" : `branch, tag or whole commit id ${quoted(missing)}`;
    return new Refusal("ref_not_found", `${quoted(url, 300)} has no ${lack}. Name another ref.`);
  }
}

export function unreachable(url: string, { message }: GitError): Refusal {
  const said = message
    .replace(/\/\/[^/@\s]+@/g, "//")
    .replace(/^(?:hint:.*|fatal: |error: )/gm, "")
    .replace(/\s+/g, " ");
  const remedy = /could not read Username|Authentication failed|Permission denied/.test(said)
    ? "Check its name. A private repository needs a git credential helper or an ssh key."
    : "Check the address and the network, and try again.";
  const error = `Could not fetch ${quoted(url, 300)} (${shortened(said.trim(), 300)}). Nothing was changed. ${remedy}`;
  return new Refusal("source_unreachable", error);
}

async function prepare(cache: string): Promise<void> {
  if (existsSync(join(cache, "HEAD"))) return utimesSync(cache, new Date(), new Date());
  const caches = dirname(cache);
  mkdirSync(caches, { recursive: true, mode: 0o700 });
  for (const other of listFolder(caches).map(({ name }) => join(caches, name))) {
    const isUnused = Date.now() - (entryAt(other)?.mtimeMs ?? Date.now()) > CACHE_KEPT_MS;
    if (isUnused && !latestFetches.has(other)) rmSync(other, { recursive: true, force: true });
  }
  // Another process must find it whole, or not at all.
  const made = mkdtempSync(`${cache}.`);
  try {
    await untrustedGit(made, ["init", "--quiet", "--bare", "--template="]);
    if (!existsSync(join(cache, "HEAD"))) rmSync(cache, { recursive: true, force: true });
    renameSync(made, cache);
  } catch (error) {
    rmSync(made, { recursive: true, force: true });
    if (!existsSync(join(cache, "HEAD"))) throw error;
  }
}

/** Git follows no redirect itself, so that each new address is checked before anything is sent to it. */
async function followingRedirects(cache: string, config: Config, first: Fetch): Promise<Refusal | undefined> {
  for (let [request, redirects] = [first, 0]; ; redirects++) {
    try {
      return await transfer(cache, request);
    } catch (error) {
      if (!(error instanceof GitError)) throw error;
      // Another process has fetched the same at this moment.
      if (/cannot lock ref|unable to update local ref/.test(error.message)) return transfer(cache, request);
      const url = redirects < MOST_REDIRECTS && /error: 30\d/.test(error.message) && (await redirectOf(cache, request));
      if (!url) throw error;
      const refusal = request.isUnrestricted ? undefined : allowRefusal(config.sources.allow, url);
      if (refusal) return new Refusal(refusal.code, `${quoted(first.url, 300)} redirects elsewhere. ${refusal.error}`);
      const isSameServer = new URL(url).origin === new URL(request.url).origin;
      request = { ...request, url, credentials: isSameServer ? request.credentials : undefined };
    }
  }
}

/** Git names the new address only in its trace. */
async function redirectOf(cache: string, request: Fetch): Promise<string | undefined> {
  const env = { GIT_TRACE_CURL: "1", GIT_TRACE_CURL_NO_DATA: "1" };
  const trace = await untrustedGit(cache, ["ls-remote", "--", request.url, "HEAD"], {
    env,
    settings: settingsFor(request),
  }).then(
    () => "",
    (error) => String(error),
  );
  const location = /Recv header: location: *(\S+)\/info\/refs\b/i.exec(trace)?.[1];
  if (!location || !URL.canParse(location, request.url)) return undefined;
  const { href, protocol } = new URL(location, request.url);
  const isSafe = protocol === "https:" || (protocol === "http:" && request.url.startsWith("http:"));
  const address = isSafe ? parseAddress(href) : undefined;
  return address instanceof Refusal ? undefined : address?.url;
}

function settingsFor({ url, credentials }: Fetch): Record<string, string> {
  if (!/^https?:/.test(url)) return {};
  const header = credentials && `Authorization: Basic ${Buffer.from(credentials).toString("base64")}`;
  return { [`http.${url}.followRedirects`]: "false", ...(header && { [`http.${url}.extraHeader`]: header }) };
}

async function transfer(cache: string, request: Fetch): Promise<undefined> {
  const { url, refs, limits = LIMITS } = request;
  const packs = join(cache, "objects", "pack");
  const isTooLarge = () =>
    listFolder(packs).reduce((sum, { name }) => sum + (entryAt(join(packs, name))?.size ?? 0), 0) > limits.bytes;
  const tooLarge = `it is larger than ${limits.bytes / MIB} MiB`;
  const stopping = new AbortController();
  const watching = setInterval(() => isTooLarge() && stopping.abort(tooLarge), SIZE_CHECK_MS);
  const flags = ["--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head"];
  const refspecs = refs.map((ref) => `+${ref ?? "HEAD"}:${fetchedRef(ref)}`);
  try {
    await untrustedGit(cache, ["fetch", ...flags, "--", url, ...refspecs], {
      env: isLocal(url) ? { GIT_ALLOW_PROTOCOL: "file" } : {},
      settings: settingsFor(request),
      timeLimitMs: limits.timeMs,
      signal: stopping.signal,
    });
    if (isTooLarge()) throw new GitError(tooLarge);
    return undefined;
  } finally {
    clearInterval(watching);
    if (isTooLarge()) rmSync(cache, { recursive: true, force: true });
  }
}
