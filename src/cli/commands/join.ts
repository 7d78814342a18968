import { existsSync, unlinkSync } from "node:fs";
import { resolve } from "node:path";
import { commandFor } from "../../agents/connect/command.js";
import { connectionOf } from "../../agents/connect/connection.js";
import { FollowedGateway } from "../../agents/gateway/following.js";
import { RemoteGateway } from "../../agents/gateway/remote.js";
import { expandHome, withTilde } from "../../base/home.js";
import { counted } from "../../base/text.js";
import { defaultConfigFile } from "../../config/document.js";
import { ConfigError } from "../../config/error.js";
import { isUnused } from "../../fleet/followed-folder.js";
import { linksInto } from "../../fleet/links.js";
import { loadConfig } from "../../load-config.js";
import { SKILL_FILE } from "../../skills/files.js";
import { some } from "../check-result.js";
import { type CommonOptions, EXIT, type Exit, type Handler, type Io, report } from "../io.js";
import { requireOwnBots } from "../setup/bot.js";
import { createFolder, gatewayEdits, pathProblem } from "../setup/config-writer.js";
import { Cancelled, editIfAgreed, terminalDialogue } from "../setup/dialogue.js";
import { saveTokens } from "../setup/files.js";
import { installedHosts } from "../setup/installed-agents.js";

export const join: Handler<"join"> = async ([address = ""], options) => {
  const { io } = options;
  const config = loadConfig(options.config, { secrets: true });
  const former = config.gateway?.isMounted ? undefined : config.gateway;
  const given = options.dir ?? former?.store.dir;
  if (!given) throw new ConfigError("Give --dir a new folder for the shared skills, such as ~/team-skills.");
  const [dir = "", ...links] = [given, ...(options.link ?? [])].map((path) => resolve(expandHome(path)));
  const isRejoin = former?.store.dir === dir;
  const taken = `${dir} is not empty, and is to hold only the shared skills. Give --dir a new folder, and --link the agent's own.`;
  const problem = [dir, ...links].map(pathProblem).find(Boolean) ?? (isRejoin || isUnused(dir) ? undefined : taken);
  if (problem) throw new ConfigError(problem);

  // The saved token goes only to the gateway that it is for, and only to add links. Otherwise a new one may be meant.
  const saved = links.length > 0 && former?.url === address.replace(/\/+$/, "") && former.token;
  const token = process.env.SKILLGATE_TOKEN?.trim() || saved || (await askForToken(io));
  const remote = new RemoteGateway({ address, token });
  await remote.head({});

  const file = config.file ?? defaultConfigFile();
  const link = [...new Set([...(former?.links ?? []), ...links])];
  const edits = gatewayEdits(config, { url: remote.url, dir, ...(link.length > 0 && { link: link.map(withTilde) }) });
  const connections = await Promise.all(installedHosts().map(connectionOf));
  for (const { host } of connections) requireOwnBots(config, host);
  edits.push(...connections.flatMap((connection) => connection.edits(commandFor(file))));
  if (!(await editIfAgreed(edits, options))) return EXIT.refused;
  saveTokens(file, { SKILLGATE_TOKEN: token });
  createFolder(dir, () => {});
  if (former && !isRejoin) {
    for (const into of former.links) for (const stale of linksInto(former.store.dir, into)) unlinkSync(stale);
    io.warn(
      `${withTilde(former.store.dir)} is no longer synced or gated, and the links to it are gone. Move out what you need, such as .env files, and delete it.`,
    );
  }

  const exit = await sync([], { ...options, config: file });
  for (const connection of connections) {
    const { host, connector } = connection;
    io.print(`${host.title} is connected. ${connector.nextStep}`);
    for (const { message } of connection.problems([process.cwd()])) io.warn(message);
    if (!host.skillsDirs.some((each) => [dir, ...link].includes(each)))
      io.print(
        `For ${host.title} to load the shared skills, run: skillgate join ${remote.url} --link ${withTilde(host.skillsDirs[0] ?? "")}`,
      );
  }
  return exit;
};

async function askForToken(io: Io): Promise<string> {
  const missing = new ConfigError(
    "Set SKILLGATE_TOKEN to this machine's token, from http.agents in the gateway's config.",
  );
  const asking = io.isAttended && (await terminalDialogue("skillgate join", io)).ask?.secret("This machine's token");
  const token = await Promise.resolve(asking).catch((error) =>
    Promise.reject(error instanceof Cancelled ? missing : error),
  );
  if (!token) throw missing;
  return token;
}

export async function sync(_: string[], options: CommonOptions): Promise<Exit> {
  const config = loadConfig(options.config, { secrets: true });
  const { gateway } = config;
  if (!gateway || gateway.isMounted)
    throw new ConfigError('This machine follows no gateway. "skillgate join" makes it.');
  const remote = new FollowedGateway(config, gateway, options.io.warn);
  const { commit, written, unsettled, notices, unsent, refusals } = await remote.sync();
  const dir = withTilde(gateway.store.dir);
  return report(options, { success: true, commit }, [
    written.length > 0 &&
      `Synced ${some(written.map((folder) => (existsSync(resolve(gateway.store.dir, folder, SKILL_FILE)) ? folder : `${folder} (removed)`)))}.`,
    ...notices,
    ...refusals,
    unsent > 0 && `${counted(unsent, "change")} could not be sent yet.`,
    !options.json && (await remote.briefing()),
    unsettled.length > 0 ? `${dir} is as approved, except for ${some(unsettled)}.` : `${dir} is up to date.`,
  ]);
}
