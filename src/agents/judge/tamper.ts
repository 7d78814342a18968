import { basename, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { quoted } from "../../base/refusal.js";
import { pathsOf } from "../gateway/file-actions.js";
import type { Run } from "../shell/runs.js";
import type { GatedPaths } from "./gated-paths.js";
import type { ToolCall } from "./tool-call.js";

/** Any other command is for people, so a new one is closed to agents until it is added here. */
const READING = ["list", "show", "diff", "history", "read", "scan", "doctor", "outdated", "audit", "help"];
/** These ask for a change or hold changes back, and decide on none. */
const PROPOSING = ["propose", "mcp", "install", "update", "pin"];
/** These give a person more rights than an agent. */
const FETCHING = ["install", "update"];
const ON_OWN_CHANGES = ["explain", "withdraw"];
const TAKES_VALUE = /^--(?:config|reason|summary|store|dir)$/;
const ASK_THE_USER = "Tell the user what you wanted, and leave it to them.";

/**
 * Why no agent may make this call. It catches what is plain to read, not what is disguised.
 * `ownOrigins` are those of the agent's own changes.
 */
export function tampering(call: ToolCall, paths: GatedPaths, ownOrigins: readonly string[]): string | undefined {
  const commands = (call.runs ?? []).filter(isSkillgate).map(({ args }) => forPeopleOnly(args, ownOrigins));
  const writes = call.actions.flatMap((action) => {
    if (action.kind === "opaque" && action.isForbidden) return action.advice;
    const orAbove = action.kind === "opaque" && action.below === "removes";
    return pathsOf(action).map((path) => {
      const what = paths.ownFileAt(orAbove ? path.replace(/\/\*$/, "") : path, call.cwd, orAbove, call.pluginDirs);
      return (
        what &&
        `Writing to ${quoted(path, 300)} would change skillgate's ${what}, which no agent may do. ${ASK_THE_USER}`
      );
    });
  });
  return [...commands, ...writes].find(Boolean);
}

function isSkillgate({ program, cwd }: Run): boolean {
  if (/^skillgate(?:@.*|\.cmd|\.ps1|\.exe)?$/.test(basename(program))) return true;
  if (basename(program) !== "main.js") return false;
  const path = resolve(cwd, program);
  const ownEntry = fileURLToPath(new URL("../../cli/main.js", import.meta.url));
  return path === ownEntry || /skillgate[\\/]dist[\\/]src[\\/]cli[\\/]main\.js$/.test(path);
}

function forPeopleOnly(args: string[], ownOrigins: readonly string[]): string | undefined {
  const words: string[] = [];
  for (let index = 0; index < args.length; index++) {
    const word = args[index] ?? "";
    if (TAKES_VALUE.test(word)) index++;
    else if (word === "--origin") words.push(`--origin=${args[++index] ?? ""}`);
    else words.push(word);
  }
  const verb = words.find((word) => !word.startsWith("-"));
  // After another option, "--help" could be that option's value.
  const asksForHelp = /^(?:--help|-h)$/.test(words.find((word) => word.startsWith("-")) ?? "");
  if (verb === undefined || asksForHelp || READING.includes(verb)) return undefined;

  const origins = words.filter((word) => word.startsWith("--origin=")).map((word) => word.slice("--origin=".length));
  if (verb === "update" && words.includes("--now")) {
    return "Only a person may skip the cool-down of an update. Leave out --now.";
  }
  if (PROPOSING.includes(verb)) {
    if (origins.length === 0) return FETCHING.includes(verb) ? withoutAgentFlag(verb, words) : undefined;
    return `An agent may not choose the origin of its changes. Use "skillgate ${verb}" without --origin.`;
  }
  if (ON_OWN_CHANGES.includes(verb)) {
    if (origins.every((origin) => ownOrigins.includes(origin))) return undefined;
    const remedy = ownOrigins.length > 0 ? `Give --origin ${ownOrigins.join(" or ")}` : "Leave out --origin";
    return `An agent may ${verb} only its own changes. ${remedy}.`;
  }
  return `${quoted(`skillgate ${verb}`)} is a command that only a person may run. "skillgate list" shows what is waiting. ${ASK_THE_USER}`;
}

/** Anywhere but straight after the verb, the flag could be another option's value. */
function withoutAgentFlag(verb: string, words: string[]): string | undefined {
  if (words[words.indexOf(verb) + 1] === "--as-agent") return undefined;
  return `That would ${verb} with a person's rights. Start the command with "skillgate ${verb} --as-agent".`;
}
