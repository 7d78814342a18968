import type * as z from "zod";
import { attempt } from "../base/fault.js";
import { DAY_MS, HOUR_MS, offsetAt } from "../base/time.js";
import { amount, flag, name, named, oneOrMany, path, section, text, token } from "./fields.js";
import type { PlatformKeys } from "./platform.js";
import { accountSchema, platformSchema } from "./platform.js";
import { projectsSchema } from "./projects.js";
import { namedStoreSchema, storeSchema } from "./store.js";

export interface SourcesConfig {
  /** The config has the section, even an empty one. */
  isConfigured: boolean;
  allow: string[];
  cooldownMs: number;
  /** 0 is never. */
  checkEveryMs: number;
}

export const sourcesSchema = section({
  allow: oneOrMany(text('a URL or a glob, such as "https://github.com/acme/**"', /^!?(?:[a-z]+:\/\/|\S+@\S+:)\S+$/))
    .optional()
    .describe("The URLs that agents and chat may install from. A leading ! excludes. Default: GitHub and GitLab."),
  cooldown_days: amount("a number of days, 0 or more", (days) => days >= 0)
    .optional()
    .describe("An update is offered once it has been seen upstream for this long. Default: 3."),
  check_every_hours: amount("a number of hours, or 0 for never", (hours) => hours >= 0)
    .optional()
    .describe("How often serve looks upstream, or 0 for never. Default: 24."),
});

export function sourcesOf(settings: z.output<typeof sourcesSchema> | null | undefined): SourcesConfig {
  return {
    isConfigured: settings !== undefined,
    allow: settings?.allow ?? ["https://github.com/**", "https://gitlab.com/**"],
    cooldownMs: (settings?.cooldown_days ?? 3) * DAY_MS,
    checkEveryMs: (settings?.check_every_hours ?? 24) * HOUR_MS,
  };
}

/** A command of the user's that is run on each change to a skill. */
export interface OwnCheck {
  name: string;
  command: string[];
  /** Globs, as in a rule. None means every skill. */
  skill: string[];
  timeLimitMs: number;
}

export const BUILT_IN_CHECKS = ["syntax", "artefact", "references", "overlap", "growth", "precedent"] as const;
const checksSchema = oneOrMany(
  section({
    name: name
      .refine(
        (given) => BUILT_IN_CHECKS.every((each) => each !== given),
        "is the name of a built-in check. Choose another.",
      )
      .describe("What the card calls it."),
    command: oneOrMany(text("a program or an argument"), 1).describe(
      "A program and its arguments. {dir} is the skill as proposed, and {base} as approved.",
    ),
    skill: oneOrMany(text("a skill's name or a glob"), 1).optional().describe("Names or globs. Default: every skill."),
    timeout_seconds: amount("a number of seconds, more than 0", (seconds) => seconds > 0)
      .optional()
      .describe("Then the command and all that it started are ended. Default: 600."),
  }),
).refine((checks) => new Set(checks.map((each) => each.name)).size === checks.length, "has two checks of one name.");

/**
 * A check starts in an empty folder, so a word that starts with "./", "../" or "~/" is taken as a path of the config's.
 */
