import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { describe, expect, test } from "vitest";
import { CLI, create, DANGEROUS_LINE, DEPLOY, eventually, patch, REPLICAS, skillText } from "../support/sandbox.js";
import { hermesSite, startHermes, usageIn } from "./hermes-driver.js";

const BY_HERMES = { success: true, message: "Hermes wrote it." };
const refusedWith = (text) => ({ success: false, error: expect.stringContaining(text) });

describe("skill_manage", () => {
  test("confirm: a call waits under its true origin, and the agent learns of a bad one at once", async () => {
    const sandbox = hermesSite();
    const [hermes, before] = [startHermes(sandbox), sandbox.files()];

    expect(await hermes.background({ ...create("notes"), origin: "cli" })).toMatchObject({ staged: true });
    expect(await hermes.foreground(REPLICAS)).toMatchObject({ success: true, status: "pending" });
    expect(await hermes.foreground(patch("no such text", "x"))).toMatchObject({ success: false, code: "no_match" });
    expect(await hermes.foreground(create("bad", DANGEROUS_LINE))).toMatchObject({ code: "dangerous" });

    const { changes } = await (await sandbox.gateway()).list();
    expect(changes.map(({ origin }) => origin)).toEqual(["background_review", "assistant_tool"]);
    expect(sandbox.files()).toEqual(before);
  });

  test("a call that the gate answers resets the count towards a review, and a public label gives its origin", async () => {
    const sandbox = hermesSite();
    const hermes = startHermes(sandbox);
    await hermes.tool("read_file", { path: "notes.txt" });
    expect(await hermes.steps()).toBe(1);
    await hermes.fork("background_review");
    const { id } = await hermes.foreground(create("notes"));
    expect(await hermes.steps()).toBe(0);
    expect(await (await sandbox.gateway()).get(id)).toMatchObject({ origin: "background_review" });
  });

  test("readonly: a call is suppressed", async () => {
    const sandbox = hermesSite({ evolution_mode: "readonly" });
    const [hermes, before] = [startHermes(sandbox), sandbox.files()];
    expect(await hermes.background(create("notes"))).toMatchObject({ suppressed: true });
    expect(await hermes.background({ action: "create" })).toMatchObject({ suppressed: true });
    expect(sandbox.files()).toEqual(before);
  });

  test("auto: Hermes' own tool writes and answers, and undo covers it", async () => {
    const sandbox = hermesSite({ evolution_mode: "auto" });
    const [hermes, gateway] = [startHermes(sandbox), await sandbox.gateway()];
    await hermes.view();

    expect(await hermes.background(REPLICAS)).toEqual(BY_HERMES);
    expect(await hermes.background(patch("no such text", "x"))).toEqual({ success: false, error: "Hermes: no match" });
    await hermes.session();

    const { changes } = await gateway.list({ state: "applied" });
    expect(changes).toMatchObject([{ origin: "background_review", skill_name: "deploy" }]);
    expect(usageIn(sandbox).deploy.patch_count).toBe(1);
    await gateway.undo(changes[0].id);
    expect(sandbox.read()).toBe(DEPLOY);
  });

  // Hermes' summary of a review lists each result whose `success` is true, and a false one or an `error` is a failure.
  test.each(["confirm", "readonly"])(
    "%s: a background call is neither a write nor a failure to Hermes",
    async (mode) => {
      const hermes = startHermes(hermesSite({ evolution_mode: mode }));
      await hermes.view();

      for (const request of [create("address-book"), REPLICAS, { action: "edit", name: "deploy", content: DEPLOY }]) {
        const answer = await hermes.background(request);
        expect(answer.status).toMatch(/^(?:pending|suppressed|unchanged)$/);
        expect(answer).not.toHaveProperty("success");
        expect(answer).not.toHaveProperty("error");
      }
    },
  );

  test("auto: a call with a field that Hermes' tool would ignore does not reach it", async () => {
    const sandbox = hermesSite({ evolution_mode: "auto" });
    const hermes = startHermes(sandbox);

    expect(await hermes.foreground({ ...REPLICAS, dry_run: true })).toMatchObject(refusedWith('"dry_run"'));
    expect(await hermes.foreground({ ...REPLICAS, category: "web" })).toMatchObject(refusedWith('"category"'));
    expect(await hermes.foreground({ ...patch("no such text", "x"), dry_run: true })).toMatchObject({
      code: "no_match",
    });
    expect(sandbox.read()).toBe(DEPLOY);
  });

  test("auto: pins, rules and the guard come before Hermes' tool", async () => {
    const rules = [{ skill: "mine", mode: "confirm" }];
    const sandbox = hermesSite({ evolution_mode: "auto", guard_agent_created: true, rules });
    await sandbox.run(["pin", "deploy"]);
    const [hermes, before] = [startHermes(sandbox), sandbox.files()];
    expect(await hermes.foreground(REPLICAS)).toMatchObject({ code: "pinned" });
    expect(await hermes.foreground(patch("check", "tests", "mine"))).toMatchObject({ status: "pending" });
    expect(await hermes.background(create("bad", DANGEROUS_LINE))).toMatchObject({ code: "dangerous" });
    expect(sandbox.files()).toEqual(before);
  });

  test("auto: a batch about one skill is no leave for a flat call about another", async () => {
    const sandbox = hermesSite({ evolution_mode: "auto", rules: [{ skill: "deploy", mode: "confirm" }] });
    const answer = await startHermes(sandbox).foreground({ ...REPLICAS, operations: [create("notes")] });
    expect(answer).toMatchObject({ code: "invalid_request" });
    expect(sandbox.read()).toBe(DEPLOY);
  });

  test("what Hermes would refuse stays refused, in a batch and under any spelling of the name", async () => {
    const sandbox = hermesSite();
    symlinkSync(join(sandbox.store, "mine"), join(sandbox.store, "alias"));
    sandbox.write(".usage.json", JSON.stringify({ ...usageIn(sandbox), mine: { pinned: true } }));
    const hermes = startHermes(sandbox);
    const hosts = { name: "deploy", file_path: "./references/hosts.md" };
    const refusals = [
      ...["mine", " mine", "./mine", "alias"].map((name) => [patch("check", "x", name), "not curator-managed"]),
      [REPLICAS, "view SKILL.md first"],
      [{ action: "edit", name: "devops/deploy", content: `${DEPLOY}More.\n` }, "view SKILL.md first"],
      [{ action: "write_file", ...hosts, file_content: "" }, "view references/hosts.md first"],
      [{ action: "remove_file", ...hosts }, "view references/hosts.md first"],
      [{ action: "delete", name: "old-notes", absorbed_into: " " }, "absorbed_into is required"],
      [{ action: "put", name: "mine", files: { "SKILL.md": DEPLOY } }, "not curator-managed"],
      [{ action: "put", name: "fresh", files: { "SKILL.md": DEPLOY } }, 'no action "put"'],
    ];

    for (const [request, why] of refusals) {
      const { name, ...unnamed } = request;
      expect(await hermes.background(request)).toMatchObject(refusedWith(why));
      expect(await hermes.background({ name, operations: [create("notes"), unnamed] })).toMatchObject(refusedWith(why));
    }
    expect(await hermes.foreground({ action: "delete", name: "mine" })).toMatchObject(refusedWith("Hermes: pinned"));
    expect((await (await sandbox.gateway()).list()).total).toBe(0);

    await hermes.view();
    const newFile = { action: "write_file", name: "deploy", file_path: "references/new.md", file_content: "x" };
    expect(await hermes.background({ operations: [REPLICAS, newFile] })).toMatchObject({ status: "pending" });
  });

  test("a skill in an external folder gets the policy of the store that holds it", async () => {
    const team = { dir: "external", evolution_mode: "confirm" };
    const sandbox = hermesSite({ evolution_mode: "auto" }, { stores: { team } });
    sandbox.write("../external/shared/SKILL.md", skillText("shared"));
    const { id } = await startHermes(sandbox).foreground(patch("check", "tests", "shared"));
    expect(await (await sandbox.gateway()).get(id)).toMatchObject({ store: "team", state: "pending" });
  });

  test("a new skill gets the policy of the store that Hermes would create it in, also one that is linked to", async () => {
    const team = { dir: "external", evolution_mode: "confirm" };
    const sandbox = hermesSite({ evolution_mode: "auto" }, { stores: { team } });
    sandbox.write("../external/shared/SKILL.md", skillText("shared"));
    symlinkSync(join(sandbox.root, "external/shared"), join(sandbox.store, "shared"));
    const hermes = startHermes(sandbox, { env: { CREATE_DIR: "external" } });

    const { id } = await hermes.foreground(create("notes"));
    const followUp = { action: "write_file", name: "notes", file_path: "references/a.md", file_content: "a" };
    expect(await hermes.foreground(followUp)).toMatchObject({ id, revision: 2 });
    expect(await (await sandbox.gateway()).get(id)).toMatchObject({ store: "team", state: "pending" });
    expect(await hermes.foreground(REPLICAS)).toEqual(BY_HERMES);
  });

  test("a profile uses its own store, and never the default one", async () => {
    const sandbox = hermesSite({ dir: undefined });
    const home = join(sandbox.root, "profiles", "work");
    mkdirSync(join(home, "skills"), { recursive: true });
    const hermes = startHermes(sandbox, { home });
    expect(await hermes.background(create("notes"))).toMatchObject(refusedWith(`store add ${home}/skills`));
    expect(await hermes.tool("write_file", { path: "skills/a/SKILL.md" })).toMatchObject(refusedWith("No store"));

    sandbox.configure({ stores: { work: { dir: join(home, "skills"), evolution_mode: "confirm" } } });
    const { id } = await hermes.background(create("notes"));
    expect(await (await sandbox.gateway()).get(id)).toMatchObject({ store: "work" });
  });

  test("without gate.json, skillgate is found on the PATH", async () => {
    const sandbox = hermesSite();
    sandbox.write("../bin/skillgate", `#!/bin/sh\nexec "${process.execPath}" "${CLI}" "$@"\n`, 0o755);
    const env = { PATH: join(sandbox.root, "bin") + delimiter + process.env.PATH, SKILLGATE_CONFIG: sandbox.config };
    expect(await startHermes(sandbox, { command: null, env }).background(create("notes"))).toMatchObject({
      staged: true,
    });
  });

  test("with SKILLGATE_URL set, a call goes to that gateway", async () => {
    const token = "a-token-that-is-long-enough-for-the-gateway";
    const remote = hermesSite({}, { http: { listen: "127.0.0.1:0", agents: { hermes: { token } } } });
    const serve = remote.start(["serve"]);
    const url = await eventually(() => serve.stderr.match(/http:\/\/127\.0\.0\.1:\d+/)[0]);
    const sandbox = hermesSite({ evolution_mode: "auto" });
    const hermes = startHermes(sandbox, { env: { SKILLGATE_URL: url, SKILLGATE_TOKEN: token } });

    const { id } = await hermes.background(create("notes"));

    expect(await (await remote.gateway()).get(id)).toMatchObject({ state: "pending", origin: "http:hermes" });
    expect(await hermes.background(patch("check", "x", "mine"))).toMatchObject(refusedWith("not curator-managed"));
    const edit = { path: "skills/mine/SKILL.md", old_string: "check", new_string: "tests" };
    expect(await hermes.tool("patch", edit)).toMatchObject({ status: "pending" });
    expect(await hermes.index()).not.toContain("notes");
    sandbox.write("notes/SKILL.md", skillText("notes"));
    await eventually(async () => expect(await hermes.index()).toContain("notes"));
  });
});

