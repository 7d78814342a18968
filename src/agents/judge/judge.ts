import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { Refusal } from "../../base/refusal.js";
import { shellWord } from "../../base/shell/syntax.js";
import { checksWith } from "../../changes/review.js";
import type { StoreLayout } from "../../config/store-lookup.js";
import { MAY_PASS_LATER, type ProposalResult } from "../../gate/index.js";
import { loadConfig } from "../../load-config.js";
import type { FileAction, StoreWrites } from "../gateway/file-actions.js";
import { gatedWrites } from "../gateway/file-actions.js";
import type { GatedCall, Gateway } from "../gateway/gateway.js";
import { draftOf, requestFor } from "../gateway/request.js";
import { GatedPaths } from "./gated-paths.js";
import type { Agent, HookAnswer } from "./protocol.js";
import { screen, usualStores } from "./screen.js";
import { sessionOf } from "./session.js";
import type { ToolCall } from "./tool-call.js";
import { mayWrite } from "./tool-call.js";
import type { QueueEntry } from "./tools.js";

const UNRECORDED =
  "A call that skillgate does not know named a path among the skills. It was let through, since that store is in auto mode, and what it writes will not be in the history.";
const BUILD_ON_IT = "Further writes and edits may build on the waiting text, and then join the same change.";

/** The one answer to "what does this tool call write, and may it?", whoever calls. Undefined lets the call pass. */
export async function judge(call: ToolCall, host: Agent, gateway: Gateway): Promise<HookAnswer | undefined> {
  if (!mayWrite(call)) return undefined;
  const actions = screen(call, host, GatedPaths.fromConfig(gateway.config, loadConfig));
  if (typeof actions === "string") return { kind: "deny", text: actions };
  const writes = actions && gatedWrites(layoutFor(host, gateway), actions, call.cwd);
  if (!writes) return undefined;

  const { identity, origin, summary, isTrial } = call;
  const session = sessionOf(call, host);
  const gated = { ...writes, identity, origin, summary, isTrial, session };
  if (call.queued) return takeOver(gated, call.queued, gateway);
  if (call.event === "after") return void (await gateway.record(gated));
  for (const part of gated.parts) part.actions = withShellAdvice(part, host);
  const result = await gateway.submit(gated);
  if (typeof result === "string") return { kind: "deny", text: result };
  if (!result) return call.isGuess ? { kind: "notify", text: UNRECORDED } : undefined;
  const isExplained = Boolean(summary?.trim() || (await session?.wasRead()));
  return { kind: "deny", text: reasonFor(result, { ...gated, isExplained }, host, gateway), result };
}

function layoutFor(host: Agent, gateway: Gateway): StoreLayout {
  const { stores, projects } = gateway.layout(usualStores(host));
  return { stores: [...stores, ...(host.hook.needsStore ? usualStores(host) : [])], projects, links: new Map() };
}

function withShellAdvice({ store, actions }: StoreWrites, { hook: { shellAdvice } }: Agent): FileAction[] {
  if (!shellAdvice) return actions;
  const items = draftOf(store).store;
  return actions.map((action) =>
    action.kind === "opaque" ? { ...action, advice: action.advice ?? shellAdvice(items.itemAt(action.path)) } : action,
  );
}

/** The model reads a denial as a failure, so this says what became of the write and that nothing is left to repair. */
function reasonFor(
  result: ProposalResult,
  call: GatedCall & { isExplained: boolean },
  { hook }: Agent,
  gateway: Gateway,
): string {
  if (!result.success) return `Refused (${result.code}), and nothing was written. ${result.error}`;
  if (result.status !== "pending" || result.queued) return result.message;
  const advice = (call.parts[0].store.files && hook.singleFileAdvice) ?? hook.followUpAdvice ?? BUILD_ON_IT;
  // That advice is about a change that is sound, and would have the user discard one that is being mended.
  if (checksWith(result, "failed").length > 0) return result.message;
  const reason = `${result.message}${result.checks ? "\n" : " "}Do not write it another way. ${advice}`;
  return call.isExplained ? reason : `${reason} ${invitationToExplain(result.id, gateway.explainOptions(call.origin))}`;
}

/** Most tools for files carry no reason, and an approver decides better with one. */
function invitationToExplain(id: string, options: string[]): string {
  const command = ["skillgate explain", id, '"YOUR REASON"', ...options.map(shellWord)].join(" ");
  const invitation = `To tell the reviewer why, in one line, run: ${command}`;
  const isOnPath = process.env.PATH?.split(delimiter).some((folder) => existsSync(join(folder, "skillgate")));
  if (isOnPath) return invitation;
  return `${invitation}\nskillgate is not on the PATH here, so start it as: ${process.argv.slice(0, 2).map(shellWord).join(" ")}`;
}

/** Makes a change of writes that wait in the host's own queue. A denial leaves them there, for another try. */
async function takeOver(
  call: GatedCall,
  { key, stagedAt, isBacklog }: QueueEntry,
  gateway: Gateway,
): Promise<HookAnswer> {
  if (call.isMixed) return { kind: "deny", text: "Its files do not all lie in one store. Decide it where it waits." };
  const { origin, summary, session, parts } = call;
  const [{ store, actions }] = parts;
  const request = requestFor(draftOf(store), actions);
  const result = await gateway.propose(request instanceof Refusal ? request : { ...request, summary }, {
    origin,
    session,
    store: store.name,
    // Stored with the change, so an entry that the host fails to close is not taken twice.
    receipt: `${origin}-queue:${key}`,
    queued: { original: Buffer.from(JSON.stringify(actions)), stagedAt, backlog: isBacklog },
    inDigest: false,
  });
  if (!result.success && MAY_PASS_LATER.includes(result.code)) return { kind: "deny", text: result.error };
  return { kind: "release", text: outcomeOf(result) };
}

function outcomeOf(result: ProposalResult): string {
  // The request is worded from the live skill, so it differs once the first has been applied.
  if (!result.success && result.code === "key_reused") return "Not turned down, but moved for review earlier.";
  if (!result.success) return `Refused (${result.code}). ${result.error}`;
  return result.status === "pending" ? `Not turned down, but moved for review as change ${result.id}.` : result.message;
}
