import { randomInt, timingSafeEqual } from "node:crypto";
import { Refusal } from "../../base/refusal.js";
import { type Adapter, type ChatEvent, DeliveryError } from "../../chat/adapter.js";
import { COMMAND_SPECS } from "../../chat/interaction/commands.js";
import { visible } from "../../chat/text.js";

export type PairedChat = Pick<ChatEvent, "user" | "place" | "direct">;

interface Options {
  /** Called once the bot is listening. */
  onCode(code: string): void;
  onProblem(problem: string): void;
  lifetimeMs?: number;
}

export const CODE_MINUTES = 10;
/** Without the letters and digits that look alike. Twelve of them make 59 bits. */
const ALPHABET = "ABCDEFGHJKMNPQRSTUVWXYZ23456789";
const CODE_IN_TEXT = new RegExp(`(?<![\\w-])[${ALPHABET}]{4}(?:-[${ALPHABET}]{4}){2}(?![\\w-])`);
/** One stranger in a group uses up their own tries, not the owner's. */
const MOST_WRONG_FROM_ONE = 5;
const MOST_WRONG = 20;

/**
 * Listens until somebody sends the bot a fresh code, and tells who and where. The adapter is stopped
 * afterwards, which also tells the platform that the message was handled.
 */
export async function pair(adapter: Adapter, options: Options): Promise<PairedChat | Refusal> {
  const group = () => Array.from({ length: 4 }, () => ALPHABET[randomInt(ALPHABET.length)]).join("");
  const code = [group(), group(), group()].join("-");
  const wrongFrom: string[] = [];
  // What waited on the platform from before the code was shown cannot be a try at it.
  let isOpen = false;
  let end: (result: PairedChat | Refusal) => void = () => {};
  const ended = new Promise<PairedChat | Refusal>((resolve) => {
    end = resolve;
  });

  async function onEvent(event: ChatEvent): Promise<void> {
    const { user, place, direct } = event;
    const sent = isOpen && event.kind !== "tap" ? CODE_IN_TEXT.exec(event.text.toUpperCase())?.[0] : undefined;
    if (!sent) {
      if (event.kind !== "message") await event.acknowledge("skillgate is being set up. Send the code that it shows.");
      return;
    }
    const tries = wrongFrom.filter((id) => id === user.id).length;
    if (tries >= MOST_WRONG_FROM_ONE) return event.acknowledge();
    if (timingSafeEqual(Buffer.from(sent), Buffer.from(code))) {
      isOpen = false;
      await event.acknowledge("Paired. You are an approver, and cards will arrive here.");
      return end({ user, place, direct });
    }

    wrongFrom.push(user.id);
    const isLast = tries + 1 === MOST_WRONG_FROM_ONE;
    if (isLast) options.onProblem(`${visible(user.name, 60)} sent ${tries + 1} wrong codes, and is ignored from now.`);
    if (wrongFrom.length === MOST_WRONG) {
      isOpen = false;
      end(new Refusal("wrong_codes", `The bot was sent ${MOST_WRONG} wrong codes. Pair again, for a new code.`));
    }
    await event.acknowledge(isLast ? "That is not the code, and was your last try." : "That is not the code.");
  }

  const expired = new Refusal("expired", `Nobody sent the code in ${CODE_MINUTES} minutes. Pair again, for a new one.`);
  const timer = setTimeout(() => end(expired), options.lifetimeMs ?? CODE_MINUTES * 60_000);
  try {
    const started = adapter.start({
      commands: COMMAND_SPECS,
      onEvent,
      suggest: () => [],
      onConnection(connection) {
        if (connection.state === "failed") end(new Refusal("disconnected", connection.problem));
        if (connection.state === "reconnecting") options.onProblem(connection.problem);
      },
      onProblem: options.onProblem,
    });
    const early = await Promise.race([started, ended]);
    if (early) return early;
    isOpen = true;
    options.onCode(code);
    return await ended;
  } catch (error) {
    if (error instanceof DeliveryError) return new Refusal("disconnected", error.message);
    throw error;
  } finally {
    isOpen = false;
    clearTimeout(timer);
    await adapter.stop();
  }
}
