import { PLATFORMS } from "../../../adapters/platforms.js";
import { commandFor } from "../../agents/connect/command.js";
import { connectionOf } from "../../agents/connect/connection.js";
import { describeEdit, makeEdits } from "../../agents/connect/settings-files.js";
import { storeHolding } from "../../agents/coverage/places.js";
import type { Host } from "../../agents/hosts/host.js";
import { hosts } from "../../agents/hosts/index.js";
import { Fault } from "../../base/fault.js";
import { withTilde } from "../../base/home.js";
import { Refusal } from "../../base/refusal.js";
import type { Config } from "../../config/config.js";
import { defaultConfigFile, locateConfig, type Variables } from "../../config/document.js";
import { ConfigError } from "../../config/error.js";
import { secretsFileOf } from "../../config/folders.js";
import type { StoreConfig } from "../../config/store.js";
import { skillStoresOf } from "../../config/store-lookup.js";
import { isServing } from "../../gate/index.js";
import { maskSecrets } from "../../guard/mask.js";
import { loadConfig } from "../../load-config.js";
import { entryAt } from "../../skills/read.js";
import { problemsOf } from "../checks/hooks.js";
import { type CommonOptions, EXIT, type Exit } from "../io.js";
import { offerService } from "../service/service.js";
import { type Bot, secretsOf } from "../setup/bot.js";
import { chooseFiles, chooseStores } from "../setup/choose-stores.js";
import { createFolder } from "../setup/config-writer.js";
import { Cancelled, type Dialogue, terminalDialogue, unattended } from "../setup/dialogue.js";
import { earlierSetting, saveConfig, savedSecrets, saveTokens, stateDirOf } from "../setup/files.js";
import { FirstConfig } from "../setup/first-config.js";
import { commandLine, connectLine, installedHosts, ownerOfFolder, storeOfAgent } from "../setup/installed-agents.js";
import { chooseMemoryChat, choosePlatforms, obtainBot, type PairedBot, pairWith } from "../setup/platform.js";
import { surveyCoverage } from "../setup/survey.js";
import { placeLines } from "../setup/survey-text.js";

interface Options extends CommonOptions {
  dir?: string[];
  platform?: string[];
  backgroundOnly?: boolean;
  connect?: boolean;
  force?: boolean;
  yes?: boolean;
}

const QUOTE_SESSIONS =
  "May cards in your private chat quote what you and the agent last said? That sends those words to the platform.";

export async function run(_: string[], options: Options): Promise<Exit> {
  const { io } = options;
  const isAttended = !options.yes && io.isAttended;
  const dialogue = isAttended ? await terminalDialogue("skillgate init", io) : unattended(io);
  const file = locateConfig(options.config) ?? defaultConfigFile();
  const refusal = await writeSetUp(dialogue, file, options).catch((error) => {
    if (error instanceof Cancelled) return new Refusal("cancelled", "Stopped.");
    throw error;
  });
  if (refusal) {
    dialogue.warn(refusal.error);
    dialogue.end("Nothing was written.");
    return EXIT.refused;
  }
  return followUp(dialogue, loadConfig(file), options.connect);
}

