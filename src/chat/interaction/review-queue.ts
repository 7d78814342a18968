import { messageOf } from "../../base/fault.js";
import { quoted, Refusal } from "../../base/refusal.js";
import type { Change } from "../../changes/change.js";
import { fileOfChange, isOpen, isSentBack, itemOf } from "../../changes/change.js";
import {
  allOpen,
  hasVoted,
  listChanges,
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
import { CHANGES_A_PAGE, reviewCard } from "../cards/lists.js";
import type { PlatformClient } from "../delivery/client.js";
import type { Context } from "./context.js";

/** Somebody's way through the list. After a restart they open it again. */
interface Session {
  current: string;
  next: string[];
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
    .filter(({ skillName }) => skillName === nameOf(scope.skill ?? ""));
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

/** `about` is a change to the one skill that is to be listed. */
export async function showReview(
  context: Context,
  wanted: number,
  { inPlace = false, about }: { inPlace?: boolean; about?: Change | undefined } = {},
): Promise<void> {
  const { gate, message } = context;
  const scope = scopeAbout(context, about);
  const page = Math.min(wanted, Math.max(0, Math.ceil(gate.changes.count(scope) / CHANGES_A_PAGE) - 1));
  const { changes, total } = await listChanges(gate, {
    ...scope,
    limit: CHANGES_A_PAGE,
    offset: page * CHANGES_A_PAGE,
  });
  const draw = reviewCard(gate, listedFor(context, changes), total, page, about);
  await (inPlace && message ? context.replace(message, draw) : context.post(draw));
}

export async function openChange(context: Context, change: Change, place?: Place): Promise<void> {
  await rebase(context.gate, reread(context.gate, change)).catch((error) => context.gate.warn(messageOf(error)));
  await context.postCard(change.seq, place);
}

/** From the list. Deciding it opens the next, and those before it come last. */
export function startReview(context: Context, change: Change, about: Change | undefined): Promise<void> {
  const ids = allOpen(context.gate, scopeAbout(context, about)).map(({ id }) => id);
  const at = ids.indexOf(change.id);
  const next = [...ids.slice(at + 1), ...ids.slice(0, Math.max(0, at))];
  // A terminal goes from card to card by itself.
  if (!context.client.local)
    sessionsOf(context).set(sessionKey(context), { current: change.id, next, place: context.event.place });
  return openChange(context, change);
}

export async function continueReview(context: Context, decided: Change): Promise<void> {
  const { gate, by } = context;
  const session = sessionsOf(context).get(sessionKey(context));
  if (session?.current !== decided.id) return;
  for (let id = session.next.shift(); id; id = session.next.shift()) {
    const change = gate.changes.byId(id);
    if (!change || !isOpen(change.state) || isSentBack(change) || change.putOffUntil) continue;
    if (hasVoted(gate.config, change, by) || !maySee(context, change)) continue;
    session.current = id;
    return openChange(context, change, session.place);
  }
  sessionsOf(context).delete(sessionKey(context));
  await context.tell("That was the last change of this review.");
}
