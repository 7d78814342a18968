import { join } from "node:path";
import { Refusal } from "../../base/refusal.js";
import { Draft } from "../../changes/draft.js";
import type { Config } from "../../config/config.js";
import { skillStoreOf } from "../../config/open-store.js";
import { type ProposalResult, propose, usingGate } from "../../gate/index.js";
import type { SkillStore } from "../../skills/store.js";
import type { GatedCall } from "../gateway/file-actions.js";
import { storeAt, unheard } from "../gateway/local.js";
import type { Remote } from "../gateway/remote.js";
import { requestFor } from "../gateway/request.js";
import type { HookHost } from "../hosts/host.js";
import type { HookAnswer } from "./judge.js";
import type { QueueEntry } from "./tools.js";

const MAY_PASS_LATER = ["queue_full", "busy", "fault", "rate_limited"];

/** Makes a change of writes that wait in the host's own queue. A denial leaves them there, for another try. */
export async function takeOver(
  gateway: { config: Config; remote: Remote | undefined },
  call: GatedCall,
  { key, stagedAt, isBacklog }: QueueEntry,
  host: HookHost,
): Promise<HookAnswer> {
  const { dir } = call.firstStore;
  const actions = call.actionsByStore.get(dir) ?? [];
  if (call.isMixed) return { kind: "deny", text: "Its files do not all lie in one store. Decide it where it waits." };
  const requestIn = (skills: SkillStore) => {
    const request = requestFor(new Draft(skills), actions);
    return request instanceof Refusal ? request : { ...request, summary: call.summary };
  };
  // Stored with the change, so an entry that the host fails to close is not taken twice.
  const receipt = `${host.name}-queue:${key}`;
  const answer = gateway.remote
    ? await gateway.remote.propose(
        requestIn(skillStoreOf({ ...call.firstStore, host: "generic", pendingDir: join(dir, ".pending") })),
        undefined,
        receipt,
      )
    : await usingGate(gateway.config, unheard, (gate) => {
        const store = storeAt(gate, dir);
        return propose(gate, requestIn(store.skills), {
          origin: host.name,
          store: store.name,
          receipt,
          queued: { original: Buffer.from(JSON.stringify(actions)), stagedAt, backlog: isBacklog },
          inDigest: false,
        });
      });
  if (!answer.success && MAY_PASS_LATER.includes(answer.code)) return { kind: "deny", text: answer.error };
  return { kind: "release", text: outcomeOf(answer) };
}

function outcomeOf(answer: ProposalResult): string {
  // The request is worded from the live skill, so it differs once the first has been applied.
  if (!answer.success && answer.code === "key_reused") return "Not turned down, but moved for review earlier.";
  if (!answer.success) return `Refused (${answer.code}). ${answer.error}`;
  return answer.status === "pending" ? `Not turned down, but moved for review as change ${answer.id}.` : answer.message;
}
