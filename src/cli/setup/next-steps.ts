import { commandFor } from "../../agents/connect/command.js";
import { connectionOf } from "../../agents/connect/connection.js";
import { describeEdit, makeEdits } from "../../agents/connect/settings-files.js";
import { storeHolding } from "../../agents/coverage/places.js";
import type { Host } from "../../agents/hosts/host.js";
import { Fault } from "../../base/fault.js";
import { withTilde } from "../../base/home.js";
import type { Config } from "../../config/config.js";
import { ConfigError } from "../../config/error.js";
import type { StoreConfig } from "../../config/store.js";
import { skillStoresOf } from "../../config/store-lookup.js";
import { maskSecrets } from "../../guard/mask.js";
import { problemsOf } from "../checks/hooks.js";
import { EXIT, type Exit } from "../io.js";
import { offerService } from "../service/service.js";
import { Cancelled, type Dialogue } from "./dialogue.js";
import { commandLine, connectLine, installedHosts, storeOfAgent } from "./installed-agents.js";
import { surveyCoverage } from "./survey.js";
import { placeLines } from "./survey-text.js";

/** Offers to connect the agents whose skills are gated and to keep the gateway running, and says what is left to do. */
export async function followUp(dialogue: Dialogue, config: Config, connectAll = false): Promise<Exit> {
  const hosts = installedHosts().filter((host) => storeOfAgent(config, host));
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
  const { places } = surveyCoverage(config);
  const isHooked = (store: StoreConfig) =>
    places.some(({ place }) => storeHolding(config, place) === store && place.hosts.length > 0);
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

async function connect({ ask, say, warn }: Dialogue, host: Host, config: Config, isAgreed: boolean): Promise<boolean> {
  const connection = await connectionOf(host);
  const edits = connection.edits(commandFor(config.file));
  if (edits.length > 0) {
    if (!isAgreed && !ask) return false;
    // The lines around the edit may hold the host's API keys.
    say(`Connecting ${host.title} takes this edit:\n${maskSecrets(edits.map(describeEdit).join("\n"))}`);
    if (!isAgreed && !(await ask?.confirm(`Connect ${host.title}?`, true))) return false;
    makeEdits(edits);
  }
  say(
    edits.length > 0
      ? `Connected ${host.title}. ${connection.connector.nextStep}`
      : `${host.title} is connected already.`,
  );
  for (const { message } of problemsOf(connection, config)) warn(message);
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
