import type { Adapter, Inspection } from "../src/chat/adapter.js";

/** How to reach a platform, from its section of the config. */
interface PlatformSettings {
  /** By their keys in that section. */
  tokens: Record<string, string>;
  apiUrl?: string | undefined;
  proxy?: string | undefined;
}

interface IdFormat {
  /** Completes "must be …". */
  description: string;
  pattern: RegExp;
}

/** All that is particular to a platform. Every command reads this, so its file must load no SDK. */
export interface PlatformDescriptor {
  /** Its section of the config, and its key in an approver. */
  name: string;
  title: string;
  /** The section's own keys. Each is required, asked for by `init`, and masked in logs and reports. */
  tokens: { key: string; variable: string; label: string }[];
  ids: { user: IdFormat; channel: IdFormat; thread: IdFormat };

  setUp: {
    makeBot: string[];
    /** For pasting, so it is printed bare. */
    manifest?: string;
    sendCode(bot: Inspection["bot"], code: string): string[];
  };
  /** Imports the SDK. */
  createAdapter(settings: PlatformSettings): Promise<Adapter>;
}

/** The bot's own mention only addresses a message, wherever it stands. `mention` is a pattern's source. */
export function withoutMention(text: string, mention: string): string {
  return text.replace(new RegExp(` ?(?:${mention})[,:]?`, "gi"), "").trim();
}
