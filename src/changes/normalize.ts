import { basename } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { withoutCodeFence } from "./json.js";
import { ACTIONS, MAX_OPERATIONS, normalSchema } from "./request-schema.js";

type Fields = Record<string, unknown>;

export const fold = (word: string) => word.toLowerCase().replace(/[\s_-]/g, "");

let fields: Map<string, string> | undefined;

function fieldSpelled(key: string): string | undefined {
  fields ??= new Map([
    ...Object.keys(normalSchema().shape).map((field) => [fold(field), field] as const),
    // As other editing tools name them.
    ...Object.entries({ oldstr: "old_string", oldtext: "old_string", newstr: "new_string", newtext: "new_string" }),
    ...Object.entries({
      skill: "name",
      skillname: "name",
      path: "file_path",
      file: "file_path",
      filename: "file_path",
    }),
  ]);
  return fields.get(fold(key));
}

/** These can also hold a skill's own path, copied from a listing. */
export const VAGUE_PATHS = ["path", "file", "filename"];
const FILE_NAME = /\.[a-z]\w{0,9}$/i;
/** Where text such as "null" cannot be meant as it stands. */
const NEVER_FREE_TEXT = ["action", "category", "absorbed_into", "revises", "replace_all", "files", "operations"];
const FLAGS = new Map(Object.entries({ true: true, yes: true, 1: true, false: false, no: false, 0: false }));

export function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Respells what has only one sensible reading as the schema has it. All else is left for the schema to refuse. */
export function normalizeRequest(input: unknown): unknown {
  const request = normalizeCall(input);
  if (!isFields(request) || request.operations == null) return request;
  const calls = decoded(request.operations);
  if (!Array.isArray(calls) || calls.length > MAX_OPERATIONS) return { ...request, operations: calls };
  return { ...request, operations: calls.length === 0 && request.action ? null : calls.map(normalizeCall) };
}

function normalizeCall(input: unknown): unknown {
  const given = decoded(input);
  if (!isFields(given)) return given;
  const call = { ...given };
  for (const [key, value] of Object.entries(given)) {
    const field = fieldSpelled(key);
    if (!field || field === key || (VAGUE_PATHS.includes(fold(key)) && !namesFile(value, given))) continue;
    call[field] ??= value;
    // A second spelling that says something else stays, as a field that nothing reads.
    if (value === "" || isDeepStrictEqual(call[field], value)) delete call[key];
  }
  for (const field of NEVER_FREE_TEXT) if (isOneOf(call[field], ["null", "None", "undefined"])) call[field] = null;
  for (const field of ["action", "replace_all", "files", "operations"]) if (call[field] === "") call[field] = null;

  const { action, replace_all: replaceAll, files } = call;
  if (typeof action === "string")
    call.action = [...ACTIONS, "batch"].find((each) => fold(each) === fold(action)) ?? action;
  if (replaceAll != null) call.replace_all = flagOf(replaceAll);
  if (files != null) call.files = normalizeFiles(decoded(files));
  return call;
}

/** Beside a `delete`, any path but the skill's own shows that less than the whole skill was meant. */
function namesFile(path: unknown, { action, name }: Fields): boolean {
  if (typeof path !== "string" || typeof action !== "string") return false;
  if (fold(action) === "delete") return basename(path) !== basename(typeof name === "string" ? name : "");
  return /patch|file|edit/i.test(action) && FILE_NAME.test(path);
}

function normalizeFiles(files: unknown): unknown {
  if (!isFields(files)) return files;
  const withFlag = (file: unknown) =>
    isFields(file) && file.executable != null ? { ...file, executable: flagOf(file.executable) } : file;
  return Object.fromEntries(Object.entries(files).map(([path, file]) => [path, withFlag(file)]));
}

function isOneOf(value: unknown, words: string[]): boolean {
  return typeof value === "string" && words.includes(value);
}

export function flagOf(value: unknown): unknown {
  return typeof value === "string" || typeof value === "number" ? (FLAGS.get(fold(String(value))) ?? value) : value;
}

/** An object or a list that was sent as JSON text. */
function decoded(value: unknown): unknown {
  const text = typeof value === "string" ? withoutCodeFence(value) : "";
  if (!/^\s*[{[]/.test(text)) return value;
  try {
    return JSON.parse(text);
  } catch {
    return value;
  }
}
