import { posix } from "node:path";
import type { Refusal } from "../base/refusal.js";
import type { Source } from "../changes/source.js";
import { type Gate, isMounted, type Pause, type Sighting, type Store } from "../gate/index.js";
import { GitError } from "../git/spawn.js";
import { nameOf } from "../skills/edit.js";
import { SKILL_FILE } from "../skills/files.js";
import { isLocal, repositoryKey } from "./address.js";
import { adopt } from "./adopt.js";
import type { Asker } from "./asker.js";
import { cacheOf, fetchedRef, fetchSource, unreachable } from "./fetch.js";
import { isRepository } from "./folder.js";
import { supersedes } from "./installer.js";
import { type LockEntry, readLocks } from "./locks.js";
import { Repository } from "./repository.js";

const FETCHED_AT_ONCE = 4;

/** A live skill that came from a source. */
export interface Tracked {
  store: Store;
  folder: string;
  /** As recorded, or as a lock has it that is still to be adopted. */
  source: Source;
  toAdopt?: LockEntry | undefined;
  isPinnedByInstaller: boolean;
}

/** A skill, and what upstream has of it now. */
export interface CheckedSource extends Tracked {
  repository: Repository;
  head: string;
  /** Absent when upstream has what is installed. */
  news?: Sighting | undefined;
  isRewritten: boolean;
}

export interface SourceSurvey {
  checked: CheckedSource[];
  /** The skills of each source that could not be read. */
  failed: { refusal: Refusal; skills: Tracked[] }[];
}

export async function trackedSkills(gate: Gate, stores: readonly Store[], pause?: Pause): Promise<Tracked[]> {
  const tracked: Tracked[] = [];
  for (const store of stores.filter((each) => !each.files && isMounted(gate, each))) {
    const lockOf = readLocks(store);
    for (const folder of store.skills.index.all()) {
      await pause?.();
      const [recorded, lock] = [gate.sources.of(store, folder), lockOf(folder)];
      const toAdopt = lock && supersedes(lock, recorded) ? lock : undefined;
      const { url = "", ref, path = "", installer } = toAdopt ?? {};
      const source = toAdopt ? { url, ref, path, installer } : recorded;
      // A link is another name for a skill that is looked after where it really is.
      if (source && store.skills.realPathOf(folder) === folder)
        tracked.push({ store, folder, source, toAdopt, isPinnedByInstaller: lock?.isPinned ?? false });
    }
  }
  return tracked;
}

/** Looks upstream, with one fetch for each repository. It writes what it has seen to the ledger, and nothing to a store. */
export async function survey(gate: Gate, skills: readonly Tracked[], asker: Asker): Promise<SourceSurvey> {
  const result: SourceSurvey = { checked: [], failed: [] };
  const groups = groupBy(skills, ({ source }) => repositoryKey(source.url));
  const work = async () => {
    for (let group = groups.shift(); group; group = groups.shift()) await check(gate, group, asker, result);
  };
  await Promise.all(Array.from({ length: FETCHED_AT_ONCE }, work));
  await recordSightings(gate, result.checked);
  const key = ({ store, folder }: Tracked) => `${store.name}/${folder}`;
  result.checked.sort((a, b) => (key(a) < key(b) ? -1 : 1));
  return result;
}

function groupBy(skills: readonly Tracked[], keyOf: (skill: Tracked) => string | undefined): Tracked[][] {
  const groups = new Map<string | undefined, Tracked[]>();
  for (const skill of skills) groups.set(keyOf(skill), [...(groups.get(keyOf(skill)) ?? []), skill]);
  return [...groups.values()];
}

/** Whoever can write a lock file can run git too. Frontmatter comes through the gate, from any agent. */
function isUnrestricted({ isUnrestricted, installer }: Source, { role }: Asker): boolean {
  return isUnrestricted || (role === "operator" && installer !== undefined && installer !== "gh skill");
}

