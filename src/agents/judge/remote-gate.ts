import { join } from "node:path";
import { Refusal } from "../../base/refusal.js";
import { Draft } from "../../changes/draft.js";
import { skillStoreOf } from "../../config/open-store.js";
import type { ProposalResult } from "../../gate/index.js";
import type { GatedCall } from "../gateway/file-actions.js";
import { pathsOf } from "../gateway/file-actions.js";
import type { Remote } from "../gateway/remote.js";
import { requestFor, unseenRequestFor } from "../gateway/request.js";
import { misnamedSkillAdvice, skillPathsIn, strayAdvice } from "../gateway/skill-paths.js";
import type { HookHost } from "../hosts/host.js";
import { reasonFor, SPLIT_IT } from "./reasons.js";

const MAY_BE_WAITING = ["no_match", "file_not_found"];

/** Always a reason to deny: the gateway writes to its own store, even in auto mode. */
export async function judgeRemotely(remote: Remote, call: GatedCall, host: HookHost): Promise<string> {
  const answer = await proposeRemotely(remote, call);
  return typeof answer === "string" ? answer : reasonFor(answer, host, call);
}

/** Gives the gateway's answer, or why the call makes no request. */
export async function proposeRemotely(remote: Remote, call: GatedCall): Promise<ProposalResult | string> {
  const { firstStore: store } = call;
  const actions = call.actionsByStore.get(store.dir) ?? [];
  const draft = new Draft(skillStoreOf({ ...store, host: "generic", pendingDir: join(store.dir, ".pending") }));
  const misnamed = misnamedSkillAdvice(draft.store, actions);
  if (misnamed) return misnamed;
  const seen = requestFor(draft, actions);
  const mayBeWaiting = seen instanceof Refusal && MAY_BE_WAITING.includes(seen.code);
  const request = (mayBeWaiting ? unseenRequestFor(draft, actions) : undefined) ?? seen;
  if (request instanceof Refusal) return request.error;
  if (call.isMixed) return SPLIT_IT;

  const answer = await remote.propose({ ...request, summary: call.summary });
  const skillPathOf = skillPathsIn(draft, actions);
  const stray = actions.flatMap(pathsOf).find((path) => skillPathOf(path).isGuess);
  const lacksSkill = !answer.success && answer.code === "skill_not_found";
  return stray && lacksSkill ? strayAdvice(draft, actions, stray) : answer;
}
