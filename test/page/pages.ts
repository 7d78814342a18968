import { reviewPage } from "../../src/chat/page/review-page.js";
import { fileDiffsOf, propose } from "../../src/gate/index.js";
import { Sandbox } from "../support/sandbox.js";

/** The review page of a request, made in a store of its own. */
export async function pageFor(request, files?: Record<string, string | Buffer>) {
  const gate = await new Sandbox({}, files).gate();
  const answer = await propose(gate, request, { origin: "background_review" });
  const change = answer.id && gate.changes.byId(answer.id);
  if (!change || change.edit.length === 0) throw new Error(JSON.stringify(answer));
  return reviewPage(gate.config, change, fileDiffsOf(gate, change)).text;
}
