import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { attempt } from "../../../base/fault.js";
import { expandHome } from "../../../base/home.js";
import type { Run } from "../../../base/shell/runs.js";
import type { FileAction } from "../../gateway/file-actions.js";
import { commandLineOf, installIn, installWrites, switchingOff } from "../../judge/installers.js";
import type { Agent, HookProtocol } from "../../judge/protocol.js";
import {
  editing,
  type Fields,
  fieldsOf,
  patching,
  running,
  type ToolEffects,
  type ToolReader,
  textOf,
  unclearWrite,
  writing,
} from "../../judge/tools.js";
import { usualAgentDir, usualWorkspace, workshopDir } from "./folders.js";

const STOPS_PLUGIN =
  /^(?:plugins (?:disable|uninstall) (?:.* )?skillgate|config (?:un)?set plugins(?:\.(?:enabled|allow|deny|entries(?:\.skillgate\S*)?))?)(?= |$)/;
/** Any other source is a name on ClawHub. */
const ADDRESS_OR_PATH = /^(?:[./~]|git[:@]|\w+:\/\/)/;
const NOT_YOURS_TO_APPLY =
  "Only a person may apply a Workshop proposal. It goes to skillgate for review by itself, so leave it and carry on.";

const TOOLS: Record<string, ToolReader> = {
  write: (input, cwd) => writing(fileIn(input.path), input.content, cwd),
  edit: (input, cwd) => editing(fileIn(input.path), editsIn(input), cwd),
  apply_patch(input, cwd) {
    const patch = textOf(input.input ?? input.command);
    return patching(
      patch?.replace(/^(\*\*\* [\w ]+: )(.+)/gm, (_, marker, path) => marker + fileIn(path)),
      cwd,
    );
  },
  exec: (input, cwd) => running(input.command, cwd, input.workdir),
  // No tool of OpenClaw's: the plugin sends each proposal of the Skill Workshop under this name.
  "workshop proposal": proposing,
  // Nor is this: it is the plugin's name for `write` during a memory flush.
  "memory flush"(input, cwd) {
    const actions = writing(fileIn(input.path), input.content, cwd)?.actions;
    return actions && { actions: actions.map((each) => (each.kind === "write" ? { ...each, kind: "append" } : each)) };
  },
};

export const OPENCLAW_HOOK: HookProtocol = {
  callIn: ({ event, sessionId, sessionKey, toolCallId, cwd, toolName, params }) => ({
    event,
    // A key names a chat for good, and an id one conversation in it.
    session: sessionId ?? sessionKey,
    callId: toolCallId,
    cwd: typeof cwd === "string" ? expandHome(cwd) : undefined,
    tool: toolName,
    input: params,
  }),
  events: { before: "before_tool_call", after: "after_tool_call", session: "before_prompt_build" },
  tools: TOOLS,
  transcript: async (payload) => (await import("./transcript.js")).readTranscript(payload),
  commandWrites,
  pluginPaths: ({ home }) => [join(home, "extensions", "skillgate")],
  deny: (denial) => ({ denial }),
  brief: (briefing) => ({ briefing }),
  notify: (notice) => ({ notice }),
  release: (outcome) => ({ outcome }),
};

/** OpenClaw takes a mention or a file URL for a path. */
function fileIn(given: unknown): string | undefined {
  const path = textOf(given)?.replace(/^@/, "");
  return path?.startsWith("file://") ? attempt(() => fileURLToPath(path), path) : path;
}

function editsIn({ edits }: Fields) {
  return (Array.isArray(edits) ? edits : []).map(fieldsOf).map(({ oldText, newText }) => ({ oldText, newText }));
}

function commandWrites(run: Run, { home }: Agent): FileAction[] {
  const line = commandLineOf(run, ["openclaw"]);
  if (!line) return [];
  const { operands } = line;
  if (STOPS_PLUGIN.test(operands.join(" "))) return [switchingOff(home)];
  const install = installIn(operands);
  const applies =
    operands.includes("skills.proposals.apply") || (operands.includes("workshop") && operands.includes("apply"));
  if (!applies)
    return installWrites(
      install && {
        ...install,
        isFromCatalogue: install.verb === "install" && !ADDRESS_OR_PATH.test(install.source ?? ""),
      },
      [usualWorkspace(home), home].map((dir) => join(dir, "skills")),
    );
  const agent = line.values("--agent")[0] ?? /agentId\W+([\w-]+)/.exec(run.args.join(" "))?.[1];
  return [unclearWrite(workshopDir(usualAgentDir(home, agent)), run.cwd, NOT_YOURS_TO_APPLY)];
}

/** The input is what `openclaw skills workshop inspect --json` prints, and whether it waited before the connection. */
function proposing({ record, revisionHash, content, supportFiles = [], isBacklog }: Fields): ToolEffects | undefined {
  const { id, target, goal, createdAt } = fieldsOf(record);
  const { skillDir, skillFile } = fieldsOf(target);
  if (typeof skillDir !== "string" || typeof skillFile !== "string") return undefined;
  const [draft, hash] = [textOf(content), textOf(revisionHash)];
  if (draft === undefined || !hash || !Array.isArray(supportFiles)) return undefined;
  const writes = [
    writing(skillFile, asApplied(draft), skillDir),
    ...supportFiles.map(fieldsOf).map((file) => writing(join(skillDir, String(file.path)), file.content, skillDir)),
  ];
  return {
    actions: writes.flatMap((write) => write?.actions ?? []),
    summary: textOf(goal),
    queued: {
      key: `${id}:${hash}`,
      stagedAt: Date.parse(String(createdAt)) || undefined,
      isBacklog: isBacklog === true,
    },
  };
}

/** A draft has three keys in its frontmatter that the Workshop leaves out of the skill. */
function asApplied(draft: string): string {
  return draft.replace(/^---\n[\s\S]*?\n---\n/, (frontmatter) =>
    frontmatter.replace(/^(?:status|version|date):.*\n/gm, ""),
  );
}
