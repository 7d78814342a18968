import { Readable, Writable } from "node:stream";
import { main } from "../../src/cli/program.js";

let isRunning = false;

/** Runs a command line as the built CLI would, with this process's variables and folder changed until it ends. */
export async function runInProcess(args, input: Buffer, env, cwd) {
  if (isRunning) throw new Error("Commands share this process's variables. To run them side by side, use runBuilt.");
  isRunning = true;
  const [stdout, stderr] = [recorder(), recorder()];
  const before = { cwd: process.cwd(), listeners: process.listeners("uncaughtException") };
  const variables = setVariables(env);
  try {
    process.chdir(cwd);
    const code = await main(args, { stdin: Readable.from([input]), stdout, stderr });
    return { code, stdout: stdout.text(), stderr: stderr.text() };
  } finally {
    // A hook answers for its process until that ends.
    for (const listener of process.listeners("uncaughtException")) {
      if (!before.listeners.includes(listener)) process.off("uncaughtException", listener);
    }
    process.chdir(before.cwd);
    setVariables(variables);
    isRunning = false;
  }
}

function recorder() {
  const chunks: Buffer[] = [];
  const write = (chunk, _encoding, done) => {
    chunks.push(chunk);
    done();
  };
  return Object.assign(new Writable({ write }), { text: () => Buffer.concat(chunks).toString() });
}

/** Gives the values that they had. */
function setVariables(values) {
  const earlier = Object.fromEntries(Object.keys(values).map((name) => [name, process.env[name]]));
  for (const [name, value] of Object.entries(values)) {
    if (value === undefined) delete process.env[name];
    else process.env[name] = value;
  }
  return earlier;
}
