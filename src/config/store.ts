import { join } from "node:path";
import * as z from "zod";
import { DAY_MS } from "../base/time.js";
import type { KindRule } from "../skills/kinds.js";
import { KIND_NAMES } from "../skills/kinds.js";
import { amount, choice, flag, mode, name, oneOrMany, path, positive, section, text } from "./fields.js";
import { DEFAULT_STORE } from "./folders.js";
import type { Project } from "./project-folders.js";

export type Mode = "auto" | "confirm" | "readonly";

export interface PolicyRule {
  skill?: string[] | undefined;
  action?: string[] | undefined;
  origin?: string[] | undefined;
  files?: string[] | undefined;
  maxLines?: number | undefined;
  additionsOnly?: boolean | undefined;
  mode?: Mode | undefined;
  approvals?: number | undefined;
  approvers?: string[] | undefined;
}

export interface StoreConfig {
  name: string;
  /** For a store of single files this is only what it is known by, and no such folder exists. */
  dir: string;
  /** Only for a store of single files: paths with `*` and `**`. A project's start with a slash, at its folder. */
  files?: string[] | undefined;
  /** What tells the kinds of its single files. */
  kinds?: KindRule[] | undefined;
  /** Only for one that comes from `projects`. Its folder comes and goes with the project's branches. */
  project?: Project;
  host: "hermes" | "generic";
  mode: Mode;
  modeIsExplicit: boolean;
  /** 0 keeps waiting changes for ever. */
  ttlMs: number;
  pendingDir: string;
  maxPending: number;
  guardsAuto: boolean;
  notifyApplied: boolean | "daily";
  quotesSessions: boolean;
  hermesQueue: boolean;
  reportsDrift: boolean;
  /** Drift in a pinned skill is reported even where the store's is not. */
  watchesPinned: boolean;
  /** Globs for more files that are a skill's own. */
  ignore: string[];
  git: { commit: boolean; push: boolean; pull: boolean };
  rules: PolicyRule[];
  /** What rejected edits of the config ask for. A change has to meet these too, so they can only hold more back. */
  alsoUnder?: { mode: Mode; rules: PolicyRule[] }[];
}

/** What the config needs to know of the agents. */
export interface HostFacts {
  /** The store that is meant where no folder is named. */
  defaultStore: Pick<StoreConfig, "dir" | "host">;
  /** Those that the agents' changes carry. */
  origins: string[];
  /** By their names and their origins. */
  titles: Map<string, string>;
  projectSkillsDirs: string[];
  kinds: KindRule[];
}

/** What a section is read against. */
export interface SectionContext extends HostFacts {
  /** Makes a path of the config absolute. */
  path(value?: string): string | undefined;
  groups: Groups;
}

/** The approvers of each group. */
export type Groups = ReadonlyMap<string, string[] | null | undefined>;

/** With each group's members in its place. */
export function peopleIn(groups: Groups, names: readonly string[]): string[] {
  return [...new Set(names.flatMap((name) => (groups.has(name) ? (groups.get(name) ?? []) : name)))];
}

const RULE_ACTIONS = ["create", "edit", "patch", "write_file", "remove_file", "delete", "put", "move"] as const;

export const ruleSchema = section({
  skill: oneOrMany(text('a name or a glob, such as "prod-*"'), 1)
    .optional()
    .describe("Matches skills by name, path, folder or glob."),
  action: oneOrMany(choice(RULE_ACTIONS), 1)
    .optional()
    .describe("Matches actions. Replacing SKILL.md is always an edit."),
  origin: oneOrMany(z.string({ error: "must be an origin." }), 1)
    .optional()
    .describe("Matches origins. http:* is every HTTP agent."),
  files: oneOrMany(text('a glob, such as "**/*.md"'), 1)
    .optional()
    .describe("Matches paths in the skill. To allow a change all its files must fit, and to hold it any."),
  max_lines: positive.optional().describe("At most this many lines are added and removed together."),
  additions_only: flag.optional().describe("No line is removed or reworded."),
  mode: mode.optional().describe("Default: the store's, but confirm in place of auto with approvals or approvers."),
  approvals: positive.optional().describe("How many people must approve. Default: 1."),
  approvers: oneOrMany(name, 1)
    .optional()
    .describe("Who may approve, by names under approvers or groups. Default: all."),
});

const ignoreGlob = text('a glob, such as "cache/**"')
  .refine((glob) => /[^!./\s]/.test(glob), { error: 'must be a glob, such as "cache/**".' })
  .refine((glob) => !/^(?!!)(?:.*\/)?skill\.md$/i.test(glob), {
    error: 'cannot name SKILL.md, which is always watched. To stop all reports, set "drift: off".',
  });

export const commitFlag = flag.optional().describe("If true, each apply and undo is committed.");

