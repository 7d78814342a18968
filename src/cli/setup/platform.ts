import type { PlatformDescriptor } from "../../../adapters/descriptor.js";
import { PLATFORMS } from "../../../adapters/platforms.js";
import { Refusal } from "../../base/refusal.js";
import { visible } from "../../chat/text.js";
import type { Variables } from "../../config/document.js";
import { ConfigError } from "../../config/error.js";
import { type Bot, checkBot, inspectBot, pairingInstructions, type Tokens } from "./bot.js";
import type { Dialogue } from "./dialogue.js";
import { type PairedChat, pair } from "./pairing.js";

/** With a `memoryChat`, the cards about memory go there, and not to `place`. */
export type PairedBot = Bot & PairedChat & { memoryChat?: PairedChat["place"] | undefined };

/** Gives their names. */
export function choosePlatforms({ ask }: Dialogue, known: Variables): string[] | Promise<string[]> {
  const withToken = PLATFORMS.filter(({ tokens }) => tokens.some(({ variable }) => known[variable]));
  const namesOf = (platforms: PlatformDescriptor[]) => platforms.map(({ name }) => name);
  if (!ask) return namesOf(withToken);
  const choices = PLATFORMS.map(({ name, title }) => ({ value: name, label: title }));
  const message = "Where do you want to review? With none chosen, it is the terminal.";
  return ask.some(message, choices, namesOf(withToken.length > 0 ? withToken : PLATFORMS.slice(0, 1)));
}

/** Undefined when the person leaves the platform out. With nobody to ask, the first trouble is a refusal. */
export async function obtainBot(
  dialogue: Dialogue,
  platform: PlatformDescriptor,
  known: Variables,
  proxy: string | undefined,
): Promise<Bot | Refusal | undefined> {
  const { title, tokens: needed } = platform;
  const { makeBot, manifest } = platform.setUp;
  const { ask } = dialogue;
  const tokens: Tokens = Object.fromEntries(needed.map(({ variable }) => [variable, known[variable]?.trim() ?? ""]));
  const missing = Object.keys(tokens).filter((variable) => !tokens[variable]);
  const steps = [`Make a ${title} bot for skillgate alone, even if your agent has one:`, ...makeBot].join("\n");
  if (!ask) {
    if (missing.length === 0) return checkBot(platform, tokens, proxy);
    throw new ConfigError([`Export ${missing.join(" and ")}. ${steps}`, ...(manifest ? [manifest] : [])].join("\n"));
  }

  if (missing.length === 0 && (await ask.confirm(`Use the ${title} bot in ${Object.keys(tokens).join(", ")}?`, true))) {
    const bot = await checkBot(platform, tokens, proxy);
    if (!(bot instanceof Refusal)) return bot;
    dialogue.warn(bot.error);
  }
  dialogue.say(steps);
  if (manifest) dialogue.print(`\n${manifest}\n`);
  for (;;) {
    for (const { variable, label } of needed) {
      const typed = await ask.secret(`Paste the ${label}, or press Enter to leave ${title} out`);
      if (!typed) return undefined;
      tokens[variable] = typed;
    }
    const bot = await checkBot(platform, tokens, proxy);
    if (!(bot instanceof Refusal)) return bot;
    dialogue.warn(bot.error);
  }
}

/** Undefined and a refusal mean the same as for `obtainBot`. */
export async function pairWith(dialogue: Dialogue, bot: Bot): Promise<PairedBot | Refusal | undefined> {
  const { ask, say, warn } = dialogue;
  const { title } = bot.platform;
  say(`${title} knows the bot as ${visible(bot.identity.name, 60)}.`);
  for (;;) {
    const pairing = await pair(bot.adapter, { onCode: (code) => say(pairingInstructions(bot, code)), onProblem: warn });
    if (pairing instanceof Refusal) {
      if (!ask) return pairing;
      warn(pairing.error);
      if (await ask.confirm(`Pair again? No leaves ${title} out.`, true)) continue;
      return undefined;
    }
    const { user, place, direct } = pairing;
    const where = direct ? "a private chat" : `channel ${place.channel}, where every member can read the cards`;
    say(`Paired with ${visible(user.name, 60)} (${user.id}) in ${where}.`);

    const inspection = await inspectBot(bot.adapter, [place]);
    const problems = inspection instanceof Refusal ? [inspection.error] : inspection.problems;
    for (const problem of problems) warn(problem);
    const again = problems.length > 0 && (await ask?.confirm("Pair somewhere else? No keeps this place.", false));
    if (!again) return { ...bot, ...pairing };
  }
}

/** Where the cards about memory should go, if the bot was paired in a group. */
export async function chooseMemoryChat(dialogue: Dialogue, bot: PairedBot): Promise<PairedChat["place"] | undefined> {
  const { ask, say, warn } = dialogue;
  if (bot.direct) return undefined;
  say(`Memory is personal, so ${bot.platform.title} channel ${bot.place.channel} only learns that a change waits.`);
  while (await ask?.confirm("Pair a private chat for its cards? With no, you ask the bot for them there.", true)) {
    const second = await pairWith(dialogue, bot);
    if (!second || second instanceof Refusal) continue;
    if (second.direct && second.user.id === bot.user.id) return second.place;
    warn("Send the code in a private chat with the bot, from the account that you paired before.");
  }
  return undefined;
}
