import { quoted, Refusal } from "../../base/refusal.js";
import { splitLines } from "../../base/text.js";
import { search } from "../../changes/search.js";

export interface Chunk {
  /** The line after "@@", below which the chunk is looked for. */
  anchor: string | undefined;
  lines: { mark: string; text: string }[];
  endsFile: boolean;
}

export type PatchedFile = { path: string } & (
  | { kind: "write"; content: string }
  | { kind: "delete" }
  | { kind: "update"; chunks: Chunk[]; moveTo?: string }
);

const HEADER = /^\*\*\* (Add File|Delete File|Update File|Move to): (.+)$/;

/** From strict to lenient: the first way that finds a chunk anywhere decides, as in Codex. */
const COMPARISONS: ((line: string) => string)[] = [
  (line) => line,
  (line) => line.trimEnd(),
  (line) => line.trim(),
  (line) =>
    line
      .trim()
      .replace(/[\u2010-\u2015\u2212]/g, "-")
      .replace(/[\u2018-\u201b]/g, "'")
      .replace(/[\u201c-\u201f]/g, '"')
      .replace(/[\u00a0\u2002-\u200a\u202f\u205f\u3000]/g, " "),
];

/** Reads the envelope of Codex's `apply_patch`. */
export function parsePatch(patch: string): PatchedFile[] | Refusal {
  let lines = patch.trim().split(/\r?\n/);
  if (/^<<(["']?)EOF\1$/.test(lines[0] ?? "") && lines.at(-1)?.endsWith("EOF")) lines = lines.slice(1, -1);
  if (lines[0]?.trim() !== "*** Begin Patch" || lines.at(-1)?.trim() !== "*** End Patch") {
    return invalid('A patch starts with the line "*** Begin Patch" and ends with "*** End Patch".');
  }
  const files: PatchedFile[] = [];
  for (const [index, line] of lines.slice(1, -1).entries()) {
    const file = files.at(-1);
    // In an update, a leading space marks a line of context, whatever follows it.
    const [, header, path = ""] = HEADER.exec(file?.kind === "update" ? line.trimEnd() : line.trim()) ?? [];
    if (header === "Add File") files.push({ kind: "write", path, content: "" });
    else if (header === "Delete File") files.push({ kind: "delete", path });
    else if (header === "Update File") files.push({ kind: "update", path, chunks: [] });
    else if (header && file?.kind === "update" && file.chunks.length === 0 && !file.moveTo) file.moveTo = path;
    else if (!file && line.startsWith("*** Environment ID:")) continue;
    else if (file?.kind === "write" && line.startsWith("+")) file.content += `${line.slice(1)}\n`;
    else if (!(file?.kind === "update" && addToChunks(file.chunks, line))) {
      return invalid(
        `Line ${index + 2} of the patch, ${quoted(line)}, fits nowhere. A new file's lines start with "+"; an update's with " ", "+", "-" or "@@".`,
      );
    }
  }
  const isEmpty = (file: PatchedFile) =>
    file.kind === "update" &&
    (file.chunks.length > 0 ? file.chunks.some((chunk) => chunk.lines.length === 0) : !file.moveTo);
  const empty = files.find(isEmpty);
  return empty
    ? invalid(`The update of ${quoted(empty.path)} has a part without lines. Remove it, or fill it.`)
    : files;
}

/** Every path that a patch seems to name, for one that cannot be read. */
export function pathsNamedIn(patch: string): string[] {
  return patch.split("\n").flatMap((line) => HEADER.exec(line.trim())?.[2] ?? []);
}

function addToChunks(chunks: Chunk[], line: string): boolean {
  const chunk = chunks.at(-1);
  const marker = line.trimEnd();
  if (/^@@(?: |$)/.test(marker)) chunks.push({ anchor: marker.slice(3) || undefined, lines: [], endsFile: false });
  else if (chunk?.endsFile) return marker === "";
  else if (chunk && marker === "*** End of File") chunk.endsFile = true;
  else if (/^(?:[ +-]|$)/.test(line)) {
    const added = { mark: line[0] ?? " ", text: line.slice(1) };
    if (chunk) chunk.lines.push(added);
    else chunks.push({ anchor: undefined, lines: [added], endsFile: false });
  } else return false;
  return true;
}

/** A chunk's lines before ("-") or after ("+") the patch. */
export function sideOf(lines: Chunk["lines"], side: "-" | "+"): string[] {
  return lines.filter(({ mark }) => mark === side || mark === " ").map(({ text }) => text);
}

/** Each chunk takes the first place that fits below the one before. Lines that stay keep their bytes. */
export function applyChunks(path: string, original: string, chunks: readonly Chunk[]): string | Refusal {
  const bom = original.startsWith("\uFEFF") ? "\uFEFF" : "";
  const end = /\r?\n/.exec(original)?.[0] ?? "\n";
  const stored = splitLines(original.slice(bom.length)).map((line) => (line.endsWith("\n") ? line : line + end));
  const texts = stored.map((line) => line.replace(/\r?\n$/, ""));
  const seek = seekerIn(texts);
  let [result, appended, copied, from] = [bom, "", 0, 0];

  for (const { anchor, lines: given, endsFile } of chunks) {
    if (anchor !== undefined) {
      from = seek([anchor], from) + 1;
      if (from === 0) return notFound(path, [anchor]);
    }
    if (sideOf(given, "-").length === 0) {
      appended += given.map(({ text }) => text + end).join("");
      continue;
    }
    const find = (lines: Chunk["lines"]) => {
      const wanted = sideOf(lines, "-");
      return seek(wanted, endsFile ? Math.max(from, texts.length - wanted.length) : from);
    };
    const lines = find(given) < 0 ? withoutFinalBlank(given) : given;
    from = find(lines);
    if (from < 0) return notFound(path, sideOf(given, "-"));
    result += stored.slice(copied, from).join("");
    for (const { mark, text } of lines) {
      if (mark !== "-") result += mark === "+" ? text + end : stored[from];
      if (mark !== "+") from++;
    }
    copied = from;
  }
  return result + stored.slice(copied).join("") + appended;
}

/** An empty last line may stand for the file's final line end. */
function withoutFinalBlank(lines: Chunk["lines"]): Chunk["lines"] {
  const [lastOld, lastNew] = ["+", "-"].map((other) => lines.findLast(({ mark }) => mark !== other));
  if (lastOld?.text !== "") return lines;
  return lines.filter((line) => line.text !== "" || (line !== lastOld && line !== lastNew));
}

function seekerIn(lines: string[]): (wanted: string[], from: number) => number {
  const plainLines: string[][] = [];
  return (wanted, from) => {
    for (const [way, plain] of COMPARISONS.entries()) {
      plainLines[way] ??= lines.map(plain);
      const start = search(plainLines[way], wanted.map(plain), from);
      if (start >= 0) return start;
    }
    return -1;
  };
}

function notFound(path: string, lines: string[]): Refusal {
  return new Refusal(
    "no_match",
    `These lines of the patch are not in ${quoted(path)}: ${quoted(lines.join("\n"), 400)}. Read the file again and copy them exactly.`,
  );
}

function invalid(error: string): Refusal {
  return new Refusal("invalid_request", error);
}
