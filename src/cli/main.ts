#!/usr/bin/env node

/*
 * An agent runs its hook on every tool call, and nearly all of them have nothing to do with skills. Those end here,
 * before the argument parser, the config or a stream is loaded. This file and its static imports are the hook bundle.
 */

import { fstatSync, mkdirSync, readSync } from "node:fs";
import { join } from "node:path";
import { hookHostNamed } from "../agents/hosts/index.js";
import { isUnrelatedInput } from "../agents/hosts/read-call.js";
import { cacheDir } from "../agents/judge/gated-paths.js";
import { attempt, codeOf } from "../base/fault.js";
import type { EXIT } from "./io.js";

function plainHookCall(args: string[]) {
  const at = args.indexOf("--config");
  const [command, name = "", extra] = at < 0 ? args : args.toSpliced(at, 2);
  const config = at < 0 ? undefined : args[at + 1];
  if (command !== "hook" || extra !== undefined || (at >= 0 && !config)) return undefined;
  const host = hookHostNamed(name);
  const isTerminal = attempt(() => fstatSync(0).isCharacterDevice(), true);
  return host && !isTerminal ? { host, input: readInput(), config } : undefined;
}

/** Input that is cut short is no JSON, which the hook reports. */
function readInput(): string {
  const chunks: Buffer[] = [];
  for (let length = -1; length !== 0; ) {
    const chunk = Buffer.allocUnsafe(64 * 1024);
    try {
      length = readSync(0, chunk);
      chunks.push(chunk.subarray(0, length));
    } catch (error) {
      if (codeOf(error) !== "EAGAIN") break;
      // The agent's pipe does not block, and is empty for now.
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
  return Buffer.concat(chunks).toString();
}

/** Node 22 and later can keep what they compile. They run what they find there, so nobody else may write to it. */
function keepCompiledCode(): void {
  const { enableCompileCache } = process.getBuiltinModule("node:module") as { enableCompileCache?(dir: string): void };
  if (!enableCompileCache || process.env.NODE_COMPILE_CACHE) return;
  mkdirSync(cacheDir(), { recursive: true, mode: 0o700 });
  enableCompileCache(join(cacheDir(), "compiled"));
}

const argv = process.argv.slice(2);
const hook = plainHookCall(argv);
// Nothing was written, so there is nothing to flush, and this skips tearing the heap down.
if (hook && attempt(() => isUnrelatedInput(hook.input, hook.host, hook.config), false)) process.exit();

attempt(keepCompiledCode, undefined);
const { stdout, stderr } = process;
// A reader such as `head` that has seen enough is no fault, and must not cut a decision short.
for (const stream of [stdout, stderr]) {
  stream.on("error", (error) => {
    if (codeOf(error) !== "EPIPE") process.exitCode = 3 satisfies typeof EXIT.fault;
  });
}
void import("./program.js").then(async ({ main }) => {
  const stdin = hook && process.getBuiltinModule("node:stream").Readable.from([hook.input]);
  process.exitCode = await main(argv, stdin ? { stdin, stdout, stderr } : process);
});
