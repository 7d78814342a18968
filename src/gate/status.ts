import type { Gate } from "./gate.js";

export interface PlatformStatus {
  state: "connecting" | "connected" | "reconnecting" | "failed";
  problem?: string | undefined;
  /** Since `serve` started. */
  deliveryFailures: number;
}

/** By platform. `serve` keeps it, for the health check and the metrics. */
export const platformStatuses = (gate: Gate) => gate.ledger.entries<PlatformStatus>("platform-status");
