import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { allOpen, apply, decideAll, propose, startUpkeep } from "../../src/gate/index.js";
import { recordedHost } from "../agents/recorded-host.js";
import { startChat } from "../chat/in-process.js";
import { DEPLOY, eventually, patch, REPLICAS, Sandbox, skillText } from "../support/sandbox.js";
import { fileAt } from "../support/single-files.js";

const by = { name: "owner", via: "cli" };
const origin = { origin: "mcp" };
const rewrite = (added) => ({ action: "edit", name: "deploy", content: `${DEPLOY}${added}` });
const DEAD_LINK = rewrite("See [more](references/more.md).\n");
const BY_RULE = { rules: [{ additions_only: true, mode: "auto" }] };

describe("a failed check", () => {
  test.each([
    [
      "the missing file",
      { action: "write_file", name: "deploy", file_path: "references/more.md", file_content: "A\n" },
    ],
    ["a patch to the waiting text", patch("[more](references/more.md)", "the wiki")],
    ["a second try from the live text", rewrite("See the wiki.\n")],
  ])("is told to the agent, and %s joins the change and clears it", async (_, mend) => {
    const gate = await new Sandbox().gate();
    const answer = await propose(gate, DEAD_LINK, origin);
    expect(answer).toMatchObject({ checks: [{ name: "references", status: "failed" }] });
    expect(answer.message).toMatch(/mend it now.*references\/more\.md/s);

    const mended = await propose(gate, mend, origin);
    expect([mended.id, mended.revision, mended.checks]).toEqual([answer.id, 2, undefined]);
  });

  test("is mended without losing the change's other lines", async () => {
    const sandbox = new Sandbox();
    const gate = await sandbox.gate();
    const more = DEPLOY.replace(REPLICAS.old_string, REPLICAS.new_string);
    const { id } = await propose(gate, { ...DEAD_LINK, content: `${more}See [more](references/more.md).\n` }, origin);
    await propose(gate, rewrite("See the wiki.\n"), origin);
    await apply(gate, id, { by, revision: 2 });
    expect(sandbox.read()).toBe(`${more}See the wiki.\n`);
  });

  test("on a removal is cleared once the skill that named it is mended", async () => {
    const sandbox = new Sandbox();
    sandbox.write("user/SKILL.md", skillText("user", "See [it](../devops/deploy/SKILL.md).\n"));
    const gate = await sandbox.gate();
    const { id, checks } = await propose(gate, { action: "delete", name: "deploy" }, origin);
    expect(checks).toMatchObject([{ status: "failed" }]);
    sandbox.write("user/SKILL.md", skillText("user"));
    expect(await decideAll(gate, "apply", allOpen(gate), { by })).toMatchObject([{ id, state: "applied" }]);
  });

  test("tells an HTTP agent nothing of what lies outside its store", async () => {
    const gate = await new Sandbox().gate();
    const probe = (file) => rewrite(`See [it](../../../${file}).\n`);
    const answers = ["config.yaml", "nothing.yaml"].map((file) => propose(gate, probe(file), { origin: "http:a" }));
    expect(await Promise.all(answers)).toMatchObject(Array(2).fill({ checks: [{ name: "references" }] }));
  });

  test("leads the card, and Apply asks once more", async () => {
    const chat = await startChat("telegram");
    const { id, card } = await chat.card(DEAD_LINK);
    expect(card.text).toMatch(
      /^❌ A check failed · 💾 Skill edit · deploy\n+❌ references failed SKILL\.md:\d+: It links to/,
    );

    await chat.fake.tap(card, "Apply");
    await chat.fake.tap(await chat.seen("Apply anyway?", "references failed"), "Apply anyway");
    await eventually(() => expect(chat.state(id)).toBe("applied"));
  });

  test("is left out of Apply all, and is named by an apply that goes ahead", async () => {
    const sandbox = new Sandbox();
    const gate = await sandbox.gate();
    const { id } = await propose(gate, DEAD_LINK, origin);
    expect(await decideAll(gate, "apply", allOpen(gate), { by })).toMatchObject([{ code: "left_out" }]);
    expect(await sandbox.run(["apply", id])).toMatchObject({
      code: 0,
      stderr: expect.stringContaining("references failed"),
    });
  });

  test("passes no rule, which a warning does", async () => {
    const gate = await new Sandbox({ skills: BY_RULE }).gate();
    expect((await propose(gate, DEAD_LINK, { origin: "cli" })).status).toBe("pending");
    const warned = await propose(gate, rewrite("Read references/other.md.\n"), origin);
    expect(warned).toMatchObject({ status: "applied", checks: [{ status: "warning" }] });
  });

  test("does not stop plain auto, where a hook tells the agent what broke", async () => {
    const sandbox = new Sandbox({ skills: { evolution_mode: "auto" } });
    const agent = recordedHost("claude-code", sandbox, { inProcess: true });
    const said = await agent.call("write", { "notes/SKILL.md": "devops/deploy/a.json" });
    expect(said).toMatch(/Saved: .*\n- syntax failed at a\.json:1/s);
    expect(sandbox.read("devops/deploy/a.json")).toContain("name: notes");
  });
});

