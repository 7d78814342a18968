import type { Refusal } from "../../../base/refusal.js";
import type { Edit, FileEdit } from "../../../skills/edit.js";
import { shownPath } from "../../../skills/edit.js";
import { type SkillFile, sameFile } from "../../../skills/files.js";

/** What a reviewer does to a waiting change's edit. A refusal quotes nothing from the files in `own`. */
export type Rewrite = (edit: Edit, own: readonly string[]) => Edit | Refusal;

/** Gives each file a new result, by its path as people see it. A file that ends up as it is in the store drops out. */
export function withResults(edit: Edit, resultOf: (file: FileEdit) => SkillFile | undefined): Edit {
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
