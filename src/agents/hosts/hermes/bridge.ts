import { dirname } from "node:path";
import * as z from "zod";
import { Refusal } from "../../../base/refusal.js";
import { type Gate, recordWrite, refused, type Store } from "../../../gate/index.js";
import { maskSecrets } from "../../../guard/mask.js";
import { loadConfig } from "../../../load-config.js";
import type { Gateway } from "../../gateway/gateway.js";
import { storeWithDir } from "../../gateway/local.js";
import { draftOf } from "../../gateway/request.js";
import { GatedPaths } from "../../judge/gated-paths.js";
import { judge } from "../../judge/judge.js";
import { failureAnswer } from "../../judge/protocol.js";
import { sessionOf } from "../../judge/session.js";
import { fieldsOf } from "../../judge/tools.js";
import { readCall } from "../read-call.js";
import { HERMES_HOOK, HERMES_ORIGINS } from "./calls.js";
import { hermes } from "./host.js";
import { memoryFileOf, memoryRequest } from "./memory.js";
import { factsToNote, markNoted } from "./provenance.js";
import { importHermesQueues } from "./queue.js";
import {
  foreignCall,
  proposeSkillCall,
  sharedStoreFor,
  storeFor,
  storesChangedFrom,
  targetsOf,
} from "./skill-manage.js";

const fields = z.record(z.string(), z.unknown());
const origin = z.enum(HERMES_ORIGINS);
const skillCall = { request: fields, folders: z.array(z.string()) };
const inSession = { session: z.string().nullish(), cwd: z.string().optional() };
const asking = <Name extends string, Fields extends z.ZodRawShape>(name: Name, fields: Fields) =>
  z.object({ question: z.literal(name), skillsDir: z.string(), ...inSession, ...fields });

/** Private to the plugin. */
const questionSchema = z.discriminatedUnion("question", [
  asking("call", { origin }).loose(),
  asking("targets", skillCall),
  asking("propose", { ...skillCall, origin, key: z.string() }),
  asking("record", { key: z.string() }),
  asking("gated", { paths: z.array(z.string()) }),
  asking("memory", { request: fields, origin, needsApproval: z.boolean() }),
  asking("news", {}),
  asking("noted", { upTo: z.number() }),
  asking("briefing", { isAttended: z.boolean() }),
  asking("review", { typed: z.string() }),
]);

const OUT_OF_STEP =
  'The Hermes plugin and skillgate are of different versions. Ask the user to run "skillgate connect hermes" and restart Hermes.';

/** What is shown to people is worded like the cards, so the command hands it in. */
export interface SessionTexts {
  briefing(gate: Gate, store: Store, stores: string[], isAttended: boolean): Promise<{ user?: string; model?: string }>;
  review(gate: Gate, stores: string[], typed: string): Promise<string>;
}

/** Answers one question of the plugin. No question decides a change. */
export async function reply(given: unknown, gateway: Gateway, texts: SessionTexts): Promise<object> {
  const { data: asked } = questionSchema.safeParse(given);
  // A plugin lets some calls through after a `problem`, and none after a `denial`.
  if (!asked) return { denial: OUT_OF_STEP };
  const { skillsDir } = asked;
  const home = dirname(skillsDir);
  const session = () => {
    const named = asked.session ? { agent: hermes(home).name, id: asked.session } : undefined;
    return sessionOf({ session: named, cwd: asked.cwd ?? "/", payload: fieldsOf(given) }, { hook: HERMES_HOOK });
  };
  const gatedFile = (path: string) => {
    const store = GatedPaths.fromConfig(gateway.config, loadConfig).storeOf(path, "/")?.store;
    return store?.files && store;
  };
  const onOwnStore = async <Result>(work: (gate: Gate, store: Store) => Promise<Result>) =>
    gateway.localFor([skillsDir])?.withGate((gate) => work(gate, storeWithDir(gate, skillsDir)));

  switch (asked.question) {
    case "call": {
      const host = { ...hermes(home), hook: HERMES_HOOK };
      const call = readCall(asked, host);
      const answer = await judge(call, host, gateway).catch((error) => failureAnswer(call, error));
      return answer ? { ...host.hook[answer.kind]?.(maskSecrets(answer.text)), answer: answer.result } : {};
    }
    case "gated":
      return { singleFiles: asked.paths.filter(gatedFile) };
    case "memory": {
      const file = memoryFileOf(home, asked.request);
      if (file instanceof Refusal) return { answer: refused(file) };
      const store = gatedFile(file)?.name;
      if (!store)
        return { answer: refused(new Refusal("busy", "skillgate's config has just changed. Send the call again.")) };
      // Hermes would have queued it, so it is treated as a record of that queue is.
      const queued = asked.needsApproval && { queued: { stagedAt: undefined, backlog: false } };
      const options = { origin: asked.origin, session: session(), store, ...queued };
      return { answer: await gateway.propose(memoryRequest(home, asked.request), options) };
    }
    case "targets": {
      const skills = async (gate: Gate) => {
        const store = storeFor(gate, asked);
        return store instanceof Refusal ? [] : targetsOf(store.skills, asked.request);
      };
      const shared = sharedStoreFor(gateway, asked);
      if (shared) return { targets: shared instanceof Refusal ? [] : targetsOf(draftOf(shared).store, asked.request) };
      return { targets: (await gateway.localFor([skillsDir, ...asked.folders])?.withGate(skills)) ?? [] };
    }
    case "propose": {
      const foreign = foreignCall(asked.request);
      if (foreign) return { answer: foreign };
      const shared = sharedStoreFor(gateway, asked);
      if (shared instanceof Refusal) return { answer: refused(shared) };
      if (shared)
        return {
          answer: await gateway.propose(asked.request, {
            origin: asked.origin,
            store: shared.name,
            session: session(),
          }),
        };
      const local = gateway.localFor([skillsDir, ...asked.folders]);
      return { answer: (await local?.withGate((gate) => proposeSkillCall(gate, asked, session()))) ?? "permitted" };
    }
    case "record":
      return (await onOwnStore((gate) => recordWrite(gate, asked.key, session()))) ?? {};
    case "news":
      return (
        (await onOwnStore(async (gate, store) => ({ ledger: gate.ledgerFile, ...(await factsToNote(gate, store)) }))) ??
        {}
      );
    case "noted":
      await onOwnStore((gate, store) => markNoted(gate, store, asked.upTo));
      return {};
    case "briefing": {
      const shared = await gateway.remote?.startSession();
      const own = await onOwnStore(async (gate, store) => {
        await importHermesQueues(gate);
        return texts.briefing(gate, store, storesChangedFrom(gate, skillsDir), asked.isAttended);
      });
      return { ...own, model: [own?.model, shared?.text].filter(Boolean).join("\n") };
    }
    case "review": {
      const own = await onOwnStore(async (gate) => {
        await importHermesQueues(gate);
        return texts.review(gate, storesChangedFrom(gate, skillsDir), asked.typed);
      });
      const { remote } = gateway;
      const shared =
        remote && `Changes to shared skills go to the gateway at ${remote.url}. Review them there, or in its chat.`;
      return { text: [own, shared].filter(Boolean).join("\n") };
    }
  }
}
