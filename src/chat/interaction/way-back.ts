import { quoted, Refusal } from "../../base/refusal.js";
import { unquoted } from "../../base/text.js";
import { parseTime } from "../../base/time.js";
import type { Change } from "../../changes/change.js";
import type { Outcome } from "../../gate/index.js";
import { chainAfter, historyFilters, linesWith, restore, scopeOfSkill, searchHistory } from "../../gate/index.js";
import type { OptionsIn } from "../../verbs.js";
import { maySee } from "../audience.js";
import { FROM_NO_CHANGE, foundLinesCard, historyCard } from "../cards/history.js";
import { chainTitle, restoreSentence, undoQuestion } from "../cards/undoing.js";
import { ask, saveBatch } from "./confirmations.js";
import type { Context } from "./context.js";

/** Enough for a card's rows, with several events to a change. */
const EVENTS_READ = 100;

export async function showHistory(context: Context, [skill]: string[], options: OptionsIn<"chat", "history">) {
  const { gate, stores, seesPersonal } = context;
  const filters = historyFilters(options);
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
  const at = parseTime(options.at, "end");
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
  await askToUndo(context, chainTitle(chain), chain);
}

async function askToUndo(context: Context, title: string, changes: readonly Change[]): Promise<void> {
  const token = await saveBatch(context, "undo", changes);
  await ask(context, undoQuestion(title, changes, token), { yes: `confirm:${token}`, no: `cancel:${token}` });
}
