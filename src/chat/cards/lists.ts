import { counted } from "../../base/text.js";
import { type Change, type Gate, type HistoryEvent, type LibraryIssue, pinOn, type Store } from "../../gate/index.js";
import type { Line } from "../adapter.js";
import type { Audience } from "../audience.js";
import { maySee } from "../audience.js";
import { button, changePayload } from "../payload.js";
import { literal, moment, qualified, visible, whereItLies } from "../text.js";
import { card, type Drawing, listLine, marksOf, share } from "./card.js";
import { pendingTitle } from "./notices.js";

export const CHANGES_A_PAGE = 5;
const SKILLS_A_PAGE = 20;

/** `page` counts from 0. A skill's name does not fit in a button, so `about`, a change to that skill, stands for it. */
export function reviewCard(changes: readonly Change[], total: number, page: number, about?: Change): Drawing {
  const filter = about ? `x${about.seq}` : "";
  const pages = Math.ceil(total / CHANGES_A_PAGE);
  const numberOf = (index: number) => page * CHANGES_A_PAGE + index + 1;
  const buttons = [
    changes.map((change, index) => ({
      label: String(numberOf(index)),
      payload: changePayload("open", change, about?.seq),
    })),
    [
      ...(page > 0 ? [button("‹ Back", "turn", `${page - 1}${filter}`)] : []),
      ...(page + 1 < pages ? [button("Next ›", "turn", `${page + 1}${filter}`)] : []),
    ],
    total > 0 ? [button("Apply all", "all", `apply${filter}`), button("Discard all", "all", `discard${filter}`)] : [],
  ];
  return (room) =>
    card(pendingTitle(total, changes), {
      tone: total > 0 ? "waiting" : "neutral",
      lines: changes.map(
        (change, index): Line => [
          { strong: `${numberOf(index)}.` },
          " ",
          { literal: listLine(change, share(room, 120, 20)) },
          " · ",
          literal(change.id),
          ...marksOf(change)
            .slice(0, share(room, 6, 2))
            .map((mark) => ` · ${mark}`),
        ],
      ),
      footer: [
        ...(about ? [["Only changes to ", literal(about.skillName, 80)]] : []),
        ...(total > 0 ? [[`${pages > 1 ? `Page ${page + 1} of ${pages}. ` : ""}A number opens that change.`]] : []),
      ],
      buttons: buttons.filter((row) => row.length > 0),
    });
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
  return (room) =>
    card(`📚 ${counted(skills.length - files, "live skill")}${files > 0 ? ` and ${counted(files, "file")}` : ""}`, {
      code: shown.map(({ name, pin, description }) => {
        const about = description && room > 0.2 ? ` — ${visible(description, share(room, 70))}` : "";
        return `• ${visible(name, share(room, 120, 60))}${pin}${about}`;
      }),
      footer: pages > 1 ? [[`Page ${page + 1} of ${pages}.${next}`]] : [],
    });
}

export function historyLine(
  { timestamp, event, cause, store, skill_name, file, id, revision = 1, by, via, reason }: HistoryEvent,
  reasonLength = 100,
): string {
  const which = id ? ` ${id}${revision > 1 ? ` revision ${revision}` : ""}` : "";
  const who = via === "policy" ? "" : ` by ${visible(by, 60)}${via === "agent" ? "" : ` via ${via}`}`;
  return `${moment(timestamp)} ${cause?.replaceAll("_", " ") ?? event} ${visible(skill_name, 60)}${whereItLies(store, file)}${which}${who}${reason ? `: ${visible(reason, reasonLength)}` : ""}`;
}

export function historyCard(events: readonly HistoryEvent[], total: number): Drawing {
  return (room) => {
    const shown = events.slice(-share(room, events.length));
    return card(total > 0 ? "🕘 History" : "🕘 Nothing like that has happened", {
      code: shown.map((event) => historyLine(event)),
      footer:
        total > shown.length
          ? [[`The latest ${shown.length} of ${total} events. "skillgate history" has them all.`]]
          : [],
    });
  };
}

export function libraryLine({ kind, store, skill, message }: LibraryIssue, defaultStore: string): string {
  return `${kind}: ${visible(qualified(store, skill, defaultStore), 80)} — ${visible(message, 200)}`;
}

export function libraryCard(gate: Gate, { skills, issues }: { skills: number; issues: LibraryIssue[] }): Drawing {
  // The gravest kinds first, so that a cut list still has them.
  const order = ["unreadable", "duplicate", "broken link", "unused"];
  const sorted = issues.toSorted((a, b) => order.indexOf(a.kind) - order.indexOf(b.kind));
  return (room) => {
    const shown = sorted.slice(0, share(room, 16));
    return card(`🩺 ${counted(skills, "skill")} checked, ${counted(issues.length, "problem")} found`, {
      tone: issues.length > 0 ? "warning" : "done",
      code: shown.map((issue) => libraryLine(issue, gate.config.defaultStore)),
      footer: [
        [
          issues.length > shown.length
            ? `${issues.length - shown.length} more: "skillgate doctor" lists them all.`
            : "Nothing was changed.",
        ],
      ],
    });
  };
}
