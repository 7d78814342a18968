import type { PlatformDescriptor } from "../descriptor.js";

export const telegram: PlatformDescriptor = {
  name: "telegram",
  title: "Telegram",
  tokens: [{ key: "token", variable: "SKILLGATE_TELEGRAM_TOKEN", label: "bot token" }],
  ids: {
    user: { description: "a numeric user id", pattern: /^\d+$/ },
    channel: { description: "a chat's numeric id, such as -1001234567890", pattern: /^-?\d+$/ },
    thread: { description: "a topic's numeric id", pattern: /^\d+$/ },
  },

  setUp: {
    makeBot: [
      "1. Open https://t.me/BotFather and send /newbot.",
      "2. Choose a name, and copy the token from its answer.",
    ],
    sendCode: ({ name, link }, code) => [
      `In a private chat: open ${link}?start=${code} and press Start, or send @${name} the code.`,
      `In a group or a topic: add @${name}, and send /skills@${name} ${code}`,
    ],
  },
  async createAdapter({ tokens: { token = "" }, apiUrl, proxy }) {
    return (await import("./adapter.js")).createTelegramAdapter({ token, apiUrl, proxy });
  },
};
