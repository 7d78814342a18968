import { basename, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { quoted } from "../../base/refusal.js";
import type { Run } from "../../base/shell/runs.js";
import { flagFor, verbNamed } from "../../verbs.js";
import { pathsOf } from "../gateway/file-actions.js";
import type { GatedPaths } from "./gated-paths.js";
import type { ToolCall } from "./tool-call.js";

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
      const what = paths.ownFileAt(orAbove ? path.replace(/\/\*$/, "") : path, call.cwd, orAbove, call.pluginPaths);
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

/** A verb that the table does not open to agents is closed to them, as is one that it does not know. */
function forPeopleOnly(args: string[], ownOrigins: readonly string[]): string | undefined {
  const isFlag = (word: string) => word.startsWith("-");
  // As in the command itself, --config is taken out first, wherever it stands.
  const typed = withValuesJoined(args, ["--config"]).filter((word) => !word.startsWith("--config="));
  const verb = typed.find((word) => !isFlag(word));
  const { agent, shell } = verbNamed(verb ?? "") ?? {};
  // After another option, "--help" could be that option's value.
  const asksForHelp = /^(?:--help|-h)$/.test(typed.find(isFlag) ?? "");
  if (verb === undefined || asksForHelp) return undefined;
  if (!agent) {
    const refusal = `${quoted(`skillgate ${verb}`)} is a command that only a person may run.`;
    return `${refusal} "skillgate list" shows what is waiting. ${ASK_THE_USER}`;
  }

  const options = shell?.options ?? {};
  const takeValues = Object.keys(options).flatMap((name) => (options[name]?.value ? flagFor(name) : []));
  const words = withValuesJoined(typed, [...takeValues, "--origin"]);
  const closed = Object.keys(options).find((name) => options[name]?.forPeople && words.includes(flagFor(name)));
  if (closed) return `Only a person may ${options[closed]?.forPeople}. Leave out ${flagFor(closed)}.`;
  if (agent === "reads") return undefined;
  const origins = words.filter((word) => word.startsWith("--origin=")).map((word) => word.slice("--origin=".length));
  if (agent === "amends") {
    if (origins.every((origin) => ownOrigins.includes(origin))) return undefined;
    const remedy = ownOrigins.length > 0 ? `Give --origin ${ownOrigins.join(" or ")}` : "Leave out --origin";
    return `An agent may ${verb} only its own changes. ${remedy}.`;
  }
  if (origins.length > 0)
    return `An agent may not choose the origin of its changes. Use "skillgate ${verb}" without --origin.`;
  // Anywhere but straight after the verb, the flag could be another option's value.
  if (!options.asAgent || words[words.indexOf(verb) + 1] === "--as-agent") return undefined;
  return `That would ${verb} with a person's rights. Start the command with "skillgate ${verb} --as-agent".`;
}

/** Writes each of these options as `--name=value`, so that no value is taken for a flag. */
function withValuesJoined(args: string[], flags: string[]): string[] {
  const words: string[] = [];
  for (let index = 0; index < args.length; index++) {
    const word = args[index] ?? "";
    words.push(flags.includes(word) ? `${word}=${args[++index] ?? ""}` : word);
  }
  return words;
}
