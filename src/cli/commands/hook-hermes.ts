import { createInterface } from "node:readline";
import type { SessionTexts } from "../../agents/hosts/hermes/bridge.js";
import { reply } from "../../agents/hosts/hermes/bridge.js";
import { messageOf } from "../../base/fault.js";
import { Refusal } from "../../base/refusal.js";
import { listOf, modelBriefing, userBriefing } from "../../briefing.js";
import type { Change } from "../../changes/change.js";
import { summaryOf } from "../../changes/summary.js";
import { listedFor, maySee } from "../../chat/audience.js";
import { readableDiff } from "../../chat/cards/diff.js";
import { visible } from "../../chat/text.js";
import { listLine, pendingTitle } from "../../chat/wording.js";
import { diffOf, type Gate, getChange, listChanges } from "../../gate/index.js";
import { maskSecrets } from "../../guard/mask.js";
import { type CommonOptions, EXIT, type Exit } from "../io.js";
import { gatewayFor } from "../with-gate.js";

const TEXTS: SessionTexts = {
  briefing: async (gate, store, stores, isAttended) => ({
    model: await modelBriefing(gate, { stores }),
    user: isAttended ? await userBriefing(gate, store, stores) : "",
  }),
  review: skillReview,
};

/** Answers each line of JSON from the Hermes plugin with one, until the input ends. */
export async function run(_: string[], options: CommonOptions): Promise<Exit> {
  const { io } = options;
  for await (const line of createInterface({ input: io.stdin, terminal: false })) {
    let answer: object;
    try {
      // The process outlives edits of the config, such as a join.
      answer = await reply(JSON.parse(line), await gatewayFor(options), TEXTS);
    } catch (error) {
      answer = { problem: maskSecrets(messageOf(error)) };
    }
    io.stdout.write(`${JSON.stringify(answer)}\n`);
  }
  return EXIT.done;
}

/** Hermes does not say who reads its answer. */
const ANY_CHAT = { seesPersonal: false };
const MOST_LISTED = 30;
const LONGEST_DIFF = 12_000;
const WHERE_TO_DECIDE = 'Decide with "skillgate review" in a terminal, or "/skills review" to the skillgate bot.';

/** The answer to `/skill-review` in Hermes. */
async function skillReview(gate: Gate, stores: string[], typed: string): Promise<string> {
  const words = typed.split(/\s+/).filter((word) => word && !["list", "show", "diff"].includes(word));
  const [id] = words;
  if (id === undefined) {
    const { total, changes } = await listChanges(gate, { stores, limit: MOST_LISTED });
    if (total === 0) return pendingTitle(0);
    const next = `"/skill-review ID" shows a diff. ${WHERE_TO_DECIDE}`;
    return [pendingTitle(total, changes), ...listOf(listedFor(ANY_CHAT, changes).map(reviewLine), total), next].join(
      "\n",
    );
  }
  if (words.length > 1 || !/^[\da-f-]+$/i.test(id)) {
    return `/skill-review lists changes, and "/skill-review ID" shows one. It decides nothing. ${WHERE_TO_DECIDE}`;
  }
  const change = await getChange(gate, id, stores);
  if (change instanceof Refusal) return change.error;
  if (!maySee(ANY_CHAT, change)) return `That change is personal, so it is not shown here. ${WHERE_TO_DECIDE}`;
  const patch = diffOf(gate, change);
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
