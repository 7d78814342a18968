#!/usr/bin/env node
/*
 * An agent runs its hook on every tool call, and nearly all of them have nothing to do with skills. Those end here, before
 * the argument parser, the config or a stream is loaded. The build puts all that this file imports statically into it.
 */
import { fstatSync, readSync } from "node:fs";
import { isUnrelated } from "../agents/hooks/screen.js";
import { hookHostNamed } from "../agents/hosts/index.js";
import { attempt, codeOf } from "../base/fault.js";

function plainHookCall(args: string[]) {
  const at = args.indexOf("--config");
  const [command, name = "", extra] = at < 0 ? args : args.toSpliced(at, 2);
  const config = at < 0 ? undefined : args[at + 1];
  if (command !== "hook" || extra !== undefined || (at >= 0 && !config)) return undefined;
  const host = hookHostNamed(name);
  const isTerminal = attempt(() => fstatSync(0).isCharacterDevice(), true);
  return host && !isTerminal ? { host, input: readInput(), ...(config && { config }) } : undefined;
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

const hook = plainHookCall(process.argv.slice(2));
// Nothing was written, so there is nothing to flush, and this skips tearing the heap down.
if (hook && attempt(() => isUnrelated(hook.input, hook.host, hook.config), false)) process.exit();
await (await import("./start.js")).start(hook);
