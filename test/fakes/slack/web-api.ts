import { liveMarkup, readBlocks, readModal, unescapeMarkup } from "./blocks.js";
import { ACK_DEADLINE_MS, BOT, ORGANISATION, type Stored, TEAM, TOKENS, USERS, type Workspace } from "./workspace.js";

const SCOPES = {
  "users.info": "users:read",
  "chat.postMessage": "chat:write",
  "chat.postEphemeral": "chat:write",
  "chat.update": "chat:write",
  "chat.delete": "chat:write",
  "conversations.history": "channels:history",
  "conversations.replies": "channels:history",
  "files.getUploadURLExternal": "files:write",
  "files.completeUploadExternal": "files:write",
};

class Refusal extends Error {}

/** The Web API's methods, upload addresses and response URLs, without their HTTP. */
export function createWebApi(workspace: Workspace, origin: string, onPosted: (message: Stored) => void) {
  const uploads = new Map<string, { name: string; length: number; bytes?: Buffer }>();

  function refuse(code: string, violation?: string): never {
    if (violation) workspace.violations.push(`${code}: ${violation}`);
    throw new Refusal(code);
  }

  function requireMember(channel) {
    const error = workspace.channelError(channel);
    if (error) refuse(error);
  }

  function readContent({ text = "", blocks }, maxText = 40_000) {
    if (text === "") refuse("no_text", "a message needs text, at least for its notification");
    if (text.length > maxText) refuse("msg_too_long", `text of ${text.length} characters`);
    if (!blocks) return { text: unescapeMarkup(text), buttons: [], pings: [], live: liveMarkup(text) };
    const read = readBlocks(typeof blocks === "string" ? JSON.parse(blocks) : blocks);
    if (read.faults.length > 0) refuse("invalid_blocks", read.faults.join("; "));
    if (read.tooLong) refuse("msg_blocks_too_long", "over the total size");
    const { buttons, pings } = read;
    const inNotification = liveMarkup(text).filter((part) => !pings.some((id) => part === `<@${id}>`));
    return { text: read.text, buttons, pings, live: [...read.live, ...inNotification] };
  }

  /** A message for a thread that is gone lands in the channel. */
  function threadOf(channel, ts) {
    if (workspace.lockedThreads.has(ts)) refuse("restricted_action_thread_locked");
    const parent = workspace.find(channel, ts);
    if (parent?.thread) workspace.violations.push(`thread_ts ${ts} names a reply, not its parent`);
    return parent?.ts;
  }

  function tell(user, message) {
    const { text, live, pings } = readContent(message);
    if (pings.length > 0) workspace.violations.push(`a private answer mentioned ${pings}`);
    if (live.length > 0) workspace.violations.push(`a private answer made ${live.join(" ")} live`);
    workspace.answers.push({ user, text, thread: message.thread_ts });
  }

  function publish(message) {
    const stored = workspace.add({ ...message, user: BOT.user });
    onPosted(stored);
    return stored;
  }

  const methods = {
    "auth.test": () => ({
      team_id: TEAM,
      user: BOT.name,
      user_id: BOT.user,
      bot_id: BOT.id,
      ...(workspace.grid && { enterprise_id: ORGANISATION }),
    }),

    /** An id is looked up in this organisation, whoever else has the same one. */
    "users.info"({ user: id }) {
      if (!Object.values(USERS).includes(id)) refuse("user_not_found");
      const team_id = workspace.grid?.[id] ?? TEAM;
      const enterprise_user = workspace.grid && { id, enterprise_id: ORGANISATION, teams: [team_id, TEAM] };
      return { user: { id, team_id, enterprise_user } };
    },

    "apps.connections.open": () => ({ url: `${origin.replace("http", "ws")}/link?ticket=${workspace.nextId()}` }),

    "chat.postMessage"(args) {
      const { channel } = args;
      requireMember(channel);
      const content = readContent(args);
      if (args.unfurl_links !== "false" || args.unfurl_media !== "false") {
        content.live.push(...content.live.filter((item) => item.includes("://")).map((link) => `preview of ${link}`));
      }
      const thread = threadOf(channel, args.thread_ts);
      const broadcast = Boolean(thread) && args.reply_broadcast === "true";
      if (broadcast && content.buttons.length > 0) {
        workspace.violations.push("a broadcast reply shows in the channel without its buttons");
      }
      if (args.mrkdwn !== "false") content.live.push(...(args.text.match(/([*_~`]).+?\1/g) ?? []));
      const notification = unescapeMarkup(args.text).replaceAll("\u200b", "");
      const stored = publish({ channel, thread, content, broadcast, notification, pings: content.pings });
      return { channel, ts: stored.ts, message: workspace.describe(stored) };
    },

    "chat.update"(args) {
      requireMember(args.channel);
      const stored = workspace.find(args.channel, args.ts) ?? refuse("message_not_found");
      if (stored.user !== BOT.user) refuse("cant_update_message");
      if (!args.blocks) workspace.violations.push("chat.update without blocks may keep the old ones");
      stored.content = readContent(args, 4000);
      stored.content.live.push(...stored.content.pings.filter((id) => !stored.pings.includes(id)));
      stored.edits += 1;
      return { channel: stored.channel, ts: stored.ts };
    },

    "chat.delete"({ channel, ts }) {
      requireMember(channel);
      const stored = workspace.find(channel, ts) ?? refuse("message_not_found");
      if (stored.user !== BOT.user) refuse("cant_delete_message");
      stored.deleted = true;
      return { channel, ts };
    },

    "chat.postEphemeral"(args) {
      requireMember(args.channel);
      tell(args.user, args);
      return { message_ts: workspace.nextId() };
    },

    "conversations.history"({ channel }) {
      requireMember(channel);
      return { messages: [] };
    },

    "conversations.replies"({ channel, ts }) {
      requireMember(channel);
      return { messages: [workspace.describe(workspace.find(channel, ts) ?? refuse("thread_not_found"))] };
    },

    "views.open"(args) {
      const trigger = workspace.triggers.get(args.trigger_id) ?? refuse("invalid_trigger_id", args.trigger_id);
      if (trigger.used) refuse("exchanged_trigger_id", "a trigger was used twice");
      if (Date.now() - trigger.at > ACK_DEADLINE_MS) refuse("expired_trigger_id", "a form was opened late");
      trigger.used = true;
      const view = JSON.parse(args.view);
      const { faults, inputs } = readModal(view);
      if (faults.length > 0) refuse("invalid_arguments", faults.join("; "));
      workspace.forms.set(trigger.user, { view, inputs });
      return { view };
    },

    "files.getUploadURLExternal"({ filename, length, snippet_type }) {
      if (workspace.uploadsRefused) refuse("file_uploads_disabled");
      if (!filename || !(Number(length) > 0)) refuse("missing_argument", "an upload needs a name and a length");
      if (snippet_type && Number(length) > 2 ** 20) refuse("snippet_too_large", `a snippet of ${length} bytes`);
      const id = `F${workspace.nextId().replace(".", "")}`;
      uploads.set(id, { name: filename, length: Number(length) });
      return { file_id: id, upload_url: `${origin}/upload/${id}` };
    },

    "files.completeUploadExternal"({ files, channel_id: channel, thread_ts }) {
      if (!channel) refuse("channel_not_found", "a file without a channel stays private");
      requireMember(channel);
      const thread = threadOf(channel, thread_ts);
      for (const { id } of JSON.parse(files)) {
        const { name, length, bytes } = uploads.get(id) ?? refuse("file_not_found", id);
        if (bytes?.length !== length) refuse("file_not_found", `${length} bytes announced, ${bytes?.length} sent`);
        uploads.delete(id);
        publish({ channel, thread, file: { name, text: bytes.toString() } });
      }
      return { files: JSON.parse(files) };
    },
  };

  function authorize(method: string, token: string | undefined) {
    if (!token) refuse("not_authed");
    if (!Object.values(TOKENS).includes(token)) refuse("invalid_auth");
    if (workspace.revoked.has(token)) refuse("token_revoked");
    if ((method === "apps.connections.open") !== (token === TOKENS.app_token)) refuse("not_allowed_token_type");
    if (SCOPES[method] && !workspace.scopes.includes(SCOPES[method])) refuse("missing_scope");
  }

  function result(work: () => object | undefined) {
    try {
      return { ok: true, ...work() };
    } catch (error) {
      if (error instanceof Refusal) return { ok: false, error: error.message };
      throw error;
    }
  }

  return {
    call: (method: string, token: string | undefined, args) =>
      result(() => {
        if (!Object.hasOwn(methods, method)) refuse("unknown_method", method);
        authorize(method, token);
        return methods[method](args);
      }),

    receiveFile: (id: string, bytes: Buffer) =>
      result(() => {
        (uploads.get(id) ?? refuse("file_not_found", id)).bytes = bytes;
        return undefined;
      }),

    respond: (id: string, message) =>
      result(() => {
        const url = workspace.responseUrls.get(id) ?? refuse("invalid_url", id);
        url.uses += 1;
        if (url.uses > 5) refuse("used_url");
        // Left unsaid, an answer to a tap takes the card's place for everybody.
        if (message.response_type !== "ephemeral" || message.replace_original !== false) {
          refuse("not_private", "an answer must be ephemeral and leave the card alone");
        }
        tell(url.user, message);
        return undefined;
      }),
  };
}
