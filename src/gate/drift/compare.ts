import { createHash } from "node:crypto";
import type { Stats } from "node:fs";
import { readFileSync, readlinkSync } from "node:fs";
import { open } from "node:fs/promises";
import { Fault, isAbsent } from "../../base/fault.js";
import type { FileRef } from "../../skills/edit.js";
import { type Edit, editBetween, refOf, sameRef } from "../../skills/edit.js";
import {
  hashOf,
  MAX_FILE_BYTES,
  MAX_SKILL_BYTES,
  SKILL_FILE,
  type SkillFile,
  type SkillFiles,
} from "../../skills/files.js";
import { mainFileOf } from "../../skills/kinds.js";
import { LOOSE_FILES, type Unlisted } from "../../skills/listing.js";
import { parentsOf } from "../../skills/paths.js";
import { readableEntryAt, stampOf, unlessAbsent, unreadFile } from "../../skills/read.js";
import { describedAs, isStandIn, linkTo } from "../../skills/stand-in.js";
import { baselineOf } from "../baseline.js";
import type { Gate, Store } from "../gate.js";
import type { Pause } from "../pause.js";

/** "denied" is a file that cannot be read. The other two are about a folder, under the path `folder/*`. */
type Found = Stats | "denied" | Exclude<Unlisted, "environment">;

/** What a skill holds that could be drift, by names and `stat` alone. Paths start at the skill. */
export interface Survey {
  found: Map<string, Found>;
  /**
   * Approved files of which nothing can be said, because they are the skill's own or lie in a folder that cannot be
   * read.
   */
  unseen: Set<string>;
  folders: string[];
  /** Differs whenever anything in `found` does. */
  stamp: string;
}

export async function surveySkill(
  store: Store,
  folder: string,
  approved: Map<string, FileRef>,
  pause: Pause,
): Promise<Survey> {
  const mainFile = mainFileOf(store.skills.itemAt(folder));
  const mainPath = store.skills.diskPathOf(`${folder}/${mainFile}`);
  if (readableEntryAt(mainPath) === "denied")
    throw new Fault(`${mainPath} cannot be read. Give the user that runs skillgate permission to.`);
  const { files, folders, unlisted } = store.skills.list(folder);
  // Without its SKILL.md a folder is no skill. It may be a category now, whose skills are watched by themselves.
  const isSkill = store.skills.index.holds(folder);
  const approvedFolders = new Set([...approved.keys()].flatMap(parentsOf));
  const whyUnlisted = (path: string) =>
    unlisted.get(parentsOf(path).find((parent) => unlisted.has(parent)) ?? (path.includes("/") ? "" : LOOSE_FILES));
  const survey: Survey = { found: new Map(), unseen: new Set(), folders, stamp: "" };

  for (const [path, why] of isSkill ? unlisted : []) {
    const shown = path === LOOSE_FILES ? path : `${path}/${LOOSE_FILES}`;
    if (why !== "environment" && !store.skills.isOwn(shown)) survey.found.set(shown, why);
  }
  const listed = new Set(files);
  for (const path of new Set([...(isSkill ? files : []), ...approved.keys()])) {
    await pause();
    if (survey.found.has(path)) continue;
    // What was approved stays watched, however many files are put beside it.
    const why = listed.has(path) ? undefined : whyUnlisted(path);
    const onDisk = path === mainFile ? mainPath : store.skills.diskPathOf(`${folder}/${path}`);
    const entry = listed.has(path) || (why && why !== "unreadable") ? readableEntryAt(onDisk) : undefined;
    const live = typeof entry === "object" && entry.isFile() ? unreadFile(onDisk, entry) : undefined;
    const isOwn = store.skills.isOwn(path, approved.get(path)) && store.skills.isOwn(path, live);
    if (why === "unreadable" || isOwn) survey.unseen.add(path);
    else if (entry === "denied" || entry?.isFile()) survey.found.set(path, entry);
    // A link is drift where it takes the place of something that was approved.
    else if (entry && !entry.isDirectory() && (approved.has(path) || approvedFolders.has(path)))
      survey.found.set(path, entry);
  }
  const lines = [...survey.found].map(
    ([path, entry]) => `${path}:${typeof entry === "string" ? entry : stampOf(entry)}`,
  );
  return { ...survey, stamp: hashOf(lines.sort().join("\n")).slice(0, 24) };
}