/** Every question comes before the first write, so stopping at any of them leaves no trace. */
async function writeSetUp(dialogue: Dialogue, file: string, options: Options): Promise<Refusal | undefined> {
  const mayReplace = async (what: string) =>
    options.force || (await dialogue.ask?.confirm(`Replace ${what}? A copy is kept.`, false));
  const kept = (what: string) => new Refusal("exists", `Kept ${what}. To replace it, run init with --force.`);
  const config = `the config ${withTilde(file)}`;
  if (entryAt(file) && !(await mayReplace(config))) return kept(config);

  const stateDir = stateDirOf(file);
  const { stores, projects } = await chooseStores(dialogue, options.dir, [file, stateDir]);
  const [defaultDir = "", ...otherDirs] = stores;
  const draft = new FirstConfig(file, stateDir, defaultDir);
  for (const dir of otherDirs) draft.gate({ dir });
  for (const gated of await chooseFiles(dialogue, stores, projects)) draft.gate(gated);
  if (await chooseWhatWaits(dialogue, stores, options.backgroundOnly)) draft.letConversationsThrough();
  const saved = savedSecrets(file);
  const known = { ...saved, ...Object.fromEntries(Object.entries(process.env).filter(([, value]) => value)) };
  const platforms = new Set(options.platform ?? (await choosePlatforms(dialogue, known)));
  if (platforms.size > 0 && isServing(stateDir)) {
    return new Refusal("serving", 'Pairing would take the messages of the running "skillgate serve". Stop it first.');
  }
  const bots = await pairBots(dialogue, platforms, known, file);
  if (bots instanceof Refusal) return bots;
  if (draft.hasMemory()) {
    for (const bot of bots) bot.memoryChat = await chooseMemoryChat(dialogue, bot);
  }
  if (
    bots.some(({ direct, memoryChat }) => direct || memoryChat) &&
    (await dialogue.ask?.confirm(QUOTE_SESSIONS, false))
  )
    draft.quoteSessions();

  const tokens = Object.fromEntries(bots.flatMap(secretsOf).map(({ variable, value }) => [variable, value]));
  const secrets = withTilde(secretsFileOf(file));
  const replacesToken = Object.entries(tokens).some(([name, token]) => saved[name] && saved[name] !== token);
  // With a config there, the question has been asked.
  if (replacesToken && !entryAt(file) && !(await mayReplace(`the token in ${secrets}`)))
    return kept(`the token in ${secrets}`);

  if (bots.length > 0) draft.addBots(bots);
  for (const dir of stores) createFolder(dir, dialogue.say);
  const tell = (what: string, copy: string | undefined) =>
    dialogue.say(`Wrote ${what}.${copy ? ` The earlier file is now ${withTilde(copy)}.` : ""}`);
  if (bots.length > 0) tell(`the tokens to ${secrets}, for you alone to read`, saveTokens(file, tokens));
  tell(config, saveConfig(file, draft.text));
  return undefined;
}

async function chooseWhatWaits({ ask }: Dialogue, stores: string[], given: boolean | undefined): Promise<boolean> {
  const agent = stores.map(ownerOfFolder).find((host) => host?.conversationOrigin);
  if (given && !agent) {
    const able = hosts().flatMap(({ title, conversationOrigin }) => (conversationOrigin ? title : []));
    throw new ConfigError(
      `--background-only needs a ${able.join(" or ")} store, since no other agent tells its background changes apart. Leave it out, or gate that agent's skills.`,
    );
  }
  if (given || !agent || !ask) return given ?? false;
  const answer = await ask.one(`Which of the changes that ${agent.title} makes should wait for you?`, [
    { value: "all", label: "All of them" },
    { value: "background", label: "Only background changes", hint: "what it changes in a conversation goes live" },
  ]);
  return answer === "background";
}

/** Every token is checked before anybody is asked to pick up their phone. */
async function pairBots(dialogue: Dialogue, names: Set<string>, known: Variables, file: string) {
  const bots: Bot[] = [];
  for (const platform of [...names].flatMap((chosen) => PLATFORMS.filter(({ name }) => name === chosen))) {
    const bot = await obtainBot(dialogue, platform, known, earlierSetting(file, [platform.name, "proxy"], known));
    if (bot instanceof Refusal) return bot;
    if (bot) bots.push(bot);
  }
  const paired: PairedBot[] = [];
  for (const bot of bots) {
    const result = await pairWith(dialogue, bot);
    if (result instanceof Refusal) return result;
    if (result) paired.push(result);
  }
  return paired;
}

/** Offers to connect the agents whose skills are gated and to keep the gateway running, and says what is left to do. */
async function followUp(dialogue: Dialogue, config: Config, connectAll = false): Promise<Exit> {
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
