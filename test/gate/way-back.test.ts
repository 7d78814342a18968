import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { applying } from "../support/applying.js";
import { driftChecks } from "../support/drift.js";
import { create, DEPLOY, patch, REPLICAS, Sandbox, skillText } from "../support/sandbox.js";

const FILE = "devops/deploy/SKILL.md";
const TOKEN = `ghp_${"aB3dE5fG7hJ9kL1mN2pQ4rS6tU8vW0xYz1C2"}`;
const RENAME = {
  operations: [{ action: "move", name: "deploy", to: "ops/ship" }, patch("name: deploy", "name: ship", "ship")],
};

async function start(settings?, files?) {
  const sandbox = new Sandbox(settings, files);
  const { gate, reports, state } = await driftChecks(sandbox);
  /** The change behind each line that has one, by the line's text. */
  const blamed = async (name = "deploy") =>
    Object.fromEntries((await sandbox.json(["blame", name])).flatMap(({ text, id }) => (id ? [[text, id]] : [])));
  const grep = async (...args) =>
    (await sandbox.json(["history", "--grep", ...args])).events.map(({ event, id }) => `${event} ${id}`);
  return { sandbox, reports, state, blamed, grep, applied: applying(gate) };
}

/** A time after all that has happened, and before all that will. */
async function now() {
  const time = new Date().toISOString();
  await sleep(2);
  return time;
}

describe("blame", () => {
  test("names the change and its approver, and nobody for a line that is older than the ledger", async () => {
    const { sandbox, applied } = await start();
    const id = await applied(REPLICAS);
    expect((await sandbox.json(["blame", "deploy"])).slice(5, 7)).toEqual([
      { line: 6, text: "1. Build the image." },
      { line: 7, text: "2. Deploy with 3 replicas.", id, by: "owner", timestamp: expect.any(String) },
    ]);
    expect((await sandbox.run(["blame", "deploy"])).stdout).toMatch(new RegExp(`${id} [\\d-]{10} owner  7 2. Deploy`));
  });

  test("gives a line that an undo or an enable brought back to the change that first brought it", async () => {
    const { sandbox, applied, blamed } = await start();
    const first = await applied(REPLICAS);
    const second = await applied(patch("3 replicas", "4 replicas"));
    const other = await applied(patch("cold cache", "cold disk"));
    for (const args of [`undo ${second}`, "disable deploy", "enable deploy"]) await sandbox.run(args.split(" "));
    expect(await blamed()).toEqual({ "2. Deploy with 3 replicas.": first, "- A cold disk is slow.": other });
  });

  test("claims an outside edit for nobody until it is kept, though a change was applied over it", async () => {
    const { sandbox, applied, blamed, reports } = await start();
    sandbox.write(FILE, `${DEPLOY}- By hand.\n`);
    const lines = { "2. Deploy with 3 replicas.": await applied(REPLICAS) };
    const [{ id }] = await reports();
    expect(await blamed()).toEqual(lines);
    await sandbox.run(["apply", id]);
    expect(await blamed()).toEqual({ ...lines, "- By hand.": id });
  });

  test("follows a skill through a move and its undo, and not into a new skill in its old place", async () => {
    const { sandbox, applied, blamed } = await start();
    const lines = { "2. Deploy with 3 replicas.": await applied(REPLICAS) };
    const move = await applied(RENAME);
    const successor = await applied({ action: "create", name: "deploy", category: "devops", content: DEPLOY });
    expect(await blamed("ship")).toEqual({ ...lines, "name: ship": move });
    expect(new Set(Object.values(await blamed()))).toEqual(new Set([successor]));
    await sandbox.run(["undo", successor, move]);
    expect(await blamed()).toEqual(lines);
  });
});

describe("history --grep", () => {
  test("finds what added or removed the text, through a move, in any case and spacing", async () => {
    const { sandbox, applied, grep } = await start();
    const added = await applied(patch("Build the image.", "Build the image with\n   make publish."));
    await applied(REPLICAS);
    await applied(RENAME);
    const removed = await applied(patch("make publish", "pnpm", "ship"));
    await sandbox.run(["undo", removed]);
    await sandbox.propose(create("waits", "Not with make publish.\n"));
    const events = [`applied ${added}`, `applied ${removed}`, `undone ${removed}`];
    expect([await grep("With make Publish"), await grep("make publish", "ship")]).toEqual([events, events]);
    expect(await sandbox.json(["history", "--grep", "make publish", "--limit", "1"])).toMatchObject({
      total: 3,
      events: [{ event: "undone" }],
    });
  });

  test("finds no part of a secret, and nothing in a skill's own file", async () => {
    const { applied, grep } = await start({ skills: { evolution_mode: "auto" } });
    const id = await applied(patch("Build the image.", `Sign in with ${TOKEN} first.`));
    await applied({ action: "write_file", name: "deploy", file_path: ".env", file_content: "REGION=north\n" });
    expect(await grep("sign in with")).toEqual([`applied ${id}`]);
    expect([await grep(`with ${TOKEN.slice(0, 6)}`), await grep("REGION")]).toEqual([[], []]);
  });
});