export const storeSchema = section({
  dir: path.optional().describe("The folder that holds the skills. Default under skills: that of Hermes."),
  host: choice(["hermes", "generic"])
    .optional()
    .describe("hermes adds Hermes' own rules for names and files. It is the default for Hermes' folder."),
  evolution_mode: mode
    .optional()
    .describe("What happens to a change: it is written, held or suppressed. Default: auto."),
  pending_ttl_days: amount("a number of days, or 0 to keep changes for ever", (days) => days >= 0)
    .optional()
    .describe("When a waiting change expires. Fractions work, and 0 is never. Default: 7."),
  pending_dir: path
    .optional()
    .describe("Where copies of waiting changes lie. Default: .pending in dir, or for files and projects in state_dir."),
  max_pending: positive.optional().describe("Past this many waiting changes, proposals are refused. Default: 10000."),
  guard_agent_created: flag.optional().describe("If true, the guard also stops changes in auto mode."),
  notify_applied: z
    .union([z.literal("daily", { error: 'must be true or false, or "daily".' }), flag])
    .optional()
    .describe("If true, a change applied in auto mode gets a card with Undo. If daily, they share one digest a day."),
  quote_sessions: flag.optional().describe("If true, cards in a private chat quote what you and the agent last said."),
  hermes_queue: flag.optional().describe("If true, Hermes' own approval queue is taken over."),
  drift: choice(["off", "report"])
    .optional()
    .describe("Whether outside edits are reported. Default: report, but in auto only for pinned skills."),
  ignore: oneOrMany(ignoreGlob)
    .nullish()
    .describe("Globs for more of a skill's own files, which are never reported or shown."),
  git: section({
    commit: commitFlag,
    push: flag.optional().describe("If true, those commits are pushed."),
    pull: flag.optional().describe("If true, the upstream branch is followed, and its commits count as reviewed."),
  })
    .nullish()
    .describe("For a store in a git work tree."),
  rules: oneOrMany(ruleSchema).nullish().describe("Exceptions to the mode. The first match wins."),
});

export const filePattern = text('a file\'s path or a glob, such as "~/.claude/commands/*.md"')
  .refine((pattern) => !/^!|[{}?]/.test(pattern), {
    error: 'takes only "*" and "**" as wildcards. Give one line for each file or glob.',
  })
  .refine((pattern) => !pattern.endsWith("/"), { error: 'names a folder. Name its files, as in "commands/*.md".' });

/** Under `stores`, one may hold single files in place of skills. */
export const namedStoreSchema = section({
  ...storeSchema.shape,
  files: oneOrMany(filePattern, 1)
    .optional()
    .describe("Paths and globs of instruction files or memory, in place of dir, host and ignore."),
  kind: choice(KIND_NAMES.slice(1))
    .optional()
    .describe("What all of its files are. Default: what their agent takes each for."),
});

export type StoreSettings = z.output<typeof storeSchema>;

export function fileStoreOf(
  name: string,
  { files = [], kind, ...store }: z.output<typeof namedStoreSchema>,
  stateDir: string,
  context: SectionContext,
): StoreConfig {
  const { path, kinds } = context;
  return {
    ...storeOf(name, { ...store, host: "generic" }, context),
    dir: join(stateDir, "files", name),
    kinds: kind ? [{ files: ["/**"], kind }] : kinds,
    files: [...new Set(files.flatMap((pattern) => path(pattern) ?? []))],
    pendingDir: path(store.pending_dir) ?? join(stateDir, "pending", name),
  };
}

export function storeOf(
  name: string,
  store: StoreSettings,
  { path, defaultStore, groups }: SectionContext,
): StoreConfig {
  const dir = path(store.dir) ?? defaultStore.dir;
  const mode = store.evolution_mode ?? "auto";
  return {
    name,
    dir,
    host: store.host ?? (dir === defaultStore.dir ? defaultStore.host : "generic"),
    mode,
    modeIsExplicit: store.evolution_mode !== undefined,
    ttlMs: (store.pending_ttl_days ?? 7) * DAY_MS,
    pendingDir: path(store.pending_dir) ?? join(dir, ".pending"),
    maxPending: store.max_pending ?? 10_000,
    guardsAuto: store.guard_agent_created ?? false,
    notifyApplied: store.notify_applied ?? false,
    quotesSessions: store.quote_sessions ?? false,
    hermesQueue: store.hermes_queue ?? false,
    reportsDrift: store.drift ? store.drift === "report" : mode !== "auto",
    watchesPinned: store.drift !== "off",
    ignore: store.ignore ?? [],
    git: { commit: store.git?.commit ?? false, push: store.git?.push ?? false, pull: store.git?.pull ?? false },
    rules: (store.rules ?? []).map((rule) => ruleOf(rule, groups)),
  };
}

export function ruleOf(
  { max_lines, additions_only, ...rule }: z.output<typeof ruleSchema>,
  groups: Groups,
): PolicyRule {
  const people = rule.approvers && { approvers: peopleIn(groups, rule.approvers) };
  return { ...rule, ...people, maxLines: max_lines, additionsOnly: additions_only };
}

/** Where the config has its settings. */
export function sectionNameOf({ name, project }: StoreConfig): string {
  return project ? "projects" : name === DEFAULT_STORE ? "skills" : `stores.${name}`;
}
