import { renderCard, usesColour } from "../../../adapters/terminal/render.js";
import { gateStatus, statusCard } from "../../chat/cards/status.js";
import { isServing } from "../../gate/index.js";
import { tryHooks } from "../checks/hooks.js";
import { EXIT, type Handler } from "../io.js";
import { withGate } from "../with-gate.js";

export const run: Handler<"status"> = (_, options) =>
  withGate(options, async (gate) => {
    const { config } = gate;
    const { io } = options;
    const status = gateStatus(gate, isServing(config.stateDir), await tryHooks(config));
    if (options.json) io.printJson(status);
    else io.stdout.write(renderCard(statusCard(config, status)(1), usesColour(io.stdout)));
    return status.success ? EXIT.done : EXIT.refused;
  });
