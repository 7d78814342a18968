import { homedir } from "node:os";
import { join } from "node:path";
import {
  RESTART_SECONDS,
  requireCommand,
  type Service,
  type ServiceManager,
  SIGNATURE,
  tryCommand,
} from "./manager.js";

const UNIT = "skillgate.service";

/** systemd reads "%" as the start of a specifier, and C's escapes within quotes. */
function word(text: string): string {
  const escaped = text
    .replace(/["\\]/g, "\\$&")
    .replaceAll("%", "%%")
    .replace(/[\n\r]/g, (end) => (end === "\n" ? "\\n" : "\\r"));
  return `"${escaped}"`;
}

function definition({ command: [program = "", ...args], variables }: Service): string {
  // In the arguments, and only there, "$" would name a variable.
  const command = [word(program), ...args.map((argument) => word(argument).replaceAll("$", () => "$$"))];
  return `# ${SIGNATURE}, which replaces it. Keep your own settings in "systemctl --user edit skillgate".
[Unit]
Description=skillgate, the review gateway for an agent's skills
StartLimitIntervalSec=0

[Service]
Type=exec
ExecStart=${command.join(" ")}
${Object.entries(variables)
  .map(([name, value]) => `Environment=${word(`${name}=${value}`)}\n`)
  .join("")}Restart=always
RestartSec=${RESTART_SECONDS}
SyslogIdentifier=skillgate

[Install]
WantedBy=default.target
`;
}

export function systemd(): ServiceManager {
  const file = join(homedir(), ".config/systemd/user", UNIT);
  const user = String(process.getuid?.());
  const lingers = () => tryCommand("loginctl", "show-user", user, "--property=Linger").output === "Linger=yes";
  return {
    file,
    logCommand: "journalctl --user -u skillgate",
    definition,
    problem() {
      const { ok, output } = tryCommand("systemctl", "--user", "show", "--property=Version");
      return ok
        ? undefined
        : `This session has no systemd for its user (${output}). Log in as that user directly, not through su or sudo. In WSL, set systemd=true under [boot] in /etc/wsl.conf. Without systemd, have your own supervisor run "skillgate serve".`;
    },
    async start() {
      // First, since a unit of this name from systemd-run hides the file for as long as it is loaded.
      for (const verb of ["stop", "reset-failed"]) tryCommand("systemctl", "--user", verb, UNIT);
      requireCommand("systemctl", "--user", "daemon-reload");
      // By its path, since the manager may have another XDG_CONFIG_HOME, and would then not look there.
      requireCommand("systemctl", "--user", "enable", file);
      requireCommand("systemctl", "--user", "start", UNIT);
    },
    stop: async () => requireCommand("systemctl", "--user", "disable", "--now", UNIT),
    isRunning: () => tryCommand("systemctl", "--user", "is-active", UNIT).ok,
    keepAfterLogout: () => void tryCommand("loginctl", "--no-ask-password", "enable-linger", user),
    limit: () =>
      lingers()
        ? undefined
        : `It runs only while you are logged in. To have it run from boot: sudo loginctl enable-linger ${user}`,
  };
}
