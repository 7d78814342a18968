import { Refusal } from "../../base/refusal.js";
import { GATE_ITSELF } from "../../changes/change.js";
import type { SessionSource } from "../../changes/session.js";
import type { Permit } from "../../ledger/ledger.js";
import { editBetween, storeFiles } from "../../skills/edit.js";
import { indexKeyOf } from "../../skills/kinds.js";
import { touchesOwn } from "../../skills/own-files.js";
import * as answers from "../answers.js";
import { assess } from "../assess.js";
import type { Gate, Store } from "../gate.js";
import { addChange } from "../lifecycle.js";
import { keepWords, readSession, sessionDetails } from "../sessions.js";
import { exclusive, recordOutcome } from "./journal.js";

/** A host may first ask its user. For this long, a change to the permitted files is taken as its own. */
const PERMIT_MS = 10 * 60_000;
const REPORT_BACK_MS = 3000;

/** Records what the host wrote under a permit as an applied change, so that history and undo cover it. */
export async function recordWrite(gate: Gate, key: string, session?: SessionSource): Promise<answers.ProposalResult> {
  const permit = gate.ledger.permits.get(key);
  const store = permit && gate.storeOf({ storeId: permit.store });
  if (!permit || !store || store instanceof Refusal) return answers.unchanged();
  const edit = writtenUnder(gate, store, permit);
  const assessment = await assess(gate, store, edit, { thorough: false });
  const reading = await readSession(store, session ?? permit.session, edit.length > 0 ? assessment : undefined);
  return exclusive(gate, () => {
    // The permit is all that holds the old content, so it goes last.
    if (gate.ledger.permits.get(key)?.issuedAt !== permit.issuedAt) return answers.unchanged();
    let answer = answers.unchanged();
    if (edit.length > 0) {
      const { origin, effects, summary } = permit;
      const by = { name: origin, via: "agent" };
      const change = addChange(gate, store, {
        kind: "proposal",
        origin,
        by,
        effects,
        summary,
        assessment,
        details: sessionDetails(reading),
        isWrittenAtOnce: true,
      });
      keepWords(gate, change, reading);
      answer = answers.applied(
        recordOutcome(gate, store, change, { outcome: "applied", by: GATE_ITSELF, files: storeFiles(change.edit) }),
      );
    }
    gate.ledger.permits.delete(key);
    return answer;
  });
}

function writtenUnder(gate: Gate, store: Store, { skills }: Permit) {
  return skills.flatMap(({ folder, files, paths }) => {
    const before = new Map(files.map(([path, ref]) => [path, gate.ledger.blobs.get(ref)]));
    const after = [...store.skills.read(folder).files].filter(([path]) => paths?.includes(path) ?? true);
    return editBetween(store.skills.itemAt(folder), before, new Map(after)).flatMap((skill) => {
      // What a running script has written meanwhile is not the host's doing.
      const files = skill.files.filter(
        (file) => paths || skill.kind === "delete" || !touchesOwn(store.skills.isOwn, file),
      );
      return files.length > 0 ? { ...skill, files } : [];
    });
  });
}

/**
 * Before a skill is checked for drift: records permitted writes whose host never reported back. True means "not yet".
 */
export async function recordUnreportedWrites(gate: Gate, store: Store, folder: string): Promise<boolean> {
  for (const [key, permit] of gate.ledger.permits.all()) {
    const keyOf = (each: string) => indexKeyOf(store.skills.itemAt(each));
    const age = Date.now() - permit.issuedAt;
    const isFor = (skill: { folder: string }) =>
      `${skill.folder}/`.startsWith(`${folder}/`) || keyOf(skill.folder) === keyOf(folder);
    if (permit.store !== store.id || age > PERMIT_MS || !permit.skills.some(isFor)) continue;
    if (age < REPORT_BACK_MS) return true;
    if (writtenUnder(gate, store, permit).length > 0) await recordWrite(gate, key);
  }
  return false;
}
