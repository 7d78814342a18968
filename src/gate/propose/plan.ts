import { Fault } from "../../base/fault.js";
import { Refusal } from "../../base/refusal.js";
import type { Actor, Change, Effect, Title } from "../../changes/change.js";
import { isEditedByReviewer, itemOf } from "../../changes/change.js";
import { diffEdit } from "../../changes/diff.js";
import { parseRequest, type Request } from "../../changes/request.js";
import { checksWith } from "../../changes/review.js";
import type { SessionSource } from "../../changes/session.js";
import { artefactIn } from "../../checks/artefact.js";
import { verdictOf } from "../../guard/finding.js";
import type { Edit } from "../../skills/edit.js";
import { SKILL_FILE } from "../../skills/files.js";
import { kindOf, labelOf } from "../../skills/kinds.js";
import { acrossMoves } from "../../skills/moves.js";
import { entryAt } from "../../skills/read.js";
import { type Assessment, assess, dangerIn } from "../assess.js";
import { disclosedDiffs } from "../disclosure.js";
import type { Gate, Store } from "../gate.js";
import { passesUnread } from "../policy/authorize.js";
import { effectsOf, guessEffects } from "../policy/effects.js";
import { freezeRefusal } from "../policy/freezes.js";
import { pinRefusal } from "../policy/pins.js";
import { policyFor, type Subject } from "../policy/rules.js";
import { traitsOf } from "../policy/shape.js";
import { requireMounted } from "../write/mounted.js";
import { type Base, doubtAboutBase } from "./base.js";
import { type Placed, place } from "./follow-up.js";
import { followLinks } from "./links.js";
import { requestKey } from "./repeats.js";
import { withReviewerEdits } from "./reviewer-edits.js";
import { titled, titlesOf } from "./title.js";
import { type Upstream, upstreamEffects } from "./upstream.js";

export interface ProposeOptions {
  /** Set by the way in, never by the request. */
  origin: string;
  store?: string | undefined;
  /** The other stores that a link may lead the request to. Absent means any. */
  reach?: readonly string[] | undefined;
  /** Refuses a `put` that would drop a live file. */
  keepFiles?: boolean | undefined;
  /** A request that comes again with the same receipt gets the same answer, and nothing happens twice. */
  receipt?: string | undefined;
  upstream?: Upstream | undefined;
  base?: Base | undefined;
  /** Those that went with a deleted skill, and come back with it. */
  ownFiles?: Change["ownFiles"];
  /** A reason for a person to look at it, whatever the mode. */
  doubt?: string | undefined;
  /** It was reviewed elsewhere. What would refuse an agent's change, a pin or readonly, only makes it wait. */
  wasReviewed?: boolean | undefined;
  session?: SessionSource | undefined;
  /** A person asks for it, and no agent. It joins nothing that waits. */
  person?: Actor | undefined;
  /** It is one of many, which are announced together. */
  inDigest?: boolean | undefined;
  /** For a record that a host had already held for approval. */
  queued?: {
    /** Kept with the change, if it cannot be turned into an edit. */
    original?: Buffer;
    stagedAt: number | undefined;
    /**
     * From before the gate's time: it waits whatever the mode, and unless `inDigest` is false is announced in a digest.
     */
    backlog: boolean;
  };
}

/** What is to become of a request, worked out without holding the lock. */
export interface Plan {
  /** The one that really holds its skills. */
  store: Store;
  course: "apply" | "hold" | "suppress" | "refuse";
  /** Nothing would stop this request but that it cannot be resolved. */
  isUnguardedAuto: boolean;
  effects: Effect[];
  summary: string;
  titles?: Title[] | undefined;
  requestKey?: string | undefined;
  placed?: Placed;
  assessment?: Assessment;
  refusal?: Refusal | undefined;
  doubt?: string | undefined;
  appliesWhenChecked?: true | undefined;
}

export async function plan(gate: Gate, store: Store, input: unknown, options: ProposeOptions): Promise<Plan> {
  const request = parseRequest(input);
  const planned = await planIn(gate, store, request, input, options);
  // No store resolves a request through a link that leaves it.
  if (planned.placed || request instanceof Refusal || planned.refusal?.code === "fault") return planned;
  const followed = followLinks(gate, store, request, options.reach);
  if (followed instanceof Refusal) return { ...planned, refusal: followed, isUnguardedAuto: false };
  return followed ? planIn(gate, followed.store, followed.request, followed.request, options) : planned;
}

