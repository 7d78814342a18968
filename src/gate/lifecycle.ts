import { Refusal } from "../base/refusal.js";
import type { Actor, Cause, Change, ChangeKind, Effect, State, StoredChange } from "../changes/change.js";
import { GATE_ITSELF, isOpen, waitsInStore } from "../changes/change.js";
import type { CheckResult, Review } from "../changes/review.js";
import { checksWith } from "../changes/review.js";
import type { EventKind } from "../ledger/history.js";
import { mapEdit, nameOf } from "../skills/edit.js";
import { PLAIN_MODE } from "../skills/files.js";
import type { Assessment } from "./assess.js";
import type { Gate, Store } from "./gate.js";
import { actionOf, distinctEffects } from "./policy/effects.js";
import { retitled } from "./propose/title.js";
import { sessionDetailsAfter } from "./sessions.js";
import { redrawSiblings } from "./siblings.js";
import { drawView, saveEditedCopies } from "./write/pending-folder.js";

// Every write of a change to the ledger is made here, within the caller's transaction.

interface Transition {
  from: readonly State[];
  /** Absent leaves it in its state. */
  to?: State;
  cause?: Cause;
  /** The event in the history. Default: the state that it leads to. */
  logs?: EventKind;
  becomes?: ChangeKind;
}

const OPEN = ["pending", "conflict"] as const;

const EVERY_KIND = {
  revise: { from: OPEN, to: "pending", logs: "revised" },
  vote: { from: ["pending"], to: "pending", logs: "voted" },
  unvote: { from: ["pending"], to: "pending", logs: "unvoted" },
  apply: { from: ["pending"], to: "applied" },
  discard: { from: OPEN, to: "discarded" },
  undo: { from: ["applied"], to: "undone" },
} satisfies Record<string, Transition>;

/** For an edit that is not in the store while it waits. */
const HELD = {
  conflict: { from: ["pending"], to: "conflict", logs: "conflict" },
  resolve: { from: ["conflict"], to: "pending", logs: "reopened" },
  fulfil: { from: OPEN, to: "applied", cause: "already_in_store" },
  expire: { from: OPEN, to: "expired" },
} satisfies Record<string, Transition>;

const TRANSITIONS = {
  proposal: {
    ...EVERY_KIND,
    ...HELD,
    edit: { from: OPEN, to: "pending", logs: "revised" },
    sendBack: { from: OPEN, logs: "sent_back" },
    withdraw: { from: OPEN, to: "discarded", cause: "withdrawn" },
    reopen: { from: ["discarded", "expired", "suppressed", "undone"], to: "pending", logs: "reopened" },
  },
  control: {
    ...EVERY_KIND,
    ...HELD,
    reopen: { from: ["discarded", "expired"], to: "pending", logs: "reopened" },
  },
  drift: {
    ...EVERY_KIND,
    takeBack: { from: ["pending"], to: "expired", cause: "taken_back" },
    /** Nobody decided, but there is nothing left to decide. */
    lapse: { from: ["pending"], to: "expired" },
    /** The reverted edit is written back, and is an outside edit again. */
    restore: { from: ["discarded"], to: "pending", logs: "reopened" },
    /** The edit is no longer in the store, so it waits as any proposal does. */
    reopen: { from: ["discarded", "undone"], to: "pending", logs: "reopened", becomes: "proposal" },
  },
} satisfies Record<ChangeKind, Record<string, Transition>>;

export type LifecycleStep = { [Each in ChangeKind]: keyof (typeof TRANSITIONS)[Each] }[ChangeKind];

const TABLE: Record<ChangeKind, Partial<Record<LifecycleStep, Transition>>> = TRANSITIONS;

export function allows(change: Pick<Change, "kind" | "state" | "source">, step: LifecycleStep): boolean {
  const { kind, state, source } = change;
  // No agent wrote it, so none could mend it.
  if (source && step === "sendBack") return false;
  return TABLE[kind][step]?.from.includes(state) ?? false;
}

/** What a step may alter besides the state. */
type Details = Partial<Omit<StoredChange, "id" | "kind" | "state" | "cause" | "revision" | "createdAt" | "decision">>;