async function check(gate: Gate, skills: Tracked[], asker: Asker, result: SourceSurvey): Promise<void> {
  const url = skills[0]?.source.url ?? "";
  const refs = [...new Set(skills.map(({ source }) => source.ref))];
  const request = { url, refs, isUnrestricted: skills.some(({ source }) => isUnrestricted(source, asker)) };
  const refusal = await fetchSource(gate.config, request);
  if (refusal?.code === "ref_not_found" && refs.length > 1) {
    // One ref that is gone fails the whole fetch.
    for (const group of groupBy(skills, ({ source }) => source.ref)) await check(gate, group, asker, result);
    return;
  }
  try {
    if (refusal) result.failed.push({ refusal, skills });
    else await compare(gate, skills, new Repository(cacheOf(gate.config, url)), result);
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    result.failed.push({ refusal: unreachable(url, error), skills });
  }
}

async function compare(gate: Gate, given: Tracked[], repository: Repository, result: SourceSurvey): Promise<void> {
  const headOf = ({ source }: Tracked) => `${fetchedRef(source.ref)}^{commit}`;
  const skills: Tracked[] = [];
  for (const skill of given) {
    const { store, folder, toAdopt: lock } = skill;
    const refusal = lock && (await adopt(gate, { store, folder, lock }, repository, headOf(skill)));
    if (refusal) result.failed.push({ refusal, skills: [skill] });
    else skills.push({ ...skill, source: (lock && gate.sources.of(store, folder)) || skill.source });
  }

  const names = skills.flatMap((skill) => {
    const [head, { path }] = [headOf(skill), skill.source];
    return [head, `${head}:${path}`, `${head}:${posix.join(path, SKILL_FILE)}`];
  });
  const ids = await repository.resolve(names, { files: true });
  const checked: CheckedSource[] = [];
  for (const [index, skill] of skills.entries()) {
    const [head = "", folder = "", skillFile] = ids.slice(3 * index);
    // A skill that moves often leaves its folder behind, and one at the top always does.
    const tree = skillFile ? await repository.versionOf(head, skill.source.path, folder) : "";
    const earlier = gate.sources.sightings.get(sightingKey(skill));
    const sighting = earlier?.tree === tree ? earlier : { tree, firstSeen: Date.now() };
    const news = tree === skill.source.tree ? undefined : sighting;
    const isRewritten = Boolean(news) && (await wasRewritten(repository, skill.source, head));
    checked.push({ ...skill, repository, head, news, isRewritten });
  }
  result.checked.push(...checked);
}

/** A plain folder has no history. */
export async function wasRewritten(repository: Repository, { url, commit }: Source, head: string): Promise<boolean> {
  return commit !== undefined && (!isLocal(url) || isRepository(url)) && !(await repository.descends(head, commit));
}

export function sightingKey({ store, folder }: Pick<Tracked, "store" | "folder">): string {
  return `${store.id}/${folder}`;
}

/** That of the installed version is kept, so that the version is not offered again if its update is undone. */
async function recordSightings(gate: Gate, checked: readonly CheckedSource[]): Promise<void> {
  const { sightings } = gate.sources;
  const treeOf = ({ news, source }: CheckedSource) => news?.tree ?? source.tree;
  const isNew = (skill: CheckedSource) => {
    const earlier = sightings.get(sightingKey(skill));
    return (earlier || skill.news) && earlier?.tree !== treeOf(skill);
  };
  if (!checked.some(isNew)) return;
  await gate.transaction(() => {
    for (const skill of checked.filter(isNew)) {
      if (skill.news) sightings.set(sightingKey(skill), skill.news);
      else sightings.delete(sightingKey(skill));
    }
  });
}

export const VANISHED =
  "Upstream no longer has it. Nothing was deleted here. If it has only moved to another folder, install it again, which keeps your edits.";
export const REWRITTEN = "Upstream's history was rewritten: the installed commit is no longer in it.";

/** A row of `outdated`, as programs see it. */
export interface OutdatedSkill {
  skill_name: string;
  store: string;
  /** Null where the installed commit could not be found again. */
  commit: string | null;
  /** Null where the skill has vanished. */
  latest: string | null;
  first_seen: string;
  note?: string;
}

export function outdatedSkills({ checked }: SourceSurvey): OutdatedSkill[] {
  return checked.flatMap(({ store, folder, source, head, news, isRewritten }) => {
    if (!news) return [];
    const note = news.tree ? isRewritten && REWRITTEN : VANISHED;
    return {
      skill_name: nameOf(folder),
      store: store.name,
      commit: source.commit ?? null,
      latest: news.tree ? head : null,
      first_seen: new Date(news.firstSeen).toISOString(),
      ...(note && { note }),
    };
  });
}
