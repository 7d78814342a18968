import type { Zone } from "../../base/time.js";
import { moment } from "../../base/time.js";
import type { Change } from "../../changes/change.js";
import type { FoundLine, Gate, HistoryEvent } from "../../gate/index.js";
import type { Button, Line } from "../adapter.js";
import { type Audience, eventsFor, maySee } from "../audience.js";
import { changePayload } from "../payload.js";
import { literal, visible, whereItLies } from "../text.js";
import { card, type Drawing, inRows } from "./card.js";

const MOST_ROWS = 8;

export function historyLine(
  zone: Zone,
  { timestamp, event, cause, store, skill_name, file, id, revision = 1, by, via, reason }: HistoryEvent,
  reasonLength = 100,
): string {
  const which = id ? ` ${id}${revision > 1 ? ` revision ${revision}` : ""}` : "";
  const who = via === "policy" ? "" : ` by ${visible(by, 60)}${via === "agent" ? "" : ` via ${via}`}`;
  const what = visible(skill_name || `store ${store}`, 60) + whereItLies(store, file);
  const why = reason ? `: ${visible(reason, reasonLength)}` : "";
  return `${moment(timestamp, zone)} ${cause?.replaceAll("_", " ") ?? event} ${what}${which}${who}${why}`;
}

interface Row {
  heading: string | undefined;
  detail: string;
  /** What its number opens. */
  change: Change | undefined;
}

function rowsCard(title: string, rows: readonly Row[], leftOut: string | false): Drawing {
  const lines = rows.flatMap(({ heading, detail }, at): Line[] => {
    const [first = "", ...rest] = heading ? [heading, detail] : [detail];
    return [[{ strong: `${at + 1}.` }, " ", literal(first, 200)], ...rest.map((text) => [literal(text, 200)])];
  });
  const buttons = rows.flatMap(({ change }, at): Button | [] =>
    change ? { label: String(at + 1), payload: changePayload("show", change) } : [],
  );
  return card(title, {
    lines,
    footer: [leftOut !== false && [leftOut], buttons.length > 0 && ["A number opens that change."]],
    buttons: inRows(buttons, 4),
  });
}

function visibleChange(gate: Gate, audience: Audience, event: HistoryEvent | undefined): Change | undefined {
  const change = event?.id ? gate.changes.byId(event.id) : undefined;
  return change && maySee(audience, change) ? change : undefined;
}

/** One row for each change, with the latest of these events that it had, latest first. */
export function historyCard(gate: Gate, audience: Audience, events: readonly HistoryEvent[], total: number): Drawing {
  const latest = eventsFor(audience, events)
    .reverse()
    .filter(({ id }, at, all) => !id || all.findIndex((other) => other.id === id) === at);
  const rows = latest.slice(0, MOST_ROWS).map((event) => {
    const change = visibleChange(gate, audience, event);
    // A proposal's reason is its summary.
    const detail = historyLine(gate.config, event.reason === change?.summary ? { ...event, reason: "" } : event, 60);
    return { heading: change && visible(change.summary, 80), detail, change };
  });
  const hasMore = latest.length > rows.length || total > events.length;
  const title = total > 0 ? "🕘 History" : "🕘 Nothing like that has happened";
  return rowsCard(title, rows, hasMore && "These are the latest. Add --until and a time for earlier ones.");
}

export const FROM_NO_CHANGE = "It is older than the history, or from an outside edit that nobody has approved.";

/** For words that fit lines of several changes. */
export function foundLinesCard(gate: Gate, audience: Audience, found: readonly FoundLine[]): Drawing {
  const rows = found.slice(0, MOST_ROWS).map(({ path, line, text, source }) => ({
    heading: visible(`${path}:${line} ${text}`, 120),
    detail: source ? historyLine(gate.config, source, 40) : FROM_NO_CHANGE,
    change: visibleChange(gate, audience, source),
  }));
  const more = found.length - rows.length;
  return rowsCard(`🔎 ${found.length} lines fit`, rows, more > 0 && `${more} are not shown. Give more of the words.`);
}
