import { Refusal } from "../../base/refusal.js";
import { DAY_MS } from "../../base/time.js";
import { parseRequest } from "../../changes/request.js";
import { checksWith } from "../../changes/review.js";
import type { Permit } from "../../ledger/ledger.js";
import { movesIn } from "../../skills/moves.js";
import * as answers from "../answers.js";
import type { Gate, Store } from "../gate.js";
import { freezeRefusal } from "../policy/freezes.js";
import { sessionDetails } from "../sessions.js";
import { exclusive } from "../write/journal.js";
import { rememberMounted } from "../write/mounted.js";
import { type Plan, type ProposeOptions, plan } from "./plan.js";
import { enact, propose } from "./propose.js";

/**
 * For a host that can make the write itself. Where policy would apply the request at once, this returns "permitted":
 * the host goes ahead, then calls `recordWrite` with the same key. Otherwise it is proposed like any other.
 */
export async function permitOrPropose(
  gate: Gate,
  input: unknown,
  options: ProposeOptions & { key: string; isPartOfCall?: boolean },
): Promise<"permitted" | answers.ProposalResult> {
  const store = gate.store(options.store);
  if (store instanceof Refusal) return answers.refused(store);
  const planned = await plan(gate, store, input, options);
  // Without a guard the host's tool is the judge of its own calls, even one that the gate
  // cannot resolve. One that does not parse is never left to it: nothing says which skills it would touch.
  const isLeftToHost = planned.isUnguardedAuto && !planned.placed && planned.requestKey !== undefined;
  // Only an answer of the gate's can tell the agent what broke, so then the gate writes.
  const hasNews = !options.isPartOfCall && checksWith(planned.assessment?.review ?? {}, "failed").length > 0;
  if (
    (planned.course !== "apply" && !isLeftToHost) ||
    hasNews ||
    planned.store !== store ||
    isReinterpreted(input, planned)
  ) {
    return (await enact(gate, planned, options)) ?? propose(gate, input, options);
  }
  const isPermitted = await exclusive(gate, () => {
    if (freezeRefusal(gate, store)) return false;
    rememberMounted(gate, store);
    gate.ledger.permits.deleteOlderThan(Date.now() - DAY_MS);
    gate.ledger.permits.set(options.key, permitFor(gate, store, planned, options));
    return true;
  });
  return isPermitted ? "permitted" : propose(gate, input, options);
}

/**
 * The host's tool would read it another way, as when it takes `replace_all: "false"` for true. So the gate writes it.
 */
function isReinterpreted(input: unknown, { placed }: Plan): boolean {
  const request = parseRequest(input);
  // Only the gate takes a skill's own files along.
  if (placed && movesIn(placed.edit).length > 0) return true;
  return request instanceof Refusal || !request.isLiteral || !!placed?.steps.some((step) => step.isReinterpreted);
}

function permitFor(gate: Gate, store: Store, { effects, summary, placed }: Plan, options: ProposeOptions): Permit {
  const targets = placed?.edit ?? effects.map(({ folder }) => ({ folder, kind: undefined, files: undefined }));
  const skills = targets
    .filter(({ folder }) => store.skills.checkName(folder) === folder && store.skills.realPathOf(folder) === folder)
    .map(({ folder, kind, files }) => {
      // The host's own delete takes the skill's own files too, and an undo is to bring them back.
      const paths = kind === "delete" ? undefined : files?.map((file) => file.path);
      const live = [...store.skills.read(folder).files].filter(([path]) => paths?.includes(path) ?? true);
      return {
        folder,
        paths,
        files: live.map(([path, file]) => [path, gate.ledger.blobs.put(file)]),
      } satisfies Permit["skills"][number];
    });
  const { session } = sessionDetails(options.session && { source: options.session, commands: [] });
  return { store: store.id, origin: options.origin, session, summary, issuedAt: Date.now(), effects, skills };
}
