import { importHermesQueues } from "../../agents/hosts/hermes/queue.js";
import { quoted } from "../../base/refusal.js";
import { allOpen, decideAll, localActor, scopeOfSkill } from "../../gate/index.js";
import { Interview } from "../interview.js";
import type { Handler } from "../io.js";
import { exitFor, reportOutcomes } from "../outcomes.js";
import { withGate } from "../with-gate.js";

export const run: Handler<"review"> = ([skill], options) =>
  withGate(options, async (gate) => {
    const { io } = options;
    await importHermesQueues(gate);
    const by = localActor(gate.config, "cli");
    const open = allOpen(gate, scopeOfSkill(gate, skill));
    // With --json, standard output is for the outcomes alone.
    const screen = options.json ? io.stderr : io.stdout;
    if (open.length === 0) io.print(`No skill change${skill ? ` to ${quoted(skill)}` : ""} is waiting.`, screen);
    if (options.applyAll || options.discardAll || open.length === 0) {
      return reportOutcomes(gate, await decideAll(gate, options.applyAll ? "apply" : "discard", open, { by }), options);
    }
    const outcomes = await new Interview(gate, by, io, screen).conduct(open);
    if (options.json) io.printJson(outcomes);
    return exitFor(outcomes);
  });
