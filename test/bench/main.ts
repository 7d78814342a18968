import { cpus } from "node:os";
import { fakes } from "../fakes/all.js";
import { measureCards } from "./cards.js";
import { measureFleet, measureSync } from "./fleet.js";
import { measureBlame, measureChecks, measureGate, measureGrowth, measureScan } from "./gate.js";
import { measureHooks, measureListingAll, measureRemoval, measureRest, measureStartUp } from "./processes.js";
import { measureProjects } from "./projects.js";
import { measureOutdated } from "./sources.js";
import { makeStore, usesCorpus } from "./stores.js";
import { measureAcknowledgements, measureAnnouncements, measureRedraws } from "./taps.js";
import { measureTranscripts } from "./transcripts.js";

let filling;
const fullStore = () => {
  filling ??= makeStore({ skills: 2000, waiting: 10_000, closed: 100_000 });
  return filling;
};

const PARTS = {
  scan: measureScan,
  start: async () => measureStartUp(await fullStore()),
  library: async () => measureListingAll(await makeStore({ skills: 2000, waiting: 10_000 })),
  rm: async () => measureRemoval(await makeStore({ files: 2000 }), await makeStore({ files: 20 })),
  growth: measureGrowth,
  blame: measureBlame,
  checks: async () => measureChecks(await makeStore({ skills: 20 }), await makeStore({ skills: 2000 })),
  hook: async () => measureHooks(await makeStore({ skills: 20 })),
  transcript: async () => measureTranscripts(await makeStore({ skills: 20 })),
  gate: async () => measureGate(await makeStore({ skills: 20, waiting: 50 }), await fullStore()),
  projects: measureProjects,
  cards: async () => measureCards(await makeStore({ skills: 20 })),
  announce: measureAnnouncements,
  taps: measureAcknowledgements,
  redraw: measureRedraws,
  outdated: measureOutdated,
  fleet: measureFleet,
  sync: measureSync,
  rest: async () => measureRest(await makeStore({ skills: 2000 }), "2,000 skills", ["telegram"], 110),
  "rest-three": async () => measureRest(await makeStore({ skills: 2000 }), "2,000 skills", Object.keys(fakes), 170),
  "rest-files": async () => measureRest(await makeStore({ files: 2000 }), "2,000 gated files", ["telegram"], 110),
};

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS);
if (chosen.some((name) => !(name in PARTS))) throw new Error(`The parts are: ${Object.keys(PARTS).join(", ")}.`);
console.log(
  `Node ${process.versions.node}, ${cpus().length} × ${cpus()[0].model}, ${usesCorpus ? "real" : "generated"} skills\n`,
);
console.log("| Measure | Result | Target | |\n|---|---|---|---|");
for (const name of chosen) await PARTS[name]();
process.exit();
