import { spawnSync } from "node:child_process";
import { chmodSync, rmSync } from "node:fs";

// tsc leaves behind the output of a source that is gone, and npm would pack it.
rmSync("dist", { recursive: true, force: true });
const { status } = spawnSync("tsc --noCheck", { shell: true, stdio: "inherit" });
if (status !== 0) process.exit(status ?? 1);
// npm sets this bit when it links the command, and not again after a rebuild.
chmodSync("dist/src/cli/main.js", 0o755);
