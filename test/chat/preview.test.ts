import { expect, it } from "vitest";
import { diffEdit } from "../../src/changes/diff.js";
import { layOut } from "../../src/changes/preview/layout.js";
import { rankedPreview } from "../../src/changes/preview.js";
import { maskSecrets } from "../../src/guard/mask.js";
import { editBetween } from "../../src/skills/edit.js";
import { PLAIN_MODE } from "../../src/skills/files.js";
import { skillText } from "../support/sandbox.js";

function preview(before, after) {
  const filesOf = (texts) =>
    new Map(
      Object.entries(typeof texts === "string" ? { "SKILL.md": skillText("a", texts) } : texts).map(([path, text]) => [
        path,
        { bytes: Buffer.from(text), mode: PLAIN_MODE },
      ]),
    );
  return layOut(
    rankedPreview(
      diffEdit(editBetween({ folder: "a", itemKind: "skill" }, filesOf(before), filesOf(after))),
      maskSecrets,
    ),
    1,
  ).lines;
}

const words = (from, to) => Array.from({ length: to - from }, (_, index) => `word${from + index}`).join(" ");
const lines = (count, word) => Array.from({ length: count }, (_, index) => `${word} ${index}\n`).join("");

it("narrows a long line to the words that changed, also when a line was put before it", () => {
  const line = (middle) => `${words(0, 30)} ${middle} ${words(30, 60)}\n`;
  expect(preview(line("never"), `New.\n${line("always")}`).slice(1)).toEqual([
    `- ${words(0, 3)} … ${words(26, 30)} never ${words(30, 34)} …`,
    "+ New.",
    `+ ${words(0, 3)} … ${words(26, 30)} always ${words(30, 34)} …`,
  ]);
});

it("finds the change at the end of a huge line", () => {
  const line = (last) => `${words(0, 5000)} ${last}\n`;
  expect(preview(line("never"), line("always")).at(-1)).toMatch(/… .{0,60} always$/);
});

it("shows a small change whole, and marks every cut in a large one", () => {
  expect(preview("", `${words(0, 100)}\n`).at(-1)).toBe(`+ ${words(0, 100)}`);
  const large = preview("", `${words(0, 100)}\n\n${lines(40, "- new")}`);
  expect(large[1]).toMatch(/^\+ word0 .* word\d+ … \[cut\]$/);
  expect(large.length).toBeLessThanOrEqual(28);
});

it("puts frontmatter before any other file's changes", () => {
  const skill = skillText("a");
  const shown = preview(
    { "A.md": "one\n", "SKILL.md": skill },
    { "A.md": "two\n", "SKILL.md": skill.replace("testing", "awake") },
  );
  expect(shown.filter((line) => line.startsWith("@@"))).toEqual(["@@ SKILL.md:3", "@@ A.md:1"]);
});

it("names the section, and runs close changes together", () => {
  expect(preview("## Pitfalls\n\nKeep.\na\nSame.\nb\n", "## Pitfalls\n\nKeep.\nA\nSame.\nB\n")).toEqual([
    "@@ SKILL.md:9 · Pitfalls",
    "  Keep.",
    "- a",
    "+ A",
    "  Same.",
    "- b",
    "+ B",
  ]);
});

it("says so when a change cannot be seen", () => {
  expect(preview("Last line.", "Last line.\n").at(-1)).toBe("… only the line ends differ");
  expect(preview("a\nb\n", "a\n\nb\n").at(-1)).toBe("… blank lines only");
});
