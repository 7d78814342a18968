import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { CLI, DEPLOY, Sandbox, skillText } from "../support/sandbox.js";

const PLUGIN = fileURLToPath(new URL("../../hermes-plugin", import.meta.url));
const STAND_IN = fileURLToPath(new URL("hermes-stand-in.py", import.meta.url));

/** A Hermes home. The background review made "deploy" and "old-notes"; a person made "mine". */
export function hermesSite(skills = {}, settings = {}) {
  const files = {
    "devops/deploy/SKILL.md": DEPLOY,
    "devops/deploy/references/hosts.md": "staging\n",
    "old-notes/SKILL.md": skillText("old-notes"),
    "mine/SKILL.md": skillText("mine"),
    ".usage.json": JSON.stringify({ deploy: { created_by: "agent" }, "old-notes": { created_by: "agent" } }),
  };
  return new Sandbox({ skills: { host: "hermes", ...skills }, ...settings }, files);
}

export const usageIn = (sandbox) => JSON.parse(sandbox.read(".usage.json"));

/** Gives a PATH on which `hermes` is the stand-in. */
export function pathWithHermes(sandbox) {
  const bin = join(sandbox.root, "bin");
  mkdirSync(bin, { recursive: true });
  writeFileSync(join(bin, "hermes"), `#!/bin/sh\nexec python3 -B "${STAND_IN}" "$@"\n`, { mode: 0o755 });
  return `${bin}${delimiter}${process.env.PATH}`;
}

/** Installs the plugin and loads it into the stand-in. With `command: null` there is no gate.json; `without` names a file that is lost. */
export function startHermes(sandbox, { home = sandbox.root, env = {}, command = undefined, without = "" } = {}) {
  const plugin = join(home, "plugins", "skillgate");
  const install = (words = [process.execPath, CLI, "--config", sandbox.config]) =>
    writeFileSync(join(plugin, "gate.json"), JSON.stringify({ command: words }));
  cpSync(PLUGIN, plugin, { recursive: true });
  if (without) rmSync(join(plugin, without));
  if (command !== null) install(command);

  const child = spawn("python3", ["-B", STAND_IN], { env: { ...process.env, HERMES_HOME: home, ...env } });
  const closed = once(child, "close");
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  let log = "";
  child.stderr.on("data", (text) => {
    log += text;
  });
  const send = async (...message) => {
    child.stdin.write(`${JSON.stringify(message)}\n`);
    const { value } = await lines.next();
    if (value === undefined) throw new Error(`The stand-in stopped: ${log}`);
    return JSON.parse(value);
  };
  const stop = async () => {
    child.stdin.end();
    await closed;
  };
  onTestFinished(stop);
  return {
    plugin,
    install,
    stop,
    background: (request) => send("call", "skill_manage", request, "background_review"),
    foreground: (request) => send("call", "skill_manage", request, "foreground"),
    tool: (name, args, origin = "foreground") => send("call", name, args, origin),
    view: (path = "devops/deploy/SKILL.md") => send("view", path),
    /** The names in the cached skill index. */
    index: () => send("index"),
    /** The skills' slash commands, as the terminal knows them. */
    commands: () => send("commands"),
    /** What Hermes has counted towards its next background review. */
    steps: () => send("steps"),
    /** The count towards a review of the memory, the entries in the agent's process, and what its provider was told. */
    memory: () => send("memory"),
    /** Sets the label that a later Hermes gives by `ctx.fork_origin()`. */
    fork: (label) => send("fork", label),
    session: (platform = "cli") => send("session", platform),
    /** Starts a turn. A background review has its own session as its parent. */
    prompt: (text, parent = "") => send("prompt", text, parent),
    reply: (text) => send("reply", text),
    review: (typed = "") => send("review", typed),
    /** Takes a function away, as a later Hermes might. */
    lose: (name) => send("lose", name),
  };
}
