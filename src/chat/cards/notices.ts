import { Refusal } from "../../base/refusal.js";
import { counted } from "../../base/text.js";
import { DEFAULT_STORE } from "../../config/folders.js";
import { type Change, expiresAt, type Gate, type Scope } from "../../gate/index.js";
import type { Line } from "../adapter.js";
import { button, changePayload } from "../payload.js";
import { literal, literals, moment, sentence } from "../text.js";
import { card, type Drawing, inWordsFor, listLine, share } from "./card.js";
import { findingLines } from "./findings.js";

const REVIEW = [[button("Review", "review", 0, "primary")]];

export function pendingTitle(count: number, shown: readonly Change[] = []): string {
  return count > 0
    ? inWordsFor(shown, `💾 ${counted(count, "pending skill change")}`)
    : "💾 No skill change is waiting";
}

function listed(changes: readonly Change[], total: number, room: number, most: number): Line[] {
  const shown = changes.slice(0, share(room, most));
  const lines = shown.map((change): Line => [{ literal: listLine(change, share(room, 100, 30)) }]);
  return total > shown.length ? [...lines, [`and ${total - shown.length} more`]] : lines;
}

/** Stands for many cards. `applied` counts those that auto mode applied meanwhile. */
export function digestCard(oldest: readonly Change[], waiting: number, applied: number, sources: Line[]): Drawing {
  const automatic = applied > 0 ? [[`${counted(applied, "change")} applied in auto mode: see /skills history.`]] : [];
  return (room) =>
    card(
      waiting === 0 && applied > 0 ? `✅ ${counted(applied, "skill change")} applied` : pendingTitle(waiting, oldest),
      {
        tone: waiting > 0 ? "waiting" : "done",
        lines: [...listed(oldest, waiting, room, 5), ...sources, ...automatic],
        buttons: waiting > 0 ? REVIEW : [],
      },
    );
}

export function reminderCard(gate: Gate, stores: Scope["stores"], expiring: readonly Change[]): Drawing {
  const waiting = gate.changes.count({ stores });
  const oldest = gate.changes.list({ stores, limit: 25 });
  return (room) => {
    const shown = expiring.slice(0, share(room, 6));
    const lines = shown.map(
      (change): Line => [{ literal: listLine(change, 60) }, ` · ${moment(expiresAt(gate, change) ?? 0)}`],
    );
    const heading: Line[] = shown.length > 0 ? [[{ strong: "About to expire" }]] : [["None expires within a day."]];
    const rest = expiring.length > shown.length ? [["and more"]] : [];
    const title = `⏰ ${inWordsFor([...oldest, ...expiring], counted(waiting, "skill change"))} still waiting`;
    return card(title, { tone: "waiting", lines: [...heading, ...lines, ...rest], buttons: REVIEW });
  };
}

export function suppressedCard(gate: Gate, changes: readonly Change[], total: number): Drawing {
  const causes = [...new Set(changes.map((change) => settingThatSuppressed(gate, change)))];
  const title = `💾 ${inWordsFor(changes, counted(total, "skill change"))} suppressed (${causes.length === 1 ? causes[0] : "evolution_mode=readonly"})`;
  const [only] = total === 1 ? changes : [];
  const skills = [...new Set(changes.map((change) => change.skillName))];
  return (room) =>
    card(title, {
      lines: [
        ...listed(changes, total, room, 5),
        ...(total > 5 ? [[{ strong: "Skills" }, " ", ...literals(skills, share(room, 20), 60)]] : []),
      ],
      footer: [only ? ["Nothing was saved · ", literal(only.id)] : ["Nothing was saved. /skills history has the ids."]],
      buttons: only?.edit.length ? [[{ label: "Diff", payload: changePayload("diff", only) }]] : [],
    });
}

function settingThatSuppressed(gate: Gate, change: Change): string {
  const store = gate.storeOf(change);
  const name = store instanceof Refusal ? change.store : store.name;
  const named = name === DEFAULT_STORE ? "skills" : `stores.${name}`;
  const section = store instanceof Refusal || !store.project ? named : "projects";
  return store instanceof Refusal || store.mode === "readonly"
    ? `${section}.evolution_mode=readonly`
    : `${section}.rules: mode=readonly`;
}

export function blockedCard(changes: readonly Change[], total: number): Drawing {
  return (room) => {
    const shown = changes.slice(0, share(room, 4));
    const lines = shown.flatMap((change): Line[] => [
      [{ literal: listLine(change, 80) }, " ", literal(change.id)],
      ...findingLines(change, room / shown.length / 2),
    ]);
    return card(`🛑 ${inWordsFor(changes, counted(total, "dangerous skill change"))} refused by the guard`, {
      tone: "warning",
      lines: total > shown.length ? [...lines, [`and ${total - shown.length} more`]] : lines,
      footer: [
        [
          inWordsFor(
            changes,
            "Nothing was saved. If a finding is wrong, allow its rule for that skill under guard.allow.",
          ),
        ],
      ],
    });
  };
}

export function alertCard(texts: readonly string[]): Drawing {
  const distinct = [...new Set(texts)];
  return (room) => {
    const shown = distinct.slice(0, share(room, 3));
    const rest = distinct.length > shown.length ? [["The log has more."]] : [];
    const lines = shown.map((text) => sentence(text, share(room, 700, 200)));
    return card("⚠️ skillgate needs attention", { tone: "warning", lines: [...lines, ...rest] });
  };
}

/** What people did alone: disabling, enabling, pinning and undoing. */
export function controlCard(texts: readonly string[], total: number): Drawing {
  return (room) => {
    const shown = texts.slice(0, share(room, 8));
    const rest = total > shown.length ? [[`and ${total - shown.length} more: see /skills history`]] : [];
    return card("🔔 Changed by an approver", { lines: [...shown.map((text) => sentence(text, 240)), ...rest] });
  };
}
