// Runs the steps that it reads on standard input with the built library, and acknowledges each on standard output.
import fs, { renameSync, writeFileSync, writeSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { text } from "node:stream/consumers";
import { importHermesQueues } from "../../dist/src/agents/hosts/hermes/queue.js";
import { apply, discard } from "../../dist/src/gate/decide/decide.js";
import { undo } from "../../dist/src/gate/decide/undo.js";
import { catchUp, closeGate, openGate } from "../../dist/src/gate/open.js";
import { propose } from "../../dist/src/gate/propose/propose.js";
import { loadConfig } from "../../dist/src/load-config.js";

const acknowledge = (result) => writeSync(1, `${JSON.stringify(result)}\n`);
const config = loadConfig();
const by = { name: `worker-${process.pid}`, via: "library" };
acknowledge("ready");

const { steps, dieAtRename } = JSON.parse(await text(process.stdin));
const rename = fs.renameSync;
let renames = 0;
fs.renameSync = (from, to) => (++renames === dieAtRename ? process.kill(process.pid, "SIGKILL") : rename(from, to));
syncBuiltinESMExports();
const gate = await openGate(config, console.error);
let latest;
for (const { verb, request, origin, path, record, id = latest } of steps) {
  let result = { success: true };
  if (verb === "propose") result = await propose(gate, request, { origin });
  else if (verb === "import") await importHermesQueues(gate);
  else if (verb === "stage") {
    writeFileSync(`${path}.tmp`, JSON.stringify(record));
    renameSync(`${path}.tmp`, path);
  } else result = await { apply, discard, undo }[verb](gate, id, { by });
  latest = result.id;
  acknowledge(result);
  await catchUp(gate);
}
await closeGate(gate);
