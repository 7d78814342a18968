import { expect, it } from "vitest";
import { respellingRefusal } from "../../src/changes/resolve.js";
import { Sandbox } from "../support/sandbox.js";

const file = { bytes: Buffer.from("x"), mode: 0o644 };

// A disk that ignores case is told by this: it finds a path that the skill's listing does not have.
it.each([
  ["a file's case", "README.md", "readme.md"],
  ["a folder's case", "Refs/a.md", "refs/b.md"],
  ["Unicode form", "cafe\u0301.md", "caf\u00e9.md"],
])("a new path that differs only in %s is refused where the disk finds it", (_, live, added) => {
  const sandbox = new Sandbox({}, {});
  const edit = { folder: "deploy", kind: "update", files: [{ path: added, after: file }] };
  const refusal = () => respellingRefusal(sandbox.store, edit, new Map([[live, file]]));
  expect(refusal()).toBeUndefined();
  sandbox.write(`deploy/${added}`, "x");
  expect(refusal()).toMatchObject({
    code: "invalid_path",
    error: expect.stringContaining("Use the existing spelling"),
  });
});
