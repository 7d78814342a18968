import {
  type APIInteraction,
  type APIInteractionResponse,
  InteractionResponseType,
  InteractionType,
  MessageFlags,
  Routes,
} from "discord.js";
import { cutToFit, type Line, type Question } from "../../src/chat/adapter.js";
import type { Api } from "./api.js";
import { toDeliveryError } from "./errors.js";
import { renderAnswer, renderForm } from "./render.js";

const SUBJECT = "interaction";
const CHOICES = { count: 25, length: 100 };

/** Answers one interaction by Discord's rules: exactly one callback, then private follow-ups, in order. */
export class Responder {
  readonly #api: Api;
  readonly #interaction: APIInteraction;
  readonly #onProblem: (problem: string) => void;
  #state: "new" | "thinking" | "answered" = "new";
  #queue = Promise.resolve();

  constructor(api: Api, interaction: APIInteraction, onProblem: (problem: string) => void) {
    this.#api = api;
    this.#interaction = interaction;
    this.#onProblem = onProblem;
  }

  acknowledge(note?: string): Promise<void> {
    return note ? this.answer([note]) : this.#inTurn(() => this.#defer());
  }

  answer(line: Line): Promise<void> {
    return this.#inTurn(async () => {
      const body = renderAnswer(line);
      const data = { ...body, flags: MessageFlags.Ephemeral };
      if (this.#state === "new")
        return this.#callback({ type: InteractionResponseType.ChannelMessageWithSource, data });
      const { application_id, token } = this.#interaction;
      if (this.#state === "thinking") await this.#api.request("Patch", this.#original, SUBJECT, { body, auth: false });
      else await this.#api.request("Post", Routes.webhook(application_id, token), SUBJECT, { body: data, auth: false });
      this.#state = "answered";
    });
  }

  ask(question: Question): Promise<void> {
    return this.#inTurn(() => this.#callback({ type: InteractionResponseType.Modal, data: renderForm(question) }));
  }

  suggest(suggestions: { label: string; value: string }[]): Promise<void> {
    const choices = suggestions
      .filter(({ value }) => value.length <= CHOICES.length)
      .slice(0, CHOICES.count)
      .map(({ label, value }) => ({ name: cutToFit(label, CHOICES.length), value }));
    return this.#inTurn(() =>
      this.#callback({ type: InteractionResponseType.ApplicationCommandAutocompleteResult, data: { choices } }),
    );
  }

  /** A command's results are ordinary messages, so its "thinking…" would otherwise stay. */
  finish(): Promise<void> {
    return this.#inTurn(async () => {
      await this.#defer();
      if (this.#state !== "thinking") return;
      this.#state = "answered";
      await this.#api.request("Delete", this.#original, SUBJECT, { auth: false });
    });
  }

  get #original() {
    return Routes.webhookMessage(this.#interaction.application_id, this.#interaction.token);
  }

  async #defer(): Promise<void> {
    if (this.#state !== "new") return;
    if (this.#interaction.type !== InteractionType.ApplicationCommand) {
      return this.#callback({ type: InteractionResponseType.DeferredMessageUpdate });
    }
    await this.#callback({
      type: InteractionResponseType.DeferredChannelMessageWithSource,
      data: { flags: MessageFlags.Ephemeral },
    });
    this.#state = "thinking";
  }

  async #callback(body: APIInteractionResponse): Promise<void> {
    const { id, token } = this.#interaction;
    this.#state = "answered";
    await this.#api.request("Post", Routes.interactionCallback(id, token), SUBJECT, { body, auth: false });
  }

  #inTurn(step: () => Promise<void>): Promise<void> {
    this.#queue = this.#queue.then(step).catch((error) => {
      this.#onProblem(`A tap or command got no answer. ${toDeliveryError(error, SUBJECT).message}`);
    });
    return this.#queue;
  }
}
