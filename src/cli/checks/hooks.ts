import { type ExecFileException, execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { lasting, RUNS_FROM_CACHE, runsFromCache } from "../../agents/connect/command.js";
import type { AgentConnection } from "../../agents/connect/connection.js";
import { connectionOf } from "../../agents/connect/connection.js";
import { holdsChanges } from "../../agents/coverage/places.js";
import { findProjects } from "../../agents/coverage/projects.js";
import { wantsRemoteGateway } from "../../agents/gateway/gateway.js";
import type { Host } from "../../agents/hosts/host.js";
import { VERSION } from "../../agents/version.js";
import { attempt, messageOf } from "../../base/fault.js";
import { withTilde } from "../../base/home.js";
import { shellWord } from "../../base/shell/syntax.js";
import { visible } from "../../chat/text.js";
import { runOutside } from "../../checks/outside-command.js";
import type { Config } from "../../config/config.js";
import { locateConfig } from "../../config/document.js";
import type { HookStatus } from "../../gate/index.js";
import { isAllAuto } from "../../gate/index.js";
import { maskSecrets } from "../../guard/mask.js";
import { SKILL_FILE } from "../../skills/files.js";
import { resolveLinks } from "../../skills/links.js";
import { failed, ok, type Result, warning, withRemedy } from "../check-result.js";
import { storeAddLine } from "../setup/config-writer.js";
import { connectLine, installedHosts, skillStoreAt, storeOfAgent } from "../setup/installed-agents.js";

const TIME_LIMIT_MS = 30_000;

/** For `status` and `serve`: the hooks of the agents that this config is for. It starts no agent, which is slow. */
export async function tryHooks(config: Config): Promise<HookStatus[]> {
  const statuses: HookStatus[] = [];
  for (const host of installedHosts()) {
    const agent = { agent: host.name, title: host.title };
    const isOurs = storeOfAgent(config, host) !== undefined;
    try {
      const results = await checkHook(config, host, { startsAgent: false });
      const failure = results.find(({ status }) => status === "failed");
      const [first] = results;
      // What the policy leaves open is no fault of the hook's.
      const ofPolicy = storeWarnings(host, config);
      const doubt = results.find(({ status, message }) => status === "warning" && !ofPolicy.includes(message));
      if (failure) statuses.push({ ...agent, state: "broken", problem: withRemedy(failure) });
      else if (!isOurs || !first) continue;
      else if (!(await connectionOf(host)).installedCommand())
        statuses.push({ ...agent, state: "not_connected", problem: withRemedy(first) });
      else
        statuses.push(
          doubt ? { ...agent, state: "doubtful", problem: withRemedy(doubt) } : { ...agent, state: "works" },
        );
    } catch (error) {
      if (isOurs) statuses.push({ ...agent, state: "broken", problem: maskSecrets(messageOf(error)) });
    }
  }
  return statuses;
}

export async function checkHook(config: Config, host: Host, { startsAgent = true } = {}): Promise<Result[]> {
  const connection = await connectionOf(host);
  const { title } = host;
  const mendedByConnect = (result: Result) => ({ ...result, command: connectLine(host, config.file) });
  const store = storeOfAgent(config, host);
  const command = connection.installedCommand();
  if (!command) {
    const writes = `so it writes its ${store?.files ? "files" : "skills"} itself.`;
    if (connection.lacksPlugin()) {
      return [
        mendedByConnect(failed(`${title} enables the plugin but does not have it, as in a cloned profile, ${writes}`)),
      ];
    }
    const usesQueue = host.importQueue && store?.hermesQueue;
    return store && !usesQueue ? [mendedByConnect(warning(`${title} is not connected, ${writes}`))] : [];
  }
  const itsConfig = locateConfig(command.find((_, index) => command[index - 1] === "--config"));
  if ((itsConfig && resolveLinks(itsConfig)) !== (config.file && resolveLinks(config.file))) {
    const problem = `${title} is connected to ${itsConfig ?? "the defaults"}, not to this config`;
    return [store ? mendedByConnect(failed(`${problem}.`)) : ok(`${problem}, which has none of its skills.`)];
  }
  const problems = problemsOf(connection, config);
  const obstacles = problems.filter(({ status }) => status === "failed");
  if (obstacles.length > 0) return obstacles;
  // With a remote gateway, the stores are in its config.
  if (!store && !wantsRemoteGateway()) return problems.map(({ message }) => failed(message));

  // A skill planted among the waiting changes is denied in every mode, and outright, so no change or card comes of it.
  const planted = connection.connector.trialCall(
    join((store ?? config.stores[0])?.pendingDir ?? "", "doctor", SKILL_FILE),
  );
  const problem = (await tryWrite(connection, command, planted)) ?? (await trySingleFile(config, connection, command));
  if (problem) return [...problems, mendedByConnect(failed(`The hook in ${title} does not stop a write: ${problem}.`))];
  const version = await versionRunBy(command);
  // It would stop the trial write, and then find a ledger that it cannot open.
  if (version && version !== VERSION)
    return [
      ...problems,
      mendedByConnect(failed(`The hook in ${title} runs skillgate ${version}, and this is ${VERSION}.`)),
    ];
  const inAgent = startsAgent || !connection.connector.plugin?.probe ? connection.verify() : undefined;
  if (connection.edits(lasting(command)).length === 0) {
    return [...problems, inAgent ?? ok(`The hook in ${title} stopped a trial write.`)];
  }
  // An edit may be the very reason why the agent does not run it at all.
  const outdated =
    inAgent?.status === "failed"
      ? failed(`${inAgent.message} The hook is out of date or was edited.`)
      : warning(`The hook in ${title} is out of date or was edited, and may miss some writes.`);
  return [...problems, mendedByConnect(outdated)];
}

async function versionRunBy(command: string[]): Promise<string | undefined> {
  const options = { cwd: tmpdir(), env: process.env, timeLimitMs: TIME_LIMIT_MS };
  const result = await runOutside([...command, "--version"], options);
  return "problem" in result || result.status !== 0 ? undefined : /^\d+\.\d+\.\d+$/m.exec(result.output)?.[0];
}

/** What would keep a connected agent's changes from being reviewed as the user expects, each with its remedy. */
export function problemsOf(connection: AgentConnection, config: Config): Result[] {
  const switchFiles = connection.connector.offSwitch?.projectFiles ?? [];
  const projects = findProjects(switchFiles, config.projects?.under ?? [], []).map(({ path }) => path);
  return [
    ...(wantsRemoteGateway() ? [] : storeWarnings(connection.host, config).map(warning)),
    ...connection.problems([process.cwd(), ...projects]),
    ...(runsFromCache() ? [warning(`${RUNS_FROM_CACHE}, and connect again.`)] : []),
  ];
}

function storeWarnings({ title, skillsDirs }: Host, config: Config): string[] {
  const where = config.file ?? 'a config ("skillgate init" makes one)';
  const inUse = skillsDirs.filter((dir) => skillStoreAt(config, dir) || existsSync(dir));
  return (inUse.length > 0 ? inUse : skillsDirs.slice(0, 1)).flatMap((dir) => {
    const store = skillStoreAt(config, dir);
    if (!store) {
      return `${title} loads skills from ${dir}, which is in no store, so writes there are not gated. Run: ${storeAddLine(config, { dir })}`;
    }
    return isAllAuto(store)
      ? `The store "${store.name}" is in auto mode, so changes are recorded but wait for nobody. To review them, set evolution_mode: confirm in ${where}.`
      : [];
  });
}

/** Through the shell, since a file tool's write to a gated file would become a change. */
async function trySingleFile(config: Config, connection: AgentConnection, command: string[]) {
  const { host, connector } = connection;
  const [pattern] = config.stores.flatMap((store) => (holdsChanges(store, [host]) && store.files) || []);
  if (!pattern || wantsRemoteGateway()) return undefined;
  const path = pattern.replace(/\*+/g, "doctor");
  const problem = await tryWrite(connection, command, connector.trialShellCall(`echo trial > ${shellWord(path)}`));
  return problem && `for ${withTilde(path)}, ${problem}`;
}

/** Asks the installed command about a call. The host would carry it out, so nothing is written either way. */
async function tryWrite(
  { host, connector }: AgentConnection,
  [program = "", ...args]: string[],
  call: object,
): Promise<string | undefined> {
  const options = { cwd: host.home, timeout: TIME_LIMIT_MS, killSignal: "SIGKILL" } as const;
  const running = promisify(execFile)(program, [...args, "hook", host.name], options);
  // A program that ends without reading its input has still run.
  running.child.stdin?.on("error", () => {}).end(`${JSON.stringify(call)}\n`);
  const ended: Partial<ExecFileException> = await running.catch((error) => error);
  const { code: status, killed, signal, stdout = "", stderr = "" } = ended;
  if (killed) return `it gave no answer in ${TIME_LIMIT_MS / 1000} s`;
  if (typeof status === "string") return `${program} could not be started (${status})`;
  const isDenied = attempt(() => connector.isDenial(Object(JSON.parse(stdout))), false);
  if (!status && !signal) return isDenied ? undefined : "it let a trial write through";
  const said = /^\w*Error\b.*/m.exec(stderr)?.[0] ?? stderr.trim();
  return `it ended with status ${status ?? signal}${said ? ` (${visible(said)})` : ""}`;
}
