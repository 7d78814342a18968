import { setImmediate as nextTurn } from "node:timers/promises";
import { parseArgs } from "node:util";
import { type Change, type ConflictSide, resolveConflict } from "../../gate/index.js";
import type { Asker } from "../../sources/asker.js";
import { audit } from "../../sources/audit.js";
import { type InstallAnswer, install } from "../../sources/install.js";
import { outdatedSkills, survey, trackedSkills } from "../../sources/outdated.js";
import { update } from "../../sources/update.js";
import { answerLine, answersCard, auditCard, choiceCard, outdatedListCard } from "../cards/source.js";
import type { Shown } from "../payload.js";
import type { Context } from "./context.js";

const OPTIONS = {
  skill: { type: "string", multiple: true },
  ref: { type: "string" },
  store: { type: "string" },
  now: { type: "boolean" },
} as const;

function askerOf({ by }: Context): Asker {
  return { role: "approver", by };
}

/** Undefined for an option that does not exist. A phone turns two hyphens into a dash, and Slack wraps a link. */
function parseWords(text: string) {
  const words = text.split(/\s+/).filter(Boolean);
  const args = words.map((word) => word.replace(/^[—–]/, "--").replace(/^<([^|>]+)(?:\|[^>]*)?>$/, "$1"));
  try {
    return parseArgs({ args, options: OPTIONS, allowPositionals: true });
  } catch {
    return undefined;
  }
}

export async function installFromChat(context: Context, first: string, rest: string): Promise<unknown> {
  const { gate, storesInReach } = context;
  const { values, positionals: [source, ...names] = [] } = parseWords(`${first} ${rest}`) ?? {};
  if (!values || !source || values.now)
    return context.tell("Send it as /skills install SOURCE, then any skills' names, --ref REF and --store NAME.");
  const usual = storesInReach.find(({ name }) => name === gate.config.defaultStore) ?? storesInReach[0];
  const store = values.store === undefined ? usual : storesInReach.find(({ name }) => name === values.store);
  if (!store) return context.tell("That store is not reviewed here. Leave --store out, or name one that is.");
  const request = { source, skills: [...(values.skill ?? []), ...names], ref: values.ref, store: store.name };
  const answers = await install(gate, request, askerOf(context));
  const [only] = answers;
  const choices = only && !only.success && only.code === "choose_skill" && only.skills;
  return choices ? context.post(choiceCard(choices)) : report(context, answers, "install");
}

export async function updateFromChat(context: Context, first: string, rest: string): Promise<unknown> {
  const parsed = parseWords(`${first} ${rest}`);
  const { now, ...others } = parsed?.values ?? {};
  if (!parsed || Object.keys(others).length > 0)
    return context.tell("Send it as /skills update, then any skills' names, and --now to skip the cool-down.");
  const options = { stores: context.storesInReach, skills: parsed.positionals, now, pause: nextTurn };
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

export async function resolveChange(context: Context, change: Change, side: ConflictSide, shown: Shown) {
  const outcome = await resolveConflict(context.gate, change.id, side, { by: context.by, ...shown });
  await context.tell(
    outcome.error ?? `Change ${change.id} has a new revision. Nothing is applied until you approve that.`,
  );
}
