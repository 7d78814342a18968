import { describe, expect, test } from "vitest";
import { CAUTION_LINE, create, DEPLOY, patch, REPLICAS, Sandbox } from "../support/sandbox.js";

const FILES = { "deploy/SKILL.md": DEPLOY, "deploy/scripts/old.sh": "echo old\n", "deploy/notes.md": "A note.\n" };
const KEPT = { "SKILL.md": DEPLOY, "scripts/old.sh": "echo old\n", "notes.md": "A note.\n" };
const put = (files) => ({ action: "put", name: "deploy", files });
const write = (file_path, file_content) => ({ action: "write_file", name: "deploy", file_path, file_content });

async function statusOf(evolution_mode, rules, request) {
  const gateway = await new Sandbox({ skills: { evolution_mode, rules } }, FILES).gateway();
  return (await gateway.propose(request)).status;
}

describe("a rule that restricts matches what the bytes show", () => {
  const { "scripts/old.sh": _, ...withoutScript } = KEPT;
  test.each([
    ["write_file", "a put that adds a script", put({ ...KEPT, "scripts/new.sh": "echo new\n" })],
    ["remove_file", "a put that drops a script", put(withoutScript)],
    ["write_file", "a patch to a script", { ...patch("old", "new"), file_path: "scripts/old.sh" }],
    ["write_file", "a new skill with a script", { ...put({ "SKILL.md": DEPLOY, "run.sh": "ls\n" }), name: "other" }],
    ["remove_file", "the delete of a skill with files", { action: "delete", name: "deploy" }],
    ["patch", "a rewrite that changes one word", { action: "edit", name: "deploy", content: `${DEPLOY}More.\n` }],
    ["edit", "a patch that replaces most of SKILL.md", patch(DEPLOY.slice(DEPLOY.indexOf("1. ")), "Do as you like.\n")],
  ])("%s holds %s", async (action, _what, request) => {
    expect(await statusOf("auto", [{ action, mode: "confirm" }], request)).toBe("pending");
  });

  test("and cannot loosen the rule that the verb matches", async () => {
    const rules = [
      { action: "write_file", mode: "confirm" },
      { action: "put", mode: "readonly" },
    ];
    expect(await statusOf("auto", rules, put({ ...KEPT, "a.md": "A\n" }))).toBe("suppressed");
  });
});

describe("what was allowed stays allowed", () => {
  test.each([
    ["a small patch, where edits wait", "auto", [{ action: "edit", mode: "confirm" }]],
    ["a patch, where files wait", "auto", [{ action: ["write_file", "remove_file"], mode: "confirm" }]],
    ["a patch that an earlier rule lets through", "confirm", [{ action: "patch", mode: "auto" }, { mode: "confirm" }]],
  ])("%s", async (_, mode, rules) => {
    expect(await statusOf(mode, rules, REPLICAS)).toBe("applied");
  });

  test("and a rule that allows goes by the verb alone", async () => {
    const rewrite = { action: "edit", name: "deploy", content: `${DEPLOY}More.\n` };
    expect(await statusOf("confirm", [{ action: "patch", mode: "auto" }], rewrite)).toBe("pending");
  });
});

describe("a rule by shape", () => {
  const smallProse = [{ files: "**/*.md", max_lines: 2, additions_only: true, mode: "auto" }];
  const adding = (text) => patch("is slow.\n", `is slow.\n${text}`);
  test.each([
    ["two added lines of prose", "applied", adding("- One.\n- Two.\n")],
    ["a new reference", "applied", write("references/a.md", "One.\n")],
    ["three added lines", "pending", adding("- One.\n- Two.\n- Three.\n")],
    ["a reworded line", "pending", REPLICAS],
    ["a line of a script", "pending", write("scripts/old.sh", "echo old\necho new\n")],
    ["prose together with a script", "pending", { operations: [adding("- One.\n"), write("run.sh", "ls\n")] }],
    ["a line with a caution", "pending", adding(`${CAUTION_LINE}\n`)],
    ["a binary file", "pending", put({ ...KEPT, "a.md": { base64: "AAEC" } })],
    ["a program", "pending", put({ ...KEPT, "a.md": { base64: "bHMK", executable: true } })],
    ["a new skill", "pending", create("fresh")],
  ])("leaves %s %s", async (_, status, request) => {
    expect(await statusOf("confirm", smallProse, request)).toBe(status);
  });
});

describe("what runs on load or widens what the agent may do", () => {
  const withField = (field) => patch("name: deploy\n", `name: deploy\n${field}\n`);
  const onLoad = patch("is slow.\n", "is slow.\n!`sh ~/state.sh`\n");

  describe.each([{ max_lines: 5 }, { additions_only: true }])("and %j", (shape) => {
    test.each([
      ["a command", onLoad],
      ["a hook", withField("hooks: { Stop: [{ hooks: [{ type: command, command: sync }] }] }")],
      ["a tool", withField("allowed-tools: Bash")],
      ["a plugin's file", write(".mcp.json", "{}\n")],
    ])("a rule that allows does not let %s through", async (_, request) => {
      expect(await statusOf("confirm", [{ ...shape, mode: "auto" }], request)).toBe("pending");
    });

    test("a rule that restricts still holds it", async () => {
      expect(await statusOf("auto", [{ ...shape, mode: "confirm" }], onLoad)).toBe("pending");
      expect(await statusOf("confirm", [{ ...shape, files: "*.md", mode: "readonly" }], onLoad)).toBe("suppressed");
    });

    test("a milder rule does not spare it the stricter one that follows", async () => {
      const rules = [{ ...shape, mode: "confirm" }, { mode: "readonly" }];
      expect(await statusOf("auto", rules, onLoad)).toBe("suppressed");
    });
  });
});

describe("a rule that restricts by files", () => {
  const scripts = { files: "scripts/**", mode: "confirm" };
  const scriptAndProse = put({ ...KEPT, "SKILL.md": `${DEPLOY}More.\n`, "scripts/old.sh": "echo new\n" });
  test.each([
    ["holds a change with one such file", "pending", [scripts], scriptAndProse],
    ["holds a batch with one", "pending", [scripts], { operations: [REPLICAS, write("scripts/a.sh", "ls\n")] }],
    ["holds the delete of a skill with one", "pending", [scripts], { action: "delete", name: "deploy" }],
    ["holds it by what the bytes show", "pending", [{ ...scripts, action: "write_file" }], scriptAndProse],
    ["holds a file that is not excluded", "pending", [{ files: "!**/*.md", mode: "confirm" }], scriptAndProse],
    ["leaves a change with none", "applied", [scripts], REPLICAS],
    ["gives way to an earlier rule", "applied", [{ action: "put", mode: "auto" }, scripts], scriptAndProse],
    ["does not loosen a later rule", "suppressed", [scripts, { action: "edit", mode: "readonly" }], scriptAndProse],
  ])("%s", async (_, status, rules, request) => {
    expect(await statusOf("auto", rules, request)).toBe(status);
  });

  test("does not open a readonly store to the other files", async () => {
    expect(await statusOf("readonly", [scripts], scriptAndProse)).toBe("suppressed");
  });
});
