import { messageOf } from "../../base/fault.js";
import type { HookHost } from "../hosts/host.js";
import { mayWrite, screen, usualStores } from "./screen.js";
import type { ToolCall } from "./tool-call.js";

/** What the hook has to tell its host, named after the protocol's function that words it. */
export interface HookAnswer {
  kind: "deny" | "brief" | "notify" | "release";
  text: string;
}

const UNRECORDED =
  "A call that skillgate does not know named a path among the skills. It was let through, since that store is in auto mode, and what it writes will not be in the history.";

/** Undefined lets the call pass. What may fail to load is imported here, where a failure becomes a denial. */
export async function judge(call: ToolCall, host: HookHost, config?: string): Promise<HookAnswer | undefined> {
  if (!mayWrite(call)) return undefined;
  const { GatedPaths } = await import("./gated-paths.js");
  const screened = screen(call, host, new GatedPaths(config));
  if (typeof screened === "string") return { kind: "deny", text: screened };
  return screened && passToGate(screened, host, config);
}

/** What the hook answers when it could not do its work. */
export function failure({ event }: ToolCall, error: unknown): HookAnswer {
  const answer = (kind: HookAnswer["kind"], text: string) => ({ kind, text: `${text} ${messageOf(error)}` });
  if (event === "session") return answer("notify", "Writes to skills are denied until this is mended.");
  if (event === "after") return answer("notify", "A write to a skill could not be recorded in the history.");
  return answer(
    "deny",
    "This write could not be checked, so it was stopped. Tell the user, and do not write it another way.",
  );
}

/** Half a set-up counts too, so that it never falls back on the local ledger. */
export function wantsRemoteGateway(): boolean {
  return Boolean(process.env.SKILLGATE_URL || process.env.SKILLGATE_TOKEN);
}

async function passToGate(
  call: ToolCall,
  host: HookHost,
  configFile: string | undefined,
): Promise<HookAnswer | undefined> {
  const [{ loadConfig }, { gatedPart }] = await Promise.all([
    import("../../config/load.js"),
    import("../gateway/file-actions.js"),
  ]);
  const config = loadConfig(configFile);
  const isRemote = wantsRemoteGateway();
  const part = gatedPart(call, isRemote && !config.file ? { stores: usualStores(host) } : config);
  if (!part) return undefined;

  const remote = isRemote ? (await import("../gateway/remote.js")).remoteFromEnv() : undefined;
  if (call.queued) return (await import("./queued-call.js")).takeOver({ config, remote }, part, call.queued, host);
  if (call.event === "after") {
    if (!remote) await (await import("../gateway/local.js")).recordLocally(config, part);
    return undefined;
  }
  const reason = remote
    ? await (await import("./remote-gate.js")).judgeRemotely(remote, part, host)
    : await (await import("../gateway/local.js")).judgeLocally(config, part, host);
  if (reason !== undefined) return { kind: "deny", text: reason };
  return call.isGuess ? { kind: "notify", text: UNRECORDED } : undefined;
}
