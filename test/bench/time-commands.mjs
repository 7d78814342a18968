import { spawnSync } from "node:child_process";

// A process of its own, because forking the large benchmark adds some 10 ms to every start and flatters the ratios.
const commands = Object.entries(JSON.parse(process.argv[2]));
const rounds = Number(process.argv[3]);

// The shell's `times` gives the CPU time of its child in its last line, as "0m0.052s 0m0.008s".
const byCpu = Boolean(process.env.BENCH_CPU);
const through = byCpu ? ["bash", "--norc", "-c", '"$@" && times', "bash"] : [];
function cpuMsIn(output) {
  const last = output.trim().split("\n").at(-1);
  return [...last.matchAll(/([\d.]+)s/g)].reduce((sum, [, seconds]) => sum + seconds * 1000, 0);
}

const samples = Object.fromEntries(commands.map(([name]) => [name, []]));
for (let round = 0; round < rounds; round++) {
  for (const [name, { args, input }] of commands) {
    const start = performance.now();
    const [program, ...rest] = [...through, process.execPath, ...args];
    const { status, stdout, stderr } = spawnSync(program, rest, { input, encoding: "utf8" });
    samples[name].push(byCpu ? cpuMsIn(stdout) : performance.now() - start);
    if (status !== 0) throw new Error(`${name} exited with ${status}: ${stderr}`);
  }
}
console.log(JSON.stringify(samples));
