import type { SkillEdit } from "../../skills/edit.js";
import { sameFile } from "../../skills/files.js";
import type { SkillFolder } from "../../skills/read.js";
import { isDescription } from "../../skills/stand-in.js";
import type { Store } from "../gate.js";

/**
 * Takes out of an edit, and out of the skill that it is rebased onto, the files that are left in place instead of causing
 * a conflict: those whose content is not held, and own files that would be removed but have changed or appeared since.
 */
export function withoutWhatIsLeft(store: Store, skill: SkillEdit, live: SkillFolder) {
  const edits = new Map(skill.files.map((file) => [file.path, file]));
  const isLeft = (path: string) => {
    const [edit, file] = [edits.get(path), live.files.get(path)];
    if (isDescription(edit?.before) || isDescription(edit?.after)) return true;
    const isRemoved = edit ? !edit.after : skill.kind === "delete";
    return isRemoved && file !== undefined && store.skills.isOwn(path, file) && !sameFile(file, edit?.before);
  };
  return {
    skill: { ...skill, files: skill.files.filter(({ path }) => !isLeft(path)) },
    live: { ...live, files: new Map([...live.files].filter(([path]) => !isLeft(path))) },
  };
}
