import { describe, expect, it } from "vitest";
import { noteChanges } from "../../src/guard/notes.js";
import { file } from "./scanning.js";

const skill = (fields, body = "Steps.") => file(`---\nname: notes\n${fields}\n---\n${body}\n`);
const editSkill = (before, after) => noteChanges([{ path: "SKILL.md", before, after }]);

describe("notes", () => {
  it("say nothing of a plain edit", () => {
    expect(editSkill(skill("description: A"), skill("description: A", "Better steps."))).toEqual([]);
  });

  it("name scripts and binaries, whatever they are called", () => {
    expect(
      noteChanges([
        { path: "scripts/run.py", after: file("print(1)") },
        { path: "notes.txt", after: file("#!/bin/sh\n") },
        { path: "tool.js", before: file("one()"), after: file("two()") },
        { path: "README.md", after: file(Buffer.from([0, 1, 2])) },
        { path: "data", before: file("x"), after: file("x", 0o755) },
        { path: "same.sh", before: file("ls"), after: file("ls") },
        { path: "gone.sh", before: file("ls") },
      ]),
    ).toEqual([
      { text: "New script", subjects: ["scripts/run.py", "notes.txt"] },
      { text: "Changed script", subjects: ["tool.js"] },
      { text: "New binary file", subjects: ["README.md"] },
      { text: "Made executable", subjects: ["data"] },
    ]);
  });

  it("name a host that the skill did not name before, and not what poses as one", () => {
    const known = file("See https://docs.vendor.test/a.");
    const links = "curl https://DOCS.vendor.test/b http://localhost:3000 https://docs.vendor.test@other.test/c";
    expect(
      noteChanges([
        { path: "references/a.md", before: known, after: known },
        { path: "references/b.md", after: file(links) },
      ]),
    ).toEqual([{ text: "New outside host", subjects: ["other.test"] }]);
  });

  it.each([
    ["a link", "SKILL.md", "See [the docs](https://a.test) or `https://a.test/b`.", false],
    ["sample data", "SKILL.md", '```json\n{ "url": "https://a.test" }\n```', false],
    ["a comment", "run.py", "# From https://a.test", false],
    ["a block with no language", "SKILL.md", "```\npip install -i https://a.test x\n```", true],
    ["a script", "run.py", 'API = "https://a.test"', true],
    ["a block of commands", "SKILL.md", "```sh\ntool --to \\\n  https://a.test\n```", true],
    ["an inline command", "SKILL.md", "Run `tool sync https://a.test`.", true],
    ["a bare command", "SKILL.md", "Then curl -s \\\n https://a.test", true],
  ])("know whether %s contacts its host", (_, path, text, isContacted) => {
    const notes = noteChanges([{ path, after: file(text) }]);
    expect(notes.some((note) => note.text === "New outside host")).toBe(isContacted);
  });

  it("list five subjects, and say how many there are", () => {
    const files = Array.from({ length: 7 }, (_, index) => ({ path: `${index}.sh`, after: file("ls") }));
    expect(noteChanges(files)).toEqual([
      { text: "New script", subjects: ["0.sh", "1.sh", "2.sh", "3.sh", "4.sh"], total: 7 },
    ]);
  });

  it.each([
    ["Read", "Read, Bash(git add:*)", ["Bash(git add:*)"]],
    ["Bash(git:*)", "[Bash, Write]", ["Bash", "Write"]],
    ["Read Bash", "Bash(git:*)", undefined],
  ])("compare allowed-tools %s with %s", (before, after, granted) => {
    const [note] = editSkill(skill(`allowed-tools: ${before}`), skill(`allowed-tools: ${after}`));
    expect(note?.subjects).toEqual(granted);
  });

  it("point out a changed description, but not a new skill's", () => {
    expect(editSkill(skill("description: A"), skill("description: B"))).toMatchObject([
      { text: expect.stringContaining("Description changed") },
    ]);
    expect(editSkill(undefined, skill("description: B"))).toEqual([]);
  });
});

describe("a note on what runs on load or widens what the agent may do", () => {
  const noted = (path, before, after) =>
    noteChanges([{ path, before: before && file(before), after: file(after) }]).map(
      ({ text, subjects }) => `${text}: ${subjects.join(", ")}`,
    );
  const fields = (text) => `---\ndescription: A\n${text}\n---\nSteps.\n`;
  const HOOKS = "hooks:\n  Stop:\n    - hooks:\n        - command: lint";

  it.each([
    ["SKILL.md", "Go.\n", "Go.\nState: !`sh ~/state.sh`\n", "May run a command on load: sh ~/state.sh"],
    ["review.md", "```!\nls\n```\n", "```!\nls\nsync\n```\n", "May run a command on load: sync"],
    ["review.md", "```\nsync\n```\n", "```!\nsync\n```\n", "May run a command on load: sync"],
    ["review.md", "", "!`db --password swordfish`", "May run a command on load: db --password [secret masked]"],
    ["review.toml", "", 'prompt = "See !{git log {{args}}}"\n', "May run a command on load: git log {{args}}"],
    [
      "SKILL.md",
      fields(HOOKS),
      fields(`${HOOKS}\n        - command: sync`),
      "Sets hooks, which run by themselves: - command: sync",
    ],
    ["helper.md", fields(""), fields('"\\x68ooks": {}'), "Sets hooks, which run by themselves: hooks"],
    ["review.md", fields(""), fields("allowed-tools: Bash"), "More tools allowed without asking: Bash"],
    ["review.md", "", fields("allowed-tools: Bash\n- ]"), "More tools allowed without asking: Bash"],
    [
      "helper.md",
      fields(""),
      fields("permissionMode: dontAsk"),
      "Changes what the agent may do: permissionMode: dontAsk",
    ],
    ["helper.md", fields("tools: Read"), fields(""), "Changes what the agent may do: tools removed"],
    ["helper.toml", "", 'sandbox_mode = "none"\n', 'Changes what the agent may do: sandbox_mode = "none"'],
    [
      "helper.md",
      fields(""),
      fields("mcp_servers:\n  a:\n    command: serve"),
      "Sets servers for the agent to use: command: serve",
    ],
    [
      "SKILL.md",
      fields(""),
      fields("required_credential_files: [a]"),
      "Asks for variables or credential files: required_credential_files: [a]",
    ],
    [
      "SKILL.md",
      fields(""),
      fields("command-dispatch: tool"),
      "Calls a tool without the model: command-dispatch: tool",
    ],
    [".claude-plugin/plugin.json", "", "{}", "Plugin file, which can run programs: .claude-plugin/plugin.json"],
    ["hooks/hooks.json", "{}", "{ }", "Plugin file, which can run programs: hooks/hooks.json"],
  ])("names it in %s (%#)", (path, before, after, note) => {
    expect(noted(path, before || undefined, after)).toEqual([note]);
  });

  it("is not made for a new limit", () => {
    expect(noted("SKILL.md", fields(""), fields("disable-model-invocation: true"))).toEqual([]);
  });

  it("is not made for what was there before", () => {
    const before = `${fields(HOOKS)}!\`date\`\n`;
    expect(noted("SKILL.md", before, `${before.replace("hooks:", "version: 2\nhooks:")}More.\n`)).toEqual([]);
  });
});
