import { quoted, Refusal } from "../../base/refusal.js";
import type { Change } from "../../changes/change.js";
import { type Edit, type FileEdit, type FileRef, refOf, sameRef, storeFiles } from "../../skills/edit.js";
import type { Item } from "../../skills/kinds.js";
import { isDescription } from "../../skills/stand-in.js";
import type { Store } from "../gate.js";
import { isData, keepsChanging } from "./timing.js";

/** The part of a report that a revert takes back. The card has said which files it leaves. */
export function revertiblePart(store: Store, report: Change): Edit<FileRef> | Refusal {
  const blocked =
    report.edit.find(({ folder }) => store.skills.realPathOf(folder) !== folder)?.folder ??
    storeFiles(report.edit).find(({ path }) => store.skills.isBehindLink(path))?.path;
  if (blocked) {
    const error = `${blocked} is reached through a link, and nothing is written through one.`;
    return new Refusal("link_leaves_store", `${error} Restore it by hand, or keep the change.`);
  }

  const isLeft = (item: Item, file: FileEdit<FileRef>) => {
    const { path, before, after } = file;
    if (isDescription(before) || isDescription(after)) return true;
    const live = keepsChanging(report.announced ?? {}, file) && store.skills.readFile(`${item.folder}/${path}`);
    return typeof live === "object" && isData(item, path, live) && !sameRef(refOf(live), after);
  };
  const edit = report.edit
    .map((skill) => ({
      ...skill,
      files: skill.files
        .filter((file) => !isLeft(skill, file))
        .flatMap((file) => keepingOwnContent(store, skill, file)),
    }))
    .filter(({ files }) => files.length > 0);
  if (edit.length > 0) return edit;
  const path = quoted(storeFiles(report.edit)[0]?.path ?? "");
  const error = `${path} keeps changing, or its content is not held, so nothing was reverted.`;
  const remedy = 'Keep the change, restore the file by hand, or add it to "ignore" in the config.';
  return new Refusal("conflict", `${error} ${remedy}`);
}

/** A database or a secret is watched only while it can be run. Reverting takes that away, and never what it holds. */
function keepingOwnContent({ skills }: Store, { folder }: Item, file: FileEdit<FileRef>): FileEdit<FileRef>[] {
  const { path, after } = file;
  const live = skills.readFile(`${folder}/${path}`);
  if (!after || typeof live !== "object") return [file];
  const mode = live.mode & ~0o111;
  if (!skills.isOwn(path, { bytes: live.bytes, mode })) return [file];
  return mode === live.mode ? [] : [{ path, before: { hash: after.hash, mode }, after }];
}
