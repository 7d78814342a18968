import { startDiscordFake } from "./discord.js";
import { startSlackFake } from "./slack.js";
import { startTelegramFake } from "./telegram.js";

export const fakes = { telegram: startTelegramFake, discord: startDiscordFake, slack: startSlackFake };
