import { setTimeout as sleep } from "node:timers/promises";
import { DeliveryError, type Inspection, type Place } from "../../src/chat/adapter.js";
import { refusalCode, SCOPE_REMEDY, toDeliveryError } from "./errors.js";
import manifest from "./manifest.json" with { type: "json" };
import type { Identity, Web } from "./web.js";

const GRID_SCOPE = "users:read";
/** A tap must be acknowledged within three seconds, and this comes first. */
const LOOK_UP_LIMIT_MS = 2000;

/**
 * Gives a person one id, whichever way they are heard. Slack promises that a user id is unique only
 * within an organisation, so an outsider is TEAM:USER. But on Enterprise Grid a colleague's tap also names
 * another team, their home workspace, and only Slack's directory tells the two apart.
 */
export class Directory {
  readonly #web: Web;
  readonly #bot: Identity;
  readonly #onProblem: (problem: string) => void;
  /** By user id: the teams under which the organisation's member with that id appears. */
  readonly #teams = new Map<string, Set<string>>();
  readonly #lookUps = new Map<string, Promise<void>>();

  constructor(web: Web, bot: Identity, onProblem: (problem: string) => void) {
    this.#web = web;
    this.#bot = bot;
    this.#onProblem = onProblem;
  }

  async idOf(user: string, team: string | undefined): Promise<string> {
    const { organisation } = this.#bot;
    if (!team || team === this.#bot.team) return user;
    const qualified = `${team}:${user}`;
    if (!organisation) return qualified;
    if (team === organisation) this.#addTeams(user, [team]);
    else await Promise.race([this.#lookUpOnce(user, qualified), sleep(LOOK_UP_LIMIT_MS, undefined, { ref: false })]);
    return this.#teams.get(user)?.has(team) ? user : qualified;
  }

  /** A config may name a member of the organisation as TEAM:USER too. */
  aliasesOf(user: string): string[] {
    return [...(this.#teams.get(user) ?? [])].map((team) => `${team}:${user}`);
  }

  #lookUpOnce(user: string, qualified: string): Promise<void> {
    const lookUp =
      this.#lookUps.get(qualified) ??
      this.#lookUp(user).catch((error) => {
        const code = refusalCode(error);
        if (code === "user_not_found" || code === "user_not_visible") return;
        this.#lookUps.delete(qualified);
        const remedy =
          code === "missing_scope"
            ? `The app lacks the scope ${GRID_SCOPE}. ${SCOPE_REMEDY}`
            : toDeliveryError(error).message;
        this.#onProblem(`Slack did not say whether ${qualified} is of this organisation. ${remedy}`);
      });
    this.#lookUps.set(qualified, lookUp);
    return lookUp;
  }

  async #lookUp(id: string): Promise<void> {
    const { user } = await this.#web.client.users.info({ user: id });
    const { enterprise_id, teams = [] } = user?.enterprise_user ?? {};
    if (enterprise_id === this.#bot.organisation) this.#addTeams(id, user?.team_id ? [user.team_id, ...teams] : teams);
  }

  #addTeams(user: string, teams: string[]): void {
    this.#teams.set(user, new Set([...(this.#teams.get(user) ?? []), ...teams]));
  }
}

export async function inspect(web: Web, places: Place[]): Promise<Inspection> {
  const { appToken } = web.settings;
  const bot = await web.identify();
  // This only hands out an address. No socket opens, so a running gateway loses no events.
  await web.call({ token: "app_token" }, (client) => client.apps.connections.open({ token: appToken }));

  const problems: string[] = [];
  const needed = manifest.oauth_config.scopes.bot.filter((scope) => bot.organisation || scope !== GRID_SCOPE);
  const missing = needed.filter((scope) => bot.scopes && !bot.scopes.includes(scope));
  if (missing.length > 0) problems.push(`The Slack app lacks the scopes ${missing.join(", ")}. ${SCOPE_REMEDY}`);
  for (const place of places) problems.push(...(await placeProblems(web, place)));

  const app = /^xapp-\d+-(A[A-Z0-9]+)-/.exec(appToken)?.[1];
  const link = app && `https://slack.com/app_redirect?app=${app}&team=${bot.team}`;
  return { bot: { id: bot.userId, name: bot.name, ...(link && { link }) }, problems };
}

/** Only a member may read a channel, so this tells what `conversations.info` would without three more scopes. */
async function placeProblems(web: Web, { channel, thread }: Place): Promise<string[]> {
  try {
    await web.call({ channel }, async ({ conversations }) => {
      if (thread) await conversations.replies({ channel, ts: thread, limit: 1 });
      else await conversations.history({ channel, limit: 1 });
    });
    return [];
  } catch (error) {
    if (error instanceof DeliveryError && error.failure.kind === "no-access") return [error.message];
    throw error;
  }
}
