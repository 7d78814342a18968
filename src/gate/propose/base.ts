import { Refusal } from "../../base/refusal.js";
import { Draft, isExact } from "../../changes/draft.js";
import type { ResolveOptions } from "../../changes/operations.js";
import type { Operation } from "../../changes/request.js";
import { type Resolved, resolve } from "../../changes/resolve.js";
import { SKILL_FILE, type SkillFiles, sameFile } from "../../skills/files.js";
import { kindOf, labelOf } from "../../skills/kinds.js";
import { byClass } from "../../skills/own-files.js";
import type { SkillFolder } from "../../skills/read.js";
import type { SkillStore } from "../../skills/store.js";
import type { Gate, Store } from "../gate.js";
import { movesSince, placeAfter } from "../write/moves.js";
import { carriedOntoLive, type Merge } from "./upstream.js";

/** The skills that a request names, by folder, as its sender had them. "unknown" is a version that is not held here. */
export type Base = ReadonlyMap<string, SkillFiles> | "unknown";

/** The store as the sender had it. */
class BaseDraft extends Draft {
  readonly #skills: ReadonlyMap<string, SkillFiles>;

  constructor(store: SkillStore, skills: ReadonlyMap<string, SkillFiles>) {
    super(store);
    this.#skills = skills;
  }

  /** No other machine has a skill's own files, so they count as they are here. */
  override live(folder: string): SkillFolder {
    const live = super.live(folder);
    const { own } = byClass(this.store.isOwn, live.files);
    return { ...live, files: new Map([...(this.#skills.get(folder) ?? []), ...own]) };
  }

  override candidates(name: string): string[] | Refusal {
    const path = this.store.checkName(name);
    if (path instanceof Refusal) return path;
    return [...new Set([...this.#skills.keys(), ...this.folders()])]
      .filter((folder) => folder === path || (!isExact(name) && folder.endsWith(`/${path}`)))
      .filter((folder) => this.files(folder).has(SKILL_FILE));
  }
}

/** Resolves a request against its base and carries it onto the live files or, failing that, against those. */
export function resolveAlone(
  gate: Gate,
  store: Store,
  operations: readonly Operation[],
  options: ResolveOptions & { base?: Base | undefined },
): (Resolved & { merge?: Merge }) | Refusal {
  const { base } = options;
  const onBase =
    base && base !== "unknown" && !store.files && resolve(new BaseDraft(store.skills, base), operations, options);
  if (!onBase || onBase instanceof Refusal) return resolve(new Draft(store.skills), operations, options);
  const { index } = store.skills;
  // The sender may not have heard of a move yet.
  const followed = <Placed extends { folder: string }>(each: Placed): Placed => {
    const isUpdate = onBase.edit.some(({ folder, kind }) => folder === each.folder && kind === "update");
    const place = isUpdate && !index.holds(each.folder) && placeAfter(movesSince(gate, store.id, 0), each.folder);
    return place && index.holds(place) ? { ...each, folder: place } : each;
  };
  return { ...onBase, steps: onBase.steps.map(followed), ...carriedOntoLive(gate, store, onBase.edit.map(followed)) };
}

/** What could not be merged from its base may write over work that its sender never saw. A patch must find its text. */
export function doubtAboutBase(
  base: Base | undefined,
  { edit, steps, merge }: Resolved & { merge?: Merge | undefined },
) {
  if (base === "unknown")
    return "Its sender had a version that this gateway does not know, so it may take out or repeat later work.";
  if (!base || merge || steps.every(({ effect }) => effect === "patch")) return undefined;
  for (const skill of edit.filter((item) => !kindOf(item).isFile)) {
    const had = base.get(skill.folder);
    const unseen = skill.files.find(({ path, before }) => before && !sameFile(before, had?.get(path)));
    if (unseen)
      return `Its sender had another version of ${labelOf(skill, unseen.path)}, so it may take out later work.`;
  }
  return undefined;
}
