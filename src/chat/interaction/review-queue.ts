import { messageOf } from "../../base/fault.js";
import { quoted, Refusal } from "../../base/refusal.js";
import type { Change } from "../../changes/change.js";
import { fileOfChange, isOpen, isSentBack, itemOf } from "../../changes/change.js";
import type { Combined } from "../../gate/index.js";
import {
  combine,
  getChange,
  hasVoted,
  rebase,
  reread,
  type Scope,
  scopeOfSkill,
  shownNameOf,
} from "../../gate/index.js";
import { nameOf } from "../../skills/edit.js";
import { indexKeyOf } from "../../skills/kinds.js";
import type { Place } from "../adapter.js";
import { listedFor, maySee, ONLY_IN_PRIVATE } from "../audience.js";
import { backlogCard } from "../cards/backlog.js";
import { CHANGES_A_PAGE, reviewCard } from "../cards/lists.js";
import type { PlatformClient } from "../delivery/client.js";
import { ask, saveBatch } from "./confirmations.js";
import type { Context } from "./context.js";

/** Somebody's way through the list, by `seq` and a skill at a time. After a restart they open it again. */
interface Session {
  current: number | undefined;
  next: number[][];
  place: Place;
}

const sessions = new WeakMap<PlatformClient, Map<string, Session>>();

function sessionsOf({ client }: Context): Map<string, Session> {
  const known = sessions.get(client) ?? new Map<string, Session>();
  sessions.set(client, known);
  return known;
}

function sessionKey({ by, event }: Context): string {
  return `${by.name} ${event.place.channel}`;
}

/** A waiting change that stands for the skill of this name. */
export function changeToSkill(context: Context, typed: string): Change | Refusal {
  const { gate, stores } = context;
  const scope = scopeOfSkill(gate, typed, stores);
  const changes = gate.changes
    .list({ ...scope, limit: 50 })
    .filter(({ skillName, edit }) =>
      [skillName, ...edit.map(({ folder }) => nameOf(folder))].includes(nameOf(scope.skill ?? "")),
    );
  if (changes.some((change) => !maySee(context, change))) return ONLY_IN_PRIVATE;
  const files = new Set(changes.filter(fileOfChange).map((change) => shownNameOf(gate, change)));
  if (files.size > 1) {
    return new Refusal(
      "ambiguous_name",
      `${quoted(typed, 80)} fits several files. Name one of: ${[...files].join(", ")}`,
    );
  }
  return (
    changes[0] ?? new Refusal("not_found", `No change waits for a skill named ${quoted(typed, 80)}. See /skills review`)
  );
}

/** The changes to the skill or single file that `about` stands for, or else all that are reviewed here. */
export function scopeAbout({ stores }: Context, about: Change | undefined): Scope {
  return about && fileOfChange(about)
    ? { stores: [about.store], skill: indexKeyOf(itemOf(about)) }
    : { stores, skill: about?.skillName };
}

/** One group for each skill or, `about` one skill, for each change. */
function groupsAbout(context: Context, about: Change | undefined): number[][] {
  const { changes } = context.gate;
  return about
    ? changes.list({ ...scopeAbout(context, about), limit: -1 }).map(({ seq }) => [seq])
    : changes.openBySkill(context.stores);
}

/** `about` is a change to the one skill that is to be listed. */
export async function showReview(
  context: Context,
  wanted: number,
  { inPlace = false, about }: { inPlace?: boolean; about?: Change | undefined } = {},
): Promise<void> {
  const { gate, message } = context;
  const checked = new Set<number>();
  for (;;) {
    const groups = groupsAbout(context, about);
    const pages = Math.ceil(groups.length / CHANGES_A_PAGE);
    const page = Math.min(wanted, Math.max(0, pages - 1));
    const shown = groups.slice(page * CHANGES_A_PAGE, (page + 1) * CHANGES_A_PAGE);
    const oldest = changesOf(
      context,
      shown.map(([seq = 0]) => seq),
    );
    // One that closes when it is checked makes room on the page for another.
    const unchecked = oldest.filter(({ seq }) => !checked.has(seq));
    for (const { id, seq } of unchecked) await getChange(gate, id).finally(() => checked.add(seq));
    if (unchecked.length > 0) continue;
    const rows = listedFor(context, oldest).map((change, at) => ({ change, count: shown[at]?.length ?? 1 }));
    const draw = reviewCard(gate, rows, { total: groups.flat().length, page, pages }, about);
    return void (await (inPlace && message ? context.replace(message, draw) : context.post(draw)));
  }
}

