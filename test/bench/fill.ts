import { randomUUID } from "node:crypto";
import { openGate } from "../../dist/src/gate/open.js";
import { propose } from "../../dist/src/gate/propose/propose.js";
import { loadConfig } from "../../dist/src/load-config.js";
import { mapEdit } from "../../dist/src/skills/edit.js";
import { insist } from "./figures.js";
import { patchOf } from "./stores.js";

// Fills a store's ledger, in a process of its own: days of work done in a minute would slow the one that measures.
const { config, skills, waiting, closed } = JSON.parse(process.argv[2]);
// Only the filling goes without syncing. What is measured opens the ledger anew.
const gate = await openGate(loadConfig(config), console.warn);
gate.ledger.database.run("PRAGMA synchronous = OFF");
// Five changes wait on each skill that has any.
const proposed = [];
for (let index = 0; index < waiting; index++) {
  proposed.push(
    insist(await propose(gate, patchOf(index % Math.min(skills, waiting / 5)), { origin: "mcp" }), "status", "pending")
      .id,
  );
}
await addClosed(gate, proposed, closed);
gate.ledger.database.close();

/** Copies of the waiting changes as applied ones, each with content, keys and history of its own. */
async function addClosed({ ledger }, models, count) {
  const by = { name: "owner", via: "telegram" };
  for (let done = 0; done < count; ) {
    await ledger.write(() => {
      for (const end = Math.min(count, done + 2000); done < end; done++) {
        const model = ledger.changes.byId(models[done % models.length]);
        const edit = mapEdit(model.edit, (file) => file);
        const [file] = edit[0].files;
        file.after = ledger.blobs.put({
          mode: 0o644,
          bytes: Buffer.concat([ledger.blobs.get(file.after).bytes, Buffer.from(`${done}\n`)]),
        });
        const review = { ...model.review, preview: undefined, linesKey: file.after.hash };
        const change = ledger.changes.add({
          ...model,
          edit,
          review,
          state: "applied",
          wasLive: true,
          votes: [by],
          decision: { by, at: Date.now() },
        });
        for (const key of [review.linesKey, randomUUID()]) ledger.changes.remember(key, change);
        for (const event of ["proposed", "applied"]) ledger.history.record(event, change, by);
      }
    });
  }
}
