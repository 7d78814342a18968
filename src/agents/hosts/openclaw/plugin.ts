/*
 * skillgate's plugin for OpenClaw. "skillgate connect openclaw" copies this file, once built, into OpenClaw's
 * extensions folder, so it imports nothing from skillgate.
 */
import { execFile } from "node:child_process";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";

interface Api {
  logger: { info(message: string): void; warn(message: string): void };
  runtime: {
    config: { current(): Settings };
    state: { resolveStateDir(): string };
    agent: {
      resolveAgentWorkspaceDir(settings: Settings, agentId: string): string;
      session: { getSessionEntry(key: Context): { spawnedCwd?: string; spawnedWorkspaceDir?: string } | undefined };
    };
  };
  on<Event>(name: string, handler: (event: Event, context: Context) => unknown, options?: { timeoutMs: number }): void;
}

interface Settings {
  agents?: {
    defaults?: { cwd?: string };
    entries?: Record<string, { cwd?: string }>;
    list?: { id: string; cwd?: string }[];
  };
}

interface Context {
  agentId?: string;
  sessionKey?: string;
  sessionId?: string;
  runId?: string;
  /** What started the run. Only the event that builds its prompt is sure to have it. */
  trigger?: string;
}

interface ToolUse {
  toolName: string;
  params: Record<string, unknown>;
  toolCallId?: string;
  toolKind?: string;
  runId?: string;
  result?: { details?: { status?: string; exitCode?: unknown } };
}

interface Message {
  role?: string;
  content?: string | { type: string; text?: string }[];
  /** Another session, or OpenClaw itself, sent it. */
  provenance?: { kind?: string };
  __openclaw?: { senderIsOwner?: boolean };
}

/** What has been heard of a chat's current session. */
interface Heard {
  sessionId?: string | undefined;
  isUsersTurn?: boolean;
  userSaid?: string | undefined;
  agentSaid?: string | undefined;
  executions: { script: string; exitCode: unknown }[];
  isComplete: boolean;
}

interface HookAnswer {
  denial?: string;
  briefing?: string;
  notice?: string;
  /** What became of a proposal that skillgate has taken over. */
  outcome?: string;
}

interface Proposal {
  id: string;
  status: string;
  createdAt: string;
  proposedVersion: string;
  origin?: { runId?: string };
}

interface Takeover {
  work: Promise<unknown>;
  /** The ids of the proposals that need no sweep. */
  seen: Set<string>;
  /** What waits or runs in `work`. */
  queued: Set<string>;
  retryAt: number;
}

const COMMAND_FILE = new URL("skillgate.json", import.meta.url);
const TIME_LIMIT_MS = 120_000;
const SWEEP_EVERY_MS = 60_000;
const RETRY_AFTER_MS = 10 * 60_000;
const MOST_TRIES = 5;
const MOST_SESSIONS = 200;
const MOST_COLLECTED_TEXT = 200_000;
const MAIN_AGENT = "main";
/** These write no file. A call that `tool_call` wraps comes to the plugin again by its own name. */
const PASSED_TOOLS = [
  "read",
  "ls",
  "image",
  "view_image",
  "pdf",
  "message",
  "tool_search",
  "tool_describe",
  "tool_call",
];
const FILE_TOOLS = ["write", "edit", "apply_patch"];
const RECORDED_TOOLS = [...FILE_TOOLS, "exec"];
/** A skill, an instruction file or memory. */
const USUALLY_GATED = /\b(?:skills?\b|(?:AGENTS|SOUL|IDENTITY|BOOT|TOOLS|HEARTBEAT|MEMORY|USER)\.md|memory[/\\])/i;

export default {
  id: "skillgate",
  name: "skillgate",
  register(api: Api) {
    followSessions(api);
    gateTools(api);
    takeOverProposals(api);
  },
};

/** OpenClaw loads a plugin several times in one process, and the copy that hears of a run may not get its calls. */
function sessions() {
  type Sessions = { heard: Map<unknown, Heard>; proposing: Map<unknown, object> };
  const shared: typeof globalThis & { skillgateSessions?: Sessions } = globalThis;
  shared.skillgateSessions ??= { heard: new Map(), proposing: new Map() };
  return shared.skillgateSessions;
}

function keep<Value>(latest: Map<unknown, Value>, key: unknown, value: Value): Value {
  latest.delete(key);
  latest.set(key, value);
  for (const oldest of [...latest.keys()].slice(0, -MOST_SESSIONS)) latest.delete(oldest);
  return value;
}

