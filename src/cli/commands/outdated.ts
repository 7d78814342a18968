import { outdatedLine, outdatedTitle } from "../../chat/cards/source.js";
import { outdatedSkills, survey, trackedSkills } from "../../sources/outdated.js";
import { EXIT, type Exit } from "../io.js";
import { askerOf, type SourceOptions, storesOf } from "../source-commands.js";
import { withGate } from "../with-gate.js";

export function run(_: string[], options: SourceOptions): Promise<Exit> {
  const { io } = options;
  return withGate(options, async (gate) => {
    const found = await survey(gate, await trackedSkills(gate, await storesOf(gate, options)), askerOf(gate, options));
    const rows = outdatedSkills(found);
    if (options.json) io.printJson(rows);
    else io.print([outdatedTitle(found), ...rows.map((row) => outdatedLine(row, gate.config))].join("\n"));
    for (const { refusal } of found.failed) io.warn(refusal.error);
    return found.failed.length > 0 ? EXIT.refused : EXIT.done;
  });
}
