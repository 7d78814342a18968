import { isDeepStrictEqual } from "node:util";
import type * as z from "zod";
import { quoted, Refusal } from "../base/refusal.js";
import { nearestSpelling, shortened } from "../base/text.js";
import { stripped } from "../skills/entries.js";
import type { SkillFile, SkillFiles } from "../skills/files.js";
import { isExecutable, SKILL_FILE } from "../skills/files.js";
import { type IgnoredField, ignoredFieldsIn } from "./ignored-fields.js";
import { flagOf, isFields, linesRunTogether, normalizeRequest } from "./normalize.js";
import { ACTIONS, type Call, type ENTRY_ACTIONS, MAX_OPERATIONS, normalSchema } from "./request-schema.js";

export { ACTIONS, MAX_OPERATIONS, requestSchema } from "./request-schema.js";

export const MAX_SUMMARY = 500;
const MOST_FIELDS_NAMED = 12;
const REQUEST_FIELDS = ["operations", "revises"];

interface PutFile {
  bytes: Buffer;
  /** Absent keeps the mode of the file that is replaced. */
  executable: boolean | undefined;
}

/** For a memory that is a list of entries. `oldText` is a part of the one that is replaced or removed. */
export interface EntryOperation {
  name: string;
  action: (typeof ENTRY_ACTIONS)[number];
  entry: string;
  oldText: string;
}

/** `ignored` is what else its call had. That refuses the request, if it turns out to remove or overwrite. */
export type Operation = (SkillOperation | EntryOperation) & { ignored?: IgnoredField[] };

type SkillOperation = { name: string } & (
  | { action: "create"; category: string | undefined; content: string }
  | { action: "put"; category: string | undefined; files: Map<string, PutFile> }
  | { action: "edit"; content: string }
  | { action: "patch"; path: string | undefined; oldText: string; newText: string; replaceAll: boolean }
  | { action: "write_file"; path: string; content: string }
  | { action: "remove_file"; path: string }
  | { action: "delete"; absorbedInto: string | undefined }
  | { action: "move"; to: string }
);

export interface Request {
  operations: Operation[];
  summary: string | undefined;
  /** The id of the waiting change that this request replaces. */
  revises: string | undefined;
  /** Nothing had to be respelled, so a host's own tool would read it the same way. */
  isLiteral: boolean;
}

export function parseRequest(input: unknown): Request | Refusal {
  if (input instanceof Refusal) return input;
  const normal = normalizeRequest(input);
  if (!isFields(normal)) {
    const example = '{"action": "patch", "name": "deploy", …}';
    const batch = Array.isArray(normal) ? ' Several calls go in {"operations": […]}.' : "";
    return invalid(`A request is one JSON object, such as ${example}, and this is ${shown(normal)}.${batch}`);
  }
  // Hermes queues a batch under this action.
  const parsed = normalSchema().safeParse(normal.action === "batch" ? { ...normal, action: null } : normal, {
    reportInput: true,
  });
  if (!parsed.success) return invalid(describe(parsed.error.issues[0]));

  const { operations: calls, summary, revises, ...single } = parsed.data;
  if (calls && single.action) return invalid('Give either "action" or "operations", not both.');
  const operations: Operation[] = [];
  let isLiteral = isDeepStrictEqual(input, normal);
  const aroundBatch = calls ? ignoredFieldsIn(normal, REQUEST_FIELDS) : [];
  for (const [index, given] of (calls ?? [single]).entries()) {
    const call = withFieldsInPlace(given);
    const sent = calls ? Object(normal.operations)[index] : normal;
    const operation =
      strayFieldIn(call) ??
      foreignOptionIn(call, sent) ??
      typedLineBreaksIn(call) ??
      operationOf({ ...call, name: call.name ?? single.name }, sent);
    if (operation instanceof Refusal) return calls ? inOperation(index, operation) : operation;
    const ignored = [...aroundBatch, ...ignoredFieldsIn(sent, calls ? [] : REQUEST_FIELDS, operation)];
    operations.push(ignored.length > 0 ? { ...operation, ignored } : operation);
    isLiteral &&= call === given;
  }
  // A host's own tool would ignore those fields too, so it gets such a request only if all that it does is create.
  isLiteral &&= operations.every(({ ignored }) => !ignored) || operations.every(({ action }) => action === "create");
  return {
    operations,
    summary: shortened(summary?.trim() ?? "", MAX_SUMMARY) || undefined,
    revises: revises?.trim() || undefined,
    isLiteral,
  };
}

export function inOperation(index: number, { code, error }: Refusal): Refusal {
  return new Refusal(code, `Operation ${index + 1}: ${error} No operation of this request was taken.`);
}

const namesSupportFile = (path: Call["file_path"]) => Boolean(path) && path?.split("/").at(-1) !== SKILL_FILE;

/**
 * Models mix up the two fields for a whole text, and the actions that change one file. Returns `call` itself if it is
 * in order.
 */
