import { createInterface } from "node:readline";
import type { SessionTexts } from "../../agents/hosts/hermes/bridge.js";
import { reply } from "../../agents/hosts/hermes/bridge.js";
import { messageOf } from "../../base/fault.js";
import { maskSecrets } from "../../guard/mask.js";
import { modelBriefing, userBriefing } from "../briefing.js";
import { type CommonOptions, EXIT, type Exit } from "../io.js";
import { skillReview } from "../skill-review.js";
import { gatewayFor } from "../with-gate.js";

const TEXTS: SessionTexts = {
  briefing: async (gate, store, stores, isAttended) => ({
    model: await modelBriefing(gate, { stores }),
    user: isAttended ? await userBriefing(gate, store, stores) : "",
  }),
  review: skillReview,
};

/** Answers each line of JSON from the Hermes plugin with one, until the input ends. */
export async function run(_: string[], options: CommonOptions): Promise<Exit> {
  const { io } = options;
  const gateway = await gatewayFor(options);
  for await (const line of createInterface({ input: io.stdin, terminal: false })) {
    let answer: object;
    try {
      answer = await reply(JSON.parse(line), gateway, TEXTS);
    } catch (error) {
      answer = { problem: maskSecrets(messageOf(error)) };
    }
    io.stdout.write(`${JSON.stringify(answer)}\n`);
  }
  return EXIT.done;
}
