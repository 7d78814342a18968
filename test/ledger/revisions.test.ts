import { expect, test } from "vitest";
import { propose } from "../../src/gate/index.js";
import { create, Sandbox } from "../support/sandbox.js";

const write = (name, text) => ({
  action: "write_file",
  name: "growing",
  file_path: `references/${name}.md`,
  file_content: text,
});

/** Gives the change as it was after each request. */
async function revised(requests) {
  const gate = await new Sandbox().gate();
  const versions = [];
  for (const request of [create("growing"), ...requests])
    versions.push(gate.changes.byId((await propose(gate, request, { origin: "mcp" })).id));
  return { gate, versions };
}

const manyFiles = Array.from({ length: 30 }, (_, index) => write(`part-${index}`, `Part ${index}.\n`));

test("every revision of a skill that is written file by file reads as it was", async () => {
  const removal = { action: "remove_file", name: "growing", file_path: "references/part-12.md" };
  const { gate, versions } = await revised([...manyFiles, write("part-3", "Anew.\n"), removal, write("a", "First.\n")]);
  expect(versions.at(-1).revision).toBe(34);
  for (const change of versions) {
    const { edit, review } = gate.changes.revisionOf(change, change.revision);
    expect([edit, review.files]).toEqual([change.edit, change.review.files]);
  }
});

test("a revision does not store again the files that it shares with the one before", async () => {
  const { gate } = await revised(manyFiles);
  const sizes = gate.ledger.database.values("SELECT length(content) FROM revisions ORDER BY revision");
  expect(sizes[30]).toBeLessThan(2 * sizes[10]);
});
