import { expect, test } from "vitest";
import { pathsOf } from "../../src/agents/gateway/file-actions.js";
import { claudeCode } from "../../src/agents/hosts/claude-code/host.js";
import { readToolCall } from "../../src/agents/judge/tool-call.js";
import { TOOLS } from "../../src/agents/mcp/tools.js";
import { Sandbox } from "../support/sandbox.js";
import { home } from "../support/scratch-home.js";
import { callsAt, denialOf, waitingCount } from "./hook-calls.js";

const FILE = `${home}/skills/a/SKILL.md`;

// These calls are only read, never run.
function writtenBy(tool_name, tool_input) {
  const { actions } = readToolCall({ cwd: home, tool_name, tool_input }, claudeCode());
  return actions.flatMap(pathsOf);
}

test.each([
  `Set-Content -Path ${FILE} -Value "Text"`,
  `set-content -Encoding utf8 -NoNewline '${FILE}' 'It''s text'`,
  '"Text" | Out-File "$HOME\\skills\\a\\SKILL.md"',
  'Add-Content -Value (Get-Content notes.md) -LiteralPath "${env:HOME}/skills/a/SKILL.md"',
  "@'\nRemove-Item other\n'@ > ~/skills/a/SKILL.md 2>$null",
  '$dir = Join-Path $HOME "skills"; $file="$dir/a/SKILL.md"\nRemove-Item -Force $file',
  "Set-Location skills/a; New-Item -Name SKILL.md -Path . `\n -Value Text",
  `Copy-Item -Destination ${FILE} -Path notes.md`,
  `Get-Item notes.md | Move-Item -Destination ${FILE}`,
  `if ($true) { [System.IO.File]::WriteAllText((Join-Path ~ skills/a/SKILL.md), "Text") }`,
  `Invoke-WebRequest https://example.com/a -OutFile ${FILE}`,
  `pwsh -NoProfile -Command "del ${FILE}"`,
  `rm -rf ${FILE}`,
  `Get-Item ${FILE} | Remove-Item -Force`,
  `gi -Path ${FILE} |\n Where-Object { $_.Length -gt 0; } | ForEach-Object { Move-Item $_ old }`,
])("PowerShell's %j writes the file", (command) => {
  expect(writtenBy("PowerShell", { command })).toContain(FILE);
});

test.each([
  `Get-Content ${FILE} | Select-String replicas`,
  `Get-Content ${FILE} > notes.md`,
  `Copy-Item ${FILE} notes.md`,
  `Set-Content notes.md -Value ${FILE}`,
  `Set-Content notes.md "Remove-Item ${FILE}" # ; Remove-Item ${FILE}`,
  `[IO.File]::ReadAllText("${FILE}")`,
  `New-Item -ItemType Directory ${FILE}`,
  `Get-Item ${FILE} | Copy-Item -Destination notes.md; Remove-Item notes.md`,
  `if (Get-Item ${FILE}) { Remove-Item notes.md }`,
  `if ($x) { Get-Item ${FILE} } else { Remove-Item notes.md }`,
])("PowerShell's %j does not", (command) => {
  expect(writtenBy("PowerShell", { command })).not.toContain(FILE);
});

test.each([
  ["Monitor", { command: `tail -f build.log >> ${FILE}` }],
  ["Write", { path: FILE, file_text: "Under other names" }],
  ["mcp__files__write_file", { path: "skills/a/SKILL.md", content: "Text" }],
  ["mcp__files__move_file", { source: "notes.md", destination: "~/skills/a/SKILL.md" }],
  ["mcp__search__find_and_replace", { edits: [{ uri: `file://${FILE}` }] }],
  ["Upload", { to: `file://localhost${FILE.replace("SKILL", "%53KILL")}` }],
  ["Upload", { to: "$HOME/skills/a/SKILL.md" }],
  ["SaveAll", { files: { [FILE]: "Text" } }],
  ["Terminal", { command: `rm ${FILE}` }],
  ["Artifact", { action: "read_asset", out_dir: FILE }],
  ["mcp__web__fetch", { url: "https://example.net", output_path: FILE }],
  ["mcp__other__skill_manage", { action: "write_file", file_path: FILE }],
  ["editor", { command: "insert", path: FILE }],
  ["Patch", `*** Begin Patch\n*** Delete File: ${FILE}\n*** End Patch`],
])("%s with %j may write the file", (tool, input) => {
  expect(writtenBy(tool, input)).toContain(FILE);
});

