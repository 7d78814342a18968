import { existsSync } from "node:fs";
import { afterEach, describe, expect, it, vi } from "vitest";
import { runOutsideScanner } from "../../src/checks/outside-scanner.js";
import { file, randomLooking } from "./scanning.js";

const PRELUDE = `
  const fs = require("node:fs");
  const [dir, ...rest] = process.argv.slice(1);
  const report = (results, run) => console.log(JSON.stringify({ version: "2.1.0", runs: [{ results, ...run }] }));
  const say = (text) => report([{ ruleId: "said", message: { text } }]);
`;
const scanner = (script, ...args) => [process.execPath, "-e", PRELUDE + script, "{dir}", ...args];

/** Reports each line that says "error", "warning" or "note" at that level, and exits as scanners do. */
const WORD_SCANNER = scanner(`
  const results = fs.readdirSync(dir, { recursive: true }).filter((path) => path.includes(".")).flatMap((path) =>
    fs.readFileSync(dir + "/" + path, "utf8").split("\\n").flatMap((line, index) => {
      const level = /error|warning|note/.exec(line)?.[0];
      const artifactLocation = { uri: require("node:url").pathToFileURL(dir + "/" + path).href };
      const locations = [{ physicalLocation: { artifactLocation, region: { startLine: index + 1 } } }];
      return level ? [{ ruleId: "word-" + level, level, message: { text: line }, locations, suppressions: [{ kind: "inSource" }] }] : [];
    }));
  report(results);
  process.exitCode = results.length > 0 ? 1 : 0;
`);

const files = (contents) => new Map(Object.entries(contents).map(([path, text]) => [path, file(text)]));
const skill = (after = { "SKILL.md": "Steps." }, before = {}) => ({
  name: "notes",
  before: files(before),
  after: files(after),
});

async function saidBy(script, ...args) {
  const result = await runOutsideScanner(scanner(script, ...args), skill());
  expect(result).toHaveProperty("findings");
  return result.findings[0].message;
}

afterEach(() => vi.unstubAllEnvs());

describe("an outside scanner", () => {
  it("has its errors read as dangerous and its warnings as cautions, suppressed or not", async () => {
    const proposed = skill({ "SKILL.md": "a note\na warning", "scripts/my tool.sh": "ls\n\nan error" });
    expect(await runOutsideScanner(WORD_SCANNER, proposed)).toEqual({
      findings: [
        { rule: "word-error", severity: "dangerous", file: "scripts/my tool.sh", line: 3, message: "an error" },
        { rule: "word-warning", severity: "caution", file: "SKILL.md", line: 2, message: "a warning" },
      ],
    });
  });

  it("may find nothing", async () => {
    expect(await runOutsideScanner(WORD_SCANNER, skill())).toEqual({ findings: [] });
  });

  it("counts only for what the change introduces", async () => {
    const edited = skill({ "SKILL.md": "a new warning\nan old error" }, { "SKILL.md": "an old error" });
    expect(await runOutsideScanner(WORD_SCANNER, edited)).toMatchObject({ findings: [{ rule: "word-warning" }] });
  });

  it("gets a copy under the skill's name, which is removed afterwards", async () => {
    const [name, root] = (await saidBy('say(dir.split("/").pop() + " " + process.cwd())')).split(" ");
    expect(name).toBe("notes");
    expect(root).toContain("skillgate-scan-");
    expect(existsSync(root.replace(/\/[^/]+$/, ""))).toBe(false);
  });

  it("gets its arguments as written, with no shell to read them", async () => {
    const argument = "$(echo a); `echo b` | * $HOME";
    expect(await saidBy("say(rest[0])", argument)).toBe(argument);
  });

  it("gets its own settings from the environment, but no chat token", async () => {
    vi.stubEnv("SCANNER_API_KEY", "own");
    vi.stubEnv("SKILLGATE_TELEGRAM_TOKEN", "ours");
    vi.stubEnv("MY_BOT", `7301948265:AA${randomLooking(33)}`);
    const script =
      'say(["SCANNER_API_KEY", "SKILLGATE_TELEGRAM_TOKEN", "MY_BOT"].filter((n) => process.env[n]).join())';
    expect(await saidBy(script)).toBe("SCANNER_API_KEY");
  });

  it("has secrets masked in its messages", async () => {
    expect(await saidBy("say(rest[0])", `Found ghp_${randomLooking(36)}`)).toBe("Found [secret masked]");
  });

  it.each([
    ["is missing", ["./no-such-scanner"], "could not be started (ENOENT)"],
    ["crashes", scanner("throw new Error()"), "no SARIF results to standard output (exit status 1)"],
    ["writes something else", scanner('console.log("{}")'), "no SARIF"],
    ["fails with empty results", scanner("report([]); process.exitCode = 2"), "exit status 2"],
    ["says that it failed", scanner("report([], { invocations: [{ executionSuccessful: false }] })"), "run failed"],
    ["is ended by a signal", scanner('process.kill(process.pid, "SIGTERM")'), "SIGTERM"],
    ["writes without end", scanner('process.stdout.write("x".repeat(17 * 2 ** 20))'), "more than 16 MiB"],
  ])("that %s is a problem, never a clean result", async (_, command, problem) => {
    expect(await runOutsideScanner(command, skill())).toEqual({ problem: expect.stringContaining(problem) });
  });

  it("is stopped at its time limit", async () => {
    expect(await runOutsideScanner(scanner("setInterval(() => {}, 1000)"), skill(), 200)).toEqual({
      problem: expect.stringContaining("time limit"),
    });
  });

  it("is given no file outside its copy", async () => {
    expect(await runOutsideScanner(WORD_SCANNER, skill({ "../outside.md": "x" }))).toEqual({
      problem: expect.stringContaining("leads out of the skill"),
    });
  });
});
