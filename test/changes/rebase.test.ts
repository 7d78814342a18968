import { expect, test } from "vitest";
import { mergeFile } from "../../src/changes/rebase.js";

test("two edits to a binary file are a conflict, even where its lines would merge", () => {
  const image = (first, last) => ({ bytes: Buffer.from(`${first}\n\0\xff\n\n${last}\n`, "latin1"), mode: 0o644 });

  const merged = mergeFile({ path: "logo.png", before: image("a", "b"), after: image("A", "b") }, image("a", "B"));

  expect(merged).toMatchObject({ cause: expect.stringContaining("binary files cannot be merged") });
});

test.each([
  ["live", "mine\n-\nB\n-\nC\n"],
  ["proposed", "theirs\n-\nB\n-\nC\n"],
] as const)("a merge that favours the %s side keeps both sides' other edits", (favour, expected) => {
  const file = (text) => ({ bytes: Buffer.from(text), mode: 0o644 });
  const edit = { path: "notes.md", before: file("a\n-\nb\n-\nc\n"), after: file("theirs\n-\nb\n-\nC\n") };

  expect(mergeFile(edit, file("mine\n-\nB\n-\nc\n"), { favour })).toEqual(file(expected));
});
