import { filePathIn } from "../config/project-folders.js";
import { type Finding, verdictOf } from "../guard/finding.js";
import type { Move } from "../skills/moves.js";
import { movesIn } from "../skills/moves.js";
import {
  type Cause,
  type Change,
  type ChangeKind,
  doubtOf,
  fileOfChange,
  isSentBack,
  nounOfChange,
  type State,
} from "./change.js";
import type { CheckResult, FileStat } from "./review.js";
import { checksWith } from "./review.js";
import type { Session, SessionCommand } from "./session.js";

/** A change as programs see it: in JSON output, over MCP and HTTP, and in the library. */
export interface ChangeSummary {
  id: string;
  store: string;
  kind: ChangeKind;
  action: string;
  skill_name: string;
  /** Of an instruction file or a memory: its absolute path or, in a project, its path from the project's folder. */
  file?: string;
  timestamp: string;
  origin: string;
  /** Present when follow-ups came by other ways in. */
  origins?: string[];
  summary: string;
  state: State;
  /** Why it closed, where the state does not say. */
  cause?: Cause;
  revision: number;
  /** Oldest first. `note` says what a reviewer changed or left out. */
  revisions: { revision: number; by: string; via: string; timestamp: string; note?: string }[];
  /** While it waits for the agent's next revision. */
  sent_back?: { by: string; reason: string };
  /** Of an install or an update. */
  source?: { url: string; path: string; commit: string };
  /** The skills that it moves. `files` has only what differs in their new places. */
  moves?: Move[];
  /** Where its latest request came from, and how the commands that it adds last ended there. */
  session?: Session & { commands: SessionCommand[] };
  files: FileStat[];
  findings: Finding[];
  checks: CheckResult[];
  /** Why it is left out of "apply all", beyond its findings. */
  warning?: string;
  decided_by?: string;
  reason?: string;
}

export function originsOf(change: Change): string[] {
  return [...new Set([change.origin, ...change.effects.map((effect) => effect.origin)])];
}

/** Why a change needs a look of its own before it is applied. */
export function cautionAbout(change: Change): string | undefined {
  const { review, doubt, otherBranch, source, unmergedEdit, failedCommands } = change;
  if (source?.cautions?.length) return "it has a caution about its source";
  if (verdictOf(review.findings) !== "clear") return "it has findings";
  if (checksWith(review, "failed", "error").length > 0) return "it did not pass a check";
  if (checksWith(review, "running").length > 0) return "its checks have not finished";
  if (failedCommands) return "it adds a command that only ever failed";
  if (review.unscanned) return "it was not scanned";
  if (unmergedEdit) return "it lacks a part of a reviewer's edit";
  if (otherBranch) return "it was proposed on another branch";
  return doubt && "its target was modified after it was staged";
}

export function summaryOf(change: Change): ChangeSummary {
  const { decision, conflict, review, sendBack, source, session } = change;
  const origins = originsOf(change);
  const [file, moves] = [fileOfChange(change), movesIn(change.edit)];
  const remedy = source
    ? "A reviewer settles or discards it."
    : `Read the ${nounOfChange(change)} again and propose the change anew.`;
  const reason = conflict ? `${conflict.cause} ${remedy}` : decision?.reason;
  const warning =
    doubtOf(change) ??
    (change.unmergedEdit &&
      `It lacks a part of the edit that ${change.unmergedEdit.by} made to an earlier revision.`) ??
    (source?.cautions?.join(" ") || undefined) ??
    (review.unscanned && `Not scanned: ${review.unscanned}.`) ??
    (change.failedCommands && `It adds a command that only ever failed: ${change.failedCommands[0]}`);
  return {
    id: change.id,
    store: change.store,
    kind: change.kind,
    action: change.action,
    skill_name: change.skillName,
    ...(file && { file: filePathIn(change.store, file) }),
    timestamp: new Date(change.createdAt).toISOString(),
    origin: change.origin,
    ...(origins.length > 1 && { origins }),
    summary: change.summary,
    state: change.state,
    ...(change.cause && { cause: change.cause }),
    revision: change.revision,
    revisions: change.revisions.map(({ revision, by, via, at, note }) => ({
      revision,
      by,
      via,
      timestamp: new Date(at).toISOString(),
      ...(note && { note }),
    })),
    ...(sendBack && isSentBack(change) && { sent_back: { by: sendBack.by.name, reason: sendBack.reason } }),
    ...(source && { source: { url: source.url, path: source.path, commit: source.commit ?? "" } }),
    ...(moves.length > 0 && { moves }),
    ...(session && { session: { ...session, commands: session.commands ?? [] } }),
    files: review.files,
    findings: review.findings,
    checks: review.checks ?? [],
    ...(warning && { warning }),
    ...(decision && { decided_by: decision.by.name }),
    ...(reason && { reason }),
  };
}