function withFieldsInPlace(call: Call): Call {
  const { action, content, file_content: fileContent, file_path: path } = call;
  if (action === "write_file") return content && !fileContent ? { ...call, file_content: content } : call;
  if (action !== "create" && action !== "edit" && action !== "patch") return call;
  const text = content || fileContent;
  if (action === "edit" && !text && call.old_string) return { ...call, action: "patch" };
  // A text with frontmatter could be meant for SKILL.md, whatever path came with it.
  if (action === "edit" && text && namesSupportFile(path) && !text.startsWith("---")) {
    return { ...call, action: "write_file", file_content: text };
  }
  return !content && fileContent ? { ...call, content: fileContent } : call;
}

/** A field that the action would ignore, though it shows that something else was meant. */
function strayFieldIn({ action, content, file_path: path, files, old_string, new_string }: Call): Refusal | undefined {
  const writesSkillFile = action === "create" || action === "edit";
  if (action === "delete" && path && namesSupportFile(path)) {
    return invalid(
      `"delete" removes the whole skill, but the request names ${quoted(path)}. Use "remove_file" for a file, or leave the path out.`,
    );
  }
  if (action === "move" && path) {
    return invalid(
      `"move" moves the whole skill, but the request names ${quoted(path)}. Use "write_file" and "remove_file" for a file, or leave the path out.`,
    );
  }
  if (old_string && (action === "delete" || action === "remove_file" || action === "write_file")) {
    return invalid(
      `"${action}" is for a whole ${action === "delete" ? "skill" : "file"}, but "old_string" names a passage. Use "patch" to change or remove that, or leave "old_string" out.`,
    );
  }
  if (writesSkillFile && path && namesSupportFile(path)) {
    return invalid(
      `"${action}" writes SKILL.md, but "file_path" names ${quoted(path)}. Use "write_file" for that file, or leave "file_path" out.`,
    );
  }
  if (writesSkillFile && Object.keys(files ?? {}).length > 0) {
    return invalid(
      `"${action}" takes SKILL.md in "content", and no "files". Use "put" with every file in "files", or add each with "write_file".`,
    );
  }
  if (action === "patch" && old_string && new_string === "" && content) {
    return invalid(
      '"new_string" is empty, but "content" is not. Put the new text in "new_string", and leave "content" out.',
    );
  }
  return undefined;
}

/** Options of other file tools. To ignore one would write something else than was meant. */
function foreignOptionIn({ action }: Call, sent: Record<string, unknown>): Refusal | undefined {
  if (action !== "write_file" && action !== "edit" && action !== "patch") return undefined;
  const { append, mode, encoding, executable } = sent;
  const says = (value: unknown, words: RegExp) => typeof value === "string" && words.test(value);
  if (flagOf(append) === true || says(mode, /^a(?:ppend)?$/i))
    return invalid(
      `"${action}" cannot append. Leave that option out, and send the whole file or "patch" its last line.`,
    );
  if (says(encoding, /^base64$/i) || flagOf(executable) === true) {
    return invalid(
      `"${action}" takes plain text, and neither "encoding" nor "executable". Leave that out, or use "put" with the file as {"base64": "…", "executable": true}.`,
    );
  }
  return undefined;
}

function typedLineBreaksIn({ action, content, file_content, file_path: path }: Call): Refusal | undefined {
  const [field, text] = action === "write_file" ? ["file_content", file_content] : ["content", content];
  const writesWholeText = action === "create" || action === "edit" || action === "write_file";
  if (!writesWholeText || !text || (path && !/\.md$/i.test(path))) return undefined;
  if (text.startsWith("---\\n"))
    return invalid(`"${field}" has a backslash and an "n" where its lines should end. Send real line breaks.`);
  const body = text.startsWith("---") ? text.slice(text.indexOf("\n---") + "\n---".length) : text;
  return linesRunTogether(field, body.trim());
}

