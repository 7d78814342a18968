import { quoted, Refusal } from "../../base/refusal.js";
import { splitLines } from "../../base/text.js";
import { applyPatch } from "../../changes/patch.js";
import { search } from "../../changes/search.js";
import type { Replacement } from "./file-actions.js";

const CONTEXT_LINES = 3;

/**
 * Claude Code's Edit: the text must be there exactly, but for line ends and curly quotes. `original` is undefined for a
 * new file.
 */
export function applyReplacements(
  path: string,
  original: string | undefined,
  replacements: readonly Replacement[],
): string | Refusal {
  let text = original ?? "";
  for (const replacement of replacements) {
    const result = replaced(path, text, replacement);
    if (result instanceof Refusal) return result;
    text = result;
  }
  return text;
}

/** The added text starts on a line of its own. */
export function appended(text: string, added: string): string {
  return text === "" || text.endsWith("\n") || added.startsWith("\n") ? text + added : `${text}\n${added}`;
}

function replaced(path: string, text: string, { oldText, newText, replaceAll }: Replacement): string | Refusal {
  if (oldText === "") {
    return text.trim() === ""
      ? newText
      : new Refusal("invalid_request", `An empty "old_string" creates a file, and ${quoted(path)} exists already.`);
  }
  const plain = (typed: string) => typed.replaceAll("\r\n", "\n").replace(/[‘’]/g, "'").replace(/[“”]/g, '"');
  if (search(plain(text), plain(oldText)) < 0) {
    return new Refusal("no_match", `"old_string" is not in ${quoted(path)}. Read the file again and copy it exactly.`);
  }
  // The gate's own patch, which keeps line ends and quotes, does not take white space alone.
  const parts = oldText.trim() ? [] : text.split(oldText);
  if (parts.length > 1 && (replaceAll || parts.length === 2)) return parts.join(newText);
  return applyPatch(path, text, { oldText, newText, replaceAll });
}

/**
 * A patch that the gate turns into exactly `after`, if there is one. A narrow one still fits a gateway whose copy
 * differs elsewhere; a whole one fits nothing but `before`.
 */
export function patchBetween(before: string, after: string, reach: "narrow" | "whole"): Replacement | undefined {
  const [old, changed] = [splitLines(before), splitLines(after)];
  const shortest = Math.min(old.length, changed.length);
  let [head, tail] = [0, 0];
  while (head < shortest && old[head] === changed[head]) head++;
  while (head + tail < shortest && old.at(-1 - tail) === changed.at(-1 - tail)) tail++;

  return (reach === "narrow" ? [CONTEXT_LINES, shortest] : [shortest])
    .map((context) => {
      const span = (lines: string[]) =>
        lines.slice(Math.max(head - context, 0), lines.length - tail + context).join("");
      return { oldText: span(old), newText: span(changed), replaceAll: false };
    })
    .find((patch) => applyPatch("", before, patch) === after);
}
