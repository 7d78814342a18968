import type { Card, Line } from "../../src/chat/adapter.js";

const STYLES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 };
const TONES = { waiting: "bold", warning: "yellow", done: "green", neutral: "bold" } as const;

const REVIEW_PROMPT = "Review? [y]es / [n]o / [d]iff / [s]kip all";

export function usesColour(stream: { isTTY?: boolean }): boolean {
  return Boolean(stream.isTTY) && !process.env.NO_COLOR && process.env.TERM !== "dumb";
}

function paint(text: string, style: keyof typeof STYLES | undefined, colour: boolean): string {
  // The core has revealed these already. A terminal acts on what it is sent, so this does not rely on that.
  const inert = text.replace(/[^\P{Cc}\t]/gu, "\ufffd");
  return colour && style ? `\x1b[${STYLES[style]}m${inert}\x1b[0m` : inert;
}

export function renderLine(line: Line, colour: boolean): string {
  return line
    .map((span) =>
      typeof span === "string"
        ? span.replace(/[^\n]+/g, (words) => paint(words, undefined, colour))
        : "strong" in span
          ? paint(span.strong, "bold", colour)
          : paint(span.literal, "cyan", colour),
    )
    .join("");
}

function renderDiffLine(line: string, colour: boolean): string {
  const style = /^(?:@@|diff |\+\+\+ |--- )/.test(line)
    ? "dim"
    : line.startsWith("+")
      ? "green"
      : line.startsWith("-")
        ? "red"
        : undefined;
  return paint(line.replace(/\r$/, ""), style, colour);
}

export function renderDiff(text: string, colour: boolean): string {
  return text
    .split("\n")
    .map((line) => renderDiffLine(line, colour))
    .join("\n");
}

export function renderCard({ title, subject, tone, lines, code, footer }: Card, colour: boolean): string {
  const indented = (line: Line) => `  ${renderLine(line, colour)}`;
  const body = code.map((line) => `  │ ${renderDiffLine(line, colour)}`);
  const first = paint(title, TONES[tone], colour) + (subject ? renderLine([" · ", { literal: subject }], colour) : "");
  return `${[first, ...lines.map(indented), ...body, ...footer.map(indented)].join("\n")}\n`;
}

/** What to ask about a card, if it asks for a decision. */
export function promptFor({ buttons }: Card): string | undefined {
  const all = buttons.flat();
  if (!all.some((button) => button.style)) return undefined;
  const has = (label: string) => all.some((button) => button.label === label);
  if (has("Revert")) return "Keep it? [y]es / [n]o, revert it / [d]iff";
  return has("Diff") ? REVIEW_PROMPT : "[y]es / [n]o";
}

/** The buttons of a list, by what is typed to press them. A card's own are replies or commands instead. */
export function menuOf({ buttons }: Card): Map<string, string> {
  const all = buttons.flat();
  if (all.some(({ style, label }) => style || label === "Diff")) return new Map();
  return new Map(
    all.map(({ label, payload }) => [
      label
        .replace(/[‹›✅❌]| \d+ of \d+$/gu, "")
        .trim()
        .toLowerCase(),
      payload,
    ]),
  );
}
