import { Refusal } from "../base/refusal.js";
import type { Change } from "../changes/change.js";
import { isPersonalChange } from "../changes/change.js";
import type { HistoryEvent } from "../gate/index.js";
import type { Item } from "../skills/kinds.js";
import { kindOf } from "../skills/kinds.js";

/** Who reads a place. Personal text goes only to a private chat, or to a channel with `personal: true`. */
export interface Audience {
  seesPersonal: boolean;
}

export const IN_PRIVATE = "send /skills review to the bot in a private chat";

export const ONLY_IN_PRIVATE = new Refusal(
  "personal",
  "That is personal, so it is not shown here. Ask the bot in a private chat.",
);

const NAME = "🔒 personal";
const redacted = new WeakSet<Change>();

export function maySee({ seesPersonal }: Audience, subject: Change | Item): boolean {
  return seesPersonal || !("id" in subject ? isPersonalChange(subject) : kindOf(subject).isPersonal);
}

/** For a list. Of a change that its readers may not see, nothing is left but that it exists. */
export function listedFor(audience: Audience, changes: readonly Change[]): Change[] {
  return changes.map((change) => {
    if (maySee(audience, change)) return change;
    const { id, seq, version, storeId, kind, state, revision, createdAt, since, action, origin, review } = change;
    const rest: Change = {
      ...{ id, seq, version, storeId, kind, state, revision, createdAt, since, action, origin },
      ...{
        store: "",
        skillName: NAME,
        summary: IN_PRIVATE,

        suppressedBy: change.suppressedBy,
        effects: [],
        edit: [],
        votes: [],
        revisions: [],
      },
      review: { files: [], findings: [], notes: [], linesKey: review.linesKey },
    };
    redacted.add(rest);
    return rest;
  });
}

export function isRedacted(change: Change): boolean {
  return redacted.has(change);
}

export function eventsFor({ seesPersonal }: Audience, events: readonly HistoryEvent[]): HistoryEvent[] {
  return events.map((event) => {
    const { file: _file, reason: _reason, ...rest } = event;
    return seesPersonal || !event.personal ? event : { ...rest, store: "", skill_name: NAME };
  });
}
