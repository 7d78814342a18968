import { Refusal } from "./base/refusal.js";
import { STATES } from "./changes/change.js";
import { summaryOf } from "./changes/summary.js";
import {
  apply,
  catchUp,
  closeGate,
  discard,
  getChange,
  listChanges,
  localActor,
  openGate,
  propose,
  resultOf,
  undo,
} from "./gate/index.js";
import type {
  ProposalResult as Answer,
  ChangeSummary as Change,
  DecisionResult as Outcome,
  State,
  // biome-ignore lint/style/noRestrictedImports: the published types must not reach the whole face
} from "./gate/public-types.js";
import { loadConfig } from "./load-config.js";

export type { Answer, Change, Outcome, State };

export interface DecisionOptions {
  /** The revision that was reviewed. Applying needs it once a change has more than one. */
  revision?: number;
  reason?: string;
}

/** A refusal is a value with `success: false`. Only a bad config or a fault of the machine is thrown. */
export interface Gateway {
  /** `origin` defaults to "cli", `store` to "default". */
  propose(request: unknown, options?: { origin?: string; store?: string }): Promise<Answer>;
  apply(id: string, options?: DecisionOptions): Promise<Outcome>;
  discard(id: string, options?: DecisionOptions): Promise<Outcome>;
  undo(id: string, options?: DecisionOptions): Promise<Outcome>;
  /** Undefined when no one change has this id, or an id that ends so. */
  get(id: string): Promise<Change | undefined>;
  /** The open changes, or those in `state`, oldest first. `limit` defaults to 50. */
  list(options?: { state?: State; limit?: number }): Promise<{ total: number; changes: Change[] }>;
  close(): Promise<void>;
}

/** `config` is a file's path. Without it, the config is found as the command finds it. */
export async function openGateway(options: { config?: string } = {}): Promise<Gateway> {
  const gate = await openGate(loadConfig(options.config), (message) =>
    process.emitWarning(message, "SkillgateWarning"),
  );
  const by = localActor(gate.config, "library");
  let background: Promise<void> | undefined;
  let closing: Promise<void> | undefined;
  // Merging what else waits, and git, come after the answer, and `close` waits for them.
  const thenCatchUp = async <Result>(work: Promise<Result>) => {
    const result = await work;
    background = (background ?? Promise.resolve()).then(() => new Promise(setImmediate)).then(() => catchUp(gate));
    return result;
  };
  const decide =
    (step: typeof apply) =>
    (id: string, { revision, reason }: DecisionOptions = {}) =>
      thenCatchUp(step(gate, String(id), { by, revision, reason }).then(resultOf));

  return {
    propose: (request, { origin = "cli", store } = {}) => thenCatchUp(propose(gate, request, { origin, store })),
    apply: decide(apply),
    discard: decide(discard),
    undo: decide(undo),
    async get(id) {
      const change = await getChange(gate, String(id));
      return change instanceof Refusal ? undefined : summaryOf(change);
    },
    async list({ state, limit = 50 } = {}) {
      if (state && !STATES.includes(state)) throw new RangeError(`"state" must be one of ${STATES.join(", ")}.`);
      if (!(limit >= 0)) throw new RangeError('"limit" must be a number, 0 or more.');
      const { total, changes } = await listChanges(gate, {
        state,
        limit: Math.min(Math.floor(limit), Number.MAX_SAFE_INTEGER),
      });
      return { total, changes: changes.map(summaryOf) };
    },
    close: () => (closing ??= Promise.resolve(background).then(() => closeGate(gate))),
  };
}
