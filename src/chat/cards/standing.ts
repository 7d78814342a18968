import { messageOf } from "../../base/fault.js";
import { Refusal } from "../../base/refusal.js";
import { counted } from "../../base/text.js";
import {
  absorberBacklog,
  approvalsOf,
  type Change,
  type Gate,
  lookalikeNotes,
  MOST_SIBLINGS,
  pinRefusal,
  type Store,
  shownNameOf,
  siblingsOf,
  waitsInStore,
} from "../../gate/index.js";
import type { Note } from "../../guard/notes.js";
import type { Line } from "../adapter.js";
import { literal, literals, sentence } from "../text.js";
import { inWordsFor, listLine, share } from "./card.js";

/** What the gate knows about a waiting change beyond the change itself. */
export interface Standing {
  notes: Note[];
  pinned: string | undefined;
  absorberBacklog: Change[];
  siblings: Change[];
  /** Its skill, as a command takes it. */
  name: string;
  approvals: { voters: string[]; missing: number; eligible: string[] } | undefined;
}

export function standingOf(gate: Gate, change: Change): Standing {
  const store = gate.storeOf(change);
  const standing = {
    notes: change.review.notes,
    pinned: undefined,
    absorberBacklog: absorberBacklog(gate, change),
    siblings: siblingsOf(gate, change),
    name: shownNameOf(gate, change),
    approvals: undefined,
  };
  if (store instanceof Refusal) return standing;
  const approvals = approvalsOf(gate, store, change);
  return {
    ...standing,
    ...fromStore(gate, store, change),
    approvals: approvals.isRuled ? approvals : undefined,
  };
}

function fromStore(gate: Gate, store: Store, change: Change): Partial<Standing> {
  try {
    const pinned = waitsInStore(change) ? undefined : pinRefusal(gate, store, change.effects)?.error;
    return { pinned, notes: [...change.review.notes, ...lookalikeNotes(gate, change)] };
  } catch (error) {
    // A card must go out even while its store cannot be read.
    gate.warn(`Could not read the store "${store.name}": ${messageOf(error)}`);
    return {};
  }
}

export function standingLines(
  change: Change,
  { pinned, absorberBacklog: backlog, siblings, name, approvals }: Standing,
  room: number,
): Line[] {
  const lines: Line[] = pinned ? [["📌 ", ...sentence(pinned, 200)]] : [];
  if (backlog.length > 0) {
    lines.push([{ strong: `⚠️ The skill that absorbs it has ${counted(backlog.length, "unapplied change")}` }]);
    for (const waiting of backlog.slice(0, share(room, 3, 0))) {
      lines.push([literal(waiting.id), " ", { literal: listLine(waiting, 60) }]);
    }
  }
  if (siblings.length > MOST_SIBLINGS) {
    lines.push([
      inWordsFor([change], "Several other changes wait for this skill: "),
      literal(`/skills review ${name}`, 200),
    ]);
  } else if (siblings.length > 0) {
    const ends = siblings.map(({ id, kind }) => `${id.slice(-6)}${kind === "drift" ? " (outside change)" : ""}`);
    lines.push([inWordsFor([change], "Also waiting for this skill: "), ...literals(ends, MOST_SIBLINGS)]);
  }
  if (approvals) {
    const { voters, missing, eligible } = approvals;
    const others = eligible.filter((name) => !voters.includes(name));
    lines.push([
      { strong: "Approvals" },
      ` ${voters.length} of ${voters.length + missing}`,
      ...(voters.length > 0 ? [": ", ...literals(voters, share(room, 5), 40)] : []),
      ...(missing > 0
        ? [" · open to ", ...(others.length > 0 ? literals(others, share(room, 5), 40) : ["nobody else"])]
        : []),
    ]);
  }
  return lines;
}
