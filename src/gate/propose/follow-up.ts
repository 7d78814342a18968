import { quoted, Refusal } from "../../base/refusal.js";
import type { Change } from "../../changes/change.js";
import { isEditedByReviewer, isSentBack } from "../../changes/change.js";
import { diffEdit } from "../../changes/diff.js";
import { Draft } from "../../changes/draft.js";
import type { ResolveOptions } from "../../changes/operations.js";
import { Conflict, rebaseSkill } from "../../changes/rebase.js";
import type { Operation, Request } from "../../changes/request.js";
import { type Resolved, resolve } from "../../changes/resolve.js";
import { checksWith } from "../../changes/review.js";
import type { Piece } from "../../changes/rewrite.js";
import { keepingPieces } from "../../changes/rewrite.js";
import type { Session } from "../../changes/session.js";
import { isSameSession, sessionKey } from "../../changes/session.js";
import { originsOf } from "../../changes/summary.js";
import type { Edit } from "../../skills/edit.js";
import { mapEdit, nameOf, shownFiles, storeFiles, withEdit } from "../../skills/edit.js";
import { SKILL_FILE } from "../../skills/files.js";
import { indexKeyOf, kindOf } from "../../skills/kinds.js";
import { movesIn } from "../../skills/moves.js";
import type { Gate, Store } from "../gate.js";
import { ifClosed } from "../lifecycle.js";
import { rebase } from "../rebase/rebase.js";
import { resolveAlone } from "./base.js";
import type { ProposeOptions } from "./plan.js";
import { type Merge, placeUpstream } from "./upstream.js";

export interface Placed extends Resolved {
  draft: Draft;
  /** The waiting change that the request builds on. The edit is then both together. */
  base?: Change;
  /** The edit takes the place of the base's, and holds nothing of it. */
  replacesBase?: boolean;
  merge?: Merge | undefined;
  unmergedEdit?: Change["unmergedEdit"];
}

const MAY_BE_WAITING = new Set(["skill_not_found", "file_not_found", "no_match"]);
const MOST_TRIED = 25;

/** Resolves a request against the live store or, where it only makes sense there, on top of a waiting change. */
export async function place(
  gate: Gate,
  store: Store,
  { operations, revises }: Pick<Request, "operations" | "revises">,
  options: ResolveOptions & Pick<ProposeOptions, "origin" | "upstream" | "session" | "person" | "base">,
): Promise<Placed | Refusal> {
  if (options.upstream) return placeUpstream(gate, store, operations, options.upstream);
  if (revises) return placeAsRevision(gate, store, { operations, revises }, options);
  const { origin } = options;
  const draft = new Draft(store.skills);
  const alone = resolveAlone(gate, store, operations, options);
  if (options.person) return alone instanceof Refusal ? alone : { ...alone, draft };
  if (alone instanceof Refusal && !MAY_BE_WAITING.has(alone.code)) return alone;
  const created = alone instanceof Refusal ? [] : alone.edit.filter(({ kind }) => kind === "create");
  const names = alone instanceof Refusal ? operations.flatMap(namesIn) : created.map(({ folder }) => folder);

  let refusal = alone instanceof Refusal ? alone : undefined;
  for await (const { base, draft: draftOnTop } of waitingBases(gate, store, names, origin)) {
    const triesAgain = base.edit.some(
      ({ kind, folder }) => kind === "create" && isSecondTry(store, operations, folder, names),
    );
    if (!refusal && !triesAgain) continue;
    const onTop = draftOnTop();
    const together = resolve(onTop, operations, options);
    if (!(together instanceof Refusal)) return { ...together, draft: onTop, base };
    // "No such skill" would mislead an agent whose skill is there, only not approved yet.
    if (refusal?.code === "skill_not_found" || (refusal && together.code === "invalid_request")) refusal = together;
  }
  if (alone instanceof Refusal) return refusal ?? alone;
  const sentBack = await sentBackFor(gate, store, alone.edit, origin);
  if (sentBack) return { ...alone, draft, base: sentBack, replacesBase: true };
  if (alone.merge?.conflict) return { ...alone, draft };
  return { ...alone, draft, ...(await joinedToWaiting(gate, store, alone, operations, options)) };
}

