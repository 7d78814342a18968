import { putRequest } from "../../changes/request.js";
import { originsOf } from "../../changes/summary.js";
import { workTreeAt } from "../../git/head.js";
import { fileAt, treeAt } from "../../git/objects.js";
import type { Pull } from "../../git/pull.js";
import { lastCommitTo, planPull, prepareCheckout } from "../../git/pull.js";
import { workTreeOf } from "../../git/run.js";
import { MOST_CARDS_AT_ONCE } from "../../ledger/announcements.js";
import { editBetween, mapEdit, nameOf, reversedFiles, withEdit } from "../../skills/edit.js";
import type { SkillFiles } from "../../skills/files.js";
import { skillAt } from "../../skills/kinds.js";
import { movesIn, withMoves } from "../../skills/moves.js";
import { byClass } from "../../skills/own-files.js";
import { parentsOf } from "../../skills/paths.js";
import { skillsInTree } from "../../skills/tree.js";
import { MAY_PASS_LATER } from "../answers.js";
import type { Gate, Store } from "../gate.js";
import { propose } from "./propose.js";

const ORIGIN = "git";

/** A skill as the branch had it, and as it has it after the pull. Either may be empty. */
interface PulledSkill {
  folder: string;
  before: SkillFiles;
  after: SkillFiles;
}

/**
 * Follows the upstream of the store's branch. Git writes no file of a skill: each comes as a change, to whichever store
 * of that repository holds it. The changes are made before the branch moves, so that a crash loses none.
 */
export async function pullStore(gate: Gate, store: Store): Promise<void> {
  const pull = await planPull(store.dir);
  if (!pull) return;
  const pulled = new Map<Store, PulledSkill[]>();
  const gated = new Set<string>();
  for (const each of gate.stores.filter(({ files, dir }) => !files && workTreeAt(dir) === workTreeAt(store.dir))) {
    const prefix = (await workTreeOf(each.dir))?.prefix ?? "";
    const skills = await skillsChangedBy(pull, each, prefix);
    for (const { folder } of skills) gated.add(prefix + folder);
    pulled.set(each, skills);
  }
  const checkOut = await prepareCheckout(pull, (path) => parentsOf(path).some((parent) => gated.has(parent)));
  for (const [each, skills] of pulled)
    for (const group of groupedByMove(skills))
      await proposePulled(gate, each, pull, group, skills.length > MOST_CARDS_AT_ONCE);
  await checkOut();
}

async function skillsChangedBy({ top, from, to, differences }: Pull, store: Store, prefix: string) {
  const touched = new Set(differences.flatMap(({ path }) => parentsOf(path)));
  const [before, after] = [skillsInTree(await treeAt(top, from, prefix)), skillsInTree(await treeAt(top, to, prefix))];
  const skills: PulledSkill[] = [];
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

/** The halves of a move share a request, so that the skill's own files follow it. Removals come first, to make room. */
function groupedByMove(skills: PulledSkill[]): PulledSkill[][] {
  const edit = skills.flatMap(({ folder, before, after }) => editBetween(skillAt(folder), before, after));
  const paired = withMoves(edit, [], () => true);
  const targets = new Set(movesIn(paired).map(({ to }) => to));
  return paired
    .filter(({ folder }) => !targets.has(folder))
    .sort((a, b) => Number(b.kind === "delete") - Number(a.kind === "delete"))
    .map(({ folder, movePartner }) => skills.filter((skill) => [folder, movePartner].includes(skill.folder)));
}

async function proposePulled(gate: Gate, store: Store, pull: Pull, skills: PulledSkill[], inDigest: boolean) {
  const { folder = "" } = skills.at(-1) ?? {};
  // One that still waits gives way, and the new one starts from where that one started.
  const waiting = gate.changes
    .ofSkill(store.name, nameOf(folder), { open: true, limit: -1, origin: ORIGIN })
    .find((change) => originsOf(change).length === 1 && change.edit.every((skill) => skill.folder === folder));
  const [earlier] = mapEdit(waiting?.proposed ?? waiting?.edit ?? [], gate.ledger.blobs.get);
  const baseOf = (skill: PulledSkill) =>
    skill.folder === earlier?.folder ? withEdit(skill.before, reversedFiles(earlier.files)) : skill.before;

  const operations = skills.map(({ folder, after }) =>
    after.size > 0 ? putRequest(`./${folder}`, after) : { action: "delete", name: `./${folder}` },
  );
  const summary = await lastCommitTo(store.dir, pull, folder);
  const answer = await propose(
    gate,
    { ...(operations.length > 1 ? { operations } : operations[0]), summary, revises: waiting?.id },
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
  await gate.ledger.write(() => gate.ledger.announcements.add("alert", undefined, problem, store.name));
}
