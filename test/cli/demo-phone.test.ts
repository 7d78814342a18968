import { mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { seen, startFake } from "../chat/in-process.js";
import { chatSettings, eventually, Sandbox } from "../support/sandbox.js";
import { expectNoTokens, newMachine, shownCode, variablesOf } from "./init-support.js";

async function startDemo() {
  const fake = await startFake("telegram");
  const { sandbox, home, env } = newMachine();
  const scratch = join(sandbox.root, "tmp");
  mkdirSync(scratch);
  const demo = sandbox.start(["demo"], { env: { ...env, ...variablesOf(fake), TMPDIR: scratch } });
  return { fake, demo, code: await shownCode(demo), leftBehind: () => [...readdirSync(home), ...readdirSync(scratch)] };
}

describe("the demo on a phone", () => {
  it("pairs, sends its changes, and ends with the skills once all are decided", async () => {
    const { fake, demo, code, leftBehind } = await startDemo();
    await fake.say(`/start ${code}`, { channel: "direct" });
    const risky = await seen(fake, "make publish-site");
    await fake.tap(risky, "Apply", { user: fake.users.stranger });
    await fake.tap(risky, "Discard");
    await fake.tap(await seen(fake, "react-i18n-setup"), "Apply");
    await fake.tap(await seen(fake, "flaky-test-triage"), "Apply");

    expect(await demo.exited).toBe(0);
    expect(demo.stdout).toMatch(/The skills are now:.*Wait for the smoke test.*fifty times.*fallback chain/s);
    expect(fake.messages().flatMap(({ buttons }) => buttons.map(({ label }) => label))).not.toContain("Apply");
    expect(leftBehind()).toEqual([]);
    expectNoTokens(demo, fake);
  });

  it("ends at Ctrl-C, and applies nothing", async () => {
    const { fake, demo, code, leftBehind } = await startDemo();
    await fake.command(code);
    await seen(fake, "react-i18n-setup");

    expect(await demo.stop("SIGINT")).toBe(0);
    expect(demo.stdout).toContain("3 changes stayed undecided");
    expect(leftBehind()).toEqual([]);
  });

  it("does not take the bot from a running gateway", async () => {
    const fake = await startFake("telegram");
    const sandbox = new Sandbox(chatSettings(fake));
    sandbox.start(["serve"]);
    await eventually(() => expect(fake.connected()).toBe(true));

    const { code, stderr } = await sandbox.run(["demo"], { env: variablesOf(fake) });
    expect(code).toBe(1);
    expect(stderr).toContain("would cut it off");
  });
});
