import type { Card, MessageId } from "../../src/chat/adapter.js";
import { fromMessageId, toMessageId } from "./message-id.js";

const REMEMBERED = 1000;

/**
 * Slack's threads are flat: every reply names the first message. A "yes" typed under the question
 * "Discard all?" must not count as a yes to the card that heads the thread.
 */
export class ThreadQuestions {
  readonly #open = new Set<MessageId>();

  replied(message: MessageId, card: Card): void {
    if (hasButtons(card)) this.#open.add(message);
    for (const oldest of this.#open) {
      if (this.#open.size <= REMEMBERED) break;
      this.#open.delete(oldest);
    }
  }

  updated(message: MessageId, card: Card): void {
    if (!hasButtons(card)) this.#open.delete(message);
  }

  /** What a reply in this thread answers: its latest open question, else its first message. */
  answered(channel: string, thread: string): MessageId {
    const question = [...this.#open].findLast((id) => {
      const address = fromMessageId(id);
      return address.channel === channel && address.parent === thread;
    });
    return question ?? toMessageId({ channel, ts: thread });
  }
}

function hasButtons(card: Card): boolean {
  return card.buttons.some((row) => row.length > 0);
}
