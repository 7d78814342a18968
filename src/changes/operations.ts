import { quoted, Refusal } from "../base/refusal.js";
import { nameOf } from "../skills/edit.js";
import {
  isCategory,
  isExecutable,
  isText,
  PLAIN_MODE,
  PRIVATE_MODE,
  SKILL_FILE,
  type SkillFile,
  type SkillFiles,
} from "../skills/files.js";
import { skillAt } from "../skills/kinds.js";
import { byClass, confidentialUnder } from "../skills/own-files.js";
import { checkFilePath, checkFolderPath, parentsOf } from "../skills/paths.js";
import { type Draft, isExact, severalSkills } from "./draft.js";
import { nestingNote, pathMeant, wrapperOf } from "./file-path.js";
import { hasTypedEscapes } from "./normalize.js";
import { applyPatch } from "./patch.js";
import type { EntryOperation, Operation } from "./request.js";
import { noEntries, performOnFile } from "./single-file-operations.js";

export interface ResolveOptions {
  /** Refuses a `put` that would drop a live file. */
  keepFiles?: boolean | undefined;
}

export interface Step {
  folder: string;
  /** The action as policy sees it, whatever the request called it. */
  effect: Exclude<Operation, EntryOperation>["action"];
  absorbedInto?: string;
  /** Of a move. */
  to?: string;
  /** It was not taken word for word, so a host's own tool would do something else with it. */
  isReinterpreted?: boolean;
  /** For the card. */
  note?: string | undefined;
}

type Of<Action> = Extract<Operation, { action: Action }>;

/** Carries one operation out on the draft. */
export function perform(draft: Draft, operation: Operation, options: ResolveOptions): Step | Refusal {
  if (draft.store.unit === "file") return performOnFile(draft, operation);
  if ("entry" in operation) return noEntries(skillAt(operation.name));
  if (operation.action === "create") return create(draft, operation);
  if (operation.action === "put") return put(draft, operation, options);
  const folder = draft.find(operation.name);
  if (folder instanceof Refusal) return folder;
  if (operation.action === "move") return move(draft, folder, operation);
  const step = operation.action === "delete" ? remove(draft, folder, operation) : changeFile(draft, folder, operation);
  const isByTitle = nameOf(folder) !== nameOf(operation.name) && !draft.store.index.named(nameOf(operation.name))[0];
  return isByTitle && !(step instanceof Refusal) ? { ...step, isReinterpreted: true } : step;
}

function changeFile(
  draft: Draft,
  folder: string,
  operation: Of<"edit" | "patch" | "write_file" | "remove_file">,
): Step | Refusal {
  const given = (operation.action === "edit" ? undefined : operation.path) ?? SKILL_FILE;
  const meant = pathMeant(draft, folder, given, operation);
  const path = checkFilePath(meant);
  if (path instanceof Refusal) return path;
  const misplaced = draft.store.format.hostRules?.filePathRefusal(path);
  if (misplaced) return misplaced;
  const files = new Map(draft.files(folder));
  const current = files.get(path);
  if (operation.action === "edit" || operation.action === "write_file") {
    files.set(path, fileOf(Buffer.from(operation.content), current ?? modeOfNew(draft, path)));
  } else if (!current) {
    return missingFile(draft, folder, path);
  } else if (operation.action === "remove_file") {
    if (path === SKILL_FILE)
      return new Refusal("invalid_skill", 'A skill needs its SKILL.md. Use "delete" to remove the whole skill.');
    files.delete(path);
  } else {
    if (!isText(current.bytes)) {
      return new Refusal(
        "invalid_request",
        `${quoted(path)} is not UTF-8 text, so it cannot be patched. Replace it whole.`,
      );
    }
    const mayQuote = !confidentialUnder(draft.store.isOwn)(path, current);
    const text = applyPatch(path, current.bytes.toString(), operation, { mayQuote });
    if (text instanceof Refusal) return text;
    files.set(path, fileOf(Buffer.from(text), current));
  }
  draft.set(folder, files);
  return {
    folder,
    effect: operation.action === "write_file" && path === SKILL_FILE ? "edit" : operation.action,
    isReinterpreted: meant !== given || (operation.action === "patch" && hasTypedEscapes(operation.oldText)),
    note: isExact(operation.name) ? undefined : nestingNote(draft, folder, path),
  };
}

