import { expect, test } from "vitest";
import { applyPatch } from "../../src/changes/patch.js";

const patched = (text, oldText, newText, replaceAll = false) =>
  applyPatch("SKILL.md", text, { oldText, newText, replaceAll });

test.each([
  ["exact text", "a b c\n", "b", "x", "a x c\n"],
  ["new text with $ signs", "price\n", "price", "$& $1", "$& $1\n"],
  [
    "a lost indent",
    "list:\n    - one\n    - two\n",
    "- one\n- two",
    "- one\n  - half",
    "list:\n    - one\n      - half\n",
  ],
  ["runs of spaces", "say  a\tword now\n", "a word", "it", "say  it now\n"],
  ["typed escapes", "one\ntwo\n", "one\\ntwo", "three", "three\n"],
  [
    "straightened quotes, keeping the file's",
    "Say “hi” — twice…\n",
    'Say "hi" -- twice...',
    'Say "hi" -- thrice...',
    "Say “hi” — thrice…\n",
  ],
  ["LF against a CRLF file", "\uFEFFa\r\nb\r\nc\r\n", "a\nb", "a\nx\nb", "\uFEFFa\r\nx\r\nb\r\nc\r\n"],
  ["CRLF against an LF file", "a\nb\n", "a\r\nb", "a\r\nx", "a\nx\n"],
  ["a file with mixed line ends", "a\r\nb\nc\nd\n", "c", "x", "a\r\nb\nx\nd\n"],
])("takes %s", (_, text, oldText, newText, expected) => {
  expect(patched(text, oldText, newText)).toBe(expected);
});

test("several matches need replace_all, and the refusal says where they are", () => {
  expect(patched("run\nstop\nrun\n", "run", "go")).toMatchObject({
    code: "ambiguous_match",
    error: expect.stringContaining("lines 1, 3"),
  });
  expect(patched("run\nstop\nrun\n", "run", "go", true)).toBe("go\nstop\ngo\n");
});

test("a near miss is refused with the nearest lines, not guessed", () => {
  const refusal = patched(
    "Build it.\nDeploy with 5 replicas.\nTest it.\n",
    "Deploy with 2 replicas.",
    "Deploy with 3.",
  );
  expect(refusal).toMatchObject({ code: "no_match", error: expect.stringContaining("2| Deploy with 5 replicas.") });
});

test("a patch that would multiply past the size limit is refused before it is built", () => {
  expect(patched("a ".repeat(100_000), "a", "b".repeat(100_000), true)).toMatchObject({ code: "too_large" });
});
