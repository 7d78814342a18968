import { readFileSync, writeFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { applyChunks, parsePatch } from "../../src/agents/gateway/apply-patch.js";
import { writesOf } from "../../src/agents/shell/writes.js";
import { runsOf } from "../../src/base/shell/runs.js";
import { findMatches } from "../../src/changes/match.js";
import { applyPatch } from "../../src/changes/patch.js";
import { search } from "../../src/changes/search.js";
import { parseCommand } from "../../src/chat/interaction/commands.js";
import { parseReply } from "../../src/chat/interaction/reply.js";
import { changePayload, parsePayload } from "../../src/chat/payload.js";
import { ConfigError } from "../../src/config/error.js";
import { loadConfig } from "../../src/load-config.js";
import { readFrontmatter } from "../../src/skills/frontmatter.js";
import { DEPLOY, Sandbox } from "../support/sandbox.js";
import { isClearRefusal, mutated, runs, textOf } from "./inputs.js";

const YAML = [
  ...["---\n", "---js\n", "...\n", "name: ", "description: ", "__proto__: ", "\n", "  ", "- ", "? ", ": ", "x", "null"],
  ...[
    "&a ",
    "*a",
    "<<: ",
    "!!binary ",
    "!!set ",
    "!!js/function ",
    "%YAML 1.1\n",
    "[",
    "]",
    "{",
    "}",
    "|",
    "'",
    '"',
    "#",
  ],
];

/** `check` says which way an input went. Inputs that all go one way would prove little. */
function fuzz(arbitraries, count, check) {
  const ways = new Set();
  fc.assert(
    fc.property(fc.tuple(...arbitraries), (input) => void ways.add(check(...input))),
    runs(count),
  );
  expect(ways.size).toBeGreaterThan(1);
}

test("frontmatter is read only between plain fences, and the body is the rest of the text", () => {
  const fenced = textOf(YAML).map((yaml) => `---\nname: ${yaml}\n---\nBody.`);
  fuzz([fc.oneof(fenced, mutated(DEPLOY, textOf(YAML, 3)))], 1000, (text) => {
    const result = readFrontmatter(text);
    if (isClearRefusal(result)) return "refused";
    expect(text).toMatch(/^\uFEFF?---\s*\n/);
    expect(text.endsWith(result.body)).toBe(true);
    expect(Object.getPrototypeOf(result.fields)).toBe(Object.prototype);
  });
});

test("a patch matches in order and within the text, and leaves the rest of it alone", () => {
  const words = ["a", "b", " ", "  ", "\n", "\t", "\\n", "--", "—", '"', "“", "…", "."];
  fuzz([textOf(words, 20), textOf(words, 3), textOf(words, 4), fc.boolean()], 2000, (middle, oldText, newText, all) => {
    const text = `START\n${middle}\nEND`;
    const result = applyPatch("SKILL.md", text, { oldText, newText, replaceAll: all });
    if (isClearRefusal(result)) return result.code;
    if (!/[STAREND]/.test(oldText)) expect(result).toMatch(/^START.*END$/s);
    const edges = findMatches(text, oldText)?.ranges.flatMap(({ start, end }) => [start, end]) ?? [];
    expect([0, ...edges, text.length]).toEqual([0, ...edges, text.length].sort((a, b) => a - b));
  });
});

test("the linear search finds what indexOf finds", () => {
  const letters = (maxLength) => fc.string({ unit: fc.constantFrom("a", "b"), maxLength, size: "max" });
  fuzz([letters(40), letters(7), fc.nat(40)], 2000, (text, wanted, offset) => {
    const from = Math.min(offset, text.length);
    expect(search(text, wanted, from)).toBe(text.indexOf(wanted, from));
    return text.includes(wanted);
  });
});

test("apply_patch gives files or a refusal, and an update writes no line of its own", () => {
  const valid = [
    "*** Begin Patch\n*** Update File: a\n@@ ## Pitfalls\n \n-- A cold cache is slow.\n+- Warm it.\n*** End of File",
    "*** Add File: b\n+text\n*** Delete File: c\n*** End Patch",
  ].join("\n");
  const words = ["\n", "\n@@", "\n+", "\n-", "\n ", "\n*** Move to: d", "\n*** Update File: e", "\n*** End of File"];
  fuzz([mutated(valid, textOf(words, 3))], 2000, (patch) => {
    const files = parsePatch(patch);
    if (isClearRefusal(files)) return "refused";
    for (const { path, chunks = [] } of files) {
      const result = applyChunks(path, DEPLOY, chunks);
      if (isClearRefusal(result)) continue;
      for (const line of result.split("\n")) expect(DEPLOY.includes(line) || patch.includes(`+${line}`)).toBe(true);
    }
  });
});

test("any shell command can be read for its writes without a crash", () => {
  const words = [
    "rm ",
    "cd ",
    "sh -c ",
    "tee ",
    "a ",
    " > ",
    "<<E\n",
    "\nE\n",
    "$(",
    ")",
    "`",
    "'",
    '"',
    "${",
    "|",
    ";",
  ];
  fuzz([textOf(words)], 1000, (script) => runsOf(script, "/project").flatMap(writesOf).length > 0);
});

test("a reply applies only when it is one of the words alone, or a vote with a comment", () => {
  fuzz(
    [textOf(["y", "YES", "apply", "approve", "no", "reject", "skip", "all", " ", ".", "!", ":", ","], 4)],
    2000,
    (text) => {
      const verb = parseReply(text)?.verb;
      expect(verb === "apply").toBe(/^\s*((y|yes|apply|approve)[.!]?\s*$|approve:)/i.test(text));
      return verb;
    },
  );
});

test("a button's payload is understood only in the form in which it is sent", () => {
  fuzz(
    [mutated("apply:20260507-a1b2c3:2.0123456789ab", textOf([":", "1", "-", "force", "all", "__proto__"], 2))],
    2000,
    (text) => {
      const payload = parsePayload(text);
      if (!payload) return "refused";
      const change = { ...payload, review: { linesKey: payload.lines ?? "" } };
      const sent =
        "id" in payload ? changePayload(payload.verb, change, payload.page) : Object.values(payload).join(":");
      expect(parsePayload(sent)).toEqual("id" in payload ? { ...payload, lines: payload.lines ?? "" } : payload);
      expect(text.startsWith(`${payload.verb}:${payload.id ?? payload.subject}`)).toBe(true);
    },
  );
});

test("a chat command loses none of the words after its name", () => {
  fuzz([textOf(["apply", "Reject", "constructor", "a1b2c3", " ", " "])], 1000, (text) => {
    const { name, first, rest } = parseCommand(text);
    const wordsOf = (typed) => typed.split(/\s+/).filter(Boolean);
    expect(wordsOf(`${first} ${rest}`)).toEqual(wordsOf(text).slice(1));
    return name;
  });
});

test("a config loads, or its error names the file", () => {
  const { config } = new Sandbox();
  const example = readFileSync(new URL("../../config.example.yaml", import.meta.url), "utf8").replace(/ *#.*/g, "");
  const keys = ["skills:\n  ", "stores: ", "dir: ", "rules: ", "skill: ", "state_dir: ", "${HOME}", "~", "/", "1e999"];
  const words = [...YAML, ...keys];
  const oneValue = fc
    .tuple(fc.constantFrom(...example.matchAll(/(?<=: )[^\n,{}]+/g)), textOf(words, 3), fc.boolean())
    .map(([{ index, 0: old }, value, quote]) => {
      return example.slice(0, index) + (quote ? JSON.stringify(value) : value) + example.slice(index + old.length);
    });
  fuzz([fc.oneof(mutated(example, textOf(words, 3)), oneValue, textOf(words))], 300, (text) => {
    writeFileSync(config, text);
    try {
      loadConfig(config);
    } catch (error) {
      if (!(error instanceof ConfigError)) throw error;
      expect(error.message).toContain(config);
      return "refused";
    }
  });
});
