import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { warningsAbout } from "../../agents/connect/connection.js";
import { holdsChanges } from "../../agents/coverage/status.js";
import { wantsRemoteGateway } from "../../agents/gateway/gateway.js";
import type { Connector, Host } from "../../agents/hosts/host.js";
import { shellWord } from "../../agents/shell/syntax.js";
import { codeOf } from "../../base/fault.js";
import { withTilde } from "../../base/home.js";
import { visible } from "../../chat/text.js";
import type { Config } from "../../config/config.js";
import { locateConfig } from "../../config/document.js";
import { skillStoresOf, storePathAt } from "../../config/store-lookup.js";
import { resolveLinks } from "../../skills/links.js";
import { connectLine } from "../setup/agents.js";
import { failed, ok, type Result, warning } from "./check.js";
import { fileStoreOf } from "./remedies.js";

const TIME_LIMIT_MS = 30_000;

export async function checkHook(config: Config, host: Host): Promise<Result[]> {
  const connector = await host.connector?.();
  if (!connector) return [];
  const { title, skillsDirs } = host;
  const connect = `Run: ${connectLine(host, config.file)}`;
  const ofSkills = skillStoresOf(config).find((each) =>
    skillsDirs.some((dir) => storePathAt({ stores: [each] }, dir, dir)),
  );
  const store = ofSkills ?? fileStoreOf(config, host);
  const command = connector.installedCommand();
  if (!command) {
    const lack = connector.lack?.();
    if (lack) return [failed(`${lack} ${connect}`)];
    const isOpen = store && !store.hermesQueue;
    return isOpen
      ? [warning(`${title} is not connected, so it writes its ${ofSkills ? "skills" : "files"} itself. ${connect}`)]
      : [];
  }
  const itsConfig = locateConfig(command.find((_, index) => command[index - 1] === "--config"));
  if ((itsConfig && resolveLinks(itsConfig)) !== (config.file && resolveLinks(config.file))) {
    const problem = `${title} is connected to ${itsConfig ?? "the defaults"}, not to this config`;
    return [store ? failed(`${problem}. ${connect}`) : ok(`${problem}, which has none of its skills.`)];
  }
  const obstacles = connector.problems?.().filter(({ status }) => status === "failed") ?? [];
  if (obstacles.length > 0) return obstacles;
  const warnings = warningsAbout(host, connector, config);
  // With a remote gateway, the stores are in its config.
  if (!store && !wantsRemoteGateway()) return warnings.map(failed);

  const pendingDir = (store ?? config.stores[0])?.pendingDir ?? "";
  const verdict = async () => {
    // A skill planted among the waiting changes is denied in every mode, and outright, so no change or card comes of it.
    const planted = connector.trialCall(join(pendingDir, "doctor", "SKILL.md"));
    const problem = tryWrite(host, connector, command, planted) ?? trySingleFile(config, host, connector, command);
    if (problem) return failed(`The hook in ${title} does not stop a write: ${problem}. ${connect}`);
    const inAgent = await connector.verify?.();
    if (connector.edits(command).length === 0) return inAgent ?? ok(`The hook in ${title} stopped a trial write.`);
    // An edit may be the very reason why the agent does not run it at all.
    return inAgent?.status === "failed"
      ? failed(`${inAgent.message} The hook is out of date or was edited. ${connect}`)
      : warning(`The hook in ${title} is out of date or was edited, and may miss some writes. ${connect}`);
  };
  return [...warnings.map(warning), await verdict()];
}

/** Through the shell, since a file tool's write to a gated file would become a change. */
function trySingleFile(config: Config, host: Host, connector: Connector, command: string[]): string | undefined {
  const [pattern] = config.stores.flatMap((store) => (holdsChanges(store, [host]) && store.files) || []);
  if (!pattern || wantsRemoteGateway()) return undefined;
  const path = pattern.replace(/\*+/g, "doctor");
  const problem = tryWrite(host, connector, command, connector.trialShellCall(`echo trial > ${shellWord(path)}`));
  return problem && `for ${withTilde(path)}, ${problem}`;
}

/** Asks the installed command about a call. The host would carry it out, so nothing is written either way. */
function tryWrite(
  host: Host,
  connector: Connector,
  [program = "", ...args]: string[],
  call: object,
): string | undefined {
  const { error, status, stdout, stderr } = spawnSync(program, [...args, "hook", host.name], {
    input: `${JSON.stringify(call)}\n`,
    cwd: host.home,
    encoding: "utf8",
    timeout: TIME_LIMIT_MS,
    killSignal: "SIGKILL",
  });
  if (codeOf(error) === "ETIMEDOUT") return `it gave no answer in ${TIME_LIMIT_MS / 1000} s`;
  // A program that ends without reading its input has still run.
  if (error && codeOf(error) !== "EPIPE") return `${program} could not be started (${codeOf(error)})`;
  if (status === 0) return isDenial(connector, stdout) ? undefined : "it let a trial write through";
  const said = /^\w*Error\b.*/m.exec(stderr)?.[0] ?? stderr.trim();
  return `it ended with status ${status}${said ? ` (${visible(said)})` : ""}`;
}

function isDenial(connector: Connector, output: string): boolean {
  try {
    return connector.isDenial(Object(JSON.parse(output)));
  } catch {
    return false;
  }
}
