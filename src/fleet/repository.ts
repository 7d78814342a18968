import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { devNull } from "node:os";
import { join } from "node:path";
import { PassThrough, type Writable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { rootCertificates } from "node:tls";
import { attempt, Fault } from "../base/fault.js";
import { MINUTE_MS } from "../base/time.js";
import type { Version } from "../gate/index.js";
import { batchReader, gitModeOf, isOrdinaryMode, treeEntriesIn } from "../git/formats.js";
import { GitError } from "../git/spawn.js";
import { MAX_FILE_BYTES, type SkillFile, type SkillFiles } from "../skills/files.js";
import { listFolder, unlessAbsent } from "../skills/read.js";
import { untrustedGit } from "../sources/git.js";
import { entryOf, type Tree } from "./versions.js";

const BRANCH = "refs/heads/main";
const TIME_LIMIT_MS = 10 * MINUTE_MS;
const NO_USER_CONFIG = { GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: "1" };

/** Within the state folder. */
export const REPOSITORIES = { published: "published", followed: "followed.git" };
export const COMMIT_ID = /^[\da-f]{40}$/;

/** A store's approved history, as the gateway publishes it or as a follower has fetched it. One process writes it. */
export class Repository {
  readonly #dir: string;

  constructor(dir: string) {
    this.#dir = dir;
  }

  exists(): boolean {
    return existsSync(this.#dir);
  }

  /** It starts no process. */
  head(): string | undefined {
    const commit = unlessAbsent(() => readFileSync(join(this.#dir, BRANCH), "utf8").trim());
    return commit && COMMIT_ID.test(commit) ? commit : undefined;
  }

  /** The ordinary files that a change could carry, in these folders or in all. */
  async tree(commit: string, folders: string[] = []): Promise<Tree> {
    const listing = await this.#git(["ls-tree", "-rlz", commit, "--", ...folders]);
    const files = treeEntriesIn(listing.toString()).filter(
      ({ mode, size }) => isOrdinaryMode(mode) && size <= MAX_FILE_BYTES,
    );
    return new Map(files.map(({ path, mode, id }) => [path, `${mode} ${id}`]));
  }

  async changedPaths(from: string, to: string): Promise<string[]> {
    return (await this.#git(["diff-tree", "-rz", "--name-only", from, to])).toString().split("\0").filter(Boolean);
  }

  /** The files of each version, read by one process. */
  async read(versions: Version[]): Promise<SkillFiles[]> {
    const input = versions.flat().map(([, entry]) => `${entry.split(" ")[1]}\n`);
    if (input.length === 0) return versions.map(() => new Map());
    const output = new PassThrough();
    const reading = this.#git(["cat-file", "--batch"], { input: input.join(""), output });
    const [bytes] = await Promise.all([buffer(output), reading]);
    const next = batchReader(bytes);
    const nextFile = (entry: string): SkillFile => {
      const file = next(entry);
      if (entryOf(file) !== entry) throw new GitError("an object is missing or damaged");
      return file;
    };
    return versions.map((version) => new Map(version.map(([path, entry]) => [path, nextFile(entry)])));
  }

  /** A path without a file is removed. */
  async commit(message: string, files: Map<string, SkillFile | undefined>): Promise<void> {
    await this.#prepare();
    const parent = this.head();
    const data = (bytes: Buffer) => [`data ${bytes.length}\n`, bytes, "\n"];
    const named = (path: string) => `"${path.replace(/["\\]/g, "\\$&")}"`;
    const commands = [
      `commit ${BRANCH}\ncommitter skillgate <skillgate@localhost> ${Math.floor(Date.now() / 1000)} +0000\n`,
      ...data(Buffer.from(`${message}\n`)),
      parent ? `from ${parent}\n` : "",
      ...[...files].flatMap(([path, file]) => (file ? [] : `D ${named(path)}\n`)),
      ...[...files].flatMap(([path, file]) =>
        file ? [`M ${gitModeOf(file.mode)} inline ${named(path)}\n`, ...data(file.bytes)] : [],
      ),
      "done\n",
    ];
    const input = Buffer.concat(commands.map((part) => (typeof part === "string" ? Buffer.from(part) : part)));
    // With --done, input that a kill has cut short makes no commit.
    await this.#git(["fast-import", "--quiet", "--done"], { input });
  }

  /** Git reaches the gateway as Node does: with the same certificates, and through a proxy only if Node is told to. */
  async fetch(url: string, token: string, signal: AbortSignal | undefined): Promise<void> {
    await this.#prepare();
    const { NODE_EXTRA_CA_CERTS: extra, NODE_USE_ENV_PROXY: usesProxy } = process.env;
    const certificates = join(this.#dir, "certificates.pem");
    if (extra)
      writeFileSync(certificates, [...rootCertificates, attempt(() => readFileSync(extra, "utf8"), "")].join("\n"));
    const settings = {
      "http.extraHeader": `Authorization: Bearer ${token}`,
      ...(extra && { "http.sslCAInfo": certificates }),
      ...(!usesProxy && { "http.proxy": "" }),
      // For one branch, the later protocol only costs the gateway another request.
      "protocol.version": "0",
    };
    await this.#git(["fetch", "--quiet", "--no-tags", url, `+${BRANCH}:${BRANCH}`], { settings, signal });
  }

  /** Runs `git http-backend` with these CGI variables. Its answer, headers first, goes to `output`. */
  async serve(variables: Record<string, string>, input: Buffer | undefined, output: Writable, signal: AbortSignal) {
    const env = { ...variables, GIT_PROJECT_ROOT: this.#dir, GIT_HTTP_EXPORT_ALL: "1" };
    const settings = { "http.receivepack": "false", "http.getanyfile": "false" };
    await this.#git(["http-backend"], { env, settings, input, output, signal });
  }

  /** Packs the objects once they are many. The branch stays a file of its own, which `head` reads. */
  async pack(): Promise<void> {
    // These are the signs that git goes by, and a look at them starts no process.
    const count = (folder: string) => listFolder(join(this.#dir, "objects", folder)).length;
    if (count("17") <= 8 && count("pack") <= 150) return;
    const settings = { "gc.auto": "2000", "gc.autoDetach": "false", "gc.packRefs": "false" };
    await this.#git(["gc", "--auto", "--quiet"], { settings });
  }

  /** For when git has failed. A repository that is damaged is removed, since it can be made again. */
  async faultOf(doing: string, error: unknown): Promise<unknown> {
    if (!(error instanceof GitError)) return error;
    await this.#git(["fsck", "--no-dangling"]).catch(() => rmSync(this.#dir, { recursive: true, force: true }));
    return new Fault(`Could not ${doing} (${error.message.replace(/\s+/g, " ").trim().slice(0, 400)}). Try again.`);
  }

  async #prepare(): Promise<void> {
    // A git that was killed leaves this behind.
    rmSync(join(this.#dir, `${BRANCH}.lock`), { force: true });
    if (this.head()) return;
    rmSync(this.#dir, { recursive: true, force: true });
    mkdirSync(this.#dir, { recursive: true, mode: 0o700 });
    const env = { GIT_DEFAULT_HASH: "sha1", GIT_DEFAULT_REF_FORMAT: "files" };
    await this.#git(["init", "--quiet", "--bare", "--template=", "--initial-branch=main"], { env });
  }

  #git(args: string[], run: Parameters<typeof untrustedGit>[2] = {}): Promise<Buffer> {
    const settings = { "core.ignoreCase": "false", ...run.settings };
    const env = { ...NO_USER_CONFIG, ...run.env };
    return untrustedGit(this.#dir, args, { timeLimitMs: TIME_LIMIT_MS, ...run, settings, env });
  }
}
