import { PLATFORMS } from "../../adapters/platforms.js";
import type { Destination } from "../chat/delivery/client.js";
import type { Platforms } from "../config/config.js";
import type { Io } from "./io.js";

/** An SDK is loaded only if its platform is configured. */
export async function destinationsFor(platforms: Platforms): Promise<Destination[]> {
  const destinations: Destination[] = [];
  for (const { name, createAdapter } of PLATFORMS) {
    const settings = platforms[name];
    if (settings) destinations.push({ adapter: await createAdapter(settings), channels: settings.channels });
  }
  return destinations;
}

export async function terminalDestination(
  io: Io,
  onRest?: (progress: { asked: number; ended: boolean }) => void,
): Promise<Destination> {
  const { createTerminalAdapter, TERMINAL_CHANNEL } = await import("../../adapters/terminal/adapter.js");
  const adapter = createTerminalAdapter({ input: io.stdin, output: io.stdout, ...(onRest && { onRest }) });
  return { adapter, channels: [{ id: TERMINAL_CHANNEL }], local: true };
}