/**
 * An agent cannot see what waits, so it writes from the live text again. The new edit then joins what its session has
 * written to that skill. It also joins a change that it mends, and one that a reviewer has edited, or it would stand
 * beside that with the edit undone.
 */
async function joinedToWaiting(
  gate: Gate,
  store: Store,
  { edit, steps }: Resolved,
  operations: Operation[],
  { origin, session }: Pick<ProposeOptions, "origin" | "session">,
) {
  const isMove = (each: Edit<unknown>) => each.length > 0 && each.every(({ movePartner }) => movePartner);
  // Twenty moves, made one by one, are one reorganisation.
  const moves = session && isMove(edit) ? gate.ledger.changes.recall(sessionKey(session)) : [];
  const wholeFiles = new Set(
    operations.flatMap((operation, at) =>
      "content" in operation ? `${steps[at]?.folder}/${"path" in operation ? operation.path : SKILL_FILE}` : [],
    ),
  );
  const items =
    edit.length > 0 || wholeFiles.size === 0 ? edit : steps.map(({ folder }) => store.skills.itemAt(folder));
  const candidates = [
    ...waitingOn(gate, store, items.map(indexKeyOf), origin),
    ...moves.filter((change) => change.storeId === store.id && isMove(change.edit)),
  ];
  for (const candidate of candidates) {
    const isMend = edit.length > 0 && mends(gate, candidate, edit, origin);
    const isSecondTry = isMend || (isEditedByReviewer(candidate) && repeatsLinesOf(gate, candidate, edit));
    if (!isSecondTry && !continuesSession(candidate, edit, origin, session)) continue;
    const base = await rebase(gate, candidate);
    if (base.state !== "pending" || base.otherBranch) continue;
    const waiting = mapEdit(base.edit, gate.ledger.blobs.get);
    const kept = isMend ? withoutFailingHunks(base, waiting, edit) : withoutRewritten(waiting, edit, wholeFiles);
    if (edit.length === 0 && (isEditedByReviewer(base) || storeFiles(kept).length === storeFiles(waiting).length))
      continue;
    const draft = new Draft(store.skills, kept);
    const onTop = edit.map((skill) =>
      rebaseSkill(skill, { files: draft.files(skill.folder), untouchable: [] }, { favour: "proposed", isSecondTry }),
    );
    if (onTop.some((each) => each instanceof Conflict)) continue;
    for (const { folder, files } of onTop.flatMap((each) => (each instanceof Conflict ? [] : each)))
      draft.set(folder, withEdit(draft.files(folder), files));
    return { base, draft, edit: draft.edit(movesIn(edit)), merge: undefined };
  }
  return undefined;
}

/** A memory's notes have nothing to do with each other. A waiting edit follows a move, and so need not join it. */
function continuesSession(change: Change, edit: Edit, origin: string, session: Session | undefined): boolean {
  const [had, has] = [change.edit, edit].map((each) => movesIn(each).length > 0);
  const movesItAgain = movesIn(edit).some(({ from }) => change.edit.some(({ folder }) => folder === from));
  return (
    isSameSession(change.session, session) &&
    change.origin === origin &&
    !isSentBack(change) &&
    had === has &&
    (had || change.edit.every(({ kind }) => kind !== "delete")) &&
    !movesItAgain &&
    edit.every((item) => kindOf(item).madeOf === "lines")
  );
}

/**
 * An agent that has read the live text again does not see what waits, so a whole file drops nothing by leaving it out.
 * It replaces the waiting file only where its writer shows that it knows: it repeats a waiting line, rewrites the same
 * live line, or is the live text.
 */
