import { basename, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { quoted } from "../../base/refusal.js";
import { type Run, runsOf, writesOf } from "../shell/runs.js";
import type { PathLookup } from "./path-lookup.js";

/** Any other command is for people, so a new one is closed to agents until it is added here. */
const READING = ["list", "show", "diff", "history", "read", "scan", "doctor", "outdated", "audit", "help"];
/** These ask for a change or hold changes back, and decide on none. */
const PROPOSING = ["propose", "mcp", "install", "update", "pin"];
/** These give a person more rights than an agent. */
const FETCHING = ["install", "update"];
const ON_OWN_CHANGES = ["explain", "withdraw"];
const TAKES_VALUE = /^--(?:config|reason|summary|store|dir)$/;
const ASK_THE_USER = "Tell the user what you wanted, and leave it to them.";

/** Why an agent may not write this file, or undefined when it is none of skillgate's own. */
export function tamperingWrite(paths: PathLookup, path: string, cwd: string): string | undefined {
  return ownFileReason(path, paths.ownFileAt(path, cwd));
}

/**
 * Why an agent may not run this shell command. It catches what is plain to read, not what is disguised.
 * `ownOrigins` are those of the agent's own changes.
 */
export function tamperingCommand(
  paths: PathLookup,
  command: string,
  cwd: string,
  ownOrigins: readonly string[] = [],
): string | undefined {
  for (const run of runsOf(command, cwd)) {
    const reasons = writesOf(run).map(({ path, removes }) =>
      ownFileReason(path, paths.ownFileAt(path, cwd, { orAbove: removes })),
    );
    const reason = (isSkillgate(run) ? forPeopleOnly(run.args, ownOrigins) : undefined) ?? reasons.find(Boolean);
    if (reason) return reason;
  }
  return undefined;
}

function ownFileReason(path: string, what: string | undefined): string | undefined {
  return (
    what && `Writing to ${quoted(path, 300)} would change skillgate's ${what}, which no agent may do. ${ASK_THE_USER}`
  );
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
