import { readFileSync } from "node:fs";
import { join } from "node:path";
import { nameOf, type SkillEdit } from "../edit.js";
import { SKILL_FILE } from "../files.js";
import { entryAt, listFolder, readStoreFile, unlessAbsent } from "../read.js";
import type { HostRecords, Supplier } from "./format.js";

export const ARCHIVE = ".archive";

/** Reads the files that Hermes keeps beside its skills. Only Hermes may write them: it holds a lock on them. */
export class HermesRecords implements HostRecords {
  readonly host = "Hermes";
  readonly files = [".bundled_manifest"];
  readonly pinsFile = ".usage.json";
  readonly #root: string;
  readonly #cache = new Map<string, { stamp: string; entries: Map<string, unknown> }>();

  constructor(root: string) {
    this.#root = root;
  }

  isPinned(name: string): boolean {
    const usage = this.#usageOf(name);
    return Boolean(usage.get("pinned") || usage.get("locked"));
  }

  idleSince(name: string): number | undefined {
    const usage = this.#usageOf(name);
    const time = Date.parse(String(usage.get("last_used_at") ?? usage.get("created_at")));
    return Number.isNaN(time) ? undefined : time;
  }

  supplierOf(name: string): Supplier | undefined {
    const installed = this.#read(".hub/lock.json", (text) => entriesOf(entriesOf(JSON.parse(text)).get("installed")));
    if (installed.has(name))
      return { description: "installed from a hub", version: JSON.stringify(installed.get(name)) };
    const bundled = this.#read(".bundled_manifest", (text) => {
      return new Map(text.split("\n").map((line) => [line.split(":")[0]?.trim() ?? "", line.trim()]));
    });
    return bundled.has(name) ? { description: "bundled with Hermes", version: String(bundled.get(name)) } : undefined;
  }

  jobsUsing(name: string): string[] {
    const jobs = this.#read("../cron/jobs.json", (text) => entriesOf(entriesOf(JSON.parse(text)).get("jobs")));
    return [...jobs.values()]
      .map(entriesOf)
      .filter((job) => [job.get("skills"), job.get("skill")].flat().some((each) => nameOf(String(each)) === name))
      .map((job) => String(job.get("name") ?? job.get("id")));
  }

  archiveOf({ folder, files }: SkillEdit): string | undefined {
    const name = nameOf(folder);
    const skillFile = files.find(({ path }) => path === SKILL_FILE)?.before;
    return listFolder(join(this.#root, ARCHIVE))
      .filter((entry) => entry.name === name || entry.name.startsWith(`${name}-`))
      .map((entry) => `${ARCHIVE}/${entry.name}`)
      .sort()
      .findLast((place) => {
        const archived = readStoreFile(this.#root, `${place}/${SKILL_FILE}`);
        return typeof archived === "object" && skillFile?.bytes.equals(archived.bytes);
      });
  }

  #usageOf(name: string): Map<string, unknown> {
    return entriesOf(this.#read(this.pinsFile, (text) => entriesOf(JSON.parse(text))).get(name));
  }

  #read(file: string, parse: (text: string) => Map<string, unknown>): Map<string, unknown> {
    const path = join(this.#root, file);
    const entry = entryAt(path);
    if (!entry) return new Map();
    const stamp = `${entry.ino}:${entry.size}:${entry.ctimeMs}`;
    const cached = this.#cache.get(file);
    if (cached?.stamp === stamp) return cached.entries;

    const text = unlessAbsent(() => readFileSync(path, "utf8"))?.replace(/^\uFEFF/, "") ?? "";
    try {
      const entries = parse(text);
      this.#cache.set(file, { stamp, entries });
      return entries;
    } catch {
      // Hermes itself takes a broken record as none. What was last read is the safer guess.
      return cached?.entries ?? new Map();
    }
  }
}

function entriesOf(value: unknown): Map<string, unknown> {
  return new Map(typeof value === "object" && value !== null ? Object.entries(value) : []);
}