const HASHED_IN_ONE_GO = 256 * 1024;
const MOST_HASHES_KEPT = 5000;
/** File times tick coarsely, so a file that was written this recently could be written again without a sign. */
const CLOCK_TICK_MS = 2000;

const DESCRIPTIONS = {
  denied: "A file that cannot be read",
  unreadable: "A folder that cannot be read",
  crowded: "Too many files to be watched",
};

export interface Comparison {
  /** From what was approved to what is there. */
  edit: Edit;
  approved: Map<string, FileRef>;
  survey: Survey;
}

/** Holds no more in memory than a change may carry. What differs beyond that is described, by its size and time. */
export async function compareSkill(gate: Gate, store: Store, folder: string, pause: Pause): Promise<Comparison> {
  const approved = baselineOf(gate, store, folder);
  const survey = await surveySkill(store, folder, approved, pause);
  const onDisk = (path: string) => store.skills.diskPathOf(`${folder}/${path}`);
  const differing: [string, Found][] = [];
  for (const [path, entry] of survey.found) {
    await pause();
    if (!(await isAsApproved(gate, onDisk(path), entry, approved.get(path)))) differing.push([path, entry]);
  }

  const [before, after]: [SkillFiles, SkillFiles] = [new Map(), new Map()];
  const sizeOf = ([path, entry]: [string, Found]) =>
    path === SKILL_FILE || typeof entry === "string" ? 0 : entry.size;
  let room = MAX_SKILL_BYTES;
  for (const [path, entry] of differing.sort((a, b) => sizeOf(a) - sizeOf(b))) {
    await pause();
    const isHeld = isOrdinary(entry) && entry.size <= Math.min(MAX_FILE_BYTES, room);
    const file = unlessAbsent(() =>
      isHeld ? { bytes: readFileSync(onDisk(path)), mode: entry.mode & 0o777 } : standIn(onDisk(path), entry),
    );
    if (isHeld) room -= entry.size;
    if (file) after.set(path, file);
  }
  const differs = new Set(differing.map(([path]) => path));
  for (const [path, ref] of approved) {
    if (survey.unseen.has(path) || (survey.found.has(path) && !differs.has(path))) continue;
    await pause();
    before.set(path, gate.ledger.blobs.get(ref));
  }
  return { edit: editBetween(store.skills.itemAt(folder), before, after), approved, survey };
}

function isOrdinary(entry: Found): entry is Stats {
  return typeof entry === "object" && entry.isFile();
}

function standIn(path: string, entry: Found): SkillFile {
  if (typeof entry === "string") return describedAs(DESCRIPTIONS[entry]);
  if (entry.isSymbolicLink()) return linkTo(readlinkSync(path));
  if (!entry.isFile()) return describedAs("A device, a pipe or a socket");
  const size = entry.size.toLocaleString("en");
  return describedAs(`A file of ${size} bytes, modified at ${entry.mtime.toISOString()}`, entry.mode);
}

async function isAsApproved(gate: Gate, path: string, entry: Found, approved: FileRef | undefined): Promise<boolean> {
  if (!approved) return false;
  try {
    if (isStandIn(approved)) return sameRef(refOf(standIn(path, entry)), approved);
    if (!isOrdinary(entry) || entry.size !== gate.ledger.blobs.sizeOf(approved)) return false;
    const hash = entry.size <= HASHED_IN_ONE_GO ? hashOf(readFileSync(path)) : await hashOfLarge(path, entry);
    return sameRef({ hash, mode: entry.mode }, approved);
  } catch (error) {
    if (isAbsent(error)) return false;
    throw error;
  }
}

const knownHashes = new Map<string, { stamp: string; hash: string }>();

async function hashOfLarge(path: string, entry: Stats): Promise<string> {
  const known = knownHashes.get(path);
  if (known?.stamp === stampOf(entry)) return known.hash;
  const isSettled = Date.now() - entry.ctimeMs > CLOCK_TICK_MS;
  const digest = createHash("sha256");
  for await (const chunk of (await open(path)).createReadStream({ highWaterMark: HASHED_IN_ONE_GO })) {
    digest.update(chunk);
  }
  const hash = digest.digest("hex");
  if (knownHashes.size >= MOST_HASHES_KEPT) knownHashes.clear();
  if (isSettled) knownHashes.set(path, { stamp: stampOf(entry), hash });
  return hash;
}
