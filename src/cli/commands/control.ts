import { Refusal } from "../../base/refusal.js";
import { controlSentence } from "../../chat/wording.js";
import { controlSkill, localActor, type SkillControl } from "../../gate/index.js";
import { type CommonOptions, EXIT, type Exit, refuse } from "../io.js";
import { withGate } from "../with-gate.js";

export function run(
  [skill = ""]: string[],
  options: CommonOptions & { control: SkillControl; store?: string },
): Promise<Exit> {
  const { io } = options;
  return withGate(options, async (gate) => {
    const store = options.store === undefined ? undefined : gate.store(options.store);
    if (store instanceof Refusal) return refuse(store, options);
    await gate.findProjects();
    const fact = await controlSkill(gate, options.control, skill, {
      by: localActor(gate.config, "cli"),
      stores: store && [store.name],
    });
    if (fact instanceof Refusal) return refuse(fact, options);
    const message = controlSentence(fact);
    if (options.json) io.printJson({ success: true, message });
    else io.print(message);
    return EXIT.done;
  });
}
