import { readdirSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { renderLine } from "../../adapters/terminal/render.js";
import { hasBaseline } from "../../src/gate/baseline.js";
import { CAUTION_LINE, create, DEPLOY, eventually, patch, Sandbox } from "../support/sandbox.js";

const PROMPT = "Review? [y]es / [n]o / [d]iff / [s]kip all ";

/** `skillgate serve` with no platform. `type` gives what is printed until `expected` is. */
function atTerminal(sandbox) {
  const running = sandbox.start(["serve"]);
  let read = 0;
  const until = async (expected: string) => {
    await eventually(() => expect(running.stdout.slice(read)).toContain(expected));
    const from = read;
    read = running.stdout.indexOf(expected, read) + expected.length;
    return running.stdout.slice(from, read);
  };
  const type = (line: string, expected: string) => {
    running.child.stdin.write(`${line}\n`);
    return until(expected);
  };
  return { running, until, type };
}

async function waiting(sandbox, ...requests) {
  const agent = await sandbox.gateway();
  const ids = [];
  for (const request of requests) ids.push((await agent.propose(request, { origin: "background_review" })).id);
  return ids;
}

describe("serve with no platform", () => {
  it("asks about one card at a time", async () => {
    const sandbox = new Sandbox();
    await waiting(sandbox, patch("2 replicas", "3 replicas"), create("unwanted"), create("risky", `${CAUTION_LINE}\n`));
    const { running, until, type } = atTerminal(sandbox);
    expect(await until(PROMPT)).toContain("│ + 2. Deploy with 3 replicas.");
    expect(await type("d", PROMPT)).toContain("+++ b/SKILL.md");
    expect(await type("maybe", PROMPT)).toContain("Nothing was decided");
    expect(await type("y", PROMPT)).toMatch(/Applied by .* via terminal.*\[create\] unwanted/s);
    expect(await type("no: not needed", PROMPT)).toMatch(/Reason not needed.*Caution/s);
    expect(await type("y", "[y]es / [n]o ")).toContain("Apply anyway?");
    await type("y", "Skill change applied");
    expect(Object.keys(sandbox.files())).toEqual(["devops/deploy/SKILL.md", "risky/SKILL.md"]);

    await waiting(sandbox, create("later"));
    expect(await until(PROMPT)).toContain("[create] later");
    expect(await running.stop("SIGINT")).toBe(0);
  });

  it("takes commands, and the labels of a list's buttons", async () => {
    const sandbox = new Sandbox();
    const [first, second] = await waiting(sandbox, create("first"), create("second"));
    const { until, type } = atTerminal(sandbox);
    await until(PROMPT);
    expect(await type(`/skills show ${second}`, PROMPT)).toContain("[create] second");
    expect(await type("n", PROMPT)).toMatch(/discarded.*pending skill change\n.*\[create\] first/s);
    await type("", "\n");
    expect(await type(`/skills undo ${second}`, PROMPT)).toMatch(/pending skill change\n.*\[create\] second/);
    await type("", "\n");

    await type("/skills review", "Type one of: 1, 2, apply all, discard all");
    expect(await type("1", PROMPT)).toContain(first);
    expect(await type("Apply all", "[y]es / [n]o ")).toContain("Apply 2 skill changes?");
    await type("y", "2 of 2 skill changes applied");
    expect(await type("/skills help", "d for the diff")).toContain("\n/skills undo ID");
  });

  it("says that no reverts an outside change", async () => {
    const sandbox = new Sandbox();
    const { until, type } = atTerminal(sandbox);
    const gate = await sandbox.gate();
    await eventually(() => expect(hasBaseline(gate, gate.stores[0])).toBe(true));
    sandbox.write("devops/deploy/SKILL.md", `${DEPLOY}More.\n`);
    await until("Keep it? [y]es / [n]o, revert it / [d]iff ");
    await type("n", "Outside change reverted");
    expect(sandbox.read()).toBe(DEPLOY);
  });

  it("goes on showing cards, and decides none, once its input has ended", async () => {
    const sandbox = new Sandbox();
    const { running, until } = atTerminal(sandbox);
    running.child.stdin.end();
    for (const id of await waiting(sandbox, create("first"), create("second"))) await until(id);
    expect(await running.stop()).toBe(0);
    expect(sandbox.files()).toEqual({ "devops/deploy/SKILL.md": DEPLOY });
  });
});

describe("the demo", () => {
  async function demo(input: string) {
    const sandbox = new Sandbox();
    const { code, stdout, stderr } = await sandbox.run(["demo"], { input, env: { TMPDIR: sandbox.root } });
    expect([code, stderr]).toEqual([0, ""]);
    // Neither the user's own store and ledger nor a scratch folder is left any different.
    expect([readdirSync(sandbox.root).sort(), sandbox.read()]).toEqual([["config.yaml", "skills"], DEPLOY]);
    const [review, result] = stdout.split("The skills are now:");
    return { review, result };
  }

  it("takes piped answers, and ends by showing the skills", async () => {
    const { review, result } = await demo("d\ny\nyes\nno: that command failed\n");
    expect(review).toContain("+++ b/SKILL.md");
    expect(review.match(/Skill change (applied|discarded)/g)).toHaveLength(3);
    expect(review).toMatch(/✗ .*make publish-site.* failed/);
    expect(result).toMatch(/flaky-test-triage.*Set a fallback chain/s);
    expect(result).not.toContain("publish-site");
    expect(result).not.toContain("undecided");
  });

  it.each([
    ["", "3 changes stayed undecided"],
    ["y", "2 changes stayed undecided"],
    ["\n\n\n", "3 changes stayed undecided"],
  ])("ends with the input %j", async (input, ending) => {
    expect((await demo(input)).result).toContain(ending);
  });

  it("discards all three when all are skipped", async () => {
    const { review, result } = await demo("s\ny\n");
    expect(review).toContain("3 of 3 skill changes discarded");
    expect(result).not.toMatch(/undecided|fallback/);
  });
});

it("sends the terminal no escape that it did not write itself", () => {
  expect(renderLine(["a\x1b[2J\nb", { literal: "\x1b]0;c\n" }], false)).toBe("a\ufffd[2J\nb\ufffd]0;c\ufffd");
});
