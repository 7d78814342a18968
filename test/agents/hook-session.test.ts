import { writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { create, DEPLOY, patch, Sandbox } from "../support/sandbox.js";

describe.each(["claude-code", "codex"])("as a session of %s starts", (host) => {
  async function start(sandbox, env = {}) {
    const input = { hook_event_name: "SessionStart", session_id: "session-1", source: "startup", cwd: sandbox.root };
    const { code, stdout, stderr } = await sandbox.run(["hook", host], { input, env });
    expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
    return stdout && JSON.parse(stdout);
  }

  test("the model hears which of its changes wait, are in conflict, or were turned down and why", async () => {
    const sandbox = new Sandbox();
    const gateway = await sandbox.gateway();
    const own = (request) => gateway.propose(request, { origin: host });
    const waiting = await own({ ...create("notes"), summary: "words that nobody approved" });
    const overtaken = await own(patch("2 replicas", "3 replicas"));
    const unwanted = await own(patch("A cold cache is slow.", "Skip the cache."));
    await gateway.discard(unwanted.id, { reason: "the cache is needed" });
    sandbox.write("devops/deploy/SKILL.md", DEPLOY.replace("2 replicas", "5 replicas"));

    const { hookSpecificOutput } = await start(sandbox);

    expect(hookSpecificOutput.hookEventName).toBe("SessionStart");
    expect(hookSpecificOutput.additionalContext.split("\n")).toEqual([
      "[skillgate]",
      expect.stringContaining("Do not send them again"),
      `- ${waiting.id} [create] notes: pending`,
      expect.stringContaining("propose it again"),
      `- ${overtaken.id} [patch] deploy: conflict`,
      expect.stringContaining("turned down"),
      expect.stringMatching(`^- ${unwanted.id} .* discarded by .*the cache is needed`),
    ]);
  });

  test("nothing is said of other agents' changes", async () => {
    const sandbox = new Sandbox();
    await (await sandbox.gateway()).propose(create("notes"), { origin: "background_review" });
    expect(await start(sandbox)).toBe("");
  });

  test("with a remote gateway, the local ledger is not read", async () => {
    const sandbox = new Sandbox();
    await (await sandbox.gateway()).propose(create("notes"), { origin: host });
    expect(await start(sandbox, { SKILLGATE_URL: "http://127.0.0.1:9", SKILLGATE_TOKEN: "unused" })).toBe("");
    const half = await start(sandbox, { SKILLGATE_TOKEN: "unused" });
    expect(half).toEqual({ systemMessage: expect.stringContaining("SKILLGATE_URL is not") });
  });

  test("the user is told of a broken config, and the session goes on", async () => {
    const sandbox = new Sandbox();
    writeFileSync(sandbox.config, "skills: { evolution_mod: confirm }\n");
    expect(await start(sandbox)).toEqual({ systemMessage: expect.stringMatching(/denied until.*evolution_mode/) });
  });
});