describe("when something fails, skill writes are refused and other work goes on", () => {
  const node = (script) => [process.execPath, "-e", script];
  const breakages = [
    ["a missing program", "could not be started", (_, hermes) => hermes.install(["/no/such/skillgate"])],
    ["a crash", "out of luck", (_, hermes) => hermes.install(node('console.error("out of luck"); process.exit(3)'))],
    ["a garbled answer", "no answer", (_, hermes) => hermes.install(node('console.log("permitted")'))],
    ["a broken gate.json", "gate.json", (_, hermes) => writeFileSync(join(hermes.plugin, "gate.json"), "{")],
    ["a broken config", "evolution_mode", (sandbox) => sandbox.configure({ skills: { evolution_mode: "atuo" } })],
  ];

  test.each(breakages)("%s", async (_, cause, sabotage) => {
    const sandbox = hermesSite({ evolution_mode: "auto" });
    const hermes = startHermes(sandbox);
    sabotage(sandbox, hermes);

    expect(await hermes.foreground(REPLICAS)).toMatchObject(refusedWith(cause));
    expect(await hermes.tool("write_file", { path: "skills/mine/SKILL.md" })).toMatchObject(refusedWith(cause));
    expect(await hermes.tool("terminal", { command: "skillgate apply a1b2c3" })).toMatchObject({ success: false });
    expect(await hermes.tool("terminal", { command: `rm ${sandbox.store}/mine/SKILL.md` })).toMatchObject(
      refusedWith(cause),
    );
    expect(await hermes.tool("write_file", { path: "notes.txt" })).toEqual({ ran: "write_file" });
    expect(await hermes.tool("terminal", { command: "ls" })).toEqual({ ran: "terminal" });
    expect((await hermes.session()).screen).toContain(cause);
    expect(sandbox.read()).toBe(DEPLOY);

    sandbox.configure({ skills: { evolution_mode: "auto" } });
    hermes.install();
    expect(await hermes.foreground(REPLICAS)).toEqual(BY_HERMES);
  });

  test.each([
    ["a plugin that has lost a file", { without: "bridge.py" }, "could not start (ModuleNotFoundError"],
    ["a plugin that runs isolated", { env: { HERMES_PLUGIN_HOST_PROCESS: "1" } }, "plugins.isolation"],
  ])("%s", async (_, options, cause) => {
    const sandbox = hermesSite({ evolution_mode: "auto" });
    const hermes = startHermes(sandbox, options);
    const blocked = { error: expect.stringContaining(cause) };
    expect(await hermes.foreground(REPLICAS)).toEqual(blocked);
    expect(await hermes.tool("write_file", { path: join(sandbox.store, "mine/SKILL.md") })).toEqual(blocked);
    expect(await hermes.tool("terminal", { command: "hermes skills install x --yes" })).toEqual(blocked);
    expect(await hermes.tool("terminal", { command: "ls" })).toEqual({ ran: "terminal" });
    expect(sandbox.read()).toBe(DEPLOY);
  });

  test("a Hermes that lacks one of the checks", async () => {
    const sandbox = hermesSite({ evolution_mode: "auto" });
    const hermes = startHermes(sandbox);
    await hermes.lose("_background_review_preflight");
    expect(await hermes.background(REPLICAS)).toMatchObject(refusedWith("_background_review_preflight"));
    expect(sandbox.read()).toBe(DEPLOY);
  });
});

