import { renderCard, usesColour } from "../../../adapters/terminal/render.js";
import { quoted, Refusal } from "../../base/refusal.js";
import { changeCard } from "../../chat/cards/change.js";
import { ConfigError } from "../../config/error.js";
import { editChange, getChange, keepingPaths, localActor, replacing, reread } from "../../gate/index.js";
import { editInEditor } from "../editor.js";
import { type CommonOptions, EXIT, type Exit, refuse } from "../io.js";
import { withGate } from "../with-gate.js";

interface Options extends CommonOptions {
  replace?: string;
  only?: string[];
  revision?: number;
}

export function run([id = "", ...words]: string[], options: Options): Promise<Exit> {
  const { io, replace, only, revision } = options;
  if (replace !== undefined && words.length !== 1)
    throw new ConfigError('Give the old text and the new, each in quotes: skillgate edit ID --replace "OLD" "NEW"');
  if (replace === undefined && words.length > 0)
    throw new ConfigError(
      `${quoted(words.join(" "))} is not understood. Use --replace OLD NEW, or --only PATH, or just the id.`,
    );
  return withGate(options, async (gate) => {
    const change = await getChange(gate, id);
    if (change instanceof Refusal) return refuse(change, options);
    const decision = { by: localActor(gate.config, "cli"), revision: revision ?? change.revision };
    const rewrite = only ? keepingPaths(only) : replace !== undefined && replacing(replace, words[0] ?? "");
    const outcome = await (rewrite
      ? editChange(gate, change.id, decision, rewrite)
      : editInEditor(gate, change, decision));
    if (!outcome.success) return refuse(new Refusal(outcome.code ?? "", outcome.error ?? ""), options);

    const revised = reread(gate, change);
    if (options.json) {
      io.printJson({ ...outcome, revision: revised.revision });
      return EXIT.done;
    }
    io.stdout.write(renderCard(changeCard(gate, revised)(1), usesColour(io.stdout)));
    io.print(`\nNothing is applied yet. To apply it: skillgate apply ${revised.id} --revision ${revised.revision}`);
    return EXIT.done;
  });
}
