import { once } from "node:events";
import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
} from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { Repository } from "../../src/fleet/repository.js";
import { skillsInTree } from "../../src/skills/tree.js";
import { untrustedGit } from "../../src/sources/git.js";
import { startHermes } from "../agents/hermes-driver.js";
import { startFleet, tokenOf } from "../support/fleet.js";
import { create, DEPLOY, eventually, patch, REPLICAS, Sandbox, skillText } from "../support/sandbox.js";

const SKILL = "devops/deploy/SKILL.md";
const MINE = `${DEPLOY}- Warm it first.\n`;

async function joined(settings = {}, ...flags) {
  const fleet = await startFleet(settings);
  const laptop = await fleet.join("laptop", ...flags);
  return { fleet, laptop, ...laptop.calls };
}

describe("join", () => {
  test("fetches the skills, connects the agent, and keeps the token in the private file", async () => {
    const { laptop } = await joined();
    const secrets = join(laptop.config, "../secrets.env");
    expect(laptop.files()).toEqual({ [SKILL]: DEPLOY });
    expect(laptop.read("../.claude/settings.json")).toContain("hook claude-code");
    expect(readFileSync(laptop.config, "utf8")).not.toContain(tokenOf("laptop"));
    expect(statSync(secrets).mode & 0o777).toBe(0o600);
  });

  test.each([
    ["a wrong token", "wrong", () => {}, "does not know this token"],
    ["no token", "", () => {}, "Set SKILLGATE_TOKEN"],
    ["a folder in use", tokenOf("laptop"), (laptop) => laptop.write("diary/SKILL.md", skillText("diary")), "not empty"],
  ])("saves nothing with %s", async (_, token, prepare, error) => {
    const fleet = await startFleet();
    const laptop = fleet.machine();
    prepare(laptop);
    const result = await laptop.run(["join", fleet.url, "--dir", laptop.dir, "--yes"], { SKILLGATE_TOKEN: token });
    expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining(error) });
    expect(existsSync(laptop.config)).toBe(false);
  });

  test("links each shared skill for as long as it exists, and never over a personal one", async () => {
    const { fleet, laptop } = await joined({}, "--link", "~/.claude/skills");
    laptop.write("../.claude/skills/notes/SKILL.md", skillText("notes", "Personal.\n"));
    expect(laptop.read("../.claude/skills/deploy/SKILL.md")).toBe(DEPLOY);
    await fleet.approve(create("notes"));
    await fleet.approve({ action: "delete", name: "deploy" });

    expect(await laptop.sync()).toContain("notes is not linked");

    expect(readdirSync(join(laptop.home, ".claude/skills"))).toEqual(["notes"]);
    expect(laptop.read("../.claude/skills/notes/SKILL.md")).toContain("Personal.");
  });
});

