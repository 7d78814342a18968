import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { hasHook, hosts } from "../../dist/src/agents/hosts/index.js";
import { fakes } from "../fakes/all.js";
import { median, report } from "./figures.js";

const CLI = fileURLToPath(new URL("../../dist/src/cli/main.js", import.meta.url));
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

export async function serve(config, platforms) {
  const child = spawn(process.execPath, [CLI, "serve", "--config", config], { env: environment() });
  const running = { pid: child.pid, log: "", stop: () => child.kill() && once(child, "exit") };
  process.on("exit", () => child.kill());
  child.stderr.on("data", (text) => {
    running.log += text;
  });
  await until(() => platforms.every((fake) => fake.connected()));
  return running;
}

function timeCommands(commands, measure = "clock") {
  const all = JSON.stringify({ bare: { args: ["-e", "0"] }, ...commands });
  const samples = JSON.parse(execFileSync(process.execPath, [TIMER, all, measure], { env: environment() }));
  report("`node -e 0`", median(samples.bare), " ms");
  return (name) => median(samples[name]) / median(samples.bare);
}

export function measureStartUp({ config }) {
  const ratioOf = timeCommands({ list: { args: [CLI, "list", "--config", config] } });
  report("`list` with 10,000 waiting, against `node -e 0`", ratioOf("list"), "×", { atMost: 4 });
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
  const ratioOf = timeCommands(Object.fromEntries(agents.flatMap(callsOf)));
  for (const { name } of agents) {
    const slower = Math.max(ratioOf(`${name} write`), ratioOf(`${name} shell`));
    report(`\`hook ${name}\` on an unrelated call, against \`node -e 0\``, slower, "×", { atMost: 1.5 });
  }
}

/** By CPU time, which other work on the machine disturbs less than the clock. */
export function measureGatedFiles() {
  const commandWith = (count) => {
    const root = mkdtempSync(join(process.env.HOME, "gated-files-"));
    for (let index = 0; index < count; index++) {
      const folder = join(root, "claude/projects", `project-${Math.floor(index / 20)}`, "memory");
      mkdirSync(folder, { recursive: true });
      writeFileSync(join(folder, `note-${index}.md`), "A note.\n");
    }
    const paths = Array.from({ length: 10 }, (_, index) => join(root, "app", `build-${index}`));
    for (const folder of paths.slice(5)) mkdirSync(folder, { recursive: true });
    const config = join(root, "config.yaml");
    writeFileSync(config, JSON.stringify({ stores: { memory: { files: ["claude/projects/*/memory/**/*.md"] } } }));
    const input = JSON.stringify({
      cwd: root,
      tool_name: "Bash",
      tool_input: { command: `rm -rf ${paths.join(" ")}` },
    });
    return { args: [CLI, "--config", config, "hook", "claude-code"], input };
  };
  const ratioOf = timeCommands({ few: commandWith(20), many: commandWith(2000) }, "cpu");
  const label = "`hook` on an unrelated `rm` of ten paths, with 2,000 gated files against 20";
  report(label, ratioOf("many") / ratioOf("few"), "×", { atMost: 1.3 });
}

/** Reads /proc, so it runs on Linux only. The window is long enough to hold one sweep of the store. */
export async function measureRest({ config, configure }) {
  const ticksASecond = Number(execFileSync("getconf", ["CLK_TCK"]));
  for (const [names, atMost] of [
    [["telegram"], 110],
    [["telegram", "discord", "slack"], 170],
  ]) {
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
    const label = `\`serve\` at rest with 2,000 skills, ${names.length === 1 ? "Telegram" : "all three"}`;
    report(
      `${label}: memory`,
      Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]) / 1024,
      " MiB",
      { atMost },
    );
    report(`${label}: share of a core`, ((ticks() - before) / ticksASecond / 120) * 100, "%", { atMost: 1 });
    await stop();
    await Promise.all(platforms.map((fake) => fake.close()));
  }
}
