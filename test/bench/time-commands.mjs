import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";

// A process of its own, because forking the large benchmark adds some 10 ms to every start and flatters the ratios.
const commands = Object.entries(JSON.parse(process.argv[2]));
const rounds = Number(process.argv[3] ?? 40);

/** The CPU time of the children that have ended. Linux counts it in ticks of 10 ms, so only a sum of many is exact. */
function childrenMs() {
  const [user, system] = readFileSync("/proc/self/stat", "utf8").split(" ").slice(15, 17);
  return (Number(user) + Number(system)) * 10;
}

const onCpu = Boolean(process.env.BENCH_CPU);
const clock = onCpu ? childrenMs : () => performance.now();
const samples = Object.fromEntries(commands.map(([name]) => [name, []]));
for (let round = 0; round < rounds; round++) {
  for (const [name, { args, input }] of commands) {
    const start = clock();
    const { status, stderr } = spawnSync(process.execPath, args, { input });
    samples[name].push(clock() - start);
    if (status !== 0) throw new Error(`${name} exited with ${status}: ${stderr}`);
  }
}
const mean = (times) => times.reduce((sum, time) => sum + time) / times.length;
const median = (times) => times.toSorted((a, b) => a - b)[Math.floor(times.length / 2)];
const typical = onCpu ? mean : median;
console.log(JSON.stringify(Object.fromEntries(commands.map(([name]) => [name, typical(samples[name])]))));
