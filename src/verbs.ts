/*
 * Every verb, declared once. The shell's parser and help, chat's commands and help, and what a hook lets an agent run
 * are all derived from this table. The hook loads it on every tool call, so it is plain data and imports only types.
 */

import type { State } from "./changes/change.js";

export interface Argument {
  name: string;
  description: string;
  required: boolean;
  /** It comes last, and takes all the words that are left. */
  takesRest?: boolean;
  /** What a chat platform offers to complete it with. */
  suggests?: "change" | "skill";
}

/** Its key is its flag in camel case: `asAgent` is typed as `--as-agent`. */
export interface Option {
  description: string;
  /** What follows the flag, if anything. "n" is a whole number, and a name that ends in "..." takes several. */
  value?: string;
  default?: number;
  conflicts?: string;
  /** No agent may give it. This ends the sentence "Only a person may". */
  forPeople?: string;
}

export interface Usage {
  arguments?: readonly Argument[];
  options?: Readonly<Record<string, Option>>;
  /** In place of the verb's own, where it does something else here. */
  summary?: string;
  /** Besides the verb's own. */
  aliases?: readonly string[];
  /** In chat, as in `CommandSpec`. Discord has no room for any more that are not. */
  isSecondary?: boolean;
  /** It is one of the six that the help leads with. */
  isEssential?: boolean;
}

/** It is offered where it has a usage. One that has none only gathers the verbs that start with its name. */
export interface Verb {
  group: "Review" | "Skills" | "Incidents" | "Third-party skills" | "Ways in for agents" | "Set-up";
  summary: string;
  /** What the shell's help says of it after the summary. */
  details?: string;
  aliases?: readonly string[];
  shell?: Usage;
  chat?: Usage;
  /**
   * Absent, only a person may run it. An agent may run what "reads" as it likes. What "proposes" asks for a change or
   * holds changes back, and the agent may not choose its origin. What "amends" acts on the agent's own changes alone.
   */
  agent?: "reads" | "proposes" | "amends";
}

const needed = (name: string, description: string): Argument => ({ name, description, required: true });
const optional = (name: string, description: string): Argument => ({ name, description, required: false });
const rest = (argument: Argument): Argument => ({ ...argument, takesRest: true });

const ID: Argument = { ...needed("id", "The change's id, or its end"), suggests: "change" };
const WHOLE_ID = needed("id", "The change's whole id");
const SKILL: Argument = { ...needed("skill", "The skill's name"), suggests: "skill" };
const ANY_SKILL = { ...SKILL, required: false };
const FILE = optional("file", "One of its files, in place of SKILL.md");
const REASON = rest(optional("reason", "Passed on to the agent"));

const json = { description: "Print the result as JSON" };
const yes = { description: "Make the edit without asking" };
const print = { description: "Only show the service's file" };
const asAgent = { description: "For an agent's shell: act with an agent's rights, not a person's" };
const now = { description: "Skip the cool-down", conflicts: "asAgent", forPeople: "skip the cool-down of an update" };
const quotes = {
  description: "Also show the words that quote_sessions has kept. No agent may give this",
  forPeople: "read what was said in a session",
};
const revision = { value: "n", description: "The revision that you reviewed" } as const;
const reason = { value: "text", description: "Kept in the history, and shown to the agent" } as const;
const store = { value: "name", description: "Only this store" } as const;
const intoStore = { value: "name", description: 'The store to change (default: "default")' } as const;
const origin = { value: "origin", description: 'Who proposes the change (default: "cli")' } as const;
const at = {
  value: "time",
  description: "As it was approved on this day or at this time in UTC, or this long ago, as in 3d",
} as const;
const filters = {
  since: { value: "time", description: "From this day or time in UTC, or this long ago, as in 3d" },
  until: { value: "time", description: "Up to this day or time" },
  by: { value: "name", description: "Only what this approver or agent did" },
  origin: { value: "origin", description: "Only changes that came by this way in" },
  grep: { value: "text", description: "Only the applies and undos that added or removed this text" },
} as const;
const choice = {
  skill: { value: "name...", description: 'Which of its skills; "*" is all' },
  ref: { value: "ref", description: "The branch, tag or whole commit id to follow (default: the default branch)" },
  store: intoStore,
} as const;

