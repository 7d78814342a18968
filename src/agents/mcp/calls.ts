import type { z } from "zod";
import { quoted, Refusal } from "../../base/refusal.js";
import { DAY_MS } from "../../base/time.js";
import { nounOfChange } from "../../changes/change.js";
import { unknownFieldRefusal, unknownFieldsIn } from "../../changes/ignored-fields.js";
import { summaryOf } from "../../changes/summary.js";
import { type Gate, listChanges, requireMounted } from "../../gate/index.js";
import { type Caller, changeFor, explainAs, failed, noteShared, proposeAs, scopeOf, withdrawAs } from "../caller.js";
import { meaningOf } from "../states.js";
import { listSkills, viewSkill } from "./live-skills.js";
import {
  type CallTool,
  explainInput,
  installInput,
  listInput,
  statusInput,
  type ToolName,
  viewInput,
  withdrawInput,
} from "./tools.js";

const MOST_SHOWN = 20;
const LATELY_MS = 30 * DAY_MS;

/** The tools, on a gate in this process. */
export function toolsOn(gate: Gate, caller: Caller, retryKey?: string): CallTool {
  return async (name, input) => {
    if (name === "skill_propose") {
      const retry = retryKey ? { key: retryKey, sent: JSON.stringify(input) } : undefined;
      return proposeAs(gate, caller, input, { keepFiles: true, retry });
    }
    const result = await answer(gate, caller, name, input);
    return result instanceof Refusal ? failed(result) : result;
  };
}

async function answer(gate: Gate, caller: Caller, name: Exclude<ToolName, "skill_propose">, input: unknown) {
  const store = gate.store(caller.store);
  if (store instanceof Refusal) return store;
  if (name === "skill_install") return withWholeInput(installInput, input, (given) => installAs(gate, caller, given));
  if (name === "skill_status") return withInput(statusInput, input, ({ id }) => status(gate, caller, id?.trim()));
  if (name === "skill_withdraw") return withWholeInput(withdrawInput, input, ({ id }) => withdrawAs(gate, caller, id));
  if (name === "skill_explain")
    return withWholeInput(explainInput, input, ({ id, summary }) => explainAs(gate, caller, id, summary));
  requireMounted(gate, store);
  return name === "skill_list"
    ? withInput(listInput, input, (given) => listSkills(store.skills, given))
    : withInput(viewInput, input, (given) => viewSkill(store.skills, given));
}

function withInput<Input, Result>(schema: z.ZodType<Input>, input: unknown, use: (given: Input) => Result) {
  const { data, error } = schema.safeParse(input);
  if (!error) return use(data);
  const [issue] = error.issues;
  return new Refusal("invalid_request", `Fix ${quoted(String(issue?.path[0]))} and call again. ${issue?.message}.`);
}

/** For a tool that removes or overwrites, where the schema must not drop a field in silence. */
function withWholeInput<Input, Result>(
  schema: z.ZodType<Input> & { shape: object },
  input: unknown,
  use: (given: Input) => Result,
) {
  const [field] = unknownFieldsIn(Object(input), Object.keys(schema.shape));
  return withInput(schema, input, (given) => (field === undefined ? use(given) : unknownFieldRefusal(field)));
}

async function status(gate: Gate, caller: Caller, id: string | undefined) {
  if (id) {
    const change = await changeFor(gate, caller, id);
    if (change instanceof Refusal) return change;
    const stored = gate.changes.byId(id);
    return { ...change, message: meaningOf(change, stored ? nounOfChange(stored) : "skill") };
  }
  const scope = scopeOf(gate, caller);
  // The latest are the ones that this agent may remember.
  const offset = Math.max(0, gate.changes.count(scope) - MOST_SHOWN);
  const { total, changes } = await listChanges(gate, { ...scope, limit: MOST_SHOWN, offset });
  const decided = gate.changes.closedSince(Date.now() - LATELY_MS, MOST_SHOWN, scope);
  const brief = (change: (typeof changes)[number]) => {
    const { files: _files, findings: _findings, store: _store, revisions, ...rest } = summaryOf(change);
    return { ...rest, message: meaningOf({ ...rest, revisions }, nounOfChange(change)) };
  };
  return { total_waiting: total, waiting: changes.reverse().map(brief), decided: decided.map(brief) };
}

/** It succeeds only if every skill was taken. `results` has an answer for each. */
async function installAs(gate: Gate, caller: Caller, { source, skills, ref }: z.infer<typeof installInput>) {
  const { install } = await import("../../sources/install.js");
  const request = { source, skills: skills ?? undefined, ref: ref || undefined, store: caller.store };
  const results = await install(gate, request, { role: "agent", by: { name: caller.origin, via: "agent" } });
  for (const answer of results) if (answer.success && "id" in answer) await noteShared(gate, caller, answer.id);
  return { success: results.every(({ success }) => success), results };
}
