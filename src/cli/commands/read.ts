import { parseTime } from "../../base/dates.js";
import { Refusal } from "../../base/refusal.js";
import { counted } from "../../base/text.js";
import { revealLines } from "../../chat/text.js";
import { ConfigError } from "../../config/error.js";
import { fileIn, readSkill } from "../../gate/index.js";
import { nameOf } from "../../skills/edit.js";
import { isText } from "../../skills/files.js";
import { mainFileOf } from "../../skills/kinds.js";
import { type CommonOptions, EXIT, type Exit, refuse } from "../io.js";
import { withGate } from "../with-gate.js";

/** A pipe gets the exact bytes. A terminal gets text that cannot act on it. */
export function run(
  [name = "", given]: string[],
  options: CommonOptions & { at?: string; store?: string },
): Promise<Exit> {
  const { io } = options;
  return withGate(options, async (gate) => {
    const store = options.store === undefined ? undefined : gate.store(options.store);
    if (store instanceof Refusal) return refuse(store, options);
    await gate.findProjects();
    const at = options.at === undefined ? undefined : parseTime(options.at, "end");
    if (at instanceof Refusal) throw new ConfigError(at.error);
    const skill = readSkill(gate, name, { at, stores: store && [store.name], withOwn: true });
    if (skill instanceof Refusal) return refuse(skill, options);
    const path = given ?? mainFileOf(skill);
    const bytes = fileIn(skill, path);
    if (bytes instanceof Refusal) return refuse(bytes, options);

    if (options.json) {
      const content = isText(bytes) ? { content: bytes.toString() } : { base64: bytes.toString("base64") };
      io.printJson({
        skill_name: nameOf(skill.folder),
        store: skill.store.name,
        file_path: path,
        ...content,
        files: [...skill.files.keys()],
      });
    } else if (!io.stdout.isTTY) io.stdout.write(bytes);
    else if (isText(bytes)) io.stdout.write(`${revealLines(bytes.toString().trimEnd())}\n`);
    else io.print(`That file is not text. Send its ${counted(bytes.length, "byte")} to a file or a pipe.`);
    return EXIT.done;
  });
}
