import { Fault, messageOf } from "../base/fault.js";
import type { Config } from "../config/config.js";
import { DamagedLedger } from "../ledger/database.js";
import { Ledger } from "../ledger/ledger.js";
import { dropOldContent, expireAll } from "./expire.js";
import { Gate } from "./gate.js";
import { rebaseMoved } from "./rebase/rebase.js";
import { reconcile } from "./reconcile.js";
import { syncWithGit } from "./write/git-turns.js";
import { exclusive } from "./write/journal.js";
import { mendViews, viewsSeemWhole } from "./write/pending-folder.js";

/** Every command starts here: an interrupted apply is finished, and what is too old expires. */
export async function openGate(config: Config, onWarning: (message: string) => void): Promise<Gate> {
  const gate = new Gate(config, await Ledger.open(config.stateDir), onWarning);
  try {
    await gate.reconfigure(config);
    if (gate.ledger.intents.all().size > 0) await exclusive(gate, () => {});
    await reconcile(gate);
    await expireAll(gate);
    await dropOldContent(gate);
    // Projects can be many, and a view that is missing is drawn when its change is looked at.
    for (const store of gate.stores.filter(({ project }) => !project)) {
      if (!viewsSeemWhole(gate, store)) await mendViews(gate, store);
    }
  } catch (error) {
    // On a full disk the ledger can still be read, and whatever must write will say so itself.
    if (error instanceof Fault && !(error instanceof DamagedLedger)) gate.warn(error.message);
    else {
      gate.ledger.database.close();
      throw error;
    }
  }
  return gate;
}

/** The work that follows a decision and that nobody waits for: merging what else waits, and git. */
export async function catchUp(gate: Gate): Promise<void> {
  try {
    await rebaseMoved(gate);
    if (gate.stores.some((store) => store.git.commit)) await syncWithGit(gate, { patient: false });
  } catch (error) {
    gate.warn(messageOf(error));
  }
}

export async function closeGate(gate: Gate): Promise<void> {
  await catchUp(gate);
  gate.ledger.database.close();
}

/** Opens the gate for one piece of work. */
export async function usingGate<Result>(
  config: Config,
  onWarning: (message: string) => void,
  work: (gate: Gate) => Promise<Result>,
): Promise<Result> {
  const gate = await openGate(config, onWarning);
  try {
    return await work(gate);
  } finally {
    await closeGate(gate);
  }
}