function heardIn({ sessionKey }: Context): Heard {
  const { heard } = sessions();
  return keep(heard, sessionKey, heard.get(sessionKey) ?? { executions: [], isComplete: false });
}

/** As the hook takes it. It stays on this machine. */
function collectedIn(context: Context) {
  const { isUsersTurn, userSaid, agentSaid, executions, isComplete } = heardIn(context);
  return { userSaid: isUsersTurn ? userSaid : undefined, agentSaid, executions: [...executions], isComplete };
}

/** A tool call has neither the words nor the commands that came before it, so they are noted as they pass. */
function followSessions(api: Api): void {
  api.on("before_message_write", ({ message }: { message: Message }, context) => {
    const { role, content = [], provenance, __openclaw: sender } = message;
    if (role !== "user" && role !== "assistant") return;
    const text = typeof content === "string" ? content : content.find(({ type }) => type === "text")?.text;
    const heard = heardIn(context);
    const isOwners = sender?.senderIsOwner && (provenance?.kind ?? "external_user") === "external_user";
    if (role === "user") [heard.userSaid, heard.agentSaid] = [isOwners ? text : undefined, undefined];
    else if (text?.trim()) heard.agentSaid = text;
  });
}

function noteRun({ messages }: { messages?: unknown[] }, context: Context): void {
  const heard = heardIn(context);
  heard.isUsersTurn = context.trigger === "user" && !context.sessionKey?.includes(":subagent:");
  if (heard.sessionId === context.sessionId) return;
  // One with a history began before this process did. One that no person began may go by what another has run.
  const isComplete = heard.isUsersTurn && messages?.length === 0;
  Object.assign(heard, { sessionId: context.sessionId, executions: [], isComplete });
}

function noteCall(use: ToolUse, context: Context): void {
  const heard = heardIn(context);
  const [script, { status, exitCode } = {}] = [use.params.command, use.result?.details];
  if (use.toolName === "sessions_spawn") heard.isComplete = false;
  if (use.toolName !== "exec" || isPassed(use) || typeof script !== "string" || status === "blocked") return;
  heard.executions.push({ script, exitCode });
  while (heard.executions.reduce((sum, each) => sum + each.script.length, 0) > MOST_COLLECTED_TEXT) {
    heard.executions.shift();
    heard.isComplete = false;
  }
}

function gateTools(api: Api): void {
  let lastWrite: Promise<HookAnswer> = Promise.resolve({});
  // OpenClaw loads a plugin several times in one process, and the copy that hears of a run may not get its calls.
  const shared: typeof globalThis & { skillgateFlushRuns?: Set<string | undefined> } = globalThis;
  shared.skillgateFlushRuns ??= new Set();
  const flushRuns = shared.skillgateFlushRuns;

  async function ask(event: string, use: Partial<ToolUse>, context: Context): Promise<HookAnswer> {
    const { params, toolCallId, runId = context.runId } = use;
    // In the run that saves notes before a compaction, `write` appends, and nothing in the call itself shows that.
    const toolName = use.toolName === "write" && flushRuns.has(runId) ? "memory flush" : use.toolName;
    const { sessionKey, sessionId } = context;
    const collected = FILE_TOOLS.includes(use.toolName ?? "") ? collectedIn(context) : undefined;
    const call = { event, sessionKey, sessionId, cwd: "", toolName, params, toolCallId, collected };
    try {
      call.cwd = workingFolder(api, context);
      const answer = await runHook(call);
      if (answer.notice) api.logger.warn(answer.notice);
      return answer;
    } catch (error) {
      const cause = `skillgate could not be run (${String(error).trim()}). "skillgate connect openclaw" mends that.`;
      api.logger.warn(cause);
      // Only skillgate knows where the stores are, and stopping every call would stop all work.
      return USUALLY_GATED.test(JSON.stringify([call.cwd, params]))
        ? { denial: `This call could not be checked, so it was stopped. Tell the user. ${cause}` }
        : {};
    }
  }

  async function before(use: ToolUse, context: Context) {
    if (isPassed(use)) return undefined;
    if (use.toolName === "skill_workshop") {
      // The proposal is handed over later, when the session may have moved on.
      const session = { sessionId: context.sessionId, collected: collectedIn(context) };
      keep(sessions().proposing, use.runId ?? context.runId, session);
      return blocking(workshopDenial(use.params));
    }
    const check = () => ask("before_tool_call", use, context);
    if (!FILE_TOOLS.includes(use.toolName)) return blocking((await check()).denial);
    // The calls of one reply may start at once, but a write may build on the one before it.
    lastWrite = lastWrite.then(check, check);
    return blocking((await lastWrite).denial);
  }

  // OpenClaw would stop waiting after 15 s.
  api.on("before_tool_call", before, { timeoutMs: TIME_LIMIT_MS + 5000 });
  api.on("after_tool_call", async (use: ToolUse, context) => {
    noteCall(use, context);
    if (RECORDED_TOOLS.includes(use.toolName) && !isPassed(use)) await ask("after_tool_call", use, context);
  });
  // A chat's session can last for weeks, so this asks on every turn. The text changes only when a change does.
  api.on("before_prompt_build", async (event: { messages?: unknown[] }, context) => {
    noteRun(event, context);
    if (context.trigger === "memory" && context.runId) flushRuns.add(context.runId);
    else flushRuns.delete(context.runId);
    const { briefing } = await ask("before_prompt_build", {}, context);
    return briefing ? { appendSystemContext: briefing } : undefined;
  });
}

