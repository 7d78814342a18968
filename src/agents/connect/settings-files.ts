import { readFileSync, rmSync, statSync } from "node:fs";
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import * as toml from "smol-toml";
import { attempt, Fault } from "../../base/fault.js";
import { ConfigError } from "../../config/error.js";
import { isText, PLAIN_MODE } from "../../skills/files.js";
import { resolveLinks } from "../../skills/links.js";
import { entryAt, unlessAbsent } from "../../skills/read.js";
import { saveFile } from "../../skills/write.js";
import type { ReadSettings } from "../hosts/connector.js";
import { fieldsOf } from "../judge/tools.js";
import { treeOf, unusable } from "./settings-tree.js";

/** One step of connecting a host. Settings are shown as a diff; a copy of the package's own file is only named. */
export type HostEdit =
  | { kind: "settings"; path: string; before: string | undefined; after: string }
  | { kind: "copy"; path: string; bytes: Buffer }
  | { kind: "remove"; path: string };

/** The text that stands for a missing file, before an edit and after it. */
export const NO_FILE = "\n";

export function readText(path: string): string | undefined {
  const bytes = unlessAbsent(() => readFileSync(path));
  if (bytes && !isText(bytes)) throw new ConfigError(`${path} is not UTF-8 text. Save it as UTF-8, and try again.`);
  return bytes?.toString();
}

export const readSettings: ReadSettings = (file, format) => {
  const text = readText(file)?.replace(/^\uFEFF/, "") ?? "";
  if (format !== "toml") return fieldsOf(treeOf(file, text, format)?.value);
  try {
    return toml.parse(text, { integersAsBigInt: "asNeeded" });
  } catch (error) {
    throw error instanceof toml.TomlError ? unusable(file, `is not valid TOML (line ${error.line})`) : error;
  }
};

/** For a search, which one file that cannot be read must not end. */
export const readSettingsIfSound: ReadSettings = (file, format) => attempt(() => readSettings(file, format), {});

/** Empty when nothing differs. A file that is left with nothing is removed, unless it is a link. */
export function textEdit(path: string, change: (text: string) => string): HostEdit[] {
  const before = readText(path);
  const after = change(before ?? NO_FILE);
  if (after === (before ?? NO_FILE)) return [];
  return [
    after === NO_FILE && entryAt(path)?.isFile() ? { kind: "remove", path } : { kind: "settings", path, before, after },
  ];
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
  const moved = edits.find((edit) => edit.kind === "settings" && readText(edit.path) !== edit.before);
  if (moved) throw new Fault(`${moved.path} changed after the edit was shown, so nothing was written. Try again.`);
  for (const edit of edits) {
    if (edit.kind === "remove") rmSync(edit.path, { recursive: true, force: true });
    else if (edit.kind === "copy") saveFile(edit.path, { bytes: edit.bytes, mode: PLAIN_MODE });
    else {
      const mode = (unlessAbsent(() => statSync(edit.path))?.mode ?? PLAIN_MODE) & 0o777;
      saveFile(resolveLinks(edit.path), { bytes: Buffer.from(edit.after), mode });
    }
  }
}
