import {
  type APIActionRowComponent,
  type APIButtonComponentWithCustomId,
  type APIModalInteractionResponseCallbackData,
  ButtonStyle,
  ComponentType,
  TextInputStyle,
} from "discord.js";
import {
  type Button,
  type Card,
  cutToFit,
  firstLineOf,
  type Line,
  type Question,
  type Span,
} from "../../src/chat/adapter.js";

const LIMITS = {
  content: 2000,
  description: 4096,
  rows: 5,
  row: 5,
  label: 80,
  payload: 100,
  formText: 45,
  // They share the content with the first line.
  mentions: 50,
  // Undocumented: a message of more than about 10,170 bytes of UTF-8 is reported to get a 500.
  bytes: 9500,
};
const COLOURS = { waiting: 0x5865f2, warning: 0xf0b232, done: 0x23a55a, neutral: 0x80848e };
const STYLES = { primary: ButtonStyle.Primary, danger: ButtonStyle.Danger } as const;

/** Needed on edits too: without it Discord parses the new text with its defaults. */
const NO_MENTIONS = { parse: [], replied_user: false };

/**
 * The content is what a notification shows. The rest is an embed, which holds twice as much.
 * Every field is always present, since an edit keeps what it omits.
 */
export function renderCard(card: Card) {
  const description = [...card.lines.map(renderLine), ...renderCode(card.code), ...card.footer.map(renderLine)]
    .join("\n")
    .trim();
  const users = [...new Set(card.mentions)].slice(0, LIMITS.mentions);
  return {
    content: [renderLine(firstLineOf(card)), ...users.map((id) => `<@${id}>`)].join(" "),
    embeds: description ? [{ description, color: COLOURS[card.tone] }] : [],
    components: card.buttons.filter((row) => row.length > 0).map(renderRow),
    allowed_mentions: { ...NO_MENTIONS, ...(users.length > 0 && { users }) },
  };
}

export function fits(card: Card): boolean {
  const { content, embeds, components } = renderCard(card);
  const texts = [content, embeds[0]?.description, ...card.buttons.flat().map(({ label, payload }) => label + payload)];
  return (
    Buffer.byteLength(texts.join("")) <= LIMITS.bytes &&
    content.length <= LIMITS.content &&
    embeds.every((embed) => embed.description.length <= LIMITS.description) &&
    components.length <= LIMITS.rows &&
    card.buttons.every(
      (row) => row.length <= LIMITS.row && row.every(({ payload }) => payload.length <= LIMITS.payload),
    )
  );
}

export function renderAnswer(line: Line) {
  return { content: cutToFit(renderLine(line), LIMITS.content), allowed_mentions: NO_MENTIONS };
}

export function renderUpload(filename: string) {
  return { attachments: [{ id: "0", filename }], allowed_mentions: NO_MENTIONS };
}

export function renderForm(question: Question): APIModalInteractionResponseCallbackData {
  return {
    custom_id: question.payload,
    title: cutToFit(question.title, LIMITS.formText),
    components: [
      {
        type: ComponentType.Label,
        label: cutToFit(question.label, LIMITS.formText),
        component: {
          type: ComponentType.TextInput,
          custom_id: "text",
          style: TextInputStyle.Paragraph,
          required: false,
          ...(question.value && { value: question.value.toWellFormed() }),
        },
      },
    ],
  };
}

function renderRow(row: Button[]): APIActionRowComponent<APIButtonComponentWithCustomId> {
  return {
    type: ComponentType.ActionRow,
    components: row.map((button) => ({
      type: ComponentType.Button,
      style: button.style ? STYLES[button.style] : ButtonStyle.Secondary,
      label: cutToFit(button.label.toWellFormed(), LIMITS.label),
      custom_id: button.payload,
    })),
  };
}

/** Backslashes escape nothing in a code block, so a zero-width space keeps backticks from closing it. */
function renderCode(code: string[]): string[] {
  if (code.every((line) => line.trim() === "")) return [];
  const unfenced = code.map((line) => line.toWellFormed().replace(/`{3,}/g, (run) => [...run].join("\u200b")));
  return ["```diff", ...unfenced, "```"];
}

/** Headings, quotes and lists exist only at the start of a line, whichever span supplies it. */
function renderLine(line: Line): string {
  return line
    .map(renderSpan)
    .join("")
    .replace(/^(\s*)([#>+-])/gm, "$1\\$2")
    .replace(/^(\s*\d+)\.(?=\s)/gm, "$1\\.");
}

function renderSpan(span: Span): string {
  if (typeof span === "string") return escapeText(span);
  if ("literal" in span) return escapeText(span.literal);
  return span.strong.trim() ? `**${escapeText(span.strong)}**` : span.strong;
}

/** A colon can make a link or an emoji, and Discord's own domains are live even without a scheme. */
function escapeText(text: string): string {
  return text.toWellFormed().replace(/[\\*_~|`<[\]@]|:(?! )|(?<=discord(?:app)?)\./gi, "\\$&");
}
