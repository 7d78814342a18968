import { chmodSync, chownSync, statSync, truncateSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { driftChecks } from "../support/drift.js";
import { OBEYING_PERMISSIONS } from "../support/permissions.js";
import { create, DEPLOY, patch, REPLICAS, Sandbox, skillText } from "../support/sandbox.js";

const FILE = "devops/deploy/SKILL.md";
const HOUSEKEEPING = [
  ".system/deploy",
  ".trash/1700000000-1/deploy",
  ".Trash-1000/files/deploy",
  ".restore-backups/devops/deploy",
  ".bak-20260510/deploy",
  ".stversions/devops/deploy",
  "synced/deploy",
  "devops/deploy.bak-20260510",
  "devops/deploy-workspace/skill-snapshot",
];

test("the copies that hosts and tools keep take no name, and are no drift", async () => {
  const sandbox = new Sandbox({ skills: { host: "hermes" } });
  const { reports } = await driftChecks(sandbox);
  for (const folder of HOUSEKEEPING) sandbox.write(`${folder}/SKILL.md`, DEPLOY);
  sandbox.write(".system/skill-creator/SKILL.md", skillText("skill-creator"));
  expect(await reports()).toEqual([]);
  const gateway = await sandbox.gateway();
  expect(await gateway.propose(REPLICAS)).toMatchObject({ status: "pending" });
  expect(await gateway.propose(create("skill-creator"))).toMatchObject({ status: "pending" });
});

test("an agent's write into such a folder is still held", async () => {
  const sandbox = new Sandbox({}, { [FILE]: DEPLOY, ".system/deploy/SKILL.md": DEPLOY });
  const file_path = join(sandbox.store, ".system/deploy/SKILL.md");
  const tool_input = { file_path, old_string: "2 replicas", new_string: "3 replicas" };
  const input = { hook_event_name: "PreToolUse", cwd: sandbox.root, tool_name: "Edit", tool_input };
  expect((await sandbox.run(["hook", "claude-code"], { input })).stdout).toContain('"deny"');
  const { gate, reports } = await driftChecks(sandbox);
  const [{ id, edit, review }] = gate.changes.list({ limit: 9 });
  expect(edit).toMatchObject([{ folder: ".system/deploy" }]);
  expect(review.notes).toEqual([{ text: expect.stringContaining("keeps for itself"), subjects: [".system/deploy"] }]);
  await (await sandbox.gateway()).apply(id);
  expect([sandbox.read(".system/deploy/SKILL.md"), await reports()]).toEqual([expect.stringContaining("3 rep"), []]);
});

test.each([".trash", "synced", "lonely.bak", "google-workspace/mail", ".hidden/mail"])(
  "a skill at %s only looks like housekeeping, and is reported",
  async (folder) => {
    const sandbox = new Sandbox();
    const { reports } = await driftChecks(sandbox);
    sandbox.write(`${folder}/SKILL.md`, skillText("mail"));
    expect(await reports()).toMatchObject([{ edit: [{ folder, kind: "create" }] }]);
  },
);

test("what cannot be read stops only itself, and is not taken for removed", async () => {
  const locked = ["private", "closed", "devops/deploy/vault", "devops/deploy/key.txt"];
  const sandbox = new Sandbox(
    {},
    {
      [FILE]: DEPLOY,
      "private/inner/SKILL.md": skillText("inner"),
      "closed/SKILL.md": skillText("closed"),
      "devops/deploy/vault/a.txt": "A",
      "devops/deploy/key.txt": "K",
    },
  );
  const { gate } = await driftChecks(sandbox);
  const setModes = (mode) => locked.map((path) => chmodSync(join(sandbox.store, path), mode));
  setModes(0);
  onTestFinished(() => void setModes(0o700));
  const through = OBEYING_PERMISSIONS;
  const { id } = await sandbox.json(["propose"], { input: REPLICAS, through });
  expect(await sandbox.json(["apply", id], { through })).toMatchObject([{ success: true }]);
  const unknown = await sandbox.json(["propose"], { input: patch("a", "b", "unknown"), through });
  expect(unknown).toMatchObject({ code: "skill_not_found" });

  const serve = sandbox.start(["serve"], { through });
  const [report] = await expect
    .poll(() => gate.changes.list({ limit: 9 }), { timeout: 30_000 })
    .toHaveLength(1)
    .then(() => gate.changes.list({ limit: 9 }));
  expect(report.review.files).toMatchObject([
    { path: "key.txt", status: "modified" },
    { path: "vault/*", status: "added" },
  ]);
  expect(serve.stderr).toContain("Could not check the skill closed");
});

test.runIf(process.getuid?.() === 0)("root keeps a file's owner, and gives what is new to its folder's", async () => {
  const sandbox = new Sandbox();
  for (const folder of ["", "devops", "devops/deploy"]) chownSync(join(sandbox.store, folder), 1234, 1235);
  chownSync(join(sandbox.store, FILE), 4321, 4322);
  const ownerOf = (path) => ["uid", "gid"].map((key) => statSync(join(sandbox.store, path))[key]).join(":");
  const gateway = await sandbox.gateway();
  const newFile = { action: "write_file", name: "deploy", file_path: "references/deep/a.md", file_content: "A\n" };
  const { id } = await gateway.propose({ operations: [REPLICAS, newFile, create("fresh")] });
  const view = [".pending", `.pending/${id}`, `.pending/${id}/deploy/SKILL.md.proposed`];
  expect(view.map(ownerOf)).toEqual(view.map(() => "1234:1235"));

  await gateway.apply(id);
  const added = ["devops/deploy/references", "devops/deploy/references/deep/a.md", "fresh", "fresh/SKILL.md"];
  expect([FILE, ...added].map(ownerOf)).toEqual(["4321:4322", ...added.map(() => "1234:1235")]);
});

test("propose --dir and scan say too_large without reading gigabytes", async () => {
  const sandbox = new Sandbox({}, { "../huge/SKILL.md": skillText("huge") });
  for (let n = 0; n < 60; n++) {
    sandbox.write(`../huge/${n}.bin`, "");
    truncateSync(join(sandbox.root, `huge/${n}.bin`), 60_000_000);
  }
  const through = ["sh", "-c", 'ulimit -d 1000000 && exec "$@"', "sh"];
  expect(await sandbox.json(["propose", "--dir", "huge"], { through })).toMatchObject({ code: "too_large" });
  expect(await sandbox.json(["scan", "huge", "huge/0.bin"], { through })).toMatchObject(
    Array(2).fill({ verdict: "caution", code: "too_large", unscanned: expect.stringContaining("16 MiB") }),
  );
});

test("install, audit and the library report read no file that is too large to use", async () => {
  const sandbox = new Sandbox({}, { "../from/small/SKILL.md": skillText("small") });
  for (const folder of ["../from/huge", "heavy"]) {
    sandbox.write(`${folder}/SKILL.md`, skillText(basename(folder)));
    for (const name of ["a.md", "b.bin", "c.bin"]) {
      sandbox.write(`${folder}/${name}`, "");
      truncateSync(join(sandbox.store, folder, name), 60_000_000);
    }
  }
  const probe = 'process.on("exit",()=>console.error(fs.readFileSync("/proc/self/io","utf8")))';
  const counting = {
    env: { NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(`import fs from "fs";${probe}`)}` },
  };
  const run = async (...args) => {
    const { stdout, stderr } = await sandbox.run([...args, "--json"], process.platform === "linux" ? counting : {});
    if (process.platform === "linux") expect(Number(/rchar: (\d+)/.exec(stderr)[1]), args[0]).toBeLessThan(60_000_000);
    return stdout;
  };
  expect(await run("audit")).toContain("takes the skill over 16 MiB");
  expect(JSON.parse(await run("doctor")).library).toEqual({ skills: 1, issues: [] });
  expect(await run("install", "./from", "--skill", "huge")).toContain('"too_large"');
  expect(await run("install", "./from", "--skill", "small")).toContain('"pending"');
});

test("scan does not pass over a folder that it cannot read", async () => {
  const sandbox = new Sandbox({}, { [FILE]: DEPLOY, "closed/SKILL.md": skillText("closed") });
  chmodSync(join(sandbox.store, "closed"), 0);
  const results = await sandbox.json(["scan", sandbox.store], { through: OBEYING_PERMISSIONS });
  chmodSync(join(sandbox.store, "closed"), 0o755);

  expect(results.map(({ verdict }) => verdict)).toEqual(["clear", "caution"]);
  expect(results[1]).toMatchObject({ path: join(sandbox.store, "closed"), unscanned: expect.stringContaining("read") });
});
