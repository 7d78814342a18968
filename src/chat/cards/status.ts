import { holdsProjectFiles } from "../../config/project-folders.js";
import { type Change, expiresAt, type Gate, isOpen, isSentBack, type State, waitsInStore } from "../../gate/index.js";
import type { Card, Line } from "../adapter.js";
import { IN_PRIVATE } from "../audience.js";
import { literal, literals, moment, sentence } from "../text.js";
import { card, type Drawing, inWordsFor, share } from "./card.js";

type Look = [title: string, tone: Card["tone"], verb: string];

const LOOKS: Record<State, Look> = {
  pending: ["💾 1 pending skill change", "waiting", ""],
  conflict: ["⚠️ Skill change in conflict", "warning", ""],
  applied: ["✅ Skill change applied", "done", "Applied"],
  discarded: ["🗑 Skill change discarded", "neutral", "Discarded"],
  expired: ["⌛ Skill change expired", "neutral", "Expired"],
  undone: ["↩️ Skill change undone", "neutral", "Undone"],
  suppressed: ["💾 Skill change suppressed", "neutral", "Suppressed"],
  refused: ["🛑 Skill change refused", "warning", "Refused"],
};

const DRIFT_LOOKS: Partial<Record<State, Look>> = {
  pending: ["🔍 A skill was changed outside the gate", "warning", ""],
  applied: ["✅ Outside change kept", "done", "Kept"],
  discarded: ["↩️ Outside change reverted", "neutral", "Reverted"],
  expired: ["🔍 Report of an outside change closed", "neutral", "Closed"],
};

// Nobody decided these, so they must not look as if somebody had.
const CAUSE_LOOKS: Record<NonNullable<Change["cause"]>, Look> = {
  already_in_store: ["☑️ Skill change already in the store", "neutral", "Closed"],
  withdrawn: ["↩️ Skill change withdrawn", "neutral", "Withdrawn"],
  taken_back: ["🔍 Outside change gone", "neutral", "Closed"],
};

export function lookOf(change: Change): Look {
  const [title, ...rest] = skillsLookOf(change);
  return [inWordsFor([change], title), ...rest];
}

function skillsLookOf(change: Change): Look {
  const { cause, state } = change;
  if (state === "pending" && isSentBack(change)) return ["↩️ Skill change sent back", "neutral", ""];
  if (change.putOffUntil) return [`⏰ ${waitsInStore(change) ? "Outside" : "Skill"} change put off`, "neutral", ""];
  return (cause && CAUSE_LOOKS[cause]) ?? (waitsInStore(change) ? DRIFT_LOOKS[state] : undefined) ?? LOOKS[state];
}

export function decisionLines(change: Change, room: number): Line[] {
  const { decision, votes, state } = change;
  const [, , verb] = lookOf(change);
  if (!decision) return [];
  const { by, at, reason } = decision;
  const names = state === "applied" && votes.length > 0 ? votes.map((vote) => vote.name) : [by.name];
  const automatic = state === "applied" && !reason ? " in auto mode" : "";
  const who = by.via === "policy" ? [automatic] : [" by ", ...literals(names, share(room, 5), 40), ` via ${by.via}`];
  return [
    [{ strong: verb }, ...who.filter(Boolean), ` · ${moment(at)}`],
    ...(state === "expired" && !waitsInStore(change)
      ? [["Nobody decided in time, so it can no longer be applied."]]
      : []),
    ...(reason ? [[{ strong: "Reason" }, " ", literal(reason, share(room, 500, 80))]] : []),
  ];
}

export function outdatedCard({ id, revision }: Change, shown: number): Drawing {
  const how =
    shown < revision ? `revision ${revision} replaces it` : `is not the revision ${revision} that the ledger has`;
  return () => card(`Change ${id}: revision ${shown} is outdated, and ${how}`);
}

export function identity(gate: Gate, change: Change): Line {
  const expiry = expiresAt(gate, change);
  return [
    literal(change.id),
    ...(change.revision > 1 ? [` · revision ${change.revision}`] : []),
    ...(gate.stores.length > 1 && !holdsProjectFiles(change.store) ? [" · store ", literal(change.store, 64)] : []),
    // A date past the year 9999 cannot be written this way, and is as good as never.
    ...(expiry && expiry < 2.5e14 ? [` · expires ${moment(expiry)}`] : []),
  ];
}

/** All that a group learns of a personal change. */
export function personalCard({ id, state }: Change): Drawing {
  const lines = isOpen(state) ? [sentence(`It is not shown here. To review it, ${IN_PRIVATE}.`)] : [];
  const title = isOpen(state) ? "🔒 A personal change waits" : `🔒 A personal change was ${state}`;
  return () => card(title, { tone: isOpen(state) ? "waiting" : "neutral", lines, footer: [[literal(id)]] });
}