function blocking(blockReason: string | undefined) {
  return blockReason ? { block: true, blockReason } : undefined;
}

/** A tool call does not say where its relative paths start. This is the order in which OpenClaw chooses. */
function workingFolder({ runtime }: Api, { agentId = MAIN_AGENT, sessionKey }: Context): string {
  const settings = runtime.config.current();
  const session = sessionKey ? runtime.agent.session.getSessionEntry({ agentId, sessionKey }) : undefined;
  return (
    session?.spawnedCwd ||
    agentsIn(settings).find(({ id }) => id.toLowerCase() === agentId)?.cwd ||
    settings.agents?.defaults?.cwd ||
    session?.spawnedWorkspaceDir ||
    runtime.agent.resolveAgentWorkspaceDir(settings, agentId)
  );
}

function agentsIn({ agents: { entries, list = [] } = {} }: Settings): { id: string; cwd?: string }[] {
  const agents = entries ? Object.entries(entries).map(([id, agent]) => ({ ...agent, id })) : list;
  return agents.length > 0 ? agents : [{ id: MAIN_AGENT }];
}

/** In code mode `exec` runs JavaScript, whose own tool calls come to the plugin one by one. */
function isPassed({ toolName, toolKind }: ToolUse): boolean {
  return PASSED_TOOLS.includes(toolName) || toolKind === "code_mode_exec";
}

/** Decided here, so that it holds in every mode, and also when skillgate cannot be run. */
function workshopDenial({ action, target }: ToolUse["params"]): string | undefined {
  const verb = String(action).trim();
  if (verb === "apply" || verb === "restore_collection") {
    return "skillgate: Only a person may do that. A proposal goes to skillgate for review by itself, and the Workshop then lists it as rejected, with the id of its change. Leave it and carry on.";
  }
  if (verb === "revise") {
    return 'skillgate: A proposal leaves the Workshop for review as soon as it is made. Send it again whole, with "create" or "update".';
  }
  if (target === "personal" && verb !== "list" && verb !== "read") {
    return 'skillgate: The personal library publishes a skill without review. Leave out "target" to make a proposal.';
  }
  return undefined;
}

/**
 * Moves each waiting proposal of the Skill Workshop to skillgate, and closes it in the Workshop, so that it can be
 * decided in one place only. OpenClaw's own command does that with no token, where its gateway would want an admin's.
 */
