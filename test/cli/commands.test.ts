import { mkdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { prepareBaseline } from "../../src/gate/drift/accept.js";
import { checkDrift } from "../../src/gate/drift/report.js";
import { asText, gitApply } from "../support/git.js";
import {
  CAUTION_LINE,
  create,
  DANGEROUS_LINE,
  DEPLOY,
  eventually,
  patch,
  REPLICAS,
  Sandbox,
  skillText,
} from "../support/sandbox.js";

async function siteWith(...requests) {
  const sandbox = new Sandbox();
  const gateway = await sandbox.gateway();
  const ids = [];
  for (const request of requests) ids.push((await gateway.propose(request)).id);
  const states = () => Promise.all(ids.map(async (id) => (await gateway.get(id)).state));
  return { sandbox, ids, states };
}

test("a change goes from propose through list, diff and approve to history", async () => {
  const sandbox = new Sandbox();
  const { id } = await sandbox.propose(REPLICAS, "--origin", "background_review", "--summary", "more room");
  expect((await sandbox.run(["list"])).stdout).toBe(`${id}  [patch] deploy — more room (background_review) · +1 −1\n`);
  const expected = asText(gitApply({ "SKILL.md": DEPLOY }, (await sandbox.run(["diff", id.slice(-4)])).stdout));
  const outcomes = await sandbox.json(["--config", sandbox.config, "approve", id, "--reason", "Fine."], {
    env: { SKILLGATE_CONFIG: "" },
  });
  expect(outcomes).toEqual([{ id, success: true, state: "applied" }]);
  expect(sandbox.read()).toBe(expected["SKILL.md"]);
  expect(await sandbox.json(["history", "deploy"])).toMatchObject({
    total: 2,
    events: [
      { event: "proposed", id, by: "background_review" },
      { event: "applied", id, via: "cli", reason: "Fine." },
    ],
  });
  expect(await sandbox.json(["list", "--state", "applied"])).toMatchObject({ total: 1, changes: [{ id }] });
});

test("a folder is proposed whole", async () => {
  const sandbox = new Sandbox({ skills: { evolution_mode: "auto" } });
  mkdirSync(join(sandbox.root, "fresh"));
  writeFileSync(join(sandbox.root, "fresh/SKILL.md"), skillText("fresh"));
  writeFileSync(join(sandbox.root, "fresh/run"), "", { mode: 0o755 });
  expect(await sandbox.json(["propose", "--dir", "fresh/"])).toMatchObject({ status: "applied" });
  expect(statSync(join(sandbox.store, "fresh/run")).mode & 0o111).toBe(0o111);
});

test.each([
  [["propose"], "{broken", 1, /not valid JSON/],
  [["propose", "absent.json"], "", 2, /Could not read the request/],
  [["show", "abcdef"], "", 1, /No change has the id/],
  [["list", "--limit", "many"], "", 2, /whole number/],
  [["lsit"], "", 2, /Did you mean list/],
])("%j fails with its own exit status, on standard error", async (args, input, code, message) => {
  expect(await new Sandbox().run(args, { input })).toEqual({
    code,
    stdout: "",
    stderr: expect.stringMatching(message),
  });
});

test("the working folder's config is never read", async () => {
  const sandbox = new Sandbox({ skills: { evolution_mode: "auto" } });
  const env = { SKILLGATE_CONFIG: "", XDG_CONFIG_HOME: "." };
  mkdirSync(join(sandbox.root, "skillgate"));
  writeFileSync(join(sandbox.root, "skillgate/config.yaml"), "skills: { dir: ../skills }");
  expect(await sandbox.json(["propose"], { input: REPLICAS, env })).toMatchObject({ code: "skill_not_found" });
});

test("an agent's text cannot act on the terminal", async () => {
  const sandbox = new Sandbox({}, { "deploy/SKILL.md": skillText("deploy", "\x1b[2JIt is slow.\n") });
  const { id } = await sandbox.propose({
    ...patch("slow", "fast"),
    summary: "a\x1b]0;title\x07\nforged line\u009b\u202e",
  });
  for (const args of [["list"], ["show", id], ["history"], ["review"], ["list", "--json"]]) {
    const { stdout } = await sandbox.run(args, { input: "d\n" });
    expect(stdout).toContain("forged line");
    expect(stdout).not.toMatch(/[^\P{Cc}\n]|\u202e|^forged/mu);
  }
});

test("apply names a change's findings and goes ahead; a revised change needs its revision", async () => {
  const { sandbox, ids } = await siteWith(create("fresh"), patch("1. Run the check.", CAUTION_LINE, "fresh"));
  expect(await sandbox.run(["apply", ids[0]])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("--revision 2"),
  });
  expect(await sandbox.run(["apply", ids[0], "--revision", "2"])).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(/Caution SKILL.md:6/),
  });
});

test("list marks a caution, unless the operator has allowed its rule", async () => {
  const { sandbox, ids } = await siteWith(create("flagged", CAUTION_LINE));
  const [{ rule }] = (await sandbox.json(["show", ids[0]])).findings;
  sandbox.configure({ guard: { allow: { skill: "allowed", rule } } });
  await sandbox.propose(create("allowed", CAUTION_LINE));
  const lines = (await sandbox.run(["list"])).stdout.trimEnd().split("\n");
  expect(lines.map((line) => line.includes("⚠️ caution"))).toEqual([true, false]);
});

