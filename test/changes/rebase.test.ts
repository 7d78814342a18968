import { expect, test } from "vitest";
import { mergeFile } from "../../src/changes/rebase.js";

test("two edits to a binary file are a conflict, even where its lines would merge", () => {
  const image = (first, last) => ({ bytes: Buffer.from(`${first}\n\0\xff\n\n${last}\n`, "latin1"), mode: 0o644 });

  const merged = mergeFile({ path: "logo.png", before: image("a", "b"), after: image("A", "b") }, image("a", "B"));

  expect(merged).toMatchObject({ cause: expect.stringContaining("binary files cannot be merged") });
});
