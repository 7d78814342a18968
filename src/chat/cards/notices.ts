import { counted } from "../../base/text.js";
import { moment } from "../../base/time.js";
import type { Change } from "../../changes/change.js";
import { nounOfChange } from "../../changes/change.js";
import { layOut } from "../../changes/preview/layout.js";
import type { Config } from "../../config/config.js";
import type { AnnouncementQuery, Gate, Scope } from "../../gate/index.js";
import { allows, CONTENT_KEPT_DAYS, expiresAt } from "../../gate/index.js";
import type { Line } from "../adapter.js";
import type { Audience } from "../audience.js";
import { listedFor } from "../audience.js";
import { button, changePayload } from "../payload.js";
import { literal, literals, sentence } from "../text.js";
import { changeNoun, chatLine, listLine, pendingTitle, subjectOf } from "../wording.js";
import type { Drawing, Section } from "./card.js";
import { card, inRows, linesOf, list } from "./card.js";
import { cautionParts } from "./findings.js";

const REVIEW = [[button("Review", "review", 0, "primary")]];
const ANY_SETTING = "evolution_mode=readonly";
const IN_A_DAILY_DIGEST = 10;

export function changeList(config: Config, changes: readonly Change[], total: number, most: number): Section {
  return list(changes, { most, total }, (shown) => shown.map((change) => [{ literal: chatLine(config, change, 100) }]));
}

/** Stands for many cards. `applied` counts those that auto mode applied meanwhile. */
export function digestCard(
  config: Config,
  oldest: readonly Change[],
  waiting: number,
  applied: number,
  sources: Line[],
): Drawing {
  return card(
    waiting === 0 && applied > 0 ? `✅ ${counted(applied, "skill change")} applied` : pendingTitle(waiting, oldest),
    {
      tone: waiting > 0 ? "waiting" : "done",
      lines: [
        changeList(config, oldest, waiting, 5),
        ...sources,
        applied > 0 && [`${counted(applied, "change")} applied in auto mode: see /skills history.`],
      ],
      buttons: waiting > 0 ? REVIEW : [],
    },
  );
}

/**
 * What policy has applied in the stores with `notify_applied: daily`: the announcements after `after`, up to `last`.
 */
export function dailyDigest(gate: Gate, audience: Audience, query: AnnouncementQuery, last: number): Drawing {
  const { announcements } = gate.chat;
  const due = announcements.due(query, IN_A_DAILY_DIGEST).filter(({ seq }) => seq <= last);
  const total = announcements.count(query, last);
  const changes = listedFor(
    audience,
    due.flatMap(({ change }) => (change && gate.changes.bySeq(change)) || []),
  );
  const undos = changes.flatMap((change, index) =>
    allows(change, "undo") && change.edit.length > 0
      ? { label: `Undo ${index + 1}`, payload: changePayload("revoke", change) }
      : [],
  );
  const next =
    total > due.length ? [[button(`Show the other ${total - due.length}`, "daily", `${due.at(-1)?.seq}x${last}`)]] : [];
  const lineOf = (change: Change, index: number): Line => [
    `${index + 1}. `,
    { literal: subjectOf(change, 60) },
    change.state === "applied" ? " " : " (undone) ",
    literal(
      layOut(change.review.preview ?? [], 1)
        .lines.filter((line) => /^[+-]/.test(line))
        .join(" ") || change.summary,
    ),
    " · ",
    literal(change.id.slice(-6)),
  ];
  return card(`📝 ${counted(total, changeNoun(changes))} went live without review`, {
    tone: "done",
    lines: changes.map(lineOf),
    buttons: [...inRows(undos, 4), ...next],
  });
}

export function reminderCard(gate: Gate, stores: Scope["stores"], expiring: readonly Change[]): Drawing {
  const noun = changeNoun([...gate.changes.list({ stores, limit: 25 }), ...expiring]);
  return card(`⏰ ${counted(gate.changes.count({ stores }), noun)} still waiting`, {
    tone: "waiting",
    lines: [
      [expiring.length > 0 ? { strong: "About to expire" } : "None expires within a day."],
      list(expiring, { most: 6, rest: () => ["and more"] }, (shown) =>
        shown.map((change) => [
          { literal: chatLine(gate.config, change, 60) },
          ` · ${moment(expiresAt(gate, change) ?? 0, gate.config)}`,
        ]),
      ),
    ],
    buttons: REVIEW,
  });
}

