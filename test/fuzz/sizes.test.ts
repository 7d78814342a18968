import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { applyChunks, parsePatch } from "../../src/agents/gateway/apply-patch.js";
import { applyReplacements } from "../../src/agents/gateway/request.js";
import { readRequestJson } from "../../src/changes/json.js";
import { applyPatch } from "../../src/changes/patch.js";
import { parseCommand } from "../../src/chat/interaction/commands.js";
import { parseReply } from "../../src/chat/interaction/reply.js";
import { parsePayload } from "../../src/chat/payload.js";
import { loadConfig } from "../../src/load-config.js";
import { readFrontmatter } from "../../src/skills/frontmatter.js";
import { report, sized } from "../faults/run-size.js";
import { create, Sandbox, skillText } from "../support/sandbox.js";

/*
 * Nothing here is timed. At these sizes, work that grows with the square of the input takes minutes or hours,
 * and the test's own time limit ends it.
 */
const BYTES = sized(300_000, 4 * 2 ** 20 - 1024);
const UNITS = sized(["\n", " ", "a"], ["\n", " ", "a", "a\n", "\r\n", "[", "—", "\\n"]);
const TIME_LIMIT_MS = sized(60_000, 600_000);
const filledWith = (unit, bytes = BYTES) => unit.repeat(bytes / Buffer.byteLength(unit));

function update(text, lines) {
  const [{ chunks }] = parsePatch(`*** Begin Patch\n*** Update File: a\n${lines.join("\n")}\n*** End Patch`);
  return applyChunks("a", text, chunks);
}

test.for(UNITS)("every parser gets through a huge text of nothing but %j", { timeout: TIME_LIMIT_MS }, (unit) => {
  const [text, part] = [filledWith(unit), filledWith(unit, BYTES / 4)];
  const nearlyFitting = { oldText: `${part}z${part}`, newText: "y", replaceAll: false };
  const context = part.split(/\r?\n/).map((line) => ` ${line}`);

  expect(readRequestJson(Buffer.from(text))).toMatchObject({ code: "invalid_json" });
  expect(readFrontmatter(`---\n${text}`)).toMatchObject({ code: "invalid_frontmatter" });
  expect(readFrontmatter(`---\n${text}\n---\n`)).toMatchObject({ code: "invalid_frontmatter" });
  expect(applyPatch("a", text, nearlyFitting)).toMatchObject({ code: "no_match" });
  const requoted = applyPatch("a", `“${text}`, { oldText: `"${text}`, newText: `"z${text}`, replaceAll: false });
  expect(requoted === `“z${text}`).toBe(true);
  expect(applyReplacements("a", text, [nearlyFitting])).toMatchObject({ code: "no_match" });
  expect(parsePatch(`*** Begin Patch\n${text}z\n*** End Patch`)).toMatchObject({ code: "invalid_request" });
  expect(update(text, [...context, "-z"])).toMatchObject({ code: "no_match" });
  expect(parseReply(`y${text}z`)).toBeUndefined();
  expect(parsePayload(`apply:${text}`)).toBeUndefined();
  expect(parseCommand(`discard id x${text}z`).rest.length).toBe(text.length + 2);
});

test("apply_patch gets through a chunk for every line of a huge file", { timeout: TIME_LIMIT_MS }, () => {
  const lines = Array.from({ length: BYTES / 10 }, (_, number) => `${number}`);
  const chunks = lines.map((line) => `@@\n-${line}\n+x`);

  expect(update(lines.join("\n"), chunks) === "x\n".repeat(lines.length)).toBe(true);
});

test("a huge file given as the config is refused", () => {
  const { config } = new Sandbox();
  writeFileSync(config, `state_dir: ${filledWith("a\n", 4 * 2 ** 20)}`);

  expect(() => loadConfig(config)).toThrow("larger than 1 MiB");
});

test.for(UNITS)(
  "the gate answers requests whose fields are huge texts of %j",
  { timeout: TIME_LIMIT_MS },
  async (unit) => {
    const text = filledWith(unit);
    const sandbox = new Sandbox({}, { "huge/SKILL.md": skillText("huge", text) });
    const gateway = await sandbox.gateway();
    const word = `x${text}z`;
    const requests = [
      ["pending", { ...create("fresh", text), summary: word }],
      ["pending", { action: "edit", name: "huge", content: skillText("huge", `x\n${text.slice(20)}\nz`) }],
      ["refused", { action: word, name: "huge" }],
      ["refused", { action: "delete", name: word }],
      ["refused", { action: "delete", name: "huge", absorbed_into: word }],
      ["refused", { ...create("other"), category: word }],
      ["refused", { action: "write_file", name: "huge", file_path: word, file_content: "" }],
      ["refused", { action: "put", name: "other", files: { "SKILL.md": { base64: `${word}!` } } }],
    ];
    const before = process.cpuUsage();

    for (const [status, request] of requests) {
      const answer = await gateway.propose(request);
      expect(answer.status).toBe(status);
      // What is kept of it is shown on cards and in lists.
      expect(JSON.stringify([answer, await gateway.get(answer.id)]).length).toBeLessThan(10_000);
    }
    report(`Huge requests of ${JSON.stringify(unit)}`, {
      [`CPU milliseconds for all ${requests.length}`]: Math.round(process.cpuUsage(before).user / 1000),
    });
  },
);
