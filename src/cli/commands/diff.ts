import { renderDiff, usesColour } from "../../../adapters/terminal/render.js";
import { Refusal } from "../../base/refusal.js";
import { unifiedDiff } from "../../changes/unified.js";
import { revealLines } from "../../chat/text.js";
import {
  atRevision,
  type Change,
  exactDiffsOf,
  fileDiffsOf,
  type Gate,
  getChange,
  summaryOf,
} from "../../gate/index.js";
import { type CommonOptions, EXIT, type Exit, refuse } from "../io.js";
import { withGate } from "../with-gate.js";

/** A pipe gets the exact patch. A terminal gets one that cannot act on it. */
export function run(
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
