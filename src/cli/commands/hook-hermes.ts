import { createInterface } from "node:readline";
import { questionSchema, reply, type Surroundings } from "../../agents/hermes/bridge.js";
import { listLine } from "../../chat/cards/card.js";
import { readableDiff } from "../../chat/cards/diff.js";
import { pendingTitle } from "../../chat/cards/notices.js";
import { visible } from "../../chat/text.js";
import type { Gate, Store } from "../../gate/gate.js";
import { diffOf, getChange, listChanges } from "../../gate/queries.js";
import { summaryOf } from "../../gate/summary.js";
import { maskSecrets } from "../../guard/mask.js";
import type { Change } from "../../ledger/change.js";
import { messageOf } from "../../skills/fault.js";
import { Refusal } from "../../skills/refusal.js";
import { type CommonOptions, EXIT, type Exit } from "../exit.js";
import { withGate } from "../with-gate.js";

const LATELY_MS = 7 * 86_400_000;
const MOST_BRIEFED = 10;
const MOST_LISTED = 30;
const LONGEST_DIFF = 12_000;
const WHERE_TO_DECIDE = 'Decide with "skillgate review" in a terminal, or "/skills review" to the skillgate bot.';
const OUT_OF_STEP =
  'The Hermes plugin and skillgate are of different versions. Ask the user to run "skillgate connect hermes" and restart Hermes.';

/** Answers each line of JSON from the Hermes plugin with one, until the input ends. No question decides a change. */
export async function run(_: string[], options: CommonOptions): Promise<Exit> {
  const around: Surroundings = {
    config: options.config,
    withGate: (work) => withGate(options, work),
    briefing,
    review,
  };
  for await (const line of createInterface({ input: process.stdin, terminal: false })) {
    let answer: object;
    try {
      const asked = questionSchema.safeParse(JSON.parse(line));
      answer = asked.success ? await reply(asked.data, around) : { problem: OUT_OF_STEP };
    } catch (error) {
      answer = { problem: maskSecrets(messageOf(error)) };
    }
    process.stdout.write(`${JSON.stringify(answer)}\n`);
  }
  return EXIT.done;
}

/** The model is new in every session and hears of the whole week. The user hears of each decision once. */
async function briefing(gate: Gate, store: Store, isAttended: boolean) {
  const { ledger } = gate;
  const stores = [store.name];
  const now = Date.now();
  const { total, changes } = await listChanges(gate, { stores, limit: MOST_BRIEFED });
  const turnedDown = ledger.changes.closedSince(now - LATELY_MS, -1, { stores }).filter(wasTurnedDown);
  const told = ledger.entries<number>("hermes-told");
  const toldAt = told.get(store.name) ?? 0;
  const news = turnedDown.filter(({ since }) => since > toldAt);
  if (isAttended && news[0]) {
    const latest = news[0].since;
    await ledger.write(() => told.set(store.name, latest));
  }

  const closed = (list: Change[]) => listOf(list.slice(0, MOST_BRIEFED).map(fateOf), list.length);
  const user = [
    ...(total > 0 ? [`${pendingTitle(total)}. /skill-review lists ${total === 1 ? "it" : "them"}.`] : []),
    ...section("Skill changes that were turned down:", closed(news)),
  ];
  const model = [
    ...section(
      "These skill changes wait for a person and are not live. Do not send them again:",
      listOf(changes.map(fateOf), total),
    ),
    ...section("These skill changes were turned down lately. Do not repeat them unchanged:", closed(turnedDown)),
  ];
  return { user: isAttended ? user.join("\n") : "", model: model.join("\n") };
}

/** An agent learns of a refusal at once, unless its call lay in Hermes' queue. */
function wasTurnedDown({ state, action, original, decision }: Change): boolean {
  if (["disable", "enable"].includes(action) || decision?.by.via === "agent") return false;
  return ["discarded", "expired", "undone"].includes(state) || (state === "refused" && original !== undefined);
}

/** Holds none of the change's own text: what nobody has approved must not reach the model this way. */
function fateOf({ id, action, skillName, state, decision, code }: Change): string {
  const by = state === "discarded" || state === "undone" ? ` by ${visible(decision?.by.name ?? "", 80)}` : "";
  const reason = state === "refused" ? code : state === "expired" ? "nobody reviewed it in time" : decision?.reason;
  return `${id} [${action}] ${visible(skillName, 80)}: ${state}${by}${reason ? ` (${visible(reason)})` : ""}`;
}

async function review(gate: Gate, store: Store, typed: string): Promise<string> {
  const words = typed.split(/\s+/).filter((word) => word && !["list", "show", "diff"].includes(word));
  const stores = [store.name];
  const [id] = words;
  if (id === undefined) {
    const { total, changes } = await listChanges(gate, { stores, limit: MOST_LISTED });
    if (total === 0) return pendingTitle(0);
    const next = `"/skill-review ID" shows a diff. ${WHERE_TO_DECIDE}`;
    return [pendingTitle(total), ...listOf(changes.map(reviewLine), total), next].join("\n");
  }
  if (words.length > 1 || !/^[\da-f-]+$/i.test(id)) {
    return `/skill-review lists changes, and "/skill-review ID" shows one. It decides nothing. ${WHERE_TO_DECIDE}`;
  }
  const change = await getChange(gate, id, stores);
  if (change instanceof Refusal) return change.error;
  const patch = diffOf(gate, change, { forReading: true });
  if (patch instanceof Refusal) return patch.error;
  const { findings, warning, reason } = summaryOf(change);
  const concerns = [...findings.map(({ rule, message }) => `${rule}: ${message}`), warning, reason];
  const notes = concerns.flatMap((concern) => (concern ? `⚠️ ${visible(concern)}` : []));
  return [reviewLine(change), ...notes, ...fenced(change, patch)].join("\n");
}

/** Hermes' gateway renders the answer as Markdown. */
function fenced(change: Change, patch: string): string[] {
  const text = readableDiff(change, patch).file.text;
  const shown = text.slice(0, LONGEST_DIFF).toWellFormed().trimEnd();
  const fence = "`".repeat(Math.max(2, ...(shown.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  const cut = text.length > LONGEST_DIFF ? [`Cut here: "skillgate diff ${change.id}" has it all.`] : [];
  return [`${fence}diff`, shown, fence, ...cut];
}

function reviewLine(change: Change): string {
  const marks = [change.revision > 1 && `revision ${change.revision}`, change.state !== "pending" && change.state];
  return [`${change.id}  ${listLine(change)}`, ...marks.filter(Boolean)].join(" · ");
}

function listOf(lines: string[], total: number): string[] {
  return [...lines, ...(total > lines.length ? [`and ${total - lines.length} more`] : [])].map((line) => `- ${line}`);
}

function section(heading: string, lines: string[]): string[] {
  return lines.length > 0 ? [heading, ...lines] : [];
}
