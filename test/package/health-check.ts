import { execFile } from "node:child_process";
import { join } from "node:path";

/** Runs the image's health check, and gives its exit status and what it said. */
export function checkHealth(url, sandbox) {
  const args = ["deploy/healthcheck.mjs", `${url}/healthz`, join(sandbox.root, "state")];
  return new Promise((resolve) => execFile(process.execPath, args, (error, said) => resolve([error?.code ?? 0, said])));
}
