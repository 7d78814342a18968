import type { Edit, FileEdit, FileRef } from "../skills/edit.js";
import type { Item, Noun } from "../skills/kinds.js";
import { kindOf, skillAt } from "../skills/kinds.js";
import type { Favour } from "./merge.js";
import type { Review } from "./review.js";
import type { Session } from "./session.js";
import type { Source } from "./source.js";

export const STATES = [
  "pending",
  "conflict",
  "applied",
  "discarded",
  "expired",
  "suppressed",
  "refused",
  "undone",
] as const;
export type State = (typeof STATES)[number];

/** Somebody asks for an edit; an edit went round the gate; or a person disables or enables a skill. */
export const KINDS = ["proposal", "drift", "control"] as const;
export type ChangeKind = (typeof KINDS)[number];

/** Why a change closed, where its state does not say. */
export const CAUSES = ["withdrawn", "already_in_store", "taken_back"] as const;
export type Cause = (typeof CAUSES)[number];

export function isOpen(state: State): boolean {
  return state === "pending" || state === "conflict";
}

/** One thing that a change does to one skill, as it was asked for. Rules are matched against these. */
export interface Effect extends Item {
  action: string;
  /** What a `put`, a half of a move or a control comes to: a create, an edit or a delete. */
  amountsTo?: string | undefined;
  origin: string;
  absorbedInto?: string | undefined;
  /** The bytes are a third party's. */
  isThirdParty?: boolean | undefined;
  /** It was pulled from a branch whose commits count as reviewed. */
  wasReviewed?: boolean | undefined;
  /** A person asked for it, and no agent. */
  byPerson?: boolean | undefined;
}

export interface Actor {
  /** The approver's name in the config where there is one; else an OS user's name, or an origin. */
  name: string;
  /** A platform, "cli", "library", or "policy" for the gate itself. */
  via: string;
  /**
   * A person's platform, or "local", a colon and their id there. Unlike a name, it never comes to mean somebody else.
   */
  account?: string | undefined;
}

export interface Vote extends Actor {
  comment?: string | undefined;
}

interface Revision {
  revision: number;
  by: string;
  via: string;
  at: number;
  /** What a reviewer changed or left out, in a revision of their own. */
  note?: string | undefined;
  /** Its buttons may carry no hash of its lines. */
  isFromSchema1?: boolean | undefined;
}

/** Without `about`, it stays whatever a later revision does. */
export interface Title {
  text: string;
  /** It says what the lines do, which skills move, or what is done to one file. */
  about?: "lines" | "moves" | { path: string } | undefined;
}

/** A revision as it was first shown. */
export interface RevisionContent {
  edit: Edit<FileRef>;
  summary: string;
  review: Review;
}

/** A reviewer's request for another revision than `revision`. */
interface SendBack {
  by: Actor;
  reason: string;
  revision: number;
}

/** How often each file's outside edits have been announced, and when last. A key is a path in a skill, or a pattern. */
export type Announced = Record<string, { times: number; at: number }>;

