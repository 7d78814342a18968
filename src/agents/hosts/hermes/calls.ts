import { join } from "node:path";
import { Refusal } from "../../../base/refusal.js";
import type { Run } from "../../../base/shell/runs.js";
import { kindOf } from "../../../skills/kinds.js";
import { parsePatch } from "../../gateway/apply-patch.js";
import type { FileAction } from "../../gateway/file-actions.js";
import { pathsOf, withPaths } from "../../gateway/file-actions.js";
import { commandLineOf, installIn, installWrites, leftToUser, switchingOff } from "../../judge/installers.js";
import type { Agent, HookProtocol } from "../../judge/protocol.js";
import type { Fields, ToolReader } from "../../judge/tools.js";
import { editing, fieldsOf, running, textOf, unclearWrite, writing } from "../../judge/tools.js";
import { memoryFilesIn, profileHome } from "./profiles.js";

export const HERMES_ORIGINS = ["assistant_tool", "background_review"] as const;

/** Besides installing, updating and removing, which other installers spell alike. */
const CHANGES_SKILLS =
  /^(?:skills (?:reset|repair-official|opt-in|opt-out|trust|snapshot import)|curator (?:run|archive|restore|prune|rollback))(?= |$)/;
const CHANGES_MEMORY = /^(?:memory reset(?= |$)|(?:journey|learning|memory-graph) (?:delete|edit) memory:)/;
const LIFTS_PIN = /^curator un(?:pin|lock)(?= |$)/;
const STOPS_PLUGIN =
  /^(?:plugins (?:disable|remove|rm|uninstall) (?:.* )?skillgate|config (?:un)?set plugins(?:\.(?:en|dis)abled\S*)?)(?= |$)/;
const CATALOGUE = /^(?:(?:official|clawhub|lobehub|browse-sh)\/|well-known:|[^/]+$)/;
/** What follows it in a name of Hermes' hub is a repository and a skill's name, which need not be the skill's path. */
const SKILLS_SH = /^skills[-.]sh\/([^/]+\/[^/]+)\/(?:.*\/)?([^/]+)$/;

const SPELL_IT_OUT =
  'This call cannot be turned into a change for review, so nothing was written. Use patch with "path", "old_string" and "new_string", or write_file with the whole file.';
/** The payloads and answers are those of the plugin, whose other questions `bridge.ts` answers. */
export const HERMES_HOOK: HookProtocol = {
  callIn: ({ event, session, key, cwd, origin, tool, args, resolved, refusal }) => ({
    event,
    session,
    callId: key,
    cwd,
    origin,
    tool,
    input: { ...fieldsOf(args), resolved, refusal },
  }),
  events: { before: "before", after: "after", session: "session" },
  tools: {
    write_file: fileTool(({ path, content }, at) => writing(at(path), content, "/")?.actions),
    patch: fileTool(({ mode, patch, path, old_string: oldText, new_string: newText, replace_all: replaceAll }, at) => {
      if (mode !== "patch") return editing(at(path), [{ oldText, newText, replaceAll }], "/")?.actions;
      const files = parsePatch(String(patch));
      return files instanceof Refusal ? undefined : files.map((file) => withPaths(file, (each) => at(each) ?? each));
    }),
    terminal: ({ command }, cwd) => running(command, cwd),
  },
  transcript: async (payload) => (await import("./transcript.js")).readTranscript(payload),
  commandWrites,
  pluginPaths: ({ home }) => [join(home, "plugins", "skillgate")],
  installerName: "hermes-agent",
  hasBridge: true,
  origins: HERMES_ORIGINS,
  // skill_manage is refused then, and a file tool must be no way round that.
  needsStore: true,
  deny: (denial) => ({ denial }),
  brief: (briefing) => ({ briefing }),
  notify: (notice) => ({ notice }),
  shellAdvice(item) {
    const { isFile, madeOf } = kindOf(item);
    const forSkill =
      "Use skill_manage instead, or write_file or patch. To move a file to another skill, add it there with write_file, then use remove_file, or delete with absorbed_into.";
    const forFile = madeOf === "entries" ? "Use the memory tool instead." : "Use write_file or patch instead.";
    return `Shell commands may not write to skills or other gated files here. ${isFile ? forFile : forSkill}`;
  },
};

/** The plugin's question about a call of this tool, with absolute paths. */
export function hermesCall({ home }: { home: string }, tool: string, args: Fields): Fields {
  return { question: "call", skillsDir: join(home, "skills"), cwd: home, origin: "assistant_tool", tool, args };
}

/**
 * The plugin adds two fields to a file tool's arguments. `resolved` has each path that the call names, and where Hermes
 * takes it to lead. `refusal` is what Hermes' own checks say, which do not run for a call that the gate answers.
 */
function fileTool(
  read: (args: Fields, at: (path: unknown) => string | undefined) => FileAction[] | undefined,
): ToolReader {
  return (args) => {
    const resolved = new Map(Object.entries(fieldsOf(args.resolved)).map(([path, end]) => [path, String(end)]));
    const refusal = textOf(args.refusal);
    const actions = (refusal ? [] : read(args, (path) => resolved.get(String(path)) ?? textOf(path))) ?? [];
    // Hermes reads more spellings of a patch than the gate does.
    const understood = new Set(actions.flatMap(pathsOf));
    const others = [...resolved.values()].filter((path) => !understood.has(path));
    return { actions: [...actions, ...others.map((path) => unclearWrite(path, "/", refusal ?? SPELL_IT_OUT))] };
  };
}

/** It acts on the profile that it names, else on the one that it is run from. */
function commandWrites(run: Run, self: Agent): FileAction[] {
  const line = commandLineOf(run, ["hermes"], { valueFlags: ["-p", "--target"] });
  if (!line) return [];
  const [profile] = line.values("-p", "--profile");
  const home = profile ? profileHome(self.home, profile) : self.home;
  const skillsDir = join(home, "skills");
  const words = line.operands.join(" ");
  if (STOPS_PLUGIN.test(words)) return [switchingOff(home)];
  if (LIFTS_PIN.test(words)) return [leftToUser(join(skillsDir, ".usage.json"))];
  if (CHANGES_SKILLS.test(words)) return [leftToUser(skillsDir)];
  if (CHANGES_MEMORY.test(words)) {
    const files = memoryFilesIn(home);
    const named = files.get(line.values("--target")[0]);
    return (named ? [named] : [...files.values()]).map((path) => unclearWrite(path, run.cwd));
  }
  const install = installIn(line.operands);
  const source = install?.source?.replace(SKILLS_SH, "$1@$2");
  return installWrites(install && { ...install, source, isFromCatalogue: CATALOGUE.test(source ?? "") }, [skillsDir]);
}
