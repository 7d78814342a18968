import { expect, test } from "vitest";
import { readFrontmatter } from "../../src/skills/frontmatter.js";

test.for(["js", "javascript", " js", "JS", "coffee", "json"])(
  "a block that opens with ---%s is never run",
  (language) => {
    const result = readFrontmatter(`---${language}\n{ name: (globalThis.frontmatterRan = "x") }\n---\nBody.`);

    expect(result).toMatchObject({ code: "invalid_frontmatter", error: expect.stringContaining("Only YAML") });
    expect(globalThis.frontmatterRan).toBeUndefined();
  },
);

test.for([
  ["a fence that is never closed", "---\nname: a\n", "never closed"],
  ["a fence that only starts with dashes", "---\nname: a\n---x\nBody.", 'not closed by "---x"'],
  ["a key at which some agents would end it", "---\nname: a\n---x: b\nhooks: c\n---\nBody.", 'not closed by "---x: b"'],
  ["a blank stretch that would take seconds", `---\nname: a${"\n".repeat(30_000)}last: b\n---\n`, "blank stretch"],
  ["nothing between the fences", "---\n---\nBody.", "key: value"],
  ["a file with CR line ends", "---\rname: a\r---\rBody.", "carriage return"],
  ["comments alone", "---\n# name: a\n---\nBody.", "key: value"],
  ["a no-break space after a key", "---\nname:\u00a0a\n---\n", "line 2 of SKILL.md, column 6 holds a no-break space"],
  ["an error, by its line", "---\nname: a\n[\n---\nBody.", "line 3"],
])("%s is refused", ([, text, error]) => {
  expect(readFrontmatter(text)).toMatchObject({ code: "invalid_frontmatter", error: expect.stringContaining(error) });
});

test.for([
  ["CRLF, with a BOM", "\uFEFF--- \r\nname: a\r\nlast: b\r\n--- \r\n\r\nBody.", { last: "b" }, " \r\n\r\nBody."],

  ["an unquoted colon", "---\nname: a\nuse: Use: when a: b\n---", { use: "Use: when a: b" }, ""],
  ["a date", "---\nname: a\nsince: 2026-05-07\n---\n---\n", { since: "2026-05-07" }, "---\n"],

  [
    "a field that gray-matter knows as an option",
    "---\nname: a\nexcerpt_separator: { toString: 1 }\n---\n",
    { excerpt_separator: { toString: 1 } },
    "",
  ],
])("%s is read as written", ([, text, fields, body]) => {
  expect(readFrontmatter(text)).toEqual({ fields: { name: "a", ...fields }, block: expect.any(String), body });
});
