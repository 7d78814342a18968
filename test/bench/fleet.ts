import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { stringify } from "yaml";
import { RemoteGateway } from "../../src/agents/gateway/remote.js";
import { Follower } from "../../src/fleet/follower.js";
import { openGate } from "../../src/gate/open.js";
import { openGateway } from "../../src/index.js";
import { loadConfig } from "../../src/load-config.js";
import { fakes } from "../fakes/all.js";
import { insist, median, percentile, report, timed } from "./figures.js";
import { chatSettings, serve, until } from "./processes.js";
import { makeStore, newSkill, patchOf } from "./stores.js";

const FOLLOWERS = 50;
const APPROVALS = 10;

/** A running gateway, and a config for each of its followers. */
async function startFleet(skills, followers, platforms = []) {
  const { root, config, configure } = await makeStore({ skills });
  const names = Array.from({ length: followers }, (_, index) => `machine-${index}`);
  const agents = Object.fromEntries(names.map((name) => [name, { token: `bench-token-for-${name}` }]));
  configure({ ...(platforms.length > 0 && chatSettings(platforms)), http: { listen: "127.0.0.1:0", agents } });
  const running = await serve(config, platforms);
  await until(() => running.log.includes("Listening on"));
  const [url] = /http:\/\/127\.0\.0\.1:\d+/.exec(running.log);
  const machines = names.map((name) => {
    const { token } = agents[name];
    mkdirSync(join(root, name));
    writeFileSync(
      join(root, name, "config.yaml"),
      stringify({ state_dir: "state", gateway: { url, token, dir: "skills" } }),
    );
    const first = join(root, name, "skills/category-0/skill-0/SKILL.md");
    return { config: join(root, name, "config.yaml"), token, read: () => readFileSync(first, "utf8") };
  });
  return { running, url, machines, gateway: await openGateway({ config }) };
}

/** Of a process, on Linux: its own time in milliseconds, its ended children's, and a count that every child raises. */
function usageOf(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ").map(Number);
  return { ms: 10 * (fields[11] + fields[12]), childMs: 10 * (fields[13] + fields[14]), childFaults: fields[8] };
}

/** Every follower is a `serve` of its own. They stand for other machines, so the first core is the gateway's. */
export async function measureFleet() {
  process.setMaxListeners(0);
  const pinTo = (cores) => execFileSync("taskset", ["-apc", cores, String(process.pid)]);
  pinTo("0");
  const fake = await fakes.telegram();
  const { running, machines, gateway } = await startFleet(200, FOLLOWERS, [fake]);
  const toDiscard = [];
  for (let index = 0; index < 1000; index++) {
    toDiscard.push(insist(await gateway.propose(newSkill(`tapped-${index}`, index)), "status", "pending").id);
    await until(() => fake.messages().length > 0);
  }
  const tap = (payload) => fake.tapPayload(fake.messages()[0], payload);
  // Linux shares time out by session, and in this one they would take the gateway's share too.
  const followers = [];
  for (const { config } of machines) {
    followers.push(await serve(config, [], ["setsid", "taskset", "-c", `1-${cpus().length - 1}`]));
    await until(() => followers.at(-1).log.includes("Synced"));
  }

  const spentBy = (processes) =>
    processes.map(({ pid }) => usageOf(pid)).reduce((sum, { ms, childMs }) => sum + ms + childMs, 0) /
    FOLLOWERS /
    APPROVALS;
  const [spreads, taps, before] = [[], [], [spentBy([running]), spentBy(followers)]];
  for (let round = 0; round < APPROVALS; round++) {
    await sleep(1000);
    const request = patchOf(0);
    const { id } = await gateway.propose(request);
    const start = performance.now();
    await tap(`apply:${id}:1`);
    const tapping = setInterval(
      async () => taps.push((await timed(() => tap(`discard:${toDiscard.pop()}:1`))).ms),
      100,
    );
    await until(() => machines.every(({ read }) => read().includes(request.new_string)), 50);
    spreads.push(performance.now() - start);
    clearInterval(tapping);
  }
  report(`tap to the file on ${FOLLOWERS} followers, slowest of ${APPROVALS}`, Math.max(...spreads), " ms", {
    atMost: 5000,
  });
  report("the same, median", median(spreads), " ms");
  report(`tap to acknowledgement meanwhile, p99 of ${taps.length}`, percentile(taps, 0.99), " ms", { atMost: 100 });
  report(
    "processor time for each follower and approval, on the gateway, taps included",
    spentBy([running]) - before[0],
    " ms",
  );
  report("the same on the follower", spentBy(followers) - before[1], " ms");
  await Promise.all(followers.map(({ stop }) => stop()));
  await Promise.all([running.stop(), gateway.close(), fake.close()]);
  pinTo(`0-${cpus().length - 1}`);
}

export async function measureSync() {
  const [few, many] = [await timeSyncs(20), await timeSyncs(2000)];
  report("a sync with nothing new, the gateway's processor time with 2,000 skills", many.idleMs, " ms", { below: 5 });
  report("the same, page faults of processes that it started", many.idleChildFaults, "", { atMost: 0 });
  report("publishing and syncing one patch, with 20 skills, median", few.patchMs, " ms");
  report("the same with 2,000 skills against 20", many.patchMs / few.patchMs, "×", { atMost: 2 });
  report("a follower's look for hand edits, with 20 skills, median", few.lookMs, " ms");
  report("the same with 2,000 skills", many.lookMs, " ms");
  report("the first sync of 2,000 skills", many.firstMs, " ms");
}

async function timeSyncs(skills) {
  const {
    running,
    url,
    machines: [{ config, token }],
    gateway,
  } = await startFleet(skills, 1);
  const gate = await openGate(loadConfig(config), console.warn);
  const follower = new Follower(gate, gate.config.gateway, new RemoteGateway({ address: url, token }));
  const sync = (edits) => timed(() => follower.sync({ edits }));
  const firstMs = (await sync("all")).ms;
  // The gateway's own first look at its store is over by then.
  await sleep(10_000);

  const [patches, looks, before] = [[], [], usageOf(running.pid)];
  for (let round = 0; round < 500; round++) await sync("none");
  const after = usageOf(running.pid);
  for (let round = 0; round < 15; round++) {
    await gateway.apply((await gateway.propose(patchOf(round))).id);
    const { ms, result } = await sync("none");
    insist(result.written, "length", 1);
    patches.push(ms);
    looks.push((await sync("all")).ms);
  }
  gate.close();
  await Promise.all([running.stop(), gateway.close()]);
  const idle = { idleMs: (after.ms - before.ms) / 500, idleChildFaults: after.childFaults - before.childFaults };
  return { ...idle, firstMs, patchMs: median(patches), lookMs: median(looks) };
}
