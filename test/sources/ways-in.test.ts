import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { claudeCode } from "../../src/agents/hosts/claude-code/host.js";
import { readCall } from "../../src/agents/hosts/read-call.js";
import { toolsOn } from "../../src/agents/mcp/calls.js";
import { splitScript } from "../../src/base/shell/syntax.js";
import { callsAt, denialOf } from "../agents/hook-calls.js";
import { eventually } from "../support/sandbox.js";
import { home } from "../support/scratch-home.js";
import { PDF, THEIRS, withUpstream } from "./upstream.js";

test("the command line installs, lists, updates, settles and audits", async () => {
  const { sandbox, repository, ...scene } = await withUpstream();
  const commit = repository.head;
  const [installed] = await sandbox.json(["install", repository.url, "--skill", "pdf"]);
  await scene.apply(installed.id);
  scene.editLocally("Close it.", "Leave it open.");
  scene.publish(PDF.replace(...THEIRS));

  expect(await sandbox.json(["outdated"])).toEqual([
    { skill_name: "pdf", store: "default", commit, latest: repository.head, first_seen: expect.any(String) },
  ]);
  const updated = await sandbox.run(["update", "--now"]);
  const [, id] = /change (\S+) overlaps a local edit/.exec(updated.stdout);
  const resolveAt = (revision) => sandbox.json(["resolve", id, "--upstream", "--revision", revision]);
  expect(await resolveAt("2")).toMatchObject([{ success: false, code: "outdated" }]);
  expect(await resolveAt("1")).toEqual([{ id, success: true, state: "pending" }]);
  await scene.apply(id);
  expect((await sandbox.run(["audit"])).stdout).toContain(`pdf: same as ${repository.url}`);

  scene.server.close();
  expect(await sandbox.run(["outdated"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Could not fetch"),
  });
});

test("serve looks upstream by itself, and takes a fetch that hangs with it when it stops", async () => {
  const { sandbox, server } = await (await withUpstream()).installed();
  const connections = [];
  server.intercept = ({ socket }) => connections.push(socket);

  const serving = sandbox.start(["serve"]);
  await eventually(() => expect(connections).toHaveLength(1));

  expect(await serving.stop()).toBe(0);
  await eventually(() => expect(connections[0].destroyed).toBe(true));
});

test("over MCP an agent installs what is allowed, and can ask what became of it", async () => {
  const { gate, repository } = await withUpstream();
  const call = toolsOn(gate, { origin: "http:builder", store: "default", seesOnlyItsOwn: true });

  const { results } = await call("skill_install", { source: repository.url });

  expect(await call("skill_status", { id: results[0].id })).toMatchObject({ skill_name: "pdf", state: "pending" });
  expect(await call("skill_install", { source: repository.dir })).toMatchObject({
    success: false,
    results: [{ code: "source_not_allowed" }],
  });
  expect(await call("skill_install", {})).toMatchObject({ code: "invalid_request" });
});

test("an agent's installer is turned back with a command that works, and that has an agent's rights", async () => {
  const store = join(home, ".claude/skills");
  const { sandbox, repository } = await withUpstream({ skills: { dir: store } });
  const denial = (command) =>
    denialOf(sandbox, "claude-code", { ...callsAt(sandbox).bash(command), cwd: sandbox.root });

  const [command] = /skillgate install.*/.exec(await denial(`npx -y skills add ${repository.url} -g -s pdf`));

  expect(await denial(command)).toBeUndefined();
  writeFileSync(sandbox.config, readFileSync(sandbox.config, "utf8").replace("confirm", "readonly"));
  expect(await sandbox.json(splitScript(command)[0].words.slice(1))).toMatchObject([{ status: "suppressed" }]);
  expect(await denial(`skillgate install ${repository.url}`)).toContain("--as-agent");
});

// These commands are only read, never run.
const writesOf = (command) =>
  readCall({ cwd: "/work", tool_name: "Bash", tool_input: { command } }, claudeCode()).actions;

test.each([
  ["npx skills add acme/skills", "/work/.claude/skills", "install --as-agent acme/skills --store"],
  ["pnpm dlx skills@latest add acme/skills -s a b -g", "~/.agents/skills", "acme/skills --skill a b --store"],
  ["npx skills add https://me:secret@git.example/s.git", "/work/.agents/skills", " https://git.example/s.git "],
  ["pnpx skills add acme/skills", "/work/.claude/skills", "install --as-agent acme/skills --store"],
  ["npx skills experimental_install", "/work/.agents/skills", "install --as-agent SOURCE"],
  ["gh skill install acme/skills pdf@v1", "/work/.claude/skills", "acme/skills --skill pdf --ref v1"],
  ["hermes -p work skills install acme/skills/pdf", "~/.hermes/profiles/work/skills", "acme/skills/pdf --store"],
  ["hermes --profile work skills update", "~/.hermes/profiles/work/skills", "update --as-agent --store"],
  ["bunx skills check", "~/.claude/skills", "update --as-agent --store"],
  ["gh skill install acme/skills pdf --pin v1 --dir lib", "/work/lib", "acme/skills --skill pdf --ref v1"],
  ["hermes skills install acme/skills/pdf --force", "~/.hermes/skills", "install --as-agent acme/skills/pdf"],
  [
    "gemini skills install --path pdf https://git.example/s.git",
    "~/.gemini/skills",
    "https://git.example/s.git --store",
  ],
  ["npx @google/gemini-cli skills link ./pdf --scope workspace", "/work/.gemini/skills", "ask the user"],
  ["copilot skill add ./pdf/SKILL.md", "~/.copilot/skills", "ask the user"],
  ["copilot skill add --project ./pdf/SKILL.md", "/work/.github/skills", "ask the user"],
  ["npx skills add acme/skills -g -a gemini-cli", "~/.gemini/skills", "install --as-agent acme/skills"],
  ["npx skills remove pdf -g", "~/.claude/skills", "Ask the user"],
  ["gemini skills uninstall pdf", "~/.gemini/skills", "Ask the user"],
  ["claude plugin init tools", "~/.claude/skills/tools", "Ask the user"],
  ["claude plugin install tools@acme", "~/.claude/plugins", "Ask the user"],
  ["openclaw skills install acme/pdf", "~/.openclaw/workspace/skills", "Ask the user to install"],
])("%s writes to %s", (command, folder, advice) => {
  const path = folder.replace("~", home);
  expect(writesOf(command)).toContainEqual({ kind: "opaque", path, advice: expect.stringContaining(advice) });
});

test.each([
  "npx skills list",
  "npx skills add acme/skills --list",
  "npm install skills",
  "gh skill update --dry-run",
  "gh extension install acme/skills",
  "gemini skills list",
  "hermes skills check",
  "echo npx skills add acme/skills",
])("%s installs nothing", (command) => {
  expect(writesOf(command)).toEqual([]);
});
