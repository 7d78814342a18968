import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { describe, expect, it, onTestFinished } from "vitest";
import { parse } from "yaml";
import { startFake } from "../chat/in-process.js";
import { withManagers } from "../service/managers.js";
import { CLI, DEPLOY, eventually } from "../support/sandbox.js";
import { expectNoTokens, newMachine, shownCode, variablesOf } from "./init-support.js";
import { inTerminal } from "./terminal.js";

const [ENTER, DOWN, CTRL_C] = ["\r", "\x1b[B", "\x03"];

function initInTerminal(env) {
  const child = spawn("python3", inTerminal(process.execPath, CLI, "init"), {
    env: { ...process.env, TERM: "xterm", ...env },
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  let [screen, answered] = ["", 0];
  child.stdout.setEncoding("utf8").on("data", (text) => {
    screen += text;
  });
  return {
    exited: once(child, "close").then(([code]) => code),
    stderr: "",
    get stdout() {
      return stripVTControlCharacters(screen);
    },
    async answer(question, keys) {
      await eventually(() => expect(this.stdout.slice(answered)).toMatch(question));
      answered = this.stdout.length;
      child.stdin.write(keys);
    },
  };
}

describe("init in a terminal", () => {
  it("asks its way from nothing to a paired bot and a connected agent", async () => {
    const fake = await startFake("telegram");
    const { home, env } = newMachine({ ".hermes/skills/deploy/SKILL.md": DEPLOY, ".claude/settings.json": "{}" });
    const init = initInTerminal({ ...env, ...withManagers(home), SKILLGATE_TELEGRAM_API_URL: fake.settings.api_url });

    await init.answer("Which skills should be gated?", ENTER);
    await init.answer("Gate any of these too?", ENTER);
    await init.answer("Which of the changes that Hermes makes", DOWN + ENTER);
    await init.answer("Where do you want to review?", ENTER);
    await init.answer("Paste the bot token", `1:mistyped${ENTER}`);
    await init.answer(/does not accept the bot token.*Paste the bot token/s, fake.settings.token + ENTER);
    await fake.say(`/start ${await shownCode(init)}`, { channel: "direct" });
    await init.answer("quote what you and the agent last said", "y");
    await init.answer("Connect Hermes", "n");
    await init.answer("Connect Claude Code", "y");
    await init.answer("keep it running as a service?", "y");

    expect(await init.exited).toBe(0);
    expect(parse(readFileSync(join(home, ".config/skillgate/config.yaml"), "utf8"))).toMatchObject({
      skills: { evolution_mode: "confirm", quote_sessions: true, rules: [{ origin: "assistant_tool", mode: "auto" }] },
      stores: { "claude-code": { dir: "~/.claude/skills", evolution_mode: "confirm", quote_sessions: true } },
      approvers: { owner: { telegram: fake.users.owner } },
      telegram: { token: "${SKILLGATE_TELEGRAM_TOKEN}", channels: [fake.users.owner] },
    });
    expect(readFileSync(join(home, ".config/skillgate/config.yaml"), "utf8")).not.toContain("files:");
    expect(readFileSync(join(home, ".claude/settings.json"), "utf8")).toContain("hook claude-code");
    expect(init.stdout).toMatch(/BotFather.*connect hermes.*The gateway is running/s);
    expectNoTokens(init, fake);
  });

  it("gates the memory that is ticked, and pairs a private chat for its cards", async () => {
    const fake = await startFake("telegram");
    const { home, env } = newMachine({ ".hermes/skills/deploy/SKILL.md": DEPLOY });
    const init = initInTerminal({ ...env, ...withManagers(home), ...variablesOf(fake) });

    await init.answer("Which skills should be gated?", ENTER);
    await init.answer("Gate any of these too?", ` ${DOWN} ${ENTER}`);
    await init.answer("Which of the changes that Hermes makes", ENTER);
    await init.answer("Where do you want to review?", ENTER);
    await init.answer("Use the Telegram bot", "y");
    await fake.say(`/skills ${await shownCode(init)}`);
    await init.answer(/Memory is personal.*Pair a private chat/s, "y");
    await fake.say(`/start ${await shownCode(init, 1)}`, { channel: "direct" });
    await init.answer("quote what you and the agent last said", ENTER);
    await init.answer("Connect Hermes", "n");
    await init.answer("keep it running as a service?", "n");

    expect(await init.exited).toBe(0);
    expect(parse(readFileSync(join(home, ".config/skillgate/config.yaml"), "utf8"))).toMatchObject({
      stores: {
        instructions: { files: ["~/.hermes/SOUL.md"], evolution_mode: "confirm" },
        "hermes-memory": { notify_applied: "daily", hermes_queue: true },
      },
      telegram: {
        channels: [
          { id: expect.stringMatching(/^-/), stores: ["default", "instructions"] },
          { id: fake.users.owner, stores: ["hermes-memory"] },
        ],
      },
    });
  });

  it("leaves no trace when it is stopped at a question", async () => {
    const { home, env } = newMachine();
    const init = initInTerminal(env);
    await init.answer("No agent was found", `~/my-skills${ENTER}`);
    await init.answer("Where do you want to review?", CTRL_C);

    expect(await init.exited).toBe(1);
    expect(init.stdout).toContain("Nothing was written");
    expect(existsSync(join(home, ".config")) || existsSync(join(home, "my-skills"))).toBe(false);
  });
});
