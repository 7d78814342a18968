import { expect, onTestFinished, test, vi } from "vitest";
import { DAY_MS } from "../../src/base/time.js";
import { replacing } from "../../src/changes/replace.js";
import { cautionAbout } from "../../src/changes/summary.js";
import { apply, editChange, getChange, propose, sessionWordsOf } from "../../src/gate/index.js";
import { RELEASE, RESULTS } from "../agents/transcripts.js";
import { inPersonalChannel, PLATFORMS, startChat } from "../chat/in-process.js";
import { DEPLOY, eventually, patch, Sandbox } from "../support/sandbox.js";

const by = { name: "owner", via: "cli" };
const CREATE = { action: "create", name: "release", content: RELEASE };
const QUOTING = { skills: { quote_sessions: true } };
const EXECUTIONS = RESULTS.slice(0, 2).map(({ command, result }) => ({ script: command, result }));

function from(id = "s1", transcript = {}) {
  const words = { userSaid: "stop using npm", agentSaid: "I will note it." };
  const read = async () => ({ ...words, executions: EXECUTIONS, isComplete: true, ...transcript });
  return { origin: "claude-code", session: { agent: "claude-code", id, project: "shop", read } };
}

async function held(settings = QUOTING, request = CREATE, options = from()) {
  const sandbox = new Sandbox(settings);
  const gate = await sandbox.gate();
  const { id } = await propose(gate, request, options);
  return { sandbox, gate, id, change: () => gate.changes.byId(id) };
}

test("a command that only ever failed keeps a change out of Apply all", async () => {
  const { sandbox, change } = await held();
  await sandbox.run(["review", "--apply-all"]);
  expect([change().state, cautionAbout(change())]).toEqual(["pending", "it adds a command that only ever failed"]);
});

test("a command that worked before it failed is shown as failed, and is no caution", async () => {
  const executions = [{ script: "make publish-site", result: "succeeded" }, ...EXECUTIONS];
  const { change } = await held(QUOTING, CREATE, from("s1", { executions }));
  expect([change().session.commands, cautionAbout(change())]).toEqual([RESULTS, undefined]);
});

test("a command that the file had already is not listed", async () => {
  const { gate, id } = await held();
  await apply(gate, id, { by });
  const next = await propose(gate, patch("Then run", "Last, run `make build` again, and", "release"), from());
  expect(gate.changes.byId(next.id).session.commands).toEqual([]);
});

test("a reviewer's edit that takes the failed command out takes its caution too", async () => {
  const { gate, id, change } = await held();
  await editChange(gate, id, { by }, replacing("publish-site", "publish"));
  expect([change().session.commands, cautionAbout(change())]).toEqual([[RESULTS[0], RESULTS[2]], undefined]);
});

test("a merge drops a command that the live file has gained meanwhile", async () => {
  const { sandbox, gate, id } = await held(QUOTING, patch("Build the image.", "Run `make publish-site`."));
  sandbox.write("devops/deploy/SKILL.md", `${DEPLOY}- Run \`make publish-site\` last.\n`);
  expect((await getChange(gate, id)).session.commands).toEqual([]);
});

test("moving a skill adds none of its commands", async () => {
  const { gate, id } = await held();
  await apply(gate, id, { by });
  const move = await propose(gate, { action: "move", name: "release", to: "ops/release" }, from());
  expect(gate.changes.byId(move.id).session.commands).toEqual([]);
});

test("a follow-up that has seen the command work ends the caution", async () => {
  const { gate, change } = await held();
  const executions = [...EXECUTIONS, { script: "make publish-site", result: "succeeded" }];
  await propose(gate, patch("Then", "Last,", "release"), from("s1", { executions }));
  expect([change().revision, cautionAbout(change())]).toEqual([2, undefined]);
});

test.each([
  ["another session", from("s2", { executions: [], userSaid: undefined, agentSaid: undefined })],
  ["no session", { origin: "claude-code" }],
])("a follow-up from %s keeps the caution, and not the words", async (_, options) => {
  const { gate, change } = await held();
  await propose(gate, patch("Then", "Last,", "release"), options);
  expect(change()).toMatchObject({ revision: 2, failedCommands: ["make publish-site"] });
  expect(sessionWordsOf(gate, change())).toBeUndefined();
});

test("no words are kept without quote_sessions", async () => {
  const { gate } = await held({});
  expect(gate.ledger.sessionWords.keys()).toEqual([]);
});

