import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { hasHook, hosts } from "../../dist/src/agents/hosts/index.js";
import { fakes } from "../fakes/all.js";
import { median, report } from "./figures.js";

export const CLI = fileURLToPath(new URL("../../dist/src/cli/main.js", import.meta.url));
const LIBRARY = new URL("../../dist/src/index.js", import.meta.url).href;
const TIMER = fileURLToPath(new URL("time-commands.mjs", import.meta.url));
const { NODE_EXTRA_CA_CERTS: _certificates, NODE_OPTIONS: _options, ...inherited } = process.env;
const environment = () => ({ ...inherited, HOME: process.env.HOME });

export async function until(isDone, everyMs = 20) {
  for (const deadline = Date.now() + 120_000; !isDone(); await sleep(everyMs)) {
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${isDone}`);
  }
}

export function chatSettings(platforms) {
  return {
    approvers: { owner: Object.fromEntries(platforms.map((fake) => [fake.platform, fake.users.owner])) },
    ...Object.fromEntries(
      platforms.map((fake) => [fake.platform, { ...fake.settings, channels: [fake.channels.main] }]),
    ),
  };
}

/** `through` is a command that starts it. */
export async function serve(config, platforms, through = []) {
  const [program, ...args] = [...through, process.execPath, CLI, "serve", "--config", config];
  const child = spawn(program, args, { env: environment() });
  const running = { pid: child.pid, log: "", stop: () => child.kill() && once(child, "exit") };
  process.on("exit", () => child.kill());
  child.stderr.on("data", (text) => {
    running.log += text;
  });
  await until(() => platforms.every((fake) => fake.connected()));
  return running;
}

/** The milliseconds that each command takes, as a median. They take turns. */
export function timeCommands(commands, rounds = 40) {
  const args = [TIMER, JSON.stringify(commands), String(rounds)];
  const samples = JSON.parse(execFileSync(process.execPath, args, { env: environment() }));
  return Object.fromEntries(Object.entries(samples).map(([name, times]) => [name, median(times)]));
}

function againstNode(commands, rounds?) {
  const times = timeCommands({ bare: { args: ["-e", "0"] }, ...commands }, rounds);
  report("`node -e 0`", times.bare, " ms");
  return (name) => times[name] / times.bare;
}

export function measureStartUp({ config }) {
  const ratioOf = againstNode({ list: { args: [CLI, "list", "--config", config] } });
  // Node 20 has no cache of compiled code.
  const atMost = process.versions.node.startsWith("20.") ? 6 : 4;
  report("`list` with 10,000 waiting, against `node -e 0`", ratioOf("list"), "×", { atMost });
}

/** A whole process: it loads the library, opens the gateway, lists and closes. */
export function measureListingAll({ config }) {
  const script = `
    const { openGateway } = await import(${JSON.stringify(LIBRARY)});
    const gateway = await openGateway({ config: ${JSON.stringify(config)} });
    const { changes } = await gateway.list({ limit: Infinity });
    await gateway.close();
    if (changes.length < 10_000) throw new Error(\`Listed \${changes.length}.\`);`;
  const ratioOf = againstNode({ all: { args: ["--input-type=module", "-e", script] } }, 15);
  report("all of 10,000 waiting changes through the library, against `node -e 0`", ratioOf("all"), "×", { atMost: 12 });
}

export function measureRemoval(many, few) {
  const hookIn = ({ root, config }) => {
    const paths = Array.from({ length: 10 }, (_, index) => `${root}/build/output-${index}`);
    for (const folder of paths.slice(5)) mkdirSync(folder, { recursive: true });
    const call = { hook_event_name: "PreToolUse", tool_name: "Bash", cwd: root };
    const input = JSON.stringify({ ...call, tool_input: { command: `rm -rf ${paths.join(" ")}` } });
    return { args: [CLI, "--config", config, "hook", "claude-code"], input };
  };
  const times = timeCommands({ many: hookIn(many), few: hookIn(few) });
  const measure = "`hook` on an unrelated `rm` of ten paths with 2,000 gated files, against 20";
  report(measure, times.many / times.few, "×", { atMost: 1.3 });
}

/** Each agent's recorded calls: a write to a project's source, and a command whose output goes to a file there. */
export function measureHooks({ config, root, configure }) {
  configure({ projects: { under: ["code"], evolution_mode: "confirm" } });
  const project = `${root}/code/app`;
  mkdirSync(`${project}/.git`, { recursive: true });
  const agents = hosts().filter(hasHook);
  const callsOf = ({ name }) => {
    const { sends } = JSON.parse(readFileSync(new URL(`../agents/fixtures/${name}.json`, import.meta.url), "utf8"));
    return ["write", "shell"].map((kind) => {
      const input = JSON.stringify(sends[kind])
        .replace(/\/(?:STORE|PROJECT)/g, project)
        .replace("npm --version", "npm test > test.log");
      return [`${name} ${kind}`, { args: [CLI, "--config", config, "hook", name], input }];
    });
  };
  const ratioOf = againstNode(Object.fromEntries(agents.flatMap(callsOf)));
  for (const { name } of agents) {
    const slower = Math.max(ratioOf(`${name} write`), ratioOf(`${name} shell`));
    report(`\`hook ${name}\` on an unrelated call, against \`node -e 0\``, slower, "×", { atMost: 1.5 });
  }
}

/** Reads /proc, so it runs on Linux only. The window is long enough to hold one sweep of the store. */
export async function measureRest({ config, configure }, holding, names, mostMiB) {
  const ticksASecond = Number(execFileSync("getconf", ["CLK_TCK"]));
  const platforms = await Promise.all(names.map((name) => fakes[name]()));
  configure(chatSettings(platforms));
  const { pid, stop } = await serve(config, platforms);
  const ticks = () =>
    readFileSync(`/proc/${pid}/stat`, "utf8")
      .split(" ")
      .slice(13, 15)
      .reduce((sum, part) => sum + Number(part), 0);
  await sleep(30_000);
  const before = ticks();
  await sleep(120_000);
  const label = `\`serve\` at rest with ${holding}, ${names.length === 1 ? "Telegram" : "all three"}`;
  const kiB = Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]);
  report(`${label}: memory`, kiB / 1024, " MiB", { atMost: mostMiB });
  report(`${label}: share of a core`, ((ticks() - before) / ticksASecond / 120) * 100, "%", { below: 1 });
  await stop();
  await Promise.all(platforms.map((fake) => fake.close()));
}
