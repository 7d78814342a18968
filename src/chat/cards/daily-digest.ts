import { counted } from "../../base/text.js";
import { layOut } from "../../changes/preview/layout.js";
import { type AnnouncementQuery, allows, type Change, fileOfChange, type Gate } from "../../gate/index.js";
import type { Button, Line } from "../adapter.js";
import type { Audience } from "../audience.js";
import { listedFor } from "../audience.js";
import { button, changePayload } from "../payload.js";
import { literal, visible, whereItLies } from "../text.js";
import { card, type Drawing, inWordsFor, share } from "./card.js";

const PAGE = 10;
const BUTTONS_IN_A_ROW = 4;

/** What policy has applied in the stores with `notify_applied: daily`: the announcements after `after`, up to `last`. */
export function dailyDigest(gate: Gate, audience: Audience, query: AnnouncementQuery, last: number): Drawing {
  const { announcements } = gate.chat;
  const due = announcements.due(query, PAGE).filter(({ seq }) => seq <= last);
  const total = announcements.count(query, last);
  const changes = listedFor(
    audience,
    due.flatMap(({ change }) => (change && gate.changes.bySeq(change)) || []),
  );
  const undos = changes.flatMap((change, index): Button[] =>
    allows(change, "undo") && change.edit.length > 0
      ? [{ label: `Undo ${index + 1}`, payload: changePayload("revoke", change) }]
      : [],
  );
  const rows = Array.from({ length: Math.ceil(undos.length / BUTTONS_IN_A_ROW) }, (_, row) =>
    undos.slice(row * BUTTONS_IN_A_ROW, (row + 1) * BUTTONS_IN_A_ROW),
  );
  const rest = total - due.length;
  const next = rest > 0 ? [[button(`Show the other ${rest}`, "daily", `${due.at(-1)?.seq}x${last}`)]] : [];
  return (room) =>
    card(inWordsFor(changes, `📝 ${counted(total, "skill change")} went live without review`), {
      tone: "done",
      lines: changes.map((change, index) => lineOf(change, index + 1, share(room, 300, 40))),
      buttons: [...rows, ...next],
    });
}

function lineOf(change: Change, number: number, length: number): Line {
  const changed = layOut(change.review.preview ?? [], 1).lines.filter((line) => /^[+-]/.test(line));
  const text = changed.join(" ") || change.summary;
  const standing = change.state === "applied" ? "" : " (undone)";
  return [
    `${number}. `,
    { literal: `${visible(change.skillName, 60)}${whereItLies(change.store, fileOfChange(change))}` },
    `${standing} `,
    literal(text, length),
    " · ",
    literal(change.id.slice(-6)),
  ];
}
