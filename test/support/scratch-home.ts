import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";

// Every default path starts at one of these, so no test or child process can reach the real home.
export const home = realpathSync(mkdtempSync(join(tmpdir(), "skillgate-home-")));
process.env.HOME = home;
process.env.TZ = "UTC";
for (const name of Object.keys(process.env)) {
  const locatesUserFiles = /^(XDG_|HERMES_|CODEX_|CLAUDE_|COPILOT_|GEMINI_|SLACK_|SKILLGATE_)/.test(name);
  if (locatesUserFiles && name !== "SKILLGATE_CORPUS") delete process.env[name];
}
// Git sets these for its hooks, and they would turn every test's git on the repository that ran the tests.
for (const name of ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"]) delete process.env[name];
// Tests reach only loopback, and Node takes three times as long to start when it has these certificates to read.
delete process.env.NODE_EXTRA_CA_CERTS;
// Every test file has a new home, in which Node 22 and later would compile each command anew.
process.env.NODE_COMPILE_CACHE ??= join(import.meta.dirname, "../../node_modules/.cache/compiled");

afterAll(() => rmSync(home, { recursive: true, force: true }));