describe("restore", () => {
  test("proposes the skill as it was, for a person and even in a readonly store, and leaves its own files", async () => {
    const { sandbox, applied } = await start({}, { [FILE]: DEPLOY, "devops/deploy/.envrc": "use node\n" });
    const then = await now();
    await applied(REPLICAS);
    await applied({ action: "write_file", name: "deploy", file_path: "references/a.md", file_content: "A.\n" });
    sandbox.write("devops/deploy/.env", "REGION=north\n");
    sandbox.configure({ skills: { evolution_mode: "readonly" } });
    const { id, status } = await sandbox.json(["restore", "deploy", "--at", then]);
    expect([status, sandbox.read()]).toEqual(["pending", expect.stringContaining("3 replicas")]);
    await sandbox.run(["apply", id]);
    expect(sandbox.files()).toEqual({
      [FILE]: DEPLOY,
      "devops/deploy/.env": "REGION=north\n",
      "devops/deploy/.envrc": "use node\n",
    });
  });

  test.each(["ship", "deploy"])("of %s, which was moved, keeps its new place and name", async (name) => {
    const { sandbox, applied } = await start();
    const then = await now();
    await applied(REPLICAS);
    await applied(RENAME);
    expect((await sandbox.run(["read", name, "--at", then])).stdout).toBe(DEPLOY);
    await sandbox.run(["apply", (await sandbox.json(["restore", name, "--at", then])).id]);
    expect(sandbox.files()).toEqual({ "ops/ship/SKILL.md": DEPLOY.replace("name: deploy", "name: ship") });
  });

  test("brings a deleted skill back, and is refused for a time before the skill", async () => {
    const { sandbox, applied } = await start();
    const before = await now();
    await applied(create("notes"));
    const then = await now();
    await applied({ action: "delete", name: "notes" });
    expect(await sandbox.json(["restore", "notes", "--at", before])).toMatchObject({ code: "skill_not_found" });
    await sandbox.run(["apply", (await sandbox.json(["restore", "notes", "--at", then])).id]);
    expect(sandbox.read("notes/SKILL.md")).toBe(skillText("notes"));
  });
});

describe("an undo that later changes block", () => {
  test("names just those, and with --yes undoes them too, across a move", async () => {
    const { sandbox, applied, state } = await start();
    const first = await applied(REPLICAS);
    const second = await applied(patch("3 replicas", "4 replicas"));
    const others = [await applied(patch("cold cache", "cold disk")), await applied(RENAME)];
    const third = await applied(patch("4 replicas", "5 replicas", "ship"));
    others.push(await applied(patch("cold disk", "cold start", "ship")));
    const { code, stderr } = await sandbox.run(["undo", first]);
    expect([code, stderr]).toEqual([1, expect.stringMatching(`Add --yes[^]*First undo ${third}, ${second}\\.`)]);
    expect(await sandbox.json(["undo", first])).toMatchObject([{ code: "conflict", blocked_by: [third, second] }]);

    expect(await sandbox.json(["undo", first, "--yes"])).toMatchObject(
      [third, second, first].map((id) => ({ id, state: "undone" })),
    );
    expect(others.map(state)).toEqual(["applied", "applied", "applied"]);
    expect(sandbox.read("ops/ship/SKILL.md")).toMatch(/2 replicas.*cold start/s);
  });

  test("also names what blocks a blocker in another skill", async () => {
    const { sandbox, applied } = await start();
    const first = await applied(REPLICAS);
    const both = await applied({ operations: [patch("3 replicas", "4 replicas"), create("notes")] });
    const last = await applied(patch("the check", "the tests", "notes"));
    expect(await sandbox.json(["undo", first])).toMatchObject([{ blocked_by: [last, both] }]);
  });

  test("names nothing and undoes nothing where an outside edit is in the way as well", async () => {
    const { sandbox, applied, state } = await start();
    const first = await applied({ operations: [REPLICAS, patch("cold cache", "cold disk")] });
    const second = await applied(patch("3 replicas", "4 replicas"));
    sandbox.write(FILE, sandbox.read().replace("cold disk", "cold start"));
    const [{ error, blocked_by }] = await sandbox.json(["undo", first, "--yes"]);
    expect([error, blocked_by, state(second)]).toEqual([expect.stringMatching(/by hand\.$/), undefined, "applied"]);
  });

  test("is not started by somebody who may not undo one of them", async () => {
    const { sandbox, applied, state } = await start();
    const first = await applied(REPLICAS);
    await applied(patch("3 replicas", "4 replicas"), "cli");
    const third = await applied(patch("4 replicas", "5 replicas"));
    sandbox.configure({ skills: { rules: [{ origin: "cli", approvers: ["oncall"] }] } });
    expect(await sandbox.json(["undo", first, "--yes"])).toMatchObject([{ id: first, code: "conflict" }]);
    expect(state(third)).toBe("applied");
  });
});

test("an instruction file has its blame and is restored, apart from another of its name", async () => {
  const sandbox = new Sandbox({ stores: { rules: { files: "*/AGENTS.md" } } }, {});
  const [file, other] = ["a", "b"].map((folder) => join(sandbox.root, folder, "AGENTS.md"));
  for (const folder of ["a", "b"]) sandbox.write(`../${folder}/AGENTS.md`, "Use npm.\n");
  const then = await now();
  const { id } = await sandbox.propose(patch("npm", "pnpm", file), "--store", "rules");
  await sandbox.propose(patch("npm", "pnpm", other), "--store", "rules");
  expect(await sandbox.json(["blame", file])).toMatchObject([{ text: "Use pnpm.", id }]);
  await sandbox.run(["restore", file, "--at", then]);
  expect([sandbox.read("../a/AGENTS.md"), sandbox.read("../b/AGENTS.md")]).toEqual(["Use npm.\n", "Use pnpm.\n"]);
});
