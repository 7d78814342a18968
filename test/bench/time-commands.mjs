import { spawnSync } from "node:child_process";

// A process of its own, because forking the large benchmark adds some 10 ms to every start and flatters the ratios.
const ROUNDS = 40;
const commands = Object.entries(JSON.parse(process.argv[2]));
const samples = Object.fromEntries(commands.map(([name]) => [name, []]));
for (let round = 0; round < ROUNDS; round++) {
  for (const [name, { args, input }] of commands) {
    const start = performance.now();
    const { status, stderr } = spawnSync(process.execPath, args, { input });
    samples[name].push(performance.now() - start);
    if (status !== 0) throw new Error(`${name} exited with ${status}: ${stderr}`);
  }
}
console.log(JSON.stringify(samples));