describe("a sync", () => {
  test("brings an approval, an undo and a disable, and leaves the skill's own files", async () => {
    const { fleet, laptop } = await joined({ skills: { ignore: ["state.json"] } });
    const own = { "devops/deploy/.env": "KEY=1\n", "devops/deploy/state.json": "{}\n" };
    for (const [path, text] of Object.entries(own)) laptop.write(path, text);
    const synced = () => laptop.sync().then(() => laptop.files());

    const change = await fleet.approve(REPLICAS);
    expect(await synced()).toEqual({ ...own, [SKILL]: fleet.sandbox.read() });
    await fleet.decide("undo", change);
    expect(await synced()).toEqual({ ...own, [SKILL]: DEPLOY });
    await fleet.sandbox.run(["disable", "deploy"]);
    expect(await synced()).toEqual(own);
    expect(await fleet.waiting()).toEqual([]);
  });

  test("turns a skill into a category and back", async () => {
    const { fleet, laptop } = await joined({ files: { "ops/SKILL.md": skillText("ops") } });
    const removal = await fleet.approve({ action: "delete", name: "ops" });
    const creation = await fleet.approve({ ...create("backup"), category: "ops" });
    await laptop.sync();
    expect(Object.keys(laptop.files())).toEqual(["ops/backup/SKILL.md"]);
    for (const change of [creation, removal]) await fleet.decide("undo", change);
    await laptop.sync();
    expect(Object.keys(laptop.files())).toEqual(["ops/SKILL.md"]);
  });

  test("happens as a session starts, which also hears its verdicts", async () => {
    const { fleet, laptop, write } = await joined();
    await laptop.hook(write(SKILL, MINE));
    await fleet.sandbox.run(["discard", (await fleet.waiting())[0].id, "--reason", "too vague"]);
    await fleet.approve(create("notes"));
    expect(await laptop.briefing()).toMatch(
      /deploy: discarded.*too vague.*only just changed.*notes: Use when testing/s,
    );
    expect(laptop.read("notes/SKILL.md")).toBe(skillText("notes"));
  });

  test("has Claude Code list its skills again if it changed them", async () => {
    const { fleet, laptop } = await joined();
    laptop.write("devops/deploy/.env", "KEY=1\n");
    await fleet.approve({ action: "move", name: "deploy", to: "ops/deploy" });
    const { stdout } = await laptop.run(
      ["hook", "claude-code"],
      {},
      { hook_event_name: "SessionStart", cwd: laptop.home },
    );
    expect(JSON.parse(stdout).hookSpecificOutput.reloadSkills).toBe(true);
    expect(laptop.files()).toEqual({ "ops/deploy/SKILL.md": DEPLOY, "ops/deploy/.env": "KEY=1\n" });
  });

  test("does not keep a session waiting for a gateway that is silent", async () => {
    const { fleet, laptop } = await joined();
    await fleet.stop();
    const silent = createServer().listen(new URL(fleet.url).port, "127.0.0.1");
    onTestFinished(() => void silent.close());
    await once(silent, "listening");
    expect(await laptop.briefing()).toMatch(/may be out of date.*no answer within 1.5 s/);
  });

  test("happens under serve as changes do", async () => {
    const { fleet, laptop } = await joined();
    const serve = laptop.start(["serve"]);
    await eventually(() => expect(serve.stderr).toContain("Following"));
    await fleet.approve(REPLICAS);
    await eventually(() => expect(laptop.read()).toContain("3 replicas"));
    expect(await serve.stop()).toBe(0);
  });

  test.each(["team-skills", ".local/state/skillgate/followed.git"])(
    "makes up for a lost %s, and proposes nothing",
    async (path) => {
      const { fleet, laptop } = await joined();
      rmSync(join(laptop.home, path), { recursive: true });
      await fleet.approve(create("notes"));
      await laptop.sync();
      expect(laptop.files()).toEqual(fleet.sandbox.files());
      expect(await fleet.waiting()).toEqual([]);
    },
  );

  test("writes nothing through a link", async () => {
    const { fleet, laptop } = await joined();
    const outside = join(laptop.home, "outside");
    mkdirSync(outside);
    symlinkSync(outside, join(laptop.dir, "devops/deploy/references"));
    await fleet.approve({ action: "write_file", name: "deploy", file_path: "references/a.md", file_content: "a\n" });
    expect(await laptop.sync()).toContain("Remove the link");
    expect(readdirSync(outside)).toEqual([]);
  });

  test("takes from a tree no link, submodule or path that leaves a skill", async () => {
    const dir = join(new Sandbox().root, "fetched.git");
    const repository = new Repository(dir);
    await repository.commit("", new Map([["SKILL.md", { bytes: Buffer.from(DEPLOY), mode: 0o644 }]]));
    const blob = (await repository.tree(repository.head())).get("SKILL.md").split(" ")[1];
    const treeOf = async (...lines) =>
      String(await untrustedGit(dir, ["mktree", "--missing"], { input: `${lines.join("\n")}\n` })).trim();
    const file = `100644 blob ${blob}\tSKILL.md`;
    const inner = await treeOf(file);
    const escapes = ["..", ".git", ".GIT", "a\\b"].map((name) => `040000 tree ${inner}\t${name}`);
    const skill = await treeOf(
      file,
      `120000 blob ${blob}\tlink`,
      `160000 commit ${"1".repeat(40)}\tmodule`,
      ...escapes,
    );
    const top = await treeOf(file, `040000 tree ${skill}\tdeploy`, ...escapes);
    expect([...skillsInTree(await repository.tree(top))]).toEqual([["deploy", [["SKILL.md", `100644 ${blob}`]]]]);
  });
});

