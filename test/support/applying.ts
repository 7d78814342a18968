import { expect } from "vitest";
import { apply, propose } from "../../src/gate/index.js";

/** Gives a function that proposes a request, has it applied, and gives the change's id. */
export function applying(gate, by = { name: "owner", via: "cli" }) {
  return async (request, origin = "mcp"): Promise<string> => {
    const answer = await propose(gate, request, { origin });
    if (answer.status !== "applied")
      expect(await apply(gate, answer.id ?? answer.error, { by, revision: answer.revision })).toMatchObject({
        state: "applied",
      });
    return answer.id;
  };
}
