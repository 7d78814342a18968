import { basename, dirname, join } from "node:path";
import { wholeSkillsRequest } from "../../changes/request.js";
import { originsOf } from "../../changes/summary.js";
import { isOrdinaryMode } from "../../git/formats.js";
import { workTreeAt } from "../../git/head.js";
import { fileAt, treeAt } from "../../git/objects.js";
import type { Pull } from "../../git/pull.js";
import { lastCommitTo, planPull, prepareCheckout } from "../../git/pull.js";
import { workTreeOf } from "../../git/run.js";
import { MOST_CARDS_AT_ONCE } from "../../ledger/announcements.js";
import { mapEdit, nameOf, reversedFiles, withEdit } from "../../skills/edit.js";
import type { SkillFiles } from "../../skills/files.js";
import { SKILL_FILE } from "../../skills/files.js";
import type { SkillVersions } from "../../skills/moves.js";
import { groupedByMove } from "../../skills/moves.js";
import { byClass } from "../../skills/own-files.js";
import { parentsOf } from "../../skills/paths.js";
import { listFolder } from "../../skills/read.js";
import { skillsInTree } from "../../skills/tree.js";
import { MAY_PASS_LATER } from "../answers.js";
import type { Gate, Store } from "../gate.js";
import { propose } from "./propose.js";

const ORIGIN = "git";

/**
 * Follows the upstream of the store's branch. Git writes no file of a skill: each comes as a change, to whichever store
 * of that repository holds it. The changes are made before the branch moves, so that a crash loses none.
 */
export async function pullStore(gate: Gate, store: Store): Promise<void> {
  const pull = await planPull(store.dir);
  if (!pull) return;
  const pulled = new Map<Store, SkillVersions[]>();
  const gated = new Set<string>();
  const isGated = (path: string) => [path, ...parentsOf(path)].some((within) => gated.has(within));
  const stray: [Store, string][] = [];
  for (const each of gate.stores.filter(({ files, dir }) => !files && workTreeAt(dir) === workTreeAt(store.dir))) {
    const prefix = (await workTreeOf(each.dir))?.prefix ?? "";
    const skills = await skillsChangedBy(pull, each, prefix);
    for (const { folder } of skills) gated.add(prefix + folder);
    pulled.set(each, skills);
    for (const path of strayIn(pull, each, prefix)) {
      if (!isGated(path)) stray.push([each, path]);
      gated.add(path);
    }
  }
  const checkOut = await prepareCheckout(pull, isGated);
  for (const [each, skills] of pulled)
    for (const group of groupedByMove(skills))
      await proposePulled(gate, each, pull, group, skills.length > MOST_CARDS_AT_ONCE);
  await checkOut();
  for (const [each, path] of stray)
    await gate.alert(
      `${path} was changed upstream, but stays as it is here. A skill is pulled only as ordinary files with a SKILL.md, in a folder with a plain name.`,
      each,
    );
}

/** What an agent might load though no change could carry it: links, and folders with a skill's file in any spelling. */
function strayIn({ differences }: Pull, { skills }: Store, prefix: string): string[] {
  return differences.flatMap(({ path, after }) => {
    if (!after || !path.startsWith(prefix) || skills.whyUnwatched(dirname(path.slice(prefix.length)))) return [];
    if (!isOrdinaryMode(after)) return path;
    const isMain = (name: string) => name.toLowerCase() === SKILL_FILE.toLowerCase();
    const hasMain = (folder: string) =>
      listFolder(join(skills.root, folder)).some(({ name }) => isMain(name)) ||
      differences.some(
        (other) => other.after && dirname(other.path) === prefix + folder && isMain(basename(other.path)),
      );
    const folder = parentsOf(path.slice(prefix.length)).findLast(hasMain);
    return folder ? prefix + folder : [];
  });
}

async function skillsChangedBy({ top, from, to, differences }: Pull, store: Store, prefix: string) {
  const touched = new Set(differences.flatMap(({ path }) => parentsOf(path)));
  const [before, after] = [skillsInTree(await treeAt(top, from, prefix)), skillsInTree(await treeAt(top, to, prefix))];
  const skills: SkillVersions[] = [];
  for (const folder of new Set([...before.keys(), ...after.keys()])) {
    if (!touched.has(prefix + folder)) continue;
    const read = async (entries: [string, string][] = []) => {
      const files: SkillFiles = new Map();
      for (const [path, entry] of entries) files.set(path, await fileAt(top, `${prefix}${folder}/${path}`, entry));
      return byClass(store.skills.isOwn, files).parts;
    };
    skills.push({ folder, before: await read(before.get(folder)), after: await read(after.get(folder)) });
  }
  return skills;
}

async function proposePulled(gate: Gate, store: Store, pull: Pull, skills: SkillVersions[], inDigest: boolean) {
  const { folder = "" } = skills.at(-1) ?? {};
  // One that still waits gives way, and the new one starts from where that one started.
  const waiting = gate.changes
    .ofSkill(store.name, nameOf(folder), { open: true, limit: -1, origin: ORIGIN })
    .find((change) => originsOf(change).length === 1 && change.edit.every((skill) => skill.folder === folder));
  const [earlier] = mapEdit(waiting?.proposed ?? waiting?.edit ?? [], gate.ledger.blobs.get);
  const baseOf = (skill: SkillVersions) =>
    skill.folder === earlier?.folder ? withEdit(skill.before, reversedFiles(earlier.files)) : skill.before;

  const summary = await lastCommitTo(store.dir, pull, folder);
  const answer = await propose(
    gate,
    { ...wholeSkillsRequest(skills), summary, revises: waiting?.id },
    {
      origin: ORIGIN,
      store: store.name,
      receipt: `pull:${store.id}:${pull.upstream}:${folder}`,
      base: new Map(skills.map((skill) => [skill.folder, baseOf(skill)])),
      wasReviewed: store.git.pull,
      inDigest,
    },
  );
  if (answer.status !== "refused" || answer.code === "dangerous" || answer.code === "skill_not_found") return;
  if (MAY_PASS_LATER.includes(answer.code)) throw new Error(answer.error);
  const problem = `The skill ${folder} was changed upstream, but stays as it is here. ${answer.error}`;
  await gate.alert(problem, store);
}
