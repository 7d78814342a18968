import { RESTJSONErrorCodes as Code, DiscordAPIError, GatewayCloseCodes, HTTPError, RateLimitError } from "discord.js";
import { DeliveryError, type DeliveryFailure } from "../../src/chat/adapter.js";

const BAD_TOKEN =
  "Discord refused the bot token. Reset it under Bot in the Developer Portal, update discord.token and restart.";
const OLD_EDITS_PAUSE_MS = 60_000;

/** Keeps Discord's error code for the few callers that can work around one. */
class DiscordRefusal extends DeliveryError {
  readonly code: number | string;

  constructor(failure: DeliveryFailure, message: string, code: number | string) {
    super(failure, message);
    this.code = code;
  }
}

export function hasCode(error: unknown, code: number): boolean {
  return error instanceof DiscordRefusal && error.code === code;
}

export function badToken(): DeliveryError {
  return new DeliveryError({ kind: "fatal" }, BAD_TOKEN);
}

export function unreachable(cause: string): DeliveryError {
  return new DeliveryError(
    { kind: "unreachable" },
    `Discord is out of reach (${cause}). If this lasts, check the network and Discord's status.`,
  );
}

export function blocked(cause: string): DeliveryError {
  return new DeliveryError(
    { kind: "unreachable" },
    `A firewall between here and Discord blocked the request (${cause}). If this lasts, use another network, or set discord.proxy.`,
  );
}

const SOCKET_CLOSES: Record<number, string> = {
  1000: "normal closure",
  1001: "the server is going away",
  1006: "cut off without a closing message",
  4200: "a new connection was needed",
};

/** The SDK passes on a close's code, but not its text. */
export function closeReason(code: number): string {
  const meaning = SOCKET_CLOSES[code] ?? GatewayCloseCodes[code] ?? "unknown";
  return `the gateway connection closed with code ${code}, ${meaning}`;
}

export function fatalClose(code: number): DeliveryError {
  if (code === GatewayCloseCodes.AuthenticationFailed) return badToken();
  const remedy =
    code === GatewayCloseCodes.ShardingRequired
      ? "The bot is in too many servers: give skillgate a bot of its own."
      : "Check the bot in the Developer Portal, upgrade skillgate and restart.";
  return new DeliveryError(
    { kind: "fatal" },
    `Discord closed the connection for good (${code} ${GatewayCloseCodes[code]}). ${remedy}`,
  );
}

/** `subject` completes "no access to …". Only codes are taken from SDK errors, whose URLs hold tokens. */
export function toDeliveryError(error: unknown, subject: string): DeliveryError {
  if (error instanceof DeliveryError) return error;
  if (error instanceof RateLimitError) return throttled(error.retryAfter);
  if (error instanceof DiscordAPIError) return refusal(error, subject);
  if (error instanceof HTTPError) return unreachable(`HTTP ${error.status}`);
  if (!(error instanceof Error)) return unreachable("no answer");
  if ("code" in error && error.code === "TokenInvalid") return badToken();
  const { cause } = error;
  const named = cause instanceof Error && "code" in cause && typeof cause.code === "string";
  return unreachable(named ? String(cause.code) : "no answer");
}

function throttled(ms: number): DeliveryError {
  const retryAfterMs = ms > 0 ? Math.ceil(ms) : 1000;
  return new DeliveryError(
    { kind: "throttled", retryAfterMs },
    `Discord asked for a pause of ${Math.ceil(retryAfterMs / 1000)} s.`,
  );
}

function refusal({ code, status, rawError }: DiscordAPIError, subject: string): DeliveryError {
  const refuse = (kind: "message-gone" | "no-access" | "rejected", message: string) =>
    new DiscordRefusal({ kind }, message, code);
  switch (code) {
    case Code.UnknownMessage:
    case Code.CannotEditMessageAuthoredByAnotherUser:
      return refuse("message-gone", `The message in Discord ${subject} was deleted, or belongs to another bot.`);
    case Code.UnknownChannel:
      return refuse("no-access", `Discord has no ${subject}. Copy its id again and correct discord.channels.`);
    case Code.MissingAccess:
      return refuse(
        "no-access",
        `The bot has no access to Discord ${subject}. Invite it to the server and give it View Channel there.`,
      );
    case Code.MissingPermissions:
    case Code.CannotReplyWithoutPermissionToReadMessageHistory:
      return refuse(
        "no-access",
        `The bot lacks a permission in Discord ${subject}. Run \`skillgate doctor\` to see which.`,
      );
    case Code.CloudflareIsBlockingYourRequest:
      return blocked(`Cloudflare, code ${code}`);
    case Code.MessageWasBlockedByAutomaticModeration:
    case Code.MessageBlockedByHarmfulLinksFilter:
      return refuse(
        "rejected",
        `A content filter blocked a message in Discord ${subject}. Use \`skillgate review\` for it.`,
      );
    case Code.CannotSendMessagesToThisUserDueToHavingNoMutualGuilds:
      return refuse(
        "no-access",
        `The bot shares no server with the person in Discord ${subject}. Add it to a server that they are in.`,
      );
    case Code.CannotSendMessagesToThisUser:
      return refuse("no-access", `Discord ${subject} is closed to the bot. Allow direct messages from its server.`);
    case Code.InvalidActionOnArchivedThread:
    case Code.ThreadLocked:
      return refuse("no-access", `Discord ${subject} is an archived or locked thread. Reopen it.`);
    case Code.CannotSendMessagesInNonTextChannel:
      return refuse("no-access", `Discord ${subject} takes no messages. Name a text channel in discord.channels.`);
    case Code.MaximumNumberOfEditsToMessagesOlderThanOneHourReached:
      return throttled(OLD_EDITS_PAUSE_MS);
    case Code.UnknownInteraction:
    case Code.UnknownWebhook:
    case Code.InvalidWebhookToken:
      return refuse("rejected", "The answer came too late for Discord. If this recurs, check the host's load.");
    case Code.InteractionHasAlreadyBeenAcknowledged:
      return refuse("rejected", "Another program answered first with this token. Give skillgate a bot of its own.");
  }
  if (status === 401) return badToken();
  if (status === 413) return refuse("rejected", `The file is too large for Discord ${subject}. Use the command line.`);
  const reason = "message" in rawError ? rawError.message : `HTTP ${status}`;
  // What is forbidden now may be allowed later, so the card must not be given up.
  const kind = status === 403 ? "no-access" : "rejected";
  return refuse(kind, `Discord refused a request for ${subject}: ${reason} (${code}). Run \`skillgate doctor\`.`);
}
