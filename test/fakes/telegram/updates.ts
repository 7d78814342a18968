import { Refusal } from "./request.js";

const KEPT_MS = { callback_query: 150_000, message: 24 * 3_600_000 };

export const SECOND_POLLER = new Refusal(
  409,
  "Conflict: terminated by other getUpdates request; make sure that only one bot instance is running",
);

/** Updates wait here until a bot confirms them by polling with a higher offset. */
export class UpdateQueue {
  nextId = 5000;
  /** While set, a held poll gets nothing. */
  paused = false;
  readonly #now: () => number;
  #allowed: string[] = [];
  #waiting: { kind: string; update: { update_id: number }; expires: number; gone: () => void }[] = [];
  #poll: { answer: () => void; refuse: (refusal: Refusal) => void } | undefined;

  constructor(now: () => number) {
    this.#now = now;
  }

  get polling() {
    return this.#poll !== undefined;
  }

  /** Resolves once the update was confirmed or has expired. */
  push(kind: keyof typeof KEPT_MS, content: object): Promise<void> {
    return new Promise((gone) => {
      if (this.#allowed.length > 0 && !this.#allowed.includes(kind)) return;
      const update = { update_id: this.nextId++, [kind]: content };
      this.#waiting.push({ kind, update, expires: this.#now() + KEPT_MS[kind], gone });
      this.flush();
    });
  }

  flush() {
    if (!this.paused && this.#waiting.length > 0) this.#poll?.answer();
  }

  interrupt(refusal: Refusal) {
    this.#poll?.refuse(refusal);
  }

  take({ offset = 0, limit = 100, timeout = 0, allowed_updates = this.#allowed }, hungUp: AbortSignal) {
    this.interrupt(SECOND_POLLER);
    this.#allowed = allowed_updates;
    const isOver = ({ update, expires }) => update.update_id < offset || expires < this.#now();
    for (const entry of this.#waiting.filter(isOver)) entry.gone();
    this.#waiting = this.#waiting.filter((entry) => !isOver(entry));

    const batch = () => this.#waiting.slice(0, limit).map(({ update }) => update);
    if (this.#waiting.length > 0 || timeout === 0 || hungUp.aborted) return batch();
    return new Promise((resolve, reject) => {
      const end = (settle: () => void) => {
        if (this.#poll !== poll) return;
        this.#poll = undefined;
        clearTimeout(timer);
        settle();
      };
      const poll = { answer: () => end(() => resolve(batch())), refuse: (refusal) => end(() => reject(refusal)) };
      const timer = setTimeout(() => this.paused || poll.answer(), timeout * 1000);
      hungUp.addEventListener("abort", poll.answer);
      this.#poll = poll;
    });
  }
}