/** What is stored as a change's JSON: a field can be added, but never renamed without a migration. */
export interface StoredChange {
  id: string;
  kind: ChangeKind;
  state: State;
  cause?: Cause | undefined;
  revision: number;
  createdAt: number;
  /** While open, expiry counts from here; once closed, the keeping of its content does. */
  since: number;
  action: string;
  skillName: string;
  origin: string;
  summary: string;
  /** What the summary is made of, where the gate has worded any of it. */
  titles?: Title[] | undefined;
  effects: Effect[];
  edit: Edit<FileRef>;
  /** The edit as it arrived, once `edit` has been rebased onto other live files. Every rebase starts from it. */
  proposed?: Edit<FileRef> | undefined;
  /** Stands for the live files that it was last rebased onto. */
  rebasedOn?: string | undefined;
  review: Review;
  /** The third party's version that an install or an update brings. */
  source?: Source | undefined;
  /** Where its latest request came from, if the way in knows. */
  session?: Session | undefined;
  /** The commands that it adds and that only ever failed, in the session of this revision or of an earlier one. */
  failedCommands?: string[] | undefined;
  /** Nobody proposed its lines: they were in the store once, and an undo brings them back. */
  isFound?: boolean | undefined;
  /** The key of the last request that went into it. */
  request?: string | undefined;
  /** Why it must be looked at by itself, and is left out of Apply all. */
  doubt?: string | undefined;
  /** The branch of its store's repository that it was proposed on or, once it has been written, written on. */
  branch?: string | undefined;
  /** Says that another branch is checked out, for as long as one is. */
  otherBranch?: string | undefined;
  /**
   * `seen` stands for the live and the approved files that it was found in. `sides` can be chosen, besides the store's.
   */
  conflict?: { cause: string; live: string[]; proposed: string[]; seen: string; sides?: Favour[] } | undefined;
  votes: Vote[];
  /** The latest request for another revision. It is answered once an agent has made one. */
  sendBack?: (SendBack & { isAnswered?: boolean }) | undefined;
  /** How this revision differs from the one that a reviewer edited or sent back. Secrets are masked. */
  comparison?: { revision: number; lines: string[]; more: number } | undefined;
  /** What this revision lacks of a reviewer's edit to an earlier one, since the agent has changed the same lines. */
  unmergedEdit?: { by: string; lines: string[]; more: number } | undefined;
  /** A rule lets it through, so it has no card, and goes live once the user's own checks have passed. */
  appliesWhenChecked?: true | undefined;
  /** On a report of drift. */
  announced?: Announced | undefined;
  /** When its card comes again, after Later. */
  putOffUntil?: number | undefined;
  /** Where the edits were saved that somebody made to its copy in the pending folder. */
  editedCopies?: string[] | undefined;
  decision?: { by: Actor; at: number; reason?: string | undefined; inBulk?: boolean | undefined } | undefined;
  /** The setting that suppressed it, as the config was then. */
  suppressedBy?: string | undefined;
  /** Why it was refused. */
  code?: string | undefined;
  /** The hash of the record that it came from, where that could not be turned into an edit. */
  original?: string | undefined;
  /** Where in the store each deleted skill was archived, by its folder. */
  archives?: Record<string, string> | undefined;
  /** The permissions of the folders that its apply may have removed, by their paths in the store. */
  folderModes?: Record<string, number> | undefined;
  /** The own files that its apply took away with a skill, or is to put back with one, by their paths in the store. */
  ownFiles?: FileEdit<FileRef>[] | undefined;
  /**
   * Files in which its apply wrote over an outside edit, each with its approved version before and after that apply.
   */
  overDrift?: FileEdit<FileRef>[] | undefined;
  /** What its last undo wrote, by paths in the store. That can be a merge, and so more than its edit reversed. */
  undoFiles?: FileEdit<FileRef>[] | undefined;
  /** It has been in the store, so its content is kept for good. */
  wasLive?: boolean | undefined;
  contentDropped?: boolean | undefined;
}

export interface Change extends StoredChange {
  seq: number;
  /** Counts writes, so that work done outside a transaction can tell when it was overtaken. */
  version: number;
  storeId: string;
  /** The store's name in the config that this process has now. */
  store: string;
  /** Oldest first. */
  revisions: Revision[];
}

/** Short enough for a button. With the revision's number, it says which lines a person was shown. */
export function linesHashOf({ review }: Pick<Change, "review">): string {
  return review.linesKey.slice(0, 12);
}

/** It waits for its agent's next revision. */
export function isSentBack({ sendBack }: Pick<Change, "sendBack">): boolean {
  return sendBack !== undefined && !sendBack.isAnswered;
}

/** The first of those that it changes. */
export function itemOf({ edit, effects }: Record<"edit" | "effects", readonly Item[]>): Item {
  return edit[0] ?? effects[0] ?? skillAt("");
}

/** What people call the thing that it changes. */
export function nounOfChange(change: Change): Noun {
  return kindOf(itemOf(change)).noun;
}

/** The single file that it changes, as its store names it. */
export function fileOfChange(change: Change): string | undefined {
  return kindOf(itemOf(change)).isFile ? itemOf(change).folder : undefined;
}

export function isPersonalChange({ edit, effects }: Change): boolean {
  return [...edit, ...effects].some((item) => kindOf(item).isPersonal);
}

/** Why it may no longer be what its author meant. */
export function doubtOf({ doubt, otherBranch }: Change): string | undefined {
  return [doubt, otherBranch].filter(Boolean).join(" ") || undefined;
}

/** A revision with a note is a reviewer's. */
export function isEditedByReviewer({ revisions }: Pick<Change, "revisions">): boolean {
  return revisions.some(({ note }) => note);
}

/** Its edit is in the store while it waits. Applying it writes nothing, and discarding it does. */
export function waitsInStore({ kind }: Pick<Change, "kind">): boolean {
  return kind === "drift";
}

/** Stands in the history for what the gate does by itself. */
export const GATE_ITSELF: Actor = { name: "skillgate", via: "policy" };
