import { renderCard, usesColour } from "../../../adapters/terminal/render.js";
import { Refusal } from "../../base/refusal.js";
import { changeCard } from "../../chat/cards/change.js";
import { getChange, originalOf, summaryOf } from "../../gate/index.js";
import { type CommonOptions, EXIT, type Exit, refuse } from "../io.js";
import { withGate } from "../with-gate.js";

export function run([id = ""]: string[], options: CommonOptions): Promise<Exit> {
  const { io } = options;
  return withGate(options, async (gate) => {
    const change = await getChange(gate, id);
    if (change instanceof Refusal) return refuse(change, options);
    const original = originalOf(gate, change);
    if (options.json) {
      io.printJson({ ...summaryOf(change), original });
      return EXIT.done;
    }
    io.stdout.write(renderCard(changeCard(gate, change)(1), usesColour(io.stdout)));
    if (original) io.print(`\nThe record that it came from:\n${original}`);
    return EXIT.done;
  });
}
