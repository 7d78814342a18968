import { commandFor, warningsAbout } from "../../agents/connect/connection.js";
import { describeEdit, makeEdits } from "../../agents/connect/file-edits.js";
import { storeHolding } from "../../agents/coverage/status.js";
import type { ConnectableHost } from "../../agents/hosts/host.js";
import { isConnectable } from "../../agents/hosts/index.js";
import { Fault } from "../../base/fault.js";
import { withTilde } from "../../base/home.js";
import type { Config } from "../../config/config.js";
import { ConfigError } from "../../config/error.js";
import type { StoreConfig } from "../../config/store.js";
import { skillStoresOf } from "../../config/store-lookup.js";
import { maskSecrets } from "../../guard/mask.js";
import { surveyCoverage } from "../checks/coverage.js";
import { placeLines } from "../checks/coverage-text.js";
import { hasStore } from "../checks/remedies.js";
import { EXIT, type Exit } from "../io.js";
import { offerService } from "../service/service.js";
import { commandLine, connectLine, installedHosts } from "./agents.js";
import { Cancelled, type Dialogue } from "./dialogue.js";

/** Offers to connect the agents whose skills are gated and to keep the gateway running, and says what is left to do. */
export async function followUp(dialogue: Dialogue, config: Config, connectAll = false): Promise<Exit> {
  const hosts = installedHosts()
    .filter(isConnectable)
    .filter((host) => hasStore(config, host));
  const unconnected = new Set(hosts);
  let exit: Exit = EXIT.done;
  for (const host of hosts) {
    try {
      if (await connect(dialogue, host, config, connectAll)) unconnected.delete(host);
    } catch (error) {
      if (error instanceof Cancelled) break;
      if (!(error instanceof ConfigError || error instanceof Fault)) throw error;
      dialogue.warn(`${host.title} was not connected. ${error.message}`);
      if (connectAll) exit = EXIT.refused;
    }
  }

  const { file } = config;
  const list = (heading: string, lines: string[]) =>
    lines.length > 0 && dialogue.say([heading, ...lines.map((line) => `  ${line}`)].join("\n"));
  list(
    "Until an agent is connected, it writes its skills as before. To connect:",
    [...unconnected].map((host) => connectLine(host, file)),
  );
  const { places } = await surveyCoverage(config);
  const isHooked = (store: StoreConfig) =>
    places.some(({ place }) => storeHolding(config, place) === store && place.hosts.some(isConnectable));
  list(
    `For these, give the agent "${commandLine("mcp --store NAME", file)}" as an MCP server, or have it run "skillgate propose":`,
    skillStoresOf(config)
      .filter((store) => !isHooked(store))
      .map(({ name, dir }) => `${name}: ${withTilde(dir)}`),
  );
  const open = placeLines(places.filter(({ gap }) => gap));
  if (open.length > 0)
    dialogue.say(["Agents also load skills from these places, which are not gated:", ...open].join("\n"));
  const isServing = file && Object.keys(config.platforms).length > 0 && (await offerService(dialogue, file));
  if (!isServing) dialogue.say(howToReview(config));
  dialogue.end(`"${commandLine("doctor", file)}" checks the whole set-up.`);
  return exit;
}

async function connect(
  { ask, say, warn }: Dialogue,
  host: ConnectableHost,
  config: Config,
  isAgreed: boolean,
): Promise<boolean> {
  const connector = await host.connector();
  const edits = connector.edits(commandFor(config.file));
  if (edits.length > 0) {
    if (!isAgreed && !ask) return false;
    // The lines around the edit may hold the host's API keys.
    say(`Connecting ${host.title} takes this edit:\n${maskSecrets(edits.map(describeEdit).join("\n"))}`);
    if (!isAgreed && !(await ask?.confirm(`Connect ${host.title}?`, true))) return false;
    makeEdits(edits);
  }
  say(edits.length > 0 ? `Connected ${host.title}. ${connector.nextStep}` : `${host.title} is connected already.`);
  for (const warning of warningsAbout(host, connector, config)) warn(warning);
  return true;
}

function howToReview({ file, platforms }: Config): string {
  if (Object.keys(platforms).length === 0) return `To decide on the changes that wait: ${commandLine("review", file)}`;
  return [
    "Cards are sent while the gateway runs. Start it with:",
    `  ${commandLine("serve", file)}`,
    "Or keep it running across logins and reboots:",
    `  ${commandLine("service install", file)}`,
  ].join("\n");
}
