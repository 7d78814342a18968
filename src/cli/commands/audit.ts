import { auditLine, auditTitle } from "../../chat/cards/source.js";
import { audit } from "../../sources/audit.js";
import { EXIT, type Exit } from "../io.js";
import { printFindings } from "../scan-report.js";
import { type SourceOptions, storesOf } from "../source-commands.js";
import { withGate } from "../with-gate.js";

export function run(_: string[], options: SourceOptions): Promise<Exit> {
  const { io } = options;
  return withGate(options, async (gate) => {
    const rows = await audit(gate, await storesOf(gate, options));
    if (options.json) io.printJson(rows);
    else {
      for (const row of rows) {
        io.print(auditLine(row, gate.config));
        printFindings(row, io);
      }
      io.print(auditTitle(rows));
    }
    return rows.some(({ verdict }) => verdict === "dangerous") ? EXIT.refused : EXIT.done;
  });
}
