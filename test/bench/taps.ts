import { fork } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { destinationsFor, startGateway } from "../../src/cli/gateway.js";
import { openGate } from "../../src/gate/open.js";
import { openGateway } from "../../src/index.js";
import { loadConfig } from "../../src/load-config.js";
import { fakes } from "../fakes/all.js";
import { insist, median, percentile, report, timed } from "./figures.js";
import { chatSettings, serve, until } from "./processes.js";
import { makeStore, newSkill } from "./stores.js";

const FLOOD_SECONDS = 30;
const startFakes = () => Promise.all(Object.values(fakes).map((start) => start()));

/** Every tap applies a change of its own, so that real work follows each acknowledgement. */
export async function measureAcknowledgements() {
  const platforms = await startFakes();
  const { config, configure } = await makeStore({ skills: 10 });
  const tokens = ["one", "two", "three", "four"].map((name) => `bench-token-for-agent-${name}`);
  const agents = Object.fromEntries(tokens.map((token, index) => [`agent-${index}`, { token }]));
  configure({ ...chatSettings(platforms), http: { listen: "127.0.0.1:0", agents } });
  const running = await serve(config, platforms);
  await until(() => running.log.includes("Listening on"));
  const gateway = await openGateway({ config });
  const propose = async (index) =>
    insist(await gateway.propose(newSkill(`tapped-${index}`, index)), "status", "pending").id;
  const ids = [await propose(0)];
  await until(() => platforms.every((fake) => fake.messages().length > 0));
  const cards = platforms.map((fake) => fake.messages()[0]);
  for (let index = 1; index < 1000; index++) ids.push(await propose(index));

  const [url] = /http:\/\/127\.0\.0\.1:\d+/.exec(running.log);
  const flood = fork(new URL("flood.ts", import.meta.url), [url, FLOOD_SECONDS, ...tokens]);
  await once(flood, "message");
  const flooded = once(flood, "message");
  const samples = platforms.map(() => []);
  for (const start = Date.now(); Date.now() - start < FLOOD_SECONDS * 1000 && ids.length > 3; ) {
    for (const [at, fake] of platforms.entries()) {
      samples[at].push((await timed(() => fake.tapPayload(cards[at], `apply:${ids.pop()}:1`))).ms);
      await sleep(30);
    }
  }
  const [{ sent, staged, seconds }] = await flooded;
  insist({ staged }, "staged", sent);
  insist(await gateway.list({ state: "applied" }), "total", samples.flat().length);
  report("changes staged a second during that flood", staged / seconds, "");
  for (const [at, { platform }] of platforms.entries()) {
    report(
      `tap to acknowledgement in a flood, ${platform}, p99 of ${samples[at].length}`,
      percentile(samples[at], 0.99),
      " ms",
      { atMost: 100 },
    );
  }
  await Promise.all([running.stop(), gateway.close()]);
  await Promise.all(platforms.map((fake) => fake.close()));
}

export async function measureAnnouncements() {
  const platforms = await startFakes();
  const { config, configure } = await makeStore({ skills: 10 });
  configure(chatSettings(platforms));
  const running = await serve(config, platforms);
  const gateway = await openGateway({ config });
  const samples = [];
  for (let index = 0; index < 15; index++) {
    // Slower than any platform's pace, and off the beat of the gateway's timers.
    await sleep(3137);
    const { id } = insist(await gateway.propose(newSkill(`announced-${index}`, index)), "status", "pending");
    const hasCard = (fake) => fake.messages().some(({ text }) => text.includes(id));
    samples.push((await timed(() => until(() => platforms.every(hasCard), 5))).ms);
  }
  report("staged by another process to a card on all three, slowest of 15", Math.max(...samples), " ms", {
    atMost: 1000,
  });
  await Promise.all([running.stop(), gateway.close()]);
  await Promise.all(platforms.map((fake) => fake.close()));
}

/** The gateway runs in this process, since only here can its pace be switched off. */
export async function measureRedraws() {
  for (const fake of await startFakes()) {
    const { config, configure } = await makeStore({ skills: 10 });
    configure(chatSettings([fake]));
    const gate = await openGate(loadConfig(config), console.warn);
    const [destination] = await destinationsFor(gate.config.platforms);
    const adapter = { ...destination.adapter, pace: () => ({ burst: 1, everyMs: 0 }) };
    const stop = await startGateway(gate, [{ ...destination, adapter }], {
      info() {},
      warn: console.warn,
      error: console.error,
    });
    const gateway = await openGateway({ config });

    const samples = [];
    // Any more cards within a minute would become a digest.
    for (let index = 0; index < 19; index++) {
      const { id } = await gateway.propose(newSkill(`tapped-${index}`, index));
      const card = () => fake.messages().find(({ text }) => text.includes(id));
      await until(card);
      await sleep(50);
      const isRedrawn = () => card().buttons.some(({ label }) => label === "Undo");
      samples.push((await timed(() => Promise.all([fake.tap(card(), "Apply"), until(isRedrawn, 1)]))).ms);
    }
    report(`tap to applied and redrawn, ${fake.platform}, median`, median(samples), " ms", { atMost: 50 });
    await Promise.all([stop(), gateway.close()]);
    gate.ledger.database.close();
    await fake.close();
  }
}
