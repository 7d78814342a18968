import { isDeepStrictEqual } from "node:util";
import { Refusal } from "../base/refusal.js";
import type { CheckResult } from "../changes/review.js";
import type { Source } from "../changes/source.js";
import { checkLiveSkill } from "../checks/live.js";
import { skillStoresOf } from "../config/store-lookup.js";
import { type Gate, type Pause, requireMounted, type Store, scanSkill } from "../gate/index.js";
import { type Finding, verdictOf } from "../guard/finding.js";
import { editBetween, nameOf } from "../skills/edit.js";
import { SKILL_FILE, type SkillFile, type SkillFiles } from "../skills/files.js";
import { readFrontmatter } from "../skills/frontmatter.js";
import { skillAt } from "../skills/kinds.js";
import { withinLimit } from "../skills/outside-folder.js";
import { byClass, touchesOwn } from "../skills/own-files.js";
import { matchesLock } from "./locks.js";
import { type Tracked, trackedSkills } from "./outdated.js";

/** A row of `audit`, as programs see it. */
export interface AuditedSkill {
  skill_name: string;
  store: string;
  verdict: ReturnType<typeof verdictOf>;
  findings: Finding[];
  checks: CheckResult[];
  unscanned?: string;
  source?: { url: string; path: string; commit: string | null };
  /** Absent where the version that was installed is not known. */
  modified?: boolean;
}

/** Scans the live skills with today's rules. It fetches nothing. */
export async function audit(gate: Gate, stores: readonly Store[], pause?: Pause): Promise<AuditedSkill[]> {
  const rows: AuditedSkill[] = [];
  for (const store of skillStoresOf({ stores })) {
    // People delete repositories all the time, and one that is gone has no skills.
    if (!store.project) requireMounted(gate, store);
    const tracked = new Map((await trackedSkills(gate, [store], pause)).map((skill) => [skill.folder, skill]));
    for (const folder of store.skills.index.all()) {
      await pause?.();
      const { files, untouchable } = store.skills.read(folder);
      const { files: scannable, leftOut } = withinLimit({ files: byClass(store.skills.isOwn, files).parts });
      const scan = await scanSkill(gate.config, skillAt(folder), new Map(), scannable, true);
      const unscanned =
        scan.unscanned ??
        leftOut?.error ??
        (untouchable[0] && `${untouchable[0]} is a link, a virtual environment, too large or unreadable`);
      const verdict = verdictOf(scan.findings);
      const skill = tracked.get(folder);
      const modified = skill && isModified(gate, skill, files);
      rows.push({
        skill_name: nameOf(folder),
        store: store.name,
        verdict: unscanned && verdict === "clear" ? "caution" : verdict,
        findings: scan.findings,
        checks: await checkLiveSkill(store.skills, folder),
        ...(unscanned && { unscanned }),
        ...(skill && { source: publicPartOf(skill.source) }),
        ...(modified !== undefined && { modified }),
      });
    }
  }
  return rows;
}

function publicPartOf({ url, path, commit }: Source) {
  return { url, path, commit: commit ?? null };
}

function isModified(gate: Gate, { store, folder, source, toAdopt }: Tracked, live: SkillFiles): boolean | undefined {
  const byGh = source.installer === "gh skill";
  if (toAdopt) return byGh || !toAdopt.hash ? undefined : !matchesLock(toAdopt, live);
  if (!source.files) return undefined;
  const [edit] = editBetween(skillAt(folder), new Map(gate.sources.withContent(source).files), live);
  return (edit?.files ?? [])
    .filter((file) => !touchesOwn(store.skills.isOwn, file))
    .some(
      ({ path, before, after }) =>
        !(byGh && path === SKILL_FILE && isDeepStrictEqual(meaningOf(before), meaningOf(after))),
    );
}

/** `gh skill` sorts the frontmatter and adds to its metadata, which is nobody's edit. */
function meaningOf(file: SkillFile | undefined) {
  const parsed = readFrontmatter(file?.bytes.toString() ?? "");
  if (parsed instanceof Refusal) return file?.bytes;
  const metadata = Object.entries(Object(parsed.fields.metadata)).filter(([key]) => !key.startsWith("github-"));
  return { ...parsed.fields, metadata: Object.fromEntries(metadata), body: parsed.body.trim() };
}
