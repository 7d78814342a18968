import { sharedInstallerWrites } from "../judge/installers.js";
import type { Agent } from "../judge/protocol.js";
import { isUnrelated } from "../judge/screen.js";
import type { ToolCall } from "../judge/tool-call.js";
import { readToolCall } from "../judge/tool-call.js";
import type { Fields } from "../judge/tools.js";
import type { HookHost, Host } from "./host.js";
import { hosts, senderOf } from "./index.js";

/** The call, and who made it: some agents also run the hooks in another's settings. Throws when it is no call. */
export function readHookInput(input: string, named: HookHost): { call: ToolCall; host: HookHost } {
  const payload = Object(JSON.parse(input.replace(/^\uFEFF/, "")));
  const host = senderOf(payload, named);
  return { call: readCall(payload, host), host };
}

/** Reads a call by its host's protocol, and adds what every agent's own command line would write. */
export function readCall(payload: Fields, host: Agent): ToolCall {
  const call = readToolCall(payload, host);
  let all: Agent[] | undefined;
  // The caller stands in for its namesake, since it may be a profile with a home of its own.
  const asAgent = ({ hook, ...each }: Host) => (each.name === host.name ? host : hook ? { ...each, hook } : []);
  const agents = () => {
    all ??= hosts().flatMap(asAgent);
    return all;
  };
  const written = (call.runs ?? [])
    .filter(({ args }) => args.length > 0)
    .flatMap((run) => [
      ...sharedInstallerWrites(run, agents()),
      ...agents().flatMap((agent) => agent.hook.commandWrites?.(run, agent) ?? []),
    ]);
  const pluginPaths = () => agents().flatMap((agent) => agent.hook.pluginPaths?.(agent) ?? []);
  return { ...call, actions: [...written, ...call.actions], pluginPaths };
}

/** Whether a hook can pass this input without loading the config. */
export function isUnrelatedInput(input: string, named: HookHost, config: string | undefined): boolean {
  const { call, host } = readHookInput(input, named);
  return isUnrelated(call, host, config);
}
