import type { PlatformDescriptor } from "../descriptor.js";
import manifest from "./manifest.json" with { type: "json" };

export const slack: PlatformDescriptor = {
  name: "slack",
  title: "Slack",
  tokens: [
    { key: "bot_token", variable: "SKILLGATE_SLACK_BOT_TOKEN", label: "bot token (xoxb-…)" },
    { key: "app_token", variable: "SKILLGATE_SLACK_APP_TOKEN", label: "app token (xapp-…)" },
  ],
  ids: {
    user: { description: "a member id such as U0123ABC", pattern: /^(?:[TE][A-Z0-9]+:)?[UW][A-Z0-9]+$/ },
    channel: { description: "a channel's id, such as C0123ABC, not its name", pattern: /^[A-Z][A-Z0-9]+$/ },
    thread: {
      description: "the timestamp of a thread's first message, such as 1700000000.000100",
      pattern: /^[\d.]+$/,
    },
  },

  setUp: {
    makeBot: [
      "1. At https://api.slack.com/apps, choose Create New App, From a manifest, and paste the line below.",
      "2. Under OAuth & Permissions, install the app and copy the Bot User OAuth Token.",
      "3. Under Basic Information, App-Level Tokens, generate one with the scope connections:write.",
    ],
    manifest: JSON.stringify(manifest),
    sendCode: ({ name, link }, code) => [
      `In a channel: send /invite @${name} and then /skills ${code}`,
      `In private: send the code in the app's Messages tab${link ? `, ${link}` : "."}`,
    ],
  },
  async createAdapter({ tokens: { bot_token: botToken = "", app_token: appToken = "" }, apiUrl, proxy }) {
    return (await import("./adapter.js")).createSlackAdapter({ botToken, appToken, apiUrl, proxy });
  },
};
