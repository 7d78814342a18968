import { quoted, Refusal } from "./refusal.js";
export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

const UNITS_MS: Record<string, number> = { m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };
const DAYS_AGO = new Map(Object.entries({ today: 0, yesterday: 1 }));
const ISO = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d(?:\.\d{1,3})?)? ?(Z|UTC|(?:UTC)?[+-][01]?\d(?::[0-5]\d)?)?)?$/i;

/** Without a name, it is the machine's. */
export interface Zone {
  timezone: string | undefined;
}

const offsetFormats = new Map<Zone["timezone"], Intl.DateTimeFormat>();

/** Such as "+2" or "-3:30", and empty for UTC. It throws for a zone that does not exist. */
export function offsetAt(time: number, { timezone }: Zone): string {
  const format =
    offsetFormats.get(timezone) ?? new Intl.DateTimeFormat("en", { timeZone: timezone, timeZoneName: "shortOffset" });
  offsetFormats.set(timezone, format);
  return /(?<=GMT)[+-](?!0$).*/.exec(format.format(time))?.[0] ?? "";
}

function lengthOf(offset: string): number {
  const [, sign, hours = 0, minutes = 0] = /([+-])(\d+)(?::(\d+))?/.exec(offset) ?? [];
  return (sign === "-" ? -1 : 1) * (Number(hours) * HOUR_MS + Number(minutes) * MINUTE_MS);
}

/** A time as people are shown it, such as "2026-05-07 14:30 UTC+2". `parseTime` takes it back. */
export function moment(when: number | string, zone: Zone): string {
  const time = new Date(when).getTime();
  const offset = offsetAt(time, zone);
  return `${new Date(time + lengthOf(offset)).toISOString().slice(0, 16).replace("T", " ")} UTC${offset}`;
}

/** A time as people type it, which is in `zone` unless it says otherwise. A day means its `edge`. */
export function parseTime(typed: string, edge: "start" | "end", zone: Zone = { timezone: "UTC" }): number | Refusal {
  const text = typed.trim().toLowerCase();
  const [, count, unit = ""] = /^(\d{1,4}) ?([mhdw])$/.exec(text) ?? [];
  if (count) return Date.now() - Number(count) * (UNITS_MS[unit] ?? 0);
  const daysAgo = DAYS_AGO.get(text);
  const iso = daysAgo === undefined ? text : moment(Date.now() - daysAgo * DAY_MS, zone).slice(0, 10);
  const [, day = "", minute, seconds, offset] = ISO.exec(iso) ?? [];
  const [wholeDay, wholeMinute] = edge === "end" ? ["23:59", ":59.999"] : ["00:00", ":00"];
  const onTheClock = Date.parse(`${day}T${minute ?? wholeDay}${seconds ?? wholeMinute}Z`);
  // Date.parse would take the 31st of February for a day in March.
  if (Number.isNaN(onTheClock) || !new Date(day).toISOString().startsWith(day)) {
    return new Refusal(
      "invalid_request",
      `${quoted(typed, 40)} is no time. Give a day such as 2026-05-07, a time such as 2026-05-07T14:30+02:00, or an age such as 3d or 12h.`,
    );
  }
  // The first guess can lie on the other side of a change to or from summer time.
  const guess = onTheClock - lengthOf(offsetAt(onTheClock, zone));
  return onTheClock - lengthOf(offset ?? offsetAt(guess, zone));
}