function create(draft: Draft, { name, category, content }: Of<"create">): Step | Refusal {
  const folder = newFolder(draft, name, category);
  if (folder instanceof Refusal) return folder;
  const segments = [...(category ? [category] : []), ...name.replace(/^\.\//, "").split("/")];
  const { hostRules } = draft.store.format;
  const badName = hostRules?.nameRefusal(segments);
  if (badName) return badName;

  const namesakes = draft.candidates(nameOf(folder), { nested: false });
  if (namesakes instanceof Refusal) return namesakes;
  const mustBeUnique = hostRules !== undefined || (segments.length === 1 && !name.startsWith("./"));
  const rivals = [folder, ...(mustBeUnique ? namesakes : [])].filter((other) => draft.files(other).has(SKILL_FILE));
  const taken = rivals.find((other) => !draft.isFirstTry(other));
  if (taken) {
    return new Refusal(
      "skill_exists",
      `The skill ${quoted(taken)} exists already. Patch or edit it, or choose another name.`,
    );
  }

  // A second try at a skill that is not live yet takes the first one's place and support files.
  const [earlier] = rivals;
  const files = new Map([...draft.files(folder), ...(earlier ? draft.files(earlier) : [])]);
  if (earlier) draft.set(earlier, draft.live(earlier).files);
  draft.set(folder, files.set(SKILL_FILE, fileOf(Buffer.from(content), undefined)));
  return { folder, effect: "create" };
}

function put(draft: Draft, operation: Of<"put">, options: ResolveOptions): Step | Refusal {
  const { name, category } = operation;
  const found = category ? [] : draft.candidates(name, { nested: false });
  if (found instanceof Refusal) return found;
  if (found.length > 1) return severalSkills(name, found);
  const folder = newFolder(draft, found[0] ?? name, category);
  if (folder instanceof Refusal) return folder;

  const current = draft.files(folder);
  const files: SkillFiles = new Map();
  const wrapper = isExact(name) ? "" : wrapperOf([...operation.files.keys()], folder);
  for (const [given, { bytes, executable }] of operation.files) {
    const path = checkFilePath(given.slice(wrapper.length));
    if (path instanceof Refusal) return path;
    if (files.has(path)) return new Refusal("invalid_path", `${quoted(path)} is given twice. Give each file once.`);
    files.set(path, fileOf(bytes, current.get(path) ?? modeOfNew(draft, path), executable));
  }
  if (!files.has(SKILL_FILE)) return new Refusal("invalid_skill", 'A skill needs a SKILL.md. Include one in "files".');
  for (const [path, file] of ownFilesOf(draft, folder))
    if (!files.has(path)) files.set(path, current.get(path) ?? file);
  const dropped = [...draft.live(folder).files.keys()].filter((path) => current.has(path) && !files.has(path));
  if (options.keepFiles && dropped.length > 0) {
    return new Refusal(
      "would_drop_files",
      `This "put" would drop ${listOf(dropped)} from the existing skill. Include them, or change single files with "patch", "write_file" and "remove_file".`,
    );
  }

  draft.set(folder, files);
  return { folder, effect: draft.store.index.holds(folder) ? "edit" : "create" };
}

function remove(draft: Draft, folder: string, { absorbedInto }: Of<"delete">): Step | Refusal {
  const absorber = absorbedInto === undefined ? undefined : draft.find(absorbedInto);
  if (absorber instanceof Refusal) {
    return new Refusal(absorber.code, `"absorbed_into" must name an existing skill. ${absorber.error}`);
  }
  if (absorber === folder) {
    return new Refusal(
      "invalid_request",
      'A skill cannot be absorbed into itself. Name another in "absorbed_into", or give "".',
    );
  }
  const link = linkInTheWay(draft, folder, SKILL_FILE);
  if (link) return link;
  // They go when the delete is applied, as they are then, so that a refreshed sign-in makes no new revision.
  draft.set(folder, ownFilesOf(draft, folder));
  return { folder, effect: "delete", ...(absorber && { absorbedInto: absorber }) };
}

function move(draft: Draft, folder: string, operation: Of<"move">): Step | Refusal {
  const to = newFolder(draft, operation.to.replace(/\/$/, `/${nameOf(folder)}`), undefined);
  if (to instanceof Refusal) return to;
  const { hostRules } = draft.store.format;
  const namesakes = hostRules ? draft.store.index.named(nameOf(to)).filter((other) => other !== folder) : [];
  const taken = [to, ...namesakes].find(
    (other) => draft.store.index.holds(other) || draft.files(other).has(SKILL_FILE),
  );
  if (taken) return new Refusal("skill_exists", `The skill ${quoted(taken)} exists already. Choose another place.`);
  const outer = parentsOf(to).find((parent) => draft.store.index.holds(parent));
  if (outer)
    return new Refusal("invalid_path", `${quoted(to)} lies inside the skill ${quoted(outer)}. Choose another place.`);
  const obstacle = hostRules?.nameRefusal(to.split("/")) ?? linkInTheWay(draft, folder, SKILL_FILE);
  if (obstacle) return obstacle;
  const { parts } = byClass(draft.store.isOwn, draft.files(folder));
  draft.set(to, new Map([...draft.files(to), ...parts]));
  draft.set(folder, ownFilesOf(draft, folder));
  return { folder, effect: "move", to };
}

function newFolder(draft: Draft, name: string, category: string | undefined): string | Refusal {
  const checked = [...(category ? [checkFolderPath(category, "category")] : []), checkFolderPath(name, "name")];
  const path = checked.find((part) => part instanceof Refusal) ?? checkFolderPath(checked.join("/"), "name");
  const folder = path instanceof Refusal ? path : draft.store.realPathOf(path);
  if (folder instanceof Refusal || draft.store.index.holds(folder)) return folder;
  if (!isCategory(draft.live(folder).files)) return folder;
  return new Refusal("invalid_name", `${quoted(folder)} is a category that holds other skills. Choose another name.`);
}

function ownFilesOf(draft: Draft, folder: string): SkillFiles {
  return byClass(draft.store.isOwn, draft.live(folder).files).own;
}

function modeOfNew(draft: Draft, path: string): Pick<SkillFile, "mode"> {
  return { mode: draft.store.isOwn(path) ? PRIVATE_MODE : PLAIN_MODE };
}

function fileOf(bytes: Buffer, replaced: Pick<SkillFile, "mode"> | undefined, executable?: boolean): SkillFile {
  const mode = replaced?.mode ?? PLAIN_MODE;
  if (executable === undefined || executable === isExecutable(mode)) return { bytes, mode };
  // Whoever may read the file may run it.
  return { bytes, mode: executable ? mode | 0o100 | ((mode & 0o044) >> 2) : mode & ~0o111 };
}

function missingFile(draft: Draft, folder: string, path: string): Refusal {
  return (
    linkInTheWay(draft, folder, path) ??
    new Refusal(
      "file_not_found",
      `The skill has no file ${quoted(path)}. It has ${listOf([...draft.files(folder).keys()])}.`,
    )
  );
}

export function linkInTheWay(draft: Draft, folder: string, path: string): Refusal | undefined {
  const isInTheWay = (link: string) =>
    link === path || parentsOf(path).includes(link) || parentsOf(link).includes(path);
  const link = draft.live(folder).untouchable.find(isInTheWay);
  if (link === undefined) return undefined;
  return new Refusal(
    "link_leaves_store",
    `${quoted(link)} is a link, or too large, unreadable or no ordinary file, and nothing is written through it. Replace it with a real file or folder, or use another path.`,
  );
}

function listOf(paths: string[]): string {
  const named = paths.slice(0, 10).map((path) => quoted(path));
  return named.join(", ") + (paths.length > named.length ? ` and ${paths.length - named.length} more` : "");
}
