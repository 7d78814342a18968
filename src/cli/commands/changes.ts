import { renderCard, renderDiff, usesColour } from "../../../adapters/terminal/render.js";
import { quoted, Refusal } from "../../base/refusal.js";
import { unifiedDiff } from "../../changes/unified.js";
import { changeCard } from "../../chat/cards/change.js";
import { historyLine } from "../../chat/cards/lists.js";
import { revealLines } from "../../chat/text.js";
import { listLine, marksOf } from "../../chat/wording.js";
import { ConfigError } from "../../config/error.js";
import { holdsProjectFiles } from "../../config/project-folders.js";
import {
  atRevision,
  type Change,
  exactDiffsOf,
  fileDiffsOf,
  type Gate,
  getChange,
  historyFilters,
  listChanges,
  originalOf,
  type State,
  scopeOfSkill,
  summaryOf,
  type TypedFilters,
} from "../../gate/index.js";
import { type CommonOptions, EXIT, type Exit, refuse } from "../io.js";
import { withGate } from "../with-gate.js";

export function list([skill]: string[], options: CommonOptions & { state?: State; limit: number }): Promise<Exit> {
  const { io, state, limit } = options;
  const about = skill ? ` to ${quoted(skill)}` : "";
  return withGate(options, async (gate) => {
    if (gate.stores.some((store) => store.hermesQueue))
      await (await import("../../agents/hosts/hermes/queue.js")).importHermesQueues(gate);
    const { total, changes } = await listChanges(gate, { state, limit, ...scopeOfSkill(gate, skill) });
    if (options.json) {
      io.printJson({ total, changes: changes.map(summaryOf) });
      return EXIT.done;
    }
    for (const change of changes) {
      const marks = [
        change.store !== gate.config.defaultStore && !holdsProjectFiles(change.store) && `store ${change.store}`,
        change.revision > 1 && `revision ${change.revision}`,
        ...marksOf(change),
      ].filter(Boolean);
      io.print([`${change.id}  ${listLine(change)}`, ...marks].join(" · "));
    }
    if (total === 0)
      io.print(state ? `No change${about} is in the state "${state}".` : `No skill change${about} is waiting.`);
    else if (total > changes.length) io.print(`${changes.length} of ${total} shown. Raise --limit to see more.`);
    return EXIT.done;
  });
}

export function show([id = ""]: string[], options: CommonOptions): Promise<Exit> {
  const { io } = options;
  return withGate(options, async (gate) => {
    const change = await getChange(gate, id);
    if (change instanceof Refusal) return refuse(change, options);
    const original = originalOf(gate, change);
    if (options.json) {
      io.printJson({ ...summaryOf(change), original });
      return EXIT.done;
    }
    io.stdout.write(renderCard(changeCard(gate, change)(1), usesColour(io.stdout)));
    if (original) io.print(`\nThe record that it came from:\n${original}`);
    return EXIT.done;
  });
}

/** A pipe gets the exact patch. A terminal gets one that cannot act on it. */
export function diff(
  [id = ""]: string[],
  options: CommonOptions & { revision?: number; html?: boolean },
): Promise<Exit> {
  const { io } = options;
  const forReading = Boolean(io.stdout.isTTY) && !options.json;
  return withGate(options, async (gate) => {
    const latest = await getChange(gate, id);
    const change = latest instanceof Refusal ? latest : atRevision(gate, latest, options.revision);
    if (change instanceof Refusal) return refuse(change, options);
    if (options.html) return printPage(gate, change, options);
    const diffs = exactDiffsOf(gate, change);
    if (diffs instanceof Refusal) return refuse(diffs, options);
    const diff = unifiedDiff(diffs, { forReading });
    if (options.json) io.printJson({ ...summaryOf(change), diff });
    else io.stdout.write(forReading ? renderDiff(revealLines(diff), usesColour(io.stdout)) : diff);
    return EXIT.done;
  });
}

async function printPage(gate: Gate, change: Change, options: CommonOptions): Promise<Exit> {
  const { io } = options;
  const diffs = fileDiffsOf(gate, change);
  if (diffs instanceof Refusal) return refuse(diffs, options);
  const { reviewPage } = await import("../../chat/page/review-page.js");
  io.stdout.write(reviewPage(change, diffs).text);
  return EXIT.done;
}

export function history([skill]: string[], options: CommonOptions & TypedFilters & { limit: number }): Promise<Exit> {
  const { io } = options;
  return withGate(options, async (gate) => {
    const filters = historyFilters(options);
    if (filters instanceof Refusal) throw new ConfigError(filters.error);
    const { total, events } = gate.history.read({ ...filters, ...scopeOfSkill(gate, skill), limit: options.limit });
    if (options.json) {
      io.printJson({ total, events });
      return EXIT.done;
    }
    for (const event of events) io.print(historyLine(event, 500));
    const isFiltered = Object.values(filters).some((filter) => filter !== undefined);
    if (total === 0 && isFiltered) io.print("Nothing in the history fits that.");
    else if (total === 0)
      io.print(skill ? "Nothing has happened to a skill or file of that name." : "Nothing has happened yet.");
    else if (total > events.length)
      io.print(`The latest ${events.length} of ${total} events. Raise --limit to see more.`);
    return EXIT.done;
  });
}
