import { readFileSync, rmSync, statSync } from "node:fs";
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import { diskFault, Fault } from "../../base/fault.js";
import { ConfigError } from "../../config/error.js";
import { isText } from "../../skills/files.js";
import { resolveLinks } from "../../skills/links.js";
import { unlessAbsent } from "../../skills/read.js";
import { saveFile } from "../../skills/write.js";

/** One step of connecting a host. Settings are shown as a diff; a copy of the package's own file is only named. */
export type HostEdit =
  | { kind: "settings"; path: string; before: string | undefined; after: string }
  | { kind: "copy"; path: string; bytes: Buffer }
  | { kind: "remove"; path: string };

export function readSettings(path: string): string | undefined {
  const bytes = unlessAbsent(() => readFileSync(path));
  if (bytes && !isText(bytes)) throw new ConfigError(`${path} is not UTF-8 text. Save it as UTF-8, and try again.`);
  return bytes?.toString();
}

/** `change` sees the text without a BOM and with plain line ends; the file keeps its own. Empty when nothing differs. */
export function settingsEdit(path: string, change: (text: string) => string): HostEdit[] {
  const before = readSettings(path);
  const plain = (before ?? "").replace(/^\uFEFF/, "").replaceAll("\r\n", "\n");
  const changed = change(plain);
  if (changed === plain) return [];
  const bom = before?.startsWith("\uFEFF") ? "\uFEFF" : "";
  const after = bom + (before?.includes("\r\n") ? changed.replaceAll("\n", "\r\n") : changed);
  return [{ kind: "settings", path, before, after }];
}

export function describeEdit(edit: HostEdit): string {
  if (edit.kind !== "settings") return `${edit.kind === "copy" ? "Write" : "Remove"} ${edit.path}`;
  const { path, before, after } = edit;
  const texts = [before ?? "", after].map((text) => text.replaceAll("\r\n", "\n")) as [string, string];
  const options = { context: 2, headerOptions: FILE_HEADERS_ONLY };
  return createTwoFilesPatch(
    before === undefined ? "/dev/null" : path,
    path,
    ...texts,
    undefined,
    undefined,
    options,
  ).trimEnd();
}

/** Each file is replaced whole or not at all. One that is a link, as into a dotfiles repository, stays a link. */
export function makeEdits(edits: readonly HostEdit[]): void {
  const moved = edits.find((edit) => edit.kind === "settings" && readSettings(edit.path) !== edit.before);
  if (moved) throw new Fault(`${moved.path} changed after the edit was shown, so nothing was written. Try again.`);
  for (const edit of edits) {
    try {
      if (edit.kind === "remove") rmSync(edit.path, { recursive: true, force: true });
      else if (edit.kind === "copy") replace(edit.path, edit.bytes);
      else replace(resolveLinks(edit.path), Buffer.from(edit.after));
    } catch (error) {
      throw diskFault(`${edit.kind === "remove" ? "remove" : "write"} ${edit.path}`, error);
    }
  }
}

function replace(path: string, bytes: Buffer): void {
  const mode = (unlessAbsent(() => statSync(path))?.mode ?? 0o644) & 0o777;
  saveFile(path, { bytes, mode });
}