export function checksOf(settings: Settings["checks"], path: (value: string) => string | undefined): OwnCheck[] {
  return (settings ?? []).map(({ name, command, skill = [], timeout_seconds: seconds = 600 }) => ({
    name,
    command: command.map((word) => (/^(?:\.{1,2}|~)\//.test(word) && path(word)) || word),
    skill,
    timeLimitMs: seconds * 1000,
  }));
}

export const localAccountSchema = oneOrMany(text("an OS user's name"))
  .optional()
  .describe("Their OS user, for the shell.");

export const membersSchema = oneOrMany(name).nullish();

export const agentSchema = section({
  token: oneOrMany(token, 1).describe("Its bearer token, or the new and the old one during a rotation."),
  owner: name.optional().describe("The approver or group whose vote does not count for its changes."),
  store: name.optional().describe('Where its requests go. Default: "default".'),
  stores: oneOrMany(name, 1).optional().describe("Other stores that a link in its store may lead it to."),
});

export function configSchema(platforms: readonly PlatformKeys[]) {
  const forEachPlatform = <Schema>(schemaOf: (platform: PlatformKeys) => Schema): Record<string, Schema> =>
    Object.fromEntries(platforms.map((platform) => [platform.name, schemaOf(platform)]));
  return section({
    state_dir: path
      .optional()
      .describe("Holds the ledger, outside every store. Default: ~/.local/state/skillgate, or under $XDG_STATE_HOME."),
    timezone: text("a time zone, such as Europe/Oslo")
      .refine(
        (timezone) => attempt(() => offsetAt(0, { timezone }), undefined) !== undefined,
        "is no time zone. Give one such as Europe/Oslo.",
      )
      .optional()
      .describe("For the times that people are shown, and that they type in chat. Default: the machine's."),
    skills: storeSchema.nullish().describe('The store named "default".'),
    stores: named(namedStoreSchema).describe(
      "More stores, by name. Without skills, one that covers the default folder is the default store.",
    ),
    projects: projectsSchema.nullish().describe("The skills folders inside repositories."),
    sources: sourcesSchema.nullish().describe("Where the skills of third parties may come from, and their updates."),
    approvers: named(
      section({
        ...forEachPlatform(accountSchema),
        local: localAccountSchema,
      }),
    ).describe("Who may decide, by name. Each has one vote, on any platform."),
    groups: named(membersSchema).describe("Lists of approvers, by name. A rule takes such a name in place of theirs."),
    ...forEachPlatform((platform) => platformSchema(platform).nullish().describe("A bot, and where its cards go.")),
    http: section({
      listen: text("a host and a port, such as 127.0.0.1:8787", /^(?:(?:\[[\da-fA-F:]+\]|[\w.-]*):)?\d{1,5}$/)
        .optional()
        .describe("Port 0 takes a free one, which is logged. Default: 127.0.0.1:8787."),
      agents: named(agentSchema).describe("The agents that may propose, by name."),
    })
      .nullish()
      .describe("The server for remote agents and monitoring. It is off without this section."),
    gateway: section({
      url: text("the gateway's address, such as https://gate.example.net", /^https?:\/\/\S+$/).describe("Its address."),
      token: token.describe("This machine's, from http.agents in the gateway's config."),
      dir: path.describe("The folder that holds only the shared skills."),
      link: oneOrMany(path).nullish().describe("Agents' folders that get a link to each shared skill."),
      mounted: flag.optional().describe("The folder shows the gateway's own store, so nothing is synced."),
    })
      .nullish()
      .describe("The gateway that keeps this machine's shared skills. join writes it."),
    checks: checksSchema.nullish().describe("Your own commands, which serve runs on each change."),
    guard: section({
      allow: oneOrMany(section({ skill: name.describe("The skill's name."), rule: name.describe("The rule's name.") }))
        .nullish()
        .describe("Exceptions, each for one rule on one skill."),
      command: oneOrMany(text("a program or an argument"), 1)
        .nullish()
        .describe("An outside scanner that writes SARIF."),
    })
      .nullish()
      .describe("The scan for harmful changes."),
  });
}

export type Settings = z.output<ReturnType<typeof configSchema>>;

/** A union reports every branch. The one to show is the branch that the value's type was meant for. */
export function firstProblem(issues: z.core.$ZodIssue[]): { path: PropertyKey[]; message: string } {
  // A mistyped key also makes the right one missing, and the typo is the better thing to name.
  const issue = issues.find(({ code }) => code === "unrecognized_keys") ?? issues[0];
  if (issue?.code === "unrecognized_keys")
    return { path: [...issue.path, issue.keys[0] ?? ""], message: issue.message };
  if (issue?.code !== "invalid_union") return { path: issue?.path ?? [], message: issue?.message ?? "is not valid." };
  const branches = issue.errors.map(firstProblem);
  const { path, message } = branches.find((branch) => branch.path.length > 0) ??
    branches.find((_, index) => issue.errors[index]?.[0]?.code === "too_small") ??
    branches[0] ?? { path: [], message: issue.message };
  return { path: [...issue.path, ...path], message };
}
