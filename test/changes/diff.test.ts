import fc from "fast-check";
import { expect, test } from "vitest";
import { diffEdit, hunksBetween } from "../../src/changes/diff.js";
import { mergeText } from "../../src/changes/merge.js";
import { unifiedDiff } from "../../src/changes/unified.js";
import { editBetween } from "../../src/skills/edit.js";
import { gitApply } from "../support/git.js";

const lines = fc.array(fc.constantFrom("a\n", "b\n", "c\n", "\n", "d\r\n"), { maxLength: 25 });

test("hunks turn the old lines into the new", () => {
  const property = fc.property(lines, lines, (before, after) => {
    const rebuilt = hunksBetween(before, after).reduceRight(
      (text, { from, to, newFrom, newTo }) => text.toSpliced(from, to - from, ...after.slice(newFrom, newTo)),
      before,
    );
    expect(rebuilt).toEqual(after);
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
});

test("a file whose lines are all reordered still gets a diff", () => {
  const before = Array.from({ length: 30_000 }, (_, index) => `line ${index}\n`);
  expect(hunksBetween(before, before.toReversed())).toEqual([{ from: 0, to: 30_000, newFrom: 0, newTo: 30_000 }]);
});

test("git applies the patch, whatever the files are called and hold", () => {
  const content = fc.oneof(
    fc.tuple(lines, fc.constantFrom("", "no end")).map(([body, end]) => Buffer.from(body.join("") + end)),
    fc.uint8Array({ maxLength: 300, size: "max" }).map((bytes) => Buffer.from(bytes)),
  );
  const files = fc.dictionary(fc.constantFrom("SKILL.md", "a b/c d.md", 'q"uote.txt', "日本語.md", "-dash"), content, {
    noNullPrototype: true,
  });
  const asSkill = (given, mode) => new Map(Object.entries(given).map(([path, bytes]) => [path, { bytes, mode }]));
  const property = fc.property(files, files, fc.constantFrom(0o644, 0o755), (before, after, mode) => {
    const patch = unifiedDiff(
      diffEdit(editBetween({ folder: "skill", itemKind: "skill" }, asSkill(before, 0o644), asSkill(after, mode))),
    );
    fc.pre(patch !== "");
    expect(gitApply(before, patch)).toEqual(after);
  });
  fc.assert(property, { seed: 1, numRuns: 120 });
});

test("a merge keeps edits that lie apart, takes a shared one once, and gives both sides of an overlap", () => {
  const base = "1\n2\n3\n4\n5\n";
  expect(mergeText(base, "one\n2\n3\n4\n5\n", "1\n2\n3\n4\n5\n6\n")).toBe("one\n2\n3\n4\n5\n6\n");
  expect(mergeText(base, "1\ntwo\n3\n4\n5\n", "1\ntwo\n3\n5\n")).toBe("1\ntwo\n3\n5\n");
  expect(mergeText(base, "0\n1\n2\nmine\n4\n5\n", "1\n2\ntheirs\n4\n5\n")).toEqual({
    line: 4,
    live: ["mine\n"],
    proposed: ["theirs\n"],
  });
});
