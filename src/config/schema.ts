import type * as z from "zod";
import { DAY_MS, HOUR_MS } from "../base/time.js";
import { amount, name, named, oneOrMany, path, section, text, token } from "./fields.js";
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
    .describe("What agents and chat may install from."),
  cooldown_days: amount("a number of days, 0 or more", (days) => days >= 0)
    .optional()
    .describe("An update is offered once it has been seen upstream for this long."),
  check_every_hours: amount("a number of hours, or 0 for never", (hours) => hours >= 0)
    .optional()
    .describe("How often serve looks upstream."),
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
    name: name.refine(
      (given) => BUILT_IN_CHECKS.every((each) => each !== given),
      "is the name of a built-in check. Choose another.",
    ),
    command: oneOrMany(text("a program or an argument"), 1).describe(
      "{dir} is the skill as proposed, and {base} as approved.",
    ),
    skill: oneOrMany(text("a skill's name or a glob"), 1).optional().describe("Default: every skill."),
    timeout_seconds: amount("a number of seconds, more than 0", (seconds) => seconds > 0).optional(),
  }),
).refine((checks) => new Set(checks.map((each) => each.name)).size === checks.length, "has two checks of one name.");

/** A check starts in an empty folder, so a word that starts with "./", "../" or "~/" is taken as a path of the config's. */
export function checksOf(settings: Settings["checks"], path: (value: string) => string | undefined): OwnCheck[] {
  return (settings ?? []).map(({ name, command, skill = [], timeout_seconds: seconds = 600 }) => ({
    name,
    command: command.map((word) => (/^(?:\.{1,2}|~)\//.test(word) && path(word)) || word),
    skill,
    timeLimitMs: seconds * 1000,
  }));
}

export const localAccountSchema = oneOrMany(text("an OS user's name")).optional();

export const agentSchema = section({
  token,
  store: name.optional(),
  stores: oneOrMany(name, 1).optional().describe("Other stores that a link in its store may lead it to."),
});

export function configSchema(platforms: readonly PlatformKeys[]) {
  const forEachPlatform = <Schema>(schemaOf: (platform: PlatformKeys) => Schema): Record<string, Schema> =>
    Object.fromEntries(platforms.map((platform) => [platform.name, schemaOf(platform)]));
  return section({
    state_dir: path.optional().describe("Holds the ledger. Outside every skills folder."),
    skills: storeSchema.nullish().describe('The store named "default".'),
    stores: named(namedStoreSchema).describe("More stores."),
    projects: projectsSchema.nullish().describe("The skills folders inside repositories."),
    sources: sourcesSchema.nullish().describe("Where the skills of third parties may come from, and their updates."),
    approvers: named(
      section({
        ...forEachPlatform(accountSchema),
        local: localAccountSchema,
      }),
    ).describe("One person, one vote, on any platform."),
    ...forEachPlatform((platform) => platformSchema(platform).nullish()),
    http: section({
      listen: text(
        "a host and a port, such as 127.0.0.1:8787",
        /^(?:(?:\[[\da-fA-F:]+\]|[\w.-]*):)?\d{1,5}$/,
      ).optional(),
      agents: named(agentSchema),
    }).nullish(),
    checks: checksSchema.nullish().describe("Your own commands, which serve runs on each change."),
    guard: section({
      allow: oneOrMany(section({ skill: name, rule: name })).nullish(),
      command: oneOrMany(text("a program or an argument"), 1)
        .nullish()
        .describe("An outside scanner that writes SARIF."),
    }).nullish(),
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