describe("a write while the gateway is down", () => {
  test("waits, and is sent once", async () => {
    const { fleet, laptop, write, edit } = await joined();
    await fleet.stop();
    expect(await laptop.hook(write(SKILL, MINE))).toContain("waits on this machine");
    await laptop.hook(edit(SKILL, "Warm it first", "Warm it twice"));
    await fleet.start();
    await laptop.sync();
    await fleet.stop();
    await fleet.start();
    await laptop.sync();
    expect(await fleet.waiting()).toMatchObject([{ origin: "http:laptop", revision: 2, session: { id: "session-1" } }]);
    expect(laptop.read()).toBe(DEPLOY);
  });

  test("is told of at the next session if it is then refused", async () => {
    const { fleet, laptop, write } = await joined();
    await fleet.stop();
    await laptop.hook(write(SKILL, MINE));
    await fleet.sandbox.run(["pin", "deploy"]);
    await fleet.start();
    expect(await laptop.briefing()).toMatch(/had waited here was refused.*pinned/);
  });
});

describe("a hand edit", () => {
  async function edited(settings = {}) {
    const { fleet, laptop, ...calls } = await joined(settings);
    laptop.write(SKILL, MINE);
    await laptop.sync();
    return { fleet, laptop, ...calls, change: (await fleet.waiting())[0] };
  }

  test("stays while other lines are approved, and is then merged with them", async () => {
    const { fleet, laptop, change } = await edited();
    await fleet.approve(REPLICAS);
    await laptop.sync();
    expect(laptop.read()).toBe(MINE);
    await fleet.decide("apply", change);
    await laptop.sync();
    expect(laptop.read()).toBe(MINE.replace("2 replicas", "3 replicas"));
    expect(laptop.keptEdits()).toEqual([]);
  });

  test("that is discarded gives way to the approved version, and a copy is kept", async () => {
    const { fleet, laptop, change } = await edited();
    await fleet.decide("discard", change);
    expect(await laptop.sync()).toContain("A copy of it is in ~/.local/state/skillgate/edited-copies/");
    expect([laptop.read(), laptop.keptEdits(), await fleet.waiting()]).toEqual([DEPLOY, [MINE], []]);
  });

  test("is one change however often it is saved, and is withdrawn when it is taken back", async () => {
    const { fleet, laptop, change } = await edited();
    for (const line of ["- Two.\n", "- Three.\n"]) {
      appendFileSync(join(laptop.dir, SKILL), line);
      await laptop.sync();
    }
    expect(await fleet.waiting()).toMatchObject([{ id: change.id, revision: 3 }]);
    laptop.write(SKILL, DEPLOY);
    await laptop.sync();
    expect(await fleet.waiting()).toEqual([]);
  });

  test("that goes on from one which was applied and undone does not bring that back", async () => {
    const { fleet, laptop, change } = await edited();
    await fleet.decide("apply", change);
    await fleet.decide("undo", change);
    laptop.write(SKILL, MINE.replace("Build", "Make"));
    await laptop.sync();
    await fleet.decide("apply", (await fleet.waiting())[0]);
    await laptop.sync();
    expect(laptop.read()).toBe(DEPLOY.replace("Build", "Make"));
  });

  test("does not replace what an agent has added to its change", async () => {
    const { fleet, laptop, edit, change } = await edited();
    await laptop.hook(edit(SKILL, "Warm it first", "Warm it twice"));
    laptop.write(SKILL, MINE.replace("Build", "Make"));
    await laptop.sync();
    expect((await fleet.sandbox.run(["diff", change.id])).stdout).toContain("Warm it twice");
    expect(await fleet.waiting()).toHaveLength(2);
  });

  test("that is not valid stays, with the reason", async () => {
    const { laptop } = await joined();
    laptop.write(SKILL, "No frontmatter.\n");
    expect(await laptop.sync()).toContain("was refused, so mend it");
    expect(laptop.read()).toBe("No frontmatter.\n");
  });

  test("can add a skill and remove one", async () => {
    const { fleet, laptop } = await joined({ skills: { evolution_mode: "auto" } });
    laptop.write("notes/SKILL.md", skillText("notes"));
    laptop.write("notes/.env", "KEY=1\n");
    rmSync(join(laptop.dir, "devops"), { recursive: true });
    expect(await laptop.sync()).toContain("is up to date");
    expect(fleet.sandbox.files()).toEqual({ "notes/SKILL.md": skillText("notes") });
  });
});

