import { isAbsolute } from "node:path";
import { quoted, Refusal } from "../base/refusal.js";
import { nameOf } from "../skills/edit.js";
import { entriesIn, joinEntries, stripped } from "../skills/entries.js";
import { isText, type SkillFile } from "../skills/files.js";
import type { Item } from "../skills/kinds.js";
import { kindOf } from "../skills/kinds.js";
import type { Draft } from "./draft.js";
import type { Step } from "./operations.js";
import { applyPatch } from "./patch.js";
import type { EntryOperation, Operation } from "./request.js";

/**
 * The operations of one request work on one list. Reading it from the bytes again would drop repeats and change line
 * ends.
 */
const draftedEntries = new WeakMap<Buffer, string[]>();

/** Carries one operation out on a draft of a store of single files. Its `name` is the file's. */
export function performOnFile(draft: Draft, operation: Operation): Step | Refusal {
  const checked = draft.store.checkName(operation.name);
  const folder = checked instanceof Refusal || isAbsolute(checked) ? checked : draft.find(operation.name);
  if (folder instanceof Refusal) return folder;
  if (operation.action === "move")
    return new Refusal(
      "invalid_request",
      "Only a skill can be moved. Write the file at its new path, and delete the old one.",
    );
  const [name, item] = [nameOf(folder), draft.store.itemAt(folder)];
  const paths = operation.action === "put" ? [...operation.files.keys()] : "path" in operation ? [operation.path] : [];
  const other = paths.find((path) => path !== undefined && path !== name);
  if (other !== undefined) {
    const error = `${quoted(name)} is a single file, so it holds no ${quoted(other)}. Give that file's own path as "name".`;
    return new Refusal("invalid_path", error);
  }

  const current = draft.files(folder).get(name);
  const bytes = "entry" in operation ? withEntry(item, current, operation) : resultOf(name, current, operation);
  if (bytes instanceof Refusal) return bytes;
  const mode = current?.mode ?? kindOf(item).mode;
  draft.set(folder, new Map(bytes ? [[name, { bytes, mode }]] : []));

  const isPatch = "entry" in operation || operation.action === "patch";
  const effect = !bytes ? "delete" : isPatch ? "patch" : draft.store.index.holds(folder) ? "edit" : "create";
  return { folder, effect, isReinterpreted: "entry" in operation };
}

/** Undefined removes the file. */
function resultOf(
  name: string,
  current: SkillFile | undefined,
  operation: Exclude<Operation, EntryOperation>,
): Buffer | undefined | Refusal {
  if (operation.action === "put") return operation.files.get(name)?.bytes ?? current?.bytes;
  if ("content" in operation) return Buffer.from(operation.content);
  if (!current) return new Refusal("file_not_found", `${quoted(name)} does not exist. Write the whole file.`);
  if (operation.action !== "patch") return undefined;
  const text = isText(current.bytes) ? applyPatch(name, current.bytes.toString(), operation) : notText(name);
  return text instanceof Refusal ? text : Buffer.from(text);
}

function withEntry(
  item: Item,
  current: SkillFile | undefined,
  { action, entry, oldText }: EntryOperation,
): Buffer | undefined | Refusal {
  if (kindOf(item).madeOf !== "entries") return noEntries(item);
  if (current && !isText(current.bytes)) return notText(nameOf(item.folder));
  const entries = (current && draftedEntries.get(current.bytes)) ?? entriesIn(current);
  if (action === "add_entry") {
    return entries.includes(entry) ? current?.bytes : drafted([...entries, entry]);
  }
  const [match, another] = new Set(entries.filter((each) => each.includes(stripped(oldText))));
  if (match === undefined)
    return new Refusal("no_match", `No entry holds ${quoted(oldText, 80)}. Copy a part of the entry as it is.`);
  if (another !== undefined) {
    const error = `Several entries hold ${quoted(oldText, 80)}, such as ${quoted(match, 80)} and ${quoted(another, 80)}. Give more of the one that is meant.`;
    return new Refusal("ambiguous_match", error);
  }
  return drafted(entries.toSpliced(entries.indexOf(match), 1, ...(entry ? [entry] : [])));
}

function drafted(entries: string[]): Buffer {
  const bytes = Buffer.from(joinEntries(entries));
  draftedEntries.set(bytes, entries);
  return bytes;
}

export function noEntries(item: Item): Refusal {
  return new Refusal(
    "invalid_request",
    `The ${kindOf(item).noun} ${quoted(nameOf(item.folder))} is no list of entries. Use "patch". If it is a memory of Hermes, give its store "kind: hermes-memory".`,
  );
}

function notText(name: string): Refusal {
  return new Refusal("invalid_request", `${quoted(name)} is not UTF-8 text. Write the whole file.`);
}
