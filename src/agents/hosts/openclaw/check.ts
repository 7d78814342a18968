import { spawnSync } from "node:child_process";
import { attempt, codeOf } from "../../../base/fault.js";
import { quoted } from "../../../base/refusal.js";
import { fieldsOf } from "../../judge/tools.js";
import type { ConnectionProblem, Host } from "../host.js";

const TIME_LIMIT_MS = 90_000;
const INSPECT = ["plugins", "inspect", "skillgate", "--runtime", "--json"];

/** Has OpenClaw load the plugin. It carries on without one that fails to load, or that an included file keeps out. */
export function checkInOpenClaw({ home }: Host): ConnectionProblem | undefined {
  const { error, stdout, stderr } = spawnSync("openclaw", INSPECT, {
    stdio: ["ignore", "pipe", "pipe"],
    cwd: home,
    encoding: "utf8",
    timeout: TIME_LIMIT_MS,
    killSignal: "SIGKILL",
  });
  const remedy = `Where OpenClaw runs, try: openclaw ${INSPECT.join(" ")}`;
  const { plugin, typedHooks } = fieldsOf(attempt(() => JSON.parse(stdout), undefined));
  if (!plugin) {
    const said = codeOf(error) ?? stderr.trim().split("\n").at(-1) ?? "";
    const cause = said === "ENOENT" ? 'no "openclaw" is on the PATH' : `it gave no answer (${quoted(said, 200)})`;
    const message = `It is not known whether OpenClaw loads the plugin, because ${cause}. Without the plugin it writes its skills freely. ${remedy}`;
    return { status: "warning", message };
  }
  if ([typedHooks].flat().some((hook) => fieldsOf(hook).name === "before_tool_call")) return undefined;
  const { status, error: cause = status } = fieldsOf(plugin);
  const message = `OpenClaw does not load the plugin (${quoted(String(cause), 200)}), so it writes its skills freely. ${remedy}`;
  return { status: "failed", message };
}
