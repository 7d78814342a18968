import { readSettings } from "../../agents/connect/file-edits.js";
import { withTilde } from "../../base/home.js";
import { Refusal } from "../../base/refusal.js";
import { locateConfig } from "../../config/document.js";
import { ConfigError } from "../../config/error.js";
import { type CommonOptions, EXIT, type Exit, refuse } from "../io.js";
import type { ServiceManager } from "../service/manager.js";
import { installService, removeService, serviceFor, serviceManager } from "../service/service.js";
import { unattended } from "../setup/dialogue.js";

interface Options extends CommonOptions {
  action: "install" | "status" | "remove";
  print?: boolean;
}

const NOT_INSTALLED = 'No service is installed. "skillgate service install" installs one.';

export async function run(_: string[], options: Options): Promise<Exit> {
  const { io } = options;
  const manager = serviceManager();
  if (manager instanceof Refusal) return refuse(manager, options);
  if (options.action === "install") return install(manager, options);
  const installed = readSettings(manager.file);
  if (options.print) {
    if (installed === undefined) return refuse(new Refusal("not_installed", NOT_INSTALLED), options);
    io.stdout.write(installed);
    return EXIT.done;
  }
  if (options.action === "status") return status(manager, installed !== undefined, options);

  const refusal = installed === undefined ? undefined : await removeService(manager);
  if (refusal) return refuse(refusal, options);
  io.print(
    installed === undefined
      ? "No service is installed, so there is nothing to remove."
      : `Stopped the gateway, and removed ${withTilde(manager.file)}. Changes still wait for you, but no card is sent.`,
  );
  return EXIT.done;
}

async function install(manager: ServiceManager, options: Options): Promise<Exit> {
  const { io } = options;
  const configFile = locateConfig(options.config);
  if (!configFile)
    throw new ConfigError('There is no config for a service to run with. Make one with "skillgate init".');
  if (options.print) {
    io.stdout.write(manager.definition(serviceFor(configFile)));
    return EXIT.done;
  }
  const refusal = await installService(manager, configFile, unattended(io));
  return refusal ? refuse(refusal, options) : EXIT.done;
}

function status(manager: ServiceManager, installed: boolean, { io, json }: Options): Exit {
  const { file, logCommand } = manager;
  const running = installed && manager.isRunning();
  if (json) io.printJson({ installed, running, file });
  else if (!installed) io.print(NOT_INSTALLED);
  else {
    const lines = running
      ? ["The service is running.", manager.limit()]
      : [
          "The service is installed, but not running.",
          manager.problem() ?? 'Its log says why. "skillgate service install" starts it anew.',
        ];
    io.print([...lines, `File: ${withTilde(file)}`, `Log: ${logCommand}`].filter(Boolean).join("\n"));
  }
  return running ? EXIT.done : EXIT.refused;
}