interface Move {
  by: Actor;
  reason?: string | undefined;
  details?: Details | undefined;
  /** The change's new edit. */
  assessment?: Assessment | undefined;
  inBulk?: boolean | undefined;
  keepsPreview?: boolean | undefined;
}

/** Takes one step of the table. Callers ask `allows` first, so a step that it lacks is a bug. */
export function transition(gate: Gate, change: Change, step: LifecycleStep, move: Move): Change {
  const rule = TABLE[change.kind][step];
  if (!rule || !allows(change, step)) throw new Error(`A ${change.state} ${change.kind} cannot take the step ${step}.`);
  const { by, reason, inBulk } = move;
  const now = Date.now();
  const { to = change.state } = rule;
  const next: Change = {
    ...withDetails(gate, { ...change, conflict: rule.to ? undefined : change.conflict }, move.details, move.assessment),
    kind: rule.becomes ?? change.kind,
    state: to,
    cause: rule.cause,
    // Whatever else happens to it is for a person to see.
    appliesWhenChecked: move.details?.appliesWhenChecked,
  };
  if (rule.logs === "revised") {
    const revision = change.revision + 1;
    const head = { revision, by: by.name, via: by.via, at: now, ...(step === "edit" && { note: reason }) };
    Object.assign(next, { revision, revisions: [...change.revisions, head], votes: [], putOffUntil: undefined });
    if (change.kind === "proposal" && move.assessment && move.details?.summary === undefined)
      Object.assign(next, retitled(gate, change, move.assessment.edit));
  }
  if (!isOpen(to)) {
    // Under a clock that is far behind, its content would be due to be dropped at once.
    Object.assign(next, {
      since: Math.max(now, Math.min(change.since, change.createdAt)),
      decision: { by, at: now, reason, inBulk },
    });
    Object.assign(next, { sendBack: undefined, comparison: undefined, putOffUntil: undefined });
    next.review = { ...next.review, checks: next.review.checks?.map(withoutRunning) };
    if (!move.keepsPreview) next.review = { ...next.review, preview: undefined, quotes: undefined };
    // An undo and a later review both start from what was written, not from what first arrived.
    if (step === "apply") Object.assign(next, { proposed: undefined, rebasedOn: undefined, wasLive: true });
  } else if (!isOpen(change.state)) {
    Object.assign(next, { since: now, decision: undefined, votes: [], archives: undefined, overDrift: undefined });
  }

  const saved = save(gate, change, next, move.assessment);
  if (change.appliesWhenChecked && !saved.appliesWhenChecked && isOpen(saved.state))
    gate.ledger.announcements.add("card", saved);
  gate.ledger.sources.follow(saved);
  gate.ledger.history.record(rule.logs ?? eventOf(to), saved, by, reason);
  return saved;
}

function eventOf(state: State): EventKind {
  return state === "pending" ? "reopened" : state;
}

/** Alters a change without a step: its state, and the lines that it adds and removes, stay as they are. */
export function amend(gate: Gate, change: Change, details: Details, assessment?: Assessment): Change {
  const next = withDetails(gate, change, details, assessment);
  if (next.review.linesKey !== change.review.linesKey) throw new Error("Other lines make a new revision.");
  return save(gate, change, next, assessment);
}

function withDetails(gate: Gate, change: Change, details: Details = {}, assessment?: Assessment): Change {
  const content = assessment && { edit: mapEdit(assessment.edit, gate.ledger.blobs.put), review: assessment.review };
  const next = { ...change, ...content, ...details };
  return assessment ? { ...next, ...sessionDetailsAfter(next, assessment) } : next;
}

function save(gate: Gate, before: Change, after: Change, assessment: Assessment | undefined): Change {
  const edited = isOpen(before.state) ? saveEditedCopies(gate, before) : [];
  const editedCopies = edited.length > 0 ? [...(before.editedCopies ?? []), ...edited] : before.editedCopies;
  const saved = gate.ledger.changes.save(before, { ...after, editedCopies });
  if (isCheckDue(before) !== isCheckDue(saved)) noteCheckDue(gate, saved);
  if (isOpen(before.state) !== isOpen(saved.state)) redrawSiblings(gate, saved);
  if (isOpen(before.state) || isOpen(saved.state)) drawView(gate, saved, assessment);
  return saved;
}

