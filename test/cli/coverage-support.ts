import { execFile } from "node:child_process";
import { appendFileSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, vi } from "vitest";
import { examine } from "../../src/cli/checks/examine.js";
import { installedHosts } from "../../src/cli/setup/installed-agents.js";
import { coverageJson, coverageLines } from "../../src/cli/setup/survey-text.js";
import { answerInProcess } from "../agents/hook-calls.js";

/** The owner of this home, at a shell in which `skillgate` answers yes and `hermes` says that it loads the plugin. */
export function ownerOf(sandbox, home) {
  const bin = join(sandbox.root, "commands");
  mkdirSync(bin);
  writeFileSync(join(bin, "hermes"), `#!/bin/sh\necho '{"skillgate": {}}'\n`, { mode: 0o755 });
  vi.stubEnv("PATH", bin + delimiter + process.env.PATH);
  vi.stubEnv("HOME", home);
  // The repository that doctor runs in is searched too.
  const cwd = process.cwd();
  process.chdir(home);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    process.chdir(cwd);
  });
  const config = () => (existsSync(sandbox.config) ? sandbox.config : undefined);

  return {
    /** A real shell reads the variables and words of each skillgate command, which then runs in this process. */
    async types(line) {
      const reporter = `skillgate() { printf '%s\\0' "$HERMES_HOME" "$@"; }`;
      for (const command of line.split(" && ")) {
        const { stdout } = await promisify(execFile)("sh", ["-c", `${reporter}; ${command}`], { cwd: home });
        const [hermesHome, ...args] = stdout.split("\0").slice(0, -1);
        if (args.length === 0) continue;
        const env = { HERMES_HOME: hermesHome, SKILLGATE_CONFIG: undefined };
        const { code, stderr } = await sandbox.run([...args, "--yes"], { cwd: home, env });
        expect(code, stderr).toBe(0);
      }
    },

    trustsHookInCodex() {
      const key = `${join(home, ".codex/hooks.json")}:pre_tool_use:0:0`;
      appendFileSync(join(home, ".codex/config.toml"), `[hooks.state."${key}"]\ntrusted_hash = "sha256:00"\n`);
    },

    /** `places` is by path, with "~" for the home. */
    async doctor() {
      const { checks, coverage } = await examine(config());
      const places = Object.fromEntries(
        coverageJson(coverage.places, coverage.hookGaps).map((each) => [each.path.replace(home, "~"), each]),
      );
      const having = (wanted) => checks.filter(({ status }) => status === wanted).map(({ message }) => message);
      return { places, lines: coverageLines(coverage), failures: having("failed"), warnings: having("warning") };
    },

    /** The agents on the machine whose hook would let them write this file. */
    async agentsThatCanWrite(path) {
      const unstopped = [];
      for (const host of installedHosts()) {
        const connector = await host.connector();
        const answer = await answerInProcess(host.name, connector.trialCall(path), config());
        if (!connector.isDenial(answer)) unstopped.push(host.name);
      }
      return unstopped;
    },
  };
}
