import { shortened } from "../base/text.js";

/**
 * The seam between the core and a chat platform. An adapter owns acknowledging, escaping and size;
 * the core owns wording, authorisation, pacing and retries.
 */

/**
 * A plain string or `strong` is the gate's own wording. `literal` is somebody else's: it must not
 * become a mention, link or markup. The core has already made it one line of visible characters.
 */
export type Span = string | { strong: string } | { literal: string };
export type Line = Span[];

export interface Button {
  label: string;
  /** At most 64 ASCII bytes, unique within its card. Comes back in a tap. */
  payload: string;
  style?: "primary" | "danger";
}

const LONGEST_SUBJECT = 200;

export interface Card {
  /** The gate's own words, on one line. */
  title: string;
  /** Such as a skill's name. It follows the title, in a push notification too. Untrusted, like `literal`. */
  subject?: string | undefined;
  /** The ids of users to ping when the card is posted. They come from the config. An update leaves them out. */
  mentions?: string[] | undefined;
  tone: "waiting" | "warning" | "done" | "neutral";
  lines: Line[];
  /** Lines of a diff or a listing, shown in monospace. Untrusted, like `literal`. */
  code: string[];
  /** Shown below the code. */
  footer: Line[];
  /** At most five rows of at most five buttons. */
  buttons: Button[][];
}

export function firstLineOf({ title, subject }: Card): Line {
  return subject?.trim()
    ? [{ strong: title }, " · ", { literal: cutToFit(subject, LONGEST_SUBJECT) }]
    : [{ strong: title }];
}

export interface Place {
  channel: string;
  thread?: string | undefined;
}

/** Opaque to the core and unique on its platform. It holds all that `update` needs after a restart. */
export type MessageId = string;

export interface Attachment {
  /** Its ending tells the kind of file: `.diff`, `.html`, `.md` or `.txt`. */
  name: string;
  text: string;
}

/** A form with one text field. Its answer comes back as a tap with this payload and the `text`. */
export interface Question {
  title: string;
  label: string;
  payload: string;
  /** Makes the field an editor of several lines that holds this text, at most `LONGEST_FORM_TEXT` characters. */
  value?: string | undefined;
}

/** What every platform's form field holds. */
export const LONGEST_FORM_TEXT = 3000;

interface Incoming {
  /** `id` is the platform's immutable user id; `name` is for logs only. */
  user: { id: string; name: string };
  place: Place;
  /** A one-to-one conversation with the bot. */
  direct: boolean;
  /**
   * Tells the platform that the event arrived, with an optional note for its sender alone. The core
   * calls this or `ask` once for each tap and command, before any work. Never rejects.
   */
  acknowledge(note?: string): Promise<void>;
  /**
   * A short answer for the sender, as privately as the platform allows. Our own words may hold line breaks. Never
   * rejects.
   */
  answer(line: Line): Promise<void>;
}

export interface Tap extends Incoming {
  kind: "tap";
  message: MessageId;
  /** Untrusted: a client can send a payload that no button carries. */
  payload: string;
  text?: string | undefined;
  /** Opens a form in place of acknowledging. Present where `traits.forms` is set. Never rejects. */
  ask?(question: Question): Promise<void>;
}

export interface Command extends Incoming {
  kind: "command";
  /** What follows `/skills`, such as `show a1b2c3`. */
  text: string;
}

/** Any other text that a person sent where the bot can read it, without the bot's own mention. */
export interface Message extends Incoming {
  kind: "message";
  text: string;
  replyTo?: MessageId | undefined;
}

export type ChatEvent = Tap | Command | Message;

export interface CommandSpec {
  name: string;
  description: string;
  /** In the order in which they appear in a command's text. */
  parameters: { name: string; description: string; required: boolean; suggests?: "change" | "skill" }[];
  /** Where a platform takes only so many commands, this is one of those that go under "more". */
  isSecondary?: boolean | undefined;
}

export interface SuggestionQuery {
  userId: string;
  place: Place;
  direct: boolean;
  command: string;
  suggests: "change" | "skill";
  typed: string;
}

/** `reconnecting` mends itself; `failed` needs a person, and the adapter has stopped trying. */
export type Connection = { state: "connected" } | { state: "reconnecting" | "failed"; problem: string };

