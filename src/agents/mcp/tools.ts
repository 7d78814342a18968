import type { Tool } from "@modelcontextprotocol/server";
import * as z from "zod";
import { requestSchema } from "../../changes/request.js";

export const INSTRUCTIONS = `Skills are procedures that you and other agents load in later sessions. Change them only with skill_propose, never by writing their files. A person may have to approve a change first, which can take days: never wait for that, and never tell the user that a pending change is saved.`;

// Some clients send every number as text.
const offset = z.coerce.number().int().min(0).nullish().describe("To read on: the next_offset of the last result.");

export const statusInput = z.object({
  id: z.string().nullish().describe("The id that skill_propose gave. Leave it out for an overview."),
});

export const withdrawInput = z.object({ id: z.string().describe("The id that skill_propose gave.") });

export const explainInput = withdrawInput.extend({
  summary: z.string().describe("Why the change is needed, in one line. It replaces the summary."),
});

export const listInput = z.object({
  query: z.string().nullish().describe("Only skills with all of these words in their name or description."),
  offset,
});

export const viewInput = z.object({
  name: z.string().describe("The skill's name, or category/name."),
  file_path: z.string().nullish().describe("A path within the skill. Default: SKILL.md."),
  offset,
});

export const installInput = z.object({
  source: z.string().describe("owner/repo, owner/repo@skill, a GitHub or GitLab tree URL, or a git URL."),
  skills: z.array(z.string()).nullish().describe("Which of its skills. Leave it out to have several listed."),
  ref: z.string().nullish().describe("A branch, a tag or a whole commit id. Default: the default branch."),
});

const INSTALL = `Propose installing somebody else's skill from a git repository, when the user asks for it. Use this, never another installer. Only sources that the operator allows are fetched. "results" has an answer for each skill, with the statuses of skill_propose: pending is NOT SAVED YET, so do not wait or send it again.`;

const PROPOSE = `Propose a new skill, or a change to one. A skill is a reusable procedure that agents load in later sessions.

Worth saving: a procedure of several steps that worked and will be needed again; a pitfall that cost you tries, with its fix; a way of working that the user corrected you on; a step of a skill that proved wrong or missing.
Not worth saving: a one-off result, a log of this session, what any model knows, an untested guess. Never put a secret in a skill.
Look with skill_list first: a small patch to a skill that exists is better than a second skill like it.

New skill, with all its files in one call:
{"action": "put", "name": "rotate-certs", "files": {"SKILL.md": "---\\nname: rotate-certs\\ndescription: Use when …\\n---\\n\\n1. …", "scripts/check.sh": "…"}, "summary": "…"}
Change one, after reading it with skill_view:
{"action": "patch", "name": "deploy", "old_string": "exact text", "new_string": "new text", "summary": "…"}
Also: create and edit (a whole SKILL.md), write_file, remove_file, delete. A put may not drop files that the skill has. Always give a summary: the approver reads it on a phone.

The call returns at once, with a status:
- pending: NOT SAVED YET. A person will review it, maybe days from now, and the live skill is unchanged until then. Say "proposed", not "saved". Do not wait, poll or send it again. You cannot approve it.
- applied: saved, and live.
- unchanged: the store already holds this.
- suppressed: nothing was saved, since changes are switched off. Do not retry.
- refused: nothing was saved. The error says what to fix.`;

const STATUS = `Find out what became of proposed skill changes. With an id: that change. Without: what is waiting, and what was decided in the last 30 days, with the approvers' reasons. Check it before you propose, so as not to repeat what is waiting or was turned down. Only "applied" is saved; "pending" is not saved yet; "conflict" must be proposed again; one with sent_back waits for you to propose it again, mended, with "revises" and its id. Do not poll: a review can take days.`;

const LIST = `List the live skills, with their descriptions. Use it to find a procedure for your task, and before you propose a new skill. A skill that is still pending is not listed: see skill_status.`;

const VIEW = `Read a live skill's SKILL.md, or another of its files, and see which files it has. Read a skill before you patch it, and copy old_string from here. Pending changes are not in this text.`;

function inputSchemaOf(schema: z.ZodObject): Tool["inputSchema"] {
  const { $schema: _dialect, ...described } = z.toJSONSchema(schema, { io: "input" });
  return described as Tool["inputSchema"];
}

const READS = { readOnlyHint: true, openWorldHint: false };
const ON_OWN_CHANGE = { readOnlyHint: false, destructiveHint: false, idempotentHint: true, openWorldHint: false };

export const TOOLS = [
  {
    name: "skill_propose",
    title: "Propose a skill change",
    description: PROPOSE,
    inputSchema: inputSchemaOf(requestSchema()),
    // Whatever it changes can be undone.
    annotations: { readOnlyHint: false, destructiveHint: false, openWorldHint: false },
  },
  {
    name: "skill_status",
    title: "Check proposed changes",
    description: STATUS,
    inputSchema: inputSchemaOf(statusInput),
    annotations: READS,
  },
  {
    name: "skill_list",
    title: "List skills",
    description: LIST,
    inputSchema: inputSchemaOf(listInput),
    annotations: READS,
  },
  {
    name: "skill_view",
    title: "Read a skill",
    description: VIEW,
    inputSchema: inputSchemaOf(viewInput),
    annotations: READS,
  },
  {
    name: "skill_explain",
    title: "Explain a proposed change",
    description:
      "Give the approver your reason for a change that you proposed and that still waits. Its lines stay as they are.",
    inputSchema: inputSchemaOf(explainInput),
    annotations: ON_OWN_CHANGE,
  },
  {
    name: "skill_withdraw",
    title: "Withdraw a proposed change",
    description: "Take back a change that you proposed and that still waits, when it proves wrong or needless.",
    inputSchema: inputSchemaOf(withdrawInput),
    annotations: ON_OWN_CHANGE,
  },
  {
    name: "skill_install",
    title: "Install a third party's skill",
    description: INSTALL,
    inputSchema: inputSchemaOf(installInput),
    annotations: { readOnlyHint: false, destructiveHint: false, openWorldHint: true },
  },
] as const satisfies Tool[];

export type ToolName = (typeof TOOLS)[number]["name"];

/** Gives a tool's result, which has `success: false` for a refusal. A fault is thrown. */
export type CallTool = (name: ToolName, input: Record<string, unknown>) => Promise<object>;
