import { appendFileSync, rmSync, statSync } from "node:fs";
import { asLines, hookPayload, RELEASE, TRANSCRIPTS } from "../agents/transcripts.js";
import { report } from "./figures.js";
import { CLI, timeCommands } from "./processes.js";

const SIZE = 200e6;
const SKILL = `${RELEASE}\nLast, run \`make <target>\`.\n`;

/** The same held write, from a session of 200 MB of commands and their output, and from one without a transcript. */
export function measureTranscripts({ config, root }) {
  for (const [agent, { command, write }] of Object.entries(TRANSCRIPTS)) {
    const call = hookPayload(agent, root, `${root}/skills/release/SKILL.md`, { content: SKILL });
    const file = call.transcript_path;
    for (let count = 0; statSync(file).size < SIZE; ) {
      const ran = () => command(`more-${++count}`, `make test-${count} | tail`, 0, "A line of output.\n".repeat(100));
      appendFileSync(file, asLines(Array.from({ length: 1000 }, ran).flat()));
    }
    appendFileSync(file, asLines(write("Noted.").map((record) => (record.id ? { ...record, id: "last" } : record))));
    const hookWith = (payload) => ({ args: [CLI, "--config", config, "hook", agent], input: JSON.stringify(payload) });
    const times = timeCommands({ long: hookWith(call), none: hookWith({ ...call, transcript_path: "" }) }, 21);
    const measure = `\`hook ${agent}\` on a held write: what a transcript of 200 MB adds`;
    report(measure, times.long - times.none, " ms", { atMost: 100 });
    rmSync(file);
  }
}
