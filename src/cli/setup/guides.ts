import slackManifest from "../../../adapters/slack/manifest.json" with { type: "json" };
import type { Inspection } from "../../chat/adapter.js";
import type { Platforms } from "../../config/config.js";

export type Platform = keyof Platforms;
/** By the name of the variable that holds each. */
export type Tokens = Record<string, string>;

/** What setting a platform up needs to know about it. */
interface Guide {
  title: string;
  tokens: { key: string; variable: string; label: string }[];
  makeBot: string[];
  /** For pasting, so it is printed bare. */
  manifest?: string;
  settings(tokens: Tokens, apiUrl: string | undefined): Platforms;
  sendCode(bot: Inspection["bot"], code: string): string[];
}

export const GUIDES: Record<Platform, Guide> = {
  telegram: {
    title: "Telegram",
    tokens: [{ key: "token", variable: "SKILLGATE_TELEGRAM_TOKEN", label: "bot token" }],
    makeBot: [
      "1. Open https://t.me/BotFather and send /newbot.",
      "2. Choose a name, and copy the token from its answer.",
    ],
    settings: ({ SKILLGATE_TELEGRAM_TOKEN: token = "" }, apiUrl) => ({ telegram: { token, apiUrl, channels: [] } }),
    sendCode: ({ name, link }, code) => [
      `In a private chat: open ${link}?start=${code} and press Start, or send @${name} the code.`,
      `In a group or a topic: add @${name}, and send /skills@${name} ${code}`,
    ],
  },
  discord: {
    title: "Discord",
    tokens: [{ key: "token", variable: "SKILLGATE_DISCORD_TOKEN", label: "bot token" }],
    makeBot: [
      "1. At https://discord.com/developers/applications, choose New Application.",
      "2. Under Bot, choose Reset Token and copy it. Leave the privileged intents off.",
    ],
    settings: ({ SKILLGATE_DISCORD_TOKEN: token = "" }, apiUrl) => ({ discord: { token, apiUrl, channels: [] } }),
    sendCode: ({ name, link }, code) => [
      `First add the bot to your server: ${link}`,
      `In a channel: send @${name} ${code}, picking the bot from the list so that it is a mention.`,
      "In private: send the bot the code as a direct message.",
    ],
  },
  slack: {
    title: "Slack",
    tokens: [
      { key: "bot_token", variable: "SKILLGATE_SLACK_BOT_TOKEN", label: "bot token (xoxb-…)" },
      { key: "app_token", variable: "SKILLGATE_SLACK_APP_TOKEN", label: "app token (xapp-…)" },
    ],
    makeBot: [
      "1. At https://api.slack.com/apps, choose Create New App, From a manifest, and paste the line below.",
      "2. Under OAuth & Permissions, install the app and copy the Bot User OAuth Token.",
      "3. Under Basic Information, App-Level Tokens, generate one with the scope connections:write.",
    ],
    manifest: JSON.stringify(slackManifest),
    settings: ({ SKILLGATE_SLACK_BOT_TOKEN: botToken = "", SKILLGATE_SLACK_APP_TOKEN: appToken = "" }, apiUrl) => ({
      slack: { botToken, appToken, apiUrl, channels: [] },
    }),
    sendCode: ({ name, link }, code) => [
      `In a channel: send /invite @${name} and then /skills ${code}`,
      `In private: send the code in the app's Messages tab${link ? `, ${link}` : "."}`,
    ],
  },
};

export const PLATFORMS = Object.keys(GUIDES) as Platform[];
