import { counted } from "../../base/text.js";
import type { FileDiff } from "../../changes/diff.js";
import { isExecutable } from "../../skills/files.js";
import { FileLines, type PlacedFinding, toneOf } from "./file-lines.js";
import { agentText, type Content, type Html, html } from "./html.js";

/** For the lines of all files, in bytes. A phone opens this much without a wait. */
const ROOM = 2_000_000;
const MOST_FILES = 200;

export interface FileSection {
  diff: FileDiff;
  anchor: string;
  findings: PlacedFinding[];
  lines: FileLines;
}

/** Small files are whole, and the large ones share what is left. Unchanged lines get room only when all fits. */
export function sectionsOf(diffs: readonly FileDiff[], findings: readonly PlacedFinding[]): FileSection[] {
  const files = diffs
    .map((diff, index) => ({ diff, index, findings: findings.filter(({ file }) => file === diff.path) }))
    .sort((a, b) => Number(b.findings.length > 0) - Number(a.findings.length > 0))
    .slice(0, MOST_FILES)
    .sort((a, b) => changedLength(a.diff) - changedLength(b.diff));
  const drawn = (withUnchanged: boolean) => {
    let left = ROOM;
    const sections = files.map(({ diff, index, findings }, position) => {
      const lines = new FileLines(diff, findings, { room: left / (files.length - position), withUnchanged });
      left -= lines.used;
      return { diff, index, anchor: `file-${index + 1}`, findings, lines };
    });
    return sections.sort((a, b) => a.index - b.index);
  };
  const bytes = files.reduce((sum, { diff }) => sum + (diff.after?.bytes.length ?? 0), 0);
  const whole = bytes < ROOM ? drawn(true) : undefined;
  return whole?.every(({ lines }) => !lines.isCut) ? whole : drawn(false);
}

function changedLength({ hunks, oldLines, newLines }: FileDiff): number {
  let length = 0;
  for (const { from, to, newFrom, newTo } of hunks) {
    for (let index = from; index < to; index++) length += oldLines[index]?.length ?? 0;
    for (let index = newFrom; index < newTo; index++) length += newLines[index]?.length ?? 0;
  }
  return length;
}

export function lineCounts(added: number, removed: number): Html {
  return html`<span class="counts">${added > 0 && html`<ins>+${added}</ins>`} ${removed > 0 && html`<del>−${removed}</del>`}</span>`;
}

function heading({ diff, findings }: FileSection, name: Content): Html {
  const { status, before, after, added, removed } = diff;
  const [was, is] = [before, after].map((version) => isExecutable(version?.mode ?? 0));
  const tags = [
    status !== "modified" && (status === "added" ? "new" : "removed"),
    is && !was && (before ? "made executable" : "executable"),
    was && !is && after && "no longer executable",
  ].map((tag) => tag && html` <em>${tag}</em>`);
  const flag = findings[0] && html` <em class="${toneOf(findings[0])}">${counted(findings.length, "finding")}</em>`;
  return html`<span>${name}${tags}${flag}</span>${lineCounts(added, removed)}`;
}

function pathOf({ diff }: FileSection): Html {
  return html`<code dir="ltr">${agentText(diff.path, 200)}</code>`;
}

export function fileList(sections: readonly FileSection[]): Html {
  const entry = (section: FileSection) => html`<a href="#${section.anchor}">${heading(section, pathOf(section))}</a>\n`;
  return html`<nav>${sections.map(entry)}</nav>\n`;
}

function remarkOn({ binary, before, after, oldLines, newLines }: FileDiff): string | undefined {
  const sizes = [before, after].flatMap((version) => (version ? counted(version.bytes.length, "byte") : []));
  if (binary) return `Not text, so it cannot be shown: ${sizes.join(", now ")}`;
  return oldLines.length + newLines.length === 0 ? "An empty file" : undefined;
}

export function fileSection(section: FileSection, hasList: boolean): Html {
  const toList = hasList && html`<a href="#files" aria-label="List of files">↑</a>`;
  const remark = remarkOn(section.diff);
  return html`<details class="file${section.diff.status === "added" && " new"}" id="${section.anchor}" open><summary>${heading(section, pathOf(section))}${toList}</summary>
${remark && html`<p class="remark">${remark}</p>`}${section.lines.content}</details>\n`;
}