describe("a check of the user's own", () => {
  /** `script` gets the skill as proposed in $1, and as approved in $2. */
  async function withCheck(script, skills = {}, more = {}) {
    const checks = [{ name: "evals", command: ["sh", "./evals.sh", "{dir}", "{base}"], ...more }];
    const sandbox = new Sandbox({ skills, checks });
    fileAt(sandbox, "evals.sh").write(script);
    const gate = await sandbox.gate();
    const serve = () => {
      const stop = startUpkeep(gate, []);
      onTestFinished(stop);
      return stop;
    };
    const resultOf = (id) => gate.changes.byId(id).review.checks.find(({ name }) => name === "evals");
    const finished = async (id) => {
      await eventually(() => expect(resultOf(id).status).not.toBe("running"));
      return resultOf(id);
    };
    return { sandbox, gate, serve, resultOf, finished };
  }
  const NO_FRIDAY = 'if grep -q Friday "$1/SKILL.md"; then echo first; echo "1 of 2 cases failed"; exit 1; fi; echo ok';

  test("holds what a rule would let through, which goes live by itself once it passes", async () => {
    const { sandbox, gate, serve } = await withCheck(NO_FRIDAY, BY_RULE);
    const { id, status } = await propose(gate, rewrite("Rest.\n"), origin);
    expect([status, sandbox.read()]).toEqual(["pending", DEPLOY]);
    serve();
    await eventually(() => expect(gate.changes.byId(id).state).toBe("applied"));
    expect(sandbox.read()).toBe(`${DEPLOY}Rest.\n`);
  });

  test("lets a change go live that got a follow-up before it had a card", async () => {
    const { sandbox, gate, serve } = await withCheck("sleep 30 & echo done", BY_RULE);
    await propose(gate, rewrite("Rest.\n"), origin);
    await propose(gate, patch("Rest.", "Rest well."), origin);
    serve();
    await eventually(() => expect(sandbox.read()).toBe(`${DEPLOY}Rest well.\n`));
  });

  test("has the keys that it was given masked in its output", async () => {
    vi.stubEnv("MODEL_API_KEY", "aa4c43ee16f3616b");
    onTestFinished(() => void vi.unstubAllEnvs());
    const { gate, serve, finished } = await withCheck('echo "401 for $MODEL_API_KEY"; exit 1');
    const { id } = await propose(gate, REPLICAS, origin);
    serve();
    expect((await finished(id)).message).toBe("401 for [secret masked]");
  });

  test("that fails puts its last line on a card", async () => {
    const checks = [{ name: "evals", command: ["sh", "-c", NO_FRIDAY, "sh", "{dir}"] }];
    const chat = await startChat("telegram", { skills: BY_RULE, checks });
    const id = await chat.propose(rewrite("Ship on Friday.\n"));
    await chat.seen(id, "❌ evals failed: 1 of 2 cases failed");
    expect(chat.state(id)).toBe("pending");
  });

  test.each([
    ["a time-out", "sleep 30", { timeout_seconds: 0.1 }, "time limit"],
    ["a crash", "kill -9 $$", {}, "SIGKILL"],
  ])("takes %s for no pass", async (_, script, more, message) => {
    const { gate, serve, finished } = await withCheck(script, BY_RULE, more);
    const { id } = await propose(gate, rewrite("Rest.\n"), origin);
    serve();
    expect(await finished(id)).toMatchObject({ status: "error", message: expect.stringContaining(message) });
    expect(gate.changes.byId(id).state).toBe("pending");
  });

  test("gets both versions, and neither a token nor an own file", async () => {
    vi.stubEnv("SKILLGATE_TELEGRAM_TOKEN", "quokka");
    onTestFinished(() => void vi.unstubAllEnvs());
    const script = 'echo $(ls -A "$1") $(grep -c Rest "$1/SKILL.md" "$2/SKILL.md" -h) "[$SKILLGATE_TELEGRAM_TOKEN]"';
    const { sandbox, gate, serve, finished } = await withCheck(script);
    sandbox.write("devops/deploy/.env", "A=b\n");
    const { id } = await propose(gate, rewrite("Rest.\n"), origin);
    serve();
    expect(await finished(id)).toMatchObject({ status: "passed", message: "SKILL.md 1 0 []" });
  });

  test("runs again after a restart cut it short, and again for a new revision", async () => {
    const { sandbox, gate, serve, resultOf, finished } = await withCheck("");
    const started = join(sandbox.root, "started");
    fileAt(sandbox, "evals.sh").write(`[ -e '${started}' ] || { touch '${started}'; sleep 30; }; ${NO_FRIDAY}`);
    const { id } = await propose(gate, rewrite("Ship on Friday.\n"), origin);
    const stop = serve();
    await eventually(() => expect(existsSync(started)).toBe(true));
    await stop();
    expect(resultOf(id).status).toBe("running");

    serve();
    expect((await finished(id)).status).toBe("failed");
    await propose(gate, patch("Friday", "Monday"), origin);
    expect((await finished(id)).status).toBe("passed");
  });

  test("holds up no decision", async () => {
    const { gate } = await withCheck("sleep 30");
    const { id } = await propose(gate, REPLICAS, origin);
    expect(await apply(gate, id, { by })).toMatchObject({ state: "applied" });
    expect(gate.ledger.checksDue.keys()).toEqual([]);
  });

  test("leaves out the skills that it does not name", async () => {
    const { gate } = await withCheck("exit 1", BY_RULE, { skill: "prod-*" });
    expect((await propose(gate, rewrite("Rest.\n"), origin)).status).toBe("applied");
  });
});
