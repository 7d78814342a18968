import { execFileSync } from "node:child_process";
import { mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { create, DEPLOY, eventually, patch, Sandbox, skillText } from "../support/sandbox.js";
import { cardOf, startGateway } from "./http-gateway.js";
import { connect, NEWEST_PROTOCOL, overHttp, overStdio } from "./mcp-client.js";

const local = (sandbox, ...flags) => connect(overStdio({ SKILLGATE_CONFIG: sandbox.config }, ...flags));

test.each([
  ["stdio", "mcp", ({ sandbox }) => local(sandbox)],
  ["HTTP", "http:builder", ({ url }) => connect(overHttp(url))],
])("over %s, a tap applies a proposed skill and a discard's reason comes back", async (_, origin, open) => {
  const gateway = await startGateway();
  const { sandbox, telegram } = gateway;
  const { call } = await open(gateway);
  const sender = { channel: "direct" };

  const files = { "SKILL.md": skillText("rotate"), "scripts/check.sh": "echo ok\n" };
  const proposed = await call("skill_propose", { action: "put", name: "rotate", files, origin: "cli", store: "docs" });
  expect(proposed).toMatchObject({ status: "pending", message: expect.stringContaining("Not saved yet") });
  const { id } = proposed;
  expect(await call("skill_status", { id })).toMatchObject({ state: "pending", origin, store: "default" });
  expect(await call("skill_view", { name: "rotate" })).toMatchObject({ code: "skill_not_found" });

  await telegram.tap(await cardOf(telegram, id), "Apply", sender);
  await eventually(async () =>
    expect(await call("skill_status", { id })).toMatchObject({ state: "applied", decided_by: "owner" }),
  );
  expect(sandbox.read("rotate/scripts/check.sh")).toBe("echo ok\n");
  expect(await call("skill_view", { name: "rotate" })).toMatchObject({
    content: files["SKILL.md"],
    files: Object.keys(files),
  });

  const second = await call("skill_propose", patch("2 replicas", "9 replicas"));
  await telegram.reply(await cardOf(telegram, second.id), "no: nine is too many");
  const discarded = { id: second.id, state: "discarded", reason: "nine is too many" };
  await eventually(async () => expect(await call("skill_status", { id: second.id })).toMatchObject(discarded));
  expect(await call("skill_status")).toMatchObject({ total_waiting: 0, waiting: [], decided: [discarded, { id }] });

  const dropping = { action: "put", name: "rotate", files: { "SKILL.md": skillText("rotate", "Other.\n") } };
  expect(await call("skill_propose", dropping)).toMatchObject({ status: "refused", code: "would_drop_files" });
});

test("both transports also speak the newest protocol, and offer four tools of which none decides", async () => {
  const { sandbox, url } = await startGateway();
  for (const [index, transport] of [overStdio({ SKILLGATE_CONFIG: sandbox.config }), overHttp(url)].entries()) {
    const { client, call } = await connect(transport, NEWEST_PROTOCOL);
    const { tools } = await client.listTools();
    expect(tools.map(({ name }) => name)).toEqual([
      "skill_propose",
      "skill_status",
      "skill_list",
      "skill_view",
      "skill_explain",
      "skill_withdraw",
      "skill_install",
    ]);
    const inputs = tools.flatMap(({ inputSchema }) => Object.keys(inputSchema.properties));
    expect(inputs.filter((name) => name === "origin" || name === "store")).toEqual([]);
    await expect(client.callTool({ name: "skill_apply", arguments: {} })).rejects.toThrow("Use skill_propose");

    const example = JSON.parse(/^\{"action": "put".*$/m.exec(tools[0].description)[0]);
    expect(await call("skill_propose", { ...example, name: `example-${index}` })).toMatchObject({ status: "pending" });
  }
});

test("over HTTP an agent sees only its own changes and its own store", async () => {
  const { url, post, send } = await startGateway();
  const { id } = (await post(create("private"), { as: "rival" })).body;
  const { call } = await connect(overHttp(url));
  expect(await call("skill_status", { id })).toMatchObject({ code: "not_found" });
  expect(await call("skill_status")).toEqual({ total_waiting: 0, waiting: [], decided: [] });
  expect(await (await connect(overHttp(url, "writer"))).call("skill_list")).toEqual({ total: 0, skills: [] });

  expect((await send("/mcp", { method: "POST", body: "{" })).body.error.code).toBe(-32700);
  expect((await send("/mcp", { method: "POST", body: "[]" })).body.error.message).toContain("one message");
});

describe("over stdio", () => {
  test("an invalid request gets the gate's remedy, and a conflict says to propose again", async () => {
    const sandbox = new Sandbox();
    const { call } = await local(sandbox);
    expect((await call("skill_propose", { action: "patch", name: 7 })).error).toContain("Give a JSON string");
    expect((await call("skill_view", {})).error).toContain('Fix "name"');

    const { id } = await call("skill_propose", patch("2 replicas", "3 replicas"));
    sandbox.write("devops/deploy/SKILL.md", DEPLOY.replace("2 replicas", "5 replicas"));
    const conflict = { id, state: "conflict", message: expect.stringContaining("propose the change again") };
    expect(await call("skill_status")).toMatchObject({ total_waiting: 1, waiting: [conflict] });
    expect(await call("skill_status", { id })).toMatchObject(conflict);
  });

  test("the overview shows the latest of a long queue", async () => {
    const sandbox = new Sandbox();
    const library = await sandbox.gateway();
    for (let index = 1; index <= 22; index++) await library.propose(create(`skill-${index}`));
    const { total_waiting, waiting } = await (await local(sandbox)).call("skill_status");
    expect([total_waiting, waiting.length, waiting[0].skill_name]).toEqual([22, 20, "skill-22"]);
  });

  test("each call follows the config, and is refused while it is broken, empty or gone", async () => {
    const sandbox = new Sandbox({ skills: { evolution_mode: "auto" } });
    const { call } = await local(sandbox);
    expect(await call("skill_propose", create("first"))).toMatchObject({ status: "applied" });

    sandbox.configure({ skills: { evolution_mode: "readonly" } });
    expect(await call("skill_propose", { action: "nonsense" })).toMatchObject({ status: "suppressed" });

    const spoil = [() => writeFileSync(sandbox.config, "skills: ["), () => writeFileSync(sandbox.config, "")];
    for (const step of [...spoil, () => rmSync(sandbox.config)]) {
      step();
      const refusal = { code: "bad_config", error: expect.stringContaining(sandbox.config) };
      expect(await call("skill_propose", create("second"))).toMatchObject(refusal);
    }

    sandbox.configure({ state_dir: "moved-state" });
    const { id } = await call("skill_propose", create("second"));
    expect(await (await sandbox.gateway()).get(id)).toMatchObject({ state: "pending" });
    expect(sandbox.read("second/SKILL.md")).toBeUndefined();
  });

  test("a config that is made after the start takes over from the defaults", async () => {
    const sandbox = new Sandbox();
    const env = { XDG_CONFIG_HOME: sandbox.root, XDG_STATE_HOME: sandbox.root, HERMES_HOME: sandbox.root };
    const { call } = await connect(overStdio(env));
    expect(await call("skill_propose", create("first"))).toMatchObject({ status: "applied" });
    const config = join(sandbox.root, "skillgate/config.yaml");
    writeFileSync(config, "skills: { evolution_mode: confirm }\n");
    expect(await call("skill_propose", create("second"))).toMatchObject({ status: "pending" });
    rmSync(config);
    expect(await call("skill_propose", create("third"))).toMatchObject({ code: "bad_config" });
  });

  test("--store chooses the store, and an applied change is committed while the session lasts", async () => {
    const sandbox = new Sandbox({ stores: { docs: { dir: "docs", git: { commit: true } } } });
    const git = (...args) => execFileSync("git", args, { cwd: join(sandbox.root, "docs"), stdio: "pipe" }).toString();
    mkdirSync(join(sandbox.root, "docs"));
    git("init");
    const { call } = await local(sandbox, "--store", "docs");
    const { id } = await call("skill_propose", create("style"));
    await eventually(() => expect(git("log", "--format=%s")).toContain(id));

    const unknown = await sandbox.run(["mcp", "--store", "nowhere"]);
    expect(unknown).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining("default, docs") });
    expect(await sandbox.runBuilt(["mcp"])).toEqual({ code: 0, stdout: "", stderr: "" });
  });

  test("a message above the SDK's usual limit gets an answer", async () => {
    const { call } = await local(new Sandbox());
    const request = { action: "write_file", name: "deploy", file_path: "a.txt", file_content: "x".repeat(11 << 20) };
    expect(await call("skill_propose", request)).toMatchObject({ code: "too_large" });
  });

  test("skill_list pages and searches, and skill_view never leaves a live skill", async () => {
    const many = Array.from({ length: 100 }, (_, index) => [`bulk/s${index}/SKILL.md`, skillText(`s${index}`)]);
    const long = `a${"😀".repeat(30_000)}`;
    const sandbox = new Sandbox(
      {},
      {
        ...Object.fromEntries(many),
        "devops/deploy/SKILL.md": DEPLOY,
        "devops/deploy/long.txt": long,
        "devops/deploy/logo.png": Buffer.from([0, 1, 2]),
        ".archive/old/SKILL.md": skillText("old"),
        "../outside/SKILL.md": "not a part of deploy",
        "../shared/SKILL.md": skillText("shared"),
      },
    );
    symlinkSync(join(sandbox.root, "outside/SKILL.md"), join(sandbox.store, "devops/deploy/link.md"));
    symlinkSync(join(sandbox.root, "outside"), join(sandbox.store, "devops/deploy/folder"));
    symlinkSync(join(sandbox.root, "shared"), join(sandbox.store, "shared"));
    const { call } = await local(sandbox);
    const { id } = await call("skill_propose", create("waiting"));

    expect(await call("skill_list")).toMatchObject({ total: 102, next_offset: 100 });
    const deploy = { name: "deploy", path: "devops/deploy", description: "Use when testing." };
    expect((await call("skill_list", { offset: 100 })).skills).toMatchObject([deploy, { name: "shared" }]);
    expect(await call("skill_list", { query: "DevOps testing" })).toEqual({ total: 1, skills: [deploy] });

    const view = (file_path, offset?) => call("skill_view", { name: "deploy", file_path, offset });
    const first = await view("long.txt");
    const rest = await view("long.txt", first.next_offset);
    expect([first.content + rest.content, rest.content.isWellFormed(), rest.next_offset]).toEqual([
      long,
      true,
      undefined,
    ]);
    expect(await view("logo.png")).toMatchObject({ binary: true, size: 3 });
    expect(await call("skill_view", { name: "shared" })).toMatchObject({ content: skillText("shared") });

    for (const path of ["link.md", "folder/SKILL.md", "../../../config.yaml", sandbox.config]) {
      expect(await view(path), path).toMatchObject({ success: false });
    }
    for (const name of ["../outside", "devops/deploy/folder", ".archive/old", "waiting", `.pending/${id}/waiting`]) {
      expect(await call("skill_view", { name }), name).toMatchObject({ success: false });
    }
  });
});

test("no schema hides an unknown field of a call that removes or overwrites, over MCP or HTTP", async () => {
  const { sandbox, url, post } = await startGateway();
  const removal = { action: "delete", name: "deploy", dry_run: true };
  const refusal = { code: "invalid_request", error: expect.stringContaining('"dry_run"') };

  expect(await post(removal)).toMatchObject({ status: 400, body: refusal });
  for (const { call, client } of [await local(sandbox), await connect(overHttp(url))]) {
    const { id } = await call("skill_propose", patch("2 replicas", "9 replicas"));
    expect(await call("skill_propose", removal)).toMatchObject(refusal);
    expect(await call("skill_propose", { operations: [removal] })).toMatchObject(refusal);
    expect(await call("skill_withdraw", { id, dry_run: true })).toMatchObject(refusal);
    expect(await call("skill_explain", { id, summary: "Why.", dry_run: true })).toMatchObject(refusal);
    expect(await call("skill_install", { source: "./pdf", dry_run: true })).toMatchObject(refusal);
    expect(JSON.stringify(await client.listTools())).not.toContain('"additionalProperties":false');
  }
});
