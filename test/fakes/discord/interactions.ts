import type { FakeGateway } from "./gateway.js";
import { choiceProblems, messageProblems, modalProblems } from "./limits.js";
import { readMarkdown } from "./markdown.js";
import { APPLICATION, Refusal, requireValid, user, type World } from "./world.js";

export const INTERACTION = { command: 2, button: 3, autocomplete: 4, form: 5 };
const CALLBACKS = { 2: [4, 5, 9], 3: [4, 5, 6, 7, 9], 4: [8], 5: [4, 5, 6, 7] };
const DEADLINE_MS = 3000;
const EPHEMERAL = 64;

/** The life of an interaction: one callback within three seconds, then its webhook. */
export class Interactions {
  /** The form that each user has open. */
  readonly forms = new Map();
  readonly #world: World;
  readonly #gateway: FakeGateway;
  readonly #byToken = new Map();

  constructor(world: World, gateway: FakeGateway) {
    this.#world = world;
    this.#gateway = gateway;
  }

  /** Resolves with the callback's data. Rejects, as the client would show, when none comes in time. */
  begin(type: number, userId: string, channel, data, message?) {
    if (!this.#gateway.connected()) return Promise.reject(new Error("This interaction failed: the bot is offline."));
    const id = this.#world.nextId();
    const token = `interaction-token-${id}`;
    const member = { user: user(userId), roles: [], permissions: "0", joined_at: "2025-01-01T00:00:00Z" };
    const callback = new Promise((resolve, reject) => {
      const interaction = { id, type, userId, message, resolve };
      const timer = setTimeout(() => {
        this.#world.violations.push(`an interaction of type ${type} was not acknowledged within 3 s`);
        this.#byToken.delete(token);
        reject(new Error("The application did not respond."));
      }, DEADLINE_MS);
      this.#byToken.set(token, { ...interaction, timer });
    });
    this.#gateway.dispatch("INTERACTION_CREATE", {
      ...{ id, token, type, data, message, channel, version: 1, locale: "en-US", entitlements: [] },
      ...(channel.guild_id ? { guild_id: channel.guild_id, member, context: 0 } : { user: user(userId), context: 1 }),
      application_id: APPLICATION,
      channel_id: channel.id,
      app_permissions: "0",
      authorizing_integration_owners: { 0: channel.guild_id ?? "0" },
    });
    return callback;
  }

  thinking() {
    return [...this.#byToken.values()].filter(({ original }) => original === "thinking").length;
  }

  callback(id: string, token: string, { type, data = {} }) {
    const interaction = this.#byToken.get(token);
    if (interaction?.id !== id) throw new Refusal(404, 10062, "Unknown interaction");
    if (interaction.acknowledged) {
      throw new Refusal(400, 40060, "Interaction has already been acknowledged.", ["acknowledged twice"]);
    }
    if (!CALLBACKS[interaction.type].includes(type)) {
      requireValid([`callback ${type} cannot answer an interaction of type ${interaction.type}`]);
    }
    if (type === 4) this.#tell(interaction, data, data.flags);
    if (type === 8) requireValid(choiceProblems(data));
    if (type === 9) {
      requireValid(modalProblems(data));
      this.forms.set(interaction.userId, { modal: data, message: interaction.message });
    }
    const original = { 4: "answer", 5: "thinking", 6: "card", 7: "card" }[type];
    Object.assign(interaction, { acknowledged: true, original, flags: data.flags });
    clearTimeout(interaction.timer);
    interaction.resolve(data);
  }

  /** A follow-up to a deferred reply takes the place of "thinking…", and its visibility. */
  followUp(token: string, body) {
    const interaction = this.#acknowledged(token);
    if (interaction.original === "thinking") return this.editOriginal(token, body);
    return this.#tell(interaction, body, body.flags);
  }

  editOriginal(token: string, body) {
    const interaction = this.#withOriginal(token);
    const message = this.#tell(interaction, body, interaction.flags);
    interaction.original = "answer";
    return message;
  }

  deleteOriginal(token: string) {
    const interaction = this.#withOriginal(token);
    if (interaction.original === "answer") this.#world.violations.push("an answer was deleted");
    interaction.original = undefined;
  }

  close() {
    for (const { timer } of this.#byToken.values()) clearTimeout(timer);
  }

  #acknowledged(token: string) {
    const interaction = this.#byToken.get(token);
    if (!interaction) throw new Refusal(401, 50027, "Invalid Webhook Token");
    if (!interaction.acknowledged) throw new Refusal(404, 10015, "Unknown Webhook");
    return interaction;
  }

  #withOriginal(token: string) {
    const interaction = this.#acknowledged(token);
    if (!interaction.original) throw new Refusal(404, 10008, "Unknown Message", ["there is no original response"]);
    if (interaction.original === "card") requireValid(["the original response is the card itself"]);
    return interaction;
  }

  #tell(interaction, body, flags = 0) {
    requireValid(messageProblems(body));
    if (!body.content?.trim()) throw new Refusal(400, 50006, "Cannot send an empty message", ["an empty answer"]);
    const { text, live } = readMarkdown(body.content);
    if (!(flags & EPHEMERAL)) this.#world.violations.push(`everyone could read the answer "${text}"`);
    if (live.length > 0) this.#world.violations.push(`an answer made ${live} live`);
    this.#world.answers.push({ user: interaction.userId, text });
    return { id: this.#world.nextId(), content: body.content, flags };
  }
}