export interface Listener {
  commands: readonly CommandSpec[];
  /** The configured channels, for a platform that can move one while nobody listens. */
  channels?: readonly string[];
  /** A channel has a new id. Comes before the events from there. */
  onMoved?(from: string, to: string): void;
  /** Never rejects. An adapter must not hold back other events while it waits for this. */
  onEvent(event: ChatEvent): Promise<void>;
  /** At most 25 completions, each at most 100 characters. */
  suggest(query: SuggestionQuery): { label: string; value: string }[];
  onConnection(connection: Connection): void;
  /** Something went wrong that no caller can be told about. The text names the remedy. */
  onProblem(problem: string): void;
}

export interface PostOptions {
  /** Posts as a reply to this message, or in its thread. */
  replyTo?: MessageId | undefined;
  /**
   * The person is looking at `replyTo` itself. Where a thread would hide the post from them, it goes beside that
   * message.
   */
  beside?: boolean | undefined;
  /** The same for every try at one post, for platforms that can drop a repeat. */
  key?: string | undefined;
  /** Asks for no sound. Only where `traits.silentPosts` is set. */
  isSilent?: boolean | undefined;
}

/** What a platform says about the bot and its channels, learned without listening or posting. */
export interface Inspection {
  bot: { id: string; name: string /** Opens a chat with the bot, or adds it to a server. */; link?: string };
  /** Each names its remedy. */
  problems: string[];
}

export interface Adapter {
  readonly platform: string;
  readonly traits: {
    /** Taps can open a form. */
    forms: boolean;
    /** A phone shows an attached patch. Without this, the core also pages through it in the chat. */
    previewsFiles: boolean;
    /** A reply names only the first message of its thread, whichever message in it was meant. */
    flatThreads?: boolean;
    /** A message can be posted without a sound. */
    silentPosts?: boolean;
  };
  /** A channel takes `burst` sends at once, then one every `everyMs`. */
  pace(place: Place): { burst: number; everyMs: number };
  /** Whether the platform would take this card. The core shortens a card until it does. */
  fits(card: Card): boolean;
  /** Other ids under which a config may name this user, who has been heard from. */
  aliasesOf?(userId: string): string[];
  /**
   * Whether only one person and the bot are in this channel. Where it has to ask, it may reject with a DeliveryError.
   */
  isPrivate(channel: string): Promise<boolean>;

  /** Resolves once events flow. After a DeliveryError other than `fatal`, the core calls it again. */
  start(listener: Listener): Promise<void>;
  /** These four try once, within a time limit, and reject with a DeliveryError. */
  post(place: Place, card: Card, options?: PostOptions): Promise<MessageId>;
  update(message: MessageId, card: Card): Promise<void>;
  /** Absent where what was shown cannot be taken back, as in a terminal. */
  remove?(message: MessageId): Promise<void>;
  upload(place: Place, file: Attachment, options?: PostOptions): Promise<void>;
  /** Works without `start`. Rejects with a DeliveryError when the token is bad or nothing answers. */
  inspect(places: Place[]): Promise<Inspection>;
  /** Returns within two seconds, also during `start` or an outage. */
  stop(): Promise<void>;
}

export type DeliveryFailure =
  /** The platform asked for a pause. */
  | { kind: "throttled"; retryAfterMs: number }
  /** No answer, or a server error. */
  | { kind: "unreachable" }
  /** The message was deleted or can no longer be edited. */
  | { kind: "message-gone" }
  /** The channel has a new id. */
  | { kind: "moved"; channel: string }
  /** The bot may not write there until a person mends it. */
  | { kind: "no-access" }
  /** The platform will never take this content. */
  | { kind: "rejected" }
  /** A bad token, or another fault that trying again would make worse. */
  | { kind: "fatal" };

/** Its message names the cause and the remedy. It carries no SDK error, since those hold tokens. */
export class DeliveryError extends Error {
  readonly failure: DeliveryFailure;

  constructor(failure: DeliveryFailure, message: string) {
    super(message);
    this.name = "DeliveryError";
    this.failure = failure;
  }
}

/** Text for a field that a platform limits: the mark of the cut counts towards the limit. */
export function cutToFit(text: string, limit: number): string {
  return text.length <= limit ? text : shortened(text, limit - 1);
}
