import { setImmediate as nextTurn } from "node:timers/promises";
import { quoted, Refusal } from "../../base/refusal.js";
import { parseTime } from "../../base/time.js";
import type { Change } from "../../changes/change.js";
import { atRevision, controlSkill, freeze, reportOnLibrary, type SkillControl, unfreeze } from "../../gate/index.js";
import type { OptionsIn, VerbIn } from "../../verbs.js";
import { ONLY_IN_PRIVATE } from "../audience.js";
import { libraryCard, skillsCard } from "../cards/lists.js";
import { gateStatus, statusCard } from "../cards/status.js";
import { controlSentence } from "../wording.js";
import { applyChange, discardChange, putChangeOff, sendChangeBack, takeVoteBack, undoChange } from "./actions.js";
import { askAboutAll } from "./bulk-actions.js";
import type { Context } from "./context.js";
import { revise } from "./editing.js";
import { showDiff } from "./reading.js";
import { parseRewrite, rewriteOf } from "./reply.js";
import { changeToSkill, openChange, reviewSkill, showReview } from "./review-queue.js";
import { offerSkill, showSkill } from "./skill-reading.js";
import { installFromChat, showAudit, showOutdated, updateFromChat } from "./sources.js";
import { blameWords, freezing, offerRollback, restoreSkill, showHistory } from "./way-back.js";

/** `help` and `whoami` are for anyone, and are answered before the sender is checked. */
export type ChatVerb = Exclude<VerbIn<"chat">, "help" | "whoami">;

/** `args` has a text for each of the verb's arguments, empty where it was left out. A refusal is told to the sender. */
type Handler<Options = unknown> = (context: Context, args: string[], options: Options) => Promise<unknown> | Refusal;

const PAGE = /^[1-9]\d{0,8}$/;
const REVISION = /^(?:(?:--|—)?revision |r)?(\d{1,9})$/i;

/** No word of a command is ever ignored. */
export function unexpected(words: string, usage: string): Refusal {
  return new Refusal(
    "invalid_request",
    `Nothing was done, since ${quoted(words, 60)} is not understood here. Send it as /skills ${usage}`,
  );
}

function onChange(handle: (context: Context, change: Change, rest: string) => ReturnType<Handler>): Handler {
  return (context, [id = "", rest = ""]) => {
    const change = context.findChange(id);
    return change instanceof Refusal ? change : handle(context, change, rest);
  };
}

function orAll(verb: "apply" | "discard", handle: Parameters<typeof onChange>[0]): Handler {
  return (context, [id = "", rest = ""], options) => {
    if (id.toLowerCase() !== "all") return onChange(handle)(context, [id, rest], options);
    const about = rest ? changeToSkill(context, rest) : undefined;
    return about instanceof Refusal ? about : askAboutAll(context, verb, about);
  };
}

function onSkill(control: SkillControl): Handler {
  return async (context, [skill = ""]) => {
    const { gate, by, stores } = context;
    const result = await controlSkill(gate, control, skill, { by, stores });
    return result instanceof Refusal ? result : context.tell(controlSentence(result));
  };
}

export const CHAT_HANDLERS: { [Name in ChatVerb]: Handler<OptionsIn<"chat", Name>> } = {
  review(context, [text = ""]) {
    const [, skill, page] = /^(.*?)(?:(?:^| )([1-9]\d{0,8}))?$/s.exec(text) ?? [];
    const about = skill ? changeToSkill(context, skill) : undefined;
    if (about instanceof Refusal) return about;
    return about && !page ? reviewSkill(context, about) : showReview(context, Number(page ?? 1) - 1, { about });
  },
  list: (context, [page]) =>
    page && !PAGE.test(page)
      ? unexpected(page, "list [page]")
      : context.post(skillsCard(context.gate, context, context.storesInReach, Number(page || 1) - 1)),
  show(context, [text = ""]) {
    const [id = "", ...rest] = text.split(" ");
    const change = context.findChange(id);
    if (!(change instanceof Refusal))
      return rest.length > 0 ? unexpected(rest.join(" "), "show ID") : openChange(context, change);
    const skill = context.readSkill(text);
    if (skill instanceof Refusal) return skill.code === "ambiguous_name" || skill === ONLY_IN_PRIVATE ? skill : change;
    const waiting = changeToSkill(context, skill.folder);
    return offerSkill(context, skill, waiting instanceof Refusal ? undefined : waiting);
  },
  diff: onChange((context, change, rest) => {
    const revision = REVISION.exec(rest)?.[1];
    if (rest && !revision) return unexpected(rest, "diff ID [revision]");
    const version = atRevision(context.gate, change, revision ? Number(revision) : undefined);
    return version instanceof Refusal ? version : showDiff(context, version);
  }),
  apply: orAll("apply", (context, change, rest) => {
    const revision = REVISION.exec(rest)?.[1];
    if (!rest || revision) return applyChange(context, change, revision ? { revision: Number(revision) } : {});
    const example = `/skills apply ${change.id} ${change.revision}`;
    const error = `Nothing was decided. After the id, give only a revision's number: ${example}`;
    return new Refusal("invalid_request", error);
  }),
  discard: orAll("discard", (context, change, reason) => discardChange(context, change, {}, reason)),
  edit: onChange((context, change, rest) => {
    const rewrite = parseRewrite(`edit ${rest}`);
    return rewrite
      ? revise(context, change, {}, rewriteOf(rewrite))
      : unexpected(rest, "edit ID s/old/new/ or /skills edit ID only PATH");
  }),
  "send-back": onChange((context, change, note) => sendChangeBack(context, change, {}, note)),
  later: onChange((context, change) => putChangeOff(context, change, {})),
  unvote: onChange((context, change) => takeVoteBack(context, change, {})),
  undo: onChange((context, change, reason) => undoChange(context, change, {}, reason || undefined)),
  async status(context) {
    const { gate, client, stores } = context;
    return context.post(statusCard(gate.config, gateStatus(gate, true, await client.tryHooks(), stores)));
  },
  history: showHistory,
  blame: blameWords,
  restore: restoreSkill,
  read(context, [name = "", path], options) {
    const at = options.at === undefined ? undefined : parseTime(options.at, "end", context.gate.config);
    const skill = at instanceof Refusal ? at : context.readSkill(name, at);
    return skill instanceof Refusal ? skill : showSkill(context, skill, path || undefined);
  },
  pin: onSkill("pin"),
  unpin: onSkill("unpin"),
  disable: onSkill("disable"),
  enable: onSkill("enable"),
  freeze: freezing(freeze),
  unfreeze: freezing(unfreeze),
  rollback: offerRollback,
  install: installFromChat,
  outdated: showOutdated,
  update: updateFromChat,
  audit: showAudit,
  doctor: async (context) =>
    context.post(libraryCard(context.gate, await reportOnLibrary(context.storesInReach, nextTurn))),
};