/**
 * The changes that expired after the announcement `after`, up to `last`. Earlier ones can be brought back with them.
 */
export function expiredCard(gate: Gate, audience: Audience, query: AnnouncementQuery, last: number): Drawing {
  const { announcements } = gate.chat;
  const [latest = [], all = []] = [query, { ...query, after: 0, notBefore: 0 }].map((each) =>
    announcements.stillExpired(each, last),
  );
  const changes = listedFor(
    audience,
    latest.slice(0, 25).flatMap((seq) => gate.changes.bySeq(seq) ?? []),
  );
  const earlier = all.length - latest.length;
  const buttons = [
    button(
      latest.length > 1 ? `Review these ${latest.length} again` : "Review it again",
      "again",
      `${query.after}x${last}`,
      "primary",
    ),
    ...(earlier > 0 ? [button(`Review all ${all.length} again`, "again", `0x${last}`)] : []),
  ];
  return card(`⌛ ${counted(latest.length, changeNoun(changes))} expired without a decision`, {
    lines: [
      changeList(gate.config, changes, latest.length, 5),
      earlier > 0 && [`${counted(earlier, "other")} expired earlier.`],
    ],
    footer: [[`What has expired can be brought back for ${CONTENT_KEPT_DAYS} days.`]],
    buttons: [buttons],
  });
}

export function suppressedCard(changes: readonly Change[], total: number): Drawing {
  const [cause, another] = new Set(changes.map((change) => change.suppressedBy ?? ANY_SETTING));
  const [only] = total === 1 ? changes : [];
  const skills = [...new Set(changes.map((change) => change.skillName))];
  return card(`💾 ${counted(total, changeNoun(changes))} suppressed (${another ? ANY_SETTING : cause})`, {
    lines: [
      list(changes, { most: 5, total }, (shown) => shown.map((change) => [{ literal: listLine(change, 100) }])),
      total > 5 && [{ strong: "Skills" }, " ", ...literals(skills, 20, 40)],
    ],
    footer: [only ? ["Nothing was saved · ", literal(only.id)] : ["Nothing was saved. /skills history has the ids."]],
    buttons: only?.edit.length ? [[{ label: "Diff", payload: changePayload("diff", only) }]] : [],
  });
}

export function blockedCard(config: Config, changes: readonly Change[], total: number): Drawing {
  const [noun = "skill"] = changes.map(nounOfChange);
  return card(`🛑 ${counted(total, `dangerous ${changeNoun(changes)}`)} refused by the guard`, {
    tone: "warning",
    lines: [
      list(changes, { most: 4, total }, (shown) =>
        shown.flatMap((change) =>
          linesOf([
            [{ literal: chatLine(config, change, 80) }, " ", literal(change.id)],
            ...cautionParts(change, { mostFindings: total > 1 ? 1 : 3 }),
          ]),
        ),
      ),
    ],
    footer: [[`Nothing was saved. If a finding is wrong, allow its rule for that ${noun} under guard.allow.`]],
  });
}

export function alertCard(texts: readonly string[]): Drawing {
  const alerts = list([...new Set(texts)], { most: 3, rest: () => ["The log has more."] }, (shown) =>
    shown.map((text) => sentence(text, 700)),
  );
  return card("⚠️ skillgate needs attention", { tone: "warning", lines: [alerts] });
}

/** What people did alone: disabling, enabling, pinning and undoing. */
export function controlCard(texts: readonly string[], total: number): Drawing {
  const rest = (count: number) => [`and ${count} more: see /skills history`];
  return card("🔔 Changed by an approver", {
    lines: [list(texts, { most: 8, total, rest }, (shown) => shown.map((text) => sentence(text, 240)))],
  });
}
