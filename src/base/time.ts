import { quoted, Refusal } from "./refusal.js";
export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

const UNITS_MS: Record<string, number> = { m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };
const DAYS_AGO = new Map(Object.entries({ today: 0, yesterday: 1 }));
const ISO = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d(?:\.\d{1,3})?)? ?(Z|UTC|[+-]\d\d:\d\d)?)?$/i;

/** A time as people type it. Like the times that are shown, it is in UTC unless it says otherwise. A day means its `edge`. */
export function parseTime(typed: string, edge: "start" | "end"): number | Refusal {
  const text = typed.trim().toLowerCase();
  const [, count, unit = ""] = /^(\d{1,4}) ?([mhdw])$/.exec(text) ?? [];
  if (count) return Date.now() - Number(count) * (UNITS_MS[unit] ?? 0);
  const daysAgo = DAYS_AGO.get(text);
  const iso = daysAgo === undefined ? text : new Date(Date.now() - daysAgo * 86_400_000).toISOString().slice(0, 10);
  const [, day = "", minute, seconds, zone = "z"] = ISO.exec(iso) ?? [];
  const [wholeDay, wholeMinute] = edge === "end" ? ["23:59", ":59.999"] : ["00:00", ":00"];
  const time = Date.parse(`${day}T${minute ?? wholeDay}${seconds ?? wholeMinute}${/^[+-]/.test(zone) ? zone : "Z"}`);
  // Date.parse would take the 31st of February for a day in March.
  if (!Number.isNaN(time) && new Date(day).toISOString().startsWith(day)) return time;
  return new Refusal(
    "invalid_request",
    `${quoted(typed, 40)} is no time. Give a day such as 2026-05-07, a time in UTC such as 2026-05-07T14:30, or an age such as 3d or 12h.`,
  );
}
