import type { InlineKeyboardMarkup, MessageEntity, User } from "grammy/types";
import { type Card, cutToFit, firstLineOf, type Line, type Span } from "../../src/chat/adapter.js";

const MAX_TEXT = 4096;
/** Telegram drops any further entities, which would let a literal become a link. */
const MAX_ENTITIES = 100;
const MAX_ALERT = 200;

/** Telegram would link these even in the gate's own words: `.md` is a top-level domain. */
const LINKABLE = /((?<![\w/])[/@]\w+|(?<![\w.-])[\w.-]+\.[a-z]{2,}\b)/i;

type Style = { type: "bold" | "code" } | { type: "pre"; language: string } | { type: "text_mention"; user: User };

interface Run {
  text: string;
  style?: Style | undefined;
}

/** Styles travel as entities beside the text, so nothing in the text needs escaping. */
interface StyledText {
  text: string;
  entities: MessageEntity[];
}

/** A notification shows the start of the message. */
export function renderCard(card: Card): StyledText & { reply_markup: InlineKeyboardMarkup } {
  const title = lineRuns(firstLineOf(card));
  const code: Run[] = [{ text: card.code.join("\n"), style: { type: "pre", language: "diff" } }];
  const sections = [title, paragraph(card.lines), code, paragraph(card.footer), pings(card.mentions ?? [])].filter(
    (runs) => runs.some((run) => run.text.trim()),
  );
  const inline_keyboard = card.buttons
    .filter((row) => row.length > 0)
    .map((row) => row.map(({ label, payload, style }) => ({ text: label, callback_data: payload, style })));
  return { ...assemble(joined(sections, "\n\n")), reply_markup: { inline_keyboard } };
}

export function fits(card: Card): boolean {
  const { text, entities } = renderCard(card);
  return text.length <= MAX_TEXT && entities.length <= MAX_ENTITIES;
}

/** `addressee` says whom the answer is for, where several people read it. */
export function renderAnswer(line: Line, addressee?: User): StyledText {
  const salutation: Run[] = addressee
    ? [{ text: addressee.first_name, style: { type: "text_mention", user: addressee } }, { text: ": " }]
    : [];
  const whole = assemble([...salutation, ...lineRuns(line)]);
  const end = Math.min(MAX_TEXT, whole.entities[MAX_ENTITIES]?.offset ?? MAX_TEXT);
  const text = cutToFit(whole.text, end);
  const entities = whole.entities
    .slice(0, MAX_ENTITIES)
    .filter(({ offset }) => offset < text.length)
    .map((entity) => ({ ...entity, length: Math.min(entity.length, text.length - entity.offset) }));
  return { text, entities };
}

/** An alert has no markup and makes no links. */
export function renderAlert(line: Line): string {
  return cutToFit(assemble(lineRuns(line)).text, MAX_ALERT);
}

/** Telegram goes by the id alone, and does not fill in the person's name. */
function pings(userIds: string[]): Run[] {
  const mention = (id: string): Run[] => [
    { text: `🔔 ${id}`, style: { type: "text_mention", user: { id: Number(id), is_bot: false, first_name: id } } },
  ];
  return joined(userIds.map(mention), " ");
}

function paragraph(lines: Line[]): Run[] {
  return joined(lines.map(lineRuns), "\n");
}

function lineRuns(line: Line): Run[] {
  return line.flatMap(spanRuns);
}

/** Only `code` and `pre` stop Telegram from linking names, commands and addresses. */
function spanRuns(span: Span): Run[] {
  if (typeof span === "string") return ownWords(span);
  return "strong" in span ? ownWords(span.strong, { type: "bold" }) : [{ text: span.literal, style: { type: "code" } }];
}

function ownWords(words: string, style?: Style): Run[] {
  return words.split(LINKABLE).map((text, index) => ({ text, style: index % 2 ? { type: "code" } : style }));
}

function joined(parts: Run[][], separator: string): Run[] {
  return parts.flatMap((runs, index) => (index === 0 ? runs : [{ text: separator }, ...runs]));
}

function assemble(runs: Run[]): StyledText {
  let text = "";
  const entities: MessageEntity[] = [];
  for (const run of runs) {
    if (run.style && run.text.trim()) entities.push({ ...run.style, offset: text.length, length: run.text.length });
    // Half an emoji is not UTF-8, and Telegram would refuse the whole message.
    text += run.text.toWellFormed();
  }
  return { text, entities };
}
