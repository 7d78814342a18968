import { createInterface } from "node:readline";
import { questionSchema, reply, type Surroundings } from "../../agents/hosts/hermes/bridge.js";
import { messageOf } from "../../base/fault.js";
import { maskSecrets } from "../../guard/mask.js";
import { modelBriefing, userBriefing } from "../briefing.js";
import { type CommonOptions, EXIT, type Exit } from "../io.js";
import { skillReview } from "../skill-review.js";
import { withGate } from "../with-gate.js";

const OUT_OF_STEP =
  'The Hermes plugin and skillgate are of different versions. Ask the user to run "skillgate connect hermes" and restart Hermes.';

/** Answers each line of JSON from the Hermes plugin with one, until the input ends. No question decides a change. */
export async function run(_: string[], options: CommonOptions): Promise<Exit> {
  const { io } = options;
  const around: Surroundings = {
    config: options.config,
    withGate: (work) => withGate(options, work),
    briefing: async (gate, store, stores, isAttended) => ({
      model: await modelBriefing(gate, { stores }),
      user: isAttended ? await userBriefing(gate, store, stores) : "",
    }),
    review: skillReview,
  };
  for await (const line of createInterface({ input: io.stdin, terminal: false })) {
    let answer: object;
    try {
      const asked = questionSchema.safeParse(JSON.parse(line));
      answer = asked.success ? await reply(asked.data, around) : { problem: OUT_OF_STEP };
    } catch (error) {
      answer = { problem: maskSecrets(messageOf(error)) };
    }
    io.stdout.write(`${JSON.stringify(answer)}\n`);
  }
  return EXIT.done;
}
