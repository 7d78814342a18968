import { existsSync } from "node:fs";
import { commandFor } from "../../agents/connect/command.js";
import { connectionOf } from "../../agents/connect/connection.js";
import { remoteGatewayOf, wantsRemoteGateway } from "../../agents/gateway/gateway.js";
import { mountedAmong } from "../../agents/gateway/routing.js";
import { hosts } from "../../agents/hosts/index.js";
import { usualStores } from "../../agents/judge/screen.js";
import { defaultConfigFile } from "../../config/document.js";
import { ConfigError } from "../../config/error.js";
import { skillStoresOf } from "../../config/store-lookup.js";
import { loadConfig } from "../../load-config.js";
import { problemsOf } from "../checks/hooks.js";
import { type CommonOptions, EXIT, type Exit } from "../io.js";
import { requireOwnBots } from "../setup/bot.js";
import { gatewayEdits } from "../setup/config-writer.js";
import { editIfAgreed } from "../setup/dialogue.js";
import { saveTokens } from "../setup/files.js";

interface Options extends CommonOptions {
  yes?: boolean;
  remove?: boolean;
}

export async function run([agent]: string[], options: Options): Promise<Exit> {
  const { io } = options;
  const host = hosts().find(({ name }) => name === agent);
  if (!host) throw new ConfigError(`There is no agent called ${agent}. "skillgate connect --help" lists them.`);
  const connection = await connectionOf(host);
  const { connector } = connection;
  if (options.remove) {
    // The config is not read: a broken one is a reason to want out.
    const [edits, leftBehind] = [connection.edits(undefined), connection.leftBehind()];
    if (!(await editIfAgreed(edits, options))) return EXIT.refused;
    io.print(
      edits.length > 0 ? `Disconnected ${host.title}. Restart it to finish.` : `${host.title} is not connected.`,
    );
    if (edits.length > 0 && leftBehind) io.print(leftBehind);
    return EXIT.done;
  }

  const config = loadConfig(options.config);
  requireOwnBots(config, host);
  // An agent that is started without the variables must still reach the gateway. On the gateway itself, it does anyway.
  const remote =
    wantsRemoteGateway() && !config.gateway && !config.http ? await remoteGatewayOf(config, io.warn) : undefined;
  const file = remote ? (config.file ?? defaultConfigFile()) : config.file;
  const [{ dir = "" } = {}] = remote ? mountedAmong(config.file ? skillStoresOf(config) : usualStores(host)) : [];
  const saving = remote ? gatewayEdits(config, { url: remote.url, dir, mounted: true }) : [];
  const edits = [...saving, ...connection.edits(commandFor(file))];
  if (!existsSync(host.home)) io.warn(`${host.home} does not exist yet. Is ${host.title} installed for this user?`);
  if (!(await editIfAgreed(edits, options))) return EXIT.refused;
  if (remote && file) saveTokens(file, { SKILLGATE_TOKEN: remote.token });
  io.print(
    `${edits.length > 0 ? `Connected ${host.title}` : `${host.title} is already connected`}. ${connector.nextStep}`,
  );
  for (const { message } of problemsOf(connection, config)) io.warn(message);
  return EXIT.done;
}
