import { quoted, Refusal } from "../../base/refusal.js";
import { counted, unquoted } from "../../base/text.js";
import { parseTime } from "../../base/time.js";
import type { Change } from "../../changes/change.js";
import type { freeze, Outcome, unfreeze } from "../../gate/index.js";
import {
  appliedFrom,
  chainAfter,
  historyFilters,
  linesWith,
  restore,
  scopeOfSkill,
  searchHistory,
} from "../../gate/index.js";
import type { OptionsIn } from "../../verbs.js";
import { maySee } from "../audience.js";
import { FROM_NO_CHANGE, foundLinesCard, historyCard } from "../cards/history.js";
import { freezeSentence, nothingToRollBack, restoreSentence, undoQuestion } from "../cards/undoing.js";
import { ask, saveBatch } from "./confirmations.js";
import type { Context } from "./context.js";

/** Enough for a card's rows, with several events to a change. */
const EVENTS_READ = 100;

export async function showHistory(context: Context, [skill]: string[], options: OptionsIn<"chat", "history">) {
  const { gate, stores, seesPersonal } = context;
  const filters = historyFilters(options, gate.config);
  if (filters instanceof Refusal) return filters;
  const query = { ...filters, ...scopeOfSkill(gate, skill || undefined, stores), limit: EVENTS_READ };
  const { events, total } = await searchHistory(gate, { ...query, skipsPersonal: !seesPersonal });
  return context.post(historyCard(gate, context, events, total));
}

export async function blameWords(context: Context, [name = "", words = ""]: string[]) {
  const skill = context.readSkill(name);
  if (skill instanceof Refusal) return skill;
  const found = linesWith(context.gate, skill, unquoted(words));
  const [first] = found;
  if (!first)
    return context.tell(
      `No live line of ${quoted(name)} has those words. For one that is gone, see /skills history --grep`,
    );
  if (found.some(({ source }) => source?.id !== first.source?.id))
    return context.post(foundLinesCard(context.gate, context, found));
  const line = `Line ${first.line} of ${first.path}, ${quoted(first.text, 200)},`;
  if (!first.source?.id) return context.tell(`${line} came with no change. ${FROM_NO_CHANGE}`);
  const change = context.findChange(first.source.id);
  if (change instanceof Refusal) return change;
  await context.tell(`${line} came with change ${change.id}.`);
  return context.postCard(change.seq);
}

export async function restoreSkill(context: Context, [name = ""]: string[], options: OptionsIn<"chat", "restore">) {
  if (options.at === undefined) return new Refusal("missing_argument", "Send it as /skills restore SKILL --at TIME");
  const at = parseTime(options.at, "end", context.gate.config);
  if (at instanceof Refusal) return at;
  const skill = context.readSkill(name, at);
  return skill instanceof Refusal
    ? skill
    : context.tell(restoreSentence(await restore(context.gate, skill, at, context.by)));
}

/** After an undo that later changes block. Nothing is offered that could not be finished from here. */
export async function offerChain(context: Context, outcome: Outcome): Promise<void> {
  const chain = await chainAfter(context.gate, outcome, context.by);
  if (!chain?.every((change) => maySee(context, change))) return;
  await askToUndo(context, chain);
}

export async function offerRollback(
  context: Context,
  [words]: string[],
  { origin, since }: OptionsIn<"chat", "rollback">,
) {
  if (words || !origin || !since)
    return new Refusal("invalid_request", "Send it as /skills rollback --origin ORIGIN --since TIME");
  const time = parseTime(since, "start", context.gate.config);
  if (time instanceof Refusal) return time;
  const all = appliedFrom(context.gate, origin, time, context.stores);
  if (all.length === 0)
    return context.tell(nothingToRollBack(origin, appliedFrom(context.gate, "**", time, context.stores)));
  const changes = all.filter((change) => maySee(context, change));
  if (changes.length < all.length)
    await context.tell(
      `That leaves out ${counted(all.length - changes.length, "personal change")}. Ask in a private chat too.`,
    );
  return changes.length > 0 && askToUndo(context, changes, origin);
}

/** A channel that reviews only some stores has a say over just those. */
export function freezing(step: typeof freeze | typeof unfreeze) {
  return async (context: Context, [word]: string[], { store = word }: OptionsIn<"chat", "freeze">) => {
    const { gate, by } = context;
    if (word && word !== store) return new Refusal("invalid_request", "Nothing was done. Name one store, or none.");
    if (store || context.stores) await gate.findProjects();
    const stores = context.storesInReach.filter(({ name }) => !store || name === store);
    if (stores.length === 0)
      return new Refusal("unknown_store", "Nothing was done, since that store is not reviewed here.");
    const fact = await step(gate, store || context.stores ? stores : undefined, by);
    return fact instanceof Refusal ? fact : context.tell(freezeSentence(fact));
  };
}

async function askToUndo(context: Context, changes: readonly Change[], rollback?: string): Promise<void> {
  const token = await saveBatch(context, "undo", changes, { rollback });
  await ask(context, undoQuestion(context.gate.config, changes, token, rollback), {
    yes: `confirm:${token}`,
    no: `cancel:${token}`,
  });
}
