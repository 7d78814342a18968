import { createInterface, type Interface } from "node:readline";
import type { Adapter, Card, Line, Listener, MessageId } from "../../src/chat/adapter.js";
import { menuOf, promptFor, renderCard, renderDiff, renderLine, usesColour } from "./render.js";

export interface TerminalOptions {
  input: NodeJS.ReadableStream & { isTTY?: boolean };
  output: NodeJS.WritableStream & { isTTY?: boolean };
  /** Called when nothing is left to ask. `asked` counts the questions that were settled or left. */
  onRest?(progress: { asked: number; ended: boolean }): void;
}

/** Whoever chooses the cards and waits for each answer uses these in place of `start` and `post`. */
export interface TerminalAdapter extends Adapter {
  show(card: Card): void;
  /** Undefined at the end of input. */
  ask(question: string): Promise<string | undefined>;
}

export const TERMINAL_CHANNEL = "terminal";

const asksTheSame = (a: Card, b: Card) => a.buttons[0]?.[0]?.payload === b.buttons[0]?.[0]?.payload;

/** Shows one card at a time, and takes the next line of input as the reply to it. Enter leaves a card for later. */
export function createTerminalAdapter({ input, output, onRest }: TerminalOptions): TerminalAdapter {
  const colour = usesColour(output);
  /** The cards that await an answer, the current one first. */
  let waiting: { id: MessageId; card: Card; shown: boolean }[] = [];
  const typed: string[] = [];
  const state = { posted: 0, asked: 0, ended: false, busy: false, prompting: false };
  /** The latest list, whose buttons are pressed by typing their labels. */
  let menu: { id: MessageId; payloads: Map<string, string> } | undefined;
  /** The last line was a command or a button, and the card that it brings comes before the rest of the queue. */
  let expectsCard = false;
  let reader: Interface | undefined;
  let listener: Listener | undefined;
  /** Called after each line of input, and at its end. */
  let onInput: () => void = () => void converse();

  const print = (text: string) => {
    output.write(state.prompting ? `\n${text}` : text);
    state.prompting = false;
  };
  const show = (card: Card) => print(`\n${renderCard(card, colour)}`);
  const showList = (id: MessageId, card: Card) => {
    show(card);
    const payloads = menuOf(card);
    if (payloads.size === 0) return;
    menu = { id, payloads };
    print(`  Type one of: ${[...payloads.keys()].join(", ")}\n`);
  };
  const putFirst = (entry: (typeof waiting)[number]) => {
    // The card that is interrupted is shown again when its turn is back, unless this only asks about it.
    if (waiting[0] && expectsCard) waiting[0].shown = false;
    waiting = [entry, ...waiting.filter(({ card }) => !asksTheSame(card, entry.card))];
    expectsCard = false;
  };
  const pressedBy = (text = "") => menu?.payloads.get(text.trim().toLowerCase());
  const leave = (id: MessageId) => {
    if (waiting.some((each) => each.id === id && promptFor(each.card)?.includes("[d]iff"))) state.asked++;
    waiting = waiting.filter((each) => each.id !== id);
  };

  function listen(): void {
    reader ??= createInterface({ input, terminal: false })
      .on("line", (line) => {
        typed.push(line);
        onInput();
      })
      .on("close", () => {
        state.ended = true;
        onInput();
      });
  }

  /** A piped line is echoed, so that the output reads as it would have at a terminal. */
  function takeLine(): string | undefined {
    const text = typed.shift();
    if (text === undefined) return undefined;
    if (!input.isTTY) output.write(`${renderLine([text], false)}\n`);
    state.prompting = false;
    return text.trim();
  }

  async function converse(): Promise<void> {
    if (state.busy || !listener) return;
    for (;;) {
      const [current] = waiting;
      if (current && !current.shown) show(current.card);
      if (current) current.shown = true;
      if (current && state.ended && typed.length === 0) {
        // Nobody can answer any more. Under `serve` the cards still go by, as a log of what waits.
        leave(current.id);
        if (!onRest) continue;
        return onRest(state);
      }
      if (current && !state.prompting) output.write(`${promptFor(current.card)} `);
      state.prompting = current !== undefined;

      // Piped answers are for cards that are yet to come.
      const isDue = current || input.isTTY || typed[0]?.startsWith("/") || pressedBy(typed[0]);
      const text = isDue ? takeLine() : undefined;
      if (text === undefined) return current ? undefined : onRest?.({ asked: state.asked, ended: false });
      state.busy = true;
      await hear(text, current?.id, listener);
      [state.busy, expectsCard] = [false, false];
    }
  }

  async function hear(text: string, replyTo: MessageId | undefined, { onEvent }: Listener): Promise<void> {
    const answer = async (line: Line) => print(`${renderLine(line, colour)}\n`);
    const incoming = {
      user: { id: "local", name: "local" },
      place: { channel: TERMINAL_CHANNEL },
      direct: true,
      acknowledge: async (note?: string) => (note ? answer([note]) : undefined),
      answer,
    };
    const command = /^\/skills\b\s*(.*)$/is.exec(text)?.[1];
    const payload = pressedBy(text);
    expectsCard = command !== undefined || payload !== undefined;
    if (command !== undefined) await onEvent({ kind: "command", ...incoming, text: command });
    else if (menu && payload) await onEvent({ kind: "tap", ...incoming, message: menu.id, payload });
    else if (text && !replyTo) await answer(['No card awaits an answer. Type "/skills review" or "/skills help".']);
    else if (text) await onEvent({ kind: "message", ...incoming, text, replyTo });
    else if (replyTo) leave(replyTo);
  }

  return {
    platform: "terminal",
    traits: { forms: false, previewsFiles: true, silentPosts: true },
    pace: () => ({ burst: 1, everyMs: 0 }),
    fits: () => true,
    isPrivate: async () => true,
    inspect: async () => ({ bot: { id: "terminal", name: "terminal" }, problems: [] }),

    async start(given) {
      listener = given;
      listen();
    },

    show,

    async ask(question) {
      listen();
      output.write(`${question} `);
      state.prompting = true;
      if (typed.length === 0 && !state.ended) {
        await new Promise<void>((resolve) => {
          onInput = resolve;
        });
      }
      return takeLine();
    },

    async post(_, card, options) {
      const id = String(++state.posted);
      const entry = { id, card, shown: false };
      if (!promptFor(card)) showList(id, card);
      else if (expectsCard || options?.replyTo) putFirst(entry);
      else waiting.push(entry);
      setImmediate(() => void converse());
      return id;
    },

    async update(id, card) {
      const entry = waiting.find((each) => each.id === id);
      // A card that was put off or sent back can still be decided, but no longer asks to be.
      if (!promptFor(card) || card.tone === "neutral") {
        if (entry?.shown !== false) showList(id, card);
        leave(id);
      } else if (entry) Object.assign(entry, { card, shown: false });
      else if (!waiting.some((each) => asksTheSame(each.card, card))) waiting.push({ id, card, shown: false });
      void converse();
    },

    async upload(_, { text }) {
      print(renderDiff(text, colour));
    },

    async stop() {
      listener = undefined;
      reader?.close();
      if (state.prompting) print("");
    },
  };
}
