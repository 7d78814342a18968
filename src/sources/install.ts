import { basename, join } from "node:path";
import { quoted, Refusal } from "../base/refusal.js";
import { severalSkills } from "../changes/draft.js";
import { type Gate, MOST_CARDS_AT_ONCE, refused, requireMounted, type Store } from "../gate/index.js";
import { GitError } from "../git/spawn.js";
import { type Address, allowRefusal, parseAddress, repositoryKey, withRef } from "./address.js";
import { type Asker, isPerson, noteUse } from "./asker.js";
import { type Listed, skillsIn } from "./catalogue.js";
import { choose, oneOfEachName } from "./choose.js";
import { cacheOf, fetchedRef, fetchSource, unreachable } from "./fetch.js";
import { installerStampOf } from "./installer.js";
import { readLocks } from "./locks.js";
import { type Answer, offer } from "./offer.js";
import { survey, type Tracked, trackedSkills } from "./outdated.js";
import { Repository } from "./repository.js";
import { offerUpdates } from "./update.js";

const MOST_SLASHES_IN_REF = 3;

export interface InstallRequest {
  source: string;
  /** "*" is all of them. */
  skills?: readonly string[] | undefined;
  ref?: string | undefined;
  store?: string | undefined;
}

/** The refusal `choose_skill` comes with the source's skills. */
export type InstallAnswer = Answer & { skills?: Listed[] };

/** Resolves a source to one commit, and proposes the chosen skills as they are there. */
export async function install(gate: Gate, request: InstallRequest, asker: Asker): Promise<InstallAnswer[]> {
  const store = gate.store(request.store);
  if (store instanceof Refusal) return [refused(store)];
  if (store.files) {
    return [
      refused(new Refusal("unknown_store", `"${store.name}" holds single files. Install into a store of skills.`)),
    ];
  }
  requireMounted(gate, store);
  const parsed = parseAddress(request.source, asker.role === "operator" ? process.cwd() : undefined);
  const named = parsed instanceof Refusal ? parsed : withRef(parsed, request.ref);
  const address = named instanceof Refusal ? named : await fetchAddress(gate, named, asker);
  if (address instanceof Refusal) return [refused(address)];
  try {
    return await installFrom(gate, store, address, [...(request.skills ?? []), address.skill ?? []].flat(), asker);
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    return [refused(unreachable(address.url, error))];
  }
}

/** Gives the address with the ref that exists. */
async function fetchAddress(gate: Gate, address: Address, asker: Asker): Promise<Address | Refusal> {
  const { url, credentials } = address;
  const segments = address.path?.split("/").filter(Boolean) ?? [];
  const longest = address.mayContinueRef ? Math.min(segments.length, MOST_SLASHES_IN_REF) : 0;
  let first: Refusal | undefined;
  for (let taken = 0; taken <= longest; taken++) {
    const ref = address.ref && [address.ref, ...segments.slice(0, taken)].join("/");
    const tried = withRef({ ...address, path: segments.slice(taken).join("/") }, ref);
    if (tried instanceof Refusal) break;
    const request = { url, refs: [ref], credentials, isUnrestricted: asker.role === "operator" };
    const refusal = await fetchSource(gate.config, request);
    if (refusal?.code !== "ref_not_found") return refusal ?? tried;
    first ??= refusal;
  }
  return first ?? address;
}

async function installFrom(gate: Gate, store: Store, address: Address, names: string[], asker: Asker) {
  const { url, ref, path: under = "" } = address;
  const repository = new Repository(cacheOf(gate.config, url));
  const [commit] = await repository.resolve([`${fetchedRef(ref)}^{commit}`]);
  if (!commit)
    return [refused(new Refusal("ref_not_found", `${quoted(ref ?? "HEAD")} is no commit. Name another ref.`))];
  const skillsUnder = (folder: string) => skillsIn(repository, commit, folder, basename(url, ".git"));
  const there = await skillsUnder(under);
  // In owner/repo/NAME, what is no folder of skills is a skill's name.
  const isName = there.length === 0 && names.length === 0 && /^[^/*]+$/.test(under);
  const skills = isName ? await skillsUnder("") : there;
  const chosen = isName ? choose(skills, [under], { url }) : choose(skills, names, address);
  if (chosen instanceof Refusal)
    return [{ ...refused(chosen), skills: oneOfEachName(skills).map(({ version: _version, ...listed }) => listed) }];

  await noteUse(gate, asker);
  const tracked = await trackedSkills(gate, [store]);
  const lockOf = readLocks(store);
  const isUnrestricted = allowRefusal(gate.config.sources.allow, url) !== undefined;
  const answers: InstallAnswer[] = [];
  for (const choice of chosen) {
    if ("refusal" in choice) {
      answers.push({ ...refused(choice.refusal), skill_name: choice.name });
      continue;
    }
    const { name, path, version: tree } = choice.skill;
    const installed = tracked.find((skill) => isFrom(skill, url) && skill.source.path === path);
    const folder = folderFor(gate, store, name, installed);
    if (folder instanceof Refusal) {
      answers.push({ ...refused(folder), skill_name: name });
      continue;
    }
    const known = tracked.find((skill) => skill.folder === folder && isFrom(skill, url));
    // Installing it again must lose no local edit, and get no agent round the cool-down.
    const found = known && (known.toAdopt || !isPerson(asker)) ? await survey(gate, [known], asker) : undefined;
    if (found?.checked.some(({ source }) => !isPerson(asker) && source.ref === ref && source.path === path)) {
      answers.push(...(await offerUpdates(gate, found, { skills: [name] }, asker)));
      continue;
    }
    const version = { url, path, ref, commit, tree, isUnrestricted, lock: installerStampOf(lockOf(folder)) };
    const inDigest = chosen.length > MOST_CARDS_AT_ONCE;
    answers.push(await offer(gate, { store, folder, repository, version, asker, inDigest, caution: choice.caution }));
  }
  return answers;
}

/** What is `installed` from the same place may go by another name: its author's earlier one, or its installer's. */
function folderFor(gate: Gate, store: Store, name: string, installed: Tracked | undefined): string | Refusal {
  if (installed) return installed.folder;
  const [folder = name, ...others] = store.skills.candidates(name, { nested: false });
  if (others.length > 0) return severalSkills(name, [folder, ...others]);
  const holder = gate.storeHolding(join(store.dir, folder))?.store;
  if (!holder || holder.name === store.name) return folder;
  const error = `${quoted(folder)} is a link into the store ${quoted(holder.name)}. Install it there, with --store ${holder.name}.`;
  return new Refusal("link_leaves_store", error);
}

function isFrom({ source }: Tracked, url: string): boolean {
  return repositoryKey(source.url) === repositoryKey(url);
}
