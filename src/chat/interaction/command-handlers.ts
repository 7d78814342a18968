import { setImmediate as nextTurn } from "node:timers/promises";
import { parseTime } from "../../base/dates.js";
import { quoted, Refusal } from "../../base/refusal.js";
import {
  atRevision,
  type Change,
  controlSkill,
  HISTORY_FILTERS,
  historyFilters,
  reportOnLibrary,
  type SkillControl,
  scopeOfSkill,
} from "../../gate/index.js";
import { eventsFor, ONLY_IN_PRIVATE } from "../audience.js";
import { historyCard, libraryCard, skillsCard } from "../cards/lists.js";
import { controlSentence } from "../wording.js";
import { applyChange } from "./actions.js";
import { readArguments } from "./arguments.js";
import { askAboutAll } from "./bulk-actions.js";
import type { Context } from "./context.js";
import { revise } from "./editing.js";
import { showDiff } from "./reading.js";
import { parseRewrite, rewriteOf } from "./reply.js";
import { changeToSkill, openChange, showReview } from "./review-queue.js";
import { offerSkill, showSkill } from "./skill-reading.js";

/** `first` is the first word after the command's name, and `rest` all that follows it. A refusal is told to the sender. */
export type Handler = (context: Context, first: string, rest: string) => Promise<unknown> | Refusal;

const PAGE = /^[1-9]\d{0,8}$/;
const REVISION = /^(?:(?:--|—)?revision |r)?(\d{1,9})$/i;

const joined = (first: string, rest: string) => `${first} ${rest}`.trim();

/** No word of a command is ever ignored. */
export function unexpected(words: string, usage: string): Refusal {
  return new Refusal(
    "invalid_request",
    `Nothing was done, since ${quoted(words, 60)} is not understood here. Send it as /skills ${usage}`,
  );
}

export function onChange(handle: (context: Context, change: Change, rest: string) => ReturnType<Handler>): Handler {
  return (context, id, rest) => {
    const change = context.findChange(id);
    return change instanceof Refusal ? change : handle(context, change, rest);
  };
}

export function orAll(verb: "apply" | "discard", handle: Handler): Handler {
  return (context, first, rest) => {
    if (first.toLowerCase() !== "all") return handle(context, first, rest);
    const about = rest ? changeToSkill(context, rest) : undefined;
    return about instanceof Refusal ? about : askAboutAll(context, verb, about);
  };
}

export function onSkill(control: SkillControl): Handler {
  return async (context, first, rest) => {
    const { gate, by, stores } = context;
    const result = await controlSkill(gate, control, joined(first, rest), { by, stores });
    return context.tell(result instanceof Refusal ? result.error : controlSentence(result));
  };
}

export const review: Handler = (context, first, rest) => {
  const [, skill, page = "1"] = /^(.*?)(?:(?:^| )([1-9]\d{0,8}))?$/s.exec(joined(first, rest)) ?? [];
  const about = skill ? changeToSkill(context, skill) : undefined;
  return about instanceof Refusal ? about : showReview(context, Number(page) - 1, { about });
};

export const show: Handler = (context, first, rest) => {
  const change = context.findChange(first);
  if (!(change instanceof Refusal)) return rest ? unexpected(rest, "show ID") : openChange(context, change);
  const skill = context.readSkill(joined(first, rest));
  if (skill instanceof Refusal) return skill.code === "ambiguous_name" || skill === ONLY_IN_PRIVATE ? skill : change;
  const waiting = changeToSkill(context, skill.folder);
  return offerSkill(context, skill, waiting instanceof Refusal ? undefined : waiting);
};

export const read: Handler = (context, first, rest) => {
  const given = readArguments(joined(first, rest), ["at"]);
  if (given instanceof Refusal) return given;
  const [name = "", ...path] = given.words;
  const at = given.options.at === undefined ? undefined : parseTime(given.options.at, "end");
  const skill = at instanceof Refusal ? at : context.readSkill(name, at);
  return skill instanceof Refusal ? skill : showSkill(context, skill, path.join(" ") || undefined);
};

export const diff = onChange((context, change, rest) => {
  const revision = REVISION.exec(rest)?.[1];
  if (rest && !revision) return unexpected(rest, "diff ID [revision]");
  const version = atRevision(context.gate, change, revision ? Number(revision) : undefined);
  return version instanceof Refusal ? version : showDiff(context, version);
});

export const apply = onChange((context, change, rest) => {
  const revision = REVISION.exec(rest)?.[1];
  if (!rest || revision) return applyChange(context, change, revision ? { revision: Number(revision) } : {});
  const error = `Nothing was decided. After the id, give only a revision's number: /skills apply ${change.id} ${change.revision}`;
  return new Refusal("invalid_request", error);
});

export const edit = onChange((context, change, rest) => {
  const rewrite = parseRewrite(`edit ${rest}`);
  return rewrite
    ? revise(context, change, {}, rewriteOf(rewrite))
    : unexpected(rest, "edit ID s/old/new/ or /skills edit ID only PATH");
});

export const history: Handler = (context, first, rest) => {
  const given = readArguments(joined(first, rest), HISTORY_FILTERS);
  if (given instanceof Refusal) return given;
  const filters = historyFilters(given.options);
  if (filters instanceof Refusal) return filters;
  const scope = scopeOfSkill(context.gate, given.words.join(" ") || undefined, context.stores);
  const { events, total } = context.gate.history.read({ ...filters, ...scope, limit: 15 });
  return context.post(historyCard(eventsFor(context, events), total));
};

export const list: Handler = (context, page) =>
  page && !PAGE.test(page)
    ? unexpected(page, "list [page]")
    : context.post(skillsCard(context.gate, context, context.storesInReach, Number(page || 1) - 1));

export const doctor: Handler = async (context) =>
  context.post(libraryCard(context.gate, await reportOnLibrary(context.storesInReach, nextTurn)));
