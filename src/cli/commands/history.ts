import { Refusal } from "../../base/refusal.js";
import { historyLine } from "../../chat/cards/lists.js";
import { ConfigError } from "../../config/error.js";
import { historyFilters, scopeOfSkill, type TypedFilters } from "../../gate/index.js";
import { type CommonOptions, EXIT, type Exit } from "../io.js";
import { withGate } from "../with-gate.js";

export function run([skill]: string[], options: CommonOptions & TypedFilters & { limit: number }): Promise<Exit> {
  const { io } = options;
  return withGate(options, async (gate) => {
    const filters = historyFilters(options);
    if (filters instanceof Refusal) throw new ConfigError(filters.error);
    const { total, events } = gate.history.read({ ...filters, ...scopeOfSkill(gate, skill), limit: options.limit });
    if (options.json) {
      io.printJson({ total, events });
      return EXIT.done;
    }
    for (const event of events) io.print(historyLine(event, 500));
    const isFiltered = Object.values(filters).some((filter) => filter !== undefined);
    if (total === 0 && isFiltered) io.print("Nothing in the history fits that.");
    else if (total === 0)
      io.print(skill ? "Nothing has happened to a skill or file of that name." : "Nothing has happened yet.");
    else if (total > events.length)
      io.print(`The latest ${events.length} of ${total} events. Raise --limit to see more.`);
    return EXIT.done;
  });
}
