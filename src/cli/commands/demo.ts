import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { loadConfig } from "../../config/load.js";
import type { Gate } from "../../gate/gate.js";
import { openGate } from "../../gate/open.js";
import { propose } from "../../gate/propose.js";
import { SKILL_FILE } from "../../skills/files.js";
import { counted } from "../../skills/text.js";
import { DEMO_REQUESTS, DEMO_SKILLS } from "../demo-samples.js";
import { EXIT, type Exit } from "../exit.js";
import { startGateway, untilSignalled } from "../gateway.js";
import { print, warn } from "../output.js";
import { terminalDestination } from "../platforms.js";

const CONFIG = "state_dir: state\nskills: { dir: skills, host: hermes, evolution_mode: confirm }\n";

/** The real gateway, on a scratch store that is removed afterwards. The user's own config is never read. */
export async function run(): Promise<Exit> {
  const signalled = untilSignalled();
  const scratch = mkdtempSync(join(tmpdir(), "skillgate-demo-"));
  try {
    const skills = Object.entries(DEMO_SKILLS).map(([path, text]) => [`skills/${path}`, text] as const);
    for (const [path, text] of [["config.yaml", CONFIG] as const, ...skills]) {
      mkdirSync(dirname(join(scratch, path)), { recursive: true });
      writeFileSync(join(scratch, path), text);
    }
    const gate = await openGate(loadConfig(join(scratch, "config.yaml")), warn);
    print(
      `An agent has proposed ${DEMO_REQUESTS.length} changes to its skills, in a scratch store. None is live until you say so.`,
    );
    for (const request of DEMO_REQUESTS) await propose(gate, request, { origin: "background_review" });

    let finish = () => {};
    const finished = new Promise<void>((resolve) => {
      finish = resolve;
    });
    const terminal = await terminalDestination(({ asked, ended }) => {
      if (ended || asked >= DEMO_REQUESTS.length || gate.ledger.changes.count() === 0) finish();
    });
    const stop = await startGateway(gate, [terminal], { info() {}, warn, error: warn });
    await Promise.race([finished, signalled]);
    await stop();
    showResult(gate);
    gate.ledger.database.close();
    return EXIT.done;
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

function showResult(gate: Gate): void {
  print("\nThe skills are now:");
  for (const { skills } of gate.stores) {
    for (const folder of skills.index.all()) {
      const text = skills.read(folder).files.get(SKILL_FILE)?.bytes.toString() ?? "";
      print(`\n${folder}/${SKILL_FILE}\n${text.trimEnd().replace(/^/gm, "  │ ")}`);
    }
  }
  const waiting = gate.ledger.changes.count();
  print(
    `\n${waiting > 0 ? `${counted(waiting, "change")} stayed undecided, and never went live. ` : ""}To gate your own agent, run "skillgate init".`,
  );
}