describe("the rest of the machine", () => {
  const DIARY = "../.claude/skills/diary/SKILL.md";

  test("is left alone where it has no gate, and a write through a link is the team's", async () => {
    const { fleet, laptop, write } = await joined({}, "--link", "~/.claude/skills");
    expect(await laptop.hook(write(DIARY, skillText("diary")))).toBeUndefined();
    expect(await laptop.hook(write("../.claude/skills/deploy/SKILL.md", MINE))).toContain("Not saved yet");
    expect(await fleet.waiting()).toMatchObject([{ skill_name: "deploy" }]);
  });

  test("stays with its own gate, which takes no sync for drift and pins no shared skill", async () => {
    const { fleet, laptop, write } = await joined({}, "--link", "~/.claude/skills");
    await laptop.run(["store", "add", "~/.claude/skills", "--yes"]);
    const serve = laptop.start(["serve"]);
    expect(await laptop.hook(write(DIARY, skillText("diary")))).toContain("Not saved yet");
    await eventually(() => expect(serve.stdout).toContain("diary"));
    await fleet.approve(create("notes"));
    await eventually(() => expect(laptop.read("../.claude/skills/notes/SKILL.md")).toBeDefined());

    expect(await fleet.waiting()).toEqual([]);
    expect(await laptop.run(["pin", "deploy"])).toMatchObject({ code: 1, stderr: expect.stringContaining(fleet.url) });
    const { stdout, stderr } = await laptop.run(["list", "--json"]);
    expect(JSON.parse(stdout).changes).toMatchObject([{ skill_name: "diary" }]);
    expect(stderr).toContain("only this machine's own stores");
  });

  test("takes a proposal that names no store, where it has a gate", async () => {
    const { fleet, laptop } = await joined();
    await laptop.run(["propose"], {}, create("shared"));
    await laptop.run(["store", "add", "~/.hermes/skills", "--yes"]);
    await laptop.run(["propose"], {}, create("diary"));
    await laptop.run(["propose", "--store", "~/team-skills"], {}, patch("cold", "cool"));
    expect(await fleet.waiting()).toMatchObject([{ skill_name: "shared" }, { skill_name: "deploy" }]);
  });
});

test("Hermes proposes a linked skill's change to the gateway, writes its own freely, and hears of arrivals", async () => {
  const { fleet, laptop } = await joined({}, "--link", "~/.hermes/skills");
  const hermes = startHermes({ config: laptop.config }, { home: join(laptop.home, ".hermes"), env: laptop.env });

  expect(await hermes.foreground(REPLICAS)).toMatchObject({ status: "pending" });
  await hermes.foreground(create("diary"));
  await fleet.approve(create("notes"));

  expect(await fleet.waiting()).toMatchObject([{ skill_name: "deploy", origin: "http:laptop" }]);
  expect(laptop.read("../.hermes/skills/diary/SKILL.md")).toBe(skillText("diary"));
  expect(JSON.stringify(await hermes.session())).toMatch(/deploy: pending.*notes: Use when testing/);
});

test("uninstall names what has not been sent, and a purge leaves no repository", async () => {
  const { fleet, laptop, write } = await joined();
  await fleet.stop();
  await laptop.hook(write(SKILL, MINE));
  expect((await laptop.run(["uninstall", "--purge", "--yes"])).stdout).toContain("1 change for the gateway, LOST");
  expect(existsSync(join(laptop.home, ".local/state/skillgate"))).toBe(false);
});

test("no command answers from the follower's empty ledger", async () => {
  const { fleet, laptop } = await joined();
  for (const command of ["list", "pin deploy", "history", "apply a1b2c3", "read deploy"]) {
    const refusal = { code: 2, stdout: "", stderr: expect.stringContaining(`${fleet.url}, which does not offer`) };
    expect(await laptop.run(command.split(" "))).toEqual(refusal);
  }
});

test("doctor tries the token, and says when the folder is behind", async () => {
  const { fleet, laptop } = await joined();
  await fleet.approve(REPLICAS);
  const { code, stdout } = await laptop.run(["doctor"]);
  expect([code, stdout]).toEqual([
    0,
    expect.stringMatching(/takes this machine's token.*is behind it.*stopped a trial write/s),
  ]);
  expect(await laptop.run(["doctor"], { SKILLGATE_TOKEN: "wrong" })).toMatchObject({ code: 1 });
});
