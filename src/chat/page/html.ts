import { visible } from "../text.js";
import type { WordRange } from "./changed-words.js";
/** Markup of our own. Any plain string that joins it is escaped, so an agent's text cannot become markup by an oversight. */
export class Html {
  readonly source: string;

  constructor(source: string) {
    this.source = source;
  }
}

export type Content = Html | string | number | false | undefined | readonly Content[];

const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&#34;" };

function sourceOf(content: Content): string {
  if (content instanceof Html) return content.source;
  if (content === false || content === undefined) return "";
  if (typeof content === "object") return content.map(sourceOf).join("");
  return String(content).replace(/[&<>"]/g, (character) => ENTITIES[character] ?? "");
}

export function html(markup: TemplateStringsArray, ...contents: Content[]): Html {
  return new Html(markup.map((part, index) => part + sourceOf(contents[index])).join(""));
}

const STAND_IN = /(⟨(?:U\+[\dA-F]{4,6}|marks)⟩|\[secret masked\])/;
const INLINE_CODE = /(`[^`]+`)/;

/** What stands for a secret or a hidden character is set apart, and reads left to right in any text. */
function withStandIns(text: string): Content {
  return text.split(STAND_IN).map((part, index) => (index % 2 ? html`<samp dir="ltr">${part}</samp>` : part));
}

/** A name or a sentence of somebody else's, isolated so that its direction cannot reorder our words around it. */
export function agentText(text: string, limit: number): Html {
  return html`<bdi>${withStandIns(visible(text, limit))}</bdi>`;
}

function withMarks(line: string, [start, end]: WordRange, marks: readonly WordRange[]): Content {
  const parts: Content[] = [];
  let at = start;
  for (const mark of marks) {
    const [from, to] = [Math.max(mark[0], start), Math.min(mark[1], end)];
    if (from >= to) continue;
    parts.push(withStandIns(line.slice(at, from)), html`<mark>${withStandIns(line.slice(from, to))}</mark>`);
    at = to;
  }
  return [parts, withStandIns(line.slice(at, end))];
}

/** A line that is masked and revealed already. A command inside right-to-left prose keeps the order in which it runs. */
export function lineText(line: string, marks: readonly WordRange[], isProse: boolean): Content {
  let at = 0;
  return (isProse ? line.split(INLINE_CODE) : [line]).map((part, index) => {
    const text = withMarks(line, [at, at + part.length], marks);
    at += part.length;
    return index % 2 ? html`<code dir="ltr">${text}</code>` : text;
  });
}
