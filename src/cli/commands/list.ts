import { quoted } from "../../base/refusal.js";
import { listLine, marksOf } from "../../chat/wording.js";
import { holdsProjectFiles } from "../../config/project-folders.js";
import { listChanges, type State, scopeOfSkill, summaryOf } from "../../gate/index.js";
import { type CommonOptions, EXIT, type Exit } from "../io.js";
import { withGate } from "../with-gate.js";

export function run([skill]: string[], options: CommonOptions & { state?: State; limit: number }): Promise<Exit> {
  const { io, state, limit } = options;
  const about = skill ? ` to ${quoted(skill)}` : "";
  return withGate(options, async (gate) => {
    if (gate.stores.some((store) => store.hermesQueue))
      await (await import("../../agents/hosts/hermes/queue.js")).importHermesQueues(gate);
    const { total, changes } = await listChanges(gate, { state, limit, ...scopeOfSkill(gate, skill) });
    if (options.json) {
      io.printJson({ total, changes: changes.map(summaryOf) });
      return EXIT.done;
    }
    for (const change of changes) {
      const marks = [
        change.store !== gate.config.defaultStore && !holdsProjectFiles(change.store) && `store ${change.store}`,
        change.revision > 1 && `revision ${change.revision}`,
        ...marksOf(change),
      ].filter(Boolean);
      io.print([`${change.id}  ${listLine(change)}`, ...marks].join(" · "));
    }
    if (total === 0)
      io.print(state ? `No change${about} is in the state "${state}".` : `No skill change${about} is waiting.`);
    else if (total > changes.length) io.print(`${changes.length} of ${total} shown. Raise --limit to see more.`);
    return EXIT.done;
  });
}
