import { readText } from "../../agents/connect/settings-files.js";
import { withTilde } from "../../base/home.js";
import { Refusal } from "../../base/refusal.js";
import { locateConfig } from "../../config/document.js";
import { ConfigError } from "../../config/error.js";
import type { Io } from "../io.js";
import { EXIT, type Exit, type Handler, report } from "../io.js";
import type { ServiceManager } from "../service/manager.js";
import { installService, removeService, serviceFor, serviceManager } from "../service/service.js";
import { unattended } from "../setup/dialogue.js";

const NOT_INSTALLED = 'No service is installed. "skillgate service install" installs one.';

export const serviceInstall: Handler<"service install"> = async (_, { io, config, print }) => {
  const manager = serviceManager();
  if (manager instanceof Refusal) return manager;
  const configFile = locateConfig(config);
  if (!configFile)
    throw new ConfigError('There is no config for a service to run with. Make one with "skillgate init".');
  if (print) return printFile(manager.definition(serviceFor(configFile)), io);
  return (await installService(manager, configFile, unattended(io))) ?? EXIT.done;
};

export const serviceRemove: Handler<"service remove"> = async (_, options) => {
  const manager = serviceManager();
  if (manager instanceof Refusal) return manager;
  const installed = readText(manager.file);
  if (options.print) return printFile(installed, options.io);
  if (installed === undefined) return report(options, {}, ["No service is installed, so there is nothing to remove."]);
  const removed = `Stopped the gateway, and removed ${withTilde(manager.file)}.`;
  const message = `${removed} Changes still wait for you, but no card is sent.`;
  return (await removeService(manager)) ?? report(options, {}, [message]);
};

export const serviceStatus: Handler<"service status"> = async (_, options) => {
  const manager = serviceManager();
  if (manager instanceof Refusal) return manager;
  if (options.print) return printFile(readText(manager.file), options.io);
  const installed = readText(manager.file) !== undefined;
  const running = installed && manager.isRunning();
  if (options.json) options.io.printJson({ installed, running, file: manager.file });
  else options.io.print(installed ? describe(manager, running) : NOT_INSTALLED);
  return running ? EXIT.done : EXIT.refused;
};

function printFile(text: string | undefined, io: Io): Exit | Refusal {
  if (text === undefined) return new Refusal("not_installed", NOT_INSTALLED);
  io.stdout.write(text);
  return EXIT.done;
}

function describe(manager: ServiceManager, running: boolean): string {
  const lines = running
    ? ["The service is running.", manager.limit()]
    : [
        "The service is installed, but not running.",
        manager.problem() ?? 'Its log says why. "skillgate service install" starts it anew.',
      ];
  return [...lines, `File: ${withTilde(manager.file)}`, `Log: ${manager.logCommand}`].filter(Boolean).join("\n");
}
