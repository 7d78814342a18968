import { quoted, Refusal } from "../base/refusal.js";
import { stripped } from "../skills/entries.js";
import { SKILL_FILE, type SkillFiles } from "../skills/files.js";
import type { Draft } from "./draft.js";
import { flagOf, fold, isFields, VAGUE_PATHS } from "./normalize.js";
import type { Operation } from "./request.js";

// A field that nothing reads may be the one that says "only if" or "not really". So whatever removes or overwrites is
// refused for every such field, except those that are known to be harmless.

type Fields = Record<string, unknown>;

export interface IgnoredField {
  name: string;
  /** Where it says that the skill lies. It is harmless if the skill does lie there. */
  place?: string;
}

/** Words for a reader, whatever they say. An `origin` is set by the way in. */
const REMARKS = [
  "summary",
  "reason",
  "rationale",
  "description",
  "explanation",
  "comment",
  "note",
  "message",
  "origin",
];
/** Options of other tools, with the values that ask for what happens anyway. */
const USUAL_VALUES = new Map<string, unknown[]>([
  ["dryrun", [false]],
  ["append", [false]],
  ["executable", [false]],
  ["overwrite", [true]],
  ["force", [true]],
  ["confirm", [true]],
  ["encoding", ["utf8"]],
  ["mode", ["w", "write", "overwrite", "replace"]],
]);
const TEXT_FIELDS = [
  "category",
  "content",
  "file_content",
  "file_path",
  "old_string",
  "new_string",
  "absorbed_into",
  "to",
];
const PLACE_FIELDS = ["category", "file_path", ...VAGUE_PATHS];

/** The names of the fields that are neither among `known` nor harmless. */
export function unknownFieldsIn(sent: Fields, known: readonly string[]): string[] {
  const isHarmless = (name: string, value: unknown) => {
    const plain = flagOf(typeof value === "string" ? fold(value) : value);
    return value == null || REMARKS.includes(fold(name)) || USUAL_VALUES.get(fold(name))?.includes(plain);
  };
  return Object.keys(sent).filter((name) => !known.includes(name) && !isHarmless(name, sent[name]));
}

/** What a call has beyond its operation. Without an `operation`, it is the request around a batch. */
export function ignoredFieldsIn(sent: Fields, known: readonly string[], operation?: Operation): IgnoredField[] {
  const { action, name: _name, ignored: _ignored, ...taken } = operation ?? {};
  const bare = (text: string) => stripped(text).trim();
  const texts = ["", ...Object.values(taken).flatMap((value) => (typeof value === "string" ? bare(value) : []))];
  const isTaken = (name: string) => {
    const value = sent[name];
    if (name === "files") return action === "put" || Object.keys(Object(value)).length === 0;
    return TEXT_FIELDS.includes(name) && typeof value === "string" && texts.includes(bare(value));
  };
  const own = unknownFieldsIn(sent, ["action", "name", "replace_all", ...known])
    .filter((name) => !isTaken(name))
    .map((name) => {
      const place = sent[name];
      return PLACE_FIELDS.includes(name) && typeof place === "string" ? { name, place } : { name };
    });
  const ofFiles = Object.values(Object(sent.files))
    .filter(isFields)
    .flatMap((file) => unknownFieldsIn(file, ["base64", "executable"]));
  return [...own, ...ofFiles.map((name) => ({ name }))];
}

/** For operations that were carried out on `draft`. `started` is what it held before, where that was not live. */
export function ignoredFieldRefusal(
  operations: readonly Operation[],
  steps: readonly { folder: string }[],
  draft: Draft,
  started: ReadonlyMap<string, SkillFiles>,
): Refusal | undefined {
  const replacesFiles = (folder: string) =>
    [...(started.get(folder) ?? draft.live(folder).files)].some(
      ([path, file]) => draft.files(folder).get(path) !== file,
    );
  if (operations.every(({ action }) => action === "add_entry") || !draft.folders().some(replacesFiles))
    return undefined;
  for (const [index, { ignored = [] }] of operations.entries()) {
    const folder = steps[index]?.folder ?? "";
    const field = ignored.find((each) => !isPlaceOf(folder, each));
    if (!field) continue;
    if (field.place === undefined) return unknownFieldRefusal(field.name);
    const error = `${quoted(field.name)} says ${quoted(field.place)}, but the request would change ${quoted(folder)}, so nothing was saved. Give the skill's whole path in "name", and leave ${quoted(field.name)} out.`;
    return new Refusal("invalid_request", error);
  }
  return undefined;
}

export function unknownFieldRefusal(name: string): Refusal {
  const error = `${quoted(name, 60)} has no effect here, and this call would remove or overwrite something, so nothing was done. If that is meant, send it again without ${quoted(name, 60)}.`;
  return new Refusal("invalid_request", error);
}

function isPlaceOf(folder: string, { name, place }: IgnoredField): boolean {
  if (place === undefined) return false;
  const segments = place.trim().split("/");
  const path = segments.filter((segment) => !["", ".", SKILL_FILE].includes(segment)).join("/");
  if (name === "category") return `/${folder}`.includes(`/${path}/`);
  return path === "" || `/${path}`.endsWith(`/${folder}`) || `/${folder}`.endsWith(`/${path}`);
}
