import { quoted, Refusal } from "../base/refusal.js";
import { putRequest } from "../changes/request.js";
import type { Source } from "../changes/source.js";
import { type Gate, type ProposalResult, propose, refused, type Store } from "../gate/index.js";
import { nameOf } from "../skills/edit.js";
import { SKILL_FILE } from "../skills/files.js";
import { repositoryKey } from "./address.js";
import { type Asker, isPerson } from "./asker.js";
import { licenseOf } from "./catalogue.js";
import { REWRITTEN, wasRewritten } from "./outdated.js";
import type { Repository, SourceSkill } from "./repository.js";

const MOST_NAMED = 5;

/** What `install` and `update` give for each skill. */
export type Answer = ProposalResult & { skill_name?: string; store?: string };

export interface Offer {
  store: Store;
  folder: string;
  repository: Repository;
  version: Source & { commit: string; tree: string };
  asker: Asker;
  inDigest: boolean;
  /** About how the skill was chosen. */
  caution?: string | undefined;
}

/** Proposes one version of a skill: as an update where the skill came from that repository, else as an install. */
export async function offer(
  gate: Gate,
  { store, folder, repository, version, asker, inDigest, caution }: Offer,
): Promise<Answer> {
  const { url, path, ref, commit, tree, isUnrestricted, installer, lock } = version;
  const skill_name = nameOf(folder);
  const skill = await repository.skillAt(commit, path);
  if (skill instanceof Refusal) return { ...refused(skill), skill_name };
  const { files } = skill;
  const leftOut = [...skill.deadLinks, ...skill.pointers];
  if (leftOut.includes(SKILL_FILE)) {
    const error = `A skill needs its SKILL.md. ${leftOutCautions(skill, []).join(" ")}`;
    return { ...refused(new Refusal("invalid_skill", error)), skill_name };
  }

  const isLive = store.skills.index.holds(folder);
  const recorded = isLive ? gate.sources.of(store, folder) : undefined;
  const from = recorded && repositoryKey(recorded.url) === repositoryKey(url) ? recorded : undefined;
  const isRewritten = from !== undefined && from.ref === ref && (await wasRewritten(repository, from, commit));
  const hasLog = from?.commit && (await repository.descends(commit, from.commit));
  const remarks = [
    ...(caution && from?.path !== path ? [caution] : []),
    ...leftOutCautions(skill, from?.leftOut ?? []),
  ];
  const cautions = [
    ...(from ? updateCautions(from, version, isRewritten) : isLive ? [replacing(recorded)] : []),
    ...remarks,
  ];
  const source = {
    ...{ url, path, ref, commit, tree, isUnrestricted, installer, lock, cautions, files: [...files] },
    ...(leftOut.length > 0 && { leftOut }),
    ...(hasLog && (await repository.subjects(from.commit ?? "", commit, path))),
    license: await licenseOf(repository, commit, files),
  };

  const summary = `${from ? "update" : "install"} from ${url.replace(/^https:\/\//, "")}`;
  const request = { ...putRequest(`./${folder}`, files), summary };
  const answer = await propose(gate, request, {
    origin: from ? "update" : "install",
    store: store.name,
    // The source and the base of the merge are this store's, so no link may lead the change to another.
    reach: [],
    inDigest,
    upstream: {
      source,
      from,
      by: asker.by,
      byPerson: isPerson(asker),
      agent: asker.role === "agent" ? asker.by.name : undefined,
    },
  });
  return { ...answer, ...(answer.success && { message: [answer.message, ...remarks].join(" ") }), skill_name };
}

/** What the installed version was `known` to lack too is no news. */
function leftOutCautions({ deadLinks, pointers }: SourceSkill, known: string[]): string[] {
  const caution = (why: string, all: string[], remedy = "") => {
    const paths = all.filter((path) => !known.includes(path));
    const named = paths.slice(0, MOST_NAMED).map((path) => quoted(path));
    const more = paths.length > named.length ? ` and ${paths.length - named.length} more` : "";
    return paths.length > 0 ? [`Left out, ${why}: ${named.join(", ")}${more}.${remedy}`] : [];
  };
  return [
    ...caution("as leading to a secret, or to no readable file in the source", deadLinks),
    ...caution("as stored in Git LFS", pointers, " To have that too, install from a copy made with Git LFS."),
  ];
}

function replacing(recorded: Source | undefined): string {
  const origin = recorded ? `from another source, ${quoted(recorded.url, 200)}` : "that did not come from this source";
  return `It replaces a skill ${origin}.`;
}

function updateCautions(from: Source, to: Source, isRewritten: boolean): string[] {
  const refOf = ({ ref }: Source) => (ref ? quoted(ref) : "the default branch");
  return [
    ...(from.formerUrl
      ? [`It came from ${quoted(from.formerUrl, 200)} until another installer's lock named this source.`]
      : []),
    ...(from.path === to.path
      ? []
      : [`It replaces the skill from another folder of this source, ${quoted(from.path)}.`]),
    ...(from.ref === to.ref ? [] : [`It follows ${refOf(to)} in place of ${refOf(from)}.`]),
    ...(isRewritten ? [REWRITTEN] : []),
    ...(from.files
      ? []
      : ["The installed commit was not found upstream, so local edits cannot be told apart, and are written over."]),
  ];
}
