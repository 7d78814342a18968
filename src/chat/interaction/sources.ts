import { setImmediate as nextTurn } from "node:timers/promises";
import type { Asker } from "../../sources/asker.js";
import { audit } from "../../sources/audit.js";
import { type InstallAnswer, install } from "../../sources/install.js";
import { outdatedSkills, survey, trackedSkills } from "../../sources/outdated.js";
import { update } from "../../sources/update.js";
import type { OptionsIn } from "../../verbs.js";
import { answerLine, answersCard, auditCard, choiceCard, outdatedListCard } from "../cards/source.js";
import type { Context } from "./context.js";

function askerOf({ by }: Context): Asker {
  return { role: "approver", by };
}

const wordsOf = (text = "") => text.match(/\S+/g) ?? [];

export async function installFromChat(
  context: Context,
  [source = "", names]: string[],
  options: OptionsIn<"chat", "install">,
) {
  const { gate, storesInReach } = context;
  const usual = storesInReach.find(({ name }) => name === gate.config.defaultStore) ?? storesInReach[0];
  const store = options.store === undefined ? usual : storesInReach.find(({ name }) => name === options.store);
  if (!store) return context.tell("That store is not reviewed here. Leave --store out, or name one that is.");
  const request = {
    source,
    skills: [...(options.skill ?? []), ...wordsOf(names)],
    ref: options.ref,
    store: store.name,
  };
  const answers = await install(gate, request, askerOf(context));
  const [only] = answers;
  const choices = only && !only.success && only.code === "choose_skill" && only.skills;
  return choices ? context.post(choiceCard(choices)) : report(context, answers, "install");
}

export async function updateFromChat(context: Context, [names]: string[], { now }: OptionsIn<"chat", "update">) {
  const options = { stores: context.storesInReach, skills: wordsOf(names), now, pause: nextTurn };
  return report(context, await update(context.gate, options, askerOf(context)), "update");
}

/** What waits is announced by its own card or digest, so that needs no second message to the channel. */
function report(context: Context, answers: InstallAnswer[], command: string): Promise<unknown> {
  const results = answers.map((answer) => ({
    answer,
    change: answer.status === "pending" ? context.gate.changes.byId(answer.id) : undefined,
  }));
  const [first, second] = results;
  if (!first) return context.tell("Every skill that has a source is up to date.");
  if (!second) return context.tell(answerLine(first.answer, first.change, 600, context.gate.config));
  if (results.every(({ change }) => change)) return context.tell(`${results.length} changes wait for review.`);
  return context.post(answersCard(results, command, context.gate.config));
}

export async function showOutdated(context: Context): Promise<unknown> {
  const { gate, storesInReach } = context;
  const found = await survey(gate, await trackedSkills(gate, storesInReach, nextTurn), askerOf(context));
  return context.post(outdatedListCard(found, outdatedSkills(found), gate.config));
}

export async function showAudit(context: Context): Promise<unknown> {
  const { gate, storesInReach } = context;
  return context.post(auditCard(await audit(gate, storesInReach, nextTurn), gate.config));
}
