import { spawnSync } from "node:child_process";
import { chmodSync, existsSync, rmSync } from "node:fs";
import { isGlobalGitInstall, prepareGlobalGitInstall } from "./global-git-install.mjs";

if (isGlobalGitInstall()) prepareGlobalGitInstall();
if (!existsSync("node_modules/typescript")) {
  console.error('Building skillgate needs its development packages. Run "npm ci" first.');
  process.exit(1);
}

// tsc leaves behind the output of a source that is gone, and npm would pack it.
rmSync("dist", { recursive: true, force: true });
const { status } = spawnSync("tsc --noCheck", { shell: true, stdio: "inherit" });
if (status !== 0) process.exit(status ?? 1);
await import("./bundle-commands.mjs");
// npm sets this bit when it links the command, and not again after a rebuild.
chmodSync("dist/src/cli/main.js", 0o755);