/** `input` is what the request was read from. */
async function planIn(
  gate: Gate,
  store: Store,
  request: Request | Refusal,
  input: unknown,
  options: ProposeOptions,
): Promise<Plan> {
  const { origin, queued, upstream, wasReviewed } = options;
  const policyOf = (subject: Subject) => {
    const { mode, byRule } = policyFor(store, subject);
    const isHeld =
      (queued && (queued.backlog || (mode === "auto" && !byRule && !store.modeIsExplicit))) ||
      (mode === "auto" && freezeRefusal(gate, store));
    return { mode: isHeld ? "confirm" : mode, isUnguardedAuto: !isHeld && passesUnread(gate, store, subject) };
  };

  let placed: Placed | Refusal;
  try {
    requireMounted(gate, store);
    placed =
      request instanceof Refusal
        ? request
        : keepingReviewerEdits(gate, store, await place(gate, store, request, options));
  } catch (error) {
    if (!(error instanceof Fault) || policyOf({ effects: guessEffects(store, input, origin) }).mode !== "readonly")
      throw error;
    placed = new Refusal("fault", error.message);
  }

  const proposed = placed instanceof Refusal ? [] : placed.edit;
  const diffs = diffEdit(acrossMoves(proposed));
  const asked = placed instanceof Refusal ? guessEffects(store, input, origin) : effectsOf(store, placed, origin);
  const marks = { ...(options.person && { byPerson: true }), ...(wasReviewed && { wasReviewed }) };
  const effects = upstreamEffects(asked, upstream).map((effect) => ({ ...effect, ...marks }));
  const shape = placed instanceof Refusal ? {} : { edit: placed.edit, review: { files: diffs, ...traitsOf(diffs) } };
  const { mode, isUnguardedAuto } = policyOf({ effects, ...shape });
  const pinned = wasReviewed ? undefined : pinRefusal(gate, store, effects);
  const titlesFor = (given: Request | Refusal): Title[] => {
    if (given instanceof Refusal)
      return [{ text: given.code === "unclear_write" ? "write by a command or tool" : "invalid request" }];
    return given.summary === undefined
      ? titlesOf(given.operations, proposed, disclosedDiffs(store.skills, proposed, diffs))
      : [{ text: given.summary }];
  };
  const known = {
    store,
    effects,
    isUnguardedAuto,
    ...titled(titlesFor(request)),
    requestKey: request instanceof Refusal ? undefined : requestKey(request.operations),
  };
  if (placed instanceof Refusal)
    return {
      ...known,
      course: mode === "readonly" ? "suppress" : "refuse",
      refusal: pinned ?? withCause(placed, request),
    };

  const { draft, edit, warnings, base } = placed;
  const isScreened = !isUnguardedAuto || base !== undefined;
  const assessment = await assess(gate, store, edit, {
    thorough: isScreened && mode !== "readonly" && !pinned,
    origin,
    isChecked: mode !== "readonly" && !pinned,
    warnings,
    diffs,
    filesOf: (folder) => draft.live(folder).files,
  });
  const doubt =
    options.doubt ??
    (queued?.stagedAt === undefined ? doubtAboutBase(options.base, placed) : doubtAbout(store, edit, queued.stagedAt));
  const planned = { ...known, placed, assessment, doubt };
  if (mode === "readonly") return { ...planned, course: "suppress" };

  const { review } = assessment;
  const danger = isScreened && !pinned && dangerIn(review);
  const blocked = danger
    ? new Refusal(
        "dangerous",
        `The guard refused this change, and nothing was saved. ${danger} Remove that, or ask the operator to allow the rule for this ${kindOf(itemOf({ edit, effects })).noun}.`,
      )
    : undefined;
  const refusal = (edit.length > 0 ? pinned : undefined) ?? blocked;
  if (refusal) return { ...planned, course: "refuse", refusal };
  // Nothing stands between a stale rewrite and a person's later work but a second look. A patch must find its text.
  const isSuspect = doubt !== undefined && (!queued || placed.steps.some(({ effect }) => effect !== "patch"));
  const isFlawed = verdictOf(review.findings) !== "clear" || checksWith(review, "failed", "error").length > 0;
  const needsEyes = isScreened && (isFlawed || review.unscanned !== undefined);
  const isInQuestion = Boolean(placed.merge?.conflict || upstream?.source.cautions?.length);
  const hasBeenShown = base && !base.appliesWhenChecked;
  if (mode !== "auto" || hasBeenShown || isInQuestion || needsEyes || isSuspect) return { ...planned, course: "hold" };
  if (base || checksWith(review, "running").length > 0)
    return { ...planned, course: "hold", appliesWhenChecked: doubt === undefined || undefined };
  return { ...planned, course: "apply" };
}

/** A model that has copied a tool's output does not see that from a message about the frontmatter or a missed patch. */
function withCause(refusal: Refusal, request: Request | Refusal): Refusal {
  if (request instanceof Refusal || !["invalid_frontmatter", "no_match"].includes(refusal.code)) return refusal;
  const values = request.operations.flatMap((operation) =>
    operation.action === "put" ? [operation.files.get(SKILL_FILE)?.bytes] : Object.values(operation),
  );
  const texts = values.filter((value) => typeof value === "string" || Buffer.isBuffer(value)).map(String);
  const found = texts.map(artefactIn).find(Boolean);
  return found ? new Refusal(refusal.code, `The text that you sent holds ${found}. ${refusal.error}`) : refusal;
}

/** A queue record names no base, so a target that is newer than the record may hold work that the agent never saw. */
function doubtAbout(store: Store, edit: Edit, stagedAt: number): string | undefined {
  // An entry is found by its text, so it cannot be written over unseen.
  for (const item of edit.filter((each) => kindOf(each).madeOf !== "entries")) {
    const isNewer = (path: string) =>
      (entryAt(store.skills.diskPathOf(`${item.folder}/${path}`))?.mtimeMs ?? 0) > stagedAt;
    const newer = item.files.find(({ path }) => isNewer(path));
    if (newer)
      return `${labelOf(item, newer.path)} was modified after the agent staged this, so the agent may not have seen that edit.`;
  }
  return undefined;
}

function keepingReviewerEdits(gate: Gate, store: Store, placed: Placed | Refusal): Placed | Refusal {
  if (placed instanceof Refusal || placed.edit.length === 0 || !placed.base || !isEditedByReviewer(placed.base))
    return placed;
  const { base, merge } = placed;
  return {
    ...placed,
    ...withReviewerEdits(gate, store, base, placed.edit),
    // Every later merge starts from this one.
    ...(merge && { merge: { ...merge, proposed: withReviewerEdits(gate, store, base, merge.proposed).edit } }),
  };
}