function changesOf({ gate }: Context, seqs: readonly number[]): Change[] {
  return seqs.flatMap((seq) => gate.changes.bySeq(seq) ?? []);
}

export async function openChange(context: Context, change: Change, place?: Place): Promise<void> {
  await rebase(context.gate, reread(context.gate, change)).catch((error) => context.gate.warn(messageOf(error)));
  await context.postCard(change.seq, place);
}

/**
 * From the list: one change or, as a `backlog`, all of its skill's. Deciding opens the next, and those before it come
 * last.
 */
export async function startReview(
  context: Context,
  change: Change,
  about: Change | "backlog" | undefined,
): Promise<void> {
  const groups = groupsAbout(context, about === "backlog" ? undefined : about);
  const at = groups.findIndex((group) => group.includes(change.seq));
  const next = [...groups.slice(Math.max(0, at)), ...groups.slice(0, Math.max(0, at))];
  const session = { current: change.seq, next, place: context.event.place };
  // A terminal goes from card to card by itself.
  if (!context.client.local) sessionsOf(context).set(sessionKey(context), session);
  if (about === "backlog") return openNext(context, session);
  session.next = next.map((group) => group.filter((seq) => seq !== change.seq));
  return openChange(context, change);
}

/** As one diff where its changes can be decided together, and else as a list. */
export async function reviewSkill(context: Context, about: Change): Promise<void> {
  const group = groupsAbout(context, about).flat();
  const waiting = changesOf(context, group);
  const isOneStore = waiting.every(({ storeId }) => storeId === about.storeId);
  if (!isOneStore || !(await combine(context.gate, waiting, context.by))) return showReview(context, 0, { about });
  const session = { current: undefined, next: [group], place: context.event.place };
  sessionsOf(context).set(sessionKey(context), session);
  return openNext(context, session);
}

/** Takes a skill's changes one by one, and then goes on with the review that they were part of. */
export function reviewSingly(context: Context, change: Change): Promise<void> {
  const known = sessionsOf(context).get(sessionKey(context));
  const own = groupsAbout(context, change);
  const others = known?.next.filter((group) => !own.some(([seq = 0]) => group.includes(seq))) ?? [];
  const session = { current: undefined, next: [...own, ...others], place: context.event.place };
  sessionsOf(context).set(sessionKey(context), session);
  return openNext(context, session);
}

export async function continueReview(context: Context, decided: Change): Promise<void> {
  const session = sessionsOf(context).get(sessionKey(context));
  if (session?.current === decided.seq) await openNext(context, session);
}

async function openNext(context: Context, session: Session): Promise<void> {
  const { gate, by } = context;
  const needsThem = (change: Change) =>
    isOpen(change.state) &&
    !isSentBack(change) &&
    !change.putOffUntil &&
    !hasVoted(gate.config, change, by) &&
    maySee(context, change);
  for (let group = session.next.shift(); group; group = session.next.shift()) {
    const waiting = changesOf(context, group).filter(needsThem);
    const combined = waiting.length > 1 ? await combine(gate, waiting, by) : undefined;
    const [first] = combined?.changes ?? waiting;
    if (!first) continue;
    const apart = waiting.filter(({ seq }) => !(combined?.changes ?? [first]).some((each) => each.seq === seq));
    session.current = first.seq;
    session.next.unshift(...apart.map(({ seq }) => [seq]));
    return combined
      ? offerTogether(context, combined, apart.length, session.place)
      : openChange(context, first, session.place);
  }
  sessionsOf(context).delete(sessionKey(context));
  await context.tell("That was the last change of this review.");
}

async function offerTogether(context: Context, combined: Combined, apart: number, place: Place): Promise<void> {
  const token = await saveBatch(context, "apply", combined.changes, { isCombined: true });
  await ask(
    context,
    backlogCard(context.gate.config, combined, apart, token),
    { yes: `confirm:${token}`, no: `cancel:${token}` },
    place,
  );
}
