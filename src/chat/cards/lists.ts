import { counted } from "../../base/text.js";
import type { Change } from "../../changes/change.js";
import { approvalsOn, type Gate, type LibraryIssue, pinOn, type Store } from "../../gate/index.js";
import type { Line } from "../adapter.js";
import type { Audience } from "../audience.js";
import { maySee } from "../audience.js";
import { button, changePayload } from "../payload.js";
import { literal, qualified, visible } from "../text.js";
import { chatLine, marksOf, pendingTitle, subjectOf } from "../wording.js";
import type { Section } from "./card.js";
import { card, type Drawing, table } from "./card.js";

export const CHANGES_A_PAGE = 5;
const SKILLS_A_PAGE = 20;

/** A row of the review list: one change, or the oldest of `count` that wait for one skill. */
export interface ReviewRow {
  change: Change;
  count: number;
}

/** `page` counts from 0. A skill's name does not fit in a button, so `about`, a change to that skill, stands for it. */
export function reviewCard(
  gate: Gate,
  rows: readonly ReviewRow[],
  { total, page, pages }: Record<"total" | "page" | "pages", number>,
  about?: Change,
): Drawing {
  const filter = about ? `x${about.seq}` : "";
  const numberOf = (index: number) => page * CHANGES_A_PAGE + index + 1;
  const buttons = [
    rows.map(({ change, count }, index) => ({
      label: String(numberOf(index)),
      payload: count > 1 ? changePayload("backlog", change) : changePayload("open", change, about?.seq),
    })),
    [
      ...(page > 0 ? [button("‹ Back", "turn", `${page - 1}${filter}`)] : []),
      ...(page + 1 < pages ? [button("Next ›", "turn", `${page + 1}${filter}`)] : []),
    ],
    total > 0 ? [button("Apply all", "all", `apply${filter}`), button("Discard all", "all", `discard${filter}`)] : [],
  ];
  const describe = ({ change, count }: ReviewRow): Line =>
    count > 1
      ? [{ literal: subjectOf(change) }, ` · ${count} changes`]
      : [
          { literal: chatLine(gate.config, change) },
          " · ",
          literal(change.id),
          ...marksOf(change, approvalsOn(gate, change)?.voters.length ?? 0)
            .slice(0, 4)
            .map((mark) => ` · ${mark}`),
        ];
  return card(
    pendingTitle(
      total,
      rows.map(({ change }) => change),
    ),
    {
      tone: total > 0 ? "waiting" : "neutral",
      lines: rows.map((row, index): Line => [{ strong: `${numberOf(index)}.` }, " ", ...describe(row)]),
      footer: [
        ...(about ? [["Only changes to ", literal(about.skillName, 80)]] : []),
        ...(total > 0 ? [[`${pages > 1 ? `Page ${page + 1} of ${pages}. ` : ""}A number opens it.`]] : []),
      ],
      buttons: buttons.filter((row) => row.length > 0),
    },
  );
}

export function skillsCard(gate: Gate, audience: Audience, stores: readonly Store[], wanted: number): Drawing {
  const skills = stores
    .flatMap((store) => store.skills.index.all().map((folder) => ({ store, folder })))
    .filter(({ store, folder }) => maySee(audience, store.skills.itemAt(folder)));
  const files = skills.filter(({ store }) => store.files).length;
  const pages = Math.max(1, Math.ceil(skills.length / SKILLS_A_PAGE));
  const page = Math.min(wanted, pages - 1);
  const shown = skills.slice(page * SKILLS_A_PAGE, (page + 1) * SKILLS_A_PAGE).map(({ store, folder }) => ({
    name: store.files ? store.skills.shownName(folder) : qualified(store.name, folder, gate.config.defaultStore),
    pin: pinOn(gate, store, folder) ? " 📌" : "",
    description: store.skills.headingOf(folder).description,
  }));
  const next = page + 1 < pages ? ` Next: /skills list ${page + 2}` : "";
  // Every name stays on its page, so it is the descriptions that give way.
  const rows: Section = {
    priority: "normal",
    draw: (room) => ({
      code: shown.map(({ name, pin, description }) => {
        const about = description && room > 0.2 ? ` — ${visible(description, Math.round(70 * room))}` : "";
        return `• ${visible(name, room > 0.2 ? 120 : 60)}${pin}${about}`;
      }),
    }),
  };
  return card(
    `📚 ${counted(skills.length - files, "live skill")}${files > 0 ? ` and ${counted(files, "file")}` : ""}`,
    { code: rows, footer: [pages > 1 && [`Page ${page + 1} of ${pages}.${next}`]] },
  );
}

export function libraryLine({ kind, store, skill, message }: LibraryIssue, defaultStore: string): string {
  return `${kind}: ${visible(qualified(store, skill, defaultStore), 80)} — ${visible(message, 200)}`;
}

export function libraryCard(gate: Gate, { skills, issues }: { skills: number; issues: LibraryIssue[] }): Drawing {
  // The gravest kinds first, so that a cut list still has them.
  const order = ["unreadable", "duplicate", "broken link", "unused"];
  const sorted = issues.toSorted((a, b) => order.indexOf(a.kind) - order.indexOf(b.kind));
  const rest = (count: number) => [`${count} more: "skillgate doctor" lists them all.`];
  return card(`🩺 ${counted(skills, "skill")} checked, ${counted(issues.length, "problem")} found`, {
    tone: issues.length > 0 ? "warning" : "done",
    code: table(sorted, { most: 16, rest }, (shown) =>
      shown.map((issue) => libraryLine(issue, gate.config.defaultStore)),
    ),
    footer: [["Nothing was changed."]],
  });
}
