import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { memoryRequest } from "../../src/agents/hosts/hermes/memory.js";
import { propose } from "../../src/gate/index.js";
import { Sandbox } from "../support/sandbox.js";
import { fileAt, fileStores } from "../support/single-files.js";

const LIMITS = { memory: 120, user: 80 };

/**
 * Generated calls, and what the memory tool of Hermes 0.20.3 made of them under these limits. A row with `start` begins
 * a new file. `file` is there when the call changed it. `ownCheck` marks a refusal that the plugin asks Hermes for.
 */
const rows = readFileSync(new URL("fixtures/hermes-memory.jsonl", import.meta.url), "utf8")
  .trimEnd()
  .split("\n")
  .map((line) => JSON.parse(line));

const entriesOf = (text) => [...new Set((text ?? "").replace(/\r\n?/g, "\n").trim().split("\n§\n"))];
const sizeOf = (text) => [...entriesOf(text).join("\n§\n")].length;

function reasonFor({ before, ours, theirs, answer, limit }) {
  if (answer.status === "unchanged" && String(entriesOf(ours)) === String(entriesOf(theirs)))
    return "nothing to change";
  if (answer.code === "invalid_memory" && theirs.includes("\n\n§\n")) return "Hermes would refuse its own file";
  if (answer.success && sizeOf(before) > limit && sizeOf(ours) <= sizeOf(before)) return "too full, and no fuller";
  return JSON.stringify({ before, ours, theirs, answer });
}

test("the gate's memory files equal Hermes' byte for byte, but for three kinds of call", async () => {
  const sandbox = new Sandbox(fileStores({}, { evolution_mode: "auto" }));
  fileAt(sandbox, "hermes/config.yaml").write(
    `memory: { memory_char_limit: ${LIMITS.memory}, user_char_limit: ${LIMITS.user} }`,
  );
  const gate = await sandbox.gate();
  const counts = {};
  let target: "memory" | "user" = "memory";
  let theirs: string | undefined;
  const file = () => fileAt(sandbox, `hermes/memories/${target.toUpperCase()}.md`);

  for (const row of rows.filter(({ ownCheck }) => !ownCheck)) {
    if ("start" in row) {
      [target, theirs] = [row.target, row.start ?? undefined];
    } else {
      const before = theirs;
      theirs = row.file ?? theirs;
      const request = memoryRequest(join(sandbox.root, "hermes"), { target, ...row.call });
      const answer = await propose(gate, request, { origin: "assistant_tool", store: "memory" });
      const ours = file().read();
      const isEqual = ours === theirs && answer.success === row.ok;
      const outcome = isEqual ? "equal" : reasonFor({ before, ours, theirs, answer, limit: LIMITS[target] });
      counts[outcome] = (counts[outcome] ?? 0) + 1;
    }
    if (theirs === undefined) rmSync(file().path, { force: true });
    else if (file().read() !== theirs) file().write(theirs);
  }

  expect(counts).toEqual({
    equal: 405,
    "nothing to change": 2,
    "Hermes would refuse its own file": 2,
    "too full, and no fuller": 2,
  });
});
