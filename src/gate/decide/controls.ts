import { quoted, Refusal } from "../../base/refusal.js";
import type { Actor, Effect } from "../../changes/change.js";
import { GATE_ITSELF, itemOf } from "../../changes/change.js";
import { editBetween, mapEdit, refOf } from "../../skills/edit.js";
import { indexKeyOf, kindOf } from "../../skills/kinds.js";
import { byClass } from "../../skills/own-files.js";
import { assess } from "../assess.js";
import { preparePinned } from "../drift/accept.js";
import type { Gate, Store } from "../gate.js";
import { inSeveralStores, type Located, locate, unitOf, whereToLook } from "../library/locate.js";
import { addChange, transition } from "../lifecycle.js";
import { newPause } from "../pause.js";
import { authorize } from "../policy/authorize.js";
import { disabledSkills, pinKey, pinKeyOf, pinnedFolders, pinOn } from "../policy/pins.js";
import { isUpToDate } from "../rebase/onto-live.js";
import { admitWrite } from "../write/admit.js";
import { filesToWrite } from "../write/archive.js";
import { carryOut, exclusive } from "../write/journal.js";
import { requireMounted } from "../write/mounted.js";
import { A_PERSONAL_FILE, tellEveryone } from "../write/notices.js";
import { undo } from "./undo.js";

export type SkillControl = "pin" | "unpin" | "disable" | "enable";

/** What a control did. `name` is as a command takes it. */
export type ControlFact = { name: string } & (
  | { did: "pin"; isWatched: boolean }
  | { did: "unpin" | "enable" }
  | { did: "disable" | "proposeEnable"; id: string }
);

/** What a person does to a whole skill. `given` is its name or path, with `store:` before it where stores share a name. */
export async function controlSkill(
  gate: Gate,
  control: SkillControl,
  given: string,
  options: { by: Actor; stores?: readonly string[] | undefined },
): Promise<ControlFact | Refusal> {
  const where = whereToLook(gate, given, options.stores);
  const { by } = options;
  if (control === "enable") return enable(gate, where.stores, where.name, by);

  // A pin outlives its skill, and must still be removable.
  const skill = locate(gate, where, (store) => (control === "unpin" ? pinnedFolders(gate, store) : []));
  if (skill instanceof Refusal) return skill;
  const { store, folder } = skill;
  const effects = [
    {
      ...store.skills.itemAt(folder),
      action: control,
      amountsTo: control === "disable" ? "delete" : "edit",
      origin: by.via,
    },
  ];
  const verdict = authorize(gate, store, { effects }, control, by);
  if (verdict instanceof Refusal) return verdict;
  if (control === "disable") return disable(gate, skill, effects, by);
  const result = await setPin(gate, skill, control === "pin", by);
  await preparePinned(gate, store, newPause());
  return result;
}

function setPin(gate: Gate, { store, folder }: Located, pinned: boolean, by: Actor): Promise<ControlFact | Refusal> {
  const { pins, history, changes } = gate.ledger;
  const item = store.skills.itemAt(folder);
  const key = pinKeyOf(gate, store, folder) ?? pinKey(store, folder);
  const name = store.skills.shownName(folder);
  return exclusive(gate, (): ControlFact | Refusal => {
    if (pinned !== (pins.get(key) !== undefined)) {
      if (pinned) pins.set(key, by);
      else pins.delete(key);
      history.record(pinned ? "pinned" : "unpinned", { store: store.name, ...item }, by);
      changes.redrawCardsOf(store.name, indexKeyOf(item));
      tellEveryone(
        gate,
        store,
        by,
        `${pinned ? "pinned" : "unpinned"} ${kindOf(item).isPersonal ? A_PERSONAL_FILE : quoted(name, 300)}`,
      );
    }
    if (pinned) return { did: "pin", name, isWatched: store.watchesPinned };
    if (!pinOn(gate, store, folder)) return { did: "unpin", name };
    return new Refusal(
      "pinned",
      `${quoted(name, 300)} is pinned or locked in ${store.skills.format.records.host} itself. Unpin it there too.`,
    );
  });
}

/** An applied change that removes the skill. The ledger keeps its files for good, and enabling is its undo. */
async function disable(
  gate: Gate,
  { store, folder }: Located,
  effects: Effect[],
  by: Actor,
): Promise<ControlFact | Refusal> {
  requireMounted(gate, store);
  const edit = editBetween(
    store.skills.itemAt(folder),
    byClass(store.skills.isOwn, store.skills.read(folder).files).parts,
    new Map(),
  );
  if (edit[0]?.kind !== "delete") {
    return new Refusal(
      "link_leaves_store",
      `The SKILL.md of ${quoted(folder)} is a link, which could not be restored. Move the skill by hand.`,
    );
  }
  const assessment = await assess(gate, store, edit, { thorough: false });
  const change = await exclusive(gate, () => {
    if (!isUpToDate(store, mapEdit(edit, refOf))) return undefined;
    const summary = "taken out of the store";
    const added = addChange(gate, store, {
      kind: "control",
      origin: by.via,
      by,
      effects,
      summary,
      assessment,
      isWrittenAtOnce: true,
    });
    const write = {
      act: "disable",
      outcome: "applied",
      by,
      edit: added.edit,
      ...filesToWrite(gate, store, added),
    } as const;
    const refusal = admitWrite(gate, store, added, write);
    if (refusal) transition(gate, added, "discard", { by: GATE_ITSELF, reason: refusal.error });
    return refusal ?? added;
  });
  if (change instanceof Refusal) return change;
  if (!change) return new Refusal("busy", `${quoted(folder)} changed while it was being read. Try again.`);
  await carryOut(gate, change);
  return { did: "disable", name: store.skills.shownName(folder), id: change.id };
}

async function enable(gate: Gate, stores: Store[], name: string, by: Actor): Promise<ControlFact | Refusal> {
  const found = stores.flatMap((store) => {
    const all = disabledSkills(gate, store, name).map((change) => ({
      store,
      change,
      folder: change.edit[0]?.folder ?? "",
    }));
    return all.filter(
      (each) => each === all.find(({ change }) => indexKeyOf(itemOf(change)) === indexKeyOf(itemOf(each.change))),
    );
  });
  const [first] = found;
  const none = `No ${unitOf(stores)} ${quoted(name, 300)} is disabled. The history shows which are.`;
  if (!first) return new Refusal("skill_not_found", none);
  if (found.length > 1) return inSeveralStores(name, found);
  const { change } = first;
  const shown = first.store.skills.shownName(first.folder);
  const { id, success, state, code = "", error = "" } = await undo(gate, change.id, { by, expected: "applied" });
  if (!success) return new Refusal(code, error);
  return state === "undone" ? { did: "enable", name: shown } : { did: "proposeEnable", name: shown, id };
}
