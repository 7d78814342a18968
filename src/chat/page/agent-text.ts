import { visible } from "../text.js";
import type { Range } from "./changed-words.js";
import { type Content, type Html, html } from "./html.js";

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

function withMarks(line: string, [start, end]: Range, marks: readonly Range[]): Content {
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
export function lineText(line: string, marks: readonly Range[], isProse: boolean): Content {
  let at = 0;
  return (isProse ? line.split(INLINE_CODE) : [line]).map((part, index) => {
    const text = withMarks(line, [at, at + part.length], marks);
    at += part.length;
    return index % 2 ? html`<code dir="ltr">${text}</code>` : text;
  });
}
