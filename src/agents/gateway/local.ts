import { Refusal } from "../../base/refusal.js";
import { Draft } from "../../changes/draft.js";
import type { Config } from "../../config/config.js";
import {
  type Gate,
  isUngated,
  type ProposalResult,
  permitOrPropose,
  plan,
  recordWrite,
  type Store,
  usingGate,
  waitingBases,
} from "../../gate/index.js";
import { hashOf } from "../../skills/files.js";
import { parentsOf } from "../../skills/paths.js";
import type { HookHost } from "../hosts/host.js";
import { reasonFor, SPLIT_IT } from "../judge/reasons.js";
import type { GatedCall } from "./file-actions.js";
import { type FileAction, pathsOf } from "./file-actions.js";
import { type HookRequest, requestFor, unseenRequestFor } from "./request.js";
import { isTestResult, misnamedSkillAdvice, skillPathsIn, strayAdvice } from "./skill-paths.js";

/** Gives the reason to deny the call, or undefined where policy leaves the write to the host. */
export function judgeLocally(config: Config, call: GatedCall, host: HookHost): Promise<string | undefined> {
  return usingGate(config, unheard, async (gate) => {
    const answer = await proposeLocally(gate, call, host.name);
    return typeof answer === "object" ? reasonFor(answer, host, call, { configFile: config.file }) : answer;
  });
}

/** Gives the gate's answer, or why the call makes no request, or undefined where policy leaves the write to the host. */
export async function proposeLocally(
  gate: Gate,
  call: GatedCall,
  origin: string,
): Promise<ProposalResult | string | undefined> {
  const parts: { store: Store; request: HookRequest }[] = [];
  for (const [dir, actions] of call.actionsByStore) {
    const store = storeAt(gate, dir);
    const { request, stray } = await translate(gate, store, actions, origin);
    if (stray && actions.every((action) => isTestResult(store.skills, action))) continue;
    const obstacle =
      misnamedSkillAdvice(store.skills, actions) ??
      (request instanceof Refusal ? request.error : stray && strayAdvice(new Draft(store.skills), actions, stray));
    if (obstacle && !needsNoRequest(gate, store, actions, origin)) return obstacle;
    const asked = request instanceof Refusal ? looseEdit(store, actions, request) : request;
    if (asked) parts.push({ store, request: asked });
  }
  // A host writes all of a call or none of it.
  for (const { store, request } of call.isMixed ? parts : []) {
    const { course, isUnguardedAuto, placed } = await plan(gate, store, request, { origin });
    if (course !== "apply" && !(isUnguardedAuto && !placed)) return SPLIT_IT;
  }
  for (const { store, request } of parts) {
    const options = { origin, store: store.name, key: permitKey(call, store) };
    const answer = await permitOrPropose(gate, { ...request, summary: call.summary }, options);
    if (answer !== "permitted") return answer;
  }
  return undefined;
}

export function recordLocally(config: Config, call: GatedCall): Promise<void> {
  return usingGate(config, unheard, async (gate) => {
    for (const key of permitKeysOf(gate, call)) await recordWrite(gate, key);
  });
}

export function permitKeysOf(gate: Gate, call: GatedCall): string[] {
  return [...call.actionsByStore.keys()].map((dir) => permitKey(call, storeAt(gate, dir)));
}

export function storeAt(gate: Gate, dir: string): Store {
  const found = gate.storeAt(dir);
  if (found?.path !== "") throw new Error(`The links on the way to ${dir} changed while it was checked.`);
  return found.store;
}

function permitKey({ identity }: GatedCall, store: Store): string {
  return `hook:${store.name}:${hashOf(identity)}`;
}

/** Against the live files, else on top of a waiting change. `stray` is a file that no skill, live or waiting, would hold. */
async function translate(gate: Gate, store: Store, actions: FileAction[], origin: string) {
  const paths = actions.flatMap(pathsOf);
  const attempt = (draft: Draft) => {
    const skillPathOf = skillPathsIn(draft, actions);
    return { request: requestFor(draft, actions), stray: paths.find((path) => skillPathOf(path).isGuess) };
  };
  let best = attempt(new Draft(store.skills));
  const isResolved = () => !(best.request instanceof Refusal) && best.stray === undefined;
  // Appended text goes after what waits, or the two would conflict at the file's end.
  if (isResolved() && !actions.some(({ kind }) => kind === "append")) return best;

  for await (const { draft } of waitingBases(gate, store, store.files ? paths : paths.flatMap(parentsOf), origin)) {
    const onTop = attempt(draft());
    const isMissing = best.request instanceof Refusal && best.request.code === "file_not_found";
    if (onTop.stray === undefined && (isMissing || best.stray || !(onTop.request instanceof Refusal))) best = onTop;
    if (isResolved()) break;
  }
  return best;
}

/** A host may find text that matches only loosely. What it then writes has to reach the history too. */
function looseEdit(store: Store, actions: FileAction[], { code }: Refusal): HookRequest | undefined {
  return code === "no_match" ? unseenRequestFor(new Draft(store.skills), actions) : undefined;
}

function needsNoRequest(gate: Gate, store: Store, actions: FileAction[], origin: string): boolean {
  const skillPathOf = skillPathsIn(new Draft(store.skills), actions);
  const skills = store.skills.index.all();
  const folders = actions.flatMap(pathsOf).flatMap((path) => {
    const below = skills.filter((skill) => path === "" || skill.startsWith(`${path}/`));
    return [skillPathOf(path).folder, path, ...below].filter(Boolean);
  });
  return isUngated(gate, store, [...new Set(folders)], [origin]);
}

/** A warning is for an approver, and their next command gives it again. */
export function unheard(): void {}
