import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { CAUTION_LINE, CLI, create, DEPLOY, eventually, REPLICAS, Sandbox } from "../support/sandbox.js";
import { inTerminal } from "./terminal.js";

const QUESTION = "Review? [y]es / [n]o / [d]iff / [s]kip all";

async function waiting(...requests) {
  const sandbox = new Sandbox();
  const ids = [];
  for (const request of requests) ids.push((await sandbox.propose(request, "--origin", "background_review")).id);
  const states = async () => {
    const gateway = await sandbox.gateway();
    return Promise.all(ids.map(async (id) => (await gateway.get(id)).state));
  };
  return { sandbox, ids, states };
}

test("review shows the manual's heading, line and question", async () => {
  const { sandbox } = await waiting({ ...REPLICAS, summary: "more room" });
  const lines = (await sandbox.run(["review"])).stdout.split("\n").map((line) => line.trim());
  expect(lines.slice(1, 3)).toEqual([
    "(1 of 1) 💾 1 pending skill change",
    "[patch] deploy — more room (background_review)",
  ]);
  expect(lines.slice(-2)).toEqual([QUESTION, ""]);
});

test("with --json, standard output holds the documented outcomes and nothing else", async () => {
  const { sandbox, ids } = await waiting(REPLICAS, create("notes"));
  const { stdout, stderr } = await sandbox.run(["review", "--json"], { input: "d\ny\nn\n" });
  expect(JSON.parse(stdout)).toEqual([
    { id: ids[0], success: true, state: "applied" },
    { id: ids[1], success: true, state: "discarded" },
  ]);
  expect(stderr).toContain(`${QUESTION} y\n`);
});

test("each piped line answers one change, also one with a caution", async () => {
  const { sandbox, states } = await waiting(create("risky", CAUTION_LINE), create("unwanted"), create("last"));
  expect(await sandbox.runBuilt(["review"], { input: "y\nn\ny" })).toMatchObject({ code: 0 });
  expect(await states()).toEqual(["applied", "discarded", "applied"]);
});

test("edit opens $EDITOR, and the revision is asked about", async () => {
  const { sandbox } = await waiting(REPLICAS);
  const env = { VISUAL: "", EDITOR: "sed -i s/image/app/" };
  const { stdout } = await sandbox.run(["review"], { input: "edit\ny\n", env });
  expect(stdout.split(QUESTION)[1]).toContain("+ 1. Build the app.");
  expect(sandbox.read()).toBe(DEPLOY.replace("2 replicas", "3 replicas").replace("image", "app"));
});

test("s in the review of one skill leaves the other skills' changes", async () => {
  const { sandbox, states } = await waiting(REPLICAS, create("notes"));
  await sandbox.run(["review", "notes"], { input: "s\n" });
  expect(await states()).toEqual(["pending", "discarded"]);
});

test("at a terminal, s asks before it discards all", async () => {
  const { sandbox, states } = await waiting(REPLICAS, create("notes"));
  const review = spawn("python3", inTerminal(process.execPath, CLI, "review", "--config", sandbox.config));
  onTestFinished(() => void review.kill());
  const exited = once(review, "exit");
  let screen = "";
  review.stdout.setEncoding("utf8").on("data", (text) => {
    screen += text;
  });
  const confirmation = "Discard 2 skill changes? [y]es / [n]o";
  for (const [question, answer] of [
    [QUESTION, "s"],
    [confirmation, "n"],
    [QUESTION, "y"],
    [QUESTION, "s"],
    ["Discard 1 skill change? [y]es / [n]o", "y"],
  ]) {
    await eventually(() => expect(screen).toContain(question));
    screen = "";
    review.stdin.write(`${answer}\n`);
  }
  await exited;
  expect(await states()).toEqual(["applied", "discarded"]);
});
