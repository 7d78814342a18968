import { quoted, Refusal } from "../base/refusal.js";
import type { Edit, FileEdit } from "../skills/edit.js";
import { shownFiles, shownPath } from "../skills/edit.js";
import { type SkillFile, sameFile } from "../skills/files.js";
import type { Hunk } from "./diff.js";
import { diffEdit, type FileDiff, textOfLines } from "./diff.js";

/** What a reviewer does to a waiting change's edit. A refusal quotes nothing from the files in `own`. */
export type Rewrite = (edit: Edit, own: readonly string[]) => Edit | Refusal;

/** Gives each file a new result, by its path as people see it. A file that ends up as it is in the store drops out. */
function withResults(edit: Edit, resultOf: (file: FileEdit) => SkillFile | undefined): Edit {
  return edit
    .map((skill) => {
      const files = skill.files.map((file) => ({
        ...file,
        after: resultOf({ ...file, path: shownPath(edit, skill, file.path) }),
      }));
      return { ...skill, files: files.filter(({ before, after }) => !sameFile(before, after)) };
    })
    .filter(({ files }) => files.length > 0);
}

export function withTexts(edit: Edit, texts: ReadonlyMap<string, string | Buffer>): Edit {
  return withResults(edit, ({ path, after }) => {
    const text = texts.get(path);
    return after && text !== undefined ? { mode: after.mode, bytes: Buffer.from(text) } : after;
  });
}

/** What can be kept or left out by itself: a file, or some neighbouring hunks of one. */
export interface Piece {
  file: FileDiff;
  hunks: Hunk[];
}

/** At most `most` pieces, unless there are more files than that. The hunks that lie closest together are joined first. */
export function piecesOf(diffs: readonly FileDiff[], most: number): Piece[] {
  const gaps = diffs.flatMap(({ hunks }) =>
    hunks.slice(1).map((hunk, index) => ({ hunk, size: hunk.from - (hunks[index]?.to ?? 0) })),
  );
  const widest = gaps.sort((a, b) => b.size - a.size).slice(0, Math.max(0, most - diffs.length));
  const starts = new Set(widest.map(({ hunk }) => hunk));
  return diffs.flatMap((file) => {
    const pieces: Piece[] = [{ file, hunks: [] }];
    for (const hunk of file.hunks) {
      if (starts.has(hunk)) pieces.push({ file, hunks: [] });
      pieces.at(-1)?.hunks.push(hunk);
    }
    return pieces;
  });
}

/** `choose` gives the pieces to keep. */
export function keepingPieces(most: number, choose: (pieces: Piece[]) => Piece[] | Refusal): Rewrite {
  return (edit) => {
    const kept = choose(piecesOf(diffEdit(edit), most));
    if (kept instanceof Refusal) return kept;
    const picked = withResults(edit, ({ path, before, after }) => {
      const own = kept.filter(({ file }) => file.path === path);
      const hunks = own.flatMap((piece) => piece.hunks);
      const file = own[0]?.file;
      if (!file) return before;
      return after && hunks.length < file.hunks.length ? { mode: after.mode, bytes: applying(file, hunks) } : after;
    });
    return unlessPartlyDeleted(edit, picked);
  };
}

/** A folder stands for the files in it. */
export function keepingPaths(given: readonly string[]): Rewrite {
  const wanted = given.map((path) => path.replace(/^\.\/|\/$/g, ""));
  const covers = (name: string, path: string) => path === name || path.startsWith(`${name}/`);
  return (edit) => {
    const paths = shownFiles(edit).map(({ path }) => path);
    const unknown = wanted.find((name) => !paths.some((path) => covers(name, path)));
    if (unknown !== undefined) {
      const files = paths.slice(0, 8).map((path) => quoted(path, 60));
      const error = `This change has no file ${quoted(unknown, 60)}, so nothing was left out. It has ${files.join(", ")}${paths.length > 8 ? " and more" : ""}.`;
      return new Refusal("file_not_found", error);
    }
    const isKept = (path: string) => wanted.some((name) => covers(name, path));
    return unlessPartlyDeleted(
      edit,
      withResults(edit, ({ path, before, after }) => (isKept(path) ? after : before)),
    );
  };
}

function applying(diff: FileDiff, hunks: readonly Hunk[]): Buffer {
  const { oldLines, newLines } = diff;
  let [text, copied] = ["", 0];
  for (const { from, to, newFrom, newTo } of hunks) {
    text += oldLines.slice(copied, from).join("") + newLines.slice(newFrom, newTo).join("");
    copied = to;
  }
  return Buffer.from(textOfLines(diff, [text, oldLines.slice(copied).join("")]));
}

function unlessPartlyDeleted(whole: Edit, picked: Edit): Edit | Refusal {
  const sizeOf = (name: string) => whole.find(({ folder }) => folder === name)?.files.length;
  const halved = picked.find(({ kind, folder, files }) => kind === "delete" && files.length !== sizeOf(folder));
  if (!halved) return picked;
  return new Refusal(
    "invalid_request",
    `${quoted(halved.folder)} is deleted whole or not at all. Keep all of its files in the change, or none.`,
  );
}
