import type { Stats } from "node:fs";
import { Fault } from "../../base/fault.js";
import type { FileRef } from "../../skills/edit.js";
import { hashOf } from "../../skills/files.js";
import { mainFileOf } from "../../skills/kinds.js";
import { LOOSE_FILES, type Unlisted } from "../../skills/listing.js";
import { parentsOf } from "../../skills/paths.js";
import { readableEntryAt, stampOf, unreadFile } from "../../skills/read.js";
import type { Store } from "../gate.js";
import type { Pause } from "../pause.js";

/** "denied" is a file that cannot be read. The other two are about a folder, under the path `folder/*`. */
export type Found = Stats | "denied" | Exclude<Unlisted, "environment">;

/** What a skill holds that could be drift, by names and `stat` alone. Paths start at the skill. */
export interface Survey {
  found: Map<string, Found>;
  /** Approved files of which nothing can be said, because they are the skill's own or lie in a folder that cannot be read. */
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
  const onDisk = (path: string) => store.skills.diskPathOf(`${folder}/${path}`);
  const { files, folders, unlisted } = store.skills.list(folder);
  if (readableEntryAt(onDisk(mainFileOf(store.skills.itemAt(folder)))) === "denied")
    throw new Fault(
      `${onDisk(mainFileOf(store.skills.itemAt(folder)))} cannot be read. Give the user that runs skillgate permission to.`,
    );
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
    const entry = listed.has(path) || (why && why !== "unreadable") ? readableEntryAt(onDisk(path)) : undefined;
    const live = typeof entry === "object" && entry.isFile() ? unreadFile(onDisk(path), entry) : undefined;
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
