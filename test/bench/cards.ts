import { fits } from "../../dist/adapters/telegram/render.js";
import { diffEdit } from "../../dist/src/changes/diff.js";
import { rankedPreview } from "../../dist/src/changes/preview.js";
import { fitted } from "../../dist/src/chat/cards/card.js";
import { changeCard } from "../../dist/src/chat/cards/change.js";
import { openGate } from "../../dist/src/gate/open.js";
import { propose } from "../../dist/src/gate/propose/propose.js";
import { maskSecrets } from "../../dist/src/guard/mask.js";
import { loadConfig } from "../../dist/src/load-config.js";
import { editBetween } from "../../dist/src/skills/edit.js";
import { insist, report, timed } from "./figures.js";
import { newSkill, SKILLS } from "./stores.js";

const SIZE = 4 * 1024 * 1024;
const PATH = "references/large.md";

const filled = (unit) => Buffer.alloc(SIZE - 8, unit).toString();

/** Pairs of a file before and after. */
function largeChanges() {
  const prose = filled(
    SKILLS.flat()
      .map(({ after }) => after.bytes.toString())
      .join("\n"),
  );
  const rules = filled(
    Array.from({ length: 100_000 }, (_, index) => `- Never delete more than ${index} files at once.\n`).join(""),
  );
  const line = filled("Never delete the files without asking. ");
  return [
    ["", prose],
    [prose, prose.replaceAll(" the ", " a ")],
    [prose, prose.split("\n").reverse().join("\n")],
    [rules, rules.replaceAll("Never", "Maybe")],
    [filled("a\n"), filled("b\n")],
    [line, `${line.slice(0, -60)}Delete them.`],
  ];
}

/** From a diff to a card that Telegram takes: ranking, masking and fitting. */
export async function measureCards({ config }) {
  const gate = await openGate(loadConfig(config), console.warn);
  const { id } = insist(await propose(gate, newSkill("large", 0), { origin: "bench" }), "status", "pending");
  const model = gate.changes.byId(id);
  const [diffing, drawing] = [[], []];
  for (const versions of largeChanges()) {
    const [before, after] = versions.map(
      (text) => new Map(text ? [[PATH, { bytes: Buffer.from(text), mode: 0o644 }]] : []),
    );
    const { ms: diffMs, result: diffs } = await timed(() =>
      diffEdit(editBetween({ folder: "large", itemKind: "skill" }, before, after)),
    );
    const { ms, result } = await timed(() => {
      const files = diffs.map(({ path, status, added, removed }) => ({ path, status, added, removed }));
      const review = { ...model.review, files, preview: rankedPreview(diffs, maskSecrets) };
      return fitted({ fits }, changeCard(gate, { ...model, review }));
    });
    insist({ showsLines: result.code.length > 1 }, "showsLines", true);
    diffing.push(diffMs);
    drawing.push(ms);
  }
  report("draw the card of a 4 MiB change, slowest of six kinds", Math.max(...drawing), " ms", { atMost: 1000 });
  report("make the diff that it is drawn from, slowest of the six", Math.max(...diffing), " ms");
  gate.ledger.database.close();
}