function isCheckDue({ state, review, appliesWhenChecked }: Change): boolean {
  return state === "pending" && (appliesWhenChecked === true || checksWith(review, "running").length > 0);
}

function noteCheckDue({ ledger }: Gate, change: Change): void {
  if (isCheckDue(change)) ledger.checksDue.set(change.id, true);
  else ledger.checksDue.delete(change.id);
}

function withoutRunning(check: CheckResult): CheckResult {
  return check.status === "running"
    ? { ...check, status: "error", message: "The change closed before it ran." }
    : check;
}

export interface NewChange {
  kind: ChangeKind;
  origin: string;
  by: Actor;
  effects: Effect[];
  summary: string;
  /** Absent for a request that could not be resolved. */
  assessment?: Assessment | undefined;
  details?: Details | undefined;
  /** It is written in the same breath, so nobody will look for it in the pending folder. */
  isWrittenAtOnce?: boolean | undefined;
  /** For one that is closed from the start. */
  closed?: {
    state: "suppressed" | "refused" | "applied";
    reason?: string | undefined;
    code?: string | undefined;
    suppressedBy?: string;
    original?: Buffer | undefined;
  };
}

const NO_REVIEW: Review = { files: [], findings: [], notes: [], linesKey: "" };

export function addChange(gate: Gate, store: Store, fields: NewChange): Change {
  const { changes, blobs, history } = gate.ledger;
  const { kind, origin, by, summary, assessment, closed } = fields;
  const effects = distinctEffects(fields.effects);
  const review = assessment?.review ?? NO_REVIEW;
  const now = Date.now();
  const change = changes.add({
    storeId: store.id,
    kind,
    state: closed?.state ?? "pending",
    cause: closed?.state === "applied" ? "already_in_store" : undefined,
    revision: 1,
    revisions: [{ revision: 1, by: by.name, via: by.via, at: now }],
    createdAt: now,
    since: now,
    action: actionOf(effects),
    skillName: nameOf((assessment?.edit[0] ?? effects[0])?.folder ?? ""),
    origin,
    summary,
    effects,
    edit: mapEdit(assessment?.edit ?? [], blobs.put),
    review: closed ? { ...review, preview: undefined, checks: review.checks?.map(withoutRunning) } : review,
    votes: [],
    decision: closed && { by: GATE_ITSELF, at: now, reason: closed.reason },
    code: closed?.code,
    suppressedBy: closed?.suppressedBy,
    original: closed?.original && blobs.put({ bytes: closed.original, mode: PLAIN_MODE }).hash,
    ...fields.details,
  });
  gate.ledger.sources.follow(change);
  if (isCheckDue(change)) noteCheckDue(gate, change);
  history.record("proposed", change, by, summary);
  if (closed) history.record(closed.state, change, GATE_ITSELF, closed.reason);
  else if (!fields.isWrittenAtOnce) {
    drawView(gate, change, assessment);
    redrawSiblings(gate, change);
  }
  return change;
}

/** A change is never deleted, so one that was read once can be read again. */
export function reread(gate: Gate, change: Change): Change {
  return gate.changes.bySeq(change.seq) ?? change;
}

export function ifClosed(change: Change): Refusal | undefined {
  return isOpen(change.state) ? undefined : alreadyClosed(change);
}

const DRIFT_VERBS: Partial<Record<State, string>> = { applied: "kept", discarded: "reverted" };

export function alreadyClosed(change: Change): Refusal {
  const { id, state, cause, decision } = change;
  const closed = (how: string) =>
    new Refusal(state === "expired" ? "expired" : "already_decided", `Change ${id} ${how}`);
  if (cause === "taken_back")
    return closed("is closed: the outside edit was taken back, so there is nothing to decide.");
  if (cause === "withdrawn") return closed("was withdrawn by the agent that proposed it.");
  if (cause === "already_in_store") return closed("is closed: the store already holds this change.");
  if (state === "expired")
    return closed(
      allows(change, "reopen") ? "has expired. Undo puts it up for review again." : `is closed. ${decision?.reason}`,
    );
  const verb = (waitsInStore(change) && DRIFT_VERBS[state]) || state;
  const who = decision && decision.by.via !== "policy" ? ` by ${decision.by.name} (${decision.by.via})` : "";
  return closed(`was already ${verb}${who}.`);
}
