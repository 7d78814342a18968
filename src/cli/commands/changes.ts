import { renderCard, renderDiff, usesColour } from "../../../adapters/terminal/render.js";
import { importQueues } from "../../agents/hosts/index.js";
import { quoted, Refusal } from "../../base/refusal.js";
import type { Change } from "../../changes/change.js";
import { summaryOf } from "../../changes/summary.js";
import { unifiedDiff } from "../../changes/unified.js";
import { changeCard } from "../../chat/cards/change.js";
import { historyLine } from "../../chat/cards/history.js";
import { revealLines } from "../../chat/text.js";
import { listLine, marksOf } from "../../chat/wording.js";
import { ConfigError } from "../../config/error.js";
import { holdsProjectFiles } from "../../config/project-folders.js";
import {
  approvalsOn,
  atRevision,
  exactDiffsOf,
  fileDiffsOf,
  type Gate,
  getChange,
  historyFilters,
  listChanges,
  originalOf,
  scopeOfSkill,
  searchHistory,
  sessionWordsOf,
} from "../../gate/index.js";
import type { Io } from "../io.js";
import { EXIT, type Exit, type Handler, report } from "../io.js";
import { withGate } from "../with-gate.js";

export const listWaiting: Handler<"list"> = ([skill], options) => {
  const { state, limit } = options;
  const about = skill ? ` to ${quoted(skill)}` : "";
  return withGate(options, async (gate) => {
    await importQueues(gate);
    const { total, changes } = await listChanges(gate, { state, limit, ...scopeOfSkill(gate, skill) });
    const lines = changes.map((change) => {
      const marks = [
        change.store !== gate.config.defaultStore && !holdsProjectFiles(change.store) && `store ${change.store}`,
        change.revision > 1 && `revision ${change.revision}`,
        ...marksOf(change, approvalsOn(gate, change)?.voters.length ?? 0),
      ];
      return [`${change.id}  ${listLine(change)}`, ...marks].filter(Boolean).join(" · ");
    });
    return report(options, { total, changes: changes.map(summaryOf) }, [
      ...lines,
      total === 0 && (state ? `No change${about} is in the state "${state}".` : `No skill change${about} is waiting.`),
      total > changes.length && `${changes.length} of ${total} shown. Raise --limit to see more.`,
    ]);
  });
};

export const show: Handler<"show"> = ([id = ""], options) =>
  withGate(options, async (gate) => {
    const change = await getChange(gate, id);
    if (change instanceof Refusal) return change;
    const original = originalOf(gate, change);
    if (!options.json) printCard(gate, change, options.io, options.quotes);
    const record = original !== undefined && `\nThe record that it came from:\n${original}`;
    const summary = summaryOf(change);
    const words = options.quotes ? sessionWordsOf(gate, change) : undefined;
    const session = summary.session && { ...summary.session, user_said: words?.userSaid, agent_said: words?.agentSaid };
    return report(options, { ...summary, session, original }, [record]);
  });

export function printCard(gate: Gate, change: Change, { stdout }: Io, withQuotes = false): void {
  const card = changeCard(gate, change, {
    audience: { seesPersonal: withQuotes },
    withSession: true,
    inTerminal: true,
  });
  stdout.write(renderCard(card(1), usesColour(stdout)));
}

/** A pipe gets the exact patch. A terminal gets one that cannot act on it. */
export const diff: Handler<"diff"> = ([id = ""], options) => {
  const { io } = options;
  const forReading = Boolean(io.stdout.isTTY) && !options.json;
  return withGate(options, async (gate) => {
    const latest = await getChange(gate, id);
    const change = latest instanceof Refusal ? latest : atRevision(gate, latest, options.revision);
    if (change instanceof Refusal) return change;
    if (options.html) return printPage(gate, change, options.io);
    const diffs = exactDiffsOf(gate, change);
    if (diffs instanceof Refusal) return diffs;
    const diff = unifiedDiff(diffs, { forReading });
    if (options.json) io.printJson({ ...summaryOf(change), diff });
    else io.stdout.write(forReading ? renderDiff(revealLines(diff), usesColour(io.stdout)) : diff);
    return EXIT.done;
  });
};

async function printPage(gate: Gate, change: Change, io: Io): Promise<Exit | Refusal> {
  const diffs = fileDiffsOf(gate, change);
  if (diffs instanceof Refusal) return diffs;
  const { reviewPage } = await import("../../chat/page/review-page.js");
  io.stdout.write(reviewPage(gate.config, change, diffs).text);
  return EXIT.done;
}

export const history: Handler<"history"> = ([skill], options) =>
  withGate(options, async (gate) => {
    const filters = historyFilters(options);
    if (filters instanceof Refusal) throw new ConfigError(filters.error);
    const { total, events } = await searchHistory(gate, {
      ...filters,
      ...scopeOfSkill(gate, skill),
      limit: options.limit,
    });
    const isFiltered = Object.values(filters).some((filter) => filter !== undefined);
    const nothing = skill ? "Nothing has happened to a skill or file of that name." : "Nothing has happened yet.";
    return report(options, { total, events }, [
      ...events.map((event) => historyLine(gate.config, event, 500)),
      total === 0 && (isFiltered ? "Nothing in the history fits that." : nothing),
      total > events.length && `The latest ${events.length} of ${total} events. Raise --limit to see more.`,
    ]);
  });
