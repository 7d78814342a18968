import { counted, shortened, splitLines } from "../../base/text.js";
import type { FileDiff, Hunk } from "../../changes/diff.js";
import type { Finding } from "../../guard/finding.js";
import { MASK, maskSecrets } from "../../guard/mask.js";
import { revealLines } from "../text.js";
import { changedWords, type WordRange } from "./changed-words.js";
import { agentText, type Content, type Html, html, lineText } from "./html.js";

const PROSE_FILE = /\.(?:md|markdown|txt)$/i;
const FENCE = /^\s*(`{3,}|~{3,})/;

/** The lines of a file before or after a change, as they may be shown. */
export class FileVersion {
  readonly #lines: string[];
  readonly #isProse: boolean[];

  constructor(path: string, lines: readonly string[]) {
    // Whole, since only its first line may show that a key is a private one.
    this.#lines = splitLines(maskSecrets(lines.join("")));
    this.#isProse = PROSE_FILE.test(path) ? outsideFences(lines) : [];
  }

  /** Masked, with nothing hidden, and without its line end. */
  line(index: number, limit: number): { text: string; isCut: boolean } {
    const whole = (this.#lines[index] ?? "").replace(/\r?\n$/, "");
    const revealed = revealLines(shortened(whole, limit)).replace(/\r$/, "⟨U+000D⟩");
    return { text: shortened(revealed, limit), isCut: revealed.length > limit };
  }

  isProse(index: number): boolean {
    return this.#isProse[index] ?? false;
  }
}

function outsideFences(lines: readonly string[]): boolean[] {
  let open: string | undefined;
  return lines.map((line) => {
    const fence = FENCE.exec(line)?.[1];
    if (fence && open === undefined) open = fence;
    else if (fence && open && fence.startsWith(open)) open = undefined;
    return !fence && open === undefined;
  });
}

const CONTEXT = 3;
const LONGEST_LINE = 100_000;
/** Of a flagged line, when the file's room is used up. */
const SHORT_LINE = 300;
// Comparing words takes quadratic time, so it is left out of a larger hunk, and charged to the room.
const LONGEST_COMPARED = 12_000;
const BYTES_CHARGED_A_COMPARED_CHARACTER = 2;

const HEADING = /^#{1,6} /;

type ExcerptKind = "same" | "removed" | "added";

const SIGNS = { same: "", removed: "−", added: "+" };

interface Options {
  /** In bytes. Flagged lines are shown even beyond it. */
  room: number;
  /** Whether unchanged lines far from any change are there to unfold. */
  withUnchanged: boolean;
}

/** One file's diff as rows of the page, from its start until its room is used up. */
export class FileLines {
  readonly content: Content;
  /** In bytes. */
  used = 0;
  /** A changed line is missing, or the end of one. */
  isCut = false;
  readonly #diff: FileDiff;
  readonly #before: FileVersion;
  readonly #after: FileVersion;
  readonly #options: Options;
  readonly #findings = new Map<number, PlacedFinding[]>();
  readonly #rows: Content[] = [];
  #skipped = { changed: 0, same: 0 };

  constructor(diff: FileDiff, findings: readonly PlacedFinding[], options: Options) {
    this.#diff = diff;
    this.#options = options;
    this.#before = new FileVersion(diff.path, diff.oldLines);
    this.#after = new FileVersion(diff.path, diff.newLines);
    for (const finding of findings) {
      const index = finding.line - 1;
      if (diff.newLines[index] === undefined) this.#rows.push(findingInPlace(finding));
      else this.#findings.set(index, [...(this.#findings.get(index) ?? []), finding]);
    }

    let at = 0;
    for (const hunk of diff.hunks) {
      this.#unchanged(at, hunk.newFrom, hunk === diff.hunks[0] ? 0 : CONTEXT, CONTEXT);
      this.#changed(hunk);
      at = hunk.newTo;
    }
    this.#unchanged(at, diff.newLines.length, diff.hunks.length > 0 ? CONTEXT : 0, 0);
    this.#countSkipped();
    this.content = this.#rows;
  }

  get #isFull(): boolean {
    return this.used >= this.#options.room;
  }

  #add(content: Html): void {
    this.#countSkipped();
    this.#rows.push(content);
    this.used += Buffer.byteLength(content.source);
  }

  #countSkipped(): void {
    const { changed, same } = this.#skipped;
    if (changed + same === 0) return;
    this.#skipped = { changed: 0, same: 0 };
    this.isCut ||= changed > 0;
    this.#add(
      changed > 0
        ? html`<p class="cut">${counted(changed, "changed line")} not shown</p>\n`
        : html`<p class="remark">${counted(same, "unchanged line")} not shown</p>\n`,
    );
  }

  #row(kind: ExcerptKind, index: number, marks: readonly WordRange[] = []): Html {
    const version = kind === "removed" ? this.#before : this.#after;
    const findings = kind === "removed" ? [] : (this.#findings.get(index) ?? []);
    const left = Math.max(SHORT_LINE, this.#options.room - this.used);
    const { text, isCut } = version.line(index, Math.min(LONGEST_LINE, left));
    this.isCut ||= isCut && kind !== "same";
    const isProse = version.isProse(index);
    const classes = [kind, isProse && HEADING.test(text) && "heading", findings[0] && toneOf(findings[0])]
      .filter(Boolean)
      .join(" ");
    const shown = lineText(text, marks, isProse);
    return html`<div class="${classes}"><i>${index + 1}</i><b>${SIGNS[kind]}</b>${
      isProse ? html`<p dir="auto">${shown}</p>` : html`<pre>${shown}</pre>`
    }</div>\n${isCut && html`<p class="cut">The rest of this line is not shown</p>\n`}${findings.map(findingInPlace)}`;
  }

  #line(kind: ExcerptKind, index: number, marks?: readonly WordRange[]): void {
    const isFlagged = kind !== "removed" && this.#findings.has(index);
    if (isFlagged || !this.#isFull) this.#add(this.#row(kind, index, marks));
    else this.#skipped[kind === "same" ? "same" : "changed"]++;
  }

  /** Shows the first `lead` lines, the last `trail` and the flagged ones, and folds the rest. */
  #unchanged(from: number, to: number, lead: number, trail: number): void {
    const isShown = (index: number) => index < from + lead || index >= to - trail || this.#findings.has(index);
    for (let start = from; start < to; ) {
      let end = start;
      while (end < to && !isShown(end)) end++;
      if (end - start > 1) this.#fold(start, end);
      else this.#line("same", start);
      start = Math.max(end, start + 1);
    }
  }

  #fold(from: number, to: number): void {
    if (!this.#options.withUnchanged || this.#isFull) {
      this.#skipped.same += to - from;
      return;
    }
    this.#add(html`<details><summary>${counted(to - from, "unchanged line")}</summary>\n`);
    for (let index = from; index < to; index++) this.#line("same", index);
    this.#add(html`</details>\n`);
  }

  #changed(hunk: Hunk): void {
    const { from, to, newFrom, newTo } = hunk;
    const sides = this.#isFull ? undefined : this.#sidesOf(hunk);
    const words = sides && changedWords(sides.removed, sides.added);
    for (let index = from; index < to; index++) this.#line("removed", index, words?.removed[index - from]);
    for (let index = newFrom; index < newTo; index++) this.#line("added", index, words?.added[index - newFrom]);
    if (sides && !this.#isFull && sides.removed.join("\n") === sides.added.join("\n")) {
      const hasSecret = sides.added.some((line) => line.includes(MASK));
      this.#add(html`<p class="remark">Only the line ends${hasSecret && " or a masked secret"} differ</p>\n`);
    }
  }

  /** Absent where there is nothing to compare, or too much. */
  #sidesOf({ from, to, newFrom, newTo }: Hunk): { removed: string[]; added: string[] } | undefined {
    if (from === to || newFrom === newTo) return undefined;
    const { oldLines, newLines } = this.#diff;
    const length = lengthOf(oldLines.slice(from, to)) + lengthOf(newLines.slice(newFrom, newTo));
    if (length > LONGEST_COMPARED) return undefined;
    this.used += length * BYTES_CHARGED_A_COMPARED_CHARACTER;
    const texts = (version: FileVersion, start: number, end: number) =>
      Array.from({ length: end - start }, (_, offset) => version.line(start + offset, LONGEST_LINE).text);
    return { removed: texts(this.#before, from, to), added: texts(this.#after, newFrom, newTo) };
  }
}

function lengthOf(lines: readonly string[]): number {
  return lines.reduce((sum, line) => sum + line.length, 0);
}

/** A finding with the anchor of its place among the lines. */
export interface PlacedFinding extends Finding {
  anchor: string;
}

export function toneOf({ allowed, severity }: Finding): string {
  return allowed ? "allowed" : severity;
}

function box(finding: Finding, place: Content, id?: string): Html {
  const { allowed, severity, message, rule } = finding;
  const label = allowed ? "Allowed by the operator" : severity === "dangerous" ? "Dangerous" : "Caution";
  return html`<aside class="${toneOf(finding)}"${id && html` id="${id}"`}><b>${label}</b> ${agentText(message, 300)} <small>${place}${agentText(rule, 60)}</small></aside>\n`;
}

function findingInPlace(finding: PlacedFinding): Html {
  return box(finding, undefined, finding.anchor);
}

export function findingInSummary(finding: PlacedFinding, isInPlace: boolean): Html {
  const place = html`${agentText(finding.file, 200)}:${finding.line}`;
  return box(finding, [isInPlace ? html`<a href="#${finding.anchor}">${place}</a>` : place, " · "]);
}