test("a long summary is cut between emoji, not through one", async () => {
  const { sandbox, ids } = await siteWith({ ...REPLICAS, summary: `a${"🚀".repeat(300)}` });
  expect((await sandbox.json(["show", ids[0]])).summary).toBe(`a${"🚀".repeat(249)}…`);
});

describe("review", () => {
  const four = ["one", "two", "three", "four"].map((name) => create(name));

  test("takes y, n with a reason, d and Enter, and stops at the end of input", async () => {
    const { sandbox, ids, states } = await siteWith(...four);
    const { code, stdout } = await sandbox.run(["review"], { input: "d\nperhaps\ny\n\nno: not needed\n" });
    expect(code).toBe(0);
    expect(stdout).toContain("Review? [y]es / [n]o / [d]iff / [s]kip all");
    expect(stdout).toContain("+++ b/SKILL.md");
    expect(await states()).toEqual(["applied", "pending", "discarded", "pending"]);
    expect(await sandbox.json(["show", ids[2]])).toMatchObject({ reason: "not needed" });
  });

  test("y does not apply a revision that came after the question", async () => {
    const { sandbox, ids, states } = await siteWith(REPLICAS);
    const review = sandbox.start(["review"]);
    await eventually(() => expect(review.stdout).toContain("Review?"));
    await (await sandbox.gateway()).propose(patch("3 replicas", "4 replicas"));
    review.child.stdin.end("y\n");
    await review.exited;
    expect(review.stdout).toContain(`${ids[0]} is now at revision 2`);
    expect(await states()).toEqual(["pending"]);
  });

  test("s discards all that is left", async () => {
    const { sandbox, states } = await siteWith(...four);
    expect(await sandbox.json(["review"], { input: "y\ns\n" })).toHaveLength(4);
    expect(await states()).toEqual(["applied", "discarded", "discarded", "discarded"]);
  });

  test("says that no reverts an outside edit", async () => {
    const sandbox = new Sandbox();
    const gate = await sandbox.gate();
    await prepareBaseline(gate, gate.stores[0]);
    sandbox.write("devops/deploy/SKILL.md", DEPLOY.replace("slow", "dear"));
    await checkDrift(gate, gate.stores[0], "devops/deploy");

    expect((await sandbox.run(["review"], { input: "n\n" })).stdout).toContain("Keep it? [y]es / [n]o, revert it");
    expect(sandbox.read()).toBe(DEPLOY);
  });

  test("y does not apply past a caution that came up while the question stood", async () => {
    const scanner = `if (fs.readFileSync(process.argv[1] + "/SKILL.md", "utf8").includes("dear")) process.exit(1);
      console.log(JSON.stringify({ runs: [{ results: [] }] }))`;
    const sandbox = new Sandbox({ guard: { command: [process.execPath, "-e", scanner, "{dir}"] } });
    await sandbox.propose(REPLICAS);
    const review = sandbox.start(["review", "--json"]);
    await eventually(() => expect(review.stderr).toContain("Review?"));

    sandbox.write("devops/deploy/SKILL.md", DEPLOY.replace("slow", "dear"));
    review.child.stdin.end("y\n");
    await review.exited;

    expect(JSON.parse(review.stdout)).toMatchObject([{ success: false, state: "pending", code: "left_out" }]);
    expect(sandbox.read()).toContain("2 replicas");
  });

  test("--apply-all reports each outcome", async () => {
    const { sandbox } = await siteWith(REPLICAS, patch("2 replicas", "4 replicas"), create("fresh", CAUTION_LINE));
    const outcomes = await sandbox.json(["review", "--apply-all"]);
    expect(outcomes.map(({ state, code }) => [state, code])).toEqual([
      ["applied", undefined],
      ["conflict", "conflict"],
      ["pending", "left_out"],
    ]);
  });
});

test("scan gives a verdict for each skill, and fails on a dangerous one", async () => {
  const sandbox = new Sandbox(
    {},
    {
      "a/SKILL.md": skillText("a"),
      "b/SKILL.md": skillText("b", CAUTION_LINE),
      "c/SKILL.md": skillText("c"),
      "c/notes.xyz": DANGEROUS_LINE,
    },
  );
  const { code, stdout } = await sandbox.run(["scan", "skills/a/SKILL.md", "skills", "--json"]);
  expect(JSON.parse(stdout).map(({ path, verdict }) => `${path} ${verdict}`)).toEqual([
    "skills/a/SKILL.md clear",
    "skills/a clear",
    "skills/b caution",
    "skills/c dangerous",
  ]);
  expect(code).toBe(1);
});

test("pin, disable and enable work from the command line", async () => {
  const sandbox = new Sandbox();
  await sandbox.run(["pin", "deploy"]);
  expect(await sandbox.propose(REPLICAS)).toMatchObject({ code: "pinned" });
  await sandbox.run(["disable", "deploy"]);
  expect(sandbox.read()).toBeUndefined();
  expect(await sandbox.json(["enable", "deploy"])).toMatchObject({ success: true });
  expect(sandbox.read()).toBe(DEPLOY);
});