function operationOf(given: Call, sent: Record<string, unknown>): Operation | Refusal {
  const { action, content, file_path: path } = given;
  const whatItHas = () => {
    const fields = Object.keys(sent).filter((key) => sent[key] != null && sent[key] !== "");
    const named = fields.slice(0, MOST_FIELDS_NAMED).map((key) => quoted(key, 40));
    return named.length > 0 ? ` The request has only ${named.join(", ")}.` : "";
  };
  if (!action) return invalid(`The request has no "action". Use one of ${ACTIONS.join(", ")}.${whatItHas()}`);
  const needs = (key: string, what: string) => invalid(`The action "${action}" needs "${key}": ${what}.${whatItHas()}`);
  const name = given.name?.trim();
  if (!name) return needs("name", "the skill's name");
  const category = given.category?.trim() || undefined;

  switch (action) {
    case "create":
      return content
        ? { action, name, category, content }
        : needs("content", "the whole SKILL.md, or the whole of a single file");
    case "edit":
      return content
        ? { action, name, content }
        : needs("content", "the whole SKILL.md, or the whole of a single file");
    case "patch": {
      const { old_string: oldText, new_string: newText } = given;
      if (!oldText && content)
        return path ? { action: "write_file", name, path, content } : { action: "edit", name, content };
      if (!oldText) return needs("old_string", "the text to replace");
      if (typeof newText !== "string") return needs("new_string", 'the new text, or "" to remove the old');
      return { action, name, path: path || undefined, oldText, newText, replaceAll: given.replace_all ?? false };
    }
    case "write_file":
      if (!path) return needs("file_path", 'a path within the skill, such as "references/api.md"');
      if (typeof given.file_content !== "string") return needs("file_content", "the whole file");
      return { action, name, path, content: given.file_content };
    case "remove_file":
      return path ? { action, name, path } : needs("file_path", "the file's path within the skill");
    case "delete":
      return { action, name, absorbedInto: given.absorbed_into?.trim() || undefined };
    case "move": {
      const to = given.to?.trim();
      return to ? { action, name, to } : needs("to", 'the skill\'s new path, such as "ops/deploy"');
    }
    case "add_entry":
    case "replace_entry":
    case "remove_entry": {
      const entry = action === "remove_entry" ? "" : stripped(content || given.new_string || "");
      const oldText = given.old_string ?? "";
      if (action !== "add_entry" && !stripped(oldText)) return needs("old_string", "a part of the entry");
      return entry || action === "remove_entry"
        ? { action, name, entry, oldText }
        : needs("content", "the whole entry");
    }
    case "put": {
      const files = given.files ? decodeFiles(given.files) : needs("files", "each file's content by its path");
      return files instanceof Refusal ? files : { action, name, category, files };
    }
  }
}

function decodeFiles(given: NonNullable<Call["files"]>): Map<string, PutFile> | Refusal {
  const files = new Map<string, PutFile>();
  for (const [path, file] of Object.entries(given)) {
    if (typeof file === "string") {
      files.set(path, { bytes: Buffer.from(file), executable: undefined });
      continue;
    }
    // Node skips what is not base64, which would store other bytes than were meant.
    const encoded = file.base64.replace(/\s+/g, "").replace(/={1,2}$/, "");
    if (/[^\w+/-]/.test(encoded) || encoded.length % 4 === 1) {
      return invalid(
        `The "base64" of ${quoted(path)} is not base64. Encode the file's bytes, or give text as a string.`,
      );
    }
    files.set(path, { bytes: Buffer.from(encoded, "base64"), executable: file.executable ?? undefined });
  }
  return files;
}

const WANTED: Record<string, string> = {
  record: 'a JSON object of each file\'s text by its path, such as {"SKILL.md": "…"}',
  boolean: "a JSON boolean, true or false",
};

function shown(value: unknown): string {
  if (typeof value === "string") return `the text ${quoted(value, 60)}`;
  if (Array.isArray(value)) return "a list";
  return isFields(value) ? "an object" : String(value);
}

function actionNear(sent: unknown): string {
  const near = typeof sent === "string" && nearestSpelling(sent, ACTIONS, 0.6);
  return near ? ` Did you mean "${near}"?` : "";
}

function describe(issue: z.core.$ZodIssue | undefined): string {
  const where = quoted(issue?.path.map(String).join(".") ?? "");
  switch (issue?.code) {
    case "invalid_value":
      return `${where} must be one of ${ACTIONS.join(", ")}, and is ${shown(issue.input)}.${actionNear(issue.input)}`;
    case "invalid_type":
      return `${where} has the wrong type: it is ${shown(issue.input)}. Give ${WANTED[issue.expected] ?? `a JSON ${issue.expected}`}.`;
    case "invalid_union":
      return `${where} must be the file's text, or {"base64": "…", "executable": false}.`;
    case "too_big":
    case "too_small":
      return `${where} takes 1 to ${MAX_OPERATIONS} operations. Send that many in one request.`;
    default:
      return `${where} ${issue?.message}.`;
  }
}

function invalid(error: string): Refusal {
  return new Refusal("invalid_request", error);
}

/** The request that makes these files all that a skill holds. */
export function putRequest(name: string, files: SkillFiles) {
  return { action: "put", name, files: encodedFiles(files) };
}

export function encodedFiles(files: Iterable<[string, SkillFile]>) {
  return Object.fromEntries(
    [...files].map(([path, { bytes, mode }]) => [
      path,
      { base64: bytes.toString("base64"), executable: isExecutable(mode) },
    ]),
  );
}

/** The request that leaves these files in each of these folders. Without a SKILL.md, the skill is deleted. */
export function wholeSkillsRequest(skills: readonly { folder: string; after: SkillFiles }[]): object {
  const operations = skills.map(({ folder, after }) =>
    after.has(SKILL_FILE) ? putRequest(`./${folder}`, after) : { action: "delete", name: `./${folder}` },
  );
  return operations.length === 1 ? { ...operations[0] } : { operations };
}
