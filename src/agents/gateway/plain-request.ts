import type { Draft } from "../../changes/draft.js";
import { putRequest } from "../../changes/request.js";
import { MAX_OPERATIONS } from "../../changes/request-schema.js";
import { editBetween } from "../../skills/edit.js";
import type { SkillFiles } from "../../skills/files.js";
import { EXECUTABLE_MODE, PLAIN_MODE } from "../../skills/files.js";
import { byClass, confidentialUnder } from "../../skills/own-files.js";
import type { FileAction } from "./file-actions.js";
import { exactName, skillPathsIn } from "./skill-paths.js";

type Call = Record<string, unknown>;

/**
 * The calls that do what a plain `mv`, `rm` or `chmod` would. Undefined where no request can, or its paths are not
 * there.
 */
export function plainCalls(draft: Draft, actions: readonly FileAction[]): Call[] | undefined {
  const { store } = draft;
  const skillPathOf = skillPathsIn(draft, []);
  const calls: Call[] = [];
  const results = new Map<string, SkillFiles>();
  const filesOf = (folder: string) => {
    const files = results.get(folder) ?? new Map(draft.files(folder));
    results.set(folder, files);
    return files;
  };
  const isWithin = (path: string, folder: string) => `${path}/`.startsWith(`${folder}/`);

  for (const [index, action] of actions.entries()) {
    const { path, plain } = action.kind === "opaque" ? action : { path: "", plain: undefined };
    const target = actions[index + 1]?.path ?? "";
    if (plain === "moveTo") continue;
    const { folder, file, isGuess } = skillPathOf(path);
    if (isGuess) {
      const skills = store.index.all().filter((skill) => isWithin(skill, path));
      if (skills.length === 0 || (plain !== "removeAll" && plain !== "moveFrom")) return undefined;
      for (const skill of skills) {
        const call =
          plain === "removeAll" ? { action: "delete" } : { action: "move", to: target + skill.slice(path.length) };
        calls.push({ ...call, name: exactName(draft, skill) });
      }
      continue;
    }

    const isFolderToo = plain === "removeAll" || plain === "moveFrom";
    const named = [...filesOf(folder)].filter(([each]) => (isFolderToo ? isWithin(each, file) : each === file));
    const removes = plain === "remove" || plain === "removeAll";
    // Under another name, a secret would be shown like any file.
    const isConfidential = named.some(([each, content]) => confidentialUnder(store.isOwn)(each, content));
    if (named.length === 0 || (!removes && (isConfidential || store.unit === "file"))) return undefined;
    for (const [each, content] of named) {
      filesOf(folder).delete(each);
      if (removes) continue;
      const to = plain === "moveFrom" ? skillPathOf(target + each.slice(file.length)) : { folder, file: each, isGuess };
      if (to.isGuess) return undefined;
      const mode = plain === "moveFrom" ? content.mode : plain === "makeExecutable" ? EXECUTABLE_MODE : PLAIN_MODE;
      filesOf(to.folder).set(to.file, { bytes: content.bytes, mode });
    }
  }
  return [...calls, ...[...results].flatMap(([folder, files]) => callsFor(draft, folder, files))];
}

function callsFor(draft: Draft, folder: string, files: SkillFiles): Call[] {
  const name = exactName(draft, folder);
  const edits = editBetween(draft.store.itemAt(folder), draft.files(folder), files)[0]?.files ?? [];
  if (edits.length > 0 && edits.length <= MAX_OPERATIONS && edits.every(({ after }) => !after))
    return edits.map(({ path }) => ({ action: "remove_file", name, file_path: path }));
  return [putRequest(name, byClass(draft.store.isOwn, files).parts)];
}
