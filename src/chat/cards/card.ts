import type { Adapter, Button, Card, Line } from "../adapter.js";
import { cutInTheMiddle } from "../text.js";

/*
 * A card is made of sections, and `fitted` alone decides how much of each is shown. It draws the card in less and less
 * room until the platform takes it: lists get shorter and count what they leave out, and long text is cut in its middle.
 */

/** `room` is the share of a full card, from 1 down to 0. */
export type Drawing = (room: number) => Card;

type Body = Pick<Card, "lines" | "code" | "footer">;

/** What is minor gives way first, and what is vital last. */
const SHARES = {
  minor: (room: number) => room * room,
  normal: (room: number) => room,
  vital: (room: number) => Math.min(1, 2.5 * room),
};
type Priority = keyof typeof SHARES;

const ROOMS = [1, 0.85, 0.7, 0.55, 0.4, 0.25, 0.12, 0];
/** In characters: what text is cut to in a card with a little less than all the room, and in one with none. */
const LONGEST = { lines: [400, 40], code: [1100, 160] } as const;

export interface Section {
  priority: Priority;
  draw(room: number): Partial<Body>;
}

/** A line by itself is a section that is always shown. */
export type Part = Section | Line | false | undefined;

interface Parts extends Partial<Omit<Card, keyof Body | "title">> {
  lines?: Part[];
  code?: Section | string[];
  footer?: Part[];
}

export function fitted(adapter: Pick<Adapter, "fits">, draw: Drawing): Card {
  for (const room of ROOMS) {
    const card = draw(room);
    if (adapter.fits(card)) return card;
  }
  return draw(0);
}

export function card(title: string, { lines = [], code = [], footer = [], ...rest }: Parts = {}): Drawing {
  const sections = [
    ...sectionsOf(lines, "lines"),
    Array.isArray(code) ? always({ code }) : code,
    ...sectionsOf(footer, "footer"),
  ];
  return (room) => ({ title, tone: "neutral", buttons: [], ...rest, ...bodyOf(sections, room) });
}

/** For a terminal, which takes a card of any length. */
export function linesOf(parts: Part[]): Line[] {
  return bodyOf(sectionsOf(parts, "lines"), 1).lines;
}

function always(body: Partial<Body>, priority: Priority = "normal"): Section {
  return { priority, draw: () => body };
}

export function vital(lines: Line[]): Section {
  return always({ lines }, "vital");
}

function sectionsOf(parts: Part[], place: "lines" | "footer"): Section[] {
  return parts.flatMap((part) => (Array.isArray(part) ? always({ [place]: [part] }) : part || []));
}

function bodyOf(sections: Section[], room: number): Body {
  const body: Body = { lines: [], code: [], footer: [] };
  for (const { priority, draw } of sections) {
    const share = SHARES[priority](room);
    const cut = (text: string, [most, least]: readonly [number, number]) =>
      share < 1 ? cutInTheMiddle(text, Math.max(least, Math.round(most * Math.max(share, room)))) : text;
    const cutLine = (line: Line) =>
      line.map((span) =>
        typeof span === "object" && "literal" in span ? { literal: cut(span.literal, LONGEST.lines) } : span,
      );
    const { lines = [], code = [], footer = [] } = draw(share);
    body.lines.push(...lines.map(cutLine));
    body.code.push(...code.map((row) => cut(row, LONGEST.code)));
    body.footer.push(...footer.map(cutLine));
  }
  return body;
}

interface ListOptions {
  /** How many a card with all the room shows. */
  most: number;
  /** And one with none. */
  least?: number;
  priority?: Priority;
  /** Where `items` are only the first of them. */
  total?: number;
  /** Says that so many are left out. */
  rest?(count: number, shown: number): Line;
}

/** The first of some items, and how many are left out. */
export function list<Entry>(items: readonly Entry[], options: ListOptions, draw: (shown: Entry[]) => Line[]): Section {
  return counting(items, options, (shown, rest) => ({ lines: [...draw(shown), ...rest] }));
}

/** The same in monospace, with the count in the footer. */
export function table<Entry>(
  items: readonly Entry[],
  options: ListOptions,
  draw: (shown: Entry[]) => string[],
): Section {
  return counting(items, options, (shown, footer) => ({ code: draw(shown), footer }));
}

function counting<Entry>(
  items: readonly Entry[],
  options: ListOptions,
  draw: (shown: Entry[], rest: Line[]) => Partial<Body>,
): Section {
  const {
    most,
    least = 1,
    priority = "normal",
    total = items.length,
    rest = (count) => [`and ${count} more`],
  } = options;
  return {
    priority,
    draw(room) {
      const shown = items.slice(0, Math.max(least, Math.round(most * room)));
      return draw(shown, total > shown.length ? [rest(total - shown.length, shown.length)] : []);
    },
  };
}

const PAGE_SIZES = [3200, 2400, 1600, 900, 600];
const ROWS_A_PAGE = 50;

/** Rows `from` up to `to`. */
export interface Page {
  from: number;
  to: number;
}

/** The longest pages of which the platform takes every one. All have one size, or turning them would skip or repeat rows. */
export function paginate(
  adapter: Pick<Adapter, "fits">,
  rows: readonly string[],
  draw: (pages: Page[], at: number) => Drawing,
): Page[] {
  let pages: Page[] = [];
  for (const size of PAGE_SIZES) {
    pages = [];
    let used = 0;
    for (const [index, row] of rows.entries()) {
      const page = pages.at(-1);
      if (page && used + row.length <= size && index - page.from < ROWS_A_PAGE) page.to++;
      else {
        pages.push({ from: index, to: index + 1 });
        used = 0;
      }
      used += row.length + 1;
    }
    if (pages.every((_, at) => adapter.fits(draw(pages, at)(1)))) break;
  }
  return pages;
}

const BUTTONS_A_ROW = 5;

export function inRows(buttons: readonly Button[], length = BUTTONS_A_ROW): Button[][] {
  return Array.from({ length: Math.ceil(buttons.length / length) }, (_, row) =>
    buttons.slice(row * length, (row + 1) * length),
  );
}
