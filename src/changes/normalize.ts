import { basename } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { quoted, Refusal } from "../base/refusal.js";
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

// A model that encodes its text twice sends a backslash and a letter in place of a line break or a tab.

const REAL: Record<string, string> = { "\\r\\n": "\n", "\\n": "\n", "\\t": "\t", "\\r": "\r" };
/** How far to look on each side of an escape. */
const REACH = 80;

export function hasTypedEscapes(text: string): boolean {
  return /\\[ntr]/.test(text);
}

export function unescaped(text: string, escapes: RegExp): string {
  return text.replace(escapes, (typed) => REAL[typed] ?? typed);
}

/**
 * A patch's new text, with the escapes made real that stand for a character of the passage that it replaces.
 * `typesLineBreaks` means that the old text had its line breaks typed.
 */
export function withRealEscapes(
  newText: string,
  found: string,
  { typesLineBreaks }: { typesLineBreaks: boolean },
): string | Refusal {
  // A text with real line breaks was not encoded twice, so a "\n" in it is meant.
  const isEncoded = typesLineBreaks && !newText.includes("\n");
  const kinds = [isEncoded && "(?:\\\\r)?\\\\n", found.includes("\t") && "\\\\t", found.includes("\r") && "\\\\r"];
  if (!kinds.some(Boolean)) return newText;

  const linesKept = new Set(found.split("\n").map((line) => line.trim().split(/\s/, 1)[0]));
  let doubt = isEncoded && newText.includes("\\n") ? otherEscapeIn(newText, found) : undefined;
  const text = newText.replace(new RegExp(kinds.filter(Boolean).join("|"), "g"), (typed, at: number) => {
    const end = at + typed.length;
    const [before, after] = [newText.slice(Math.max(0, at - REACH), at), newText.slice(end, end + REACH)];
    const word = after.split(/\s|\\n/, 1)[0] ?? "";
    if (/(?:^|\W|\\n)[A-Z]:$/.test(before) && /^[a-z]/.test(after)) return typed;
    if (!(word && linesKept.has(word)) && mayBeMeant(before, after)) doubt ??= excerpt(newText, at);
    return REAL[typed] ?? typed;
  });
  if (doubt === undefined) return text;
  return new Refusal(
    "invalid_request",
    `"new_string" has backslashes that may stand for line breaks or tabs, or may be meant as they are, as in ${doubt}. Send both strings with real line breaks and tabs, and only the backslashes that belong in the file.`,
  );
}

/** It could as well belong to a Windows path, or to a string in a line of code. */
function mayBeMeant(before: string, after: string): boolean {
  const continuesPath = /\\(?!n)[\w.-]+$/.test(before) && /^[a-z]/.test(after);
  const startsFileName = /[\w.%]$/.test(before) && /^[a-z][\w-]*(?:\.[a-z]|\\(?![nt]|r\\n))/.test(after);
  const endsString = /^["'](?!\w)/.test(after) || (/(?:^|\s)`$/.test(before) && /^`(?!`)/.test(after));
  return continuesPath || startsFileName || endsString;
}

/** In a text that was encoded twice, these may or may not have been doubled too. */
function otherEscapeIn(newText: string, found: string): string | undefined {
  const mark = ["\\\\", '\\"'].find((each) => newText.includes(each) && !found.includes(each));
  return mark && excerpt(newText, newText.indexOf(mark));
}

/** A typed "\n" before a list item or a heading, or between two sentences. */
const TYPED_LINE_END = /\\n(?:[-*]|\d{1,3}\.|#{1,6}) |(?<=\w[.!?])(?:\\n){1,2}[A-Z]/;

/** For Markdown on one line, where a line plainly should have ended outside any quotes. */
export function linesRunTogether(field: string, text: string): Refusal | undefined {
  const at = text.includes("\n") ? -1 : text.search(TYPED_LINE_END);
  const isOpen = (quote: string) => text.slice(0, at).split(quote).length % 2 === 0;
  if (at < 0 || ["`", '"'].some(isOpen)) return undefined;
  return new Refusal(
    "invalid_request",
    `"${field}" has a backslash and an "n" where a line should end, as in ${excerpt(text, at)}. Send real line breaks, or put text that needs the backslash in backticks.`,
  );
}

function excerpt(text: string, at: number): string {
  return quoted(text.slice(Math.max(0, at - 15), at + 20).toWellFormed());
}
