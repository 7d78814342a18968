import { visible } from "../chat/text.js";
import type { Finding } from "../guard/finding.js";
import type { Io } from "./io.js";

export function printFindings(
  { findings, unscanned }: { findings: Finding[]; unscanned?: string | undefined },
  io: Io,
): void {
  for (const { file, line, severity, allowed, rule, message } of findings) {
    io.print(`  ${visible(file)}:${line} ${allowed ? "allowed" : severity} (${visible(rule)}): ${visible(message)}`);
  }
  if (unscanned) io.print(`  not scanned: ${visible(unscanned)}`);
}
