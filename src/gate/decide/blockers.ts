import { Refusal } from "../../base/refusal.js";
import type { Change } from "../../changes/change.js";
import { Conflict, rebaseSkill } from "../../changes/rebase.js";
import { mapEdit, reversed, withEdit } from "../../skills/edit.js";
import type { SkillFiles } from "../../skills/files.js";
import { acrossMoves } from "../../skills/moves.js";
import { byClass, touchesOwn } from "../../skills/own-files.js";
import type { Gate, Store } from "../gate.js";
import { writesTo } from "../library/writes.js";
import { reread } from "../lifecycle.js";
import { newPause } from "../pause.js";
import { additionsBeside } from "../rebase/onto-live.js";
import { withLaterMoves } from "../write/moves.js";

/** Undoes applied changes in memory. A skill is taken where it lies now, so a move is only what differs across it. */
export class UndoTrial {
  readonly #gate: Gate;
  readonly #pause = newPause();
  readonly #undos = new Map<number, ReturnType<typeof undoOf>>();

  constructor(gate: Gate) {
    this.#gate = gate;
  }

  /** Those that can be undone when they are taken in this order. */
  async undoable(changes: readonly Change[], { stopsAtConflict = false } = {}): Promise<Change[]> {
    const skills = new Map<string, SkillFiles>();
    const undone: Change[] = [];
    for (const change of changes) {
      await this.#pause();
      const store = this.#gate.storeOf(change);
      if (store instanceof Refusal) continue;
      const { edit, additions } = this.#undos.get(change.seq) ?? undoOf(this.#gate, store, change);
      this.#undos.set(change.seq, { edit, additions });
      const results = edit.flatMap((skill) => {
        const key = `${store.id}/${skill.folder}`;
        const files = skills.get(key) ?? byClass(store.skills.isOwn, store.skills.read(skill.folder).files).parts;
        const merged = rebaseSkill(skill, { files, untouchable: [] }, { additions });
        return merged instanceof Conflict ? [] : { key, files: withEdit(files, merged[0]?.files ?? []) };
      });
      if (results.length < edit.length && stopsAtConflict) break;
      if (results.length < edit.length) continue;
      for (const { key, files } of results) skills.set(key, files);
      undone.push(change);
    }
    return undone;
  }
}

function undoOf(gate: Gate, { skills }: Store, known: Change) {
  const change = withLaterMoves(gate, known);
  const edit = mapEdit(reversed(acrossMoves(change.edit)), gate.ledger.blobs.get).map((skill) => ({
    ...skill,
    files: skill.files.filter((file) => !touchesOwn(skills.isOwn, file)),
  }));
  return { edit, additions: additionsBeside(gate, change) };
}

/** The later changes that have to be undone before this one can be, latest first. None where that would not help. */
export async function blockersOf(gate: Gate, store: Store, change: Change): Promise<Change[]> {
  const trial = new UndoTrial(gate);
  const clearsTheWay = async (chain: Change[]) =>
    (await trial.undoable([...chain, change], { stopsAtConflict: true })).length > chain.length;
  let chain = await trial.undoable(appliedAfter(gate, store, change));
  if (!(await clearsTheWay(chain))) return [];

  // Whatever the undo can do without is left out, by halves. The earlier half goes first, as it may need the later.
  async function leaveOut(part: Change[]): Promise<void> {
    const rest = chain.filter((each) => !part.includes(each));
    if (await clearsTheWay(rest)) chain = rest;
    else if (part.length > 1) {
      const middle = Math.floor(part.length / 2);
      for (const half of [part.slice(middle), part.slice(0, middle)]) await leaveOut(half);
    }
  }
  await leaveOut(chain);
  return chain;
}

/** What has been applied to its skills since, and to the other skills of those changes. Latest first. */
function appliedAfter(gate: Gate, store: Store, change: Change): Change[] {
  const latestFirst = (a: Change, b: Change) => b.since - a.since || b.seq - a.seq;
  const foldersOf = (each: Change) => withLaterMoves(gate, each).edit.map(({ folder }) => folder);
  const [later, folders] = [new Map<number, Change>(), new Set(foldersOf(change))];
  for (const folder of folders) {
    for (const { change: written } of writesTo(gate, { store, folder }, change.since)) {
      const other = reread(gate, written);
      if (other.state !== "applied" || latestFirst(other, change) >= 0) continue;
      later.set(other.seq, other);
      for (const each of foldersOf(other)) folders.add(each);
    }
  }
  return [...later.values()].sort(latestFirst);
}
