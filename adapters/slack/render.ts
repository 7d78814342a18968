import type { types } from "@slack/bolt";
import {
  type Button,
  type Card,
  cutToFit,
  firstLineOf,
  type Line,
  type Question,
  type Span,
} from "../../src/chat/adapter.js";

const LIMIT = { blocks: 50, header: 150, text: 3000, label: 75, modalTitle: 24, inputLabel: 2000, notification: 300 };
/** Slack has an undocumented total: messages were refused from about 11,000 characters on. */
const MAX_BLOCK_BYTES = 9000;

export const FORM = { id: "question", block: "answer", input: "text" } as const;

export interface Rendered {
  /** Shown only in notifications. Unlike the blocks, Slack reads it as markup. */
  text: string;
  blocks: types.KnownBlock[];
}

/** No block holds mrkdwn, where backticks and asterisks have no escape: all text is literal. */
export function renderCard(card: Card): Rendered {
  const first = firstLineOf(card);
  const headline = words(first);
  const fitsHeader = headline.length <= LIMIT.header && !first.some((span) => styleOf(span)?.code);
  // A header makes what needs a decision stand out, and lets the rest take little room on a phone.
  const prominent = (card.tone === "waiting" || card.tone === "warning") && fitsHeader;
  const body = [...section(prominent ? card.lines : [first, ...card.lines]), ...code(card.code)];
  const blocks: types.KnownBlock[] = [];
  if (prominent) blocks.push({ type: "header", text: plain(headline) });
  if (body.length > 0) blocks.push({ type: "rich_text", elements: body });
  // An approver from another organisation is TEAM:USER in the config.
  const users = [...new Set((card.mentions ?? []).map((id) => id.replace(/^.*:/, "")))];
  blocks.push(...card.footer.flatMap(footnote), ...pings(users));
  blocks.push(...card.buttons.filter((row) => row.length > 0).map(actions));
  return { text: [notificationText(headline), ...users.map((id) => `<@${id}>`)].join(" "), blocks };
}

export function fits(card: Card): boolean {
  const { text, blocks } = renderCard(card);
  return (
    text.length <= LIMIT.text &&
    blocks.length <= LIMIT.blocks &&
    Buffer.byteLength(JSON.stringify(blocks)) <= MAX_BLOCK_BYTES &&
    card.footer.every((line) => words(line).length <= LIMIT.text) &&
    card.buttons.flat().every(({ label }) => label.length <= LIMIT.label)
  );
}

/** Nobody can shorten an answer and try again, so one that is too long is cut here. */
export function renderAnswer(line: Line): Rendered | undefined {
  const whole = words(line);
  if (whole.trim() === "") return undefined;
  let elements = section([line]);
  if (Buffer.byteLength(JSON.stringify(elements)) > MAX_BLOCK_BYTES) {
    elements = section([[{ literal: cutToFit(whole, MAX_BLOCK_BYTES / 6) }]]);
  }
  const ownWords = words(line.map((span) => (isLiteral(span) ? "…" : span)));
  return { text: notificationText(cutToFit(ownWords, LIMIT.notification)), blocks: [{ type: "rich_text", elements }] };
}

export function renderForm(question: Question, metadata: string): types.ModalView {
  return {
    type: "modal",
    callback_id: FORM.id,
    private_metadata: metadata,
    title: plain(cutToFit(question.title, LIMIT.modalTitle)),
    submit: plain("Confirm"),
    close: plain("Cancel"),
    blocks: [
      // A modal's title is so short that a cut one could lose what the form is about.
      ...(question.title.length > LIMIT.modalTitle
        ? [{ type: "section", text: plain(cutToFit(question.title, LIMIT.text)) } as const]
        : []),
      {
        type: "input",
        block_id: FORM.block,
        optional: true,
        // Slack marks an optional field itself.
        label: plain(cutToFit(question.label.replace(/ \(optional\)$/i, ""), LIMIT.inputLabel)),
        element: {
          type: "plain_text_input",
          action_id: FORM.input,
          multiline: true,
          ...(question.value && { initial_value: question.value.toWellFormed() }),
        },
      },
    ],
  };
}

function section(lines: Line[]): types.RichTextSection[] {
  const elements: types.RichTextText[] = [];
  for (const span of lines.flatMap((line, index) => (index === 0 ? line : ["\n", ...line]))) {
    const text = words([span]);
    const style = styleOf(span);
    const last = elements.at(-1);
    if (text === "") continue;
    if (last && !last.style && !style) last.text += text;
    else elements.push({ type: "text", text, ...(style && { style }) });
  }
  return elements.length > 0 ? [{ type: "rich_text_section", elements }] : [];
}

function styleOf(span: Span): types.RichTextText["style"] {
  if (typeof span === "string") return undefined;
  if ("strong" in span) return { bold: true };
  // Slack does not promise that its clients leave an address in ordinary text unlinked.
  return /:\/\/|\bwww\./i.test(span.literal) ? { code: true } : undefined;
}

function code(lines: string[]): types.RichTextPreformatted[] {
  const text = lines.join("\n").toWellFormed();
  return text === "" ? [] : [{ type: "rich_text_preformatted", elements: [{ type: "text", text }] }];
}

/** Small print, unless the line has emphasis, which small print can show only as mrkdwn. */
function footnote(line: Line): types.KnownBlock[] {
  const text = words(line);
  if (text.trim() === "") return [];
  if (line.some(styleOf)) return [{ type: "rich_text", elements: section([line]) }];
  return [{ type: "context", elements: [plain(text)] }];
}

function pings(users: string[]): types.RichTextBlock[] {
  const space = { type: "text", text: " " } as const;
  const elements = users.flatMap((user_id) => [space, { type: "user", user_id } as const]).slice(1);
  return elements.length > 0 ? [{ type: "rich_text", elements: [{ type: "rich_text_section", elements }] }] : [];
}

function actions(row: Button[], rowIndex: number): types.ActionsBlock {
  return {
    type: "actions",
    elements: row.map(({ label, payload, style }, index) => ({
      type: "button",
      action_id: `${rowIndex}.${index}`,
      text: plain(label),
      value: payload,
      ...(style && { style }),
    })),
  };
}

function plain(text: string): types.PlainTextElement {
  return { type: "plain_text", text: text.toWellFormed(), emoji: false };
}

function isLiteral(span: Span): span is { literal: string } {
  return typeof span !== "string" && "literal" in span;
}

/** Well formed, since half an emoji cannot be form-encoded. */
function words(line: Line): string {
  const texts = line.map((span) => (typeof span === "string" ? span : isLiteral(span) ? span.literal : span.strong));
  return texts.join("").toWellFormed();
}

/**
 * Slack finds addresses, emoji and @here in bare text and has no escape for them, so a zero-width space breaks them up.
 */
function notificationText(text: string): string {
  return text
    .toWellFormed()
    .replace(/@|:(?=\S)|\bwww(?=\.)|\.(?=[a-z]{2,}\b)/gi, "$&\u200b")
    .replaceAll("&", "&amp;")
    .replaceAll("<", "&lt;")
    .replaceAll(">", "&gt;");
}