function withoutRewritten(waiting: Edit, rewrite: Edit, wholeFiles: Set<string>): Edit {
  // A heading or a few words may be written twice by chance.
  const isTelling = (line: string) => /^\S+ [+-](?!#)(?:\S+\s+){2}\S/.test(line);
  const lines = new Set(changedLinesIn(rewrite).filter(isTelling));
  const changed = new Set(storeFiles(rewrite).map(({ path }) => path));
  return waiting.flatMap((skill) => {
    const files = skill.files.filter((file) => {
      const path = `${skill.folder}/${file.path}`;
      if (skill.kind !== "update" || !wholeFiles.has(path)) return true;
      return changed.has(path) && !changedLinesIn([{ ...skill, files: [file] }]).some((line) => lines.has(line));
    });
    return files.length > 0 || skill.files.length === 0 ? { ...skill, files } : [];
  });
}

/** Where a mend leaves the live text alone, merging it would keep the damage. The change's other hunks stay. */
function withoutFailingHunks({ review }: Change, waiting: Edit, mend: Edit): Edit {
  const mended = new Set(shownFiles(mend).map(({ path }) => path));
  const isSound = ({ file: { path }, hunks }: Piece) =>
    !mended.has(path) ||
    !checksWith(review, "failed").some(
      ({ file, line = 0 }) => file === path && hunks.some(({ newFrom, newTo }) => newFrom < line && line <= newTo),
    );
  const rest = keepingPieces(Number.MAX_SAFE_INTEGER, (pieces) => pieces.filter(isSound))(waiting, []);
  return rest instanceof Refusal ? waiting : rest;
}

/** A second try at a file that failed a check, or another file of a skill whose references failed. */
function mends(gate: Gate, change: Change, edit: Edit, origin: string): boolean {
  const failures = originsOf(change).every((each) => each === origin) ? checksWith(change.review, "failed") : [];
  if (failures.length === 0) return false;
  const waiting = mapEdit(change.edit, gate.ledger.blobs.get);
  const paths = new Set(storeFiles(waiting).map(({ path }) => path));
  const isElsewhere = storeFiles(edit).every(({ path }) => !paths.has(path));
  if (isElsewhere) return failures.some(({ name }) => name === "references");
  return overlap(waiting, edit) || repeatsLinesOf(gate, change, edit);
}

function repeatsLinesOf(gate: Gate, change: Change, edit: Edit): boolean {
  const lines = new Set(changedLinesIn(edit));
  return change.revisions.some(({ revision }) => {
    const earlier = gate.changes.revisionOf(change, revision)?.edit ?? [];
    return changedLinesIn(mapEdit(earlier, gate.ledger.blobs.get)).some((line) => lines.has(line));
  });
}

/** Each line with words in it that the edit adds or removes, with its file. A file that is no text is one line. */
function changedLinesIn(edit: Edit): string[] {
  return edit.flatMap((skill) =>
    diffEdit([skill]).flatMap(({ path, hunks, oldLines, newLines }) => {
      const lines = hunks.flatMap(({ from, to, newFrom, newTo }) => [
        ...oldLines.slice(from, to).map((line) => `-${line.trim()}`),
        ...newLines.slice(newFrom, newTo).map((line) => `+${line.trim()}`),
      ]);
      const telling = hunks.length > 0 ? lines.filter((line) => /[\p{L}\p{N}]/u.test(line)) : [""];
      return telling.map((line) => `${skill.folder}/${path} ${line}`);
    }),
  );
}

/**
 * Without a host's rules two categories may each hold a skill of one name, so there a named category makes it another
 * skill.
 */
function isSecondTry(store: Store, operations: Operation[], waiting: string, created: string[]): boolean {
  // A memory's first entries are each a change of their own.
  if (operations.every((operation) => "entry" in operation)) return false;
  const namesOnePlace =
    store.skills.format.hostRules !== undefined && operations.every(({ action }) => action !== "put");
  const isLoose = (folder: string) => namesOnePlace || !folder.includes("/");
  return created.some((folder) => folder === waiting || (isLoose(folder) && nameOf(folder) === nameOf(waiting)));
}

function namesIn(operation: Operation): string[] {
  return operation.action === "delete" && operation.absorbedInto
    ? [operation.name, operation.absorbedInto]
    : [operation.name];
}

/**
 * The pending changes to these skills that a request may build on, each with the store as that change would leave it.
 */
export async function* waitingBases(gate: Gate, store: Store, names: string[], origin: string) {
  for (const candidate of waitingOn(gate, store, names, origin)) {
    const base = await rebase(gate, candidate);
    const draft = () => new Draft(store.skills, mapEdit(base.edit, gate.ledger.blobs.get));
    if (base.state === "pending" && !base.otherBranch) yield { base, draft };
  }
}

/**
 * Newest first. An HTTP agent is a stranger to the others, so it builds only on its own changes. Nobody builds on a
 * third party's.
 */
function waitingOn(gate: Gate, store: Store, names: string[], origin: string): Change[] {
  const changes = [...new Set(names.map(nameOf))].flatMap((name) =>
    gate.ledger.changes.ofSkill(store.name, name, { open: true, limit: MOST_TRIED }),
  );
  return [...new Map(changes.map((change) => [change.seq, change])).values()]
    .filter(
      (change) =>
        change.kind === "proposal" && !change.source && (!origin.startsWith("http:") || change.origin === origin),
    )
    .sort((a, b) => b.seq - a.seq);
}

/** For a request with `revises`. It takes that change's place or, where it makes sense only on top of it, amends it. */
async function placeAsRevision(
  gate: Gate,
  store: Store,
  { operations, revises }: { operations: Operation[]; revises: string },
  options: ResolveOptions & { origin: string },
): Promise<Placed | Refusal> {
  const known = ownChange(gate, revises, { origin: options.origin, store: store.name });
  const base = known instanceof Refusal ? known : await rebase(gate, known).then((now) => ifClosed(now) ?? now);
  if (base instanceof Refusal)
    return new Refusal(base.code, `${base.error} Leave "revises" out to propose a new change.`);
  const draft = new Draft(store.skills);
  const alone = resolveAlone(gate, store, operations, options);
  if (!(alone instanceof Refusal)) return { ...alone, draft, base, replacesBase: true };
  if (base.conflict) return alone;
  const onTop = new Draft(store.skills, mapEdit(base.edit, gate.ledger.blobs.get));
  const together = resolve(onTop, operations, options);
  return together instanceof Refusal ? alone : { ...together, draft: onTop, base };
}

/** The change that was sent back to this origin, and whose lines this edit proposes anew. */
async function sentBackFor(gate: Gate, store: Store, edit: Edit, origin: string): Promise<Change | undefined> {
  const candidates = edit
    .flatMap((item) => gate.changes.ofSkill(store.name, indexKeyOf(item), { open: true, limit: MOST_TRIED }))
    .filter((change) => isSentBack(change) && originsOf(change).includes(origin));
  for (const candidate of candidates) {
    const change = await rebase(gate, candidate);
    // A conflict was made against another text, whose line numbers say nothing here.
    const paths = storeFiles(change.edit).map(({ path }) => path);
    const isAnswer = change.conflict
      ? storeFiles(edit).some(({ path }) => paths.includes(path))
      : overlap(mapEdit(change.edit, gate.ledger.blobs.get), edit);
    if (isSentBack(change) && isAnswer) return change;
  }
  return undefined;
}

/** Whether two edits of the same live files touch the same or neighbouring lines. */
function overlap(first: Edit, second: Edit): boolean {
  return first.some((skill) => {
    const others = diffEdit(second.filter(({ folder }) => folder === skill.folder));
    return (others.length > 0 ? diffEdit([skill]) : []).some((file) => {
      const other = others.find(({ path }) => path === file.path);
      if (!other || file.hunks.length === 0 || other.hunks.length === 0) return other !== undefined;
      return file.hunks.some((one) => other.hunks.some(({ from, to }) => from <= one.to && one.from <= to));
    });
  });
}

export interface Proposer {
  origin: string;
  /** Absent means any. */
  store?: string | undefined;
}

/** By its whole id, since an end of one could be used to find the ids of others. */
export function ownChange(
  gate: Gate,
  id: string,
  { origin, store }: Proposer,
  { alone = true } = {},
): Change | Refusal {
  const change = gate.changes.byId(id.trim());
  const origins = change?.kind === "proposal" && (store ?? change.store) === change.store ? originsOf(change) : [];
  if (!change || !origins.includes(origin)) {
    const error = `There is no change ${quoted(id, 40)} that came from ${quoted(origin)}. Give the whole id that the answer named.`;
    return new Refusal("not_found", error);
  }
  const shared = `Change ${id} also holds work that came by another way in. Leave it to a person.`;
  return ifClosed(change) ?? (alone && origins.length > 1 ? new Refusal("not_allowed", shared) : change);
}
