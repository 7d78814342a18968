import { readFileSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { diskFault, isAbsent, messageOf } from "../../../base/fault.js";
import { Refusal } from "../../../base/refusal.js";
import { readRequestJson } from "../../../changes/json.js";
import { type Gate, propose, type Store } from "../../../gate/index.js";
import { hashOf } from "../../../skills/files.js";
import { kindOf } from "../../../skills/kinds.js";
import { NamedFiles } from "../../../skills/named-files.js";
import { entryAt, listFolder } from "../../../skills/read.js";
import { memoryFileOf, memoryRequest } from "./memory.js";
import { memoryFilesIn } from "./profiles.js";

type Pause = (() => Promise<void>) | undefined;

interface Queue {
  store: Store;
  home: string;
  subsystem: "skills" | "memory";
  folder: string;
}

/**
 * Turns each record of Hermes' own approval queue into a change. Trouble is a warning, and the record stays for next
 * time.
 */
export async function importHermesQueues(gate: Gate, pause?: Pause): Promise<void> {
  for (const queue of gate.stores.filter(({ hermesQueue }) => hermesQueue).flatMap(queuesOf)) {
    try {
      await importQueue(gate, queue, pause);
    } catch (error) {
      await pause?.();
      gate.warn(diskFault(`take over Hermes' queue ${queue.folder}`, error).message);
    }
  }
}

function queuesOf(store: Store): Queue[] {
  const subsystem = store.files ? "memory" : "skills";
  const homes = store.files ? homesOfMemories(store) : [dirname(store.dir)];
  return homes.map((home) => ({ store, home, subsystem, folder: join(home, "pending", subsystem) }));
}

/** A memory whose first entries are all in the queue has no file yet. */
function homesOfMemories({ files = [], project, skills }: Store): string[] {
  if (project) return [];
  const homes = files.flatMap((pattern) => /^(.*?)\/(?:memories|\*\*)\//.exec(pattern)?.[1] ?? []);
  const found = homes.flatMap((home) => (home.includes("*") ? homesLike(home) : home));
  const live = skills.index
    .all()
    .filter((path) => kindOf(skills.itemAt(path)).madeOf === "entries")
    .map((file) => dirname(dirname(file)));
  const isNamed = (file: string) => !(skills.checkName(file) instanceof Refusal);
  return [...new Set([...found, ...live])].filter((home) => [...memoryFilesIn(home).values()].some(isNamed));
}

function homesLike(pattern: string): string[] {
  return new NamedFiles("/", [`${pattern}/config.yaml`]).list().map((file) => dirname(file));
}

/** Undefined for a record about the memory file that this store does not name. */
function requestIn(gate: Gate, { store, home, subsystem }: Queue, { request }: QueueRecord): object | undefined {
  if (subsystem === "skills" || request instanceof Refusal) return request;
  const file = memoryFileOf(home, request);
  const isOurs = file instanceof Refusal || gate.storeAt(file)?.store.id === store.id;
  return isOurs ? memoryRequest(home, request) : undefined;
}

async function importQueue(gate: Gate, queue: Queue, pause: Pause): Promise<void> {
  const { store, subsystem, folder } = queue;
  // The two memory files may lie in two stores, each with a backlog of its own.
  const key = store.files ? `${folder} ${store.id}` : folder;
  const names = listFolder(folder).flatMap((entry) =>
    entry.isFile() && /^[^.].*\.json$/.test(entry.name) ? entry.name : [],
  );
  if (!gate.agents.hermesBacklogs.get(key))
    await gate.transaction(() => gate.agents.hermesBacklogs.get(key) ?? gate.agents.hermesBacklogs.set(key, names));
  if (names.length === 0) return;
  const backlog = new Set(gate.agents.hermesBacklogs.get(key));
  const isFull = () => gate.changes.count({ stores: [store.name] }) >= store.maxPending;
  const full = `The store "${store.name}" is at max_pending, so Hermes' queue ${folder} waits until changes are reviewed.`;
  if (isFull()) return gate.warn(full);

  // Records depend on each other, so they go in the order in which they were staged.
  const staged: { name: string; at: number }[] = [];
  for (const name of names) {
    await pause?.();
    const path = join(folder, name);
    staged.push({ name, at: read(path, subsystem)?.stagedAt ?? entryAt(path)?.mtimeMs ?? 0 });
  }
  for (const { name } of staged.sort((a, b) => a.at - b.at || a.name.localeCompare(b.name))) {
    await pause?.();
    const path = join(folder, name);
    const record = read(path, subsystem);
    const request = record && requestIn(gate, queue, record);
    if (!record || !request) continue;
    const { origin, stagedAt, original = Buffer.alloc(0) } = record;
    // The receipt is stored with the change, so a crash before the record is removed does not import it twice.
    const receipt = `hermes-queue:${path}:${hashOf(original)}`;
    const queued = { original, stagedAt, backlog: backlog.has(name) };
    const answer = await propose(gate, request, { origin, store: store.name, receipt, queued });
    if (!answer.success && (answer.code === "queue_full" || answer.code === "busy")) return gate.warn(answer.error);
    if (record.original) rmSync(path, { force: true });
    else renameSync(path, `${path}.unreadable`);
  }
  if (backlog.size > 0) await gate.transaction(() => gate.agents.hermesBacklogs.set(key, []));
}

/** Undefined when another process has taken it. Without `original`, the file could not be read at all. */
function read(path: string, subsystem: Queue["subsystem"]): (QueueRecord & { original?: Buffer }) | undefined {
  try {
    const original = readFileSync(path);
    return { ...readQueueRecord(original, subsystem), original };
  } catch (error) {
    if (isAbsent(error)) return undefined;
    const reason = `This record of Hermes' queue cannot be read (${messageOf(error)}). It is kept as ${path}.unreadable: make it readable and rename it back.`;
    return { request: new Refusal("invalid_record", reason), origin: "background_review", stagedAt: undefined };
  }
}

interface QueueRecord {
  /** The call of Hermes' tool, or why there is none. */
  request: Record<string, unknown> | Refusal;
  origin: string;
  stagedAt: number | undefined;
}

function fieldsOf(value: unknown): Record<string, unknown> | undefined {
  return typeof value === "object" && value !== null && !Array.isArray(value) ? { ...value } : undefined;
}

/** One file of Hermes' `pending/skills/` or `pending/memory/`. Hermes checks nothing before it writes one. */
function readQueueRecord(bytes: Buffer, subsystem: "skills" | "memory"): QueueRecord {
  const parsed = readRequestJson(bytes);
  const record = parsed instanceof Refusal ? undefined : fieldsOf(parsed);
  const payload = fieldsOf(record?.payload);
  const summary = typeof record?.summary === "string" ? record.summary.toWellFormed() : undefined;
  const createdAt = record?.created_at;
  const seconds = typeof createdAt === "number" || typeof createdAt === "string" ? Number(createdAt) : Number.NaN;
  const invalid = (why: string) =>
    new Refusal("invalid_record", `This record of Hermes' queue ${why}. Have the change proposed again.`);
  const request = () => {
    if (parsed instanceof Refusal)
      return invalid(`cannot be read, since it is ${parsed.code === "too_large" ? "too large" : "not valid JSON"}`);
    if (!payload) return invalid('has no "payload" object');
    return (record?.subsystem ?? subsystem) === subsystem
      ? { summary, ...payload }
      : invalid(`is not about ${subsystem}`);
  };
  return {
    request: request(),
    // A record cannot claim another way in. One that does not say gets the origin that people trust least.
    origin:
      record?.origin === "assistant_tool" || record?.origin === "foreground" ? "assistant_tool" : "background_review",
    stagedAt: Number.isFinite(seconds) ? seconds * 1000 : undefined,
  };
}