function takeOverProposals(api: Api): void {
  // OpenClaw loads a plugin several times in one process, and each copy hears of a proposal.
  const shared: typeof globalThis & { skillgateWorkshop?: Takeover } = globalThis;
  shared.skillgateWorkshop ??= { work: Promise.resolve(), seen: new Set(), queued: new Set(), retryAt: Infinity };
  const takeover = shared.skillgateWorkshop;
  let timer: NodeJS.Timeout | undefined;

  /** One at a time, since OpenClaw's command is heavy. */
  function enqueue(key: string, task: () => Promise<void>): void {
    if (takeover.queued.has(key)) return;
    takeover.queued.add(key);
    takeover.work = takeover.work
      .then(task)
      .catch((error) => {
        takeover.retryAt = Math.min(takeover.retryAt, Date.now() + RETRY_AFTER_MS);
        api.logger.warn(`skillgate: A Workshop proposal stays where it is for now. ${String(error).trim()}`);
      })
      .finally(() => takeover.queued.delete(key));
  }

  function takeOver(agentId: string, id: string): void {
    const inspect = () => workshop<{ record: Proposal }>(agentId, "inspect", id);
    takeover.seen.add(id);
    enqueue(`proposal ${id}`, async () => {
      const first = await inspect();
      const outcome = first.record.status === "pending" && (await handOver(first));
      if (!outcome) return;
      const closed = await workshop<Proposal>(agentId, "reject", id, "--reason", outcome).catch(async (error) => {
        // Once its skill has been written, the Workshop calls a proposal stale, which closes it too.
        const { record } = await inspect();
        if (record.status === "pending") throw error;
        return record;
      });
      // The command closes whichever revision is the latest, and one may have come meanwhile.
      if (closed.proposedVersion !== first.record.proposedVersion) await handOver(await inspect());
      api.logger.info(`${outcome} (${id})`);
    });
  }

  /** A proposal from before, or from another process, sends no event. Each has a folder, named by its id. */
  function sweep(): void {
    const folder = join(api.runtime.state.resolveStateDir(), "skill-workshop", "proposals");
    const unseen = namesIn(folder).filter((id) => !takeover.seen.has(id));
    if (unseen.length === 0 && Date.now() < takeover.retryAt) return;
    takeover.retryAt = Infinity;
    for (const id of unseen) takeover.seen.add(id);
    for (const { id: agentId } of agentsIn(api.runtime.config.current())) {
      enqueue(`agent ${agentId}`, async () => {
        const { proposals } = await workshop<{ proposals: Proposal[] }>(agentId, "list");
        const waiting = proposals.filter(({ status }) => status === "pending");
        for (const { id } of waiting.sort((a, b) => a.createdAt.localeCompare(b.createdAt))) takeOver(agentId, id);
      });
    }
  }

  api.on("skill_proposal_changed", (event: { action: string; proposal: Proposal }, { agentId = MAIN_AGENT }) => {
    if (event.action === "created" || event.action === "revised") takeOver(agentId, event.proposal.id);
  });
  api.on("gateway_start", () => {
    timer = setInterval(sweep, SWEEP_EVERY_MS).unref();
    sweep();
  });
  api.on("gateway_stop", () => clearInterval(timer));
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    // It is made with the first proposal.
    return [];
  }
}

/** Undefined when the proposal's folder is in no store. */
async function handOver(inspected: { record: Proposal }): Promise<string | undefined> {
  const isBacklog = Date.parse(inspected.record.createdAt) < statSync(COMMAND_FILE).mtimeMs;
  const params = { ...inspected, isBacklog };
  const runId = inspected.record.origin?.runId;
  const session = runId && { sessionId: runId, ...sessions().proposing.get(runId) };
  const call = { event: "before_tool_call", cwd: "/", toolName: "workshop proposal", params, ...session };
  const { denial, outcome } = await runHook(call);
  if (denial) throw new Error(denial);
  return outcome;
}

/** Starts the same OpenClaw as the one that has loaded the plugin. */
async function workshop<Result>(agentId: string, ...words: string[]): Promise<Result> {
  const args = [process.argv[1] ?? "", "skills", "workshop", ...words, "--agent", agentId, "--json"];
  for (let tries = 1; ; tries++) {
    try {
      return JSON.parse(await run(process.execPath, args));
    } catch (error) {
      // It gives up when it meets the gateway's lock. Starting it again takes long enough to serve as a pause.
      if (tries === MOST_TRIES || !String(error).includes("another OpenClaw process")) throw error;
    }
  }
}

async function runHook(payload: object): Promise<HookAnswer> {
  const [program, ...args] = JSON.parse(readFileSync(COMMAND_FILE, "utf8")).command;
  return JSON.parse((await run(program, [...args, "hook", "openclaw"], JSON.stringify(payload))) || "{}");
}

function run(program: string, args: string[], input = ""): Promise<string> {
  return new Promise((resolve, reject) => {
    const child = execFile(program, args, { timeout: TIME_LIMIT_MS, maxBuffer: 64 * 1024 * 1024 }, (error, stdout) =>
      error ? reject(error) : resolve(stdout),
    );
    // A program that ends without reading is reported by its exit status.
    child.stdin?.on("error", () => {}).end(input);
  });
}
