import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { onTestFinished, vi } from "vitest";
import { Sandbox } from "../support/sandbox.js";
import { recordedHost } from "./recorded-host.js";

/**
 * Plays `openclaw skills workshop` on the proposals in a file. As in the real one, only a pending proposal can be
 * rejected, and that closes its latest revision. A `next` revision arrives just before. One whose new
 * skill exists already is stale.
 */
const WORKSHOP_COMMAND = `
const { existsSync, readFileSync, writeFileSync } = require("node:fs");
const file = __dirname + "/proposals.json";
const all = JSON.parse(readFileSync(file));
const [, , verb, id, , reason] = process.argv.slice(2);
for (const { record } of Object.values(all))
  if (record.status === "pending" && record.kind === "create" && existsSync(record.target.skillFile)) record.status = "stale";
writeFileSync(file, JSON.stringify(all));
if (verb === "reject" && all[id].timesLocked-- > 0) {
  writeFileSync(file, JSON.stringify(all));
  throw new Error("another OpenClaw process owns state-lifecycle");
}
if (verb === "reject") {
  if (all[id].record.status !== "pending") process.exit(1);
  all[id] = all[id].next ?? all[id];
  Object.assign(all[id].record, { status: "rejected", statusReason: reason });
  writeFileSync(file, JSON.stringify(all));
}
const proposals = Object.values(all).map(({ record }) => record);
console.log(JSON.stringify({ list: { proposals }, inspect: all[id], reject: all[id]?.record }[verb]));
`;

/** A home with OpenClaw in it, whose workspace is the sandbox's root, so that `skills` there is the store. */
export function homeWithOpenClaw(settings?: string, config = {}) {
  const sandbox = new Sandbox(config);
  const home = join(sandbox.root, ".openclaw");
  const write = (path, text) => {
    mkdirSync(dirname(join(home, path)), { recursive: true });
    writeFileSync(join(home, path), text, { mode: 0o755 });
  };
  if (settings !== undefined) write("openclaw.json", settings);
  const run = (args, env = {}) => sandbox.run(args, { env: { HOME: sandbox.root, ...env } });
  return {
    sandbox,
    home,
    write,
    run,
    connect: (...flags) => run(["connect", "openclaw", "--yes", ...flags]),
    read: (path = "openclaw.json") =>
      existsSync(join(home, path)) ? readFileSync(join(home, path), "utf8") : undefined,
    agent: recordedHost("openclaw", sandbox, { inProcess: true }),
  };
}

/** Connects, and loads the installed plugin as OpenClaw would. */
export async function loadedPlugin(config = {}) {
  const machine = homeWithOpenClaw(undefined, config);
  const { sandbox, home, write, read, agent } = machine;
  await machine.connect();
  write("openclaw.cjs", WORKSHOP_COMMAND);
  const argv = process.argv;
  process.argv = [process.execPath, join(home, "openclaw.cjs")];
  onTestFinished(() => {
    process.argv = argv;
    delete globalThis.skillgateWorkshop;
    delete globalThis.skillgateFlushRuns;
    delete globalThis.skillgateSessions;
    vi.unstubAllEnvs();
  });

  const { default: plugin } = await import(pathToFileURL(join(home, "extensions/skillgate/index.js")).href);
  const [settings, session, warnings] = [{}, {}, []];
  const handlers = [];
  const load = () =>
    plugin.register({
      on: (name, handler) => handlers.push({ name, handler }),
      logger: { info() {}, warn: (message) => warnings.push(message) },
      runtime: {
        config: { current: () => settings },
        state: { resolveStateDir: () => home },
        agent: { resolveAgentWorkspaceDir: () => sandbox.root, session: { getSessionEntry: () => session } },
      },
    });
  load();
  const context = { agentId: "main", sessionKey: "agent:main:main" };
  const emit = async (event, payload = {}, run = {}) =>
    (
      await Promise.all(
        handlers.filter(({ name }) => name === event).map(({ handler }) => handler(payload, { ...context, ...run })),
      )
    )[0];
  const proposals = () => JSON.parse(read("proposals.json") ?? "{}");

  return {
    ...machine,
    settings,
    session,
    warnings,
    load,
    emit,
    denialOf: async (toolName, params, more = {}) =>
      (await emit("before_tool_call", { toolName, params, ...more }))?.blockReason,
    /** The recorded proposal, made just now. */
    proposal(changes = {}) {
      const { isBacklog: _, ...inspected } = agent.payload("proposal", changes).params;
      return { ...inspected, record: { ...inspected.record, createdAt: new Date().toISOString() } };
    },
    stage(proposal) {
      write("proposals.json", JSON.stringify({ ...proposals(), [proposal.record.id]: proposal }));
      write(`skill-workshop/proposals/${proposal.record.id}/PROPOSAL.md`, proposal.content);
    },
    recordOf: (proposal) => proposals()[proposal.record.id].record,
    /** Emits an event, and waits for the work that it starts. */
    async settle(event, payload?) {
      await emit(event, payload);
      const { queued } = globalThis.skillgateWorkshop;
      while (queued.size > 0) await globalThis.skillgateWorkshop.work;
      await emit("gateway_stop");
    },
  };
}
