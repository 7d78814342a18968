import fc from "fast-check";
import { expect, test } from "vitest";
import { applyChunks, parsePatch } from "../../src/agents/gateway/apply-patch.js";
import { applyReplacements, patchBetween } from "../../src/agents/gateway/request.js";
import { applyPatch } from "../../src/changes/patch.js";
import { envelope } from "./hook-calls.js";

const patched = (text, body) =>
  applyChunks("a.md", text, parsePatch(envelope("*** Update File: a.md", body))[0].chunks);

test.each([
  ["takes the first place that fits", "a\nb\na\n", "@@\n-a\n+x", "x\nb\na\n"],
  ["looks below its anchor", "a\nb\na\n", "@@ b\n-a\n+x", "a\nb\nx\n"],
  ["looks below the chunk before", "a\nb\na\n", "@@\n-b\n+y\n@@\n-a\n+x", "a\ny\nx\n"],
  ["can be tied to the end", "a\nb\na\n", "@@\n-a\n+x\n*** End of File", "a\nb\nx\n"],
  ["needs no first @@", "a\n", "-a\n+x", "x\n"],
  ["prefers an exact line to an earlier loose one", " a\na\n", "@@\n-a\n+x", " a\nx\n"],
  ["forgives spaces and typography, and keeps context as it is", "  “a” – b\nc\n", '@@\n "a" - b\n-c', "  “a” – b\n"],
  ["without old lines appends", "a\nb\n", "@@ a\n+x", "a\nb\nx\n"],
  ["reads an empty line as context", "a\n\nb\n", "@@\n a\n\n-b\n+x", "a\n\nx\n"],
  ["drops a final empty line that the file lacks", "a\n", "@@\n-a\n+x\n", "x\n"],
  ["ends the file with a line end", "a\nb", "@@\n-a\n+x", "x\nb\n"],
  ["keeps a BOM and CRLF", "\uFEFFa\r\nb\r\n", "@@\n-a\n+x", "\uFEFFx\r\nb\r\n"],
  ["may quote a header as context", "*** Delete File: b\na\n", "@@\n *** Delete File: b\n-a", "*** Delete File: b\n"],
])("a chunk %s", (_, text, body, result) => {
  expect(patched(text, body)).toBe(result);
});

test.each([
  ["lines", "@@\n-z\n+x"],
  ["anchor", "@@ z\n-a\n+x"],
  ["order", "@@\n-b\n@@\n-a"],
])("a chunk with the wrong %s is refused", (_, body) => {
  expect(patched("a\nb\n", body)).toMatchObject({ code: "no_match" });
});

test("an envelope may have CRLF, a here-document around it and an environment", () => {
  const patch = `<<'EOF'\n${envelope("*** Environment ID: local", "*** Add File: a b.md", "+one", "+", " *** Delete File: c")}\nEOF\n`;
  expect(parsePatch(patch.replaceAll("\n", "\r\n"))).toEqual([
    { kind: "write", path: "a b.md", content: "one\n\n" },
    { kind: "delete", path: "c" },
  ]);
});

test.each([
  "*** Add File: a\n+one",
  envelope("*** Rename File: a"),
  envelope("*** Update File: a"),
  envelope("*** Update File: a", "@@", "@@", "-a"),
  envelope("*** Update File: a", "@@", "no mark"),
])("%j is no patch", (patch) => {
  expect(parsePatch(patch)).toMatchObject({ code: "invalid_request" });
});

test.each([
  ["creates a file from an empty old_string", undefined, ["", "new\n"], "new\n"],
  ["finds curly quotes by straight ones", "Say “hi” now\n", ['"hi" now', '"hi" later'], "Say “hi” later\n"],
  ["replaces white space alone", "a\n\n\nb\n", ["\n\n\n", "\n\n"], "a\n\nb\n"],
  ["does not overwrite a file from an empty old_string", "a\n", ["", "b"], { code: "invalid_request" }],
])("an Edit %s", (_, text, [oldText, newText], result) => {
  const edited = applyReplacements("a.md", text, [{ oldText, newText, replaceAll: false }]);
  expect(edited.code ? { code: edited.code } : edited).toEqual(result);
});

test("any change to a text with words in it can be sent as a patch that gives just that result", () => {
  const text = fc
    .array(fc.constantFrom("a\n", "b\n", "\n", "  a\n", "c"), { maxLength: 15 })
    .map((all) => all.join(""));
  const property = fc.property(text, text, text, fc.constantFrom("narrow", "whole"), (around, old, changed, reach) => {
    const [before, after] = [old, changed].map((middle) => around + middle + around);
    fc.pre(before.trim() !== "" && before !== after);
    expect(applyPatch("a.md", before, patchBetween(before, after, reach))).toBe(after);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
