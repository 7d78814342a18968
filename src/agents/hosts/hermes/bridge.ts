import { dirname, join } from "node:path";
import * as z from "zod";
import { messageOf } from "../../../base/fault.js";
import { quoted, Refusal } from "../../../base/refusal.js";
import { storePathAt } from "../../../config/store-lookup.js";
import type { Gate, Store } from "../../../gate/index.js";
import { recordWrite } from "../../../gate/index.js";
import { FolderStore } from "../../../skills/folder-store.js";
import { remoteFromEnv } from "../../gateway/remote.js";
import { GatedPaths } from "../../judge/gated-paths.js";
import { proposeRemotely } from "../../judge/remote-gate.js";
import { tamperingCommand, tamperingWrite } from "../../judge/tamper.js";
import { commandWrites, stoppingPlugin } from "./calls.js";
import { ORIGINS, singleFileAdvice, type ToolWrite, useSkillManage, writeDenial } from "./file-tools.js";
import { memoryRequest } from "./memory.js";
import { factsToNote, markNoted } from "./provenance.js";
import { importHermesQueues } from "./queue.js";
import { asAnswer, gatedWrites, proposeMemory, proposeWrites } from "./single-files.js";
import { foreignCall, judgeCall, storeAt, storeFor, storesChangedFrom, targetsOf } from "./skill-manage.js";

const fields = z.record(z.string(), z.unknown());
const origin = z.enum(["assistant_tool", "background_review"]);
const call = { request: fields, folders: z.array(z.string()) };
const asking = <Name extends string, Fields extends z.ZodRawShape>(name: Name, fields: Fields) =>
  z.object({ question: z.literal(name), skillsDir: z.string(), ...fields });

/** Private to the plugin. One that an earlier release installed asks them too, so a new field has to be optional. */
export const questionSchema = z.discriminatedUnion("question", [
  asking("targets", call),
  asking("propose", { ...call, origin, key: z.string() }),
  asking("record", { key: z.string() }),
  asking("files", { paths: z.array(z.string()), pluginDir: z.string(), canPropose: z.boolean().optional() }),
  asking("gated", { paths: z.array(z.string()) }),
  asking("memory", { request: fields, origin, needsApproval: z.boolean() }),
  asking("write", {
    tool: z.enum(["write_file", "patch"]),
    args: fields,
    resolved: z.record(z.string(), z.string()),
    origin,
    key: z.string(),
  }),
  asking("command", { command: z.string(), cwd: z.string(), pluginDir: z.string().optional() }),
  asking("news", {}),
  asking("noted", { upTo: z.number() }),
  asking("briefing", { isAttended: z.boolean() }),
  asking("review", { typed: z.string() }),
]);

type Question = z.infer<typeof questionSchema>;
type Asked<Name extends Question["question"]> = Extract<Question, { question: Name }>;

/** What the command lends the bridge: the gate, opened anew for each question, and the wording for people. */
export interface Surroundings {
  config: string | undefined;
  withGate<Result>(work: (gate: Gate) => Promise<Result>): Promise<Result>;
  briefing(gate: Gate, store: Store, stores: string[], isAttended: boolean): Promise<{ user?: string; model?: string }>;
  review(gate: Gate, stores: string[], typed: string): Promise<string>;
}

export async function reply(asked: Question, around: Surroundings): Promise<object> {
  switch (asked.question) {
    case "command":
    case "files": {
      const gated = new GatedPaths(around.config);
      const denial = await toolDenial(asked, gated, around);
      return { denial, singleFiles: asked.question === "files" ? singleFilesAmong(asked.paths, gated) : undefined };
    }
    case "gated":
      return { singleFiles: singleFilesAmong(asked.paths, new GatedPaths(around.config)) };
    case "memory":
      return { answer: await memoryAnswer(asked, around) };
    case "write":
      return writeReply(asked, around);
    default:
      return skillReply(asked, around);
  }
}

function singleFilesAmong(paths: string[], gated: GatedPaths): string[] {
  return paths.filter((path) => gated.storeOf(path, "/")?.store.files);
}

function memoryAnswer(asked: Asked<"memory">, { withGate }: Surroundings): Promise<object> {
  const home = dirname(asked.skillsDir);
  const remote = remoteFromEnv();
  return remote
    ? remote.propose(memoryRequest(home, asked.request))
    : withGate((gate) => proposeMemory(gate, home, asked));
}

