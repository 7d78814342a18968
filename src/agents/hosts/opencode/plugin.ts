/*
 * skillgate's plugin for OpenCode. "skillgate connect opencode" copies this file, once built, into OpenCode's plugins
 * folder, so it imports nothing from skillgate. OpenCode takes every export for a plugin.
 */
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";

interface Context {
  directory: string;
  client?: { tui?: { showToast(request: { body: { message: string; variant: "warning" } }): Promise<unknown> } };
}

interface ToolUse {
  tool: string;
  sessionID: string;
  callID: string;
  args?: unknown;
}

interface HookAnswer {
  denial?: string;
  briefing?: string;
  notice?: string;
}

/** What is known of a session. OpenCode does not tell a plugin which messages a person typed. */
interface Collected {
  agentSaid?: string | undefined;
  /** The ids of the latest text, as against reasoning, and of the text that `agentSaid` is from. */
  textId?: string;
  saidIn?: string | undefined;
  executions: { script: string; exitCode: unknown }[];
}

interface BusEvent {
  type: string;
  properties?: {
    part?: { id: string; type: string; sessionID: string };
    sessionID?: string;
    partID?: string;
    delta?: string;
  };
}

const MOST_SESSIONS = 100;
const MOST_COLLECTED_TEXT = 200_000;
const TIME_LIMIT_MS = 120_000;
const READING_TOOLS = ["read", "glob", "grep", "list", "skill"];
const FILE_TOOLS = ["write", "edit", "apply_patch"];
const RECORDED_TOOLS = [...FILE_TOOLS, "bash"];
/** A skill, an instruction file, a command or a subagent. */
const USUALLY_GATED = /\b(?:skills?\b|(?:AGENTS|CLAUDE|CONTEXT)\.md|opencode[/\\]+(?:command|agent|mode)s?\b)/i;

export async function Skillgate({ directory: cwd, client }: Context) {
  const briefings = new Map<string | undefined, Promise<HookAnswer>>();
  const sessions = new Map<string, Collected>();
  let lastWrite: Promise<unknown> = Promise.resolve();

  async function ask(payload: object, otherwise: (cause: string) => HookAnswer): Promise<HookAnswer> {
    const answer = await runHook({ ...payload, cwd }).catch((error) =>
      otherwise(`skillgate could not be run (${String(error).trim()}). "skillgate connect opencode" mends that.`),
    );
    // Without a screen there is nobody to tell.
    if (answer.notice) client?.tui?.showToast({ body: { message: answer.notice, variant: "warning" } }).catch(() => {});
    return answer;
  }

  function collectedIn(sessionID: string): Collected {
    const collected = sessions.get(sessionID) ?? { executions: [] };
    sessions.delete(sessionID);
    sessions.set(sessionID, collected);
    for (const oldest of [...sessions.keys()].slice(0, -MOST_SESSIONS)) sessions.delete(oldest);
    return collected;
  }

  function withSession(use: ToolUse) {
    return FILE_TOOLS.includes(use.tool) ? { ...use, collected: collectedIn(use.sessionID) } : use;
  }

  // OpenCode starts all the calls of one reply at once, but a write may build on the one before it.
  function inTurn(check: () => Promise<HookAnswer>): Promise<HookAnswer> {
    const answer = lastWrite.then(check, check);
    lastWrite = answer;
    return answer;
  }

  return {
    async "tool.execute.before"(use: ToolUse, { args }: { args: unknown }) {
      if (READING_TOOLS.includes(use.tool)) return;
      const check = () =>
        ask({ ...withSession(use), args, event: "tool.execute.before" }, (cause) => {
          // Only skillgate knows where the stores are, and stopping every call would stop all work.
          return USUALLY_GATED.test(JSON.stringify([cwd, args]))
            ? { denial: `This call could not be checked, so it was stopped. Tell the user. ${cause}` }
            : {};
        });
      const { denial } = await (FILE_TOOLS.includes(use.tool) ? inTurn(check) : check());
      if (denial) throw new Error(denial);
    },
    async "tool.execute.after"(use: ToolUse, output?: { metadata?: { exit?: unknown } }) {
      const script: unknown = use.tool === "bash" && Object(use.args).command;
      if (typeof script === "string") {
        const { executions } = collectedIn(use.sessionID);
        executions.push({ script, exitCode: output?.metadata?.exit });
        while (executions.reduce((sum, each) => sum + each.script.length, 0) > MOST_COLLECTED_TEXT) executions.shift();
      }
      if (RECORDED_TOOLS.includes(use.tool))
        await ask({ ...withSession(use), event: "tool.execute.after" }, () => ({}));
    },
    async "chat.message"({ sessionID }: { sessionID: string }) {
      collectedIn(sessionID).agentSaid = undefined;
    },
    // A text may not count as complete until the calls after it have run, so it is heard as it streams.
    async event({ event: { type, properties } }: { event: BusEvent }) {
      const { part, sessionID, partID, delta } = properties ?? {};
      if (type === "message.part.updated" && part?.type === "text") collectedIn(part.sessionID).textId = part.id;
      const collected = type === "message.part.delta" && sessionID ? collectedIn(sessionID) : undefined;
      if (!collected || collected.textId !== partID) return;
      collected.agentSaid = `${collected.saidIn === partID ? (collected.agentSaid ?? "") : ""}${delta}`;
      collected.saidIn = partID;
    },
    // This runs before every request to the model. Asking once a session keeps the prompt, and so its cache, the same.
    async "experimental.chat.system.transform"({ sessionID }: { sessionID?: string }, output: { system: string[] }) {
      const asked = briefings.get(sessionID) ?? ask({ sessionID, event: "session" }, (notice) => ({ notice }));
      briefings.set(sessionID, asked);
      const { briefing } = await asked;
      if (briefing) output.system.push(briefing);
    },
  };
}

async function runHook(payload: object): Promise<HookAnswer> {
  const [program, ...args] = JSON.parse(readFileSync(new URL("skillgate.json", import.meta.url), "utf8")).command;
  const output = await new Promise<string>((resolve, reject) => {
    const hook = execFile(program, [...args, "hook", "opencode"], { timeout: TIME_LIMIT_MS }, (error, stdout) =>
      error ? reject(error) : resolve(stdout),
    );
    // A hook that ends without reading is reported by its exit status.
    hook.stdin?.on("error", () => {}).end(JSON.stringify(payload));
  });
  return JSON.parse(output || "{}");
}
