import { PLATFORMS } from "../../../adapters/platforms.js";
import { hosts } from "../../agents/hosts/index.js";
import { withTilde } from "../../base/home.js";
import { Refusal } from "../../base/refusal.js";
import { defaultConfigFile, locateConfig, type Variables } from "../../config/document.js";
import { ConfigError } from "../../config/error.js";
import { secretsFileOf } from "../../config/folders.js";
import { isServing } from "../../gate/index.js";
import { loadConfig } from "../../load-config.js";
import { entryAt } from "../../skills/read.js";
import { type CommonOptions, EXIT, type Exit } from "../io.js";
import { type Bot, secretsOf } from "../setup/bot.js";
import { chooseFiles, chooseStores } from "../setup/choose-stores.js";
import { createFolder } from "../setup/config-writer.js";
import { Cancelled, type Dialogue, terminalDialogue, unattended } from "../setup/dialogue.js";
import { earlierSetting, saveConfig, savedSecrets, saveTokens, stateDirOf } from "../setup/files.js";
import { FirstConfig } from "../setup/first-config.js";
import { ownerOfFolder } from "../setup/installed-agents.js";
import { followUp } from "../setup/next-steps.js";
import { chooseMemoryChat, choosePlatforms, obtainBot, type PairedBot, pairWith } from "../setup/platform.js";

interface Options extends CommonOptions {
  dir?: string[];
  platform?: string[];
  backgroundOnly?: boolean;
  connect?: boolean;
  force?: boolean;
  yes?: boolean;
}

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