async function writeReply(asked: Asked<"write">, { config, withGate }: Surroundings): Promise<object> {
  const call = gatedWrites(asked, new GatedPaths(config));
  if (!call) return { permits: [] };
  const remote = remoteFromEnv();
  if (remote) return { answer: asAnswer(await proposeRemotely(remote, call)) };
  return withGate((gate) => proposeWrites(gate, call, asked.origin));
}

type SkillQuestion = Exclude<Question, Asked<"command" | "files" | "gated" | "memory" | "write">>;

async function skillReply(asked: SkillQuestion, around: Surroundings): Promise<object> {
  const foreign = asked.question === "propose" && foreignCall(asked.request);
  if (foreign) return { answer: foreign };

  const remote = remoteFromEnv();
  if (!remote) return around.withGate((gate) => localReply(gate, asked, around));
  switch (asked.question) {
    case "targets":
      return { targets: targetsOf(new FolderStore(asked.skillsDir, join(asked.skillsDir, ".pending")), asked.request) };
    case "propose":
      return { answer: await remote.propose(asked.request) };
    case "review":
      return { text: `Skill changes go to the gateway at ${remote.url}. Review them there, or in its chat.` };
    default:
      return {};
  }
}

async function localReply(gate: Gate, asked: SkillQuestion, around: Surroundings): Promise<object> {
  if (asked.question === "record") return recordWrite(gate, asked.key);
  const store = storeAt(gate, asked.skillsDir);
  switch (asked.question) {
    case "targets": {
      const target = storeFor(gate, asked);
      return { targets: target instanceof Refusal ? [] : targetsOf(target.skills, asked.request) };
    }
    case "propose":
      return { answer: await judgeCall(gate, asked) };
    case "news":
      return { ledger: gate.ledgerFile, ...(await factsToNote(gate, store)) };
    case "noted":
      await markNoted(gate, store, asked.upTo);
      return {};
    case "briefing":
      await importHermesQueues(gate);
      return around.briefing(gate, store, storesChangedFrom(gate, asked.skillsDir), asked.isAttended);
    case "review":
      await importHermesQueues(gate);
      return { text: await around.review(gate, storesChangedFrom(gate, asked.skillsDir), asked.typed) };
  }
}

/** A path outside every store needs neither a valid config nor the ledger. */
async function toolDenial(
  asked: Asked<"command" | "files">,
  gated: GatedPaths,
  { withGate }: Surroundings,
): Promise<string | undefined> {
  const { skillsDir, pluginDir = join(skillsDir, "..", "plugins", "skillgate") } = asked;
  const isCommand = asked.question === "command";
  const forPeopleOnly =
    isCommand &&
    (tamperingCommand(gated, asked.command, asked.cwd, ORIGINS) ?? stoppingPlugin(asked.command, asked.cwd));
  if (forPeopleOnly) return forPeopleOnly;
  const writes: ToolWrite[] = isCommand
    ? commandWrites(asked.command, asked.cwd, skillsDir)
    : asked.paths.map((path) => ({ path }));
  for (const write of writes) {
    const { path } = write;
    const liesIn = (dir: string) => storePathAt({ stores: [{ name: "", dir }] }, path, "/") !== undefined;
    const tampering = tamperingWrite(gated, path, "/");
    if (tampering) return tampering;
    if (liesIn(pluginDir)) return `${quoted(path, 300)} is part of skillgate's plugin, which no agent may change.`;
    const held = gated.storeOf(path, "/");
    if (!liesIn(skillsDir) && !held) continue;
    const file = held?.store.files ? held.path : undefined;
    if (file !== undefined && !isCommand && asked.canPropose) continue;
    const advice = file === undefined ? write.advice : singleFileAdvice(path, file, isCommand);
    try {
      if (remoteFromEnv()) return advice ?? useSkillManage(path);
      const denial = await withGate(async (gate) => {
        // Throws for a profile that has no store.
        if (liesIn(skillsDir)) storeAt(gate, skillsDir);
        return writeDenial(gate, { path, advice });
      });
      if (denial) return denial;
    } catch (error) {
      return `Nothing was written. ${messageOf(error)}`;
    }
  }
  return undefined;
}