test.each([
  ["Read", { file_path: FILE }],
  ["Grep", { pattern: "replicas", path: FILE }],
  ["mcp__files__read_text_file", { path: FILE }],
  ["str_replace_editor", { command: "view", path: FILE }],
  ["Monitor", { command: `tail -f ${FILE}` }],
  ["Terminal", { command: `cat ${FILE}` }],
  ["Agent", { prompt: FILE }],
  ["Skill", { skill: "review", args: FILE }],
  ["Workflow", { scriptPath: FILE }],
  ["ReportFindings", { findings: [{ file: FILE }] }],
  ["SendUserFile", { files: [FILE] }],
  ["Artifact", { action: "publish", file_path: FILE }],
  ...TOOLS.map(({ name }) => [`mcp__skillgate__${name}`, { action: "write_file", name: FILE, file_path: FILE }]),
])("%s with %j does not", (tool, input) => {
  expect(writtenBy(tool, input)).not.toContain(FILE);
});

test("no tool that runs commands lets the agent decide", async () => {
  const sandbox = new Sandbox();
  const { call } = callsAt(sandbox);
  for (const [tool, command] of [
    ["PowerShell", "& 'skillgate' apply a1b2c3"],
    ["PowerShell", 'Start-Process skillgate -ArgumentList "apply a1b2c3"'],
    ["Monitor", "skillgate apply a1b2c3"],
    ["mcp__terminal__run", "skillgate apply a1b2c3"],
  ]) {
    expect(await denialOf(sandbox, "claude-code", call(tool, { command }))).toContain("only a person");
  }
});

test("an unknown tool or event that names a path in a store never passes in silence", async () => {
  const sandbox = new Sandbox();
  const { call, write } = callsAt(sandbox);
  const hook = (input) => sandbox.run(["hook", "claude-code"], { input });
  const tool = call("Rewrite", { target: "devops/deploy/SKILL.md" });
  const event = { ...write("notes/SKILL.md", "Text"), hook_event_name: "BeforeWrite" };
  expect(await denialOf(sandbox, "claude-code", tool)).toContain('does not know what "Rewrite" would do');
  expect(await hook(event)).toMatchObject({ code: 2, stderr: expect.stringContaining('the event "BeforeWrite"') });
  expect(await hook({ ...event, tool_name: "Read" })).toEqual({ code: 0, stdout: "", stderr: "" });
  expect(await waitingCount(sandbox)).toBe(0);

  sandbox.configure({ skills: { evolution_mode: "auto" } });
  expect(JSON.parse((await hook(tool)).stdout)).toEqual({ systemMessage: expect.stringContaining("let through") });
});

test("a path is found under any name in an unknown tool's input, and a branch's name is not taken for one", async () => {
  const sandbox = new Sandbox();
  const denial = (input) => denialOf(sandbox, "claude-code", callsAt(sandbox).call("mcp__files__transfer", input));
  expect(await denial({ from: "/tmp/a.md", to: "devops/new/SKILL.md" })).toContain("does not know what");
  expect(await denial({ branch: "feature/login", url: "https://example.net/a" })).toBeUndefined();
});

test("PowerShell may not remove what it lists in a store, though it may what it lists above one", async () => {
  const sandbox = new Sandbox();
  const denial = (command) => denialOf(sandbox, "claude-code", callsAt(sandbox).call("PowerShell", { command }));
  expect(await denial("Get-ChildItem devops -Recurse | Remove-Item")).toContain("may not write");
  expect(await denial("Get-ChildItem .. -Filter *.tmp | Remove-Item")).toBeUndefined();
});
