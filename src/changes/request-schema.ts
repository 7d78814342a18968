import * as z from "zod";

export const ACTIONS = ["create", "edit", "patch", "write_file", "remove_file", "delete", "put", "move"] as const;
/** Only a memory takes these, so they are not among those that a model is offered for skills. */
export const ENTRY_ACTIONS = ["add_entry", "replace_entry", "remove_entry"] as const;
export const MAX_OPERATIONS = 20;

const text = z.string().refine((value) => value.isWellFormed(), "holds half of a surrogate pair; send valid Unicode");
/** With capitals, spaces or hyphens. A plain word that is not in the list is no action. */
const respelled = z.string().regex(/[A-Z -]/);
const field = (description: string) => text.nullish().describe(description);

/** `typed` wraps each value that is not free text. */
function schemaWith<const Actions extends readonly string[]>(
  actions: Actions,
  typed: <Value>(type: z.ZodType<Value>, asText?: z.ZodString) => z.ZodType<Value>,
) {
  const putFile = z.union([
    text,
    z.object({ base64: z.string().describe("The file's bytes."), executable: typed(z.boolean()).nullish() }),
  ]);
  const call = z.object({
    action: typed(z.enum(actions), respelled).nullish().describe("What to do. Required, unless `operations` is given."),
    name: field("The skill's name, or category/name."),
    category: field("create, put: the folder to file a new skill under."),
    content: field("create, edit: the whole SKILL.md, with name and description in its YAML frontmatter."),
    old_string: field("patch: the text to replace, copied exactly. It must occur once, unless replace_all is set."),
    new_string: field("patch: the text to put in its place. May be empty."),
    replace_all: typed(z.boolean()).nullish().describe("patch: replace every occurrence."),
    file_path: field("patch, write_file, remove_file: a path from the skill's folder. A patch defaults to SKILL.md."),
    file_content: field("write_file: the whole file."),
    absorbed_into: field('delete: the skill that took over its content, or "" when nothing did.'),
    to: field("move: the skill's new path in the store, such as ops/deploy."),
    files: typed(z.record(z.string(), putFile))
      .nullish()
      .describe("put: every file that the skill's folder is to hold."),
  });
  const operations = typed(z.array(call).min(1).max(MAX_OPERATIONS));
  return call.extend({
    operations: operations.nullish().describe("Several calls, taken all or not at all."),
    summary: field("One line for the approver: what changes, and why."),
    revises: field("The id of a waiting change of yours. This request replaces it, as its next revision."),
  });
}

/** A request once it is normalised. Which fields an action needs is checked afterwards, with a remedy for each. */
export function normalSchema() {
  // Built when it is first needed, since that would be a tenth of the time of a command that only reads.
  normal ??= newNormalSchema();
  return normal;
}

const newNormalSchema = () => schemaWith([...ACTIONS, ...ENTRY_ACTIONS], (type) => type);
let normal: ReturnType<typeof newNormalSchema> | undefined;

/**
 * What MCP and OpenAPI publish; nothing is parsed with it. It also allows each value as text, since some clients check
 * a call against it and would turn away what the gate can read.
 */
export function requestSchema() {
  return schemaWith(ACTIONS, (type, asText = z.string()) => z.union([type, asText.transform(() => z.NEVER)]));
}

export type Call = Omit<z.infer<ReturnType<typeof normalSchema>>, "operations" | "summary" | "revises">;
