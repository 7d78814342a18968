import { isAbsolute, join } from "node:path";
import { expandHome, withTilde } from "../../base/home.js";
import { quoted, Refusal } from "../../base/refusal.js";
import { type Change, fileOfChange } from "../../changes/change.js";
import { Draft } from "../../changes/draft.js";
import { isAmong } from "../../config/store-lookup.js";
import { nameOf } from "../../skills/edit.js";
import { indexKeyOf } from "../../skills/kinds.js";
import type { Gate, Store } from "../gate.js";
import { formerNamesOf } from "../write/moves.js";

export interface Located {
  store: Store;
  folder: string;
}

/** `given` is a skill's name or path, with `store:` before it where stores share a name. */
export function whereToLook(gate: Gate, given: string, inReach: readonly string[] | undefined) {
  const file = singleFileAt(gate, given, inReach);
  if (file) return { name: file.folder, stores: [file.store], inReach };
  const prefixed = gate.stores.find((store) => given.startsWith(`${store.name}:`));
  return {
    name: prefixed ? given.slice(prefixed.name.length + 1) : given,
    stores: (prefixed ? [prefixed] : gate.stores).filter((store) => isAmong(inReach, store.name)),
    inReach,
  };
}

/** The changes and events that a person means by a skill's name or a file's path. */
export function scopeOfSkill(gate: Gate, given: string | undefined, inReach?: readonly string[] | undefined) {
  const file = given ? singleFileAt(gate, given, inReach) : undefined;
  if (file) return { stores: [file.store.name], skill: indexKeyOf(file.store.skills.itemAt(file.folder)) };
  if (!given) return { stores: inReach, skill: given };
  const { name, stores } = whereToLook(gate, given, inReach);
  return {
    stores: name === given ? inReach : stores.map((store) => store.name),
    skill: nameOf(name),
    formerNames: formerNamesOf(gate, nameOf(name)),
  };
}

export function shownNameOf(gate: Gate, change: Change): string {
  const [store, file] = [gate.storeOf(change), fileOfChange(change)];
  return file && !(store instanceof Refusal) ? store.skills.shownName(file) : change.skillName;
}

/** The file need not exist. */
function singleFileAt(gate: Gate, given: string, inReach: readonly string[] | undefined): Located | undefined {
  const path = expandHome(given);
  const { store, path: folder } = (isAbsolute(path) && gate.storeAt(path)) || {};
  return store?.files && folder && isAmong(inReach, store.name) ? { store, folder } : undefined;
}

/** `formerFolders` gives the skills that count although they are no longer in a store. */
export function locate(
  gate: Gate,
  { name, stores, inReach }: ReturnType<typeof whereToLook>,
  formerFolders: (store: Store) => string[],
): Located | Refusal {
  const results = stores.map((store) => {
    const found = new Draft(store.skills).find(name);
    const target = found instanceof Refusal && found.code === "link_leaves_store" && linkTarget(gate, store, name);
    if (target && isAmong(inReach, target.store.name)) return target;
    if (target) {
      const error = `${quoted(name)} is a link into a store that is out of reach from here. Use the command line, or ask where that store is reviewed.`;
      return { store, folder: new Refusal("link_leaves_store", error) };
    }
    const former = () =>
      formerFolders(store).find((folder) => [folder, `./${folder}`, nameOf(folder), withTilde(folder)].includes(name));
    return { store, folder: found instanceof Refusal ? (former() ?? found) : found };
  });
  const located = results.filter((result): result is Located => typeof result.folder === "string");
  const found = [...new Map(located.map((each) => [`${each.store.id}/${each.folder}`, each])).values()];
  if (found.length > 1) return inSeveralStores(name, found);
  const refusals = results.map(({ folder }) => folder).filter((folder) => folder instanceof Refusal);
  return (
    found[0] ??
    // A single file's path is no valid name in a store of skills, which says nothing about that file.
    (stores.length > 1 && stores.some(({ files }) => files) && /^[/~]/.test(name)
      ? new Refusal("skill_not_found", `${quoted(name, 300)} is not among the files that are reviewed here.`)
      : undefined) ??
    refusals.find(({ code }) => code !== "skill_not_found") ??
    refusals[0] ??
    new Refusal("unknown_store", "That store is not reviewed here.")
  );
}

/** The skill of another store that this name is a link to. */
function linkTarget(gate: Gate, store: Store, name: string): Located | undefined {
  const folder = new Draft(store.skills).locate(name);
  const target = typeof folder === "string" ? gate.storeHolding(join(store.dir, folder)) : undefined;
  return target?.path && !target.store.files ? { store: target.store, folder: target.path } : undefined;
}

export function inSeveralStores(name: string, found: readonly Located[]): Refusal {
  const choices = found.map(({ store, folder }) =>
    store.files ? store.skills.shownName(folder) : `${store.name}:${name}`,
  );
  const unit = unitOf(found.map(({ store }) => store));
  return new Refusal(
    "ambiguous_name",
    `Several stores have a ${unit} ${quoted(name)}. Name one of: ${choices.join(", ")}.`,
  );
}

/** What these stores hold one of for each name. */
export function unitOf(stores: readonly Store[]): string {
  const [unit = "skill", another] = new Set(stores.map(({ skills }) => skills.unit));
  return another ? "skill" : unit;
}
