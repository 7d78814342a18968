import type { Server } from "node:http";
import type { Adapter } from "../../src/chat/adapter.js";

export interface SeenMessage {
  /** The same id that the adapter's `post` returns for it. */
  id: string;
  channel: string;
  thread?: string;
  /** Everything a person would read, without markup, one line of the card a line. */
  text: string;
  buttons: { label: string; payload: string }[];
  file?: { name: string; text: string };
  edits: number;
  /** What a phone's notification said when it was posted. On Telegram that is the message's own text. */
  notification: string;
  /** It was posted without a sound. */
  isSilent?: boolean;
  /** The ids of the users whom it pinged when it was posted. */
  pings: string[];
  /** Links, previews and mentions, other than those of `pings`, that the platform would have made of it. */
  live: string[];
}

export interface Sender {
  /** Default: `users.owner`. */
  user?: string;
  /** Default: `channels.main`. "direct" is the sender's private chat with the bot. */
  channel?: string;
  thread?: string;
}

/** What a test can do to any platform's fake, as a person or as the platform would. */
export interface FakePlatform {
  platform: string;
  users: { owner: string; oncall: string; stranger: string };
  /** The bot is in `main` and `other`; `missing` does not exist. */
  channels: { main: string; other: string; missing: string };
  /** A thread or topic that exists in `main`. */
  thread: string;
  /** A mention of the bot, to put in a person's text. */
  mention: string;
  /** The platform's section of the config, without `channels`: tokens and `api_url`. */
  settings: Record<string, string>;
  /** What listens on loopback. */
  server: Server;
  /** The real adapter, pointed at this fake. `overrides` replaces keys of `settings`. */
  adapter(overrides?: Record<string, string>): Adapter;
  /** Whether a bot is polling or has a socket open. */
  connected(): boolean;

  /** The bot's messages as they stand now, oldest first, private answers left out. */
  messages(): SeenMessage[];
  /** What this user was told by `acknowledge(note)` and `answer`, oldest first. */
  answers(user?: string): string[];
  /** Requests that broke a documented limit, the platform's spec or an acknowledgement's deadline. */
  violations: string[];

  /** Each resolves once the bot has acknowledged, or, for plain text, once it was delivered. */
  tap(message: SeenMessage, label: string, sender?: Sender): Promise<void>;
  tapPayload(message: SeenMessage, payload: string, sender?: Sender): Promise<void>;
  /** The form that this user's last tap opened. `value` is what its field holds, with line ends as an editor has them. */
  form(sender?: Sender): Promise<{ title: string; label: string; value: string }>;
  /** Submits the form that this user's last tap opened. */
  submitForm(text: string, sender?: Sender): Promise<void>;
  /** `/skills <text>`. */
  command(text: string, sender?: Sender): Promise<void>;
  reply(message: SeenMessage, text: string, sender?: Sender): Promise<void>;
  /** Text that the bot can read and that is no reply. */
  say(text: string, sender?: Sender): Promise<void>;

  /**
   * How every API call is answered from now on. A 429 asks for one second. "silence" never answers, and hangs up
   * when it ends, which spares a test the wait for the bot's own time limit.
   */
  fail(how: 429 | 500 | "silence" | "none"): void;
  refuseUploads(): void;
  deleteMessage(message: SeenMessage): void;
  setMember(channel: string, member: boolean): void;
  dropConnections(): void;
  close(): Promise<void>;
}
