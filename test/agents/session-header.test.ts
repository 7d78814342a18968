import { expect, test } from "vitest";
import { SESSION_HEADER, sessionHeaders, sessionInHeader } from "../../src/agents/gateway/session-header.js";
import { Sandbox, skillText } from "../support/sandbox.js";

const OLD_STEPS = Array.from({ length: 25 }, (_, n) => `- Run \`make step-${n}\`.\n`).join("");
const TEXT = skillText("deploy", `${OLD_STEPS}- Run \`make publish\`.\n`);

test.for([
  { action: "put", name: "deploy", files: { "SKILL.md": TEXT } },
  { action: "edit", name: "deploy", content: TEXT },
])("of a whole file in a $action, a remote gateway hears of just the commands that are new", async (request) => {
  const gate = await new Sandbox({}, { "deploy/SKILL.md": skillText("deploy", OLD_STEPS) }).gate();
  const executions = [{ script: "make publish", result: "failed" }];
  const session = { agent: "codex", id: "1", read: async () => ({ executions, isComplete: true }) };

  const headers = await sessionHeaders(session, request, gate.stores[0].skills);
  expect(sessionInHeader(headers[SESSION_HEADER]).reported).toEqual([
    { command: "make publish", result: "failed", onlyFailed: true },
  ]);
});
