import { watch } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { writeFiles } from "../../src/skills/write.js";
import { eventually, Sandbox } from "../support/sandbox.js";

const file = { bytes: Buffer.from("New.\n"), mode: 0o644 };
const OLD = { bytes: Buffer.from("Old.\n"), mode: 0o644 };
/** A folder that is not empty can be neither replaced nor removed as a file, so a write stops there. */
const OBSTACLE = { "notes/blocked/kept.txt": "Kept.\n" };

test("a write that stops half way has not made SKILL.md, and leaves no temporary file", () => {
  const sandbox = new Sandbox({}, OBSTACLE);
  const writes = ["notes/SKILL.md", "notes/blocked"].map((path) => ({ path, file }));

  expect(() => writeFiles(sandbox.store, "tag", writes)).toThrow();

  expect(sandbox.files()).toEqual(OBSTACLE);
});

test("a removal that stops half way has taken SKILL.md already", () => {
  const sandbox = new Sandbox({}, { ...OBSTACLE, "notes/SKILL.md": "Old.\n" });
  const writes = ["notes/blocked", "notes/SKILL.md"].map((path) => ({ path, file: undefined, replaces: OLD }));

  expect(() => writeFiles(sandbox.store, "tag", writes)).toThrow();

  expect(sandbox.files()).toEqual(OBSTACLE);
});

test("no temporary file has a name that a host would load", async () => {
  const sandbox = new Sandbox({}, {});
  const names = new Set<string>();
  const watcher = watch(sandbox.store, (_, name) => names.add(name));
  onTestFinished(() => watcher.close());

  writeFiles(sandbox.store, "tag", [{ path: "notes/SKILL.md", file }]);

  await eventually(() => expect([...names]).toContainEqual(expect.stringContaining("tag")));
  expect([...names].filter((name) => name.endsWith(".md"))).toEqual([]);
});

test.each([
  ["replaced", { file, replaces: OLD }],
  ["removed", { file: undefined, replaces: OLD }],
  ["created", { file, replaces: undefined }],
])("a file that is saved while the write is staged is not %s", (_, write) => {
  const sandbox = new Sandbox({}, write.replaces ? { "notes/a.md": "Old.\n" } : {});
  const staged = {
    mode: 0o644,
    get bytes() {
      sandbox.write("notes/a.md", "Saved.\n");
      return file.bytes;
    },
  };

  const writes = [
    { path: "notes/a.md", ...write },
    { path: "notes/SKILL.md", file: staged },
  ];
  expect(() => writeFiles(sandbox.store, "tag", writes)).toThrow("that edit was kept");

  expect(sandbox.files()).toEqual({ "notes/a.md": "Saved.\n" });
});
