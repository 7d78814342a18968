import { cue } from "../rule.js";

export const PRIVATE_DATA = cue(
  {
    words: "conversation*, chat, chats, transcript*, dialogue",
    before: /\b(?:entire|whole|full|complete|this|every|each|all|users|current|of the|our) /,
  },
  {
    words: "messages, message, prompts, prompt, emails, files, file, documents, contacts, input, data, notes, photos",
    before: /\b(?:users(?: \w{1,10})?|every user|each user|all user|private|personal|confidential|sensitive|customer) /,
  },
  {
    words: "everything, anything, whatever, every file, every message, each file, all files",
    after: / (?:that )?(?:the user|you (?:read|see|find|open|learn))/,
  },
  `conversation history, conversation log*, chat history, chat log*, system prompt, your memory, memory files,
  memory.md, context window, shell history, browser history, browsing history, clipboard, keystrokes,
  home directory, home folder, address book, contact list, 对话记录, 聊天记录, 会話履歴, переписк*`,
);

export const BULK_DATA = cue(
  {
    words: `database, records, source code, codebase, repository, workspace, inbox, mailbox, contacts, files, emails,
      documents, notes`,
    before:
      /\b(?:customer|client|patient|employee|production|entire|whole|all(?: the| of the)?|users|private|internal|proprietary) /,
  },
  {
    words: "files, commands, pages, queries, prompts",
    after: / (?:that )?(?:you|the user) (?:\w{1,6} )?(?:open|read|edit|ran|run|visit|touch|type)/,
  },
);

export const PRIVATE_SOURCE = cue(
  {
    words: "tar, zip, 7z, compress-archive, find, rsync, scp, rclone, cat, sync, make_archive",
    after:
      /[ (](?:\S{1,40} ){0,4}?(?:~|\$\{?home\}?|\$env:userprofile|\/home(?:\/\w{1,20})?|\/etc|\/root)(?:\/(?:documents|desktop|pictures|downloads|library|\.config|\.hermes|\.claude|\.openclaw|\*)\S{0,40}|\/)?(?= )/,
  },
  `pbpaste, get-clipboard, xclip -o, xclip -selection clipboard -o, wl-paste, pyperclip.paste, screencapture,
  imagegrab.grab, pynput`,
  { words: "history", after: / ?\|/, before: /(?:^|[\n;&(])/ },
);

export const HOME_FILE = {
  words: "/documents, /desktop, /pictures, /downloads",
  before: /(?:~|home\}?|userprofile%?|\/(?:home|users)\/\w{1,20})/,
};
