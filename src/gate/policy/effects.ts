import { Refusal } from "../../base/refusal.js";
import type { Effect } from "../../changes/change.js";
import type { Resolved } from "../../changes/resolve.js";
import { type Edit, nameOf } from "../../skills/edit.js";
import { parentsOf } from "../../skills/paths.js";
import type { Store } from "../gate.js";

const MOST_GUESSES = 20;
const LONGEST_LABEL = { skill: 100, file: 1000 };

/** Includes the skills around and inside those named, so that no rule or pin can be passed by way of another name. */
export function effectsOf(store: Store, { steps, edit }: Resolved, origin: string): Effect[] {
  const halves = steps.flatMap(({ to, ...step }) =>
    to === undefined
      ? step
      : [
          { ...step, folder: to, effect: "create" },
          { ...step, effect: "delete" },
        ],
  );
  const isMoved = (folder: string) => edit.some((skill) => skill.folder === folder && skill.movePartner);
  return halves.flatMap(({ folder, action: asked, effect, absorbedInto }) => {
    const action = (effect === "create" || effect === "delete") && isMoved(folder) ? "move" : asked;
    const own =
      action === "move"
        ? { action, amountsTo: effect, origin }
        : { ...(action === "put" ? { action, amountsTo: effect } : { action: effect }), origin, absorbedInto };
    const files = edit.find((skill) => skill.folder === folder)?.files ?? [];
    const inner = files.flatMap(({ path }) => parentsOf(path)).map((parent) => `${folder}/${parent}`);
    const others = [...new Set([...parentsOf(folder), ...inner])].filter((other) => store.skills.index.holds(other));
    return [folder, ...others].map((each) => ({ ...own, ...store.skills.itemAt(each) }));
  });
}

/** For an edit that came by no request. */
export function effectsOfEdit(edit: Edit<unknown>, origin: string): Effect[] {
  return edit.map(({ folder, itemKind, kind, movePartner }) => ({
    folder,
    itemKind,
    ...(movePartner ? { action: "move", amountsTo: kind } : { action: kind === "update" ? "edit" : kind }),
    origin,
  }));
}

/** For a request that could not be resolved: as much as can be told of what it meant. */
export function guessEffects(store: Store, input: unknown, origin: string): Effect[] {
  const field = (from: unknown, key: string): unknown =>
    typeof from === "object" && from !== null ? Reflect.get(from, key) : undefined;
  const label = (value: unknown) =>
    typeof value === "string" ? value.trim().slice(0, LONGEST_LABEL[store.skills.unit]).toWellFormed() : "";

  const operations = field(input, "operations");
  const batch = Array.isArray(operations) ? operations.slice(0, MOST_GUESSES) : [];
  return (batch.length > 0 ? batch : [input]).map((call) => {
    const name = label(field(call, "name")) || label(field(input, "name")) || "(unnamed)";
    const path = store.skills.checkName([label(field(call, "category")), name].filter(Boolean).join("/"));
    const folder =
      path instanceof Refusal
        ? name.replaceAll("/", "∕")
        : (store.skills.candidates(path, { nested: false })[0] ?? path);
    const action = label(field(call, "action"));
    return {
      ...store.skills.itemAt(folder),
      action: action.endsWith("_entry") ? "patch" : /^[a-z_]{1,20}$/.test(action) ? action : "invalid",
      origin,
    };
  });
}

export function distinctEffects(effects: readonly Effect[]): Effect[] {
  return [...new Map(effects.map((effect) => [JSON.stringify(effect), effect])).values()];
}

/** One word for a whole change. A new skill stays a new skill, whatever follow-ups add to it. */
export function actionOf(effects: readonly Effect[]): string {
  const [first] = effects;
  if (!first) return "invalid";
  const isNew = (first.amountsTo ?? first.action) === "create";
  const sameSkill = (effect: Effect) => nameOf(effect.folder) === nameOf(first.folder);
  return effects.every((effect) => effect.action === first.action || (isNew && sameSkill(effect)))
    ? first.action
    : "batch";
}
