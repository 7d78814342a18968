import { join } from "node:path";
import { liesInHousekeeping } from "../../skills/housekeeping.js";
import { realPathOr, resolveLinks } from "../../skills/links.js";
import { pathWithin } from "../../skills/paths.js";
import type { Gate, Store } from "../gate.js";

const realRoots = new WeakMap<Store, string>();

/** A link to a skill that is watched where it really lies. One edit would otherwise be reported once for each link. */
export function isWatchedElsewhere(gate: Gate, store: Store, folder: string): boolean {
  if (store.files) {
    const named = join(store.skills.root, folder);
    const holder = gate.storeAt(named);
    return holder?.store.reportsDrift === true && (holder.store.id !== store.id || holder.path !== folder);
  }
  const real = resolveLinks(join(store.dir, folder));
  if (real === join(resolveLinks(store.dir), folder)) return false;
  return gate.stores.some((owner) => {
    const path = owner.reportsDrift && pathWithin(realRootOf(owner), real);
    return path && owner.skills.realPathOf(path) === path && !liesInHousekeeping(owner.dir, path);
  });
}

function realRootOf(store: Store): string {
  const root = realRoots.get(store) ?? realPathOr(store.dir);
  realRoots.set(store, root);
  return root;
}