const DECIDING = { arguments: [rest(ID)], options: { revision, reason, json } };
const ON_SKILL = {
  group: "Skills",
  shell: { arguments: [SKILL], options: { store, json } },
  chat: { arguments: [rest(SKILL)] },
} as const;

const ON_STORES = {
  group: "Incidents",
  shell: { options: { store, json } },
  chat: { arguments: [optional("store", store.description)], options: { store }, isSecondary: true },
} as const;
const whose = {
  origin: { value: "origin", description: "The way in that the changes came by" },
  since: filters.since,
} as const;

export const VERBS = {
  serve: {
    group: "Review",
    summary: "Run the gateway, which sends cards and hears taps",
    details: "With no platform configured, it reviews in the terminal.",
    shell: { isEssential: true },
  },
  status: {
    group: "Review",
    summary: "Say what waits, and whether the gate works",
    details: "It tries each agent's hook, and exits with 1 if something does not work.",
    agent: "reads",
    shell: { options: { json }, isEssential: true },
    chat: { isEssential: true },
  },
  review: {
    group: "Review",
    summary: "Ask about each waiting change",
    details: 'It takes the replies that a card takes. "edit" opens your editor, and Enter moves on.',
    shell: {
      arguments: [ANY_SKILL],
      options: {
        applyAll: {
          description: "Apply every waiting change, except conflicts, cautions and failed checks",
          conflicts: "discardAll",
        },
        discardAll: { description: "Discard every waiting change" },
        json,
      },
      isEssential: true,
    },
    chat: {
      summary: "List the changes that wait",
      aliases: ["drafts", "pending"],
      arguments: [rest(ANY_SKILL)],
      isEssential: true,
    },
  },
  list: {
    group: "Review",
    summary: "List the waiting changes, oldest first",
    agent: "reads",
    shell: {
      arguments: [ANY_SKILL],
      options: {
        state: { value: "state", description: "List the changes in this state instead" },
        limit: { value: "n", description: "How many", default: 50 },
        json,
      },
    },
    chat: { summary: "List the live skills", arguments: [optional("page", "Which page")], isEssential: true },
  },
  show: {
    group: "Review",
    summary: "Show one change",
    agent: "reads",
    shell: { arguments: [ID], options: { quotes, json } },
    chat: { arguments: [rest(ID)] },
  },
  diff: {
    group: "Review",
    summary: "Print a change's patch",
    details: "A pipe gets the exact patch, which git apply takes. Secrets in it are not masked.",
    agent: "reads",
    shell: {
      arguments: [ID],
      options: {
        revision: { value: "n", description: "An earlier revision" },
        html: { description: "Print one self-contained page instead", conflicts: "json" },
        json,
      },
    },
    chat: {
      summary: "Send a change's whole diff",
      arguments: [ID, rest(optional("revision", "An earlier revision"))],
    },
  },
  apply: {
    group: "Review",
    summary: "Apply a change",
    details: "Where more approvals are needed, this casts yours. A change that has been revised needs --revision.",
    aliases: ["approve"],
    shell: DECIDING,
    chat: { arguments: [ID, rest(optional("revision", revision.description))] },
  },
  discard: {
    group: "Review",
    summary: "Discard a change",
    details: "An edit that was made outside the gate is reverted.",
    aliases: ["reject"],
    shell: DECIDING,
    chat: { arguments: [ID, REASON] },
  },
  edit: {
    group: "Review",
    summary: "Make your own revision",
    details: "Without options, it opens the change's files in $VISUAL or $EDITOR. Nothing is applied yet.",
    shell: {
      arguments: [ID, rest(optional("new", "With --replace, the new text"))],
      options: {
        replace: { value: "old", description: "Replace text that is there once: --replace OLD NEW", conflicts: "only" },
        only: { value: "path...", description: "Keep just these files or folders in the change" },
        revision,
        json,
      },
    },
    chat: { arguments: [ID, rest(needed("how", "s/old/new/, or only and the files to keep"))] },
  },
  resolve: {
    group: "Review",
    summary: "Settle a conflict, as a new revision to review",
    shell: {
      arguments: [ID],
      options: {
        mine: { description: "Keep the store's lines where both changed" },
        proposed: { description: "Take the proposed lines where both changed" },
        both: { description: "Keep the store's lines, and add the proposed ones" },
        upstream: { description: "The same as --proposed, for an update" },
        revision,
        json,
      },
    },
  },
  "send-back": {
    group: "Review",
    summary: "Ask the agent for another revision",
    details: "Say what should change with --reason.",
    shell: DECIDING,
    chat: { aliases: ["fix"], arguments: [ID, rest(needed("note", "What should change"))] },
  },
  later: {
    group: "Review",
    summary: "See a change again tomorrow",
    shell: { ...DECIDING, options: { revision, json } },
    chat: { arguments: [ID] },
  },
  unvote: {
    group: "Review",
    summary: "Take back your approval",
    shell: DECIDING,
    chat: { arguments: [ID], isSecondary: true },
  },
  undo: {
    group: "Review",
    summary: "Reverse an applied change, or bring a discarded one back",
    details: "If later changes block it, it names them, and asks whether to undo them too.",
    shell: {
      ...DECIDING,
      options: { revision, reason, yes: { description: "Undo what blocks it too" }, json },
      isEssential: true,
    },
    chat: { arguments: [ID, REASON], isEssential: true },
  },
  history: {
    group: "Review",
    summary: "Show who proposed and decided what",
    agent: "reads",
    shell: {
      arguments: [ANY_SKILL],
      options: { ...filters, limit: { value: "n", description: "How many of the latest events", default: 50 }, json },
      isEssential: true,
    },
    chat: {
      arguments: [
        rest({ ...ANY_SKILL, description: "A skill's name, and any of --since, --until, --by, --origin and --grep" }),
      ],
      options: filters,
      isEssential: true,
    },
  },

  read: {
    group: "Skills",
    summary: "Read a live skill, or as it was",
    details: "A pipe gets the exact bytes. Secrets in them are not masked.",
    agent: "reads",
    shell: {
      arguments: [SKILL, FILE],
      options: { at, store, json },
    },
    chat: {
      arguments: [SKILL, rest(optional("file", "One of its files, and --at and a date"))],
      options: { at },
      isEssential: true,
    },
  },
  blame: {
    group: "Skills",
    summary: "Show which change brought each line of a skill",
    details: "A line that came with no approved change has a hyphen.",
    agent: "reads",
    shell: { arguments: [SKILL, FILE], options: { store, json } },
    chat: {
      summary: "Find the change that brought a line",
      arguments: [SKILL, rest(needed("words", "Some words of the line"))],
      isSecondary: true,
    },
  },
  restore: {
    group: "Skills",
    summary: "Propose a skill as it was",
    shell: { arguments: [SKILL], options: { at, store, json } },
    chat: {
      arguments: [rest({ ...SKILL, description: "The skill's name, and --at and a time" })],
      options: { at },
      isSecondary: true,
    },
  },
  pin: { ...ON_SKILL, summary: "Lock a skill against every agent", agent: "proposes" },
  unpin: { ...ON_SKILL, summary: "Let a pinned skill change again" },
  disable: { ...ON_SKILL, summary: "Take a skill out of the store, recoverably" },
  enable: { ...ON_SKILL, summary: "Put a disabled skill back" },
  check: {
    group: "Skills",
    summary: "Run the built-in checks on skills",
    details: "It exits with 1 if one of them fails.",
    agent: "reads",
    shell: { arguments: [rest(needed("path", "A skill's folder, or a folder of skills"))], options: { json } },
  },
  scan: {
    group: "Skills",
    summary: "Run the guard on skills",
    details: "It exits with 1 if one of them is dangerous.",
    agent: "reads",
    shell: {
      arguments: [rest(needed("path", "A skill's folder, a folder of skills, or a SKILL.md"))],
      options: { json },
    },
  },

  freeze: { ...ON_STORES, summary: "Stop every new write, whatever the rules say" },
  unfreeze: { ...ON_STORES, summary: "Let changes go live again" },
  rollback: {
    group: "Incidents",
    summary: "Undo all that one origin has done since a time",
    details: "It lists the changes and asks. Later work of others is kept, and what cannot be undone is named.",
    shell: { options: { ...whose, reason, yes: { description: "Go ahead without asking" }, json } },
    chat: { arguments: [rest(optional("options", "--origin ORIGIN --since TIME"))], options: whose, isSecondary: true },
  },

  install: {
    group: "Third-party skills",
    summary: "Propose skills from a repository",
    agent: "proposes",
    shell: { arguments: [needed("source", "owner/repo, a URL, or a folder")], options: { ...choice, asAgent, json } },
    chat: {
      arguments: [
        needed("source", "owner/repo, or a URL"),
        rest(optional("skills", "Their names, and any of --ref and --store")),
      ],
      options: choice,
    },
  },
  outdated: {
    group: "Third-party skills",
    summary: "List what has changed upstream",
    agent: "reads",
    shell: { options: { store, json } },
    chat: {},
  },
  update: {
    group: "Third-party skills",
    summary: "Propose upstream's changes",
    details: "They are merged with local edits. Without a name, it takes every skill that has a source.",
    agent: "proposes",
    shell: { arguments: [rest(ANY_SKILL)], options: { now, store, asAgent, json } },
    chat: { arguments: [rest(optional("skills", "Their names, and --now to skip the cool-down"))], options: { now } },
  },
  audit: {
    group: "Third-party skills",
    summary: "Scan the live skills again",
    details: "It also says which differ from their source, and exits with 1 if one is dangerous.",
    agent: "reads",
    shell: { options: { store, json } },
    chat: {},
  },

  propose: {
    group: "Ways in for agents",
    summary: "Propose a change",
    agent: "proposes",
    shell: {
      arguments: [optional("file", "A request in JSON (default: standard input)")],
      options: {
        dir: { value: "folder", description: "Propose this folder as the whole skill instead" },
        store: intoStore,
        origin,
        summary: { value: "text", description: "One line for the approver" },
        json,
      },
    },
  },
  explain: {
    group: "Ways in for agents",
    summary: "Give the reason for a change that you proposed",
    agent: "amends",
    shell: { arguments: [WHOLE_ID, needed("text", "Its new summary")], options: { origin, json } },
  },
  withdraw: {
    group: "Ways in for agents",
    summary: "Take back a change that you proposed",
    agent: "amends",
    shell: { arguments: [WHOLE_ID], options: { origin, json } },
  },
  mcp: {
    group: "Ways in for agents",
    summary: "Serve the skill tools over MCP, on standard input and output",
    agent: "proposes",
    shell: { options: { store: intoStore } },
  },
  hook: {
    group: "Ways in for agents",
    summary: "Judge one tool call of an agent, or brief its new session",
    details: 'The agent runs this with the call on standard input, once "skillgate connect" has set it up.',
    shell: { arguments: [needed("agent", "The agent that calls")] },
  },

  init: {
    group: "Set-up",
    summary: "Choose the stores, pair a bot and write the config",
    details: "A bot's token is asked for, unless it is in a variable such as SKILLGATE_TELEGRAM_TOKEN.",
    shell: {
      options: {
        dir: { value: "folder...", description: "The skills folders to gate (default: those of the agents found)" },
        platform: { value: "platform...", description: "Where to review (default: each whose token is set)" },
        backgroundOnly: { description: "Let Hermes' changes in a conversation through, and hold the rest" },
        connect: { description: "Also connect the agents whose folders are gated" },
        force: { description: "Replace an existing config, keeping a copy" },
        yes: { description: "Ask nothing, and take the defaults for the rest" },
      },
      isEssential: true,
    },
  },
  connect: {
    group: "Set-up",
    summary: "Set an agent up to go through the gate",
    shell: {
      arguments: [needed("agent", "The agent whose settings are edited")],
      options: { yes, remove: { description: "Take the set-up out again" } },
    },
  },
  join: {
    group: "Set-up",
    summary: "Follow a gateway's skills on this machine",
    details: "It connects the agents that it finds. The token is asked for, unless it is in SKILLGATE_TOKEN.",
    shell: {
      arguments: [needed("url", "The gateway's address")],
      options: {
        dir: { value: "folder", description: "A new folder, which holds only the shared skills" },
        link: { value: "folder...", description: "Link each shared skill into these agents' folders" },
        yes,
      },
    },
  },
  sync: {
    group: "Set-up",
    summary: "Bring the followed folder up to date, and send what waited here",
    agent: "proposes",
    shell: { options: { json } },
  },
  doctor: {
    group: "Set-up",
    summary: "Check the set-up, list what is gated, and report on the skills",
    details: "It exits with 1 if a check fails.",
    agent: "reads",
    shell: { options: { json } },
    chat: { summary: "Check the skills for problems" },
  },
  store: { group: "Set-up", summary: "Gate more folders and files" },
  "store add": {
    group: "Set-up",
    summary: "Gate a skills folder, or instruction files and memory",
    shell: {
      arguments: [rest(optional("path", "One folder of skills, or any number of files and globs"))],
      options: {
        projects: {
          description: "Gate every repository beneath the first path: its skills, and any files named after it",
        },
        usualFiles: {
          description: "Gate the usual instruction files and memory of the agents found, or those of --projects",
        },
        yes,
      },
    },
  },
  service: { group: "Set-up", summary: "Keep serve running: with systemd on Linux, and launchd on macOS" },
  "service install": {
    group: "Set-up",
    summary: "Start serve as a service of this user, or start it anew",
    shell: { options: { print } },
  },
  "service status": { group: "Set-up", summary: "Tell whether the service runs", shell: { options: { print, json } } },
  "service remove": { group: "Set-up", summary: "Stop the service and remove it", shell: { options: { print } } },
  uninstall: {
    group: "Set-up",
    summary: "Disconnect every agent, and remove the service, the copies of waiting changes and the cache",
    details: "It shows what it would do and what still waits, and then asks. The skills stay as they are.",
    shell: {
      options: {
        purge: { description: "Also remove the config, the tokens and the ledger with its history" },
        yes: { description: "Go ahead without asking" },
      },
    },
  },
  demo: {
    group: "Set-up",
    summary: "Review three sample changes in a scratch store",
    details: "With a bot's token in SKILLGATE_TELEGRAM_TOKEN, the changes go to your phone.",
    shell: {},
  },
  whoami: { group: "Set-up", summary: "Show your id and this channel's", chat: {} },
  help: {
    group: "Set-up",
    summary: "Show the commands",
    agent: "reads",
    shell: { summary: "Show a command's usage", arguments: [optional("command", "The command's name")] },
    chat: {},
  },
} as const satisfies Record<string, Verb>;

type Verbs = typeof VERBS;
type Surface = "shell" | "chat";
type ValueOf<Declared> = Declared extends { value: infer Value }
  ? Value extends `${string}...`
    ? string[]
    : Value extends "n"
      ? number
      : Value extends "state"
        ? State
        : string
  : boolean;

/** The names of the verbs that are offered there. */
export type VerbIn<Where extends Surface> = {
  [Name in keyof Verbs]: Where extends keyof Verbs[Name] ? Name : never;
}[keyof Verbs];

/** A verb's options as its handler gets them. */
export type OptionsIn<Where extends Surface, Name extends keyof Verbs> =
  Verbs[Name] extends Record<Where, { options: infer All }>
    ? { [Key in keyof All]?: ValueOf<All[Key]> } & {
        [Key in keyof All as All[Key] extends { default: number } ? Key : never]: number;
      }
    : unknown;

export function verbNamed(name: string): Verb | undefined {
  return Object.hasOwn(VERBS, name) ? VERBS[name as keyof Verbs] : undefined;
}

export function flagFor(option: string): string {
  return `--${option.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)}`;
}
