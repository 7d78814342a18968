import { deflateSync } from "node:zlib";
import { gitModeOf, objectId } from "../git/formats.js";
import type { SkillFile } from "../skills/files.js";
import type { FileDiff, Hunk } from "./diff.js";

const CONTEXT = 3;
const BASE85 = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
const BINARY_LINE_BYTES = 52;

/** A patch that `git apply` takes. `forReading` names binary files and leaves their bytes out. */
export function unifiedDiff(diffs: readonly FileDiff[], { forReading = false } = {}): string {
  return diffs.map((diff) => header(diff) + body(diff, forReading)).join("");
}

function header({ path, before, after }: FileDiff): string {
  const [was, is] = [before, after].map((file) => file && gitModeOf(file.mode));
  const title = `diff --git ${label("a", path)} ${label("b", path)}\n`;
  if (!was) return `${title}new file mode ${is}\n`;
  if (!is) return `${title}deleted file mode ${was}\n`;
  return was === is ? title : `${title}old mode ${was}\nnew mode ${is}\n`;
}

function label(side: "a" | "b", path: string): string {
  const octal = (character: string) =>
    [...Buffer.from(character)].map((byte) => `\\${byte.toString(8).padStart(3, "0")}`).join("");
  const escaped = path.replace(/["\\]/g, "\\$&").replace(/\p{Cc}/gu, octal);
  return escaped === path ? `${side}/${path}` : `"${side}/${escaped}"`;
}

function body(diff: FileDiff, forReading: boolean): string {
  const { path, before, after } = diff;
  const [from, to] = [before ? label("a", path) : "/dev/null", after ? label("b", path) : "/dev/null"];
  if (diff.binary && !(before && after?.bytes.equals(before.bytes))) {
    if (forReading) return `Binary files ${from} and ${to} differ\n`;
    return `index ${blobId(before)}..${blobId(after)}\nGIT binary patch\n${literal(after)}`;
  }
  if (diff.hunks.length === 0) return "";
  // Without the tab, a name with a space would end at that space.
  const end = (name: string) => (name.includes(" ") ? "\t\n" : "\n");
  const sections = groupsOf(diff.hunks).map((group) => section(diff, group));
  return `--- ${from}${end(from)}+++ ${to}${end(to)}${sections.join("")}`;
}

function groupsOf(hunks: readonly Hunk[]): Hunk[][] {
  const groups: Hunk[][] = [];
  for (const hunk of hunks) {
    const group = groups.at(-1);
    if (group && hunk.from - (group.at(-1)?.to ?? 0) <= 2 * CONTEXT) group.push(hunk);
    else groups.push([hunk]);
  }
  return groups;
}

function section({ oldLines, newLines }: FileDiff, hunks: Hunk[]): string {
  const [first, last] = [hunks[0], hunks.at(-1)];
  if (!first || !last) return "";
  const [lead, trail] = [Math.min(CONTEXT, first.from), Math.min(CONTEXT, oldLines.length - last.to)];
  const range = (from: number, to: number) => `${to > from ? from + 1 : from},${to - from}`;
  const marked = (mark: string, lines: string[]) => {
    if (lines.length === 0) return "";
    return mark + lines.join(mark) + (lines.at(-1)?.endsWith("\n") ? "" : "\n\\ No newline at end of file\n");
  };

  let text = `@@ -${range(first.from - lead, last.to + trail)} +${range(first.newFrom - lead, last.newTo + trail)} @@\n`;
  let at = first.from - lead;
  for (const { from, to, newFrom, newTo } of hunks) {
    text += marked(" ", oldLines.slice(at, from));
    text += marked("-", oldLines.slice(from, to)) + marked("+", newLines.slice(newFrom, newTo));
    at = to;
  }
  return text + marked(" ", oldLines.slice(at, at + trail));
}

function blobId(file: SkillFile | undefined): string {
  return file ? objectId("blob", file.bytes) : "0".repeat(40);
}

/** Git's form for binary content: deflated, then base85 in lines that open with their length as a letter. */
function literal(file: SkillFile | undefined): string {
  const packed = deflateSync(file?.bytes ?? Buffer.alloc(0), { level: 1 });
  const padded = Buffer.concat([packed, Buffer.alloc(3)]);
  const text = Buffer.alloc(Math.ceil(packed.length / BINARY_LINE_BYTES) * 67);
  let written = 0;
  for (let start = 0; start < packed.length; start += BINARY_LINE_BYTES) {
    const length = Math.min(BINARY_LINE_BYTES, packed.length - start);
    text[written++] = BASE85.charCodeAt(9 + length);
    for (let word = start; word < start + length; word += 4, written += 5) {
      let value = padded.readUInt32BE(word);
      for (let digit = 4; digit >= 0; digit--, value = Math.floor(value / 85)) {
        text[written + digit] = BASE85.charCodeAt(value % 85);
      }
    }
    text[written++] = 0x0a;
  }
  return `literal ${file?.bytes.length ?? 0}\n${text.toString("latin1", 0, written)}\n`;
}
