import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { defaultConfigFile } from "../../config/document.js";
import type { ProposalResult } from "../../gate/index.js";
import { commandFor } from "../connect/connection.js";
import type { GatedCall } from "../gateway/file-actions.js";
import type { HookHost } from "../hosts/host.js";
import { shellWord } from "../shell/syntax.js";

/** Absent for a remote gateway, where the token sets the origin. */
interface LocalGate {
  configFile: string | undefined;
}

export const SPLIT_IT =
  "This call mixes a store's gated files with other files, so nothing was written or proposed. Split it: one patch for each store's files, which becomes a change for review, and one for the rest.";

const BUILD_ON_IT = "Further writes and edits may build on the waiting text, and then join the same change.";

/** The model reads a denial as a failure, so this says what became of the write and that nothing is left to repair. */
export function reasonFor(
  answer: ProposalResult,
  { name, hook }: HookHost,
  call: GatedCall,
  local?: LocalGate,
): string {
  if (!answer.success) return `Refused (${answer.code}), and nothing was written. ${answer.error}`;
  if (answer.status !== "pending") return answer.message;
  const advice = (call.firstStore.files && hook.singleFileAdvice) ?? hook.followUpAdvice ?? BUILD_ON_IT;
  const reason = `${answer.message} Do not write it another way. ${advice}`;
  return call.summary?.trim() ? reason : `${reason} ${invitationToExplain(answer.id, local, name)}`;
}

/** Most tools for files carry no reason, and an approver decides better with one. */
function invitationToExplain(id: string, local: LocalGate | undefined, origin: string): string {
  const file = local?.configFile;
  const config = file && file !== defaultConfigFile() ? ` --config ${shellWord(file)}` : "";
  const options = local ? ` --origin ${origin}${config}` : "";
  const invitation = `To tell the reviewer why, in one line, run: skillgate explain ${id} "YOUR REASON"${options}`;
  const isOnPath = process.env.PATH?.split(delimiter).some((folder) => existsSync(join(folder, "skillgate")));
  if (isOnPath) return invitation;
  return `${invitation}\nskillgate is not on the PATH here, so start it as: ${commandFor(undefined).map(shellWord).join(" ")}`;
}
