import * as z from "zod";
import { CAUSES, KINDS } from "../../changes/change.js";
import { COMMAND_RESULTS } from "../../changes/session.js";
import type { ChangeSummary } from "../../changes/summary.js";
import type { ProposalResult } from "../../gate/index.js";
import type { ChangeStatus, Failure, OwnChangeResult } from "../caller.js";
import { STATE_MEANINGS } from "../states.js";
import type { Health } from "./monitoring.js";

const state = z.enum(Object.keys(STATE_MEANINGS) as ChangeSummary["state"][]);
const id = z.string().meta({ examples: ["20260507-a1b2c3"] });
const taken = { success: z.literal(true), message: z.string().describe("Written for the agent to read.") };

export const listQuery = z.object({
  state: state.optional().describe("Default: the open states, pending and conflict."),
  limit: z.coerce.number().int().min(0).max(500).default(50),
  offset: z.coerce.number().int().min(0).default(0),
});

export const failure = z.object({
  success: z.literal(false),
  code: z.string(),
  error: z.string().describe("The cause and the remedy."),
}) satisfies z.ZodType<Failure>;

const checks = z.array(
  z.object({
    name: z.string(),
    status: z.enum(["passed", "warning", "failed", "running", "error"]),
    message: z.string(),
    file: z.string().exactOptional(),
    line: z.int().exactOptional(),
  }),
);

export const answer = z.discriminatedUnion("status", [
  z.object({ ...taken, status: z.literal("applied"), id, checks: checks.exactOptional() }),
  z.object({
    ...taken,
    status: z.literal("pending"),
    staged: z.literal(true),
    id,
    revision: z.int(),
    checks: checks.exactOptional(),
  }),
  z.object({ ...taken, status: z.literal("suppressed"), suppressed: z.literal(true), id }),
  z.object({ ...taken, status: z.literal("unchanged") }),
  failure.extend({ status: z.literal("refused"), id: id.optional() }),
]) satisfies z.ZodType<ProposalResult>;

export const changeStatus = z.object({
  id,
  skill_name: z.string(),
  file: z.string().optional().describe("The path of an instruction file or a memory."),
  state,
  cause: z.enum(CAUSES).optional().describe("Why it closed, where the state does not say."),
  revision: z.int(),
  decided_by: z.string().optional(),
  reason: z.string().optional().describe("Why it was discarded or refused, or is in conflict."),
}) satisfies z.ZodType<ChangeStatus>;

export const change = changeStatus.extend({
  store: z.string(),
  kind: z.enum(KINDS),
  revisions: z.array(
    z.object({
      revision: z.int(),
      by: z.string(),
      via: z.string(),
      timestamp: z.string().meta({ format: "date-time" }),
      note: z.string().optional().describe("What a reviewer changed or left out."),
    }),
  ),
  source: z
    .object({ url: z.string(), path: z.string(), commit: z.string() })
    .optional()
    .describe("Of an install or an update."),
  session: z
    .object({
      agent: z.string(),
      id: z.string(),
      project: z.string().optional(),
      commands: z.array(z.object({ command: z.string(), result: z.enum(COMMAND_RESULTS) })),
    })
    .optional()
    .describe("Where its latest request came from, and how the commands that it adds last ended there."),
  sent_back: z
    .object({ by: z.string(), reason: z.string() })
    .optional()
    .describe("A reviewer waits for another revision. Send it with revises."),
  action: z.string(),
  timestamp: z.string().meta({ format: "date-time" }),
  origin: z.string(),
  origins: z.array(z.string()).optional(),
  summary: z.string(),
  files: z.array(
    z.object({ path: z.string(), status: z.enum(["added", "modified", "removed"]), added: z.int(), removed: z.int() }),
  ),
  checks,
  findings: z.array(
    z.object({
      rule: z.string(),
      severity: z.enum(["dangerous", "caution"]),
      file: z.string(),
      line: z.int(),
      message: z.string(),
      allowed: z.literal(true).optional(),
    }),
  ),
  warning: z.string().optional(),
}) satisfies z.ZodType<ChangeSummary>;

export const explanation = z.object({ summary: z.string().describe("Why the change is needed, in one line.") });

export const ownChangeSchema = z.object({ ...taken, id, state }) satisfies z.ZodType<OwnChangeResult>;

export const changeListSchema = z.object({ total: z.int(), changes: z.array(change) });

export const health = z.object({
  status: z.enum(["ok", "degraded"]),
  platforms: z.record(z.string(), z.enum(["connecting", "connected", "reconnecting", "failed"])),
  stalled: z.literal(true).optional().describe("The gateway has handled nothing for five seconds."),
  ledger_newer: z.literal(true).optional().describe("A later release has migrated the ledger."),
  store_vanished: z.literal(true).optional().describe("A store's folder is missing."),
  config_rejected: z.literal(true).optional().describe("The config's latest edit was not taken."),
}) satisfies z.ZodType<Health>;
