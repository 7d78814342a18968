import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

const SCRIPT = fileURLToPath(new URL("worker.mjs", import.meta.url));
const running = new Set();

/** A process that has loaded the built library and waits for its steps, so that nothing is spent on start-up. */
export class Worker {
  /** The result of each step that has been acknowledged. */
  readonly results = [];
  stderr = "";
  readonly exited;
  readonly ready;
  readonly #child;
  readonly #lines;

  constructor(sandbox) {
    this.#child = spawn(process.execPath, [SCRIPT], {
      env: { HOME: process.env.HOME, SKILLGATE_CONFIG: sandbox.config },
    });
    running.add(this);
    this.exited = once(this.#child, "close").then(([code, signal]) => running.delete(this) && (code ?? signal));
    this.#child.stdin.on("error", () => {});
    this.#child.stderr.on("data", (text) => {
      this.stderr += text;
    });
    this.#lines = createInterface(this.#child.stdout);
    this.#lines.on("line", (line) => line !== '"ready"' && this.results.push(JSON.parse(line)));
    this.ready = this.#nextLine();
  }

  #nextLine() {
    return Promise.race([once(this.#lines, "line").then(() => true), this.exited.then(() => false)]);
  }

  /** With `dieAtRename`, it kills itself when it has come to that rename of a file, counted from 1. */
  async start(steps, dieAtRename?: number) {
    await this.ready;
    this.#child.stdin.end(JSON.stringify({ steps, dieAtRename }));
  }

  async acknowledged(count) {
    while (this.results.length < count && (await this.#nextLine()));
  }

  kill() {
    this.#child.kill("SIGKILL");
    return this.exited;
  }

  static killAll() {
    return Promise.all([...running].map((worker) => worker.kill()));
  }
}
