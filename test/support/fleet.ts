import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { expect } from "vitest";
import { callsAt, denialOf } from "../agents/hook-calls.js";
import { serveOn } from "../agents/http-gateway.js";
import { freePort } from "./free-port.js";
import { Sandbox } from "./sandbox.js";

export const tokenOf = (name) => `token-of-the-machine-${name}`;

/** A gateway that can be stopped and started at one address, with a token for each of these machines. */
export async function startFleet({ machines = ["laptop"], files = undefined, ...settings } = {}) {
  const agents = Object.fromEntries(machines.map((name) => [name, { token: tokenOf(name) }]));
  const listen = `127.0.0.1:${await freePort()}`;
  const sandbox = new Sandbox(
    { ...settings, http: { listen, agents: { ...agents, ...settings.agents } }, agents: undefined },
    files,
  );
  const url = `http://${listen}`;
  const fleet = {
    sandbox,
    url,
    serve: undefined,
    start: async () => {
      fleet.serve = (await serveOn(sandbox)).serve;
    },
    stop: (signal = "SIGKILL") => fleet.serve.stop(signal),
    waiting: async () => (await sandbox.json(["list"])).changes,
    decide: async (verb, { id }) => {
      const { revision } = await sandbox.json(["show", id]);
      expect(await sandbox.run([verb, id, "--revision", String(revision)])).toMatchObject({ code: 0 });
      return { id };
    },
    /** Proposed and applied on the gateway itself. */
    approve: async (request) => fleet.decide("apply", await sandbox.propose(request)),
    get: (path, name = machines[0]) => fetch(url + path, { headers: { authorization: `Bearer ${tokenOf(name)}` } }),
    machine: (name = machines[0]) => new Machine(sandbox, url, name),
    join: async (name = machines[0], ...flags) => fleet.machine(name).join(...flags),
  };
  await fleet.start();
  return fleet;
}

/** Another machine: a home of its own, with Claude Code in it. */
class Machine {
  readonly home: string;
  readonly dir: string;
  readonly config: string;
  readonly env: Record<string, string>;
  readonly calls;

  constructor(
    readonly sandbox,
    readonly url,
    readonly name,
  ) {
    this.home = join(sandbox.root, name);
    this.dir = join(this.home, "team-skills");
    this.config = join(this.home, ".config/skillgate/config.yaml");
    this.env = { HOME: this.home, SKILLGATE_CONFIG: "" };
    this.calls = callsAt({ store: this.dir });
    mkdirSync(join(this.home, ".claude/skills"), { recursive: true });
  }

  async join(...flags) {
    const joined = await this.run(["join", this.url, "--dir", this.dir, "--yes", ...flags], {
      SKILLGATE_TOKEN: tokenOf(this.name),
    });
    expect(joined).toMatchObject({ code: 0 });
    return this;
  }

  run(args, env = {}, input = "") {
    return this.sandbox.run(args, { env: { ...this.env, ...env }, input });
  }

  start(args) {
    return this.sandbox.start(args, { env: this.env });
  }

  async sync() {
    const result = await this.run(["sync"]);
    expect(result).toMatchObject({ code: 0 });
    return result.stdout + result.stderr;
  }

  /** What the hook tells an agent that makes this call, or undefined when it lets the call pass. */
  hook(call, env = {}) {
    return denialOf(this.sandbox, "claude-code", call, { env: { ...this.env, ...env } });
  }

  async briefing() {
    const { stdout } = await this.run(["hook", "claude-code"], {}, { hook_event_name: "SessionStart", cwd: this.home });
    return stdout && JSON.parse(stdout).hookSpecificOutput.additionalContext;
  }

  /** Paths start at the followed folder. */
  write(path, content) {
    mkdirSync(dirname(join(this.dir, path)), { recursive: true });
    writeFileSync(join(this.dir, path), content);
  }

  read(path = "devops/deploy/SKILL.md") {
    return existsSync(join(this.dir, path)) ? readFileSync(join(this.dir, path), "utf8") : undefined;
  }

  files(dir = this.dir) {
    const paths = readdirSync(dir, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => join(entry.parentPath, entry.name));
    return Object.fromEntries(paths.sort().map((path) => [relative(dir, path), readFileSync(path, "utf8")]));
  }

  /** The copies of hand edits that were not applied. */
  keptEdits() {
    const dir = join(this.home, ".local/state/skillgate/edited-copies");
    return existsSync(dir) ? Object.values(this.files(dir)) : [];
  }
}
