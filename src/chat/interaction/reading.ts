import { Refusal } from "../../base/refusal.js";
import type { Change } from "../../changes/change.js";
import { unifiedDiff } from "../../changes/unified.js";
import { diffOf, fileDiffsOf, reread } from "../../gate/index.js";
import { diffPage, readableDiff } from "../cards/diff.js";
import { reviewPage } from "../page/review-page.js";
import type { Context } from "./context.js";

/** With `page`, the tapped message is one page of the diff already, and turns to this one. */
export async function showDiff(context: Context, change: Change, page?: number): Promise<void> {
  const { gate, client, message } = context;
  const patch = diffOf(gate, change);
  if (patch instanceof Refusal || patch === "")
    return context.tell(patch ? patch.error : `Change ${change.id} holds no edit.`);
  const diff = readableDiff(change, patch);
  // A page's buttons turn only through the current revision.
  if (change.revision !== reread(gate, change).revision) {
    if (!(await context.upload(diff.file)))
      await context.tell(
        `The file could not be sent. Run "skillgate diff ${change.id} --revision ${change.revision}".`,
      );
    return;
  }
  const draw = diffPage(client.adapter, change, diff, page ?? 0);
  if (page !== undefined && message) return context.replace(message, draw);

  const { previewsFiles } = client.adapter.traits;
  if (!previewsFiles) await context.post(draw, message);
  const isSent = await context.upload(diff.file);
  if (previewsFiles && !isSent) await context.post(draw, message);
}

/** Sends the review page as a file. Where files are refused, the diff's pages in the chat take its place. */
export async function sendPage(context: Context, change: Change): Promise<void> {
  const { gate, client, message } = context;
  if (client.local)
    return context.tell(
      `A terminal cannot show the page. Run "skillgate diff ${change.id} --html > page.html" and open that file.`,
    );
  const diffs = fileDiffsOf(gate, change);
  if (diffs instanceof Refusal) return context.tell(diffs.error);
  if (change.edit.length === 0) return context.tell(`Change ${change.id} holds no edit.`);
  if (await context.upload(reviewPage(context.gate.config, change, diffs))) return;

  await context.tell("The page could not be sent as a file here, so the diff follows. The log of serve says why.");
  const diff = readableDiff(change, unifiedDiff(diffs, { forReading: true }));
  await context.post(diffPage(client.adapter, change, diff, 0), message);
}