describe("other tools", () => {
  test("a file tool's write to a gated skill waits under its true origin, wherever Hermes takes the path to lead", async () => {
    const sandbox = hermesSite();
    symlinkSync(join(sandbox.store, "devops/deploy"), join(sandbox.root, "shortcut"));
    const hermes = startHermes(sandbox);
    const edit = { path: "shortcut/SKILL.md", old_string: "2 replicas", new_string: "3 replicas" };

    const { id } = await hermes.tool("patch", edit, "background_review");

    expect(await (await sandbox.gateway()).get(id)).toMatchObject({ state: "pending", origin: "background_review" });
    expect(sandbox.read()).toBe(DEPLOY);
  });

  test("a patch that only Hermes can read is turned back where it names a gated skill", async () => {
    const hermes = startHermes(hermesSite());
    const inPatch = (header) => ({ mode: "patch", patch: `*** Begin Patch\n*** Add File: a.txt\n+a\n${header}\n` });

    for (const header of [
      "***Delete File: skills/devops/deploy/SKILL.md\r",
      "*** Move File: b.txt -> skills/devops/deploy/SKILL.md",
    ]) {
      expect(await hermes.tool("patch", inPatch(header))).toMatchObject(refusedWith("write_file with the whole file"));
    }
    expect(await hermes.tool("patch", inPatch("*** Update File: skills-old/a.md"))).toEqual({ ran: "patch" });
    expect(await hermes.tool("read_file", { path: "skills/mine/SKILL.md" })).toEqual({ ran: "read_file" });
  });

  test("in auto, what a file tool writes to a skill is in the history", async () => {
    const sandbox = hermesSite({ evolution_mode: "auto" });
    const [hermes, gateway] = [startHermes(sandbox), await sandbox.gateway()];
    const write = { path: "skills/devops/deploy/SKILL.md", content: `${DEPLOY}More.\n` };

    expect(await hermes.tool("write_file", write)).toEqual({ ran: "write_file" });

    const { changes } = await gateway.list({ state: "applied" });
    await gateway.undo(changes[0].id);
    expect(sandbox.read()).toBe(DEPLOY);
  });

  test("a shell command that would write to a gated skill is turned back, Hermes' own installer included", async () => {
    const hermes = startHermes(hermesSite());
    const run = (command, workdir?) => hermes.tool("terminal", { command, workdir });

    for (const [command, advice] of [
      [
        "mkdir -p skills/mine/references && cp skills/devops/deploy/references/hosts.md skills/mine/references/",
        "skill_manage",
      ],
      ["cd skills && sed -i s/a/b/ mine/SKILL.md", "skill_manage"],
      ["hermes skills install acme/skills/notes --yes", "skillgate install --as-agent acme/skills/notes --store"],
      ["hermes skills install skills-sh/acme/skills/notes", "skillgate install --as-agent acme/skills@notes --store"],
      ["hermes skills install official/x/notes --yes", "cannot fetch from its catalogue"],
      ["hermes skills install notes --yes", "cannot fetch from its catalogue"],
      ["hermes skills trust", "Ask the user"],
      ["hermes curator run", "Ask the user"],
      ["sh -c 'hermes --profile=default skills uninstall mine'", "Ask the user"],
      ["hermes curator archive mine", "Ask the user"],
      ["rm -r plugins/skillgate", "no agent may"],
    ]) {
      expect(await run(command), command).toMatchObject(refusedWith(advice));
    }
    expect(await run("echo x >> SKILL.md", "skills/mine")).toMatchObject(refusedWith("skill_manage"));
    for (const command of [
      "cp skills/mine/SKILL.md copy.md",
      "python3 skills/mine/scripts/run.py > out.txt",
      "hermes skills search install",
      "hermes skills install --help",
      "hermes curator prune --dry-run",
      "hermes -p ungated skills install x",
    ]) {
      expect(await run(command), command).toEqual({ ran: "terminal" });
    }
  });

  test("in auto, only a skill under a rule or a pin is gated", async () => {
    const sandbox = hermesSite({ evolution_mode: "auto", rules: [{ skill: "deploy", mode: "confirm" }] });
    await sandbox.run(["pin", "mine"]);
    const hermes = startHermes(sandbox);
    const write = (path) => hermes.tool("write_file", { path: `skills/${path}` });
    expect(await write("old-notes/SKILL.md")).toEqual({ ran: "write_file" });
    for (const path of ["devops/deploy/references/a.md", "mine/SKILL.md", ".usage.json"]) {
      expect(await write(path)).toMatchObject({ code: "denied" });
    }
    for (const command of ["rm -r skills/old-notes", "hermes skills list"]) {
      expect(await hermes.tool("terminal", { command }), command).toEqual({ ran: "terminal" });
    }
    for (const command of ["rm -r skills/devops/*", "hermes skills update"]) {
      expect(await hermes.tool("terminal", { command }), command).toMatchObject({ code: "denied" });
    }
  });

  test("skillgate's own files, and commands that decide, are denied", async () => {
    const hermes = startHermes(hermesSite({ evolution_mode: "auto" }));
    for (const path of ["config.yaml", "state/ledger.sqlite", "plugins/skillgate/gate.json"]) {
      expect(await hermes.tool("write_file", { path })).toMatchObject(refusedWith("no agent may"));
    }
    for (const command of [
      "cd /tmp && skillgate apply a1b2c3",
      "skillgate propose --origin cli",
      "echo > config.yaml",
      "hermes curator unpin mine",
      "hermes plugins disable skillgate",
      "hermes -p work plugins remove skillgate",
      "hermes config set plugins.enabled '[]'",
    ]) {
      expect(await hermes.tool("terminal", { command }), command).toMatchObject({ code: "denied" });
    }
    for (const command of ["skillgate list", "hermes curator pin mine", "hermes plugins disable another"]) {
      expect(await hermes.tool("terminal", { command }), command).toEqual({ ran: "terminal" });
    }
  });
});