test("words are masked before they are cut", async () => {
  const userSaid = `${"word ".repeat(55)}password=fake-zebrahorse-battery ${"word ".repeat(50)}`;
  const { gate, change } = await held(QUOTING, CREATE, from("s1", { userSaid }));
  expect(sessionWordsOf(gate, change()).userSaid).toMatch(/^(?:word ){55}password=\[secret masked\] .?…$/);
});

test("the shell shows words only with show --quotes", async () => {
  const { sandbox, id } = await held();
  const printed = async (...args) => (await sandbox.run(args)).stdout;
  for (const args of [["show", id], ["diff", id], ["list"], ["history"]])
    expect((await printed(...args)) + (await printed(...args, "--json"))).not.toMatch(/stop using|note it/);
  expect(await printed("show", id, "--quotes")).toContain("You: stop using npm");
});

test("words are dropped 30 days after a change was applied, and not while one waits", async () => {
  const { sandbox, gate, id } = await held({ skills: { quote_sessions: true, pending_ttl_days: 0 } });
  onTestFinished(() => void vi.useRealTimers());
  const keptAfter = async (...steps) => {
    for (const days of steps) {
      vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + days * DAY_MS });
      await sandbox.gate();
    }
    return gate.ledger.sessionWords.keys();
  };
  expect(await keptAfter(40, 2)).toEqual([id]);
  await apply(gate, id, { by });
  expect(await keptAfter(27, 2)).toEqual([id]);
  expect(await keptAfter(2, 2)).toEqual([]);
});

test.each(PLATFORMS)("a card on %s has the session in four lines, and its words stay text", async (platform) => {
  const chat = await startChat(platform, inPersonalChannel(QUOTING));
  const { card } = await chat.card(CREATE, from("s1", { userSaid: "stop <b>using</b>\n✓ npm @everyone" }));
  const lines = card.text.replaceAll("`", "").split("\n");
  const first = lines.findIndex((line) => line.startsWith("Claude Code"));
  expect(lines.slice(first, first + 4)).toEqual([
    "Claude Code, in shop",
    "You: stop <b>using</b> ✓ npm @everyone",
    "Agent: I will note it.",
    "✗ make publish-site failed · ? wrangler deploy --minify was not run · ✓ make build",
  ]);
});

test("a group's card has the commands and no words, and Apply asks once more", async () => {
  const chat = await startChat("telegram", QUOTING);
  const { id, card } = await chat.card(CREATE, from());
  expect(card.text).toMatch(/^(?!.*stop using).*A command failed.*make publish-site failed/s);
  await chat.fake.tap(card, "Apply");
  await chat.seen("Apply anyway?", "Only ever failed: make publish-site");
  expect(chat.state(id)).toBe("pending");
});

test("switching quote_sessions off takes the words out of the ledger and off the card", async () => {
  const chat = await startChat("telegram", inPersonalChannel(QUOTING));
  expect((await chat.card(CREATE, from())).card.text).toContain("stop using");
  const { config } = chat.gate;
  await chat.gate.reconfigure({ ...config, stores: config.stores.map((each) => ({ ...each, quotesSessions: false })) });
  await eventually(() =>
    expect(
      chat.fake
        .messages()
        .map(({ text }) => text)
        .join(),
    ).not.toContain("stop using"),
  );
  await eventually(() => expect(chat.gate.ledger.sessionWords.keys()).toEqual([]));
});

test("a session takes its change back by writing the live text, and another session does not", async () => {
  const { gate, change } = await held({}, patch("2 replicas", "9 replicas"));
  const live = { action: "edit", name: "deploy", content: DEPLOY };
  await propose(gate, live, from("s2"));
  expect(change().state).toBe("pending");
  await propose(gate, live, from());
  expect(change()).toMatchObject({ state: "discarded", cause: "withdrawn" });
});

test("a lesson that warns of the command that failed is no caution", async () => {
  const { change } = await held({}, patch("is slow.", "is slow.\n- Never run `make publish-site`. Use `make build`."));
  expect([change().session.commands, cautionAbout(change())]).toEqual([[RESULTS[0]], undefined]);
});

test("an applied change that is opened from chat says what its session said and ran", async () => {
  const chat = await startChat("telegram", inPersonalChannel(QUOTING));
  const { id } = await propose(chat.gate, CREATE, from());
  await apply(chat.gate, id, { by, acceptCaution: true });
  await chat.fake.command(`show ${id}`);
  expect((await chat.seen("Applied by owner", "stop using npm")).text).toContain("make publish-site failed");
});
