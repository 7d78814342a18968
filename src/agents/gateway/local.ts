import { Refusal } from "../../base/refusal.js";
import { shellWord } from "../../base/shell/syntax.js";
import { Draft } from "../../changes/draft.js";
import { defaultConfigFile, locateConfig } from "../../config/document.js";
import { ConfigError } from "../../config/error.js";
import type { ProposeOptions } from "../../gate/index.js";
import {
  explain,
  type Gate,
  isUngated,
  type ProposalResult,
  permitOrPropose,
  plan,
  propose,
  recordWrite,
  type Store,
  usingGate,
  waitingBases,
  withdraw,
} from "../../gate/index.js";
import { loadConfig } from "../../load-config.js";
import { hashOf } from "../../skills/files.js";
import { parentsOf } from "../../skills/paths.js";
import { ownChangeResult } from "../caller.js";
import { type FileAction, isPlainCommand, pathsOf } from "./file-actions.js";
import type { GatedCall, Gateway } from "./gateway.js";
import { type HookRequest, requestFor, SPLIT_IT, unseenRequestFor } from "./request.js";
import { exactName, isTestResult, misnamedSkillAdvice, skillPathsIn, strayAdvice } from "./skill-paths.js";

/** The gate in this process, opened anew for each piece of work. */
export class LocalGateway implements Gateway {
  readonly config: string | undefined;
  readonly #warn: (message: string) => void;

  constructor(config: string | undefined, warn: (message: string) => void) {
    this.config = config;
    this.#warn = warn;
  }

  async withGate<Result>(work: (gate: Gate) => Promise<Result>) {
    return usingGate(loadConfig(this.config), this.#warn, work);
  }

  propose(request: unknown, options: ProposeOptions) {
    return this.withGate((gate) => propose(gate, request, options));
  }

  explain(id: string, summary: string, origin: string) {
    return this.withGate(async (gate) => ownChangeResult(await explain(gate, id, summary, { origin })));
  }

  withdraw(id: string, origin: string) {
    return this.withGate(async (gate) => ownChangeResult(await withdraw(gate, id, { origin })));
  }

  install: Gateway["install"] = async (request, askerIn, report) => {
    const { install } = await import("../../sources/install.js");
    return this.withGate(async (gate) => report(await install(gate, request, askerIn(gate)), gate));
  };

  async mcpTools(store: string | undefined) {
    return (await import("../mcp/local.js")).openLocalTools({ config: this.config, store }, this.#warn);
  }

  layout() {
    return loadConfig(this.config);
  }

  localFor() {
    return this;
  }

  submit(call: GatedCall) {
    return this.withGate((gate) => submit(gate, call));
  }

  record(call: GatedCall) {
    return this.withGate(async (gate) => {
      for (const { store } of call.parts)
        await recordWrite(gate, permitKey(call, storeWithDir(gate, store.dir)), call.session);
    });
  }

  explainOptions(origin: string) {
    const file = locateConfig(this.config);
    return ["--origin", origin, ...(file && file !== defaultConfigFile() ? ["--config", file] : [])];
  }
}

async function submit(gate: Gate, call: GatedCall): Promise<ProposalResult | string | undefined> {
  const { origin, summary, session } = call;
  const requests: { store: Store; request: HookRequest }[] = [];
  for (const { store: folder, actions } of call.parts) {
    const store = storeWithDir(gate, folder.dir);
    if (isPlainCommand(actions) && needsNoRequest(gate, store, actions, origin)) continue;
    const { request, stray } = await translate(gate, store, actions, origin);
    if (stray && actions.every((action) => isTestResult(store.skills, action))) continue;
    const obstacle =
      misnamedSkillAdvice(store.skills, actions) ??
      (request instanceof Refusal ? request.error : stray && strayAdvice(new Draft(store.skills), actions, stray));
    if (obstacle && !needsNoRequest(gate, store, actions, origin)) {
      return (!call.isTrial && (await suppress(gate, store, actions, origin))) || obstacle;
    }
    const asked = request instanceof Refusal ? looseEdit(store, actions, request) : request;
    if (asked) requests.push({ store, request: asked });
  }
  // A host writes all of a call or none of it.
  for (const { store, request } of call.isMixed ? requests : []) {
    const { course, isUnguardedAuto, placed } = await plan(gate, store, request, { origin, session });
    if (course !== "apply" && !(isUnguardedAuto && !placed)) return SPLIT_IT;
  }
  for (const { store, request } of requests) {
    const options = { origin, session, store: store.name, key: permitKey(call, store), isPartOfCall: call.isMixed };
    const answer = await permitOrPropose(gate, { ...request, summary }, options);
    if (answer !== "permitted") return answer;
  }
  return undefined;
}

/** A folder that the config does not name gets no default store. */
export function storeWithDir(gate: Gate, dir: string): Store {
  const found = gate.storeAt(dir);
  if (found?.path === "") return found.store;
  const config = gate.config.file ?? "skillgate's config";
  throw new ConfigError(
    `No store in ${config} has this folder. Ask the user to run: skillgate store add ${shellWord(dir)}`,
  );
}

function permitKey({ identity }: GatedCall, store: Store): string {
  return `hook:${store.name}:${hashOf(identity)}`;
}

/** In readonly no advice would help. The gate suppresses a call that it cannot read like any other, and tells chat. */
async function suppress(gate: Gate, store: Store, actions: FileAction[], origin: string) {
  const draft = new Draft(store.skills);
  const skillPathOf = skillPathsIn(draft, actions);
  const folders = new Set(
    actions.map(({ path }) => (store.skills.index.holds(path) ? path : skillPathOf(path).folder)),
  );
  const operations = [...folders].map((folder) => ({ action: "write", name: folder && exactName(draft, folder) }));
  const unread = Object.assign(new Refusal("unclear_write", "What it would write could not be told."), {
    operations,
  });
  const { course } = await plan(gate, store, unread, { origin });
  return course === "suppress" ? propose(gate, unread, { origin, store: store.name }) : undefined;
}

/**
 * Against the live files, else on top of a waiting change. `stray` is a file that no skill, live or waiting, would
 * hold.
 */
async function translate(gate: Gate, store: Store, actions: FileAction[], origin: string) {
  const paths = actions.flatMap(pathsOf);
  const attempt = (draft: Draft) => {
    const skillPathOf = skillPathsIn(draft, actions);
    const request = requestFor(draft, actions);
    // A command may name a whole skill, or a folder of them.
    const mayStray = request instanceof Refusal || !isPlainCommand(actions);
    return { request, stray: paths.find((path) => mayStray && skillPathOf(path).isGuess) };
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
  // A pin has a say even in auto, and so has whatever could lift one.
  if (actions.some(({ path }) => path === store.skills.format.records.pinsFile)) return false;
  const skillPathOf = skillPathsIn(new Draft(store.skills), actions);
  const skills = store.skills.index.all();
  const folders = actions.flatMap(pathsOf).flatMap((path) => {
    // A wildcard may stand for anything that starts as the path does up to there.
    const [start = ""] = `${path}/`.split(/[*?[{]/);
    const below = skills.filter((skill) => path === "" || skill.startsWith(start));
    return [skillPathOf(path).folder, path, ...below].filter(Boolean);
  });
  return isUngated(gate, store, [...new Set(folders)], [origin]);
}
