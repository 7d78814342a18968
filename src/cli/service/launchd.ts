import { mkdirSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Fault } from "../../base/fault.js";
import {
  RESTART_SECONDS,
  requireCommand,
  type Service,
  type ServiceManager,
  SIGNATURE,
  tryCommand,
} from "./manager.js";

const LABEL = "skillgate.serve";
const LOG = "Library/Logs/skillgate.log";
// launchd gives a job 20 seconds to end.
const UNLOAD_PATIENCE_MS = 25_000;

function element(name: "key" | "string", text: string): string {
  return `<${name}>${text.replace(/[&<>\r]/g, (character) => `&#${character.charCodeAt(0)};`)}</${name}>`;
}

function definition({ command, variables }: Service): string {
  const log = element("string", join(homedir(), LOG));
  const entries = Object.entries(variables).map(([name, value]) => element("key", name) + element("string", value));
  return `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<!-- ${SIGNATURE}, which replaces it. -->
<plist version="1.0">
<dict>
  <key>Label</key><string>${LABEL}</string>
  <key>ProgramArguments</key>
  <array>
    ${command.map((word) => element("string", word)).join("\n    ")}
  </array>
  <key>EnvironmentVariables</key>
  <dict>
    ${entries.join("\n    ")}
  </dict>
  <key>WorkingDirectory</key>${element("string", homedir())}
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><true/>
  <key>ThrottleInterval</key><integer>${RESTART_SECONDS}</integer>
  <key>StandardOutPath</key>${log}
  <key>StandardErrorPath</key>${log}
</dict>
</plist>
`;
}

export function launchd(): ServiceManager {
  const file = join(homedir(), "Library/LaunchAgents", `${LABEL}.plist`);
  const domain = `gui/${process.getuid?.()}`;
  const job = `${domain}/${LABEL}`;
  const describe = () => tryCommand("launchctl", "print", job);

  /** "bootout" can return while the job is still ending, and until it has, "bootstrap" fails. */
  async function stop(): Promise<void> {
    const { output } = tryCommand("launchctl", "bootout", job);
    for (const deadline = Date.now() + UNLOAD_PATIENCE_MS; describe().ok; await sleep(100)) {
      if (Date.now() > deadline)
        throw new Fault(`launchd did not stop ${job} (${output}). Log out and in, and try again.`);
    }
  }

  return {
    file,
    logCommand: `tail ~/${LOG}`,
    definition,
    problem: () =>
      tryCommand("launchctl", "print", domain).ok
        ? undefined
        : "This user is not logged in at the Mac's screen, and launchd runs a user's services only then. Log in there, and run this without sudo.",
    async start() {
      await stop();
      mkdirSync(dirname(join(homedir(), LOG)), { recursive: true, mode: 0o700 });
      requireCommand("launchctl", "enable", job);
      requireCommand("launchctl", "bootstrap", domain, file);
    },
    stop,
    isRunning: () => /^\s*state = running$/m.test(describe().output),
    limit: () => "macOS runs it from your login until you log out, and not while the Mac sleeps.",
  };
}
