import { diskFault, Fault, isSystemError } from "../base/fault.js";
import { quoted, Refusal } from "../base/refusal.js";
import type { State } from "../changes/change.js";
import type { ChangeSummary } from "../changes/summary.js";
import { originsOf, summaryOf } from "../changes/summary.js";
import { ConfigError } from "../config/error.js";
import { isAmong } from "../config/store-lookup.js";
import { splitBase } from "../fleet/base.js";
import type { DecisionResult, ProposeOptions } from "../gate/index.js";
import {
  explain,
  type Gate,
  getChange,
  type ProposalResult,
  propose,
  receiptsUnder,
  refused,
  storesBehind,
  withdraw,
} from "../gate/index.js";
import { maskSecrets } from "../guard/mask.js";
import { hashOf } from "../skills/files.js";

/** An agent on MCP or HTTP. The way in fixes all of this; nothing that the agent sends can. */
export interface Caller {
  origin: string;
  store: string;
  /** The other stores that its token covers, for links that lead there. A local agent may follow any link. */
  reach?: readonly string[] | undefined;
  /** An agent that came by token is a stranger to the others. A local one could read the ledger anyway. */
  seesOnlyItsOwn: boolean;
}

/** All that an agent learns of another's change. */
export type ChangeStatus = Pick<
  ChangeSummary,
  "id" | "skill_name" | "state" | "cause" | "revision" | "decided_by" | "reason"
>;

export function scopeOf(gate: Gate, { origin, store: name, reach, seesOnlyItsOwn }: Caller) {
  const store = gate.store(name);
  const stores = store instanceof Refusal ? [name] : reach ? [store.name, ...reach] : storesBehind(gate, store);
  return { stores, origin: seesOnlyItsOwn ? origin : undefined };
}

/** `retry` is the caller's idempotency key, with the request as it was sent. `resends` is as in RESENDS_HEADER. */
export async function proposeAs(
  gate: Gate,
  caller: Caller,
  input: unknown,
  {
    retry,
    resends,
    ...options
  }: Pick<ProposeOptions, "keepFiles" | "session"> & {
    retry: { key: string; sent: Buffer | string } | undefined;
    resends?: string | undefined;
  },
): Promise<ProposalResult> {
  const { origin, store, reach } = caller;
  const receipt = retry && receiptFor(gate, `${origin} ${store} ${hashOf(retry.key)} `, retry.sent);
  if (receipt instanceof Refusal) return refused(receipt);
  const known = resends && gate.changes.byId(resends);
  // Its receipt is under the name or the store that the token had then.
  if (known && !(originsOf(known).includes(origin) && isAmong(scopeOf(gate, caller).stores, known.store)))
    return refused(new Refusal("not_allowed", `This is change ${known.id} already, so nothing more was saved.`));
  const doubt =
    resends && "Its machine sent it again after the ledger had lost it. It may have been discarded or undone before.";
  const { request, base } = await splitBase(gate, store, input);
  const answer = await propose(gate, request, {
    ...options,
    origin,
    store,
    reach,
    base,
    receipt,
    doubt: doubt || undefined,
  });
  if (answer.status === "pending") await noteShared(gate, caller, answer.id);
  return answer;
}

/** Lets an agent ask after a change of another origin, whose id it was given. */
export async function noteShared(gate: Gate, { origin, seesOnlyItsOwn }: Caller, id: string): Promise<void> {
  if (seesOnlyItsOwn && gate.changes.byId(id)?.origin !== origin)
    await gate.transaction(() => gate.agents.repeatedBy.set(`${origin} ${id}`, true));
}

/** The request is part of its receipt, so that a key used twice cannot pass one request off as another. */
function receiptFor(gate: Gate, prefix: string, sent: Buffer | string): string | Refusal {
  const receipt = prefix + hashOf(sent);
  const earlier = receiptsUnder(gate, prefix);
  if (earlier.length === 0 || earlier.includes(receipt)) return receipt;
  return new Refusal(
    "key_reused",
    "This Idempotency-Key came with a different request before, so nothing was saved. Give each request a new key, and repeat it only in a retry.",
  );
}

/** By its whole id: an end of one could be used to find the ids of others. */
export async function changeFor(
  gate: Gate,
  caller: Caller,
  id: string,
): Promise<ChangeSummary | ChangeStatus | Refusal> {
  const known = gate.changes.byId(id);
  const isOwn = !caller.seesOnlyItsOwn || known?.origin === caller.origin;
  // A link to a single file, or one that has gone since, may have led a local agent's change to any store.
  const isInReach =
    known && (isAmong(scopeOf(gate, caller).stores, known.store) || (!caller.reach && known.origin === caller.origin));
  if (!isInReach || !(isOwn || gate.agents.repeatedBy.get(`${caller.origin} ${id}`))) {
    return new Refusal("not_found", `You have no change ${quoted(id, 40)}. Give the whole id that the answer named.`);
  }
  const change = await getChange(gate, id);
  if (change instanceof Refusal) return change;
  const summary = summaryOf(change);
  const { skill_name, state, cause, revision, decided_by, reason } = summary;
  return isOwn
    ? summary
    : {
        id,
        skill_name,
        state,
        ...(cause && { cause }),
        revision,
        ...(decided_by && { decided_by }),
        ...(reason && { reason }),
      };
}

export async function explainAs(gate: Gate, { origin }: Caller, id: string, summary: string): Promise<OwnChangeResult> {
  return ownChangeResult(await explain(gate, id, summary, { origin }));
}

export async function withdrawAs(gate: Gate, { origin }: Caller, id: string): Promise<OwnChangeResult> {
  const known = gate.changes.byId(id);
  // A retry whose first answer was lost gets that answer.
  const isRepeat = known?.cause === "withdrawn" && known.origin === origin;
  return ownChangeResult(isRepeat ? { id, success: true, state: known.state } : await withdraw(gate, id, { origin }));
}

/** What an agent is told once it has explained or withdrawn a change. */
export type OwnChangeResult = { success: true; id: string; state: State; message: string } | Failure;

export function ownChangeResult({ success, id, state, code = "", error = "" }: DecisionResult): OwnChangeResult {
  if (!success || !state) return failed({ code, error });
  const message =
    state === "discarded"
      ? `Change ${id} is withdrawn, and no longer waits. Nothing live was changed.`
      : `The reviewer of change ${id} will see that. It is still not saved: carry on.`;
  return { success, id, state, message };
}

/** A "no" over MCP or HTTP that is not the gate's answer to a proposal. */
export interface Failure {
  success: false;
  code: string;
  error: string;
}

export function failed({ code, error }: Refusal): Failure {
  return { success: false, code, error };
}

/** Logs what was thrown, and gives what the agent is told of it. A stack trace stays in the log. */
export function failureOf(thrown: unknown, logError: (message: string) => void): Failure {
  const error = isSystemError(thrown) ? diskFault("use the store", thrown) : thrown;
  if (error instanceof Fault || error instanceof ConfigError) {
    logError(error.message);
    return failed({ code: error instanceof Fault ? "fault" : "bad_config", error: maskSecrets(error.message) });
  }
  logError(`Unexpected: ${error instanceof Error ? error.stack : error}`);
  return failed({
    code: "fault",
    error: "Something went wrong inside skillgate. Ask its operator to report the error in its log.",
  });
}
