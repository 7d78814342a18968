import { isAbsolute, join } from "node:path";
import { expandHome } from "../../base/home.js";
import { quoted, Refusal } from "../../base/refusal.js";
import { Draft } from "../../changes/draft.js";
import type { Operation, Request } from "../../changes/request.js";
import { isAmong } from "../../config/store-lookup.js";
import { SKILL_FILE } from "../../skills/files.js";
import { checkFilePath, checkFolderPath, parentsOf } from "../../skills/paths.js";
import { listFolder } from "../../skills/read.js";
import type { Gate, Store } from "../gate.js";

/**
 * The request as it would be put to the store that really holds its skills, where links lead there from `store`,
 * or where it names a single file by its path.
 * Undefined when none does. `reach` lists the other stores that the sender may change; absent means all.
 */
export function followLinks(
  gate: Gate,
  store: Store,
  request: Request,
  reach: readonly string[] | undefined,
): { store: Store; request: Request } | Refusal | undefined {
  const targets = request.operations.map((operation) => targetOf(gate, store, operation) ?? { store, operation });
  const elsewhere = targets.findIndex((target) => target.store !== store);
  const holder = targets[elsewhere]?.store;
  if (!holder) return undefined;
  const name = quoted(request.operations[elsewhere]?.name ?? "");
  if (!isAmong(reach, holder.name)) {
    const error = `${name} leads into a store that your token does not cover. Ask the operator to add that store to your "stores" under http.agents.`;
    return new Refusal("link_leaves_store", error);
  }
  if (targets.some((target) => target.store !== holder)) {
    const error = `${name} leads into another store than the rest of this request. Send one request for each.`;
    return new Refusal("link_leaves_store", error);
  }
  return { store: holder, request: { ...request, operations: targets.map(({ operation }) => operation) } };
}

/**
 * The names of a store and of those that its skills and categories link into. Its agents' changes may be in any of
 * them.
 */
export function storesBehind(gate: Gate, store: Store): string[] {
  const links = store.skills.index.categories().flatMap((category) =>
    listFolder(join(store.dir, category))
      .filter((entry) => entry.isSymbolicLink())
      .map(({ name }) => join(store.dir, category, name)),
  );
  return [...new Set([store.name, ...links.flatMap((target) => gate.storeHolding(target)?.store.name ?? [])])];
}

function targetOf(gate: Gate, store: Store, given: Operation): { store: Store; operation: Operation } | undefined {
  const path = expandHome(given.name);
  const named = isAbsolute(path) ? gate.storeAt(path) : undefined;
  if (named?.store.files && named.path) return { store: named.store, operation: { ...given, name: named.path } };
  return store.files ? undefined : linkTargetOf(gate, store, given);
}

function linkTargetOf(gate: Gate, store: Store, given: Operation): { store: Store; operation: Operation } | undefined {
  const holderOf = (path: string | undefined) =>
    path === undefined ? undefined : gate.storeHolding(join(store.dir, path));
  // Moving a link would mean the link, and not the skill that it leads to.
  if (given.action === "move") return undefined;
  const folder = folderOf(store, given);
  const skill = holderOf(folder);
  if (skill?.path && skill.store !== store && !skill.store.files) {
    const operation = { ...given, name: nameIn(skill.store, skill.path) };
    if ("category" in operation) operation.category = undefined;
    if (operation.action === "delete" && operation.absorbedInto) {
      const absorber = holderOf(folderOf(store, { ...operation, name: operation.absorbedInto }));
      if (absorber?.store === skill.store) operation.absorbedInto = `./${absorber.path}`;
    }
    return { store: skill.store, operation };
  }

  // Tools that manage dotfiles link single files.
  if (folder === undefined || (given.action !== "edit" && given.action !== "patch" && given.action !== "write_file"))
    return undefined;
  const path = checkFilePath((given.action === "edit" ? undefined : given.path) ?? SKILL_FILE);
  const file = path instanceof Refusal ? undefined : holderOf(`${folder}/${path}`);
  const owner =
    file && !file.store.files && parentsOf(file.path).findLast((parent) => file.store.skills.index.holds(parent));
  if (!file || !owner) return undefined;
  const place = { name: `./${owner}`, path: file.path.slice(owner.length + 1) };
  const operation: Operation =
    given.action === "patch" ? { ...given, ...place } : { ...given, ...place, action: "write_file" };
  return { store: file.store, operation };
}

/** Where the skill lies in the store, or would, before any link is followed. */
function folderOf(store: Store, operation: Operation): string | undefined {
  const category = "category" in operation ? operation.category : undefined;
  const found = category || operation.action === "create" ? undefined : new Draft(store.skills).locate(operation.name);
  const folder =
    typeof found === "string" ? found : checkFolderPath([category, operation.name].filter(Boolean).join("/"), "name");
  return folder instanceof Refusal ? undefined : folder;
}

/** A plain name where that is enough, since the rest of a request is read more leniently beside one. */
function nameIn(store: Store, folder: string): string {
  const [only, ...others] = store.skills.candidates(folder, { nested: false });
  return only === folder && others.length === 0 ? folder : `./${folder}`;
}
